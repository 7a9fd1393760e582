"""Evaluates a fitted model, sum_s weights[s, output] k(s, x), on new rows."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut, row_count, take_rows
from separatrix._threads import parallel_map
from separatrix._types import Array, Floats, Matrix
from separatrix.engine.cpu.evaluator import ROUNDOFF, Evaluator, Precision, Side
from separatrix.engine.cpu.evaluators import evaluator_for
from separatrix.engine.cpu.gram import THREAD_WORK
from separatrix.engine.cpu.linear import directions_of
from separatrix.engine.rows import narrowed
from separatrix.kernels.forms import PRECOMPUTED, explicit_features
from separatrix.kernels.geometry import dense, dots, is_sparse

# Takes the values of some rows, a row per output, and bounds on their errors: a row per output, or one for all. The
# kernel rows of values may be padded. It gives one entry per row.
Finish = Callable[[Array, Floats], Array]

_PIECE_WORK = 4e9  # Multiply-adds, during which Ctrl-C waits.
_PIECE_VALUES = 1 << 18  # Of output.
_FEW_ROWS = 6  # As many as a tile is tall.
_FEW_WORK, _WEIGHT_COST = 3e5, 20  # Multiply-adds per row, before so few are worth their own way; and for one weight.
_FLOAT32_WORK = 4e6  # Multiply-adds. On fewer, float32 saves less than its error bounds cost.
_BLOCK_VALUES = 1 << 22  # Of the kernel, where they must be stored.


def _nan_if_vast(bounds: Floats) -> Floats:
    """Such a bound goes with values that may have overflowed float32. NaN is the only one that they cannot exceed."""
    return np.where(bounds < 1e30, bounds, np.nan)


@dataclass(eq=False)
class Expansion:
    kernel: Any
    sources: Any  # Their rows or, for a precomputed kernel, their column numbers.
    weights: sparse.csr_array  # A row per source and a column per output.
    balanced: bool  # Whether each column of weights sums to zero.
    given_directions: Floats | None = None  # For when the weights are too large to give `directions` accurately.

    def __post_init__(self) -> None:
        self._transform = explicit_features(self.kernel)
        self._sides: dict[Precision, tuple[Side, Any]] = {}
        self._swapped: dict[Precision, Side] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Expansion, tuple(getattr(self, field.name) for field in fields(self))

    @functools.cached_property
    def directions(self) -> Matrix:
        """For a kernel with explicit features: each output's w, as a row."""
        assert self._transform is not None
        if self.given_directions is not None:
            return self.given_directions
        return directions_of(self._transform(self.sources), self.weights, balanced=self.balanced)

    @functools.cached_property
    def _narrow_directions(self) -> tuple[Array, Matrix]:
        used = np.unique(self.directions.indices)
        w = narrowed(self.directions, used).T
        return used, w.toarray() if w.shape[0] * w.shape[1] <= _BLOCK_VALUES else w.tocsr()

    def _projections(self, features: Matrix) -> Floats:
        if not is_sparse(self.directions):
            return dots(features, self.directions)
        used, w = self._narrow_directions
        return dense(narrowed(features, used) @ w if is_sparse(features) else features[:, used] @ w[:-1])

    @functools.cached_property
    def _prepared(self) -> tuple[Evaluator, Any]:
        return evaluator_for(self.kernel, self.sources)

    @property
    def _is_product(self) -> bool:
        """Whether one matrix product gives the values, with no evaluator."""
        return self._transform is not None or self.kernel == PRECOMPUTED or not self.weights.shape[0]

    def gains_from_float32(self, rows: int) -> bool:
        if self._is_product or not self._prepared[0].has_float32:
            return False
        work = self.weights.shape[0] * self._prepared[0].cost
        if rows * work < _FLOAT32_WORK and work < _FEW_WORK:
            return False
        if rows <= _FEW_ROWS and work < 2 * _WEIGHT_COST * self.weights.nnz:
            return False  # The weights take longer than the kernel values, and a close call would read them twice.
        return self._has_moderate_weights

    @functools.cached_property
    def _has_moderate_weights(self) -> bool:
        return bool(1e-12 < np.abs(self.weights.data).max(initial=0) < 1e12)

    def map(self, X: Any, finish: Finish, threads: int, precision: Precision = np.float64) -> Array:
        """``finish`` of the values for all rows of X, computed a piece at a time."""
        (sources, outputs), count = self.weights.shape, row_count(X)
        size, work = _PIECE_VALUES // outputs, 0.0
        if self._is_product:
            size = min(size, _BLOCK_VALUES // (X.shape[1] if not is_sparse(X) else 256))
        else:
            evaluator = self._prepared[0]
            work, threads = count * sources * evaluator.cost, threads if evaluator.thread_safe else 1
            longest = (
                min(4096, int(_BLOCK_VALUES / evaluator.cost)) if evaluator.rows_on_demand else _BLOCK_VALUES // sources
            )
            size = min(size, longest, int(_PIECE_WORK / work * count))
            if work > THREAD_WORK:
                size = -(-count // (threads * -(-count // (threads * max(size, 1))))) + 63
                self._side(precision)  # Once, rather than by each thread.

        def piece(rows: slice) -> Array:
            return finish(*self._values(X if rows == slice(0, count) else take_rows(X, rows), precision))

        results = parallel_map(piece, cut(count, max(64, size // 64 * 64)), threads if work > THREAD_WORK else 1)
        return results[0] if len(results) == 1 else np.concatenate(results)

    def similarities(self, X: Any) -> Floats:
        """k(source, x), with a row for each row of X."""
        count = row_count(X)
        if self._transform is not None:
            return dots(self._transform(X), self._transform(self.sources))
        if self._is_product:
            return np.asarray(X[:, self.sources], np.float64) if self.kernel == PRECOMPUTED else np.empty((count, 0))
        evaluator = self._prepared[0]
        targets = evaluator.targets(evaluator.prepare(X), np.arange(count), np.float64)
        return evaluator.block(self._side(np.float64)[0], targets)[:, :count].T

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

    def _values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        count, (sources, outputs) = row_count(X), self.weights.shape
        error = np.zeros((1, count))
        if self._transform is not None:
            return np.ascontiguousarray(self._projections(self._transform(X)).T), error
        if self._is_product:
            return np.ascontiguousarray(self.weights.T @ self.similarities(X).T), error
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
    def _by_output(self) -> tuple[Matrix, Floats]:
        """The weights with a row per output, and each source's largest weight times its error factor."""
        (evaluator, data), weights = self._prepared, self.weights
        masses = abs(weights).max(axis=1).toarray().ravel() * evaluator.source_error(data, np.arange(weights.shape[0]))
        return weights.T.toarray() if weights.shape[1] <= 3 else weights.T.tocsr(), masses

    @functools.cached_property
    def _has_own_way_for_few(self) -> bool:
        evaluator, (sources, outputs) = self._prepared[0], self.weights.shape
        in_tiles = sources * max(evaluator.cost - 60, 0) if evaluator.swaps_sides else 0
        return bool(in_tiles + _WEIGHT_COST * self.weights.nnz * (outputs > 1) > _FEW_WORK)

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
        kernel, (weights, masses) = kernel.astype(np.float64), self._by_output
        error = np.zeros((1, index.size))
        with np.errstate(over="ignore", invalid="ignore"):  # Whoever finishes the values looks for an overflow.
            if precision is np.float32:
                error[0] = evaluator.target_error(new, index, precision) * ((np.abs(kernel) + evaluator.floor) @ masses)
            return np.ascontiguousarray(weights @ kernel.T), _nan_if_vast(error)
