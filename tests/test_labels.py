"""Every classifier gives labels back with their own kind and value, whatever held them."""

import numpy as np
import pytest

from separatrix import SVC, NaiveBayes, TableModel, load, save
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from separatrix.selection import compare, tune
from separatrix.svm import NuSVC

pd, pl, pa = (pytest.importorskip(name) for name in ("pandas", "polars", "pyarrow"))

X = np.array([[3, 0], [0, 3], [4, 0], [0, 4]] * 3)
BIG = [2**60 + 1, 2**60 + 2]
BAYES = [GaussianNB, BernoulliNB, MultinomialNB, ComplementNB, CategoricalNB, NaiveBayes]
CLASSIFIERS = [SVC, NuSVC, *BAYES, lambda: TableModel(SVC()), lambda: TableModel(NaiveBayes())]


def objects(labels):
    return np.array(labels, dtype=object)


HOLDERS = {
    "Int64": (BIG, lambda labels: pd.Series(labels, dtype="Int64")),
    "UInt64": ([2**63 + 1, 2**63 + 2], lambda labels: pd.Series(labels, dtype="UInt64")),
    "Int8": ([0, 1], lambda labels: pd.array(labels, dtype="Int8")),
    "boolean": ([False, True], lambda labels: pd.Series(labels, dtype="boolean")),
    "Arrow integers in pandas": (BIG, lambda labels: pd.Series(labels, dtype="int64[pyarrow]")),
    "categories of Int64": (BIG, lambda labels: pd.Series(labels, dtype="Int64").astype("category")),
    "string": (["nan", "no"], lambda labels: pd.Series(labels, dtype="string")),
    "Polars": (BIG, pl.Series),
    "Arrow": ([False, True], lambda labels: pa.chunked_array([labels])),
    "objects": (BIG, objects),
    "objects of NumPy's": ([1, 7], lambda labels: objects(list(map(np.int32, labels)))),
    "objects that are booleans": ([False, True], objects),
    "a list of strings": (["nan", "no"], list),
}


def assert_same(found, labels):
    assert [(type(label), label) for label in found.tolist()] == [(type(label), label) for label in labels]


@pytest.mark.parametrize(("classes", "hold"), [*HOLDERS.values(), ([-1, 2**63 + 1], list), ([1, 10**30], objects)])
def test_labels_survive_fitting_scoring_and_saving(classes, hold, tmp_path):
    labels = classes * 6
    for make in CLASSIFIERS:
        model = make().fit(X, hold(labels))
        assert model.score(X, hold(labels)) == 1
        assert model.score(X, hold(labels[::-1])) == 0
        assert_same(objects([model.explain(X[:1])[0].prediction]), classes[:1])
        save(model, tmp_path / "model.spx")
        assert_same(load(tmp_path / "model.spx").predict(X), labels)
    for make in BAYES:
        model = make().partial_fit(X[:6], hold(labels[:6]), classes=hold(classes))
        assert_same(model.partial_fit(X[6:], hold(labels[6:])).predict(X), labels)


@pytest.mark.parametrize("holder", ["Int64", "UInt64", "boolean", "categories of Int64", "objects"])
def test_labels_survive_searches_and_a_named_target(holder):
    classes, hold = HOLDERS[holder]
    y = hold(classes * 6)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y})
    for found in (
        tune(SVC(class_weight={classes[0]: 2}), X, y, {"C": [1, 10]}, cv=2),
        tune(GaussianNB(), X, y, cv=2, scoring="roc_auc"),
        tune(TableModel(SVC()), frame, "y", {"C": [1]}, cv=2),
    ):
        assert found.best_score_ == 1
        assert_same(found.best_estimator_.classes_, classes)
    assert TableModel(NaiveBayes()).fit(frame, "y").score(frame) == 1
    assert compare(X, y, {"bayes": GaussianNB()}, cv=2, curves=False)["bayes"].accuracy == 1


def test_batches_of_unlike_integer_types_keep_their_labels():
    model = NaiveBayes().partial_fit(X[:2], np.array(BIG)).partial_fit(X[:1], np.array([2**60 + 3], np.uint64))
    assert_same(model.classes_, [*BIG, 2**60 + 3])


@pytest.mark.parametrize("make", [SVC, GaussianNB, NaiveBayes])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (pd.Series([0, None, 1], dtype="Int64"), "NaN or None in row 1"),
        (pd.Series([True, None, False], dtype="boolean"), "NaN or None in row 1"),
        (pd.Series(["a", None, "b"], dtype="string"), "NaN or None in row 1"),
        (pl.Series([0, None, 1]), "NaN or None in row 1"),
        (["a", np.nan, "b"], "NaN or None in row 1"),
        (np.ma.array([0, 1, 1], mask=[0, 1, 0]), "NaN or None in row 1"),
        (objects([0, np.inf, 1]), "infinity in row 1"),
        (objects([0, 0.5, 1]), "continuous, as in 0.5"),
        (objects([0, "a", 1]), "mixes text and numbers"),
        (pd.Series([[0], [1], [0, 1]]), "row 0 of y .* holds a list"),
    ],
)
def test_labels_that_are_no_classes_are_refused(make, y, message):
    with pytest.raises(ValueError, match=message):
        make().fit(X[:3], y)


def test_text_is_not_scored_against_numbers():
    with pytest.raises(ValueError, match="mix text and numbers"):
        GaussianNB().fit(X, [0, 1] * 6).score(X, ["0", "1"] * 6)
