import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.stats import norm

from separatrix import exact

PRIORS = {"spam": 0.4, "ham": 0.6}
WORDS = {"spam": {"free": 0.8, "meeting": 0.05}, "ham": {"free": 0.1, "meeting": 0.25}}


@pytest.mark.parametrize(
    "query",
    [{"free": True, "meeting": "no"}, [1, 0], "1, 0", "free, not meeting", "¬meeting, FREE=yes", "free and no meeting"],
)
def test_events_by_hand(query):
    assert exact.naive_bayes_given(PRIORS, WORDS, query).joint == {"spam": F("0.304"), "ham": F("0.045")}


def test_the_tables_of_counted_rows_give_the_rows_answer():
    random = np.random.default_rng(0)
    for _ in range(20):
        X, y = random.integers(2, 5, (18, 3)), random.permutation(np.r_[np.arange(15) % 3, 0, 0, 1])
        tables = {
            f"x{j + 1}": {k: {v: f"{sum(X[y == k, j] == v)}/{sum(y == k)}" for v in (2, 3, 4)} for k in range(3)}
            for j in range(3)
        }
        given = exact.naive_bayes_given({0: "7/18", 2: F(5, 18)}, tables, X[0])
        assert given.joint == exact.naive_bayes(X, y, X[0], alpha=0).joint


def test_a_repeated_word_makes_a_multinomial():
    assert exact.naive_bayes_given(PRIORS, WORDS, "Free, free!").joint["spam"] == F("0.256")
    assert exact.naive_bayes_given(PRIORS, WORDS, [1, 0], counts=True).joint["spam"] == F("0.32")


def test_a_negative_test_is_not_positive():
    tables = {"F": {"positive": 0.9}, "N": {"negative": 0.8}}  # Both labels could be read as false.
    assert exact.naive_bayes_given({"F": 0.5}, tables, "positive").posterior["F"] == F(9, 11)
    assert exact.naive_bayes_given({"F": 0.5}, tables, "negative").posterior["F"] == F(1, 9)


def test_normal_densities():
    solution = exact.naive_bayes_given({"f": "50%"}, {"f": {"h": "N(165, 6^2)"}, "m": {"h": "N(178, 49)"}}, [170])
    odds = norm.pdf(170, 165, 6) / norm.pdf(170, 178, 7)
    assert float(solution.posterior["f"]) == pytest.approx(odds / (1 + odds), rel=1e-12)


def test_one_value_of_a_column_is_enough():
    tables = {"a": {"sky": {"sun": "2/9"}, "wind": {"yes": "1/3"}}, "b": {"sky": {"sun": "3/5"}, "wind": {"yes": 1}}}
    solution = exact.naive_bayes_given({"a": "1/2"}, tables, "sun, wind = no")
    assert (solution.joint, solution.vetoes) == ({"a": F(2, 27), "b": 0}, (("wind", "no", "b"),))
    assert "Laplace" not in str(solution)


def test_given_priors_beside_rows():
    X, y = [["sun"], ["sun"], ["rain"]], ["walk", "walk", "stay"]
    assert exact.naive_bayes(X, y, ["sun"], priors="equal").joint == {"stay": F(1, 6), "walk": F(3, 8)}
    assert exact.naive_bayes(X, y, ["sun"], priors={"stay": "90%"}).priors["walk"] == F(1, 10)


def sky(first, second):
    return {"spam": {"sky": first}, "ham": {"sky": second}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"priors": {"spam": 0.4, "ham": 0.5}}, r"\(the priors\) sum to 0.9, not 1"),
        ({"priors": {"spam": 0.4, "ham": 0.7}}, "sum to 1.1, not 1"),
        ({"priors": {"spam": 1}}, "leave nothing"),
        ({"priors": {"spam": 0}}, "rules that class out"),
        ({"priors": {"spam": 40}}, r"P\(spam\) is 40; a probability runs from 0 to 1"),
        ({"priors": {"spam": math.nan}}, "runs from 0 to 1"),
        ({"priors": {"spam": "1/0"}}, "runs from 0 to 1"),
        ({"priors": {"spam": 0.4, "hma": 0.6}}, r"P\(free \| hma\) is not given"),
        ({"priors": [0.4, 0.6]}, "Give priors such as"),
        ({"likelihoods": sky({"a": 0.5, "b": 0.5}, {"a": 0.5, "b": 0.3})}, "'sky' in class 'ham' sum to 0.8, not 1"),
        ({"likelihoods": sky(*[dict.fromkeys("abc", 0.33)] * 2)}, "sum to 0.99, not 1. If they were rounded"),
        ({"likelihoods": sky(dict.fromkeys("abc", "1/3"), {"a": 0.5})}, "leave out 'b', 'c'"),
        ({"likelihoods": sky("N(0, 1)", 0.5)}, "mixes a normal density"),
        ({"likelihoods": sky("N(0, 0)", 0.5)}, "variance above 0"),
        ({"likelihoods": sky({"a": 0.5}, {"a": 0.1}), "query": {"sky": "b"}}, "'b', whose probability is not given"),
        ({"likelihoods": {k: {"a": 0.8, "b": 0.8} for k in PRIORS}, "query": "a a"}, "sum to 1.6, which is over 1"),
        ({"likelihoods": {k: {f"w{n}": 0.5 for n in range(101)} for k in PRIORS}}, "at most 100 columns"),
        ({"query": {"fre": 1}}, "no column 'fre'. Did you mean 'free'"),
        ({"query": "last free"}, "no column 'last'"),
        ({"priors": {"spam": 0.4, "free": 0.38}}, "no class's prior"),
        ({"query": "free lunch"}, "no column 'lunch'"),
        ({"query": "free, not free"}, "twice"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        exact.naive_bayes_given(**{"priors": PRIORS, "likelihoods": WORDS, "query": "free"} | arguments)
