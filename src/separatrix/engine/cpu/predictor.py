"""Evaluates a fitted model in the compiled tiles, in float32 with error bounds or in float64."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import row_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.cpu.evaluator import Side
from separatrix.engine.cpu.evaluators import evaluator_for
from separatrix.engine.cpu.local import Local
from separatrix.engine.cpu.loops.boxes import tree_order
from separatrix.engine.cpu.loops.votes import sure_winners
from separatrix.engine.expansion import Expansion, Finish, Predictor
from separatrix.engine.problem import ROUNDOFF, Precision
from separatrix.engine.rows import dense_rows, may_densify

_FEW_ROWS = 6  # As many as a tile is tall.


def _nan_if_vast(bounds: Floats) -> Floats:
    """Such a bound goes with values that may have overflowed float32. NaN is the only one that they cannot exceed."""
    return np.where(bounds < 1e30, bounds, np.nan)


class CpuPredictor(Predictor):
    def __init__(self, expansion: Expansion) -> None:
        self.weights, self._prepared = expansion.weights, evaluator_for(expansion.kernel, expansion.sources)
        self._places: Ints | None = None  # Of the sources, if they are reordered to have near ones next to each other.
        evaluator, data = self._prepared
        if isinstance(evaluator, Local) and self.weights.shape[1] > 1:
            self._prepared = evaluator.by_values(data)
        elif isinstance(evaluator, Local):
            self._places, order = data.places, data.places.argsort()
            self.weights, self._prepared = self.weights[order], (evaluator, evaluator.prepare(expansion.sources[order]))
        self._sides: dict[Precision, tuple[Side, Any]] = {}
        self._swapped: dict[Precision, Side] = {}

    def quick_winners(self, X: Any, intercept: Floats, order: Ints, orientation: float, threads: int) -> Ints | None:
        if not self.gains_from_float32(row_count(X)):
            return None
        return self.map(X, lambda f, error: sure_winners(f, intercept, error, order, orientation), threads, np.float32)

    def gains_from_float32(self, rows: int) -> bool:
        if not self._prepared[0].has_float32 or 64 * self.weights.shape[1] > costs.BLOCK_VALUES:
            return False
        work = self.weights.shape[0] * self._prepared[0].cost
        if rows * work < costs.FLOAT32_PREDICTION_WORK and work < costs.FEW_ROWS_WORK:
            return False
        if rows <= _FEW_ROWS and work < 2 * costs.WEIGHT_COST * self.weights.nnz:
            return False  # The weights take longer than the kernel values, and a close call would read them twice.
        return self._has_moderate_weights

    @functools.cached_property
    def _has_moderate_weights(self) -> bool:
        return bool(1e-12 < np.abs(self.weights.data).max(initial=0) < 1e12)

    def pieces(self, X: Any, threads: int, precision: Precision) -> tuple[int, int]:
        evaluator, (sources, outputs), count = self._prepared[0], self.weights.shape, row_count(X)
        if 64 * outputs > costs.BLOCK_VALUES:  # With hundreds of classes, a panel's values would fill the memory.
            return min(max(costs.BLOCK_VALUES // 4 // outputs, 1), _FEW_ROWS), 1
        row_work, stored = (
            evaluator.passes(sources) * evaluator.cost,
            evaluator.cost if evaluator.rows_on_demand else sources,
        )
        size = int(min(4096, costs.PIECE_VALUES / outputs, costs.BLOCK_VALUES / stored, costs.PIECE_WORK / row_work))
        threads = threads if evaluator.thread_safe and count * row_work > costs.THREAD_WORK else 1
        if threads > 1:
            size = -(-count // (threads * -(-count // (threads * max(size, 1))))) + 63
            self._side(precision)  # Once, rather than by each thread.
        return max(64, size // 64 * 64), threads

    def map(self, X: Any, finish: Finish, threads: int, precision: Precision = np.float64) -> Array:
        if self._places is None or row_count(X) <= 64 or not may_densify(X):
            return super().map(X, finish, threads, precision)
        order = tree_order(dense_rows(X))
        found = np.empty_like(in_order := super().map(X[order], finish, threads, precision))
        found[order] = in_order
        return found

    def similarities(self, X: Any) -> Floats:
        evaluator, count = self._prepared[0], row_count(X)
        targets = evaluator.targets(evaluator.prepare(X), np.arange(count), np.float64)
        values = evaluator.block(self._side(np.float64)[0], targets)[:, :count].T
        return values if self._places is None else values[:, self._places]

    def _side(self, precision: Precision) -> tuple[Side, Any]:
        """The sources, and their weights as the evaluator takes them."""
        if precision not in self._sides:
            (evaluator, data), weights = self._prepared, self.weights
            side = evaluator.sources(data, np.arange(weights.shape[0]), precision)
            if weights.shape[1] == 1:
                self._sides[precision] = side, weights.toarray().ravel()
                return self._sides[precision]
            if precision is np.float32:
                # More outputs sum the magnitudes, to bound the errors. One serves all, if sums cost more than kernels.
                sizes: Matrix = abs(weights)
                sizes = sizes if evaluator.worth_caching else sizes.max(axis=1).reshape((-1, 1))
                weights = sparse.hstack([weights, sizes.multiply(side.error_factor[:, None])], format="csr")
            parts = weights.data.astype(precision), weights.indices.astype(np.int32), weights.indptr.astype(np.int32)
            self._sides[precision] = side, sparse.csr_array(parts, shape=weights.shape)
        return self._sides[precision]

    @functools.cached_property
    def _float32_terms(self) -> tuple[int, Floats]:
        """The terms in the longest output, and each magnitude output's total weight."""
        weights = self._side(np.float32)[1]
        whole = np.asarray(weights.sum(axis=0), np.float64)[self.weights.shape[1] :, None]
        return int(np.bincount(self.weights.indices).max()), whole

    def values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        count, (sources, outputs) = row_count(X), self.weights.shape
        error = np.zeros((1, count))
        if count <= _FEW_ROWS and self._has_own_way_for_few:
            return self._few_values(X, precision)
        evaluator, (side, weights) = self._prepared[0], self._side(precision)
        targets = evaluator.targets(evaluator.prepare(X), np.arange(count), precision)
        if outputs == 1:
            values = np.zeros((1, count))
            evaluator.add(side, weights, targets, values[0], error[0])
            return values, _nan_if_vast(error)
        out = evaluator.combine(side, weights, targets)
        if precision is np.float32:
            terms, whole = self._float32_terms
            error_factor = _nan_if_vast(targets.error_factor + evaluator.summing_error(targets, terms))
            error_factor *= 1 + 2 * ROUNDOFF[precision] * sources  # Magnitudes are rounded too.
            error = (out[outputs:, :count] + evaluator.floor * whole) * error_factor
        return out[:outputs], error

    @functools.cached_property
    def _by_output(self) -> Matrix:
        """The weights with a row per output. A copy is quicker to read, where there is room for one."""
        weights = self.weights.T
        return weights.toarray() if weights.shape[0] <= 3 else weights.tocsr() if weights.nnz < 1e6 else weights

    @functools.cached_property
    def _masses(self) -> Floats:
        """Each source's largest weight times its error factor."""
        (evaluator, data), largest = self._prepared, abs(self.weights).max(axis=1).toarray().ravel()
        return np.asarray(largest * evaluator.source_error(data, np.arange(largest.size)))

    @functools.cached_property
    def _has_own_way_for_few(self) -> bool:
        evaluator, (sources, outputs) = self._prepared[0], self.weights.shape
        in_tiles = sources * max(evaluator.cost - 60, 0) if evaluator.swaps_sides else 0
        return bool(in_tiles + costs.WEIGHT_COST * max(self.weights.nnz, outputs) * (outputs > 1) > costs.FEW_ROWS_WORK)

    def _few_values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        """A few new rows would leave most lanes of a tile empty, so the support vectors take their place."""
        (evaluator, data), sources = self._prepared, self.weights.shape[0]
        new, index = evaluator.prepare(X), np.arange(row_count(X))
        if evaluator.swaps_sides:
            if precision not in self._swapped:
                self._swapped[precision] = evaluator.targets(data, np.arange(sources), precision)
            kernel = evaluator.block(evaluator.sources(new, index, precision), self._swapped[precision])[:, :sources]
        else:
            targets = evaluator.targets(new, index, precision)
            kernel = evaluator.block(self._side(precision)[0], targets)[:, : index.size].T
        kernel, weights = kernel.astype(np.float64), self._by_output
        error = np.zeros((1, index.size))
        with np.errstate(over="ignore", invalid="ignore"):  # Whoever finishes the values looks for an overflow.
            if precision is np.float32:
                error[0] = evaluator.target_error(new, index, precision) * (
                    (np.abs(kernel) + evaluator.floor) @ self._masses
                )
            return np.ascontiguousarray(weights @ kernel.T), _nan_if_vast(error)
