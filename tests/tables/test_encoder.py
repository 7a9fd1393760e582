import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from separatrix import read_table
from separatrix.tables.convert import as_table
from separatrix.tables.encoder import Encoder


def test_by_hand():
    encoder = Encoder.fit(as_table({"x": [1, 3, None], "c": ["red", "blue", "red"], "k": [5, 5, 5]}))
    assert encoder.feature_names == ["x", "x is missing", "c = blue", "c = red"]
    assert (encoder.sources, encoder.left_out) == (["x", "x", "c", "c"], {"k": "constant"})
    later = as_table({"x": [4, None, 2], "c": ["green", "RED", None]})
    assert_allclose(encoder.transform(later), [[2, 0, 0, 0], [0, 1, 0, 1], [0, 0, 0, 0]], atol=1e-15)


def test_identifiers_are_left_out_even_from_a_fold():
    rng = np.random.default_rng(0)
    columns = {"row": np.arange(100), "key": [f"k{i}" for i in range(100)], "wage": rng.choice(10**6, 100)}
    encoder = Encoder.fit(as_table(columns)[rng.permutation(100)[:60]])
    assert encoder.left_out == {"row": "identifier", "key": "identifier"}


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_units_do_not_matter(unit):
    table = as_table(np.array([[1.0], [3.0]]) * unit)
    assert_allclose(Encoder.fit(table).transform(table), [[-1], [1]])


def test_weights_are_repeats(examples):
    table = read_table(examples / "penguins.csv")
    weight = np.random.default_rng(0).integers(3, size=len(table))
    repeated = Encoder.fit(table[np.repeat(np.arange(len(table)), weight)])
    assert_allclose(Encoder.fit(table, weight * 1.0).transform(table), repeated.transform(table), atol=1e-10)


def test_text_is_sparse_tf_idf():
    rng = np.random.default_rng(0)
    documents = [" ".join(f"w{word}" for word in rng.integers(900, size=30)) for _ in range(80)]
    table = as_table({"text": documents})
    matrix = Encoder.fit(table).transform(table)
    assert sparse.issparse(matrix)
    assert_allclose(matrix.toarray(), TfidfVectorizer(sublinear_tf=True).fit_transform(documents).toarray())


def test_infinity_is_refused():
    with pytest.raises(ValueError, match="row 2, column 'x1' is infinite"):
        Encoder.fit(as_table(np.array([[1], [np.inf]])))
