"""BudgetSVC solves the problem that it states, and its certificate is true."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special
from sklearn.metrics import log_loss

from separatrix import SVC, compiling
from separatrix.budget import solver, training
from separatrix.budget.passes import Pass
from separatrix.budget.sample import even_shares
from separatrix.kernels import RBF, FeatureMap, Laplacian
from separatrix.svm import BudgetSVC


def waves(rows, classes=2, columns=4, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    score = X[:, 0] * X[:, 1] + X[:, 2] + random.normal(0, 0.4, rows)
    return X, np.digitize(score, np.quantile(score, np.arange(1, classes) / classes))


def hinge(margins, h):
    u = 1 - margins
    return np.where(u > h / 2, u, np.maximum(u + h / 2, 0) ** 2 / (2 * h))


def excess(model, X, y, weights=None):
    """The most by which a pair's objective, from decision_function, exceeds the least that SciPy finds; relative."""
    X = X.toarray() if sparse.issparse(X) else X
    count, h, record = model.classes_.size, model.smoothing_, model.record
    values = model.set_params(decision_function_shape="ovo").decision_function(X).reshape(len(X), -1)
    costs, worst = model.C * model.class_weight_[y] * (1 if weights is None else weights), 0
    for at, (i, j) in enumerate(itertools.combinations(range(count), 2)):
        rows = np.isin(y, (i, j))
        sign, cost = np.where(y[rows] == (j if count == 2 else i), 1, -1), costs[rows]
        if hasattr(model, "coef_"):
            w = sparse.csr_array(model.coef_).toarray()[at]
            Z = X[rows] if model.kernel == "linear" else model.kernel.transform(X[rows])
        else:
            beta = record.weights.toarray()[:, at]
            centres = sparse.csr_array(model.centers_).toarray()[beta != 0]
            root = np.linalg.cholesky(record.kernel(centres, centres) + (model.kernel == "sigmoid"))
            w, Z = root.T @ beta[beta != 0], np.linalg.solve(root, record.kernel(centres, X[rows])).T
        A = np.column_stack([Z, np.ones(len(Z))]) * sign[:, None]

        def objective(x, A=A, cost=cost):
            slopes = cost * np.clip((1 - A @ x) / h + 0.5, 0, 1)
            return x[:-1] @ x[:-1] / 2 + cost @ hinge(A @ x, h), np.append(x[:-1], 0) - slopes @ A

        start, ours = np.append(w, model.intercept_[at]), w @ w / 2 + cost @ hinge(sign * values[rows, at], h)
        assert objective(start)[0] == pytest.approx(ours, rel=1e-6)
        worst = max(worst, 1 - optimize.minimize(objective, start, jac=True, method="BFGS").fun / ours)
    return worst


KERNELS = ["rbf", "laplacian", "poly", "sigmoid", "linear", RBF(0.5) + Laplacian(0.2), FeatureMap("x1*x2, x3")]


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("classes", [2, 3])
def test_the_gap_bounds_the_distance_from_the_optimum(kernel, classes):
    X, y = waves(7000, classes)  # More rows than the sample holds.
    weights = np.random.default_rng(1).integers(0, 3, len(y))
    model = BudgetSVC(24, kernel=kernel, C=2, coef0=0.5, class_weight={0: 1.5}).fit(X, y, weights)
    assert model.certificate_.stop == "converged"
    assert excess(model, X, y, weights) <= model.certificate_.gap + 1e-9 <= 1e-3
    assert len(model.centers_) <= (0 if hasattr(model, "coef_") else 24)
    assert_array_equal(model.centers_, X[model.support_])
    assert weights[model.support_].all()


@pytest.mark.parametrize("passes", [1, 3])
def test_the_gap_of_a_fit_that_stops_short_is_a_bound_too(passes):
    X, y = waves(7000)
    with pytest.warns(UserWarning, match=f"max_iter={passes}"):
        model = BudgetSVC(24, max_iter=passes, tol=1e-9).fit(X, y)
    assert (model.certificate_.stop, model.n_iter_) == ("max_iter", passes)
    assert 0 < excess(model, X, y) <= model.certificate_.gap


def test_a_fit_out_of_time_is_certified_as_it_stands():
    X, y = waves(7000)
    with pytest.warns(UserWarning, match="max_time"):
        model = BudgetSVC(24, max_time=1e-9).fit(X, y)
    assert (model.certificate_.stop, model.n_iter_) == ("max_time", 1)
    assert 0 < excess(model, X, y) <= model.certificate_.gap


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_budget_of_all_the_rows_gives_the_exact_svm(classes, kernel):
    (X, y), shared = waves(160, classes), {"kernel": kernel, "decision_function_shape": "ovo", "tol": 1e-7}
    exact = SVC(**shared).fit(X, y).decision_function(X)
    model = BudgetSVC(160, **shared).fit(X, y)
    assert model.smoothing_ == 0
    assert_allclose(model.decision_function(X), exact, atol=1e-6)
    for smoothing in (0.1, 0.01):
        model = BudgetSVC(160, smoothing=smoothing, **shared).fit(X, y)
        errors = np.abs(model.decision_function(X) - exact).reshape(len(X), -1)
        for own, pair in zip(errors.T, itertools.combinations(range(classes), 2), strict=True):
            assert 0 < np.median(own[np.isin(y, pair)]) < smoothing
            assert own.max() < 5 * smoothing


def test_order_copies_storage_and_back_end_make_no_difference():
    X, y = waves(7000, 3)
    X[np.abs(X) < 0.3] = 0
    copies, order = np.arange(len(y)) % 3, np.argsort(y, kind="stable")
    expected = BudgetSVC(30).fit(X, y, copies)
    with compiling("never"):
        on_numpy = BudgetSVC(30).fit(X, y, copies)
    for model in (
        BudgetSVC(30).fit(X[order], y[order], copies[order]),
        BudgetSVC(30).fit(X.repeat(copies, axis=0), y.repeat(copies)),
        BudgetSVC(30, n_jobs=1).fit(sparse.csr_array(X), y, copies),
    ):
        assert_allclose(model.decision_function(X[:200]), expected.decision_function(X[:200]), atol=1e-5)
    assert on_numpy.certificate_.stop == "converged"
    assert excess(on_numpy, X, y, copies) <= 1e-3


@pytest.mark.parametrize("classes", [2, 3])
def test_a_descent_in_float32_is_certified_in_float64(classes, monkeypatch):
    X, y = waves(7000, classes, columns=10)
    monkeypatch.setattr(training, "_FLOAT32_VALUES", 0)
    over, precisions = Pass.over, []
    monkeypatch.setattr(Pass, "over", lambda one, batch: precisions.append(one.precision) or over(one, batch))
    for tol in (1e-3, 1e-6):
        model = BudgetSVC(30, tol=tol).fit(X, y)
        assert precisions[-1] is np.float64
        assert excess(model, X, y) <= model.certificate_.gap + 1e-12 <= tol
    assert precisions[0] is np.float32


def test_gamma_scale_is_that_of_all_the_rows():
    X, y = waves(20_000)
    assert BudgetSVC(10).fit(3 * X + 50, y).record.gamma == pytest.approx(1 / (4 * (3 * X).var()), rel=1e-9)


def test_centres_that_nearly_repeat_are_left_out():
    X = np.random.default_rng(0).integers(0, 4, (3000, 2)) + np.random.default_rng(1).normal(0, 1e-9, (3000, 2))
    y = (X.round().sum(axis=1) % 2).astype(int)
    model = BudgetSVC(200, gamma=1).fit(X, y)
    assert len(model.centers_) <= 16
    assert (model.score(X, y), model.certificate_.stop) == (1, "converged")


def test_a_rare_class_at_the_end_gets_centres():
    X, y = waves(30_000)
    X[-12:], y[-12:] = X[-12:] / 5 + 4, 2
    model = BudgetSVC(40).fit(X, y)
    assert model.n_support_[2] == 12
    assert (model.predict(X[-12:]) == 2).all()


def test_few_far_rows_decide_a_nearly_separable_fit():
    """A uniform sample misses them, so the passes must find them."""
    random = np.random.default_rng(0)
    X = random.standard_t(2, size=(40_000, 3)) / 4
    y = (np.abs(X).max(axis=1) > 1.5).astype(int)
    model = BudgetSVC(30, C=10, gamma=0.3).fit(X, y)
    assert model.certificate_.stop == "converged"
    assert excess(model, X, y) <= model.certificate_.gap + 1e-9


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_far_origin_changes_nothing(kernel):
    X, y = waves(7000)
    near, far = (BudgetSVC(20, kernel=kernel, tol=1e-6).fit(X + shift, y) for shift in (0, 1e6))
    assert far.certificate_.stop == "converged"
    assert far.score(X + 1e6, y) == pytest.approx(near.score(X, y), abs=0.001 if kernel == "linear" else 0.03)


def test_wide_sparse_rows_need_no_square_matrix(monkeypatch):
    monkeypatch.setattr(solver, "MATRIX_CELLS", 0)
    X = sparse.random_array((6000, 60), density=0.05, rng=0, format="csr")
    y = (X @ np.linspace(-1, 1, 60) > 0).astype(int)
    model = BudgetSVC(10, kernel="linear", probability=True).fit(X, y)
    assert model.certificate_.stop == "converged"
    assert excess(model, X, y) <= model.certificate_.gap + 1e-9
    assert log_loss(y, model.predict_proba(X)) < 0.25


@pytest.mark.parametrize(("rows", "budget", "C"), [(30_000, 100, 1), (1500, 500, 100)])
def test_probabilities_match_the_rates_on_new_rows(rows, budget, C):
    """With few rows for each centre, training values are far surer than new ones."""
    (X, y), (X_new, y_new) = waves(rows, columns=8), waves(20_000, columns=8, seed=1)
    model = BudgetSVC(budget, C=C, smoothing=0.5, probability="calibrated", class_weight={1: 3}).fit(X, y)
    f = model.decision_function(X_new)
    best = optimize.minimize(lambda t: log_loss(y_new, special.expit(t[0] * f + t[1])), [1, 0]).fun
    assert log_loss(y_new, model.predict_proba(X_new)) < 1.04 * best


@pytest.mark.parametrize("smoothing", ["auto", 0.5])
def test_probabilities_on_rows_with_many_copies(smoothing):
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (6000, 3))
    y = random.random(6000) < special.expit(X @ [2, 1.5, -1] - 1.2)
    found = log_loss(y, BudgetSVC(smoothing=smoothing, probability=True).fit(X, y).predict_proba(X))
    assert found < 1.01 * log_loss(y, SVC(probability=True).fit(X, y).predict_proba(X))


def test_probabilities_count_a_common_row_that_the_sample_misses():
    X, y = waves(40_000)
    X[:25_000], y[:25_000] = 1.5, np.arange(25_000) % 50 == 0
    model = BudgetSVC(50, probability="calibrated").fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.005)


def test_a_sigmoid_kernel_that_is_negative_throughout_keeps_its_centres():
    (X, y), shared = waves(3000), {"kernel": "sigmoid", "gamma": 0.05, "coef0": -1}
    assert BudgetSVC(100, **shared).fit(X, y).score(X, y) > SVC(**shared).fit(X, y).score(X, y) - 0.03


def test_a_gap_past_float64_still_ends_the_fit():
    with pytest.warns(UserWarning, match="max_iter=5"):
        assert BudgetSVC(10, C=1e160, max_iter=5, max_time=5).fit(*waves(100)).certificate_.gap == 1


def test_classes_share_evenly_what_small_ones_leave():
    assert even_shares(np.array([100, 3, 50]), 43).tolist() == [20, 3, 20]
    assert even_shares(np.array([4, 3]), 43).tolist() == [4, 3]
