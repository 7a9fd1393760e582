"""Every method reaches the optimum of scikit-learn's objective, and the certificate is true of what the user gets."""

import copy
import itertools
import warnings

import numpy as np
import pytest
from linear_objective import objective
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

from separatrix import compiling
from separatrix.linear import solver
from separatrix.svm import LinearSVC, LinearSVR, l1_min_c

pytestmark = pytest.mark.filterwarnings("error::separatrix.svm.training.StoppedShortWarning")

SQUARED = "squared_epsilon_insensitive"
MODELS = [
    LinearSVC(),
    LinearSVC(loss="hinge"),
    LinearSVC(penalty="l1"),
    LinearSVC(multi_class="crammer_singer"),
    LinearSVR(),
    LinearSVR(epsilon=0.3),
    LinearSVR(loss=SQUARED, epsilon=0.3),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def drawn(model, rows, columns, *, filled=1.0, classes=3, seed=0):
    """Rows of about unit length, sparse unless all are filled, and noisy labels or targets."""
    random = np.random.default_rng(seed)
    X = random.normal(0.3, 1, (rows, columns)) * (random.random((rows, columns)) < filled) / (columns * filled) ** 0.5
    scores = X @ random.normal(0, 2, (columns, classes)) + random.normal(0, 0.5, (rows, classes))
    y = (scores - scores.mean(axis=0)).argmax(axis=1) if is_classifier(model) else scores[:, 0] + 2
    return X if filled == 1 else sparse.csr_array(X), y


def peer(model):
    parameters = {name: value for name, value in model.get_params().items() if name != "n_jobs"}
    return getattr(svm, type(model).__name__)(**parameters | {"tol": 1e-9, "max_iter": 1_000_000, "random_state": 0})


@pytest.mark.parametrize(
    ("model", "w"),
    [
        (LinearSVC(), 4 / 5),  # w²/2 + 2(1 − w)²
        (LinearSVC(loss="hinge"), 1),
        (LinearSVC(loss="hinge", C=1 / 4), 1 / 2),
        (LinearSVC(penalty="l1"), 3 / 4),  # w + 2(1 − w)²
        (LinearSVC(multi_class="crammer_singer", C=1 / 8), 1 / 2),  # w²/4 + (1 − w)/4
        (LinearSVR(C=1 / 8), 1 / 4),
        (LinearSVR(epsilon=1 / 4), 3 / 4),
        (LinearSVR(loss=SQUARED, epsilon=1 / 2), 2 / 5),  # w²/2 + 2(1/2 − w)²
    ],
    ids=repr,
)
def test_two_points_give_the_weight_found_by_hand(model, w):
    model.fit([[-1.0], [1.0]], [-1, 1])
    assert_allclose([*model.coef_.ravel(), *model.intercept_], [w, 0], atol=1e-9)


@every_model
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("intercept", [{"intercept_scaling": 3}, {"fit_intercept": False}], ids=str)
def test_weighted_fits_equal_scikit_learns(model, classes, intercept):
    model = clone(model).set_params(**intercept)
    if is_classifier(model):
        model.set_params(class_weight={0: 3, 1: 0.5})
    X, y = drawn(model, 80, 5, classes=classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, 80)
    ours, theirs = model.fit(X, y, weights), peer(model).fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5, strict=True)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-4, strict=True)
    assert ours.certificate_.gap < 1e-11


@pytest.fixture
def large(monkeypatch):
    """Small data take the routes of large ones, and stop at tol."""
    monkeypatch.setattr(solver, "_SMALL", 0)
    monkeypatch.setattr(solver, "_FEW_ROWS", 0)


@every_model
@pytest.mark.parametrize(
    "shape", [(1500, 8, 1.0), (150, 250, 1.0), (400, 300, 0.05), (300, 2500, 0.02)], ids=lambda shape: str(shape[:2])
)
@pytest.mark.parametrize("when", ["always", "never"])
@pytest.mark.usefixtures("large")
def test_the_gap_bounds_the_distance_to_the_optimum(model, shape, when):
    model = clone(model).set_params(C=2)
    X, y = drawn(model, *shape[:2], filled=shape[2])
    with compiling(when):
        model.fit(X, y)
    reached, least = (
        objective(model, X, y),
        objective(peer(model).set_params(tol=1e-7, max_iter=20_000).fit(X, y), X, y),
    )
    assert model.certificate_.stop == "converged"
    assert 1 - least / reached <= model.certificate_.gap + 1e-12 <= 1e-4


@every_model
@pytest.mark.parametrize("max_iter", [0, 1])
def test_a_fit_that_is_cut_short_warns_and_still_tells_the_truth(model, max_iter):
    X, y = drawn(model, 200, 6)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        short = clone(model).set_params(max_iter=max_iter).fit(X, y)
    assert (short.certificate_.stop, short.n_iter_) == ("max_iter", max_iter)
    assert 0 < 1 - objective(clone(model).fit(X, y), X, y) / objective(short, X, y) <= short.certificate_.gap


@every_model
def test_small_fits_agree_with_and_without_the_compiler(model):
    X, y = drawn(model, 120, 400, filled=0.05)
    with compiling("never"):
        plain = clone(model).fit(X, y)
    with compiling("always"):
        assert_allclose(clone(model).fit(X, y).coef_, plain.coef_, atol=1e-5)


@every_model
@pytest.mark.parametrize("extra", ["none", "timestamps", "far"])
def test_unscaled_columns_converge(model, extra):
    X, y = datasets.load_wine(return_X_y=True)
    X, y = (X, y) if is_classifier(model) else (X[:, 1:], X[:, 0])
    if extra == "timestamps":
        X = np.column_stack([X, np.random.default_rng(0).uniform(1.6e9, 1.7e9, len(X))])
    X = X + 1e3 * (extra == "far")
    fitted = clone(model).fit(X, y)
    assert fitted.certificate_.stop == "converged"
    # No step along any one weight may gain more than the certificate allows.
    least = objective(fitted, X, y) * (1 - fitted.certificate_.gap - 1e-11)
    for place, factor in itertools.product(np.ndindex(fitted.coef_.shape), (0.999, 1.001)):
        moved = copy.deepcopy(fitted)
        moved.coef_[place] *= factor
        assert objective(moved, X, y) >= least


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
@pytest.mark.usefixtures("large")
def test_one_huge_column_among_thousands_converges(model):
    X, y = drawn(model, 400, 3000, filled=0.01, classes=2)
    X = sparse.hstack([X, np.random.default_rng(0).uniform(0, 1e5, (400, 1))], format="csr")
    assert clone(model).fit(X, y).certificate_.stop == "converged"


@every_model
@pytest.mark.usefixtures("large")
def test_the_form_of_the_rows_and_the_threads_change_nothing(model, monkeypatch):
    monkeypatch.setattr("separatrix.linear.rows._BLOCK_ENTRIES", 1000)
    monkeypatch.setattr(solver, "_THREAD_ENTRIES", 0)
    X, y = drawn(model, 500, 300, filled=0.1)
    one = clone(model).set_params(n_jobs=1).fit(X, y)
    assert_array_equal(clone(model).set_params(n_jobs=2).fit(X, y).coef_, one.coef_)
    halves = sparse.csr_array((np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), X.indptr * 2), shape=X.shape)
    wide_indices = sparse.csr_array((X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)), shape=X.shape)
    for form in (X.toarray(), X.tocsc(), halves, wide_indices):
        assert objective(clone(model).fit(form, y), X, y) == pytest.approx(objective(one, X, y), rel=1e-4)
    assert halves.nnz == 2 * X.nnz


@pytest.mark.parametrize("columns", [10, 250])
@pytest.mark.usefixtures("large")
def test_float32_rows_that_are_too_large_to_copy_are_solved_in_float64(columns, monkeypatch):
    X, y = drawn(LinearSVC(), 600, columns)
    X = X.astype(np.float32)
    expected = LinearSVC(tol=1e-13).fit(X.astype(np.float64), y)
    monkeypatch.setattr(solver, "_SCRATCH_BYTES", 1)
    assert_allclose(LinearSVC(tol=1e-13).fit(X, y).coef_, expected.coef_, atol=1e-5)


def test_unused_columns_get_no_weight():
    X, y = drawn(LinearSVC(), 60, 4, filled=0.8)
    wide = sparse.csr_array((X.data, X.indices * 1000 + 7, X.indptr), shape=(60, 5000))
    coef = LinearSVC().fit(wide, y).coef_
    assert_allclose(coef[:, 7:4000:1000], LinearSVC().fit(X, y).coef_)
    assert np.count_nonzero(coef) == 12


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", [{}, {"intercept_scaling": 20}, {"fit_intercept": False}], ids=str)
def test_l1_min_c_is_where_the_first_weight_appears(classes, options):
    X, y = drawn(LinearSVC(), 50, 6, classes=classes)
    C = l1_min_c(X, y, **options)
    assert [C, l1_min_c(sparse.csr_array(X), y, loss="log", **options)] == pytest.approx(
        [svm.l1_min_c(X, y, loss=loss, **options) for loss in ("squared_hinge", "log")]
    )
    with pytest.warns(UserWarning, match="ignores its input"):
        at = LinearSVC(penalty="l1", C=C, **options).fit(X, y)
    assert not np.any(at.intercept_)
    with warnings.catch_warnings(action="ignore"):  # The first weight may be the intercept's.
        above = LinearSVC(penalty="l1", C=1.001 * C, **options).fit(X, y)
    assert np.count_nonzero(above.coef_) + np.count_nonzero(above.intercept_) == 1
