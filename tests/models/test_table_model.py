import contextlib
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from separatrix import SVC, NaiveBayes, TableModel, load, read_table, save
from separatrix.tables import delimited
from separatrix.tables.passes import Passes
from separatrix.tables.reader import TableFile


def table_of(text, **options):
    return read_table(io.StringIO(text), **options)


@pytest.fixture(scope="module")
def penguins(examples):
    return read_table(examples / "penguins.csv", target="species")


@pytest.mark.parametrize("estimator", [SVC, NaiveBayes])
def test_a_saved_model_takes_a_frame_with_the_original_columns(estimator, penguins, examples, tmp_path):
    model = TableModel(estimator()).fit(penguins)
    save(model, tmp_path / "m.spx")
    frame = pd.read_csv(examples / "penguins.csv").iloc[:, ::-1].rename(columns=str.upper)
    for copy in (load(tmp_path / "m.spx"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(frame), model.predict(penguins))
        assert copy.score(frame) > 0.95


def test_grid_search_over_a_table(penguins):
    search = GridSearchCV(TableModel(LogisticRegression()), {"estimator__C": [1e-6, 1]}, cv=3, scoring="neg_log_loss")
    assert search.fit(penguins.drop("species"), penguins["species"]).best_params_ == {"estimator__C": 1}


@pytest.mark.parametrize(
    ("spelt", "labels"),
    [(("1", "2"), [1, 2]), (("-1", "+1.0"), [-1, 1]), (("no", "yes"), ["no", "yes"]), (("01", "02"), ["01", "02"])],
)
def test_labels_keep_their_type_and_spelling(spelt, labels):
    table = table_of(f"x,y\n0,{spelt[0]}\n1,{spelt[1]}\n")
    assert repr(TableModel(LogisticRegression()).fit(table, "y").predict(table).tolist()) == repr(labels)


def test_test_labels_are_matched_or_refused():
    model = TableModel(LogisticRegression()).fit(table_of("0, <=50K\n1, >50K\n", header=False), "last")
    assert model.score(table_of("|junk\n0, <=50K.\n1, >50k.\n1, other\n", like=model.schema_)) == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="has the labels 'low', but the model knows only"):
        model.score(table_of("0,low\n", like=model.schema_))
    with pytest.raises(ValueError, match="no column 'x2' with the true labels"):
        model.score(table_of("0\n", like=model.schema_))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("sex", "row 4, column 'sex': the target is missing, as in 10 later rows"),
        ("spceies", "Did you mean 'species'"),
        (np.zeros(3), "3 labels for 344 rows"),
    ],
)
def test_bad_targets(penguins, target, message):
    with pytest.raises(ValueError, match=message):
        TableModel(LogisticRegression()).fit(penguins, target)


@pytest.mark.parametrize("target", ["bill_length_mm", "body_mass_g"])
def test_a_continuous_target_is_for_regressors(penguins, target):
    table = penguins[~penguins.column(target).missing]
    with pytest.raises(ValueError, match=f"looks continuous.*--kind '{target}=category'"):
        TableModel(LogisticRegression()).fit(table, target)
    assert TableModel(Ridge()).fit(table, target).score(table) > 0.8


def test_fractions_declared_as_categories_are_classes():
    table = table_of("x,y\n0,0.50\n1,1.5\n", kinds={"y": "category"})
    model = TableModel(LogisticRegression()).fit(table, "y")
    assert model.predict(table).tolist() == ["0.50", "1.5"]
    assert model.score(table_of("x,y\n0,.5\n")) == 1


def test_an_unseen_libsvm_feature_adds_to_the_distance():
    train, test = table_of("1 1:1\n-1 1:-1\n"), table_of("1 1:1 5:2\n")
    model = TableModel(SVC(gamma=0.25)).fit(train)
    # By symmetry the intercept is 0, and the extra squared distance of 4 scales each kernel value by 1/e.
    assert_allclose(model.decision_function(test), model.decision_function(train[:1]) / np.e)
    assert TableModel(LogisticRegression()).fit(train).predict(test).tolist() == [1]


def test_a_stream_gives_the_same_model(penguins, examples, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    with TableFile(examples / "penguins.csv") as file:
        passes = Passes(file, client=None, watched=contextlib.nullcontext)
        streamed = TableModel(NaiveBayes())._fit_in_passes(next(file.batches()), "species", passes)
    assert_allclose(streamed.predict_proba(penguins), TableModel(NaiveBayes()).fit(penguins).predict_proba(penguins))


def test_adult_as_first_published(data):
    model = TableModel(SVC()).fit(read_table(data / "adult_original/adult.data.gz")[:8000], "last")
    assert model.score(read_table(data / "adult_original/adult.test.gz", like=model.schema_)) > 0.845


@pytest.mark.parametrize("estimator", [SVC(), NaiveBayes()], ids=repr)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(TableModel(estimator), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_the_prices_in_a_short_table_are_not_classes():
    rows = np.arange(15)
    with pytest.raises(ValueError, match="looks continuous"):
        TableModel(NaiveBayes()).fit({"x": rows, "price": 100 + 37 * rows}, "price")
    assert len(TableModel(NaiveBayes()).fit({"x": rows, "code": rows}, "code").classes_) == 15


def test_feature_names_are_those_of_a_named_table():
    model = TableModel(NaiveBayes())
    assert model.fit({"x": [0, 1], "y": ["a", "b"]}, "y").feature_names_in_.tolist() == ["x"]
    assert not hasattr(model.fit([[0], [1]], ["a", "b"]), "feature_names_in_")


@pytest.mark.parametrize("model", [NaiveBayes(), TableModel(NaiveBayes()), TableModel(SVC())], ids=repr)
def test_a_column_that_the_model_left_out_may_hold_anything(model):
    X, y = pd.DataFrame({"id": range(30), "x": np.arange(30) / 2, "same": 1.5}), [0] * 15 + [1] * 15
    model.fit(X, y)
    for later in (X.assign(id=[f"A-{i}" for i in range(30)]), X.assign(same=[[1]] * 30), X[["x"]]):
        assert model.predict(later).tolist() == y
