import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from separatrix import exact
from separatrix.kernels import RBF, Laplacian


def test_two_points_by_hand():
    solution = exact.svm([[0], [1]], [0, 1], kernel=RBF(2), query=[3])
    alpha = 1 / (1 - math.exp(-2))
    assert (solution.is_exact, solution.w, solution.b) == (False, None, 0)
    assert_allclose([*solution.alpha, solution.margin], [alpha, alpha, (2 * alpha) ** -0.5], rtol=1e-14)
    value = alpha * (math.exp(-8) - math.exp(-18))
    assert_allclose([solution.queries[0].value, float(solution.boundary.lhs.subs("x1", 3))], value, rtol=1e-12)


@pytest.mark.parametrize("kind", [RBF, Laplacian])
def test_the_optimality_conditions_hold_in_floating_point(kind):
    random = np.random.default_rng(0)
    for _ in range(40):
        n = random.integers(2, 13)
        X, y = random.integers(-3, 4, (n, random.integers(1, 4))) / 2, np.array([-1, 1, *random.choice([-1, 1], n - 2)])
        gamma, C = random.choice([0.3, 1, 20]), random.choice([math.inf, 10, 1, 0.1])
        solution = exact.svm(X, y, kernel=kind(gamma), C=C)
        gaps = abs(X[:, None] - X)
        assert solution.separable != ((gaps.sum(axis=2) == 0) & (y[:, None] != y)).any()
        if solution.alpha is None:
            assert not solution.separable
            continue
        alpha, gram = np.array(solution.alpha), np.exp(-gamma * (gaps ** (2 if kind is RBF else 1)).sum(axis=2))
        scores, rounding = y * (gram @ (alpha * y) + solution.b), 1e-13 * (1 + alpha.sum())
        assert abs(alpha @ y) <= rounding
        assert ((alpha >= 0) & (alpha <= C)).all()
        assert (scores[alpha < C] >= 1 - rounding).all()
        assert (scores[alpha > 0] <= 1 + rounding).all()
        assert set(np.flatnonzero((alpha > 0) & (alpha < C))) <= set(solution.on_margin)


def test_a_wide_kernel_that_floating_point_cannot_solve():
    # As gamma shrinks, four alternating points need the cubic term of exp, so the multipliers grow as 1/gamma³.
    small, smaller = (exact.svm([[0], [1], [2], [3]], [0, 1, 0, 1], kernel=RBF(gamma)) for gamma in (1e-7, 1e-8))
    assert smaller.alpha[0] / small.alpha[0] == pytest.approx(1000, rel=1e-5)


def test_added_points():
    solution = exact.svm([[0], [2]], [0, 1], kernel="rbf")
    copy = solution.add([[2]], [1])
    assert (copy.changed, copy.scores, copy.solution.unique, solution.unique) == (False, (1,), False, True)
    assert solution.add([[1]], [1]).changed
    assert not solution.add([[2]], [0]).solution.separable
    assert exact.svm([[0], [2]], [0, 1], kernel="rbf", C=0.1).add([[0], [2]], [0, 1]).effect == "margin"


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (61, {"kernel": "rbf"}, "at most 60 rows"),
        (12, {"kernel": RBF(1e-20)}, "larger gamma"),
        (4, {"kernel": "rbf", "C": "1e-55"}, "moderate C"),
        (4, {"kernel": RBF(-1)}, "gamma=-1"),
    ],
)
def test_bad_input(rows, arguments, message):
    with pytest.raises(ValueError, match=message):
        exact.svm(np.arange(rows)[:, None], np.arange(rows) % 2, **arguments)
