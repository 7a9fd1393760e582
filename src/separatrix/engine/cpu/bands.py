"""A band is some rows that many small problems draw on. One band, or two joined, make the pool of a batch."""

from typing import NamedTuple, Self

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.engine.cpu.evaluator import EMPTY_BLOCK, ROUNDOFF, Precision, new_block, row_starts
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.loops.batches import Pool, smo_steps_for
from separatrix.engine.cpu.loops.calls import Callee
from separatrix.engine.cpu.loops.kernel_rows import RowSource, no_row_source
from separatrix.engine.cpu.loops.sweeps import mirror
from separatrix.engine.cpu.symmetry import fill_square


class Pools(NamedTuple):
    rows: Ints  # One band's first and, unless it is the same, the other's last.
    working: Pool
    exact: Pool | None = None  # If the working one is in float32.


def _pool(gram: Gram, rows: Ints, matrix: Array, row_source: RowSource, diagonal: Floats, steps: Callee) -> Pool:
    evaluator, precision = gram.evaluator, matrix.dtype.type
    cached = row_starts(matrix) if matrix.size else np.full(rows.size, -1)
    error_factors = evaluator.source_error(gram.data, rows), evaluator.target_error(gram.data, rows, precision)
    return Pool(matrix, cached, row_source, diagonal, *error_factors, evaluator.floor, ROUNDOFF[precision], steps)


class Band:
    """Each problem computes the kernel rows that it needs, which suits narrow rows."""

    def __init__(self, gram: Gram, rows: Ints, precision: Precision) -> None:
        self.gram, self.rows, self.precision = gram, rows, precision

    def pools(self, other: Self) -> Pools:
        gram, steps = self.gram, smo_steps_for(np.dtype(self.precision))
        rows = self.rows if other is self else np.concatenate([self.rows, other.rows])

        def pool(precision: Precision) -> Pool:
            on_demand = gram.evaluator.pool_row_source(gram.data, rows, precision)
            return _pool(gram, rows, EMPTY_BLOCK[precision], *on_demand, steps)

        return Pools(rows, pool(self.precision), pool(np.float64) if self.precision is np.float32 else None)


class StoredBand(Band):
    """Every kernel value is computed, in float64, but only once: those within a band serve all its batches."""

    def __init__(self, gram: Gram, rows: Ints) -> None:
        super().__init__(gram, rows, np.float64)
        self._own = new_block(rows.size, rows.size, np.float64)
        fill_square(gram, rows, self._own)

    def pools(self, other: Self) -> Pools:
        matrix, rows = (self._own, self.rows) if other is self else self._joined(other)
        unused, steps = no_row_source(np.float64), smo_steps_for(matrix.dtype)
        return Pools(rows, _pool(self.gram, rows, matrix, unused, matrix.diagonal().copy(), steps))

    def _joined(self, other: Self) -> tuple[Array, Ints]:
        evaluator, data, (count, shift) = self.gram.evaluator, self.gram.data, self._own.shape
        rows = np.concatenate([np.resize(self.rows, shift), other.rows])  # The padding is never read.
        matrix = new_block(rows.size, rows.size, np.float64)
        matrix[:count, :shift], matrix[shift:, shift:] = self._own, other._own
        sides = evaluator.sources(data, self.rows, np.float64), evaluator.targets(data, other.rows, np.float64)
        evaluator.fill(*sides, matrix, row_starts(matrix)[:count] + shift)
        mirror(matrix, 0, shift, shift, rows.size)
        return matrix, rows
