"""Arrays that hold many problems end to end, so that one NumPy call serves them all."""

import functools

import numpy as np

from separatrix._types import Array, Floats, Ints


class Segments:
    """Cuts an array into consecutive pieces of these sizes. To be reduced, no piece may be empty.

    >>> pieces = Segments(np.array([2, 3]))
    >>> pieces.sum(np.array([1.0, 2, 3, 4, 5])).tolist(), pieces.spread(np.array([7, 9])).tolist()
    ([3.0, 12.0], [7, 7, 9, 9, 9])
    """

    def __init__(self, sizes: Ints) -> None:
        self.sizes, self.stops = sizes, np.add.accumulate(sizes)
        self.starts = self.stops - sizes
        self.longest: int = sizes.item(sizes.argmax()) if sizes.size else 0

    @staticmethod
    @functools.lru_cache(64)
    def of(*sizes: int) -> "Segments":
        """Shared between callers, so its arrays must not be changed."""
        return Segments(np.array(sizes))

    def __len__(self) -> int:
        return self.sizes.size

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, dtype=np.int64 if values.dtype.kind == "b" else None)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self.starts)

    def sum_before(self, values: Floats) -> Floats:
        """At each place, the sum of its piece's earlier values. No piece's roundings reach another."""
        if len(self) <= 2:
            sums = np.zeros(values.size)
            for span in self.slices():
                np.add.accumulate(values[span][:-1], out=sums[span][1:])
            return sums
        table = np.zeros((len(self), self.longest + 1))
        places = self.counting_from(np.arange(0, table.size, table.shape[1]))
        table.put(places + 1, values)
        return np.add.accumulate(table, axis=1).take(places)

    def spread(self, each: Array) -> Array:
        """Each piece's value at each of its places."""
        return each.repeat(self.sizes)

    def slices(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), self.stops.tolist()))

    def among(self, places: Ints) -> "Segments":
        """How some places, in rising order, fall into the pieces."""
        return Segments(places.searchsorted(self.stops) - places.searchsorted(self.starts))

    def counting_from(self, first: Ints) -> Ints:
        """Consecutive numbers in each piece, from its own ``first``."""
        return np.asarray(np.arange(self.stops[-1]) + self.spread(first - self.starts))

    def take(self, pieces: Ints) -> tuple["Segments", Ints]:
        """Some pieces, in any order and as often as they are named, and the places that they cover."""
        taken = Segments(self.sizes[pieces])
        return taken, taken.counting_from(self.starts[pieces])
