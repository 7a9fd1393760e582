"""The kernel values among one working set."""

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.engine.cpu.lines import Lines, Shelf, no_supplier
from separatrix.engine.cpu.pairs import pair_steps
from separatrix.engine.cpu.sweeps import Sums, sweep_stored
from separatrix.engine.evaluator import EMPTY_BLOCK, ROUNDOFF, Precision, new_block, row_starts
from separatrix.engine.gram import Gram
from separatrix.engine.problem import Variables
from separatrix.engine.symmetry import fill_square


class Block:
    """Lines come when first needed, from the shelf or an evaluator that can do that, and otherwise before any step."""

    def __init__(
        self, gram: Gram, rows: Ints, precision: Precision, shelf: Shelf | None = None, room: Array | None = None
    ) -> None:
        """``room`` is an earlier block's values, to be used again if they are enough."""
        self.gram, self.rows, self.precision = gram, rows, precision
        self.targets = gram.evaluator.targets(gram.data, rows, precision)
        supplied = gram.evaluator.supplier(gram.data, rows, self.targets)
        self._supplier, diagonal = supplied or (no_supplier(precision), np.empty(rows.size))
        start = np.full(rows.size + 64, -1)[: rows.size]  # When no variable can move, a padding lane is looked up.
        shelf = shelf or Shelf(EMPTY_BLOCK[precision], start.copy(), rows)
        self.lines = Lines(
            new_block(rows.size, rows.size, precision, room), start, diagonal, np.zeros(1, np.int64), shelf
        )
        self._ready = supplied is not None

    def claim(self, positions: Ints) -> Ints:
        """Where the caller must store these variables' lines."""
        values, start, _, filled, _ = self.lines
        first, stop = filled[0], filled[0] + positions.size
        values[first:stop, self.rows.size :] = 0
        at: Ints = np.arange(first, stop) * values.shape[1]
        start[positions] = at
        filled[0] = stop
        return at

    def pause_at(self, lines: int) -> None:
        """Make the pair steps return once so many lines are in use."""
        self._supplier = self._supplier._replace(allowance=lines)

    def complete(self) -> None:
        fill_square(self.gram, self.rows, self.lines.values)
        self.lines.start[:], self.lines.filled[0] = row_starts(self.lines.values), self.rows.size

    def _compute(self, positions: Ints) -> None:
        missing = positions[self.lines.start[positions] < 0]
        if missing.size:
            sources = self.gram.evaluator.sources(self.gram.data, self.rows[missing], self.precision)
            self.gram.evaluator.fill(sources, self.targets, self.lines.values, self.claim(missing))

    def pair_steps(self, part: Variables, goal: float, limit: int) -> tuple[int, bool]:
        if not self._ready:
            lines, shelf = self.lines, self.lines.shelf
            shelved, others = (shelf.start >= 0).nonzero()[0], (shelf.start < 0).nonzero()[0]
            self._compute(others)
            lines.diagonal[others] = lines.values.reshape(-1)[lines.start[others] + others]
            lines.diagonal[shelved] = shelf.values.reshape(-1)[(shelf.start + shelf.columns)[shelved]]
            self._ready = True
        return pair_steps(self.lines, self._supplier, part, goal, limit, ROUNDOFF[self.precision])

    def among(self, positions: Ints) -> Floats:
        self._compute(positions)
        values = self.lines.values
        return np.asarray(values[np.ix_(self.lines.start[positions] // values.shape[1], positions)], np.float64)

    def add(self, moved: Ints, weights: Floats, values: Floats, error: Floats) -> None:
        """Add the weighted lines of variables that have them to ``values``, and the error bound to ``error``."""
        evaluator = self.gram.evaluator
        doubt = evaluator.source_doubt(self.gram.data, self.rows[moved])
        sums = Sums(weights, doubt, self.targets.doubt, evaluator.floor, values, error)
        sweep_stored(self.lines.values, self.lines.start[moved], sums)
