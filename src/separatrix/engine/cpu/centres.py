"""`Centres` on the compiled tiles."""

from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.centres import Centres
from separatrix.engine.cpu.evaluator import Side
from separatrix.engine.cpu.evaluators import evaluator_for
from separatrix.engine.problem import Precision


class CpuCentres(Centres):
    def __init__(self, kernel: Any, rows: Matrix) -> None:
        super().__init__(kernel, rows)
        evaluator, data = evaluator_for(kernel, rows)
        self._evaluator, self._data = evaluator.by_values(data)  # Streamed rows do not come with their neighbours.
        self.has_float32, self.thread_safe = evaluator.has_float32, evaluator.thread_safe
        self._sides: dict[tuple[Precision, bool], Side] = {}

    @property
    def piece_rows(self) -> int:
        evaluator = self._evaluator
        stored = evaluator.cost if evaluator.rows_on_demand else self.count
        rows = min(8192, costs.BLOCK_VALUES / stored, costs.PIECE_WORK / (self.count * evaluator.cost))
        return max(64, int(rows) // 64 * 64)

    def block(self, X: Matrix, which: Ints, precision: Precision) -> Array:
        sources = self._evaluator.sources(self._data, which, precision)
        return self._evaluator.block(sources, self._side_of(X, precision, as_targets=True))[:, : X.shape[0]]

    def values(self, X: Matrix, weights: sparse.csr_array, precision: Precision) -> Floats:
        sources, targets = self._own_side(precision, as_targets=False), self._side_of(X, precision, as_targets=True)
        return self._weighted(sources, weights.toarray() if weights.shape[1] == 1 else weights, targets)

    def sums(self, X: Matrix, weights: Floats, precision: Precision) -> Floats:
        sources, targets = self._side_of(X, precision, as_targets=False), self._own_side(precision, as_targets=True)
        return self._weighted(sources, weights.T if len(weights) == 1 else sparse.csr_array(weights.T), targets)

    def _own_side(self, precision: Precision, *, as_targets: bool) -> Side:
        if (precision, as_targets) not in self._sides:
            pack = self._evaluator.targets if as_targets else self._evaluator.sources
            self._sides[precision, as_targets] = pack(self._data, np.arange(self.count), precision)
        return self._sides[precision, as_targets]

    def _side_of(self, X: Matrix, precision: Precision, *, as_targets: bool) -> Side:
        pack = self._evaluator.targets if as_targets else self._evaluator.sources
        return pack(self._evaluator.prepare(X), np.arange(X.shape[0]), precision)

    def _weighted(self, sources: Side, weights: Matrix, targets: Side) -> Floats:
        """``weights`` has a row per source. It is one dense column, or else CSR."""
        if isinstance(weights, np.ndarray):
            values, error = np.zeros((2, targets.size))
            self._evaluator.add(sources, weights.ravel(), targets, values, error)
            return np.asarray(values[None])
        parts = weights.data.astype(sources.precision), *(a.astype(np.int32) for a in (weights.indices, weights.indptr))
        out = self._evaluator.combine(sources, sparse.csr_array(parts, shape=weights.shape), targets)
        return out[:, : targets.size].astype(np.float64)
