"""On a cluster, the rows that the partitions send add up to a few samples, however many partitions there are."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from separatrix.budget import classifier, sample
from separatrix.svm import BudgetSVC

BUDGET, ROWS = 120, 160_000


@pytest.fixture
def sent(monkeypatch):
    """The rows that each partition's sample holds, in a fit that takes its partitions for remote ones."""
    sizes, drawn_from = [], sample.Sample.of

    def of(batch, keys, budget, ceilings):
        found = drawn_from(batch, keys, budget, ceilings)
        if budget == BUDGET and batch.X.shape[0] == ROWS // 40:
            sizes.append(sum(each.keys.size for each in found.drawn.values()))
        return found

    monkeypatch.setattr(sample.Sample, "of", of)
    monkeypatch.setattr(classifier, "active_client", lambda: "a client")
    return sizes


def rows_of(kind):
    X = np.random.default_rng(0).normal(size=(ROWS, 3))
    X = X.round(1) if kind == "copies" else X
    y = (X[:, 0] * X[:, 1] > X[:, 2]) + 2 * (X[:, 0] > 3) * (kind == "sorted")
    order = y.argsort() if kind == "sorted" else np.arange(ROWS)
    return X[order], y[order]


@pytest.mark.parametrize("kind", ["plain", "sorted", "copies"])
def test_few_rows_travel_and_the_model_is_the_same(sent, kind):
    X, y = rows_of(kind)
    here, there = (
        BudgetSVC(BUDGET, C=0.1 if kind == "sorted" else 1).fit(rows, y)
        for rows in (X, da.from_array(X, (ROWS // 40, 3)))
    )
    assert_array_equal(there.support_, here.support_)
    assert there.certificate_.stop == "converged"
    assert_allclose(there.decision_function(X[::100]), here.decision_function(X[::100]), atol=here.tol)
    assert len(sent) > 40  # The rows near the margin were drawn too.
    # Each partition that has a copy of a sampled row must send it.
    most = ROWS / 2 if kind == "copies" else 8 * sample.MOST_PER_CENTRE * BUDGET
    assert np.reshape(sent, (-1, 40)).sum(axis=1).max() < most


@pytest.mark.filterwarnings("ignore:Solver terminated early")
def test_ceilings_that_prove_too_low_are_lifted(sent, monkeypatch):
    monkeypatch.setattr(sample, "_SPARE", 0.3)
    X, y = rows_of("plain")
    here, there = (BudgetSVC(BUDGET, max_iter=1).fit(rows, y) for rows in (X, da.from_array(X, (ROWS // 40, 3))))
    assert_array_equal(there.support_, here.support_)
    assert sum(sent[40:]) == ROWS
