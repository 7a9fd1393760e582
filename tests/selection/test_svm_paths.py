"""Paths too large to be polished: their held-out values must be those of separate fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification

from separatrix._progress import Watch
from separatrix.selection import tune
from separatrix.selection.svm_paths import held_out_paths
from separatrix.svm import SVC, SVR

TRAIN, TEST = np.arange(2000), np.arange(2000, 2200)


def problem(classes=2):
    return make_classification(2200, 6, n_informative=4, n_classes=classes, flip_y=0.05, random_state=0)


def assert_path_is_separate_fits(model, X, y, Cs, *, stores):
    watch = Watch()
    for C, found in zip(Cs, held_out_paths(model, X, y, [(TRAIN, TEST)], Cs, watch)[0], strict=True):
        fitted = clone(model).set_params(C=C, tol=1e-6).fit(X[TRAIN], y[TRAIN])
        if isinstance(model, SVR):
            assert_allclose(found.predicted, fitted.predict(X[TEST]), atol=0.02)
        else:
            assert_allclose(found.decision, fitted.decision_function(X[TEST]), atol=0.02)
    assert any((plan.descent, plan.kernel_rows) == ("working sets", "stored") for plan in watch.plans) == stores


@pytest.mark.parametrize(
    ("model", "classes", "stores"),
    [
        (SVC(class_weight="balanced"), 2, True),
        (SVC(gamma=3), 2, True),
        (SVC(kernel="laplacian", decision_function_shape="ovo"), 3, False),
        (SVC(cache_size=1), 2, False),
        (SVC(kernel="linear"), 2, False),
    ],
)
def test_classification(model, classes, stores):
    assert_path_is_separate_fits(model, *problem(classes), [0.1, 1, 1, 30], stores=stores)


@pytest.mark.parametrize("stores", [True, False])
def test_regression(stores):
    X, _ = problem()
    y = 100 + np.sin(X[:, 0]) + X[:, 1]
    assert_path_is_separate_fits(SVR(cache_size=200 if stores else 1), X, y, [0.1, 1, 10], stores=stores)


def test_a_huge_c_leaves_float32():
    assert_path_is_separate_fits(SVC(gamma=1), *problem(), [1, 1e5, 1e6], stores=True)


def test_more_variables_than_a_working_set_holds(monkeypatch):
    monkeypatch.setattr("separatrix.engine.cpu.active.MOST_TAGGED", 384)
    assert_path_is_separate_fits(SVC(gamma=1), *problem(), [0.1, 10], stores=True)


def test_a_path_serves_a_step_limit_that_it_does_not_reach():
    X, y = problem()
    assert held_out_paths(SVC(max_iter=10**6), X, y, [(TRAIN, TEST)], [1, 10], Watch())
    assert held_out_paths(SVC(max_iter=50), X, y, [(TRAIN, TEST)], [1, 10], Watch()) is None


def test_a_fault_in_a_path_is_not_hidden_by_plain_fits(monkeypatch):
    monkeypatch.setattr("separatrix.selection.svm_paths._grown", lambda *arguments: np.ones(2) + np.ones(3))
    with pytest.raises(ValueError, match="broadcast"):
        tune(SVC(), *make_classification(60, 6, random_state=0), {"C": [1, 10]})


def test_threads_share_a_matrix_without_changing_a_score():
    X, y = make_classification(3100, 6, random_state=0)
    grid = {"C": [1, 10], "gamma": [0.1, "scale"]}
    one, many = (tune(SVC(n_jobs=jobs), X, y, grid, cv=3, scoring="roc_auc").cv_results_ for jobs in (1, None))
    assert_array_equal(one["mean_test_score"], many["mean_test_score"])
