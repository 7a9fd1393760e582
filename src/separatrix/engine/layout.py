"""How the compiled loops read rows: measured from a centre, as steps on a grid, or sparse and where they lie."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.cpu.operands import (
    STRIP,
    dense_values,
    nonzeros,
    on_grid,
    sparse_squares,
    sparse_values,
    spread_out,
    squared_distances,
)
from separatrix.engine.cpu.tiles import COLUMNS_AT_ONCE
from separatrix.engine.cpu.vectors import REGISTER_BYTES
from separatrix.engine.evaluator import EMPTY_BLOCK, Precision, new_block
from separatrix.kernels.geometry import is_sparse

_DENSE_COPY_BYTES = 128 << 20
_MANY_COLUMNS = 1 << 16
_REACH = 2047  # Steps from a grid's centre. A run of products then fits 32 bits.
MOST_SLIP = 4.0  # Roundings by which a row may miss its grid, as 1/255 has no exact float.
_NO_STARTS, _NO_COLUMNS = np.empty(0, np.int64), np.empty(0, np.int32)

Packed = tuple[Array, Ints, Array, Array, int]  # The values, starts, columns, panels and width of an `Operand`.


def read_only(array: Array, dtype: Any) -> Array:
    # To Numba, writable and read-only arrays are two types, and two compilations.
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def dense_rows(X: Matrix) -> Array:
    return read_only(X.toarray() if is_sparse(X) else X, np.float32 if X.dtype == np.float32 else np.float64)


def sample_of(X: Matrix) -> Matrix:
    return X[:: max(1, X.shape[0] // 100)]


def _sparse_width(X: Matrix) -> float:
    """How many dense columns would take as long as a typical row's non-zeros."""
    filled = X.nnz / X.shape[0] if is_sparse(X) else np.count_nonzero(sample_of(X)) / len(sample_of(X))
    return 2.2 * float(filled) + 8


def is_mostly_zeros(X: Matrix) -> bool:
    """True for text, and also for one-hot tables that come as dense arrays."""
    return bool(_sparse_width(X) < X.shape[1])


def may_densify(X: Matrix) -> bool:
    """Whether a dense copy is small enough to make when accuracy calls for centring."""
    is_small = X.shape[0] * X.shape[1] * 8 <= _DENSE_COPY_BYTES and X.shape[1] <= _MANY_COLUMNS
    return not is_sparse(X) or not is_mostly_zeros(X) or is_small


def centre_of(X: Matrix) -> Floats:
    """The mean of a sample's middle values, column by column, so that no outlier drags it away from the data."""
    sample = np.sort(dense_rows(X[:: max(1, X.shape[0] // min(max(50_000 // X.shape[1], 16), 100))]), axis=0)
    trim = len(sample) // 16
    middle = sample[trim : len(sample) - trim].astype(np.float64)
    median = middle[len(middle) // 2]  # Measured from here, a constant column comes out exactly.
    offsets = middle - median
    shift, spread = offsets.mean(axis=0), np.sort(np.abs(offsets), axis=0)[len(middle) // 2].max()
    # Many rows may hold a huge value that stands for "missing".
    return np.asarray(median + np.where(np.abs(shift) > 1000 * (spread or np.inf), 0.0, shift))


def far_columns(X: Matrix) -> Matrix | None:
    """For rows of mostly zeros: the centres of any columns that are filled and far from zero, as one CSR row."""
    sample = sparse.csr_array(sample_of(X), dtype=np.float64)
    columns, counts = np.unique(sample.indices, return_counts=True)
    columns = columns[counts == sample.shape[0]]
    values = narrowed(sample, columns).toarray()[:, :-1]
    far = np.abs(values).min(axis=0) > 10 * np.ptp(values, axis=0)
    if not far.any():
        return None
    return sparse.csr_array((centre_of(values[:, far]), columns[far], [0, far.sum()]), shape=(1, X.shape[1]))


def shifted(X: Matrix, centre: Matrix | None) -> Matrix:
    """X less the result of `far_columns` in each row."""
    if centre is None:
        return X
    X, count = sparse.csr_array(X, dtype=np.float64), X.shape[0]
    parts = np.tile(centre.data, count), np.tile(centre.indices, count), np.arange(count + 1) * centre.nnz
    return X - sparse.csr_array(parts, shape=X.shape)


def narrowed(X: Matrix, used: Array) -> Matrix:
    """X as CSR with the ``used`` columns numbered from 0. All others share one more, which no source reads."""
    X = sparse.csr_array(X)
    place = np.searchsorted(used, X.indices)
    place[np.append(used, -1)[place] != X.indices] = used.size
    return sparse.csr_array((X.data, place, X.indptr), shape=(X.shape[0], used.size + 1))


def grid_step(X: Matrix) -> float | None:
    """The only spacing that a few of the rows allow, if they allow a usable one."""
    rows = dense_rows(X[:: max(1, X.shape[0] // 16)][:, :: max(1, X.shape[1] // 512)]).astype(np.float64)
    levels = np.sort(np.abs(rows - rows[0]), axis=None)
    widest, gaps = float(levels[-1]), np.diff(levels)
    gaps = gaps[gaps > widest * 1e-6]  # Less is rounding.
    if not gaps.size or (steps := widest / float(gaps.min())) > 2 * _REACH:
        return None
    step = widest / round(steps)
    return step if np.abs(levels / step - np.rint(levels / step)).max() < 0.01 else None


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
    whole: Array  # Padded with zeros to a multiple of four columns.
    squares: Floats
    slip: float  # The farthest that a row lies from its grid point, relative to its length padded by ``least_square``.


class GridLayout:
    """Rows as 16-bit counts of steps from the grid point nearest their centre, in the bits of the working precision."""

    def __init__(self, X: Matrix, step: float, least_square: float) -> None:
        first = dense_rows(X[:1])[0].astype(np.float64)
        self.centre, self.step = first + step * np.rint((centre_of(X) - first) / step), step
        self.width, self._least_square = 0.6 * X.shape[1], least_square / step**2

    def prepare(self, X: Matrix) -> _Cells:
        whole = np.zeros((X.shape[0], -(-X.shape[1] // 4) * 4), np.int16)
        squares, misses = on_grid(dense_rows(X), self.centre, self.step, _REACH, whole)
        return _Cells(whole, squares * self.step**2, math.sqrt((misses / (squares + self._least_square)).max()))

    def squares(self, data: _Cells) -> Floats:
        return data.squares

    def terms(self, data: _Cells) -> Any:
        # Two for joining each run. A slip moves the exponent by at most eight times as much as a term's rounding.
        return 2 * -(-data.whole.shape[1] // (2 * COLUMNS_AT_ONCE)) + 8 * (MOST_SLIP + 3)

    def pack(self, data: _Cells, index: Ints, scale: float, as_targets: bool, precision: Precision) -> Packed:
        size = np.dtype(precision).itemsize
        words, strip = data.whole.view(f"i{size}"), STRIP * REGISTER_BYTES // size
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
    width: int


class SparseLayout:
    """Only filled columns can be centred, or no zero would be left. Sparse input must be canonical CSR."""

    def __init__(self, X: Matrix, *, centred: bool) -> None:
        self.centre = far_columns(X) if centred else None
        self.width = _sparse_width(X)
        self.is_narrow = X.shape[1] <= 6 * self.width  # Then panels take at most a few times the memory of the rows.
        # Scratch space grows with the number of columns, so those in use are renumbered when there are very many.
        self._used = np.unique(X.indices) if is_sparse(X) and X.shape[1] > _MANY_COLUMNS else None

    def prepare(self, X: Matrix) -> _Csr:
        X = shifted(X, self.centre)
        X = X if self._used is None else narrowed(X, self._used)
        data, indices, indptr = (X.data, X.indices, X.indptr) if is_sparse(X) else nonzeros(dense_rows(X))
        width = X.shape[1]
        return _Csr(read_only(data, np.float64), read_only(indices, np.int32), read_only(indptr, np.int64), width)

    def squares(self, data: _Csr) -> Floats:
        return sparse_squares(data.data, data.indptr)

    def terms(self, data: _Csr) -> Any:
        return data.indptr[1:] - data.indptr[:-1] + 2

    def pack(self, data: _Csr, index: Ints, scale: float, as_targets: bool, precision: Precision) -> Packed:
        values, starts, columns = sparse_values(
            data.data, data.indices, data.indptr, index, scale, EMPTY_BLOCK[precision]
        )
        panels = spread_out(values, starts, columns, data.width) if as_targets and self.is_narrow else values[:0]
        return values, starts, columns, panels, data.width


Layout = DenseLayout | GridLayout | SparseLayout
