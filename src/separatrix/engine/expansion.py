"""Evaluates a fitted model, sum_s weights[s, output] k(s, x), on new rows."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._threads import parallel_map
from separatrix._types import Array, Floats, Matrix
from separatrix.engine.cpu.sweeps import spread
from separatrix.engine.evaluator import ROUNDOFF, Evaluator, Precision, Side, new_block
from separatrix.engine.evaluators import PRECOMPUTED, centred, evaluator_for, explicit_features
from separatrix.engine.gram import THREAD_WORK, cut, source_chunks
from separatrix.engine.plain import row_count, take_rows
from separatrix.kernels.geometry import dense

# Takes values, a line per output with a column per row, and a bound on each row's error; gives one entry per row.
Finish = Callable[[Array, Floats], Array]

_BLOCK_BYTES = 1 << 18  # Kernel values between being computed and being used: they should stay in the L2 cache.
_PIECE_WORK = 4e9  # Multiply-adds, during which Ctrl-C waits.
_PIECE_VALUES = 1 << 18


class Expansion:
    """``weights`` has a row per source. ``balanced`` promises that each of its columns sums to zero."""

    def __init__(self, kernel: Any, sources: Any, weights: sparse.csr_array, *, balanced: bool) -> None:
        self.kernel, self.sources, self.weights, self.balanced = kernel, sources, weights, balanced
        self._transform = explicit_features(kernel)
        self._chunks: dict[Precision, list[tuple[Side, Any]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Expansion, balanced=self.balanced), (self.kernel, self.sources, self.weights)

    @functools.cached_property
    def directions(self) -> Matrix:
        """For a kernel with explicit features: each output's w, as a row."""
        assert self._transform is not None
        features = self._transform(self.sources)
        # Rounding leaves the weights' sum near zero, not at it, and a far origin would magnify that.
        return self.weights.T @ (centred(features)[0] if self.balanced and features.shape[0] else features)

    @functools.cached_property
    def _prepared(self) -> tuple[Evaluator, Any]:
        return evaluator_for(self.kernel, self.sources)

    @property
    def _is_product(self) -> bool:
        """Whether one matrix product gives the values, with no evaluator."""
        return self._transform is not None or self.kernel == PRECOMPUTED or not self.weights.shape[0]

    @property
    def has_float32(self) -> bool:
        if self._is_product or not self._prepared[0].has_float32:
            return False
        return bool(1e-12 < np.abs(self.weights.data).max(initial=0) < 1e12)

    def map(self, X: Any, finish: Finish, threads: int, precision: Precision = np.float64) -> Array:
        """``finish`` of the values for all rows of X, computed a piece at a time."""
        (sources, outputs), count = self.weights.shape, row_count(X)
        size, per_row = _PIECE_VALUES // outputs, 0.0
        if self._is_product:
            size = min(size, (1 << 22) // (sources if self.kernel == PRECOMPUTED else 256))
        else:
            evaluator = self._prepared[0]
            per_row, threads = sources * evaluator.cost, threads if evaluator.thread_safe else 1
            size = min(size, int(_PIECE_WORK / per_row), 128 if outputs > 1 and evaluator.cost < 400 else 1024)
            size = min(size, count // (2 * threads) + 63) if count * per_row > THREAD_WORK else size
            self._sources(precision)

        def piece(rows: slice) -> Array:
            return finish(*self._values(X if rows == slice(0, count) else take_rows(X, rows), precision))

        pieces = cut(count, max(64, size // 64 * 64))
        results = parallel_map(piece, pieces, threads if count * per_row > THREAD_WORK else 1)
        return results[0] if len(results) == 1 else np.concatenate(results)

    def _sources(self, precision: Precision) -> list[tuple[Side, Any]]:
        """The sources in chunks, each with its weights."""
        if precision not in self._chunks:
            (evaluator, data), (count, outputs) = self._prepared, self.weights.shape
            chunks = []
            for chunk in source_chunks(count, evaluator.cost) if outputs == 1 else cut(count, _BLOCK_BYTES // 512):
                side, weights = (
                    evaluator.sources(data, np.arange(chunk.start, chunk.stop), precision),
                    self.weights[chunk],
                )
                if outputs == 1:
                    chunks.append((side, weights.toarray().ravel()))
                    continue
                # One more output sums the magnitudes, which bound every output's error.
                masses = abs(weights).max(axis=1).toarray().reshape(-1, 1) * side.doubt[:, None]
                weights = sparse.hstack([weights, sparse.csr_array(masses)], format="csr")
                parts = (
                    weights.indptr.astype(np.int64),
                    weights.indices.astype(np.int64),
                    weights.data.astype(precision),
                )
                chunks.append((side, (*parts, float(masses.sum()))))
            self._chunks[precision] = chunks
        return self._chunks[precision]

    def _values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        count, outputs = row_count(X), self.weights.shape[1]
        error = np.zeros(count)
        if self._transform is not None:
            return np.ascontiguousarray(dense(self._transform(X) @ self.directions.T).T), error
        if self._is_product:
            columns = X[:, self.sources] if self.kernel == PRECOMPUTED else np.empty((count, 0))
            return np.ascontiguousarray(self.weights.T @ columns.T, np.float64), error
        evaluator = self._prepared[0]
        targets = evaluator.targets(evaluator.prepare(X), np.arange(count), precision)
        if outputs == 1:
            values = np.zeros(count)
            for side, weights in self._sources(precision):
                evaluator.add(side, weights, targets, values, error)
            return values[None], error
        out, block, whole_mass = (
            new_block(outputs + 1, count, precision),
            new_block(_BLOCK_BYTES // 512, count, precision),
            0.0,
        )
        out.fill(0)
        block[:, count:] = 0
        starts = np.arange(0, block.size, block.shape[1])
        for side, (indptr, indices, data, mass) in self._sources(precision):
            evaluator.fill(side, targets, block, starts[: side.size])
            spread(block, count, indptr, indices, data, out)
            whole_mass += mass
        doubt = targets.doubt + 1.1 * ROUNDOFF[precision] * self._longest_sum
        # The sum of magnitudes is rounded too.
        mass = out[outputs, :count].astype(np.float64) * (1 + 2 * ROUNDOFF[precision] * self.weights.shape[0])
        return out[:outputs], doubt * (mass + evaluator.floor * whole_mass)

    @functools.cached_property
    def _longest_sum(self) -> int:
        return int(np.bincount(self.weights.indices, minlength=1).max())
