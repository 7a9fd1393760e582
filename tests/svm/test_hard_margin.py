import copy
import math
import pickle
import warnings

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, checkerboard, column
from reference import violation
from scipy import sparse
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning

from separatrix import SVC, NotSeparableError, load, save
from separatrix.kernels import RBF, FeatureMap, Linear, Polynomial

POINTS, SIDES = np.array([[0, 0], [1, 0], [1, 1], [2, 0], [2, 1], [3, 1.0]]), np.array([-1, -1, -1, 1, 1, 1])
XOR, XOR_SIDES = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1.0]]), np.array([1, 1, -1, -1])

pytestmark = pytest.mark.filterwarnings("error")


def hard(kernel="linear", **parameters):
    return SVC(kernel=kernel, C=math.inf, **parameters)


def witness_of(model, X, y):
    with pytest.raises(NotSeparableError) as caught:
        model.fit(X, y)
    witness, (first, second) = caught.value.witness, caught.value.classes
    y = np.asarray(y)
    assert witness.min() >= 0
    assert_allclose([witness[y == first].sum(), witness[y == second].sum(), witness.sum()], [1, 1, 2])
    return np.where(y == first, witness, -witness)


def planted(rows, columns, seed, gap):
    random = np.random.default_rng(seed)
    X, w = random.normal(size=(rows, columns)), random.normal(size=columns)
    y = X @ w > 0.2
    return X + np.outer(2 * y - 1, gap * w / np.linalg.norm(w)), y


@pytest.mark.parametrize(
    ("extra", "sides", "w", "b", "margin"),
    [([], [], [2, 0], -3, 1 / 2), ([0, 2, 4, 0], [-1, 1], [2, 0], -3, 1 / 2), ([1, 3], [1], [3, 1], -5, 10**-0.5)],
)
def test_added_points_move_the_boundary_only_from_inside_the_margin(extra, sides, w, b, margin):
    model = hard().fit(np.r_[POINTS, np.reshape(extra, (-1, 2))], np.r_[SIDES, sides])
    assert_allclose([*model.coef_[0], model.intercept_[0], model.margin_], [*w, b, margin], atol=1e-10)
    assert model.certificate_.gap < 1e-9


def test_the_witness_of_a_point_between_two_others():
    assert_allclose(abs(witness_of(hard(), column(0, 1, 2), [0, 1, 0])), [1 / 2, 1, 1 / 2], atol=1e-12)


def test_xor_needs_a_feature_map():
    assert_allclose(abs(witness_of(hard(), XOR, XOR_SIDES)), 1 / 2)
    model = hard(FeatureMap("x1, x1*x2")).fit(XOR, XOR_SIDES)
    assert_allclose([*model.coef_[0], model.margin_], [0, 1, 1], atol=1e-10)
    x1, x2 = sympy.symbols("x1 x2")
    difference = (model.boundary().lhs - model.boundary().rhs).subs(
        {s: sympy.Symbol(s.name) for s in model.boundary().free_symbols}
    )
    assert float(difference.subs({x1: 3, x2: 0})) == pytest.approx(0, abs=1e-9)
    assert float(difference.subs({x1: 3, x2: 2})) == pytest.approx(6)
    witness_of(hard(FeatureMap("x1, x1*x2")), (XOR + 1) / 2, XOR_SIDES)


def test_xor_under_the_quadratic_kernel():
    model = hard(Polynomial(2)).fit(XOR, XOR_SIDES)
    assert_allclose(abs(model.dual_coef_), 1 / 8)
    assert_allclose(model.margin_, 2**0.5)


@pytest.mark.parametrize("seed", range(60))
def test_the_verdict_is_that_of_linear_programming_in_any_units(seed):
    random = np.random.default_rng(seed)
    columns = random.integers(1, 5)
    X = random.integers(-3, 4, (random.integers(3, 4 + 3 * columns), columns)).astype(float)
    y = np.r_[-1, 1, random.choice([-1, 1], len(X) - 2)]
    constraints = -y[:, None] * np.c_[X, np.ones(len(X))]
    separable = linprog(np.zeros(columns + 1), constraints, -np.ones(len(X)), bounds=(None, None)).status == 0
    for scale, shift in [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9), (10.0 ** random.integers(-2, 3, columns), 77)]:
        if separable:
            model = hard().fit(X * scale + shift, y)
            assert (y * model.decision_function(X * scale + shift)).min() == pytest.approx(1, abs=1e-3)
        else:
            assert_allclose(witness_of(hard(), X * scale + shift, y) @ X, 0, atol=1e-9)


@pytest.mark.parametrize(("rows", "columns"), [(60, 2), (200, 12)])
def test_units_too_unlike_to_certify_still_give_the_boundary(rows, columns, tmp_path):
    X, y = planted(rows, columns, seed=1, gap=0.01)
    X = X * np.logspace(-8, 8, columns)
    with pytest.warns(ConvergenceWarning, match="precision"):
        model = hard().fit(X, y)
    assert ((2 * y - 1) * model.decision_function(X)).min() == pytest.approx(1)
    save(model, tmp_path / "m.spx")
    assert_array_equal(load(tmp_path / "m.spx").decision_function(X), model.decision_function(X))


def test_a_gap_too_thin_to_resolve_is_called_undecided():
    X, y = planted(40, 3, seed=0, gap=1e-3)
    model = hard().fit(X, y)
    normal = model.coef_[0] * model.margin_
    X = X - np.outer(2 * y - 1, (model.margin_ - 1e-10) * normal)
    with pytest.raises(NotSeparableError, match="too close to decide") as caught:
        hard().fit(X, y)
    assert not pickle.loads(pickle.dumps(caught.value)).certain


@pytest.mark.parametrize("seed", range(3))
def test_a_thin_margin_among_few_rows_takes_few_steps(seed, monkeypatch):
    y = np.arange(200) % 2
    X = np.random.default_rng(seed).normal(size=(200, 2)) + np.outer(y, [2, 0])
    model = hard("rbf", gamma=1.5, max_iter=10**7).fit(X, y)
    monkeypatch.setattr("separatrix.engine.costs.WOLFE_ROWS", 0)
    by_steps_alone = hard("rbf", gamma=1.5).fit(X, y)
    assert violation(model, X, y) <= 1e-3
    assert model.margin_ == pytest.approx(by_steps_alone.margin_, rel=1e-4)
    assert model.n_iter_[0] < 20_000 < by_steps_alone.n_iter_[0]


def test_a_warm_start_follows_a_thin_margin_as_rows_move():
    random, y = np.random.default_rng(0), np.arange(200) % 2
    X = random.normal(size=(200, 2)) + np.outer(y, [2, 0])
    warm = hard("rbf", gamma=1.5, warm_start=True).fit(X, y)
    for moved, reach in (1, 0.05), (1, 1), (200, 0.3):
        X[warm.support_[:moved]] += reach * random.normal(size=2)
        assert warm.fit(X, y).margin_ == pytest.approx(hard("rbf", gamma=1.5).fit(X, y).margin_, rel=1e-4)
        assert violation(warm, X, y) <= 1e-3
        assert warm.n_iter_[0] < 100


def test_a_thin_margin_starts_from_repeated_rows_or_from_one_class():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 2)) + np.outer(y, [2, 0])
    warm = hard("rbf", gamma=1.5, warm_start=True).fit(X, y)
    X[warm.support_[:5]] = X[warm.support_[0]]
    assert violation(warm.fit(X, y), X, y) <= 1e-3
    X[warm.support_], y[warm.support_] = X[0], y[0]
    assert violation(warm.fit(X, y), X, y) <= 1e-3


def test_the_search_for_a_thin_margin_stops_at_max_time():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(2, 200, 2)) + np.outer(y, [2, 0])
    warm = hard("rbf", gamma=1.5, warm_start=True).fit(X[0], y)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        late = copy.copy(warm).set_params(max_time=1e-9).fit(X[1], y)
    assert warm.fit(X[1], y).n_iter_[0] < 100 < late.n_iter_[0]  # The engine always gets one round.
    assert violation(late, X[1], y) <= max(late.certificate_.violation, 1e-3)


@pytest.mark.parametrize("as_matrix", [np.asarray, sparse.csr_array])
def test_large_problems_both_ways(as_matrix):
    X, y = planted(20_000, 10, seed=0, gap=0.002)
    assert violation(hard().fit(as_matrix(X), y), X, y) <= 1e-3
    y[0] = ~y[0]
    assert_allclose(witness_of(hard(), as_matrix(X), y) @ X, 0, atol=1e-10)


def test_the_rbf_kernel_separates_all_but_contradicting_duplicates():
    X, y = checkerboard(1500)
    model = hard("rbf", gamma=20).fit(X, y)
    assert violation(model, X, y) <= 1e-3
    X, y = np.r_[X[:200], X[:1]], np.r_[y[:200], 1 - y[0]]
    signed = witness_of(hard("rbf", gamma=20), X, y)
    assert signed @ RBF(20)(X, X) @ signed <= 1e-14
    with pytest.raises(NotSeparableError, match="positions 0 and 2 apart"):
        hard("rbf").fit(column(0, 1, 0), [0, 0, 1])


@pytest.mark.parametrize("kernel", [Polynomial(2), Linear() + Polynomial(2), lambda X, Z: X @ Z.T])
def test_witnesses_hold_in_feature_space(kernel):
    X, y = blobs(300, 3, spread=4)
    signed, K = witness_of(hard(kernel), X, y), kernel(X, X)
    assert signed @ K @ signed <= 1e-14 * K.max()


def test_many_classes_name_the_first_pair_that_overlaps():
    X, y = column(0, 1, 5, 7, 6, 9), list("aabbcc")
    with pytest.raises(NotSeparableError, match="'b' and 'c'") as caught:
        hard().fit(X, y)
    assert caught.value.certain
    assert_array_equal(pickle.loads(pickle.dumps(caught.value)).witness[:2], 0)
    assert_allclose(hard().fit(X, y, [1, 1, 1, 1, 0, 3]).margin_, [2, 4, 1])


def test_an_indefinite_kernel_has_no_hard_margin():
    with pytest.raises(ValueError, match="positive semi-definite"):
        hard("sigmoid").fit(POINTS, SIDES)


def test_a_fit_cut_short_says_that_it_could_not_decide():
    with pytest.warns(ConvergenceWarning, match="before it could decide"):
        assert hard("rbf", gamma=4, max_iter=50).fit(*checkerboard(500)).certificate_.stop == "max_iter"
