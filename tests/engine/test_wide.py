"""The routes for wide rows leave the certificate true, and the model the same on any number of threads."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs
from reference import violation
from sklearn.base import clone

from separatrix._vectors import REGISTER_BYTES
from separatrix.engine.cpu.block import Block
from separatrix.engine.cpu.evaluator import EMPTY_BLOCK, new_block
from separatrix.engine.cpu.loops.operands import STRIP, dense_values
from separatrix.engine.cpu.loops.sweeps import mirror
from separatrix.engine.rows import dense_rows
from separatrix.svm import SVC

pytestmark = pytest.mark.filterwarnings("error")


def assert_true_on_any_threads(model, X, y, weights=1.0):
    model.fit(X, y, np.broadcast_to(weights, len(y)))
    found = violation(model, X, y, weights)
    assert found - 1e-9 <= model.certificate_.violation <= min(found + model.tol / 10, model.tol)
    alone = clone(model).set_params(n_jobs=1).fit(X, y, np.broadcast_to(weights, len(y)))
    assert_allclose(alone.intercept_, model.intercept_, rtol=1e-12, atol=1e-12)
    assert_array_equal(alone.support_, model.support_)


@pytest.mark.parametrize("strain", ["none", "origin", "outlier", "weights"])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_many_clear_classes_are_stored_in_float32(kernel, strain, plans):
    X, y = blobs(2400, 80, classes=16, spread=0.12)
    X, weights = X + 1e4 * (strain == "origin"), np.arange(2400) % 8 if strain == "weights" else 1.0
    X[5] *= 6 if strain == "outlier" else 1
    assert_true_on_any_threads(SVC(kernel=kernel, C=2, gamma=0.05), X, y, weights)
    assert ("stored", np.float32) in {(each.kernel_rows, each.precision) for each in plans}


@pytest.mark.parametrize(("C", "spread"), [(1, 1.0), (1e4, 0.12)], ids=["many support vectors", "large C"])
def test_they_stay_in_float64_where_float32_would_not_pay(C, spread, plans):
    SVC(C=C).fit(*blobs(2400, 80, classes=16, spread=spread))
    assert {each.precision for each in plans} == {np.float64}


@pytest.mark.parametrize(("cache_size", "has_room"), [(200, True), (8, False)])
def test_the_last_working_set_takes_every_free_variable_if_the_cache_has_room(cache_size, has_room, plans, monkeypatch):
    picked, pick = [], Block.pick
    monkeypatch.setattr(Block, "pick", lambda self, at: (picked.append(at.size), pick(self, at)))
    assert_true_on_any_threads(SVC(C=10, cache_size=cache_size), *blobs(4200, 240, spread=0.8))
    assert (max(picked, default=0) > 1024) == has_room


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 3, 16, 37])
@pytest.mark.parametrize("count", [1, 17, 64, 130])
def test_targets_are_packed_in_transposed_strips(count, width, precision):
    random, strip = np.random.default_rng(0), STRIP * REGISTER_BYTES // np.dtype(precision).itemsize
    X, rows, centre = random.normal(size=(200, width)), random.permutation(200)[:count], random.normal(size=width)
    expected = np.pad((X[rows] - centre) * 3, [(0, -count % strip), (0, 0)]).astype(precision)
    for is_target, layout in ((False, expected), (True, expected.reshape(-1, strip, width).swapaxes(1, 2))):
        assert_array_equal(
            dense_values(dense_rows(X), rows, centre, 3.0, is_target, EMPTY_BLOCK[precision]), layout.ravel()
        )


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("size", [129, 160, 203])
def test_a_block_is_mirrored_and_nothing_else_is_touched(size, precision):
    matrix = new_block(size, size, precision)
    matrix[:] = np.random.default_rng(0).normal(size=matrix.shape)
    expected = matrix.copy()
    expected[128:, :128] = matrix[:128, 128:size].T
    mirror(matrix, 0, 128, 128, size)
    assert_array_equal(matrix, expected)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_threads_do_not_choose_the_precision_of_a_few_large_classes(kernel):
    assert_true_on_any_threads(SVC(kernel=kernel), *blobs(2200, 100, classes=5, spread=0.1))
