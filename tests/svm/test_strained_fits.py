"""Inputs that strain float64 get the right model where it can hold one, and never a false certificate or witness."""

import dataclasses
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import blobs, column
from promises import functions, values_of
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from separatrix import NotSeparableError, load, save
from separatrix._warmup import compiling
from separatrix.engine import solver
from separatrix.kernels import RBF, Laplacian, Linear
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("error", "ignore::separatrix.svm.ignored_input.IgnoredInputWarning")


def widened(cells, width):
    X = sparse.csr_array(cells)
    X.resize((len(cells), width))
    return X


def assert_optimal(model, X, y):
    (function,) = functions(model, y, np.ones(len(y)), has_boundary=True)
    assert model.certificate_.stop == "converged"
    assert function.violation(values_of(model, X)[function.rows, 0]) <= model.tol


@pytest.mark.parametrize("model", [SVC(C=1e4), SVR(C=1e4), NuSVR(C=1e3)], ids=repr)
def test_empty_columns_do_not_change_w_under_large_multipliers(model):
    random = np.random.default_rng(0)
    cells, y = random.poisson(3, (60, 5)) * 1e3, random.choice([-1, 1], 60)
    X = widened(cells, 5005)
    assert_optimal(clone(model).set_params(kernel="linear").fit(X, y), X, y)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear"])
def test_a_sentinel_does_not_hide_a_hard_margin(kernel):
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 2)) + np.outer(y, [10, 0])
    X[0, 0] = -9_999_999
    assert_optimal(SVC(C=math.inf, kernel=kernel).fit(X, y), X, y)


@pytest.mark.parametrize(("kernel", "x"), [("rbf", [0, 1e-9, 5]), ("linear", [0, 1, 1e20])])
def test_rows_that_rounding_alone_brings_together_prove_nothing(kernel, x):
    with pytest.raises(NotSeparableError, match="too close to decide") as caught:
        SVC(C=math.inf, kernel=kernel, gamma=1).fit(column(*x), [0, 1, 1])
    assert not caught.value.certain


@pytest.mark.parametrize("width", [70_000, 2**31 - 1])
@pytest.mark.parametrize("kernel", [RBF(0.25), Laplacian(0.25), 2 * RBF(0.25)], ids=repr)
def test_times_with_gaps_in_very_wide_rows(kernel, width):
    cells, y = blobs(200, 8)
    cells[:, 0] = (1.7e9 + cells[:, 0]) * (np.arange(200) % 10 > 0)
    cells[150:, 7], cells[:150, 7] = 1, 0  # Only new rows use this column.
    expected = SVC(kernel=kernel).fit(cells[:150], y[:150]).decision_function(cells)
    X = widened(cells, width)
    assert_allclose(SVC(kernel=kernel).fit(X[:150], y[:150]).decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize("weight", [1e-300, 1e9, 1e300])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_scale_of_the_weights_does_not_matter_to_nu(kernel, weight):
    X, y = blobs(40)
    model = NuSVC(kernel=kernel, nu=0.8).fit(X, y, np.full(40, weight))
    assert_allclose(model.decision_function(X), NuSVC(kernel=kernel, nu=0.8).fit(X, y).decision_function(X), atol=1e-8)
    assert model.n_iter_[0] < 5000


def test_enormous_weights_scale_a_one_class_function_past_tol():
    X, _ = blobs(40)
    with pytest.warns(ConvergenceWarning, match="precision"):
        model = OneClassSVM().fit(X, sample_weight=np.full(40, 1e300))
    assert_allclose(model.decision_function(X) / 1e300, OneClassSVM().fit(X).decision_function(X), atol=1e-8)


@pytest.mark.parametrize("C", [1e8, 1e20])
def test_a_tube_that_closes_keeps_its_digits(C):
    X, y = np.random.default_rng(0).normal(size=(8, 3)), np.arange(8.0)
    model = NuSVR(C=C).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-9)
    assert_allclose(model.dual_coef_, SVR(C=C, epsilon=0).fit(X, y).dual_coef_, atol=1e-8)


def test_a_sentinel_among_the_targets_pulls_like_any_outlier():
    X, _ = blobs(30)
    mild, extreme = (SVR().fit(X, np.r_[outlier, X[1:, 0]]) for outlier in (100, 1e20))
    assert_allclose(extreme.predict(X), mild.predict(X), atol=5e-3)


@pytest.mark.parametrize(("model", "origin", "target"), [(SVC(kernel=Linear()), 1e14, 0), (SVR(), 0, 1e14)])
def test_a_function_that_float64_cannot_hold_within_tol_is_not_called_converged(model, origin, target):
    X, y = blobs(60)
    with pytest.warns(ConvergenceWarning, match="precision"):
        assert clone(model).fit(X + origin, y + int(target)).certificate_.stop == "precision"
    assert_optimal(clone(model).fit(X + origin / 1e5, y + int(target / 1e5)), X + origin / 1e5, y + int(target / 1e5))


@pytest.mark.parametrize("C", [10, math.inf])
def test_a_far_column_needs_no_centre_as_wide_as_the_rows(C):
    X = widened(1.7e9 + column(0, 1, 3, 4), 2**31 - 1)
    assert_allclose(SVC(kernel="linear", C=C).fit(X, [0, 0, 1, 1]).decision_function(X), [-2, -1, 1, 2], atol=1e-6)


@pytest.mark.parametrize("width", [2, 2**31 - 1])
def test_a_hard_margin_in_unlike_units_keeps_its_w_on_sparse_rows(width, tmp_path):
    cells, _ = blobs(60, 2)
    X, sign = widened(cells * [1e-8, 1e8], width), np.sign(cells.sum(axis=1))
    with pytest.warns(ConvergenceWarning, match="precision"):
        save(SVC(kernel="linear", C=math.inf).fit(X, sign), tmp_path / "model.spx")
    assert (sign * load(tmp_path / "model.spx").decision_function(X)).min() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_gradients_past_every_scale_end_in_a_warning(seed):
    """They outweigh the constant that bars a variable, or a lane of padding, from the next SMO step."""
    X, _ = blobs(151, 5, seed=seed)
    with pytest.warns(ConvergenceWarning):
        SVR(kernel="poly", gamma=10, max_iter=3000).fit(X + 1.7e12, np.r_[1e20, X[1:, 0] / 1000])


def test_the_default_gamma_is_that_of_the_same_cells_near_zero():
    X, y = column(0, 0.25, 0.5, 2, 3.25), [0, 0, 0, 1, 1]
    assert_allclose(SVC().fit(X + 2.0**48, y).decision_function(X + 2.0**48), SVC().fit(X, y).decision_function(X))


@pytest.mark.parametrize("when", ["never", "always"])
@pytest.mark.parametrize(
    ("model", "scale"),
    [
        *((SVC(kernel="linear", C=math.inf), scale) for scale in (1e-152, 1e150)),
        *((NuSVC(kernel="linear"), scale) for scale in (1e-8, 1e-100, 1e-145)),
        (NuSVC(kernel="poly", degree=3, gamma=1), 1e-5),
    ],
    ids=repr,
)
def test_a_boundary_that_has_no_units_is_found_as_quickly_in_any(model, scale, when):
    (X, y), model = blobs(48, classes=3, spread=0.1), clone(model).set_params(max_iter=2000, tol=1e-9)
    with compiling(when):
        expected = model.fit(X, y).decision_function(X)
        assert_allclose(model.fit(X * scale, y).decision_function(X * scale), expected, atol=1e-7)
    assert model.n_iter_.max() < 500


@pytest.mark.parametrize("model", [SVC(), SVC(C=math.inf), NuSVC(), SVR()], ids=repr)
def test_max_iter_may_be_any_integer(model):
    assert clone(model).set_params(max_iter=10**20).fit(*blobs(20, spread=0.1)).certificate_.stop == "converged"


def test_many_classes_predict_sparse_rows_with_a_dense_w_as_a_hard_margin_may_keep():
    cells, y = blobs(100, 4, classes=25, spread=0.001)
    model = SVC(kernel="linear", C=1e4).fit(X := sparse.csr_array(cells), y)
    model.record = dataclasses.replace(model.record, given_directions=model.coef_.toarray())
    assert (model.predict(X) == y).all()


def test_weights_near_the_end_of_float64_do_not_break_the_interior_point_start():
    X, _ = blobs(400, 3)
    with pytest.warns(ConvergenceWarning):
        model = SVR(kernel="linear", epsilon=0, max_iter=2000).fit(X, 1e-9 * np.sin(X[:, 0]), np.full(400, 1e299))
    assert np.isfinite(model.predict(X)).all()


def test_a_bound_past_the_end_of_float64_is_no_bound():
    X, y, weights = column(0, 1, 3, 4), [0, 0, 1, 1], np.full(4, 1e300)
    assert_allclose(SVC(kernel="linear", C=1e9).fit(X, y, weights).decision_function(X), [-2, -1, 1, 2])
    assert_allclose(SVR(C=1e9, epsilon=0).fit(X, y, weights).predict(X), y, atol=1e-9)
    with pytest.raises(ValueError, match="overflows float64"):
        NuSVR(C=1e9).fit(X, y, weights)


def test_a_one_class_certificate_counts_the_rounding_of_a_long_sum():
    rows = np.random.default_rng(0).normal(size=(900, 3))
    with pytest.warns(ConvergenceWarning, match="precision"):
        model = OneClassSVM(kernel="precomputed", nu=0.8, tol=1e-4).fit(2e8 + rows @ rows.T)
    assert model.certificate_.stop == "precision"


def test_gamma_scale_sees_a_variance_in_the_last_digits_of_a_far_origin():
    steps = np.random.default_rng(0).integers(0, 3, (40, 5)) / 64
    y = steps[:, 0] > 0
    assert SVC().fit(1e14 + steps, y).record.gamma == pytest.approx(1 / (5 * steps.var()))
    with pytest.warns(UserWarning, match="ignores its input"):
        assert SVC().fit(np.full((40, 5), 1e14 / 3), y).record.gamma == 1


def test_one_class_values_past_float64_are_refused():
    X = 1e14 + np.arange(20.0)[:, None]
    with pytest.raises(ValueError, match="overflow"):
        OneClassSVM(kernel="linear").fit(X, sample_weight=np.full(20, 1e300))


def test_one_rows_overflowing_value_refuses_the_fit_rather_than_its_predictions():
    X = np.append(np.linspace(1, 2, 30), 1e20)[:, None]
    with pytest.raises(ValueError, match="decision values overflow"):
        OneClassSVM(kernel="linear").fit(X, sample_weight=np.full(31, 1e300))


def test_a_fit_that_rounding_defeats_keeps_its_best_try(monkeypatch):
    X, y, tries, certify = column(0, 1, 2, 3, 5, 8), [0, 1, 0, 1, 1, 0], [], solver.certify
    expected = SVC(C=10).fit(X, y).decision_function(X)

    def worse_each_time(dual, v, *rest):
        tries.append(v.coef.copy())
        if len(tries) > 1:
            v.coef[:], v.neg_gradient[:], v.error[:] = 0, dual.neg_gradient_at_zero(), 0
        return certify(dual, v, *rest)

    monkeypatch.setattr(solver, "certify", worse_each_time)
    with pytest.warns(ConvergenceWarning, match="precision"):
        model = SVC(C=10, tol=1e-30).fit(X, y)
    assert len(tries) > 1
    assert_allclose(model.decision_function(X), expected, atol=1e-9)
