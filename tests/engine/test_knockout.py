"""Many linear classes: the knockout must name the class that the whole vote does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from separatrix import SVC
from separatrix.kernels import FeatureMap
from separatrix.svm.voting import winners


def texts(rows, classes, seed):
    random, y = np.random.default_rng(seed), np.arange(rows) % classes
    words = np.hstack([random.zipf(1.5, (rows, 6)) % 300, 300 + 3 * y[:, None] + random.integers(0, 6, (rows, 2))])
    cells = sparse.coo_array((np.ones(words.size), (np.arange(rows).repeat(8), words.ravel())), (rows, 500))
    return cells.tocsr(), y


@pytest.mark.filterwarnings("ignore:The model ignores")
@pytest.mark.parametrize("rows", [30, 600], ids=["tied", "ordinary"])
def test_it_names_the_winner_of_the_whole_vote(rows):
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(*texts(rows, 30, seed=0))
    new = sparse.vstack([texts(900, 45, seed=1)[0], sparse.csr_array((1, 500))], format="csr")
    expected = winners(model.decision_function(new), 30)
    assert_array_equal(model.predict(new), expected)
    assert_array_equal(model.predict(new.toarray().astype(np.float32)[:50]), expected[:50])
    quick = model.record.expansion.predictor("cpu", 901).quick_winners(new, model.intercept_, np.arange(30), 1.0, 2)
    assert ((quick == expected) | (quick < 0)).all()
    assert rows == 30 or (quick >= 0).mean() > 0.95


def test_an_overflow_is_still_an_error():
    X, y = texts(300, 30, seed=0)
    with pytest.raises(ValueError, match="overflows"):
        SVC(kernel="linear", C=1e6).fit(X / 1e3, y).predict(X / X.max() * 1e308)


@pytest.mark.filterwarnings("ignore:The model ignores")
@pytest.mark.parametrize("kernel", ["linear", FeatureMap("x1, x2, x3, x4, x5, x6, x1*x2")], ids=["linear", "mapped"])
@pytest.mark.parametrize(("origin", "spread"), [(0.0, 0.3), (1e3, 0.3), (0.0, 3.0)], ids=["apart", "far", "mixed"])
def test_dense_rows_get_the_winner_of_the_whole_vote(kernel, origin, spread):
    random, y = np.random.default_rng(0), np.arange(1200) % 24
    X = np.round(random.normal(size=(24, 6))[y] + spread * random.normal(size=(1200, 6)), 1) + origin
    model = SVC(kernel=kernel, decision_function_shape="ovo").fit(X[:240], y[:240])
    for shift in (0.0, 0.2):
        model.intercept_ = model.intercept_ + shift
        expected = winners(model.decision_function(X), 24)
        assert_array_equal(model.predict(X), expected)
        assert_array_equal(model.predict(X[:1]), expected[:1])
    quick = model.record.expansion.predictor("cpu", 1200).quick_winners(X, model.intercept_, np.arange(24), 1.0, 2)
    assert (quick >= 0).mean() > (0.95 if spread < 1 and not origin else 0.3)


def test_a_dense_overflow_is_still_an_error():
    X, y = np.random.default_rng(0).normal(size=(240, 30)), np.arange(240) % 24
    with pytest.raises(ValueError, match="overflows"):
        SVC(kernel="linear", C=1e6).fit(X / 1e3, y).predict(X / np.abs(X).max() * 1e308)
