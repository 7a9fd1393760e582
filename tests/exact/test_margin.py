import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy

from separatrix import exact, read_table
from separatrix.exact import active_set
from separatrix.kernels import RBF, FeatureMap, Linear, Polynomial

x1, x2 = sympy.symbols("x1 x2")
POINTS, LABELS = [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (3, 1)], [0, 0, 0, 1, 1, 1]
XOR, XOR_LABELS = [(1, 1), (-1, -1), (1, -1), (-1, 1)], [1, 1, -1, -1]
HALF = F(1, 2)


def test_four_points_on_the_margin():
    solution = exact.svm(POINTS, LABELS)
    assert (solution.w, solution.b, solution.margin) == ((2, 0), -3, HALF)
    assert solution.boundary == sympy.Eq(x1, sympy.Rational(3, 2))
    assert solution.on_margin == (1, 2, 3, 4)
    assert (solution.separable, solution.unique, solution.witness) == (True, False, None)
    assert {type(number) for number in (*solution.w, solution.b, *solution.alpha)} == {F}


def test_added_points():
    solution = exact.svm(POINTS, LABELS)
    outside = solution.add([(0, 2), (4, 0)], [0, 1])
    assert not outside.changed
    assert "≥ 1" in outside.reason
    assert outside.solution.alpha == (*solution.alpha, 0, 0)

    moved = solution.add([(1, 3)], [1])
    assert (moved.changed, moved.scores) == (True, (-1,))
    assert (moved.solution.w, moved.solution.b, moved.solution.margin) == ((3, 1), -5, 1 / sympy.sqrt(10))
    assert moved.solution.alpha == (0, 0, 5, 3, 0, 0, 2)
    assert moved.solution.boundary == sympy.Eq(3 * x1 + x2, 5)

    between = solution.add([("1/2", 0)], [1])
    assert (between.changed, between.solution.separable, between.solution.w) == (True, False, None)
    assert between.solution.witness == (HALF, HALF, 0, 0, 0, 0, 1)
    assert not between.solution.add([(9, 9)], [1]).changed


def test_points_can_narrow_the_margin_and_leave_the_boundary():
    added = exact.svm([[-2], [2]], [0, 1]).add([[-1], [1]], [0, 1])
    assert (added.changed, added.effect, added.solution.margin) == (False, "margin", 1)


def test_an_intercept_that_is_not_unique_is_the_midpoint():
    # Both multipliers stop at C, so w = 1/4, and b may run from -1 to 3/4.
    solution = exact.svm([[0], [1]], [0, 1], C="1/4")
    assert (solution.w, solution.b, solution.on_margin) == ((F(1, 4),), F(-1, 8), ())
    added = solution.add([[5]], [1])
    assert (added.changed, added.effect, added.solution.b) == (True, "midpoint", F(1, 4))


def test_xor():
    assert exact.svm(XOR, XOR_LABELS).witness == (HALF,) * 4
    mapped = exact.svm(XOR, XOR_LABELS, kernel=FeatureMap("x1, x1*x2"))
    assert (mapped.w, mapped.b, mapped.margin, mapped.boundary) == ((0, 1), 0, 1, sympy.Eq(x1 * x2, 0))
    coded = exact.svm([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0], kernel=FeatureMap("x1, x1*x2"))
    assert coded.witness == (1, 1, 0, 0)
    for kernel in (Polynomial(2), Polynomial(2).feature_map(2)):
        square = exact.svm(XOR, XOR_LABELS, kernel=kernel)
        assert (square.alpha, square.b, square.margin, square.unique) == ((F(1, 8),) * 4, 0, sympy.sqrt(2), True)
        assert square.w == (0, 0, 0, 0, sympy.sqrt(2) / 2, 0)


def test_a_soft_margin_may_have_no_boundary():
    solution = exact.svm(XOR, XOR_LABELS, C=1)
    assert (solution.separable, solution.w, solution.margin, solution.boundary) == (False, (0, 0), sympy.oo, None)


def test_published_examples_and_traps():
    li_hang = exact.svm([(3, 3), (4, 3), (1, 1)], [1, 1, -1])
    assert (li_hang.w, li_hang.b, li_hang.support) == ((HALF, HALF), -2, (0, 2))
    assert exact.svm([[0], [1], [2]], [0, 1, 0]).witness == (HALF, 1, HALF)
    units = exact.svm([[0], [1e4], [2e4], [3e4]], [0, 1, 0, 1], C=1)
    assert (units.w, units.b) == ((F(2, 30_000),), -1)


def test_functions_with_rational_values_are_exact():
    solution = exact.svm([[-3], [-1], [1], [3]], ["out", "in", "in", "out"], kernel=FeatureMap("abs(x1)"))
    assert solution.boundary == sympy.Eq(abs(x1), 2)
    assert exact.svm([[1], [4]], [0, 1], kernel=FeatureMap("sqrt(x1), 1/x1")).w == (F(32, 25), F(-24, 25))


@pytest.mark.parametrize(
    "X",
    [
        [["0.1"], ["3/10"]],
        [[0.1], [0.3]],
        np.array([[0.1], [0.3]], dtype=np.float32),
        {"x1": [F(1, 10), "3e-1"]},
        [{"x1": 0.1}, {"x1": 0.3}],
        pd.DataFrame([[0.1], [0.3]]),
        pl.DataFrame({"x1": [0.1, 0.3]}),
    ],
)
def test_numbers_are_taken_as_written(X):
    assert exact.svm(X, np.array(["no", "yes"])).boundary == sympy.Eq(x1, sympy.Rational(1, 5))


def test_named_columns(examples):
    table = read_table(examples / "points.csv")
    assert exact.svm(table.drop("y"), table["y"]).w == (2, 0)
    solution = exact.svm({"a": [0, 2], "b c": [1, 1]}, [0, 1], kernel=FeatureMap("a*`b c`"), positive=0)
    assert solution.w == (-1,)
    assert solution.add({"b c": [1], "a": [5]}, [1]).scores == (4,)


def assert_proven(solution, X, y, kernel, C):
    """Check the answer from the kernel's own matrix, which is exact on small integers."""
    gram, sign = kernel(X).astype(int).astype(object), np.where(y, 1, -1).astype(object)
    if not solution.separable:
        weights = np.array(solution.witness)
        assert (min(weights) >= 0, weights[y].sum(), weights[~y].sum()) == (True, 1, 1)
        assert (weights * sign) @ gram @ (weights * sign) == 0
    if solution.alpha is None:
        assert (C, solution.separable) == (math.inf, False)
        return
    for alpha in filter(None, (solution.alpha, solution.optimum.other_alpha)):
        scores = sign * (gram @ (sign * alpha) + solution.b)
        assert sum(sign * alpha) == 0
        assert all(
            0 <= a <= C and (s >= 1 or a == C) and (s <= 1 or a == 0) for a, s in zip(alpha, scores, strict=True)
        )
    assert solution.optimum.other_alpha != solution.alpha


def degenerate_problems(count, seed):
    """Few distinct coordinates, so that duplicates, ties and collinear points are the rule."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        n, d = random.integers(2, 16), random.integers(1, 4)
        X = random.integers(-2, 3, (n, d))
        y = X @ random.integers(-1, 2, d) + random.choice([0, 2]) * random.normal(size=n) > 0
        y[0] ^= y.all() or not y.any()
        kernel = [Linear(), Polynomial(2), FeatureMap("x1, x1^2") + 2 * Linear()][random.integers(3)]
        yield X, y, kernel, [math.inf, math.inf, F(1, 8), 1, 10][random.integers(5)]


@pytest.mark.parametrize("unguessed_cells", [0, 10**9])
def test_every_answer_carries_a_proof(monkeypatch, unguessed_cells):
    monkeypatch.setattr(active_set, "UNGUESSED_CELLS", unguessed_cells)
    for X, y, kernel, C in degenerate_problems(150, seed=0):
        solution = exact.svm(X, y, kernel=kernel, C=C)
        assert_proven(solution, X, y, kernel, C)
        backwards = exact.svm(X[::-1], y[::-1], kernel=kernel, C=C)
        assert (backwards.w, backwards.b, backwards.unique) == (solution.w, solution.b, solution.unique)
        assert not solution.unique or backwards.alpha[::-1] == solution.alpha


def test_adding_equals_solving_afresh():
    for X, y, kernel, C in degenerate_problems(120, seed=1):
        if len(set(y[:-1])) == 2:
            before = exact.svm(X[:-1], y[:-1], kernel=kernel, C=C)
            added, afresh = before.add(X[-1:], y[-1:]), exact.svm(X, y, kernel=kernel, C=C)
            assert_proven(added.solution, X, y, kernel, C)
            assert (added.solution.w, added.solution.b) == (afresh.w, afresh.b)
            assert added.changed or before.boundary == afresh.boundary


def test_a_guess_cut_short_is_still_finished(monkeypatch):
    monkeypatch.setattr(active_set, "GUESS_STEPS_PER_ROW", 1)
    random = np.random.default_rng(2)
    X, y = random.integers(-9, 10, (60, 4)), random.random(60) < 0.5
    assert_proven(exact.svm(X, y, C=100), X, y, Linear(), 100)


@pytest.mark.parametrize(("noise", "C"), [(0, math.inf), (9, math.inf), (9, 1)])
def test_500_rows_of_10_columns(noise, C):
    random = np.random.default_rng(3)
    X = random.integers(-9, 10, (500, 10))
    y = X @ random.normal(size=10) + noise * random.normal(size=500) > 0
    solution = exact.svm(X, y, C=C)
    assert solution.separable == (noise == 0)
    assert solution.witness or all(solution.optimum.conditions.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kernel": "sigmoid"}, "cannot be worked out"),
        ({"kernel": RBF() + Polynomial()}, "no finite feature map"),
        ({"kernel": Polynomial(2, coef0=-1)}, "not positive semi-definite"),
        ({"kernel": FeatureMap("exp(x1)")}, r"row 2 .*exp\(1\)"),
        ({"kernel": FeatureMap("1/x1")}, "row 1 .*divides by zero"),
        ({"C": 0}, "positive number"),
        ({"C": math.nan}, "positive number"),
        ({"positive": 5}, "not one of the labels"),
        ({"y": [0, 0]}, "two classes"),
        ({"y": [0, "a"]}, "mix text and numbers"),
        ({"y": [0, None]}, "no label"),
        ({"y": [0]}, "one label for each"),
        ({"X": [0, 1]}, "one row per example"),
        ({"X": [[0], [1, 2]]}, "Row 2"),
        ({"X": [[0], [math.inf]]}, "Row 2.*holds inf"),
        ({"X": [[0], ["1/0"]]}, "Row 2.*'1/0'"),
        ({"X": [[0], ["1e999999999"]]}, "digits"),
        ({"X": np.zeros((10**6, 2))}, "at most 1,000 rows.*separatrix fit"),
        ({"X": np.eye(80), "y": [0, 1] * 40}, "separatrix fit"),
        ({"X": [[F(1, n)] for n in range(10**9, 10**9 + 400)], "y": [0, 1] * 200}, "digits.*separatrix fit"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        exact.svm(**{"X": [[0], [1]], "y": [0, 1]} | arguments)


def test_bad_additions():
    solution = exact.svm(POINTS, LABELS)
    with pytest.raises(ValueError, match="the classes are 0, 1"):
        solution.add([(1, 1)], [2])
    with pytest.raises(ValueError, match="1 columns"):
        solution.add([[1]], [1])
