"""How the compiled loops read rows: measured from a centre, as steps on a grid, or sparse and where they lie."""

import math
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._vectors import REGISTER_BYTES
from separatrix.engine.cpu.evaluator import EMPTY_BLOCK, new_block
from separatrix.engine.cpu.loops.operands import (
    STRIP,
    dense_values,
    nonzeros,
    on_grid,
    sparse_squares,
    sparse_values,
    spread_out,
    squared_distances,
)
from separatrix.engine.cpu.loops.tiles import COLUMNS_AT_ONCE
from separatrix.engine.problem import Precision
from separatrix.engine.rows import (
    MANY_COLUMNS,
    centre_of,
    dense_rows,
    far_columns,
    narrowed,
    read_only,
    shifted,
    sparse_width,
)
from separatrix.kernels.geometry import is_sparse

_REACH = 2047  # Steps from a grid's centre. A run of products then fits 32 bits.
MOST_SLIP = 4.0  # Roundings by which a row may miss its grid, as 1/255 has no exact float.
_NO_STARTS, _NO_COLUMNS = np.empty(0, np.int64), np.empty(0, np.int32)

Packed = tuple[Array, Ints, Array, Array, int]  # The values, starts, columns, panels and width of an `Operand`.


def grid_step(X: Matrix) -> float | None:
    """The only spacing that a few of the rows allow, if they allow a usable one."""
    rows = dense_rows(X[:: max(1, X.shape[0] // 16)][:, :: max(1, X.shape[1] // 512)]).astype(np.float64)
    offsets = np.sort(np.abs(rows - rows[0]), axis=None)
    widest, gaps = float(offsets[-1]), np.diff(offsets)
    gaps = gaps[gaps > widest * 1e-6]  # Less is rounding.
    if not gaps.size or (steps := widest / float(gaps.min())) > 2 * _REACH:
        return None
    step = widest / round(steps)
    return step if np.abs(offsets / step - np.rint(offsets / step)).max() < 0.01 else None


def _dense_packed(values: Array, width: int) -> Packed:
    return values, _NO_STARTS, _NO_COLUMNS, values[:0], width


class DenseLayout:
    def __init__(self, X: Matrix, *, centred: bool) -> None:
        self.centre = centre_of(X) if centred else np.zeros(X.shape[1])
        self.width = float(X.shape[1])

    def prepare(self, X: Matrix) -> Array:
        return dense_rows(X)

    def squares(self, data: Array) -> Floats:
        return squared_distances(data, self.centre)

    def terms(self, data: Array) -> Any:
        """The longest chain of roundings in a dot product with each row, counting twice those that join its runs."""
        return min(data.shape[1], COLUMNS_AT_ONCE) + 2 * -(-data.shape[1] // COLUMNS_AT_ONCE)

    def pack(self, data: Array, index: Ints, scale: float, as_targets: bool, precision: Precision) -> Packed:
        values = dense_values(data, index, self.centre, scale, as_targets, EMPTY_BLOCK[precision])
        return _dense_packed(values, data.shape[1])


class _Cells(NamedTuple):
    integers: Array  # Padded with zeros to a multiple of four columns.
    squares: Floats
    slip: float  # The farthest that a row lies from its grid point, relative to its length padded by ``least_square``.


class GridLayout:
    """Rows as 16-bit counts of steps from the grid point nearest their centre, in the bits of the working precision."""

    def __init__(self, X: Matrix, step: float, least_square: float) -> None:
        first = dense_rows(X[:1])[0].astype(np.float64)
        self.centre, self.step = first + step * np.rint((centre_of(X) - first) / step), step
        self.width, self._least_square = 0.6 * X.shape[1], least_square / step**2

    def prepare(self, X: Matrix) -> _Cells:
        integers = np.zeros((X.shape[0], -(-X.shape[1] // 4) * 4), np.int16)
        squares, misses = on_grid(dense_rows(X), self.centre, self.step, _REACH, integers)
        return _Cells(integers, squares * self.step**2, math.sqrt((misses / (squares + self._least_square)).max()))

    def squares(self, data: _Cells) -> Floats:
        return data.squares

    def terms(self, data: _Cells) -> Any:
        # Two for joining each run. A slip moves the exponent by at most eight times as much as a term's rounding.
        return 2 * -(-data.integers.shape[1] // (2 * COLUMNS_AT_ONCE)) + 8 * (MOST_SLIP + 3)

    def pack(self, data: _Cells, index: Ints, scale: float, as_targets: bool, precision: Precision) -> Packed:
        size = np.dtype(precision).itemsize
        words, strip = data.integers.view(f"i{size}"), STRIP * REGISTER_BYTES // size
        width = words.shape[1]
        if not as_targets:
            return _dense_packed(words[index].view(precision).reshape(-1), width)
        picked = words[np.append(index, np.zeros(-index.size % strip, np.int64))]
        picked[index.size :] = 0  # Padding has no offsets of its own, so any other row could give it huge values.
        values = new_block(1, picked.size, precision)[0, : picked.size]
        values.view(words.dtype).reshape(-1, width, strip)[:] = picked.reshape(-1, strip, width).swapaxes(1, 2)
        return _dense_packed(values, width)


class _Csr(NamedTuple):
    data: Floats
    indices: Array
    indptr: Ints
    shape: tuple[int, int]


class SparseLayout:
    """Only filled columns can be centred, or no zero would be left. Sparse input must be canonical CSR."""

    def __init__(self, X: Matrix, *, centred: bool) -> None:
        self.centre = far_columns(X) if centred else None
        self.width = sparse_width(X)
        self.is_narrow = X.shape[1] <= 6 * self.width  # Then panels take at most a few times the memory of the rows.
        # Scratch space grows with the number of columns, so those in use are renumbered when there are very many.
        self._used = np.unique(X.indices) if is_sparse(X) and X.shape[1] > MANY_COLUMNS else None

    def prepare(self, X: Matrix) -> _Csr:
        X = shifted(X, self.centre)
        X = X if self._used is None else narrowed(X, self._used)
        data, indices, indptr = (X.data, X.indices, X.indptr) if is_sparse(X) else nonzeros(dense_rows(X))
        return _Csr(read_only(data, np.float64), read_only(indices, np.int32), read_only(indptr, np.int64), X.shape)

    def squares(self, data: _Csr) -> Floats:
        return sparse_squares(data.data, data.indptr)

    def terms(self, data: _Csr) -> Any:
        return data.indptr[1:] - data.indptr[:-1] + 2

    def pack(self, data: _Csr, index: Ints, scale: float, as_targets: bool, precision: Precision) -> Packed:
        values, starts, columns = sparse_values(
            data.data, data.indices, data.indptr, index, scale, EMPTY_BLOCK[precision]
        )
        panels = spread_out(values, starts, columns, data.shape[1]) if as_targets and self.is_narrow else values[:0]
        return values, starts, columns, panels, data.shape[1]


Layout = DenseLayout | GridLayout | SparseLayout
