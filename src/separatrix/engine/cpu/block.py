"""The kernel values among one working set."""

import numpy as np

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import MOST_TAGGED
from separatrix.engine import costs
from separatrix.engine.cpu.evaluator import EMPTY_BLOCK, Side, new_block, row_starts
from separatrix.engine.cpu.gram import CpuGram
from separatrix.engine.cpu.loops.kernel_rows import KernelRows, RowCache, no_row_source
from separatrix.engine.cpu.loops.smo import smo_steps
from separatrix.engine.cpu.loops.sweeps import Sums, gather, sweep_stored
from separatrix.engine.cpu.symmetry import fill_square
from separatrix.engine.problem import ROUNDOFF, Precision, Variables


class Block:
    """Kernel rows come on demand, from the row cache or an evaluator that can do that, or else before any step."""

    def __init__(
        self, gram: CpuGram, rows: Ints, precision: Precision, cache: RowCache | None = None, room: Array | None = None
    ) -> None:
        """``room`` is an earlier block's values, to be used again if they are enough."""
        assert rows.size <= MOST_TAGGED, "SMO could not tell so many variables apart."
        self.gram, self.rows, self.precision = gram, rows, precision
        self._targets: Side | None = None
        is_cached = cache is not None and cache.start.min() >= 0
        on_demand = None if is_cached else gram.evaluator.row_source(gram.data, rows, self.targets)
        self._row_source, diagonal = on_demand or (no_row_source(np.dtype(precision)), np.empty(rows.size))
        start = np.full(rows.size, -1)
        cache = cache or RowCache(EMPTY_BLOCK[precision], start.copy(), rows)
        self.kernel_rows = KernelRows(
            new_block(rows.size, rows.size, precision, room), start, diagonal, np.zeros(1, np.int64), cache
        )
        self._ready = on_demand is not None

    @property
    def targets(self) -> Side:
        self._targets = self._targets or self.gram.evaluator.targets(self.gram.data, self.rows, self.precision)
        return self._targets

    def claim(self, positions: Ints) -> Ints:
        """Where the caller must store these variables' kernel rows."""
        values, start, _, filled, _ = self.kernel_rows
        first, stop = filled[0], filled[0] + positions.size
        values[first:stop, self.rows.size :] = 0
        at: Ints = np.arange(first, stop) * values.shape[1]
        start[positions] = at
        filled[0] = stop
        return at

    def pick(self, positions: Ints) -> None:
        """Copy these kernel rows from the row cache on all threads, where SMO would do so on one."""
        values, cache = self.kernel_rows.values, self.kernel_rows.cache
        slots, at = cache.start[positions] // cache.values.shape[1], self.claim(positions)
        work = positions.size * self.rows.size * costs.GATHER_COST
        self.gram.map(
            lambda some: gather(cache.values, slots[some], cache.columns, values, at[some]), cut(at.size, 256), work
        )

    def pause_at(self, kernel_rows: int) -> None:
        """Make the SMO steps return once so many kernel rows are in use."""
        self._row_source = self._row_source._replace(allowance=kernel_rows)

    def complete(self) -> None:
        fill_square(self.gram, self.rows, self.kernel_rows.values)
        self.kernel_rows.start[:], self.kernel_rows.filled[0] = row_starts(self.kernel_rows.values), self.rows.size

    def _compute(self, positions: Ints) -> None:
        missing = positions[self.kernel_rows.start[positions] < 0]
        if missing.size:
            sources = self.gram.evaluator.sources(self.gram.data, self.rows[missing], self.precision)
            self.gram.evaluator.fill(sources, self.targets, self.kernel_rows.values, self.claim(missing))

    def smo_steps(self, part: Variables, goal: float, limit: int) -> tuple[int, bool]:
        if not self._ready:
            kernel_rows, cache = self.kernel_rows, self.kernel_rows.cache
            cached, others = (cache.start >= 0).nonzero()[0], (cache.start < 0).nonzero()[0]
            self._compute(others)
            kernel_rows.diagonal[others] = kernel_rows.values.reshape(-1)[kernel_rows.start[others] + others]
            kernel_rows.diagonal[cached] = cache.values.reshape(-1)[(cache.start + cache.columns)[cached]]
            self._ready = True
        return smo_steps(self.kernel_rows, self._row_source, part, goal, limit, ROUNDOFF[self.precision])

    def among(self, positions: Ints) -> Floats:
        self._compute(positions)
        values = self.kernel_rows.values
        return np.asarray(values[np.ix_(self.kernel_rows.start[positions] // values.shape[1], positions)], np.float64)

    def add(self, moved: Ints, weights: Floats, values: Floats, error: Floats) -> None:
        """Add the weighted kernel rows of variables that have them to ``values``, and the error bound to ``error``."""
        evaluator = self.gram.evaluator
        error_factor = evaluator.source_error(self.gram.data, self.rows[moved])
        sums = Sums(weights, error_factor, self.targets.error_factor, evaluator.floor, values, error)
        sweep_stored(self.kernel_rows.values, self.kernel_rows.start[moved], sums)
