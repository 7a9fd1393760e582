"""The record of a fit, and the vote between its pairs."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from separatrix import SVC
from separatrix.engine.cpu.loops.votes import UNSURE, sure_winners
from separatrix.svm import pairs
from separatrix.svm.voting import orientation_of, winners

X, Y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 4


def counted_by_hand(values, order):
    """As LIBSVM does for a file that lists its classes in this order."""
    column = {pair: at for at, pair in enumerate(itertools.combinations(range(len(order)), 2))}
    votes = dict.fromkeys(order, 0)
    for i, j in itertools.combinations(order, 2):
        value = values[column[i, j]] if i < j else -values[column[j, i]]
        votes[i if orientation_of(len(order)) * value > 0 else j] += 1
    return max(votes, key=votes.get)


@pytest.mark.parametrize("classes", [2, 3, 12, 13, 30])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_both_counts_settle_ties_by_the_order_of_classes(classes, is_shuffled):
    random = np.random.default_rng(classes)
    order = random.permutation(classes) if is_shuffled else np.arange(classes)
    values = random.integers(-9, 10, size=(100, classes * (classes - 1) // 2)).astype(float)
    expected = np.array([counted_by_hand(row, order.tolist()) for row in values])
    assert_array_equal(winners(values, classes, order=tuple(order) if is_shuffled else ()), expected)
    lines = np.ascontiguousarray(values.T, np.float32)
    found = sure_winners(lines, np.zeros(len(lines)), np.full((1, 100), 0.5), order, orientation_of(classes))
    assert_array_equal(found[found != UNSURE], expected[found != UNSURE])
    assert (found[values.all(axis=1)] != UNSURE).all()


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_weights_built_in_runs_give_the_decision_values(monkeypatch, stored):
    monkeypatch.setattr(pairs, "_CELLS_AT_ONCE", 25)
    model = SVC(decision_function_shape="ovo").fit(stored(X), Y)
    record, table = model.record, sparse.csr_array(model.dual_coef_).toarray()
    own, kernel = np.repeat(np.arange(4), model.n_support_), record.kernel(X, record.vectors)
    for at, (i, j) in enumerate(itertools.combinations(range(4), 2)):
        coef = table[j - 1] * (own == i) + table[i] * (own == j)
        assert_allclose(model.decision_function(X)[:, at], kernel @ coef + model.intercept_[at], atol=1e-12)


def test_neither_a_fit_nor_a_pickle_holds_what_prediction_builds():
    model = SVC().fit(X, Y)
    assert not {"weights", "expansion"} & set(vars(model.record))
    size, predicted = len(pickle.dumps(model)), model.predict(X)
    assert len(pickle.dumps(model)) == size
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), predicted)


def test_an_assigned_intercept_moves_the_threshold():
    model = SVC().fit(X, Y % 2)
    before = model.decision_function(X)
    model.intercept_ = model.intercept_ + 10
    assert_allclose(model.decision_function(X), before + 10)
    assert model.predict(X).all()
