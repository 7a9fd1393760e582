"""Fits on the card, judged by code that shares nothing with it. Each test also runs on the stand-in."""

import signal
import threading

import numpy as np
import pytest
from devices import limit_memory
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, checkerboard, mostly_zeros
from reference import decision_values, violation
from reference_duals import dual_of
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from separatrix import SVC, NotSeparableError
from separatrix._progress import watching
from separatrix.engine.cuda.space import Space
from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial
from separatrix.selection import tune
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("cupy")]


def spy_on(monkeypatch, name):
    calls, method = [], getattr(Space, name)

    def noting(self, *arguments):
        calls.append(len(arguments[0]))
        return method(self, *arguments)

    monkeypatch.setattr(Space, name, noting)
    return calls


def assert_optimal(model, X, y):
    assert model.certificate_.stop == "converged"
    assert violation(model, X, y) <= model.certificate_.violation + 1e-10 * max(1, model.C)
    expected = decision_values(model, X, y, X[:70] * 1.01)
    found = model.set_params(decision_function_shape="ovo").decision_function(X[:70] * 1.01)
    assert_allclose(found.reshape(expected.shape), expected, atol=1e-10 * max(1, model.C))


def as_sparse(X, y, spacing=1):
    cells = sparse.csr_array(X)
    return sparse.csr_array(
        (cells.data, cells.indices * spacing, cells.indptr), shape=(len(y), X.shape[1] * spacing)
    ), y


def far_apart():
    X, y = blobs(130, 20)
    X[:6] *= 1e3
    return X, y


CASES = {
    "narrow": (blobs(150, classes=4), {}),
    "by products": ((blobs(131, 37)[0] + 1e6, blobs(131, 37)[1]), {"gamma": 0.03}),
    "by differences": (far_apart(), {"gamma": 0.05}),
    "float32": ((blobs(99, 20)[0].astype(np.float32), blobs(99, 20)[1]), {}),
    "duplicates": ((blobs(200, 2)[0].round(), blobs(200, 2)[1]), {"C": 100}),
    "large C": (checkerboard(200), {"C": 1e5, "gamma": 1}),
    "working sets": (blobs(1100, 3, spread=0.5), {}),
    "poly": (blobs(130), {"kernel": "poly", "coef0": 1}),
    "sigmoid": (blobs(130), {"kernel": "sigmoid", "coef0": -1}),
    "laplacian": (blobs(130, 35), {"kernel": "laplacian"}),
    "linear": (blobs(130, 9, classes=3), {"kernel": "linear"}),
    "combined": (blobs(130, classes=3), {"kernel": 2 * RBF(0.3) + Linear() * Laplacian(0.1) + Polynomial(2)}),
    "feature map": (blobs(130), {"kernel": FeatureMap("x1, x2*x3, x4^2")}),
    "made dense": (as_sparse(*mostly_zeros(130, classes=3)), {}),
    **{
        f"sparse {kernel}": (as_sparse(*mostly_zeros(80, classes=3), spacing=15), {"kernel": kernel, "gamma": 1})
        for kernel in ("rbf", "laplacian", "poly", "linear")
    },
}


@pytest.mark.parametrize("case", CASES)
def test_the_certificate_is_true_and_predictions_follow_the_multipliers(case):
    (X, y), parameters = CASES[case]
    assert_optimal(SVC(device="cuda", **parameters).fit(X, y), X, y)


def test_unscaled_columns_do_not_stall_the_linear_kernel():
    X, y = blobs(350, 5, spread=2)
    X *= [1e-2, 1, 1e2, 1e3, 1e4]
    model = SVC(device="cuda", kernel="linear", tol=2e-3).fit(X, y)
    assert violation(model, X, y) <= model.tol
    assert model.n_iter_[0] < 20_000  # Pair steps alone take tens of millions.


def test_a_precomputed_kernel_gives_the_same_model():
    X, y = blobs(100, classes=3)
    given = SVC(device="cuda", kernel="precomputed").fit(RBF(0.5)(X[:70]), y[:70])
    expected = SVC(device="cpu", gamma=0.5).fit(X[:70], y[:70]).decision_function(X)
    assert_allclose(given.decision_function(RBF(0.5)(X, X[:70])), expected, atol=1e-9)


@pytest.mark.parametrize("megabytes", [None, 1])
@pytest.mark.parametrize("estimator", [NuSVC(nu=0.4), SVR(), NuSVR(), OneClassSVM(nu=0.2)], ids=repr)
def test_every_formulation_is_solved_whole_and_in_tiles(estimator, megabytes, cupy):
    X, y = blobs(300 if megabytes else 120)
    y = y if isinstance(estimator, NuSVC) else np.sin(X[:, 0]) + y
    expected = clone(estimator).set_params(device="cpu").fit(X, y)
    if megabytes:
        limit_memory(cupy, megabytes)
    model = clone(estimator).set_params(device="cuda", tol=2e-3 if megabytes else 1e-3).fit(X, y)
    verdict = dual_of(model, X, y)
    assert verdict.violation <= model.certificate_.violation + 1e-11 <= model.tol
    assert_allclose(verdict.objective, dual_of(expected, X, y).objective, rtol=1e-4)
    assert_allclose(model._values(X), expected._values(X), atol=2e-2 if megabytes else 1e-8)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_is_found_or_refuted(kernel):
    X, y = blobs(60, classes=3, spread=0.1)
    found, expected = (SVC(device=device, kernel=kernel, C=np.inf).fit(X, y) for device in ("cuda", "cpu"))
    assert_allclose(found.margin_, expected.margin_, rtol=1e-9)
    with pytest.raises(NotSeparableError) as caught:
        found.fit([[0.0], [1], [1], [3]], [0, 0, 1, 1])
    assert_allclose(caught.value.witness, [0, 1, 1, 0], atol=1e-6)


def test_a_polish_that_rounding_stalls_comes_to_an_end(monkeypatch):
    """It starts at the optimum, where the objective's changes are noise of either sign."""
    batches = spy_on(monkeypatch, "descend")
    for seed in range(4):
        X, y = blobs(10, 4, seed=seed, spread=0.3)
        X = X * [100, 0.01, 1, 0.1] + 77
        model = SVC(device="cuda", kernel="linear", C=np.inf).fit(X, y)
        assert ((2 * y - 1) * model.decision_function(X)).min() == pytest.approx(1, abs=1e-3)
    assert len(batches) < 1000


def test_probabilities_are_the_cpus():
    X, y = blobs(90, classes=3)
    found, expected = (SVC(device=device, probability=True).fit(X, y).predict_proba(X) for device in ("cuda", "cpu"))
    assert_allclose(found, expected, atol=1e-6)


def test_pairs_share_launches_and_repeat_exactly(monkeypatch):
    (X, y), batches = blobs(200, classes=5), spy_on(monkeypatch, "descend")
    first, second = (SVC(device="cuda", tol=2e-3).fit(X, y) for _ in range(2))
    assert batches == [10, 10]
    assert_array_equal(first.dual_coef_, second.dual_coef_)
    assert_array_equal(first.intercept_, second.intercept_)


def test_the_problems_of_a_fit_need_no_threads(monkeypatch):
    batches, before = spy_on(monkeypatch, "descend"), set(threading.enumerate())
    NuSVC(device="cuda", tol=2e-3).fit(*blobs(200, classes=5))
    assert batches[0] == 10
    assert set(threading.enumerate()) <= before


def test_pairs_take_turns_when_only_their_own_matrices_fit(cupy, monkeypatch):
    (X, y), waves = blobs(600, 18, classes=6), spy_on(monkeypatch, "_descend_apart")
    limit_memory(cupy, 3)
    assert_optimal(SVC(device="cuda", tol=2e-3).fit(X, y), X, y)
    assert 1 < max(waves) < 15


@pytest.mark.parametrize("parameters", [{}, {"kernel": "linear", "C": 0.1}], ids=str)
def test_a_matrix_far_beyond_the_memory_is_worked_in_tiles(parameters, cupy):
    X, y = blobs(2500, 3, spread=0.5)  # Its matrix would take 48 MB.
    limit_memory(cupy, 4)
    assert_optimal(SVC(device="cuda", **parameters).fit(X, y), X, y)


def test_a_long_fit_in_tiles_is_shrunk_until_its_matrix_fits(cupy, monkeypatch):
    (X, y), stored = checkerboard(2000), spy_on(monkeypatch, "_descend_apart")
    monkeypatch.setattr("separatrix.engine.costs.LEAST_STEPS_IN_TILES", 100)
    limit_memory(cupy, 4)
    assert_optimal(SVC(device="cuda", C=10, gamma=4).fit(X, y), X, y)
    assert stored


def test_a_matrix_that_the_free_memory_cannot_take_after_all_is_worked_in_tiles(cupy, monkeypatch):
    (X, y), share = blobs(1100, 3, spread=0.5), Space._share

    def after_a_neighbour_grew(self, wanted):
        limit_memory(cupy, 6)
        return share(self, wanted)

    monkeypatch.setattr(Space, "_share", after_a_neighbour_grew)
    limit_memory(cupy, 30)
    assert_optimal(SVC(device="cuda").fit(X, y), X, y)


def test_a_fit_leaves_nothing_on_the_card(cupy):
    before = cupy.get_default_memory_pool().used_bytes()
    model = SVC(device="cuda").fit(*blobs(100, classes=3))
    assert cupy.get_default_memory_pool().used_bytes() <= before
    assert model.certificate_.stop == "converged"


@pytest.mark.parametrize(("limit", "stop"), [({"max_iter": 70}, "max_iter"), ({"max_time": 1e-9}, "max_time")])
def test_a_limit_stops_the_fit_with_a_true_certificate(limit, stop, cupy):
    X, y = checkerboard(1200)
    limit_memory(cupy, 4)
    with pytest.warns(ConvergenceWarning, match=f"raise {stop}"):
        model = SVC(device="cuda", C=10, gamma=4, **limit).fit(X, y)
    assert model.certificate_.stop == stop
    assert_allclose(model.certificate_.violation, violation(model, X, y))
    assert 0 < model.n_iter_[0] <= limit.get("max_iter", np.inf)


def test_an_unreachable_tolerance_and_an_overflow_both_end():
    X, y = blobs(60)
    with pytest.warns(ConvergenceWarning, match="precision"):
        assert SVC(device="cuda", tol=1e-30).fit(X, y).certificate_.violation < 1e-10
    with pytest.raises(ValueError, match="overflow"):
        SVC(device="cuda", kernel="poly", gamma=1).fit(X * 1e200, y)


def test_a_warm_start_resumes():
    X, y = blobs(150, classes=3)
    model = SVC(device="cuda", warm_start=True, tol=2e-3).fit(X, y)
    assert model.fit(X, y).n_iter_.sum() == 0
    assert_optimal(model.set_params(C=3).fit(X, y), X, y)


def test_progress_rises_to_one_and_ctrl_c_keeps_the_earlier_model(monkeypatch):
    monkeypatch.setattr("separatrix._progress._REPORT_SECONDS", -1)
    (X, y), reports = blobs(150, classes=3), []
    with watching(reports.append):
        model = SVC(device="cuda").fit(X, y)
    assert 0 <= reports[0].fraction < reports[-1].fraction == 1
    with watching(lambda _: signal.raise_signal(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        model.fit(*blobs(200, 2, classes=4))
    assert_optimal(model, X, y)


@pytest.mark.parametrize(
    ("estimator", "grid", "together"),
    [(SVC(), {"C": [0.1, 10], "gamma": [0.1, 1]}, 3 * 3), (SVR(gamma=0.3), {"C": [1, 3]}, 3)],
    ids=["SVC", "SVR"],
)
def test_tune_runs_a_kernels_folds_side_by_side_and_scores_as_the_cpu_does(estimator, grid, together, monkeypatch):
    (X, y), batches = blobs(60, classes=3), spy_on(monkeypatch, "descend")
    found, expected = (tune(clone(estimator).set_params(device=d), X, y, grid, cv=3) for d in ("cuda", "cpu"))
    assert_allclose(found.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"], atol=1e-8)
    assert max(batches) == together
    assert found.best_estimator_.device == "cuda"
