"""Many sparse linear classes: the knockout must name the class that the whole vote does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from separatrix import SVC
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
