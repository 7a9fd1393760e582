"""The seam between the solver and the arithmetic: everything that touches a kernel value is behind it."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.cpu.loops.kernel_rows import RowSource
from separatrix.engine.cpu.loops.sweeps import Sums, sweep_stored
from separatrix.engine.problem import Variables

Precision = type[np.float32] | type[np.float64]
FLOAT32_COEF = 3000.0  # Times the gradients' scale. Larger coefficients magnify float32's errors past mending.
ROUNDOFF: dict[Precision, float] = {np.float32: 2.0**-24, np.float64: 2.0**-53}
UNBOUNDED = 1e100  # A error factor that vouches for nothing. Infinity would turn into NaN beside a zero weight.
EMPTY_BLOCK = {precision: np.empty((0, 0), precision) for precision in ROUNDOFF}


class Side(NamedTuple):
    """Some rows, ready to be the sources or the targets of a block of kernel values."""

    rows: Any
    error_factor: Floats  # Each row's factor in the error bound of `Sums`.
    precision: Precision

    @property
    def size(self) -> int:
        return self.error_factor.size


def share_for_degree(degree: int) -> float:
    """`Evaluator.typical_share` for a power, which multiplies each rounding of its argument rather than adding more."""
    return min(Evaluator.typical_share * max(2 * degree - 1, 1), 0.5)


def new_block(rows: int, columns: int, precision: Precision, old: Array | None = None) -> Array:
    """Room for kernel values, with each row padded to whole panels and starting on a cache line."""
    width = -(-columns // 64) * 64
    if old is not None and old.size >= rows * width:
        return old.reshape(-1)[: rows * width].reshape(rows, width)
    spare = np.empty(rows * width + 16, precision)
    skip = (-spare.ctypes.data & 63) // spare.itemsize
    return spare[skip : skip + rows * width].reshape(rows, width)


def row_starts(block: Array) -> Ints:
    return np.arange(0, block.size, block.shape[1])


class Evaluator(ABC):
    """Computes one kernel's values between sources, which carry weights, and targets, which receive sums."""

    cost: float = 200.0  # Roughly the multiply-adds per value; it sizes tasks.
    worth_caching = True
    has_float32 = False
    rows_on_demand = False  # Whether it has a `row_source`.
    keeps_w = False  # Whether a sum over any number of sources costs one pass over the targets.
    is_explicit = False  # Whether its prepared data has ``features``, whose dot products are the kernel.
    is_given = False  # Whether the values are the user's own, and so may not be a kernel at all.
    centre: Floats | None = None  # The origin from which it measures explicit features.
    thread_safe = True
    definite = True
    swaps_sides = False  # Whether many targets cost no more to read again than many sources do.
    serves_pools = False
    size = 1.0  # Of a typical row's value with itself, where that is larger.
    typical_share = 0.01  # Of a worst-case bound, whose hundred or so roundings never all point one way.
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
        """What a plain sum of so many terms adds to the targets' error factors."""
        return 1.1 * ROUNDOFF[targets.precision] * terms

    def row_source(self, data: Any, index: Ints, targets: Side) -> tuple[RowSource, Floats] | None:
        """If compiled code can compute these rows' values with each other on demand: how, and the diagonal."""
        return None

    def rebalance(self, data: Any, row: Ints, v: Variables, negligible: float) -> float:
        """With a ``centre``: see `without_drift`."""
        return 0.0

    def pool_row_source(self, data: Any, index: Ints, precision: Precision) -> tuple[RowSource, Floats]:
        """Where `serves_pools`: like `row_source`, but with the rows as dense sources, to pick targets from."""
        raise NotImplementedError

    def by_values(self, data: Any) -> "tuple[Evaluator, Any]":
        """An evaluator whose error factors hold for sums of single kernel values, and the data as it reads them."""
        return self, data

    def passes(self, sources: int) -> int:
        """What a sum over so many sources costs each target, counted in kernel values."""
        return min(sources, 8) if self.keeps_w else sources

    def block(self, sources: Side, targets: Side) -> Array:
        out = new_block(sources.size, targets.size, sources.precision)
        out[:, targets.size :] = 0
        self.fill(sources, targets, out, row_starts(out))
        return out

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
