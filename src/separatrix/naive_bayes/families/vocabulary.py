"""Counts by value, where the values are whatever the rows happened to hold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from separatrix._types import Array, Floats
from separatrix.naive_bayes.families.base import Family, added
from separatrix.tables.column import level_order, objects


@dataclass(frozen=True, eq=False)
class Vocabulary(Family):
    values: Array  # Sorted, and each with a positive count, so the same rows give the same table however they came.
    counts: Floats

    tallies = ("counts",)

    @classmethod
    def of_seen(cls, values: Array, counts: Floats) -> Self:
        seen, cells = np.flatnonzero(counts.any(axis=0)).tolist(), values.tolist()
        seen.sort(key=lambda position: level_order(cells[position]))
        return cls(values[seen], counts[:, seen])

    def combine(self, other: Self, sign: int) -> Self:
        position_of = {value: position for position, value in enumerate(self.values.tolist())}
        positions = [position_of.setdefault(value, len(position_of)) for value in other.values.tolist()]
        counts = np.pad(self.counts, [(0, 0), (0, len(position_of) - len(self.values))])
        counts[:, positions] = added(counts[:, positions], other.counts, sign)
        if sign > 0 and len(position_of) == len(self.values):
            return type(self)(self.values, counts)
        return self.of_seen(objects(position_of), counts)

    def tally_width(self, columns: int) -> int:
        if columns != 1 or self.values.ndim != 1 or len(set(self.values.tolist())) != len(self.values):
            raise ValueError("its categories or words are not distinct")
        return len(self.values)
