"""A local kernel's skipped tiles must be inside its error bounds, and leave the certificate true."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import violation
from reference_duals import dual_of
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from separatrix._progress import Watch
from separatrix.engine.cpu.active import ActiveRows
from separatrix.engine.cpu.backend import BACKEND
from separatrix.engine.cpu.loops.boxes import tree_order
from separatrix.engine.rows import dense_rows
from separatrix.kernels import RBF, Laplacian
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("error")


def rows(shape, count=4300):
    random = np.random.default_rng(0)
    X = 3 * random.random((count, 3))
    if shape in ("one-hot", "sparse"):
        X = np.hstack([X / 6, np.eye(30)[random.integers(0, 30, count)]])
    if shape == "sentinel":
        X[::7, 0] = 1e20
    return {"far": X + 1e9, "float32": X.astype(np.float32), "sparse": sparse.csr_array(X)}.get(shape, X)


@pytest.mark.parametrize("shape", ["uniform", "one-hot", "sparse", "far", "sentinel", "float32"])
@pytest.mark.parametrize("kernel", [RBF(30), Laplacian(25)], ids=repr)
def test_the_bound_covers_what_is_skipped(kernel, shape):
    X, random = rows(shape), np.random.default_rng(1)
    gram, cells = BACKEND.gram(kernel, X, None, 1, 0, Watch()), dense_rows(X).astype(np.longdouble)
    assert gram.traits.values.endswith("between near rows")
    targets, sources, weights = random.permutation(4300)[:1000], random.permutation(4300)[:99], random.normal(size=99)
    distances = np.array([(abs(cells[targets] - x) ** (1 + isinstance(kernel, RBF))).sum(1) for x in cells[sources]])
    exact = weights @ np.exp(-kernel.gamma * distances)
    for precision in [np.float64, np.float32][: 1 + gram.traits.has_float32]:
        values, bound = gram.sums(targets, sources, weights, precision)
        assert (abs(values - exact) <= bound).all()
        assert np.median(bound) <= 1e5 * np.finfo(precision).eps


@pytest.mark.parametrize("X", [rows("one-hot", 500), np.ones((50, 2)), 2.0 ** np.arange(900)[:, None], np.ones((1, 1))])
def test_the_tree_orders_any_rows(X):
    assert_array_equal(np.sort(tree_order(dense_rows(X))), np.arange(len(X)))


@pytest.mark.parametrize("model", [SVC(C=10), NuSVC(), SVR(epsilon=0.01), NuSVR(), OneClassSVM(nu=0.9)], ids=repr)
def test_every_formulation_is_certified_and_predicts_the_whole_sum(model):
    X = rows("one-hot", 5200)
    y = np.sin(9 * X[:, 0]) + np.random.default_rng(2).normal(size=len(X))
    y = y > 0.3 if isinstance(model, SVC | NuSVC) else y
    model.set_params(gamma=30).fit(X, y)
    found = violation(model, X, y) if isinstance(model, SVC) else dual_of(model, X, y).violation
    assert found <= model.certificate_.violation + 1e-10 <= model.tol
    new = np.vstack([X[:200] + 0.01, X[:3] + 50])
    expected = RBF(30)(new, model.support_vectors_) @ model.dual_coef_[0] + model.intercept_
    function = getattr(model, "decision_function", model.predict)
    assert_allclose(function(new), expected, atol=1e-9)
    assert_allclose(function(new[:1]), expected[:1], atol=1e-9)
    if isinstance(model, SVC):
        assert_array_equal(model.predict(new), expected > 0)
    (why,) = model.explain(new[:1], top=1)
    for term in why.toward + why.against:
        assert term.similarity == pytest.approx(RBF(30)(new[:1], X[[term.row]]).item())


def test_two_neighbourhoods_side_by_side_give_one_model_on_any_number_of_threads(plans, monkeypatch):
    seats, block = set(), ActiveRows.block
    monkeypatch.setattr(ActiveRows, "block", lambda self, at, seat: (seats.add(seat), block(self, at, seat))[1])
    X = rows("uniform", 6000)
    y = np.random.default_rng(2).random(6000) < 0.5
    one, two = (SVC(C=3, gamma=30, n_jobs=threads).fit(X, y) for threads in (1, 2))
    assert seats == {0, 1}
    assert_array_equal(one.dual_coef_, two.dual_coef_)
    assert violation(two, X, y) <= two.certificate_.violation + 1e-10 <= two.tol
    with pytest.warns(ConvergenceWarning, match="max_iter=1001"):
        assert two.set_params(max_iter=1001).fit(X, y).n_iter_ == [1001]
