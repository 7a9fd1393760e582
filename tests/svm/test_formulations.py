"""NuSVC, SVR, NuSVR and OneClassSVM reach their optimum, prove it, and stand where scikit-learn's do."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, mostly_zeros
from reference import dense
from reference_duals import dual_of
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from separatrix import load, save
from separatrix.kernels import RBF
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
every_kind = pytest.mark.parametrize("kind", [NuSVC, SVR, NuSVR, OneClassSVM])


def problem(kind, rows, classes=2, source=blobs):
    X, y = source(rows, classes=classes, **({"spread": 0.6} if source is blobs else {}))
    if kind is OneClassSVM:
        return X + (source is blobs), None
    return X, y if kind is NuSVC else y + np.sin(2 * X[:, 0]) + np.random.default_rng(1).normal(0, 0.2, rows)


def f(model, X):
    return model.decision_function(X) if hasattr(model, "decision_function") else model.predict(X)


def assert_certified(model, X, y, weights=1.0):
    dual, certificate = dual_of(model, X, y, weights), model.certificate_
    assert certificate.stop == "converged"
    assert max(dual.violation, dual.as_stored) <= certificate.violation + 1e-9
    assert certificate.violation <= model.tol


def infeasible_checks(model):
    """These weigh the classes so unevenly that the problem has no solution, which the model rightly says."""
    if not isinstance(model, NuSVC):
        return {}
    uneven = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")] * (model.nu > 0.35)
    return dict.fromkeys(["check_class_weight_classifiers", *uneven], "nu is infeasible")


@parametrize_with_checks(
    [NuSVC(), NuSVC(nu=0.3), SVR(), NuSVR(), OneClassSVM()], expected_failed_checks=infeasible_checks
)
def test_scikit_learns_checks(estimator, check):
    # Their labels are random, which leaves little margin.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        check(estimator)


@every_kind
def test_it_takes_every_parameter_with_the_same_default(kind):
    theirs = getattr(svm, kind.__name__)().get_params() | ({"probability": False} if kind is NuSVC else {})
    assert {name: kind().get_params()[name] for name in theirs} == theirs


@every_kind
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_attributes_have_the_same_values_shapes_and_signs(kind, kernel, stored):
    X, y = problem(kind, 83, classes=3)
    X, parameters = stored(X), {"kernel": kernel, "tol": 1e-8, "coef0": 1.0}
    ours, theirs = kind(**parameters).fit(X, y), getattr(svm, kind.__name__)(**parameters).fit(X, y)
    for name in ("support_", "n_support_", "shape_fit_", "fit_status_", "n_features_in_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    for name in ("dual_coef_", "intercept_", "support_vectors_", "coef_", "offset_"):
        assert type(getattr(ours, name, None)) is type(getattr(theirs, name, None))
        if hasattr(theirs, name):
            assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), atol=2e-3, strict=True)
    assert type(ours.n_iter_) is type(theirs.n_iter_)
    assert_allclose(f(ours, X * 1.1), f(theirs, X * 1.1), atol=1e-3, strict=True)
    assert_allclose(ours.predict(X * 1.1), theirs.predict(X * 1.1), atol=1e-3, strict=True)


@every_kind
@pytest.mark.parametrize(("rows", "kernel"), [(60, "rbf"), (1300, "linear"), (1300, "poly"), (3200, "rbf")])
def test_the_objective_is_libsvms_and_the_certificate_is_true(kind, rows, kernel):
    X, y = problem(kind, rows)
    ours = kind(kernel=kernel, coef0=1.0).fit(X, y)
    theirs = getattr(svm, kind.__name__)(kernel=kernel, coef0=1.0).fit(X, y)
    assert_certified(ours, X, y)
    assert dual_of(ours, X, y).objective == pytest.approx(dual_of(theirs, X, y).objective, rel=1e-5)
    assert 0 <= ours.certificate_.gap < 1e-3


@every_kind
def test_sparse_weighted_rows_are_certified(kind):
    X, y = problem(kind, 1400, classes=3, source=mostly_zeros)
    X, weights = sparse.csr_array(X), np.random.default_rng(0).choice([0, 0.3, 1, 7], 1400)
    assert_certified(kind().fit(X, y, weights), X, y, weights)


@pytest.mark.parametrize(("nu", "gamma"), [(0.6, 0.1), (0.01, 3.0)])
def test_the_nu_classifier_is_within_tol_before_and_after_its_rescaling(nu, gamma):
    X, y = blobs(1300, spread=0.7)
    model = NuSVC(nu=nu, gamma=gamma).fit(X, y)
    assert_certified(model, X, y)
    dual, margins = dual_of(model, X, y), (2 * y - 1) * model.decision_function(X)
    assert (dual.as_stored > dual.violation) == (nu < 0.1)  # Each scaling is the stricter one in one case.
    assert np.mean(margins < 1 - model.tol) <= nu <= np.mean(margins <= 1 + model.tol)


@every_kind
def test_weights_are_repeats(kind):
    X, y = problem(kind, 60, classes=3)
    weights = np.random.default_rng(0).integers(0, 4, 60)
    copies = np.repeat(np.arange(60), weights)
    weighted, repeated = kind().fit(X, y, weights), kind().fit(X[copies], None if y is None else y[copies])
    assert_allclose(f(weighted, X), f(repeated, X), atol=1e-8)
    assert weights[weighted.support_].all()


@every_kind
def test_a_warm_start_saves_steps_and_changes_no_answer(kind):
    X, y = problem(kind, 2100)
    model, changed = kind(warm_start=True).fit(X, y), {"epsilon": 0.11} if kind is SVR else {"nu": 0.51}
    cold = np.sum(model.n_iter_)
    assert np.sum(model.fit(X, y).n_iter_) < cold / 10
    assert np.sum(model.set_params(**changed).fit(X, y).n_iter_) < cold
    assert_certified(model, X, y)
    for rows in (200, 1200):
        X, y = problem(kind, rows, classes=3)
        assert_certified(model.fit(X, y), X, y)


@every_kind
@pytest.mark.parametrize("limit", [{"max_iter": 2}, {"max_time": 1e-9}])
def test_a_fit_that_is_cut_short_says_so_and_still_predicts(kind, limit):
    X, y = problem(kind, 6000 if "max_time" in limit else 200)
    with pytest.warns(ConvergenceWarning, match=next(iter(limit))):
        model = kind(**limit, tol=1e-9).fit(X, y)
    assert model.certificate_.stop in limit
    assert np.isfinite(f(model, X[:50])).all()


@every_kind
@pytest.mark.parametrize("kernel", ["linear", RBF(0.3)])
def test_a_saved_model_is_the_same_model(kind, kernel, tmp_path):
    X, y = problem(kind, 50)
    model = kind(kernel=kernel).fit(X, y)
    save(model, tmp_path / "m.spx")
    for copy in (load(tmp_path / "m.spx"), pickle.loads(pickle.dumps(model))):
        assert (type(copy), copy.certificate_, copy.margin_) == (kind, model.certificate_, model.margin_)
        assert_array_equal(f(copy, X), f(model, X))


@every_kind
def test_the_margin_and_the_explanation_follow_from_w(kind):
    X, y = problem(kind, 50)
    model = kind(kernel="linear").fit(X, y)
    assert model.margin_ == pytest.approx(1 / np.linalg.norm(model.coef_))
    for why, value, prediction in zip(model.explain(X[:4]), f(model, X[:4]), model.predict(X[:4]), strict=True):
        assert why.prediction == pytest.approx(prediction)
        assert why.intercept + why.shares.sum() == pytest.approx(abs(value) if kind is NuSVC else value)


@every_kind
def test_precomputed_and_callable_kernels_agree_with_the_named_one(kind):
    (X, y), kernel = problem(kind, 70), RBF(0.2)
    expected = f(kind(gamma=0.2).fit(X, y), X + 1)
    assert_allclose(f(kind(kernel="precomputed").fit(kernel(X, X), y), kernel(X + 1, X)), expected, atol=1e-8)
    assert_allclose(f(kind(kernel=lambda A, B: kernel(A, B)).fit(X, y), X + 1), expected, atol=1e-8)


@pytest.mark.parametrize(("rows", "nu"), [(6, 0.9), (61, 0.65), (1800, 0.4)])
def test_the_nu_classifiers_probabilities_agree_with_its_labels(rows, nu):
    X, y = blobs(rows, classes=3, spread=0.6)
    model = NuSVC(nu=nu, probability=True).fit(X, y)
    proba = model.predict_proba(X)
    assert_array_equal(model.decision_function(X), NuSVC(nu=nu).fit(X, y).decision_function(X))
    assert_array_equal(proba.argmax(axis=1), model.predict(X))
    if rows > 1000:
        assert proba.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.03)


def test_the_free_tube_is_the_fixed_tube_of_its_width():
    X, y = problem(SVR, 90)
    free = NuSVR(nu=0.3).fit(X, y)
    assert_allclose(SVR(epsilon=free.epsilon_).fit(X, y).predict(X), free.predict(X), atol=1e-8)
    assert np.mean(abs(y - free.predict(X)) > free.epsilon_ + 1e-8) <= 0.3 <= free.support_.size / 90
