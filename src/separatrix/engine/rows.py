"""What every back end needs to know of the rows: how sparse they are, and where their centre lies."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut, row_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.segments import Segments
from separatrix.kernels.forms import form_of
from separatrix.kernels.geometry import dense, is_sparse

_DENSE_COPY_BYTES = 128 << 20
MANY_COLUMNS = 1 << 16


def read_only(array: Array, dtype: Any) -> Array:
    # To Numba, writable and read-only arrays are two types, and two compilations.
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


def dense_rows(X: Matrix) -> Array:
    return read_only(X.toarray() if is_sparse(X) else X, np.float32 if X.dtype == np.float32 else np.float64)


def sample_of(X: Matrix) -> Matrix:
    return X[:: max(1, X.shape[0] // 100)]


def sparse_width(X: Matrix) -> float:
    """How many dense columns would take as long as a typical row's non-zeros."""
    filled = X.nnz / X.shape[0] if is_sparse(X) else np.count_nonzero(sample_of(X)) / len(sample_of(X))
    return 2.2 * float(filled) + 8


def is_mostly_zeros(X: Matrix) -> bool:
    """True for text, and also for one-hot tables that come as dense arrays."""
    return bool(sparse_width(X) < X.shape[1])


def may_densify(X: Matrix) -> bool:
    """Whether a dense copy is small enough to make when accuracy calls for centring."""
    is_small = X.shape[0] * X.shape[1] * 8 <= _DENSE_COPY_BYTES and X.shape[1] <= MANY_COLUMNS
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


def spread_over(narrow: Matrix, used: Array, width: int) -> Matrix:
    """Undoes `narrowed`."""
    narrow = sparse.csr_array(narrow)[:, : used.size].sorted_indices()
    return sparse.csr_array((narrow.data, used[narrow.indices], narrow.indptr), shape=(narrow.shape[0], width))


def few_columns_used(X: Matrix) -> Array | None:
    """The columns of a sparse matrix that hold an entry, if most do not."""
    used = np.unique(X.indices) if X.shape[1] > X.nnz else np.bincount(X.indices).nonzero()[0]
    return used if 2 * used.size < X.shape[1] else None


def centre_for(features: Matrix, on: Ints | None = None) -> Floats | None:
    """The origin from which to measure explicit features, judged by all rows or those ``on``; None for most text.

    Far from the origin, dot products drown the differences between rows. A shift changes only the intercept of a
    problem whose coefficients sum to zero.
    """
    sample = features if on is None else features[sample_of(on)]
    if not is_mostly_zeros(features):
        return centre_of(sample)
    return None if (far := far_columns(sample)) is None else far.toarray()[0]


def measured_from(features: Matrix, centre: Floats | None) -> Matrix:
    """Sparse if the features are mostly zeros, and else dense."""
    if not is_mostly_zeros(features):
        return dense_rows(features) - (np.float64(0) if centre is None else centre)
    far = None if centre is None else sparse.csr_array(centre[None])
    return sparse.csr_array(shifted(features, far), dtype=np.float64)


def centred(features: Matrix) -> tuple[Matrix, Floats]:
    centre = centre_for(features)
    return measured_from(features, centre), np.broadcast_to(0.0, features.shape[1]) if centre is None else centre


def row_moments(X: Matrix, origin: float) -> tuple[Floats, Floats]:
    """Each row's sum and sum of squares, with every cell measured from ``origin``."""
    if is_sparse(X):
        rows, cells = Segments(np.diff(X.indptr)), np.append(X.data[: X.indptr[-1]] - origin, 0.0)
        zeros, is_filled = X.shape[1] - rows.sizes, rows.sizes > 0
        sums, squares = (np.where(is_filled, rows.sum(each), 0.0) for each in (cells, cells * cells))
        return sums - zeros * origin, squares + zeros * origin * origin
    if len(X) > (most := 1 + 50_000 // X.shape[1]):  # Few enough to stay in the cache.
        both = np.hstack([row_moments(X[some], origin) for some in cut(len(X), most)])
        return both[0], both[1]
    cells = X - np.float64(origin) if origin else X.astype(np.float64, copy=False)
    return np.einsum("ij->i", cells), np.einsum("ij,ij->i", cells, cells)


def kernel_values(kernel: Callable[[Any, Any], Any], X: Any, Z: Any) -> Floats:
    """k(x, z) by calling the kernel. New rows come first and training rows second, as in scikit-learn."""
    with np.errstate(over="ignore", invalid="ignore"):
        values, shape = dense(kernel(X, Z)), (row_count(X), row_count(Z))
    if values.shape != shape:
        raise ValueError(
            f"The kernel returned shape {values.shape} for {shape[0]} and {shape[1]} rows; "
            f"it must return one value for each pair, here {shape}."
        )
    if form_of(kernel) is None and not np.isfinite(values).all():
        raise ValueError(f"The kernel returned {values[~np.isfinite(values)][0]}; it must return finite values.")
    return values
