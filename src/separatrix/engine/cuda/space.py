"""A training set's kernel matrix on the device, held as far as the budget allows.

If the whole matrix fits, it is built once and every problem reads it. If not, problems take turns with matrices of
their own. A problem too large even for that computes the kernel rows of the variables that move, a tile at a time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from separatrix._progress import Watch
from separatrix._types import Floats, Ints
from separatrix.engine.backend import Sum
from separatrix.engine.bursts import Burst, Taken
from separatrix.engine.cuda import stored
from separatrix.engine.cuda.batch import Batch, new_problems, slots_for
from separatrix.engine.cuda.device import Budget, DeviceArray, cupy
from separatrix.engine.cuda.formula import tiles
from separatrix.engine.cuda.formulas import formula_for
from separatrix.engine.cuda.rows import Resident
from separatrix.engine.cuda.stored import Place, stride_of, values_for


def distinct(row: Ints, count: int) -> tuple[Ints, Ints]:
    """Each of ``row`` once, with neighbours still together, and where each went. All are below ``count``."""
    last, position = np.empty(count, np.int64), np.arange(row.size)
    last[row] = position
    once = row[last[row] == position]
    last[once] = position[: once.size]
    return once, last[row]


class Space:
    def __init__(self, kernel: Any, X: Resident, centre_on: Ints | None, watch: Watch) -> None:
        self.count, self._watch = X.shape[0], watch
        self.formula, self._rows = formula_for(kernel, X, Budget.now(), centre_on)
        with np.errstate(over="ignore", invalid="ignore"):
            self.sizes = self.formula.sizes(self._rows)
        self._budget = Budget.now()
        self._shared: tuple[DeviceArray, Ints] | None = None  # The matrix, and each row's kernel row in it.

    def holds(self, rows: int) -> bool:
        """Whether a problem over so many rows has a stored matrix."""
        return values_for(min(rows, self.count)) <= self._budget.stored

    def _take(self, row: Ints) -> Any:
        return self._rows[cupy().asarray(row)]

    def _room(self, values: int) -> DeviceArray | None:
        """Free memory may be in pieces, or taken meanwhile by another process. The budget then shrinks."""
        try:
            return cupy().empty(values, np.float64)
        except cupy().cuda.memory.OutOfMemoryError:
            self._budget = self._budget._replace(stored=values // 2)
            return None

    def _share(self, wanted: Sequence[Ints]) -> tuple[DeviceArray, Ints] | None:
        """The whole matrix, if it fits. Rows are put in the order ``wanted``, so that a class's values lie together."""
        if self._shared is None and self.holds(self.count):
            if (matrix := self._room(values_for(self.count))) is None:
                return None
            row_of, order = np.full(self.count, -1), np.empty(0, np.int64)
            for row in (*wanted, np.arange(self.count)):
                if (fresh := row[row_of[row] < 0]).size:
                    order = np.concatenate([order, distinct(fresh, self.count)[0]])
                    row_of[order] = np.arange(order.size)
            stored.store(self.formula, self._take(order), matrix, self._budget)
            self._shared = matrix, row_of
        return self._shared

    def block(self, sources: Ints, targets: Ints) -> Floats:
        """The values between some rows, on the host."""
        values, left, right = np.empty((sources.size, targets.size)), self._take(sources), self._take(targets)
        for run, span in tiles(sources.size, targets.size, self._budget.tile):
            values[run, span] = self.formula.values(left[run], right[span]).get()
        return values

    def sums(self, requests: Sequence[Sum]) -> list[Floats]:
        if any(each.sources.size for each in requests) and (shared := self._share([each.targets for each in requests])):
            return stored.sums(requests, *shared)
        return [self._tiled_sums(*each) for each in requests]

    def _tiled_sums(self, targets: Ints, sources: Ints, weights: Floats) -> Floats:
        if not sources.size:
            return np.zeros(targets.size)
        values = cupy().zeros(targets.size, np.float64)
        self.formula.add(self._take(sources), cupy().asarray(weights), self._take(targets), values, self._budget)
        return np.asarray(values.get())

    def descend(self, bursts: Sequence[Burst]) -> list[Taken]:
        if shared := self._share([burst.row for burst in bursts]):
            places = [Place(0, stride_of(self.count), shared[1][burst.row]) for burst in bursts]
            return stored.descend(bursts, shared[0], places, self._budget, self._watch)
        outcomes: list[Taken] = []
        own_rows = [distinct(burst.row, self.count) for burst in bursts]
        while (done := len(outcomes)) < len(bursts):
            ends = np.cumsum([values_for(row.size) for row, _ in own_rows[done:]])
            if not (fitting := int(np.searchsorted(ends, self._budget.stored, side="right"))):
                outcomes += self._descend_in_tiles(bursts[done], *own_rows[done])
            else:
                wave = slice(done, done + fitting)
                outcomes += self._descend_apart(bursts[wave], own_rows[wave], int(ends[fitting - 1]))
        return outcomes

    def _descend_apart(self, bursts: Sequence[Burst], rows: Sequence[tuple[Ints, Ints]], values: int) -> list[Taken]:
        """Each with a matrix of its own. Without the room, nothing is done."""
        if (matrices := self._room(values)) is None:
            return []
        places, base = [], 0
        for row, own in rows:
            stored.store(self.formula, self._take(row), matrices[base:], self._budget)
            places.append(Place(base, stride_of(row.size), own))
            base += values_for(row.size)
        return stored.descend(bursts, matrices, places, self._budget, self._watch)

    def _descend_in_tiles(self, burst: Burst, row: Ints, places: Ints) -> list[Taken]:
        xp, rows, formula = cupy(), self._take(row), self.formula
        batch = Batch([burst], new_problems([places.size]), xp.asarray(places), slots_for([burst], self._budget))

        def advance() -> None:
            batch.choose()
            chosen = rows[batch.places[xp.maximum(batch.working_sets, 0)]]  # An empty slot's values are never read.
            batch.smo_steps(formula.values(chosen, chosen))
            batch.look()
            if moved := int(batch.seen["moved"][0]):
                change = xp.zeros(row.size, np.float64)
                formula.add(rows[batch.moved_rows[:moved]], batch.drops[:moved], rows, change, self._budget)
                batch.neg_gradient += change[batch.places]

        return batch.run(advance, self._watch)
