"""How the compiled loops read rows: dense and measured from a centre, or sparse and where they lie."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.cpu.operands import (
    dense_values,
    nonzeros,
    sparse_squares,
    sparse_values,
    spread_out,
    squared_distances,
)
from separatrix.engine.cpu.tiles import COLUMNS_AT_ONCE
from separatrix.engine.evaluator import EMPTY_BLOCK, Precision
from separatrix.kernels.geometry import is_sparse

_DENSE_COPY_BYTES = 128 << 20
_MANY_COLUMNS = 1 << 16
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
    sample = np.sort(dense_rows(sample_of(X)), axis=0)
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
        return values, _NO_STARTS, _NO_COLUMNS, values[:0], data.shape[1]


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


Layout = DenseLayout | SparseLayout
