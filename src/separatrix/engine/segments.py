"""Arrays that hold many problems end to end, so that one NumPy call serves them all."""

import numpy as np

from separatrix._types import Array, Ints


class Segments:
    """Cuts an array into consecutive pieces of these sizes. To be reduced, no piece may be empty.

    >>> pieces = Segments(np.array([2, 3]))
    >>> pieces.sum(np.array([1.0, 2, 3, 4, 5])).tolist(), pieces.spread(np.array([7, 9])).tolist()
    ([3.0, 12.0], [7, 7, 9, 9, 9])
    """

    def __init__(self, sizes: Ints) -> None:
        self.sizes, self.stops = sizes, sizes.cumsum()
        self.starts = self.stops - sizes

    @staticmethod
    def one(size: int) -> "Segments":
        return Segments(np.array([size]))

    def __len__(self) -> int:
        return self.sizes.size

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, dtype=np.int64 if values.dtype == bool else None)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self.starts)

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
