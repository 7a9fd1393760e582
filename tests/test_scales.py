"""Numbers whose squares leave float64 give the answer of their unscaled selves, or an error that says to scale."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import blobs
from scipy import sparse

from separatrix import SVC, NaiveBayes, TableModel, load, save
from separatrix.kernels import RBF
from separatrix.naive_bayes import GaussianNB
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

X, y = blobs(60)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unit", [1e-320, 1e-200, 1e-160])
def test_svms_refuse_cells_too_small_to_square(stored, unit):
    kernels = ["linear", "poly", "laplacian", "sigmoid", RBF()]
    for model in [SVC(), NuSVC(), SVR(), NuSVR(), OneClassSVM(), *(SVC(kernel=kernel) for kernel in kernels)]:
        with pytest.raises(ValueError, match=r"too small for float64 to square\. Scale the columns"):
            model.fit(stored(unit * X), y)


@pytest.mark.parametrize("model", [GaussianNB(), NaiveBayes(dict.fromkeys(range(X.shape[1]), "gaussian"))])
@pytest.mark.parametrize(("unit", "message"), [(1e-200, "too small"), (1e-160, "too small"), (1e200, "too large")])
def test_a_gaussian_column_whose_variance_no_float_holds_is_named(model, unit, message):
    scaled = X * np.where(np.arange(X.shape[1]) == 1, unit, 1)
    with pytest.raises(ValueError, match=f"variance of column 1 is {message}"):
        model.fit(scaled, y)
    with pytest.raises(ValueError, match=f"variance of column 1 is {message}"):
        model.partial_fit(scaled, y, classes=[0, 1])


def test_a_tiny_constant_column_is_only_constant():
    padded = np.c_[X, np.full(60, 1e-200)]
    assert_allclose(GaussianNB().fit(padded, y).predict_proba(padded), GaussianNB().fit(X, y).predict_proba(X))


def test_a_saved_model_with_a_vanished_variance_still_opens(tmp_path):
    model = GaussianNB().fit(X, y)
    save(model._take(model._count(1e-200 * X, y)), tmp_path / "model.spx")
    assert_allclose(load(tmp_path / "model.spx").predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_within_the_limits_the_unit_cancels(unit):
    for model, method in (SVC(), "decision_function"), (GaussianNB(), "predict_proba"):
        expected = getattr(model.fit(X, y), method)(X)
        assert_allclose(getattr(model.fit(unit * X, y), method)(unit * X), expected, atol=1e-6)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_table_model_scales_any_numbers(unit):
    expected = TableModel(SVR()).fit(X, 1.0 * y).score(X, 1.0 * y)
    assert TableModel(SVR()).fit(unit * X, unit * y).score(unit * X, unit * y) == pytest.approx(expected)
