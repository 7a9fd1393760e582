"""The NumPy back end is the oracle for the compiled one, and serves small jobs without Numba."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, checkerboard, mostly_zeros
from reference import violation
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

from separatrix._warmup import compiling
from separatrix.engine.expansion import Expansion
from separatrix.kernels import RBF, FeatureMap, Linear
from separatrix.selection import tune
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("error")

KERNELS = {
    **{name: {"kernel": name} for name in ("linear", "rbf", "laplacian")},
    "poly": {"kernel": "poly", "coef0": 1},
    "combined": {"kernel": 2 * RBF(0.3) + Linear()},
    "feature map": {"kernel": FeatureMap("x1, x2*x3, x4^2")},
    "callable": {"kernel": lambda X, Z: RBF(0.2)(X, Z)},
}


def both_ways(work):
    with compiling("never"):
        on_numpy = work()
    with compiling("always"):
        return on_numpy, work()


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X * 1.01)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("model", [SVC(C=3), NuSVC(nu=0.7), SVR(), NuSVR(), OneClassSVM(nu=0.3)], ids=repr)
def test_the_two_back_ends_agree(model, kernel):
    X, y = blobs(130, classes=3)
    X, weights = X + 2, np.random.default_rng(0).integers(0, 3, 130)
    y = y + np.sin(X[:, 0]) if isinstance(model, SVR | NuSVR) else y
    found, expected = both_ways(lambda: values(clone(model).set_params(**KERNELS[kernel]).fit(X, y, weights), X))
    assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


CASES = {
    "digits": (SVC(C=10, decision_function_shape="ovo"), load_digits(return_X_y=True)),
    "1,999 rows": (SVC(), blobs(1999)),
    "sparse": (SVC(), (sparse.csr_array(mostly_zeros(200, classes=3)[0]), mostly_zeros(200, classes=3)[1])),
    "float32": (SVC(), (blobs(200)[0].astype(np.float32), blobs(200)[1])),
    "large C": (SVC(C=1e4, gamma=1), checkerboard(200)),
    "hard margin": (SVC(C=math.inf, kernel="linear"), blobs(90, classes=3, spread=0.1)),
    "precomputed": (SVC(kernel="precomputed"), (RBF(0.5)(blobs(90)[0]), blobs(90)[1])),
}


@pytest.mark.parametrize("case", CASES)
def test_they_agree_on_other_rows(case):
    model, (X, y) = CASES[case]
    assert_allclose(*both_ways(lambda: values(clone(model).fit(X, y), X)), rtol=1e-9, atol=1e-9)


def test_they_agree_on_probabilities_and_searches():
    X, y = blobs(120, classes=3)
    assert_allclose(*both_ways(lambda: SVC(probability=True).fit(X, y).predict_proba(X)), atol=1e-9)
    grid = {"C": [0.1, 1, 10], "gamma": [0.1, "scale"]}
    assert_array_equal(*both_ways(lambda: tune(SVC(), X, y, grid, cv=3).cv_results_["mean_test_score"]))


def test_a_matrix_too_large_to_store_is_computed_row_by_row(monkeypatch):
    monkeypatch.setattr("separatrix.engine.costs.NUMPY_MATRIX_BYTES", 0)
    X, y = blobs(100, classes=3)
    with compiling("never"):
        assert violation(SVC(cache_size=0.01).fit(X, y), X, y) < 1e-9


@pytest.mark.parametrize(("limit", "stop"), [({"max_iter": 20}, "max_iter"), ({"max_time": 1e-9}, "max_time")])
def test_a_limit_stops_it_with_a_true_certificate(limit, stop):
    X, y = checkerboard(400)
    with compiling("never"), pytest.warns(ConvergenceWarning, match=stop):
        model = SVC(C=100, gamma=4, **limit).fit(X, y)
    assert model.certificate_.violation == pytest.approx(violation(model, X, y))


def test_a_job_that_proves_long_starts_again_on_the_compiled_loops(monkeypatch):
    (X, y), answers = checkerboard(400), iter([False])
    monkeypatch.setattr("separatrix.engine.plan.should_compile", lambda *job: next(answers, True))
    monkeypatch.setattr("separatrix.engine.reference.backend._Descent.burst_length", lambda *arguments: 5)
    model = SVC(C=1e5, gamma=4).fit(X, y)
    assert next(answers, "asked") == "asked"
    assert_array_equal(model.dual_coef_, SVC(C=1e5, gamma=4).fit(X, y).dual_coef_)


def test_small_jobs_import_no_numba(tmp_path):
    script = """
import sys, numpy as np
from sklearn.datasets import load_digits
from separatrix import load, save, svm
X, y = load_digits(return_X_y=True)
save(svm.SVC(C=10).fit(X, y), sys.argv[1])
model = load(sys.argv[1])
assert model.score(X, y) == 1 and model.explain(X[:1])
for model in (svm.SVC(kernel="linear", C=np.inf), svm.NuSVC(), svm.SVR(), svm.NuSVR(), svm.OneClassSVM()):
    model.fit(X[:50], y[:50] % 2).predict(X)
print("numba" in sys.modules)
"""
    environment = os.environ | {"SEPARATRIX_COMPILE": "auto", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script, str(tmp_path / "model.spx")]
    assert subprocess.check_output(command, env=environment, text=True).strip() == "False"


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_w_keeps_its_digits_where_the_classes_nearly_cancel(stored):
    random = np.random.default_rng(0)
    X, weights = 1e9 + 1e6 * random.normal(size=(20, 3)), 1e4 * random.random(20)
    X, weights = np.vstack([X, X + random.normal(size=X.shape) * 1e-3]), np.r_[weights, -weights]
    exact = (weights[:20].astype(np.longdouble) @ (X[:20] - X[20:])).astype(float)
    weights = sparse.csr_array(weights[:, None])
    for found in both_ways(lambda: Expansion(Linear(), stored(X), weights, balanced=True).directions):
        assert_allclose(sparse.csr_array(found).toarray()[0], exact, rtol=1e-10)
