"""The forms of the loops' arguments."""

from typing import NamedTuple

from separatrix._types import Array, Floats, Ints

# How a Bernoulli column reads a number.
ABOVE_THRESHOLD, AS_GIVEN, ZERO_OR_ONE = range(3)
# The rows of a class's Gaussian tallies.
COUNT, ORIGIN, MEAN, SCATTER = range(4)


class SparseRows(NamedTuple):
    values: Floats
    columns: Array
    starts: Ints  # Row i is values[starts[i]:starts[i + 1]].
