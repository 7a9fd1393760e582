"""Rows on the device, and how they get there."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._devices import detached
from separatrix._rows import cut
from separatrix._threads import parallel_map, thread_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.cuda.device import DeviceArray, cupy, explaining_failures, launch_over
from separatrix.kernels.geometry import is_sparse

_STAGED_BYTES, _THREAD_BYTES = 64 << 20, 4 << 20


def adopted(X: Any) -> DeviceArray:
    """Another library's array as CuPy's, over the same memory if that is on the current device."""
    xp, X = cupy(), detached(X) if hasattr(X, "detach") else X
    # DLPack comes first, as only it makes our stream wait for the one that is computing X.
    X = xp.asarray(xp.from_dlpack(X) if hasattr(X, "__dlpack__") and not isinstance(X, xp.ndarray) else X)
    if X.ndim != 2 or not X.size:
        raise ValueError(f"X has shape {X.shape}; give a 2-D array with at least one row and one column.")
    if X.dtype.kind not in "fiub":
        raise ValueError(f"X holds {X.dtype}; give real numbers.")
    return X


def uploaded(X: Array, threads: int) -> DeviceArray:
    """Dense rows as float64. The slow part is the copy into pinned memory, so threads share that."""
    xp = cupy()
    if X.nbytes < 2 * _THREAD_BYTES:
        return xp.ascontiguousarray(xp.asarray(X), np.float64)
    import cupyx

    rows, row_bytes = xp.empty(X.shape, np.float64), X[0].nbytes
    for piece in cut(len(X), max(1, _STAGED_BYTES // row_bytes)):
        source = X[piece]
        staged = cupyx.empty_pinned(source.shape, X.dtype)
        parts = [(staged[part], source[part]) for part in cut(len(source), max(1, _THREAD_BYTES // row_bytes))]
        parallel_map(lambda part: np.copyto(*part), parts, threads)
        rows[piece] = xp.asarray(staged)
    return rows


def moments(rows: DeviceArray, origin: float = 0.0) -> tuple[DeviceArray, DeviceArray]:
    """Each dense row's sum and sum of squares, with every cell measured from ``origin``."""
    sums, squares = cupy().empty(len(rows), np.float64), cupy().empty(len(rows), np.float64)
    launch_over("row_moments", len(rows), rows, *rows.shape, float(origin), sums, squares)
    return sums, squares


@dataclass(frozen=True)
class Dense:
    cells: DeviceArray
    squares: DeviceArray

    @classmethod
    def of(cls, cells: DeviceArray) -> "Dense":
        return cls(cells, moments(cells)[1])

    def __len__(self) -> int:
        return len(self.squares)

    def __getitem__(self, index: slice | DeviceArray) -> "Dense":
        return Dense(self.cells[index], self.squares[index])


@dataclass(frozen=True)
class Sparse:
    """CSR with sorted columns. Picking rows copies only their starts and stops."""

    starts: DeviceArray
    stops: DeviceArray
    columns: DeviceArray
    cells: DeviceArray
    squares: DeviceArray

    @classmethod
    def of(cls, X: Matrix) -> "Sparse":
        X = sparse.csr_array(X, dtype=np.float64)
        X, xp = X if X.has_sorted_indices else X.sorted_indices(), cupy()
        with np.errstate(over="ignore"):
            squares = np.bincount(np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), X.data**2, X.shape[0])
        ends = xp.asarray(X.indptr, np.int64)
        parts = xp.asarray(X.indices, np.int32), xp.asarray(X.data), xp.asarray(squares, np.float64)
        return cls(ends[:-1], ends[1:], *parts)

    @property
    def arrays(self) -> tuple[DeviceArray, ...]:
        return self.starts, self.stops, self.columns, self.cells

    def __len__(self) -> int:
        return len(self.squares)

    def __getitem__(self, index: slice | DeviceArray) -> "Sparse":
        return Sparse(self.starts[index], self.stops[index], self.columns, self.cells, self.squares[index])


class Resident:
    """A matrix that is on the host, on the device or on both, and is copied across only when something needs that.

    Indexing gives rows on the host, so estimators can treat it as the array that it stands for.
    """

    def __init__(self, given: Matrix | DeviceArray, threads: int | None = None) -> None:
        self._given, self._threads, self.shape = given, thread_count(threads), tuple(given.shape)
        self.is_sparse = is_sparse(given)
        self._from_host = self.is_sparse or isinstance(given, np.ndarray)
        self._host: Matrix = given if self._from_host else None

    @classmethod
    def of(cls, X: "Matrix | Resident", threads: int | None = None) -> "Resident":
        return X if isinstance(X, Resident) else cls(X, threads)

    @explaining_failures()
    def __getitem__(self, index: slice | Ints) -> Matrix:
        if not self._from_host:
            return self.dense[index if isinstance(index, slice) else cupy().asarray(index)].get()
        if self.is_sparse or isinstance(index, slice):
            return self._given[index]
        # On one thread, copying out the support vectors would take as long as the device takes to find them.
        rows = np.empty((index.size, self.shape[1]), self._given.dtype)
        parts = cut(index.size, max(1, _THREAD_BYTES // self._given[0].nbytes))
        parallel_map(lambda part: self._given.take(index[part], 0, rows[part], "clip"), parts, self._threads)
        return rows

    def piece(self, rows: slice) -> "Resident":
        return Resident(self._given[rows], self._threads)

    @property
    def host(self) -> Matrix:
        if self._host is None:
            self._host = self[:]
        return self._host

    @functools.cached_property
    def dense(self) -> DeviceArray:
        if not self._from_host:
            return cupy().ascontiguousarray(self._given, np.float64)
        if not self.is_sparse:
            return uploaded(self._given, self._threads)
        rows = cupy().zeros(self.shape, np.float64)
        launch_over("spread_rows", len(rows), *Sparse.of(self._given).arrays, *self.shape, rows)
        return rows

    @functools.cached_property
    def sparse(self) -> Sparse:
        return Sparse.of(self.host)

    def moments(self, origin: float = 0.0) -> tuple[Floats, Floats]:
        """`moments`, on the host."""
        sums, squares = moments(self.dense, origin)
        return sums.get(), squares.get()
