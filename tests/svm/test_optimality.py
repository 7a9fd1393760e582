"""Every path through the engine ends at the optimum, by the judgement of code that shares nothing with it."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, checkerboard, mostly_zeros, pixels
from reference import decision_values, kernel_matrix, pair_problems, violation
from scipy import sparse

from separatrix import SVC
from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial

pytestmark = pytest.mark.filterwarnings("error")


def with_outliers(rows):
    X, y = blobs(rows)
    X[:6] *= 1e3
    return X, y


def as_sparse(problem):
    return sparse.csr_array(problem[0]), problem[1]


def scaled(problem, factor, dtype=np.float64):
    return (problem[0] * factor).astype(dtype), problem[1]


def with_one_large_class():
    X, y = blobs(2600, classes=13)
    return X, np.minimum(y, 8)


CASES = {
    "small": (lambda: blobs(150, classes=3), {}),
    "one block": (lambda: blobs(2000, 16), {"C": 10}),
    "many classes": (lambda: blobs(2500, 10, classes=7), {"C": 10}),
    "tiny classes": (lambda: blobs(1200, 5, classes=40), {"C": 10}),
    "tiny classes, large C": (lambda: blobs(1200, 2, classes=4), {"C": 1e5}),
    "tiny classes, tight tol": (lambda: blobs(1200, 5, classes=6), {"tol": 1e-8}),
    "tiny classes, linear": (lambda: scaled(blobs(1200, 30, classes=9), 9), {"kernel": "linear"}),
    "tiny classes, poly": (lambda: blobs(1200, 5, classes=6), {"kernel": "poly", "degree": 4}),
    "tiny classes, wide": (lambda: blobs(1300, 130, classes=11, spread=0.5), {"C": 10}),
    "tiny classes, no cache": (lambda: blobs(4000, 90, classes=20, spread=0.3), {"cache_size": 0.01}),
    "tiny classes, sparse": (lambda: as_sparse(mostly_zeros(1300, classes=7)), {"C": 5}),
    "tiny classes, one large": (with_one_large_class, {}),
    "pixels": (lambda: scaled(pixels(4500), 1 / 255), {"C": 10}),
    "pixels in float32": (lambda: scaled(pixels(2500, 131, 3), 1 / 255, np.float32), {"C": 10}),
    "pixels, tiny classes": (lambda: pixels(1200, 301, 8), {"C": 10}),
    "far outliers": (lambda: scaled(with_outliers(4500), 4), {"gamma": 0.5}),
    "shrinking": (lambda: checkerboard(9000), {"C": 10, "gamma": 4}),
    "no shrinking": (lambda: checkerboard(4500), {"C": 10, "gamma": 4, "shrinking": False}),
    "large C": (lambda: checkerboard(4500), {"C": 1e5, "gamma": 1}),
    "tiny C": (lambda: blobs(4500), {"C": 1e-6}),
    "tight tol": (lambda: blobs(4500), {"tol": 1e-9}),
    "wide, all support": (lambda: blobs(1500, 200, spread=2), {"C": 10}),
    "wide, one thread": (lambda: blobs(1200, 300, spread=4), {"C": 2, "n_jobs": 1}),
    "wide, cached": (lambda: blobs(4500, 300, spread=2), {"C": 2}),
    "cached": (lambda: blobs(4500, 150), {"C": 3}),
    "cache that evicts": (lambda: blobs(7000, 70, spread=0.6), {"cache_size": 8}),
    "no cache": (lambda: blobs(4500, 70), {"cache_size": 0.01}),
    "outliers": (lambda: with_outliers(4500), {"gamma": 0.5}),
    "float32": (lambda: (blobs(4500)[0].astype(np.float32), blobs(4500)[1]), {}),
    "mostly zeros": (lambda: mostly_zeros(4500, classes=3), {"C": 5}),
    "sparse": (lambda: as_sparse(mostly_zeros(4500)), {"C": 5}),
    "sparse poly": (lambda: as_sparse(mostly_zeros(1200)), {"kernel": "poly", "coef0": 1}),
    "sparse linear": (lambda: as_sparse(mostly_zeros(1500, classes=3)), {"kernel": "linear"}),
    "duplicates": (lambda: (blobs(4500, 2)[0].round(), blobs(4500, 2)[1]), {"C": 100}),
    "poly": (lambda: blobs(4500), {"kernel": "poly", "coef0": 1}),
    "sigmoid": (lambda: blobs(1500), {"kernel": "sigmoid", "coef0": -1}),
    "laplacian": (lambda: blobs(4500, 7), {"kernel": "laplacian"}),
    "linear": (lambda: blobs(4500, 9, classes=3), {"kernel": "linear"}),
    "unscaled linear": (lambda: (blobs(600)[0] * [1, 10, 100, 1000], blobs(600)[1]), {"kernel": "linear"}),
    "callable": (lambda: blobs(1500), {"kernel": lambda X, Z: (1 + X @ Z.T / 4) ** 2}),
    "combined": (lambda: blobs(1500, classes=3), {"kernel": 2 * RBF(0.3) + Linear() * Laplacian(0.1) + Polynomial(2)}),
    "feature map": (lambda: blobs(1500), {"kernel": FeatureMap("x1, x2*x3, x4^2")}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_certificate_is_true_and_predictions_follow_the_multipliers(case):
    make, parameters = CASES[case]
    X, y = make()
    model = SVC(decision_function_shape="ovo", **parameters).fit(X, y)
    assert model.certificate_.stop == "converged"
    assert violation(model, X, y) <= model.certificate_.violation + 1e-10 * max(1, model.C) + 1e-7 * (
        "unscaled" in case
    )
    assert model.certificate_.violation <= model.tol

    for Z in (X[:700] * 1.01, X[:300], X[:1] * 1.01, X[1:6]):  # A grid's own rows, and a few, take their own ways.
        assert_predictions_follow(model, X, y, Z, 1 + 1e3 * ("unscaled" in case))


def assert_predictions_follow(model, X, y, Z, slack):
    expected = decision_values(model, X, y, Z)
    assert_allclose(
        model.decision_function(Z).reshape(expected.shape),
        expected,
        atol=1e-11 * max(1e3, model.C) * slack,
    )
    if len(model.classes_) == 2:
        assert_array_equal(model.predict(Z), model.classes_[(expected[:, 0] >= 0).astype(int)])
    else:
        votes = np.zeros((len(expected), len(model.classes_)))
        for values, i, j in zip(expected.T, *np.triu_indices(len(model.classes_), 1), strict=True):
            votes[np.arange(len(votes)), np.where(values > 0, i, j)] += 1
        assert_array_equal(model.predict(Z), model.classes_[votes.argmax(axis=1)])


@pytest.mark.parametrize("rows", [200, 4500])
def test_gap_and_margin_match_their_definitions(rows):
    X, y = blobs(rows)
    model = SVC(C=3).fit(X, y)
    ((index, sign, coef),) = pair_problems(model, y)
    w2 = coef @ kernel_matrix(model, X[index], X[index]) @ coef
    hinge = np.maximum(0, 1 + sign * model.decision_function(X[index])).sum()
    primal, dual = w2 / 2 + 3 * hinge, np.abs(coef).sum() - w2 / 2
    assert_allclose(model.margin_, w2**-0.5, rtol=1e-4)
    assert_allclose(model.certificate_.gap, (primal - dual) / primal, rtol=0.05, atol=1e-10)


def test_an_indefinite_kernel_has_no_gap():
    assert np.isnan(SVC(kernel="sigmoid").fit(*blobs(100)).certificate_.gap)


@pytest.mark.parametrize("classes", [2, 3])
def test_close_calls_are_decided_in_float64(classes):
    X, y = blobs(1500, 30, classes)
    model = SVC(C=10).fit(X, y)
    labels = model.predict(X)
    low, high = X[labels == 0][:200], X[labels == 1][:200]
    for _ in range(36):  # Bisect to within 1e-10 of the boundary, where float32 would only guess.
        middle = (low + high) / 2
        stays = (model.predict(middle) == 0)[:, None]
        low, high = np.where(stays, middle, low), np.where(stays, high, middle)
    model.decision_function_shape = "ovo"
    assert np.abs(model.decision_function(low).reshape(200, -1)).min(axis=1).max() < 1e-9


def test_rows_far_outside_the_data_get_the_intercept():
    X, y = blobs(1200)
    model, far = SVC().fit(X, y), np.array([[1e25] * 4, [-1e200] * 4])
    assert_allclose(model.decision_function(far), np.repeat(model.intercept_, 2))
    assert_array_equal(model.predict(far), [int(model.intercept_[0] > 0)] * 2)


@pytest.mark.parametrize("seed", range(40))
def test_random_small_problems_are_solved_to_full_precision(seed):
    warnings.filterwarnings("ignore", "The model ignores its input")  # The labels are random.
    random = np.random.default_rng(seed)
    X = random.integers(-2, 3, (random.integers(4, 60), random.integers(1, 4))).astype(float)
    y = np.r_[0, 1, random.integers(0, 3, len(X) - 2)]
    weights = random.integers(1, 4, len(X))
    kernel, C = ["linear", "poly", "rbf", "laplacian"][seed % 4], 10.0 ** random.integers(-2, 4)
    model = SVC(kernel=kernel, C=C, coef0=1).fit(X, y, weights)
    assert violation(model, X, y, weights) < 1e-8


@pytest.mark.parametrize("columns", [5, 120])
def test_batched_pairs_reach_the_optimum_of_pairs_solved_one_by_one(columns):
    X, y = blobs(1100, columns, classes=9)
    weights = np.random.default_rng(0).integers(0, 4, y.size)
    model = SVC(C=3, tol=1e-7, class_weight={2: 0.5}, decision_function_shape="ovo")
    batched = model.fit(X, y, weights).decision_function(X)
    # A limit on the steps takes each pair through the general solver.
    assert_allclose(model.set_params(max_iter=10**6).fit(X, y, weights).decision_function(X), batched, atol=1e-5)


@pytest.mark.parametrize("rows", range(101, 106))
def test_a_far_last_row_does_not_leak_into_the_padding(rows):
    X, y = blobs(rows, 2)
    X[-8:] = 4, 0
    assert violation(SVC(gamma=8).fit(X, y), X, y) <= 1e-9
