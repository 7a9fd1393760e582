import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy

from separatrix import exact

QUERY = {"looking": 1, "likes_red": 0, "free": 1}


@pytest.fixture
def advert(examples):
    frame = pd.read_csv(examples / "advert.csv")
    return frame.drop(columns="clicked"), frame["clicked"]


def log(top, bottom=1):
    return sympy.log(sympy.Rational(top, bottom))


@pytest.mark.parametrize(
    ("alpha", "joint", "posterior"),
    [
        (0, {1: F(1, 8), 0: 0}, 1),
        ({1: 1, 0: 0}, {1: F(128, 1125), 0: F(5, 486)}, F(6912, 7537)),
        (1, {1: F(8, 81), 0: F(40, 3087)}, F(343, 388)),
    ],
)
def test_the_advert(advert, alpha, joint, posterior):
    solution = exact.naive_bayes(*advert, QUERY, alpha=alpha)
    assert solution.priors == {1: F(4, 9), 0: F(5, 9)}
    assert (solution.joint, solution.posterior[1], solution.prediction) == (joint, posterior, 1)
    assert type(solution.posterior[1]) is F


def test_the_veto_is_named_and_cured(advert):
    solution = exact.naive_bayes(*advert, [1, 0, 1], alpha=0)
    assert solution.likelihoods[0] == {"looking": 0, "likes_red": F(1, 5), "free": F(3, 5)}
    assert solution.vetoes == (("looking", 1, 0),)
    assert solution.smoothed.posterior[1] == F(343, 388)
    with pytest.raises(ValueError, match=r"'looking' = 1 has probability 0 in class 0.*alpha=1"):
        _ = solution.logistic


def test_the_logistic_form(advert):
    form = exact.naive_bayes(*advert, QUERY).logistic
    assert form.weights == {"looking": log(12), "likes_red": log(2, 5), "free": log(3, 2)}
    assert form.intercept == log(343, 810)


def test_an_undefined_posterior_and_a_tie():
    vetoed = exact.naive_bayes([[0, 0], [1, 1]], ["a", "b"], [0, 1], alpha=0)
    assert (vetoed.joint, vetoed.posterior, vetoed.prediction) == ({"a": 0, "b": 0}, None, None)
    tied = exact.naive_bayes([[0, 0], [1, 1]], ["a", "b"], [0, 1])
    assert (tied.winners, tied.prediction) == (("a", "b"), "a")


@pytest.mark.parametrize(
    ("family", "joint"),
    [("counts", {1: F(81, 268912), 0: F(8, 59049)}), ("bernoulli", {1: F(81, 15625), 0: F(16, 729)})],
)
def test_manning_raghavan_and_schuetze(family, joint):
    X = [(2, 1, 0, 0, 0, 0), (2, 0, 1, 0, 0, 0), (1, 0, 0, 1, 0, 0), (1, 0, 0, 0, 1, 1)]
    assert exact.naive_bayes(X, [1, 1, 1, 0], (3, 0, 0, 0, 1, 1), columns=family).joint == joint


@pytest.mark.parametrize("query", [(0, 2), (0, math.nan), (0, None), {0: "0.0"}, {"x1": 0}, [[0, 2]]])
def test_unseen_and_missing_values_are_marginalised(query):
    solution = exact.naive_bayes([(0, 0), (0, 1), (1, 1), (1, 1)], [0, 0, 1, 1], query)
    assert solution.posterior == {0: F(3, 4), 1: F(1, 4)}


def test_zero_counts_and_constant_columns():
    assert exact.naive_bayes([(2, 0), (0, 2)], [0, 1], (0, 1), alpha=0, columns="counts").posterior == {0: 0, 1: 1}
    assert exact.naive_bayes([[5]] * 3, [0, 1, 1], [5], columns="gaussian").posterior == {0: F(1, 3), 1: F(2, 3)}
    assert exact.naive_bayes([[1]] * 3, [0, 1, 1], [1], prior_alpha="1/2").priors == {0: F(3, 8), 1: F(5, 8)}


def test_gaussian_columns_are_linear_only_with_a_shared_variance():
    # The means are 1 and 6, the variances 1 and 4, and the pooled variance 5/2.
    data = [[0], [2], [4], [8]], [0, 0, 1, 1], [3]
    own = exact.naive_bayes(*data, columns={0: "gaussian"})
    assert own.likelihoods[0]["x1"] == sympy.exp(-2) / sympy.sqrt(2 * sympy.pi)
    assert own.logistic.weights == {"x1": F(1, 2), "x1^2": F(3, 8)}
    assert float(own.logistic.intercept) == pytest.approx(-4 - math.log(2))
    assert float(own.posterior[1]) == pytest.approx(float(own.joint[1] / sum(own.joint.values())))
    pooled = exact.naive_bayes(*data, columns="gaussian", variance="pooled")
    assert (pooled.logistic.weights, pooled.logistic.intercept) == ({"x1": 2}, -7)
    assert exact.naive_bayes(*data, columns="gaussian", ddof=1).logistic.weights["x1^2"] == F(3, 16)


def test_a_gaussian_near_tie_is_decided_exactly():
    data = [[0], [2], [4], [6]], [0, 0, 1, 1]
    assert exact.naive_bayes(*data, [3], columns="gaussian").posterior == {0: F(1, 2), 1: F(1, 2)}
    assert exact.naive_bayes(*data, [3 + F(1, 10**50)], columns="gaussian").winners == (1,)
    assert exact.naive_bayes(*data, [10**30], columns="gaussian").decimals == (0, 1)


@pytest.mark.parametrize("seed", range(12))
def test_the_logistic_form_reproduces_the_joint(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, [2, 3, 40, 4, 4], (24, 5)), np.arange(24) % (2 + seed % 2)
    columns = {2: "gaussian", 3: "counts", 4: "counts"}
    solution = exact.naive_bayes(X, y, X[0], alpha="0.5", columns=columns, variance=["pooled", "per_class"][seed < 6])
    scores = solution.logistic.scores(solution.query)
    assert len({score - joint for score, joint in zip(scores, solution.log_joints, strict=True)}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": {"lookng": 1}}, "no column 'lookng'. Did you mean 'looking'"),
        ({"query": {"looking": 1, 0: 1}}, "twice"),
        ({"query": [1, 0]}, "one value for each"),
        ({"query": {"free": "x"}, "columns": {"free": "gaussian"}}, "needs a number"),
        ({"query": {"free": 0.5}, "columns": "counts"}, "whole count"),
        ({"query": {"free": 10**9}, "columns": "counts"}, "separatrix fit"),
        ({"alpha": -1}, "alpha is -1"),
        ({"alpha": {7: 1}}, "no column holds"),
        ({"columns": {"free": "poisson"}}, "use one of"),
        ({"columns": "gaussian"}, "'looking' has variance 0 in class 0"),
        ({"y": [1] * 9}, "another class"),
        ({"X": np.zeros((20_000, 1))}, "separatrix fit"),
    ],
)
def test_bad_input(advert, arguments, message):
    with pytest.raises(ValueError, match=message):
        exact.naive_bayes(**{"X": advert[0], "y": advert[1], "query": QUERY} | arguments)


def test_gaussian_terms_are_about_zero_and_the_solution_says_so():
    solution = exact.naive_bayes([[0], [2], [4], [8]], [0, 0, 1, 1], [3], columns="gaussian", variance="pooled")
    # The means are 1 and 6 and the variance 5/2, so s = 2 (x - 7/2).
    assert (solution.logistic.centers, solution.logistic.intercept) == ({"x1": 0}, -7)
    assert "from the column's centre" in " ".join(str(solution).split())
