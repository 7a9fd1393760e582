import io

import pytest

from separatrix import SVC, NaiveBayes, TableModel, read_table
from separatrix.kernels import FeatureMap
from separatrix.naive_bayes import GaussianNB


@pytest.fixture(scope="module")
def penguins(examples):
    return read_table(examples / "penguins.csv", target="species")


def test_column_shares_sum_their_features_and_add_up_to_the_decision(penguins):
    model = TableModel(SVC(kernel="linear")).fit(penguins)
    islands = [index for index, source in enumerate(model.encoder_.sources) if source == "island"]
    for explanation, prediction in zip(model.explain(penguins[:9]), model.predict(penguins[:9]), strict=True):
        assert explanation.prediction == prediction
        assert tuple(explanation.column_shares) == model.schema_.names
        assert explanation.column_shares["island"] == pytest.approx(explanation.shares[islands].sum())
        assert explanation.intercept + sum(explanation.column_shares.values()) == pytest.approx(explanation.decision)


@pytest.mark.parametrize("kernel", ["rbf", FeatureMap("x4*x5, x6")], ids=str)
def test_other_kernels_have_pulls_but_no_shares(kernel, penguins):
    (explanation,) = TableModel(SVC(kernel=kernel)).fit(penguins).explain(penguins[:1], top=2)
    assert explanation.column_shares is None
    assert len(explanation.toward) == 2


def test_a_drop_in_names_the_encoded_features(penguins):
    (explanation,) = TableModel(GaussianNB()).fit(penguins).explain(penguins[:1])
    assert "island = Dream" in [item.column for item in explanation.evidence]


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_features_keep_the_files_indices(first):
    table = read_table(io.StringIO(f"1 {first}:2\n1 {first}:3\n-1 7:2\n-1 7:3\n"))
    (by_svm,) = TableModel(SVC(kernel="linear")).fit(table).explain(table[3:])
    (by_bayes,) = TableModel(NaiveBayes()).fit(table).explain(table[3:])
    assert list(by_svm.column_shares) == [item.column for item in by_bayes.evidence] == ["feature 7"]
