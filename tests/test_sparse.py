"""A sparse matrix of any format is read, and a damaged one is refused before any compiled loop follows its indices."""

import numpy as np
import pytest
from scipy import sparse

from separatrix import SVC, NaiveBayes, TableModel, exact
from separatrix.kernels import RBF, check_kernel
from separatrix.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from separatrix.selection import compare, tune
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

CELLS, y = np.array([[2.0, 0, 1], [0, 3, 0], [3, 0, 1], [0, 2, 0]]), [0, 1, 0, 1]


def with_item(form, name, at, value):
    matrix = sparse.coo_matrix(CELLS).asformat(form)
    getattr(matrix, name)[at] = value
    return matrix


def with_array(form, name, change):
    matrix = sparse.coo_array(CELLS).asformat(form)
    setattr(matrix, name, change(getattr(matrix, name)))
    return matrix


DAMAGED = [
    *(with_item(form, "indices", 1, index) for form in ("csr", "csc", "bsr") for index in (4, -1, 10**9)),
    *(with_item(form, "indptr", at, 10**9) for form in ("csr", "csc", "bsr") for at in (0, 1, -1)),
    *(with_array(form, "data", lambda data: data[:-1]) for form in ("csr", "csc", "bsr", "coo", "lil", "dia")),
    *(with_item("coo", axis, 0, index) for axis in ("row", "col") for index in (4, -1)),
    with_item("csr", "indices", 0, 3),
    with_item("csr", "indptr", -1, 0),
    with_array("csr", "indptr", lambda pointers: pointers[:-1]),
    with_array("csr", "indices", lambda indices: indices + 0.5),
    with_item("lil", "rows", 1, [10**9]),
    with_item("dia", "offsets", slice(2), 0),
]


def assert_refuses_all(call):
    for matrix in DAMAGED:
        with pytest.raises(ValueError, match="X is a damaged sparse matrix"):
            call(matrix)


@pytest.mark.parametrize(
    "model",
    [
        *(SVC(), NuSVC(), SVR(), NuSVR(), OneClassSVM()),
        *(BernoulliNB(), MultinomialNB(), ComplementNB(), NaiveBayes()),
        *(TableModel(SVC(kernel="linear")), TableModel(NaiveBayes())),
    ],
    ids=repr,
)
def test_estimators_read_every_format_and_refuse_damage(model):
    assert_refuses_all(lambda X: model.fit(X, y))
    expected = model.fit(sparse.csr_array(CELLS), y).predict(sparse.csr_array(CELLS))
    for form in ("csc", "bsr", "coo", "lil", "dia", "dok"):
        X = sparse.coo_array(CELLS).asformat(form)
        assert model.fit(X, y).predict(X).tolist() == expected.tolist()
    assert_refuses_all(model.predict)
    assert_refuses_all(model.explain)
    if hasattr(model, "partial_fit"):
        assert_refuses_all(lambda X: model.partial_fit(X, y))


def test_searches_kernels_and_worked_solutions_refuse_damage():
    assert_refuses_all(lambda X: tune(MultinomialNB(), X, y, cv=2))
    assert_refuses_all(lambda X: compare(X, y, cv=2))
    assert_refuses_all(lambda X: RBF()(CELLS, X))
    assert_refuses_all(lambda X: check_kernel(RBF(), X))
    assert_refuses_all(lambda X: exact.svm(X, y))
