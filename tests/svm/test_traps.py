"""Small inputs with known answers, most of which other libraries get wrong."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, column, mostly_zeros
from reference import violation
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from separatrix import SVC

pytestmark = pytest.mark.filterwarnings("error")
either_storage = pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])


def test_two_points_put_the_boundary_midway():
    model = SVC(kernel="linear", C=10).fit(column(1, 5), [0, 1])
    assert_allclose(model.dual_coef_, [[-1 / 8, 1 / 8]])  # The gap is 4 wide, so w = 2/4 and each multiplier is w²/2.
    assert_allclose([model.intercept_[0], model.margin_], [-1.5, 2])


@either_storage
@pytest.mark.parametrize("padding", [0, 100])
@pytest.mark.parametrize(
    ("origin", "kernel", "expected"), [(1e5, "linear", [-2, -1, 1, 2]), (1.7e9, "rbf", [-1, -1, 1, 1])]
)
def test_far_from_the_origin(stored, padding, origin, kernel, expected):
    X = stored(np.pad(origin + column(0, 1, 3, 4), [(0, 0), (0, padding)]))
    assert_allclose(SVC(kernel=kernel, gamma=0.5, C=10).fit(X, [0, 0, 1, 1]).decision_function(X), expected, atol=1e-9)


def test_clusters_far_from_each_other():
    X, y = blobs(100)
    apart = SVC(gamma=0.5).fit(np.r_[X, X + 2.0**30], np.r_[y, y])
    assert_allclose(apart.decision_function(X), SVC(gamma=0.5).fit(X, y).decision_function(X), atol=1e-5)


def test_rows_out_of_every_kernels_reach_score_exactly_zero():
    model = SVC(gamma=1e6).fit(column(0, 1, 2, 3), [0, 0, 1, 1])
    assert model.decision_function(column(9)).tolist() == [0]


def test_very_large_units():
    X = 1e4 * column(0, 1, 2, 3)
    assert_allclose(SVC(kernel="linear").fit(X, [0, 1, 0, 1]).decision_function(X), [-1, -1 / 3, 1 / 3, 1], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-120, 1e-20, 1e20, 1e120])
@pytest.mark.parametrize("rows", [60, 1200])
def test_the_default_gamma_cancels_any_unit(unit, rows):
    X, y = blobs(rows)
    assert_allclose(SVC().fit(X * unit, y).decision_function(X * unit), SVC().fit(X, y).decision_function(X), atol=5e-3)


def test_very_small_units():
    X = 1e-12 * column(0, 1, 3, 4)
    assert_allclose(SVC(kernel="linear", C=1e30).fit(X, [0, 0, 1, 1]).decision_function(X), [-2, -1, 1, 2])


def test_a_class_of_no_weight_leaves():
    X = column(0, 1, 4, 5, 8, 9)
    model = SVC(kernel="linear", C=10).fit(X, [0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1])
    assert_array_equal(model.predict(X), [1, 1, 1, 1, 2, 2])
    assert_array_equal(model.classes_, [1, 2])


def test_support_counts_rows_of_no_weight():
    model = SVC(kernel="linear", C=10).fit(column(-9, -3, -1, 1, 3), [0, 0, 0, 1, 1], [0, 1, 1, 1, 1])
    assert_array_equal(model.support_, [2, 3])


def test_weights_reach_the_default_gamma():
    model = SVC().fit(column(0, 1, 2, 3, 10), [0, 0, 1, 1, 1], [1, 1, 1, 1, 6])
    assert model.decision_function([[1.5]])[0] == pytest.approx(0.4753, abs=5e-5)


@either_storage
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 2, 2: 0.5}])
def test_weights_are_repeats(stored, class_weight):
    X, y = blobs(90, classes=3)
    weights = np.random.default_rng(0).integers(0, 4, 90)
    weighted = SVC(class_weight=class_weight).fit(stored(X), y, weights)
    repeated = SVC(class_weight=class_weight).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-9)


def test_with_no_free_multiplier_the_intercept_is_the_midpoint():
    # w = 0.01 * 3, and any b from -1 to 1 - 4w is optimal.
    model = SVC(kernel="linear", C=0.01).fit(column(1, 4), [0, 1])
    assert_allclose(model.intercept_, [(-1 - 0.03 + 1 - 0.12) / 2])


def untidy(X):
    """Unsorted, with explicit zeros, and every entry split in two."""
    cells = sparse.csr_array(X)
    order = np.concatenate([np.arange(*span)[::-1] for span in zip(cells.indptr, cells.indptr[1:], strict=False)])
    parts = np.c_[cells.data[order] / 2, cells.data[order] / 2, 0 * order].ravel()
    return sparse.csr_array((parts, cells.indices[order].repeat(3), cells.indptr * 3), shape=X.shape)


def with_wide_indices(X):
    X = sparse.csr_matrix(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


@pytest.mark.parametrize("stored", [untidy, with_wide_indices, sparse.coo_array, sparse.csc_matrix, sparse.lil_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "laplacian"])
def test_any_valid_sparse_matrix_fits_as_the_dense_one(stored, kernel):
    X, y = mostly_zeros(80, classes=3)
    X[3] = 0
    expected = SVC(kernel=kernel).fit(X, y)
    model = SVC(kernel=kernel).fit(stored(X), y)
    assert_allclose(model.decision_function(stored(X)), expected.decision_function(X), atol=1e-8)
    assert_allclose(model.decision_function(X), expected.decision_function(stored(X)), atol=1e-8)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "laplacian"])
@pytest.mark.parametrize("C", [1, np.inf])
def test_hashed_columns_cost_only_their_non_zeros(kernel, C):
    X, y = mostly_zeros(100)
    cells = sparse.csr_array(X)
    wide = sparse.csr_array((cells.data, cells.indices * 7_000_000, cells.indptr), shape=(100, 2**31 - 1))
    expected = SVC(kernel=kernel, gamma=1, C=C).fit(X[:50], y[:50]).decision_function(X)
    assert_allclose(
        SVC(kernel=kernel, gamma=1, C=C).fit(wide[:50], y[:50]).decision_function(wide), expected, atol=1e-9
    )


def test_a_function_that_is_not_a_kernel_is_named():
    X, y = blobs(40)
    with pytest.warns(UserWarning, match="not positive semi-definite"):
        model = SVC(kernel=lambda X, Z: -X @ Z.T).fit(X, y)
    assert np.isnan(model.certificate_.gap)
    with pytest.raises(ValueError, match="not symmetric"):
        SVC(kernel="precomputed").fit(np.triu(X @ X.T), y)


@pytest.mark.parametrize(
    ("scaled", "parameters", "accuracy"),
    [(False, {"gamma": "auto"}, 0.66925), (True, {"gamma": "auto"}, 0.9615), (True, {"C": 2, "gamma": 2}, 0.96875)],
)
def test_the_practical_guides_astroparticle_figures(data, scaled, parameters, accuracy):
    (X, y), (Z, z) = (load_svmlight_file(data / name) for name in ("svmguide1", "svmguide1.t"))
    if scaled:
        low, high = X.toarray().min(axis=0), X.toarray().max(axis=0)
        X, Z = (2 * (part.toarray() - low) / (high - low) - 1 for part in (X, Z))
    assert SVC(**parameters).fit(X, y).score(Z, z) == pytest.approx(accuracy, abs=2.01 / 4000)


@either_storage
@pytest.mark.parametrize("rows", [500, 6000])
def test_unscaled_columns_do_not_stall_the_linear_kernel(stored, rows):
    X, y = blobs(rows, 5, spread=2)
    X = np.pad(X * [1e-2, 1, 1e2, 1e3, 1e4], [(0, 0), (0, 60)])
    model = SVC(kernel="linear").fit(stored(X), y)
    assert violation(model, X, y) <= 1e-3
    assert model.n_iter_[0] < 200_000  # Pair steps alone take tens of millions.


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("filled", [20, 150])
def test_a_huge_fill_value_does_not_round_the_other_rows_away(kernel, filled):
    X, y = blobs(200, 2)
    X[:filled, 0] = 1e20
    assert violation(SVC(kernel=kernel, gamma=0.7).fit(X, y), X, y) < 1e-9


def test_rows_of_no_weight_do_not_move_the_centre():
    X, y = blobs(200, 2)
    X[:150, 0] = 1e12
    weighted, dropped = (
        SVC(kernel="linear").fit(X, y, np.arange(200) >= 150),
        SVC(kernel="linear").fit(X[150:], y[150:]),
    )
    assert_allclose(weighted.decision_function(X[150:]), dropped.decision_function(X[150:]), atol=1e-9)


@pytest.mark.parametrize(("kernel", "expected"), [("rbf", [-1, -1, 1, 1]), ("linear", [-2, -1, 1, 2])])
def test_a_far_column_in_a_matrix_too_wide_to_make_dense(kernel, expected):
    X = sparse.csr_array((1.7e9 + np.array([0, 1, 3, 4.0]), [7] * 4, range(5)), shape=(4, 5_000_000))
    assert_allclose(SVC(kernel=kernel, gamma=0.5, C=10).fit(X, [0, 0, 1, 1]).decision_function(X), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_the_linear_certificate_is_true_in_huge_units(seed):
    X, y = blobs(60, 2, seed=seed, spread=2)
    X, sign = 1e6 * X, 2 * y - 1
    with warnings.catch_warnings(action="ignore"):  # It may well stop for want of precision.
        model, coef = SVC(kernel="linear").fit(X, sign), np.zeros(60)
    coef[model.support_] = model.dual_coef_[0]
    exact = np.vectorize(Fraction, otypes=[object])
    for pull in (sign - exact(X) @ (exact(coef) @ exact(X))).astype(float), sign - X @ model.coef_[0]:
        worst = pull[coef < np.maximum(sign, 0)].max() - pull[coef > np.minimum(sign, 0)].min()
        assert worst <= max(model.certificate_.violation + 1e-12, model.tol)


@pytest.mark.parametrize("seed", [10, 28, 47, 94, 133])
def test_the_certificate_allows_for_the_noise_of_a_high_degree(seed):
    X, y = np.random.default_rng(seed).normal(size=(10, 3)), np.arange(10) % 2
    X[0] *= 12
    kernel = (np.longdouble(1 / 32) * X.astype(np.longdouble) @ X.T - 1) ** 15
    with warnings.catch_warnings(action="ignore"):  # It may well say that float64 cannot meet tol.
        model = SVC(kernel="poly", degree=15, gamma=1 / 32, coef0=-1, C=30, max_iter=20_000).fit(X, y)
    coef, sign = np.zeros(10), 2.0 * y - 1
    coef[model.support_] = model.dual_coef_[0]
    pull = sign - kernel @ coef
    rises, falls = coef < np.maximum(30 * sign, 0), coef > np.minimum(30 * sign, 0)
    assert pull[rises].max() - pull[falls].min() <= model.certificate_.violation + 1e-11


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_an_enormous_gamma_makes_every_row_an_island_or_is_refused(kernel):
    X, y = np.random.default_rng(0).random((30, 2)), np.arange(30) % 2
    assert SVC(kernel=kernel, gamma=1e150).fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="too large for float64"):
        SVC(kernel=kernel, gamma=1.7e308).fit(X, y)
