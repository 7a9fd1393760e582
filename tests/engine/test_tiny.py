"""Tiny fits take their whole kernel matrix at once, and finish in one compiled descent."""

import gc
import math
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs
from reference import violation
from reference_duals import dual_of
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from separatrix._warmup import compiling
from separatrix.engine import plan
from separatrix.engine.backend import Gram
from separatrix.engine.cpu.batched import Batched
from separatrix.engine.segments import Segments
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

MODELS = [SVC(C=30), NuSVC(nu=0.8), SVR(C=30), NuSVR(C=30), OneClassSVM()]


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "laplacian"])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_an_ill_conditioned_problem_is_polished_without_leaving_its_batch(model, kernel, plans):
    X, y = blobs(150, 3, spread=0.8)
    X, y = X + 1, y + np.sin(X[:, 0]) * isinstance(model, SVR | NuSVR)
    model = clone(model).set_params(kernel=kernel).fit(X, y)
    assert {(each.descent, each.kernel_rows) for each in plans} == {("batched", "stored")}
    found = violation(model, X, y) if isinstance(model, SVC) else dual_of(model, X, y).violation
    assert found <= model.certificate_.violation + 1e-10 < 1e-7


@pytest.mark.parametrize("origin", [0, 3, 1e3, 1e7])
@pytest.mark.parametrize("model", MODELS[:4], ids=repr)
def test_a_linear_fit_is_the_same_with_a_centre_or_without(model, origin):
    X, y = blobs(60, 3, classes=3, spread=0.5)
    model = clone(model).set_params(kernel="linear")
    expected = values(clone(model).fit(X, y), X)
    assert plan.needs_centre(X + origin, np.ones(60), 30, 1e-3) == (origin > 3)
    assert_allclose(values(model.fit(X + origin, y), X + origin), expected, atol=1e-9 + 1e-13 * origin)


def test_large_multipliers_call_for_a_centre_even_near_the_origin():
    X = blobs(60, 3)[0]
    assert plan.needs_centre(1e3 * X, np.ones(60), 1e4, 1e-3)
    assert plan.needs_centre(X, np.full(60, 1e9), 1, 1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_wide_hard_margin_needs_one_plan_and_is_that_of_the_careful_route(kernel, plans):
    X, y = blobs(90, classes=3, spread=0.1)
    model = SVC(C=math.inf, kernel=kernel, decision_function_shape="ovo")
    found = values(model.fit(X, y), X)
    assert len(plans) == 1
    with compiling("never"):
        assert_allclose(found, values(model.fit(X, y), X), atol=1e-9)


@pytest.mark.parametrize("sizes", [[5], [1, 4], [3, 1, 4, 2]])
def test_no_problems_running_sums_reach_another(sizes):
    pieces = [10.0 ** (20 * (3 - at)) * np.arange(1, size + 1) for at, size in enumerate(sizes)]
    expected = np.concatenate([np.append(0, piece.cumsum()[:-1]) for piece in pieces])
    assert_array_equal(Segments(np.array(sizes)).sum_before(np.concatenate(pieces)), expected)


def test_a_failed_try_at_a_hard_margin_counts_against_max_iter(plans, monkeypatch):
    taken, run = [], Batched.run
    monkeypatch.setattr(Batched, "run", lambda *both: (outcome := run(*both), taken.append(outcome.steps.sum()))[0])
    X = np.random.default_rng(0).normal(size=(200, 5))
    with pytest.warns(ConvergenceWarning):
        assert SVC(C=math.inf, max_iter=20).fit(X, X[:, 0] > 0).n_iter_ == [sum(taken)] == [20]


@pytest.mark.filterwarnings("error")
def test_huge_cells_and_weights_overflow_no_sum():
    X, y = blobs(45, spread=0.1)
    assert_allclose(
        SVC().fit(3e153 * X, y).decision_function(3e153 * X), SVC().fit(X, y).decision_function(X), atol=1e-9
    )
    assert SVC(kernel="linear").fit(X, y, np.full(45, 1e307)).score(X, y) == 1


@pytest.mark.parametrize("rows", [100, 2100])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_fit_frees_its_kernel_values_without_the_garbage_collector(model, rows, monkeypatch):
    grams, note = [], Gram.__init__
    monkeypatch.setattr(Gram, "__init__", lambda self, *rest: (grams.append(weakref.ref(self)), note(self, *rest))[1])
    X, y = blobs(rows, spread=0.5)
    model = clone(model).set_params(n_jobs=1)  # A helper thread may hold its last task a moment longer.
    clone(model).fit(X, y)  # The compiler's own garbage may hold on to the first.
    gc.disable()
    try:
        clone(model).fit(X, y)
        assert grams[-1]() is None
    finally:
        gc.enable()
