import math
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from separatrix import exact
from separatrix.exact.pictures import solution_plane
from separatrix.kernels import RBF, FeatureMap, Polynomial

MANNING = [(1, 1), (2, 0), (2, 3)], ["no", "no", "yes"]


def test_a_query_by_hand():
    # f = (2·x1 + 4·x2 - 11)/5, and the boundary is x1 + 2·x2 = 11/2.
    far, on = exact.svm(*MANNING, query=[(0, 0), ("3/2", 2)]).queries
    assert (far.value, far.prediction, far.distance) == (F(-11, 5), "no", sympy.Rational(11, 2) / sympy.sqrt(5))
    assert (on.value, on.prediction, on.distance) == (0, None, 0)
    assert exact.svm(*MANNING, query={"x2": 3, "x1": 2}).queries[0].value == 1


def test_a_query_in_feature_space():
    xor = [(1, 1), (-1, -1), (1, -1), (-1, 1)], [1, 1, -1, -1]
    (query,) = exact.svm(*xor, kernel=Polynomial(2), query=(2, -3)).queries
    assert (query.value, query.prediction, query.distance) == (-6, -1, 6 * sympy.sqrt(2))
    assert exact.svm(*xor, query=(2, -3)).queries == ()
    assert exact.svm(*xor, C=1, query=(2, -3)).queries[0].distance is None


@pytest.mark.parametrize("kernel", ["linear", FeatureMap("x1, x1*x2"), RBF(0.5)], ids=str)
def test_leaving_out_agrees_with_solving_again_for_every_row(kernel):
    random, compared = np.random.default_rng(0), 0
    for _ in range(25):
        X, y = random.integers(-2, 3, (7, 2)), np.array([0, 1, *random.integers(0, 2, 5)])
        C = random.choice([math.inf, 1, 0.05])
        result = exact.svm(X, y, kernel=kernel, C=C).leave_one_out
        if result is None:
            continue
        mistakes = []
        for i in range(7):
            rest = np.arange(7) != i
            if len(set(y[rest])) == 1:
                mistakes.append(i)
                continue
            (query,) = exact.svm(X[rest], y[rest], kernel=kernel, C=C, query=X[i]).queries
            assert result.omissions[i].score == query.f * (2 * y[i] - 1)
            mistakes += [i] * int(query.prediction != y[i])
        assert (result.mistakes, result.error) == (tuple(mistakes), F(len(mistakes), 7))
        assert result.error <= result.bound or not result.optimum.w_squared
        compared += 1
    assert compared > 12


def test_the_bound_is_not_claimed_where_a_tie_breaks_it():
    solution = exact.svm([[0], [0], [0]], [0, 1, 1], C=1, leave_one_out=True)
    assert (solution.leave_one_out.error, solution.leave_one_out.bound) == (1, F(2, 3))
    assert "bounds it" not in " ".join(str(solution).split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.arange(101)[:, None], "leave_one_out": True}, "at most 100 rows to leave out"),
        ({"X": np.arange(31)[:, None], "leave_one_out": True, "kernel": "rbf"}, "at most 30 rows to leave out"),
        ({"X": np.eye(40), "leave_one_out": True}, "rows × features to leave out"),
        ({"X": np.eye(2), "query": np.zeros((21, 2))}, "ask about 20 at a time"),
        ({"X": np.eye(2), "query": {"x3": 1}}, "no column 'x3'"),
        ({"X": np.eye(2), "query": [1]}, "one value for each"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        exact.svm(y=np.arange(len(arguments["X"])) % 2, **arguments)


def test_the_figure_has_room_for_the_query():
    plane = solution_plane(exact.svm(*MANNING, query=(9, -4)), ["x2", "x1"])
    assert plane.queries.tolist() == [[-4, 9]]
    assert plane.window.xs[0] < -4 < 9 < plane.window.ys[-1]
