import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from separatrix import NaiveBayes, load, save
from separatrix.naive_bayes import MultinomialNB

Y = [0, 0, 1, 1]


def wide(width, last=3.0):
    return sparse.csr_matrix(([2.0, 1, 1, last], [0, 1, 1, width - 1], range(5)), shape=(4, width))


def test_empty_columns_still_take_their_pseudo_counts():
    X = wide(300_000)
    model = NaiveBayes().fit(X, Y)
    assert_allclose(np.exp(model.predict_joint_log_proba(X[1])), [[2 / 300_003 / 2, 2 / 300_004 / 2]])
    assert [(item.column, item.value) for item in model.explain(X[3])[0].evidence] == [(299_999, 3)]
    assert model.sample(2, random_state=0)[0].shape == (2, 300_000)


def test_the_choice_of_a_wide_matrix_is_valid_as_columns(tmp_path):
    X = wide(300_000)
    model = NaiveBayes().fit(X, Y)
    assert model.columns_ == dict.fromkeys(range(300_000), "counts")
    merged = NaiveBayes(model.columns_).fit(X[:1], Y[:1]).merge(NaiveBayes().fit(X[1:], Y[1:]))
    save(merged, tmp_path / "merged.spx")
    assert_array_equal(load(tmp_path / "merged.spx").predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="only one model has column 300000"):
        model.merge(NaiveBayes().fit(wide(300_001), Y))


@pytest.mark.parametrize("estimator", [NaiveBayes, MultinomialNB])
def test_a_file_grows_with_the_entries(estimator, tmp_path):
    X = wide(1_000_000)
    model = estimator().fit(X, Y)
    save(model, tmp_path / "wide.spx")
    assert (tmp_path / "wide.spx").stat().st_size < 5000
    assert_array_equal(load(tmp_path / "wide.spx").predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("columns", "last", "message"),
    [(None, 3, "Number the features"), (None, -3, "holds negative values"), ({0: "gaussian"}, 3, "only be counts")],
)
def test_a_matrix_too_wide_to_count_is_refused(columns, last, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayes(columns).fit(wide(100_000_000, last), Y)


@pytest.mark.parametrize("classes", [2, 3, 4, 7, 8, 21])
def test_sparse_scores_are_the_dense_ones_however_many_the_classes(classes):
    X = sparse.random(60, 30, density=0.2, format="csr", random_state=0)
    X.data[:2] = 0, np.nan
    model = MultinomialNB(alpha=0).fit(X, np.arange(60) % classes)
    assert_array_equal(model.predict_joint_log_proba(X), model.predict_joint_log_proba(X.toarray()))
