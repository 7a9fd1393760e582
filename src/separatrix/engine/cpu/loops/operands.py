"""Copies rows of the data into the layouts that the tile loops read: shifted, scaled and in the working precision."""

from typing import NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled, inlined
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import (
    REGISTER_BYTES,
    REGISTER_COUNT,
    fma,
    lanes,
    larger,
    load,
    peek,
    poke,
    store,
    total,
    transpose,
    zeros,
)

PANEL = 256 // REGISTER_BYTES  # Registers across one panel of targets: 64 rows in float32, 32 in float64.
STRIP = REGISTER_COUNT // 8  # Registers across the part of a panel whose sums for six sources stay in registers.


class Operand(NamedTuple):
    """Rows ready for the tile loops.

    Dense sources lie row after row. Dense targets lie in strips, each transposed, so that one load reads the same
    column of several rows. Sparse rows are in CSR form, on either side.
    """

    values: Array
    starts: Ints  # Empty for dense rows.
    columns: Array
    panels: Array  # Sparse targets with few columns also lie here, as whole panels with a row for every column.
    offsets: Array  # Each row's own term in the kernel's argument.
    rows: int
    width: int


@inlined
def aligned(size: int, like: Array) -> Array:
    """An uninitialised array that starts on a cache line, as a vector load that straddles two costs double."""
    spare = np.empty(size + 16, like.dtype)
    skip = (-np.int64(spare.ctypes.data) & 63) // spare.itemsize
    return spare[skip : skip + size]


@inlined
def _measured(X: Array, rows: Ints, first: int, stop: int, centre: Floats, scale: float, out: Array) -> None:
    """(X[rows[first:stop]] - centre) * scale, row after row. There are zeros for any past the last of ``rows``."""
    width, count = centre.size, max(min(stop, rows.size) - first, 0)
    for r in range(count):
        start = peek(rows, first + r) * width
        for k in range(width):
            poke(out, r * width + k, (peek(X, start + k) - peek(centre, k)) * scale)
    for k in range(count * width, (stop - first) * width):
        poke(out, k, 0.0)


@compiled
def dense_values(X: Array, rows: Ints, centre: Floats, scale: float, transposed: bool, like: Array) -> Array:
    """(X[rows] - centre) * scale in the precision of ``like``, with rows of zeros up to a whole strip."""
    width, strip, side = X.shape[1], lanes(like, STRIP), lanes(like, 1)
    count = (rows.size + strip - 1) // strip * strip
    # The last square of a strip may reach past its columns, into what is written later or never read.
    values, staged = aligned(count * width + side * strip, like), aligned(side * (width + 1), like)
    for first in range(0, count, side):
        _measured(X, rows, first, first + side, centre, scale, staged if transposed else values[first * width :])
        for k in range(0, width * transposed, side):
            transpose(staged, k, width, values, first // strip * strip * width + k * strip + first % strip, strip)
    return values[: count * width]


@borrowing
def copy_target(targets: Operand, t: int, out: Array, at: int) -> None:
    """Read one dense target back out of its strip."""
    strip = lanes(out, STRIP)
    start = t // strip * strip * targets.width + t % strip
    for k in range(targets.width):
        poke(out, at + k, peek(targets.values, start + k * strip))


@compiled
def sparse_values(
    data: Floats, indices: Array, indptr: Ints, rows: Ints, scale: float, like: Array
) -> tuple[Array, Ints, Array]:
    """The values times ``scale``, the row starts and the columns of some rows of a CSR matrix."""
    starts = np.empty(rows.size + 1, np.int64)
    starts[0] = 0
    for r in range(rows.size):
        starts[r + 1] = starts[r] + indptr[rows[r] + 1] - indptr[rows[r]]
    values, columns = np.empty(starts[rows.size], like.dtype), np.empty(starts[rows.size], np.int32)
    for r in range(rows.size):
        shift = indptr[rows[r]] - starts[r]
        for k in range(starts[r], starts[r + 1]):
            poke(values, k, peek(data, k + shift) * scale)
            poke(columns, k, peek(indices, k + shift))
    return values, starts, columns


@compiled
def spread_out(values: Array, starts: Ints, columns: Array, width: int) -> Array:
    """The `Operand.panels` of sparse rows."""
    count, step = starts.size - 1, lanes(values, PANEL)
    panels = aligned((count + step - 1) // step * step * width, values)
    for first in range(0, count, step):
        for column in range(width):
            store(panels, first * width + column * step, zeros(values, PANEL))
        for t in range(first, min(first + step, count)):
            for k in range(peek(starts, t), peek(starts, t + 1)):
                poke(panels, first * width + peek(columns, k) * step + t - first, peek(values, k))
    return panels


@compiled
def squared_distances(X: Array, centre: Floats) -> Floats:
    """From each row to the centre."""
    width, step = X.shape[1], lanes(centre, 1)
    squares, row, vectorised = np.empty(X.shape[0]), np.empty(width), width // step * step
    for r in range(squares.size):
        for k in range(vectorised):
            poke(row, k, peek(X, r * width + k))
        sums = zeros(row, 1)
        for k in range(0, vectorised, step):
            shifted = load(row, k, 1) - load(centre, k, 1)
            sums = fma(shifted, shifted, sums)
        square = total(sums)
        for k in range(vectorised, width):
            rest = peek(X, r * width + k) - peek(centre, k)
            square += rest * rest
        squares[r] = square
    return squares


@compiled
def on_grid(X: Array, origin: Floats, step: float, reach: int, out: Array) -> tuple[Floats, Floats]:
    """Round (X - origin) / step into the 16-bit integers ``out``, to at most ``reach`` either way.

    Returns the squared length of each rounded row, and of what rounding took from it, both in steps.
    """
    (count, width), part = X.shape, lanes(origin, 2)
    squares, misses, padded = np.empty(count), np.empty(count), (width + part - 1) // part * part
    row, rounder = np.empty(padded), 1.5 * 2.0**52
    for k in range(width, padded):
        row[k] = 0.0
    for r in range(count):
        for k in range(width):
            poke(row, k, (peek(X, r * width + k) - peek(origin, k)) * (1 / step))
        square, miss = zeros(row, 2), zeros(row, 2)
        for k in range(0, padded, part):
            exact = load(row, k, 2)
            integer = larger(0.0 - larger(rounder - (exact + rounder), -reach), -reach)
            square, miss = fma(integer, integer, square), fma(exact - integer, exact - integer, miss)
            store(row, k, integer)
        for k in range(width):
            poke(out, r * out.shape[1] + k, np.int32(peek(row, k)))
        squares[r], misses[r] = total(square), total(miss)
    return squares, misses


@compiled
def sparse_squares(data: Floats, indptr: Ints) -> Floats:
    """Each CSR row's squared length."""
    squares = np.empty(indptr.size - 1)
    for r in range(squares.size):
        square = 0.0
        for k in range(indptr[r], indptr[r + 1]):
            square += peek(data, k) * peek(data, k)
        squares[r] = square
    return squares


@compiled
def nonzeros(X: Array) -> tuple[Floats, Array, Ints]:
    """The data, indices and row starts of a dense matrix's CSR form."""
    count, width = X.shape
    size = 0
    for k in range(count * width):
        size += peek(X, k) != 0
    data, indices = np.empty(size + 1), np.empty(size + 1, np.int32)
    indptr = np.empty(count + 1, np.int64)
    indptr[0] = at = 0
    for r in range(count):
        for k in range(width):
            # Writing every cell, and moving on only after a non-zero, spares an unpredictable branch.
            value = peek(X, r * width + k)
            poke(data, at, value)
            poke(indices, at, k)
            at += value != 0
        indptr[r + 1] = at
    return data[:size], indices[:size], indptr
