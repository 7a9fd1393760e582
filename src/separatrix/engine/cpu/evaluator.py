"""An evaluator computes one kernel's values on the processor, each sum with a bound on its rounding error."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.certificate import noise_share
from separatrix.engine.cpu.loops.kernel_rows import RowSource
from separatrix.engine.cpu.loops.sweeps import Sums, sweep_stored
from separatrix.engine.problem import ROUNDOFF, Precision

EMPTY_BLOCK = {precision: np.empty((0, 0), precision) for precision in ROUNDOFF}


class Side(NamedTuple):
    """Some rows, ready to be the sources or the targets of a block of kernel values."""

    rows: Any
    error_factor: Floats  # Each row's factor in the error bound of `Sums`.
    precision: Precision

    @property
    def size(self) -> int:
        return self.error_factor.size


def padded(columns: int) -> int:
    """To whole panels."""
    return -(-columns // 64) * 64


def new_block(rows: int, columns: int, precision: Precision, old: Array | None = None) -> Array:
    """Room for kernel values, with each row padded to whole panels and starting on a cache line."""
    width = padded(columns)
    if old is not None and old.size >= rows * width:
        return old.reshape(-1)[: rows * width].reshape(rows, width)
    spare = np.empty(rows * width + 16, precision)
    skip = (-spare.ctypes.data & 63) // spare.itemsize
    return spare[skip : skip + rows * width].reshape(rows, width)


def row_starts(block: Array) -> Ints:
    return np.arange(0, block.size, block.shape[1])


class Evaluator(ABC):
    """Computes one kernel's values between sources, which carry weights, and targets, which receive sums."""

    method: str  # How it computes the values, in words.
    cost: float = 200.0  # Roughly the multiply-adds per value; it sizes tasks.
    worth_caching = True
    has_float32 = False
    rows_on_demand = False  # Whether it has a `row_source`.
    keeps_w = False  # Whether a sum over any number of sources costs one pass over the targets.
    thread_safe = True
    swaps_sides = False  # Whether many targets cost no more to read again than many sources do.
    serves_pools = False
    size = 1.0  # Of a typical row's value with itself, where that is larger.
    typical_share = noise_share()
    near_share = 1.0  # Of the values, about so many are computed in a sum. Below 1, it is `Local`.
    floor = 0.0  # See `Sums`.

    def prepare(self, X: Matrix) -> Any:
        """A whole matrix in the form that `sources` and `targets` pick rows from."""
        return X

    @abstractmethod
    def sources(self, data: Any, index: Ints, precision: Precision) -> Side: ...

    @abstractmethod
    def targets(self, data: Any, index: Ints, precision: Precision) -> Side: ...

    @abstractmethod
    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        """Store each source's values from its flat position ``at`` in ``out``, a `new_block`."""

    def source_error(self, data: Any, index: Ints) -> Floats:
        """The `Side.error_factor` that `sources` would give."""
        return np.ones(index.size)

    def target_error(self, data: Any, index: Ints, precision: Precision) -> Floats:
        """The `Side.error_factor` that `targets` would give."""
        return self.targets(data, index, precision).error_factor

    def summing_error(self, targets: Side, terms: int) -> Floats | float:
        """What a running sum of so many terms adds to the targets' error factors."""
        return 1.1 * ROUNDOFF[targets.precision] * terms

    def row_source(self, data: Any, index: Ints, targets: Side) -> tuple[RowSource, Floats] | None:
        """If compiled code can compute these rows' values with each other on demand: how, and the diagonal."""
        return None

    def pool_row_source(self, data: Any, index: Ints, precision: Precision) -> tuple[RowSource, Floats]:
        """Where `serves_pools`: like `row_source`, but with the rows as dense sources, to pick targets from."""
        raise NotImplementedError

    def by_values(self, data: Any) -> "tuple[Evaluator, Any]":
        """An evaluator whose error factors hold for sums of single kernel values, and the data as it reads them."""
        return self, data

    def passes(self, sources: int) -> int:
        """What a sum over so many sources costs each target, counted in kernel values."""
        return min(sources, 8) if self.keeps_w else math.ceil(sources * self.near_share)

    def block(self, sources: Side, targets: Side) -> Array:
        out = new_block(sources.size, targets.size, sources.precision)
        out[:, targets.size :] = 0
        self.fill(sources, targets, out, row_starts(out))
        return out

    def whole(self, data: Any, everyone: Ints) -> Floats:
        """The `block` among all the rows, in float64."""
        return self.block(self.sources(data, everyone, np.float64), self.targets(data, everyone, np.float64))

    def add(self, sources: Side, weights: Floats, targets: Side, values: Floats, error: Floats) -> None:
        """Add the sources' weighted kernel values to ``values``, and a bound on their error to ``error``."""
        block = self.block(sources, targets)
        sweep_stored(
            block,
            row_starts(block),
            Sums(weights, sources.error_factor, targets.error_factor, self.floor, values, error),
        )

    def combine(self, sources: Side, weights: Any, targets: Side) -> Array:
        """W'K for a CSR matrix W with a row per source, 32-bit indices and the sources' precision. Rows are padded."""
        return np.asarray(weights.T @ self.block(sources, targets))
