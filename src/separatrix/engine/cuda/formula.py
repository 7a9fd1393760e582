"""Kernel values on the device, in float64: a tile of products or distances, and the formula that finishes it."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from separatrix._rows import cut
from separatrix._types import Floats
from separatrix.engine.cuda.device import Budget, DeviceArray, launch_over, paced
from separatrix.engine.cuda.rows import Resident

Rows = Any  # What a formula's `prepare` gives. It has a length and ``squares``, and takes slices and device indices.

MOST_SOURCES = 2048  # In one tile.
_LAST_ROUNDINGS = 100  # For the formula itself and for a long sum.


class Shape(enum.IntEnum):
    """As in values.cu."""

    AS_IT_IS = 0
    DECAY = 1
    DECAY_FROM_PRODUCT = 2
    POWER = 3
    TANH = 4


def tiles(sources: int, targets: int, most: int) -> Iterator[tuple[slice, slice]]:
    """Runs of sources and of targets that cover all pairs, with at most so many in each tile."""
    height = max(1, min(sources, MOST_SOURCES, int(most**0.5)))
    return paced((run, span) for run in cut(sources, height) for span in cut(targets, most // height // 32 * 32))


class Formula(ABC):
    shape, degree, gamma, coef0 = Shape.AS_IT_IS, 0, 0.0, 0.0
    width = 0  # The columns of its rows, where it has any.
    keeps_sparse = False  # Whether its rows are CSR on the device.
    centre: Floats | None = None  # From which dense rows, or far columns of sparse ones, are measured.
    roundings = float(_LAST_ROUNDINGS)  # A value's error is about this many, times the `sizes` of its two rows.

    @abstractmethod
    def prepare(self, X: Resident) -> Rows: ...

    @abstractmethod
    def raw(self, sources: Rows, targets: Rows) -> DeviceArray:
        """A new tile, with a row for each of at most `MOST_SOURCES` sources, still to be given its ``shape``."""

    @abstractmethod
    def sizes(self, rows: Rows) -> Floats:
        """Two rows' kernel value is at most the product of their sizes."""

    def unfinished(self, sources: Rows, targets: Rows) -> tuple[Any, ...]:
        """The first arguments of each kernel in values.cu that takes a `raw` tile."""
        terms = self.shape, self.degree, self.gamma, self.coef0
        return self.raw(sources, targets), len(sources), len(targets), *terms, sources.squares, targets.squares

    def values(self, sources: Rows, targets: Rows) -> DeviceArray:
        arguments = self.unfinished(sources, targets)
        if self.shape != Shape.AS_IT_IS:
            launch_over("finish_tile", len(targets), *arguments, times=-(-len(sources) // 4))
        return arguments[0]

    def add(self, sources: Rows, weights: DeviceArray, targets: Rows, sums: DeviceArray, budget: Budget) -> None:
        """Add the sources' weighted values to each target's sum."""
        for run, span in tiles(len(sources), len(targets), budget.tile):
            arguments = *self.unfinished(sources[run], targets[span]), weights[run], sums[span]
            launch_over("add_tile", span.stop - span.start, *arguments)
            del arguments  # The next tile takes this one's memory.
