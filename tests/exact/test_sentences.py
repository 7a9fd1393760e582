import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

from separatrix import exact, read_table

DOCUMENTS = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"]
LABELS, QUERY = [1, 1, 1, 0], "Chinese Chinese Chinese Tokyo Japan"


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda texts: {"doc": range(4), "words": texts}])
def test_mannings_multinomial(form):
    solution = exact.naive_bayes(form(DOCUMENTS), LABELS, QUERY)
    assert solution.joint == {1: F(81, 268912), 0: F(8, 59049)}
    assert round(float(solution.posterior[1]), 4) == 0.6898


def test_a_table_or_its_column(examples):
    table = read_table(examples / "china.csv")
    for X in (table["text"], table.drop("class")):
        assert exact.naive_bayes(X, table["class"], QUERY).joint["other"] == F(8, 59049)


def test_mannings_bernoulli():
    assert exact.naive_bayes(DOCUMENTS, LABELS, QUERY, columns="bernoulli").joint == {1: F(81, 15625), 0: F(16, 729)}


def test_seeded_sentences_against_multiplying_word_by_word():
    random = np.random.default_rng(0)
    for _ in range(30):
        *rows, query = (random.choice(list("abcdefghijkl"), random.integers(2, 6)).tolist() for _ in range(7))
        y, alpha, vocabulary = np.arange(6) % 3, F(1, 2), {word for row in rows for word in row}
        solution = exact.naive_bayes([" ".join(row) + "." for row in rows], y, ", ".join(query).upper(), alpha=alpha)
        for k in range(3):
            bag = rows[k] + rows[k + 3]
            factors = [(bag.count(w) + alpha) / (len(bag) + alpha * len(vocabulary)) for w in query if w in vocabulary]
            assert solution.joint[k] == F(1, 3) * math.prod(factors)


def test_a_word_is_not_the_column_of_its_name():
    X = {"text": ["long mail", "short note"], "long": [1, 0]}
    solution = exact.naive_bayes(X, ["a", "b"], ["long long", 0], columns={"text": "text"})
    assert solution.likelihoods["a"] == {"long": F(1, 3), "long (in text)": F(1, 9)}


def test_numbers_with_exponents_are_no_sentences():
    assert list(exact.naive_bayes([["1e-5"], ["0"]], [1, 0], [1], columns="bernoulli").likelihoods[1]) == ["x1"]


def test_chinese_words_are_characters_unless_spaces_part_them():
    assert list(exact.naive_bayes(["中国 北京", "东京 日本"], [1, 0], "北京 中国").likelihoods[1]) == ["中国", "北京"]
    assert list(exact.naive_bayes(["中国北京", "东京日本"], [1, 0], "北京").likelihoods[1]) == ["北", "京"]


@pytest.mark.parametrize(
    ("X", "query", "message"),
    [
        (["a b c", "d e"] * 101, "a", "at most 200 sentences"),
        ([" ".join(f"w{n}" for n in range(301)), "a b"], "a", "at most 300 different words"),
        (["a b c", "d e"], "a " * 501, "at most 500 counted"),
        (["a b c " * 10_000, "d e"], "a", "characters of text"),
        ({"a": ["a b c", "d e"], "b": ["f g h", "i j"]}, "a", "name the query's"),
    ],
)
def test_bad_input(X, query, message):
    with pytest.raises(ValueError, match=message):
        exact.naive_bayes(X, np.arange(len(X)) % 2, query)
