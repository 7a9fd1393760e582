"""Extreme but valid settings of the nu, regression and one-class models, and settings with no answer."""

import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, column
from reference import kernel_matrix
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from separatrix import load, save
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("error")
TINY = [1e-4, 1e-12, 1e-300]


def test_one_class_with_nu_1_keeps_every_row():
    X, weights = blobs(30)[0], np.linspace(0.1, 3, 30)
    model = OneClassSVM(nu=1).fit(X, sample_weight=weights)
    density = kernel_matrix(model, X, X) @ weights
    assert_allclose(model.dual_coef_, [weights])
    assert_allclose(model.decision_function(X), density - density.max(), atol=1e-9)


@pytest.mark.parametrize("nu", TINY)
@pytest.mark.parametrize("rows", [40, 1500])
def test_one_class_with_a_tiny_nu_encloses_every_row(nu, rows):
    X = blobs(rows)[0]
    model, loose = OneClassSVM(nu=nu, gamma=0.05).fit(X), OneClassSVM(nu=1 / rows, gamma=0.05, tol=1e-7).fit(X)
    assert (model.predict(X) == 1).all()
    assert (model.predict(X + 20) == -1).all()
    assert_allclose(model.decision_function(X) / (nu * rows), loose.decision_function(X), atol=2e-3)


@pytest.mark.parametrize("nu", [0.02, 0.3])
@pytest.mark.parametrize("rows", [100, 2000])
def test_nu_bounds_the_share_of_novel_training_rows(nu, rows):
    X = blobs(rows)[0]
    model = OneClassSVM(nu=nu, gamma=1).fit(X)
    assert np.mean(model.predict(X) == -1) <= nu <= model.support_.size / rows


@pytest.mark.parametrize("model", [OneClassSVM(nu=1e-9), NuSVC(nu=1e-9), SVR(C=1e-9, epsilon=0)])
def test_a_tiny_solution_is_not_certified_for_being_tiny(model):
    X, y = blobs(100, spread=0.3)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.set_params(max_iter=1).fit(X, y * 1e-9 if isinstance(model, SVR) else y)


def test_one_class_takes_one_row_or_equal_rows():
    for X in (column(3), column(3, 3, 3)):
        assert_array_equal(OneClassSVM().fit(X).predict(column(3, 4)), [1, -1])


def test_one_class_does_not_centre_the_linear_kernel():
    model = OneClassSVM(kernel="linear", nu=0.5).fit(column(100, 101, 103, 104))
    # The two rows nearest the origin make w, and the boundary is midway between the second and the third.
    assert_allclose(model.decision_function(column(102, 103)), [0, 201], atol=1e-6)


def test_one_class_warns_when_the_rows_surround_the_origin():
    with pytest.warns(UserWarning, match="surround the origin"):
        OneClassSVM(kernel="linear").fit(np.random.default_rng(0).normal(size=(100, 2)))


@pytest.mark.parametrize("nu", TINY)
@pytest.mark.parametrize("rows", [40, 1500])
def test_a_tiny_nu_is_the_hard_margin(nu, rows):
    X, y = blobs(rows, spread=0.2)
    hard, model = SVC(C=math.inf).fit(X, y), NuSVC(nu=nu).fit(X, y)
    assert_allclose(model.decision_function(X), hard.decision_function(X), atol=1e-2 if rows > 1000 else 1e-8)
    assert model.margin_ == pytest.approx(hard.margin_, rel=1e-3)


@pytest.mark.parametrize(("unit", "origin"), [(1e-8, 0), (1e4, 0), (1, 1.7e9)])
def test_the_nu_classifier_ignores_units_and_origin(unit, origin):
    X = origin + unit * column(0, 1, 3, 4)
    assert_allclose(NuSVC(kernel="linear", nu=0.3).fit(X, [0, 0, 1, 1]).decision_function(X), [-2, -1, 1, 2])


@pytest.mark.parametrize("rows", [60, 1500])
@pytest.mark.parametrize("nu", [0.05, 1e-12])
def test_a_nu_that_leaves_no_margin_names_one_that_does(rows, nu):
    X, y = blobs(rows, columns=2, spread=1.5, seed=3)
    with pytest.warns(ConvergenceWarning, match="margin is zero") as caught:
        model = NuSVC(kernel="linear", nu=nu, probability=True).fit(X, y)
    assert (model.certificate_.stop, model.certificate_.violation) == ("precision", math.inf)
    advised = NuSVC(kernel="linear", nu=float(re.search(r"nu >= ([\d.]+)\.$", str(caught[0].message))[1])).fit(X, y)
    assert np.mean(model.predict(X) == advised.predict(X)) > 0.95


def test_a_margin_that_only_dwindles_is_given_up_in_good_time():
    X, y = blobs(300, columns=1, spread=2.0, seed=3)
    with pytest.warns(ConvergenceWarning, match="Use nu >= "):
        model = NuSVC(nu=0.1).fit(X, y)
    assert model.score(X, y) > SVC().fit(X, y).score(X, y) - 0.02


def test_classes_with_the_same_rows_have_no_margin_for_any_nu():
    for X in (column(0, 1, 0, 1), column(0, 0, 0, 0)):
        with pytest.warns(ConvergenceWarning, match="No nu gives one"):
            assert_allclose(NuSVC().fit(X, [0, 0, 1, 1]).decision_function(X), 0, atol=1e-9)


def test_an_infeasible_nu_names_the_largest_that_works():
    X, y = column(*range(14)), ["a"] * 3 + ["b"] * 2 + ["c"] * 9
    with pytest.raises(ValueError, match=r"classes 'b' and 'c', of sizes 2 and 9. Use nu <= 0.3636,"):
        NuSVC().fit(X, y)
    for works in (NuSVC(nu=0.3636), NuSVC(nu=4 / 11), NuSVC(nu=1, class_weight="balanced")):
        assert works.fit(X, y).certificate_.stop == "converged"


def test_the_nu_classifiers_class_weights_are_sample_weights():
    X, y = blobs(80)
    values = NuSVC(gamma=0.3, class_weight={1: 2.5}).fit(X, y).decision_function(X)
    assert_allclose(values, NuSVC(gamma=0.3).fit(X, y, np.where(y, 2.5, 1)).decision_function(X), atol=1e-9)
    assert np.abs(values - NuSVC(gamma=0.3).fit(X, y).decision_function(X)).max() > 0.1


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "precomputed", lambda A, B: A @ B.T])
def test_a_tube_that_holds_every_target_has_no_support_vectors(kernel, stored, tmp_path):
    X = np.eye(3) if kernel == "precomputed" else stored(np.eye(3))
    with pytest.warns(UserWarning, match="within the tube; use a smaller epsilon"):
        models = [SVR(kernel=kernel, epsilon=5).fit(X, [1.0, 2.0, 7.0])]
    if not callable(kernel):
        save(models[0], tmp_path / "m.spx")
        models.append(load(tmp_path / "m.spx"))
    for model in models:
        assert (model.support_.size, model.dual_coef_.shape, model.margin_) == (0, (1, 0), math.inf)
        assert_array_equal(model.predict(X), [4, 4, 4])
        assert model.explain(X)[0].intercept == 4


@pytest.mark.parametrize("model", [SVR(), SVR(epsilon=0), NuSVR()])
def test_a_constant_target_is_predicted(model):
    assert_allclose(model.fit(column(0, 1, 2), [5, 5, 5]).predict(column(-1, 9)), 5)
    assert_allclose(model.fit(column(0), [5]).predict(column(-1, 9)), 5)


@pytest.mark.parametrize("nu", [1e-12, 1e-300])
def test_a_tiny_nu_makes_the_tube_hold_every_target(nu):
    with pytest.warns(UserWarning, match="ignores its input"):
        model = NuSVR(nu=nu).fit(column(0, 1, 2), [1.0, 2.0, 7.0])
    assert_allclose([*model.predict(column(0, 9)), model.epsilon_], [4, 4, 3])


@pytest.mark.parametrize("rows", [50, 1500])
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1, 1.7e9)])
def test_targets_may_be_tiny_or_far_from_zero(rows, unit, origin):
    X = blobs(rows)[0]
    y = np.sin(X[:, 0]) + X[:, 1]
    for plain, moved in ((SVR(), SVR(C=unit, epsilon=0.1 * unit)), (NuSVR(), NuSVR(C=unit))):
        predicted = moved.fit(X, origin + unit * y).predict(X)
        assert_allclose((predicted - origin) / unit, plain.fit(X, y).predict(X), atol=0.02)


def test_an_infinite_c_keeps_every_target_in_the_tube_or_says_why_not():
    hard, X = SVR(kernel="linear", C=math.inf, epsilon=1), column(0, 2, 4)
    assert_allclose(hard.fit(X, [0, 5, 10]).predict(X), [1, 5, 9])
    with pytest.warns(ConvergenceWarning, match="Use a finite C"):
        hard.fit(X, [0, 50, 10])


def test_linear_regression_far_from_the_origin():
    X = 1.7e9 + column(0, 1, 3, 4)
    assert_allclose(SVR(kernel="linear", C=10, epsilon=0).fit(X, [0, 2, 6, 8]).predict(X), [0, 2, 6, 8], atol=1e-5)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (SVR(), [1, np.nan, 2], "NaN in row 1"),
        (SVR(), [1, None, 2], "NaN in row 1"),
        (SVR(), ["a", "b", "c"], "use a classifier"),
        (NuSVR(), [1, 2], "3 rows and y has 2"),
        (NuSVR(C=math.inf), [1, 2, 3], "finite C"),
        (SVR(epsilon=-1), [1, 2, 3], "epsilon=-1"),
        (OneClassSVM(nu=0), None, "above 0 and at most 1"),
    ],
)
def test_bad_input_is_named(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(column(0, 1, 2), y)
