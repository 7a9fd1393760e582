"""Finds the winner among many linear classes without scoring most pairs: a class that wins all its pairs has won."""

from typing import NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import peek, poke
from separatrix.engine.cpu.loops.votes import UNSURE


class Columns(NamedTuple):
    """Every pair's w, column by column: dense for the columns that many pairs use, and in CSC form for the rest."""

    dense: Floats  # A row for each such column.
    place: Ints  # Each column's row in ``dense``, or -1.
    starts: Ints
    pairs: Array
    values: Floats
    largest: Floats  # Each column's largest size.


@borrowing
def _lead(first: int, second: int, classes: int, partial: Floats, w: Columns, at: Ints, cells: Floats) -> float:
    """The decision value of two classes, positive for ``first``. ``partial`` has all but the dense columns' terms."""
    low, high = min(first, second), max(first, second)
    pair = low * (2 * classes - low - 3) // 2 + high - 1
    value: float = peek(partial, pair)
    for k in range(at.size):
        value += peek(cells, k) * peek(w.dense, peek(at, k) + pair)
    return value if first < second else -value


@compiled
def knockout(cells: Floats, columns: Array, starts: Ints, w: Columns, intercept: Floats, classes: int) -> Ints:
    """For each CSR row, the class with the most votes, or `UNSURE` if another order of summing could change that."""
    winners, partial, votes = np.empty(starts.size - 1, np.int64), np.empty(intercept.size), np.empty(classes, np.int64)
    at, common = np.empty(len(w.dense), np.int64), np.empty(len(w.dense))
    for row in range(winners.size):
        for pair in range(intercept.size):
            poke(partial, pair, peek(intercept, pair))
        count, size = 0, 0.0
        for k in range(starts[row], starts[row + 1]):
            column, cell = columns[k], cells[k]
            size += abs(cell) * w.largest[column]
            if w.place[column] >= 0:
                at[count], common[count], count = w.place[column] * intercept.size, cell, count + 1
            for e in range(w.starts[column], w.starts[column + 1]):
                poke(partial, peek(w.pairs, e), peek(partial, peek(w.pairs, e)) + cell * peek(w.values, e))
        # A value this small has an intercept no larger than its terms, so it covers that rounding too.
        noise, own_at, own_cells = 1e-15 * (starts[row + 1] - starts[row] + 2) * size, at[:count], common[:count]
        best, is_clear = 0, size < 1e300
        for rival in range(1, classes):
            best = best if _lead(best, rival, classes, partial, w, own_at, own_cells) > 0 else rival
        is_unbeaten = True
        for rival in range(classes):
            is_unbeaten &= rival == best or _lead(best, rival, classes, partial, w, own_at, own_cells) > noise
        if not is_unbeaten:
            for k in range(count):
                for pair in range(intercept.size):
                    poke(partial, pair, peek(partial, pair) + common[k] * peek(w.dense, at[k] + pair))
            pair = best = 0
            for first in range(classes):
                votes[first] = 0
            for first in range(classes):
                for second in range(first + 1, classes):
                    votes[first if partial[pair] > 0 else second] += 1
                    is_clear, pair = is_clear & (abs(partial[pair]) > noise), pair + 1
                best = first if votes[first] > votes[best] else best
        winners[row] = best if is_clear else UNSURE
    return winners
