"""Dot products and distances between two sets of rows, dense or sparse."""

import enum
from typing import Any

import numpy as np

from separatrix._sparse import require_well_formed
from separatrix._types import Floats, Ints, Matrix

# |x|^2 + |z|^2 - 2 x.z keeps about 12 digits down to this share of |x|^2 + |z|^2.
CANCELLATION = 1e-4
CELLS_PER_BLOCK = 1 << 21


class Geometry(enum.IntEnum):
    """What a kernel measures between two rows. The numbers are those of the CUDA sources."""

    PRODUCT = 0
    SQUARED_DISTANCE = 1
    L1_DISTANCE = 2


def is_sparse(X: Matrix) -> bool:
    # Asking scipy.sparse would cost the command line its import.
    return hasattr(X, "tocsr")


def as_rows(X: Any) -> Matrix:
    """X as a float64 array or CSR matrix with one row per point."""
    require_well_formed(X)
    try:
        rows = X.tocsr().astype(np.float64, copy=False) if is_sparse(X) else np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"A kernel needs rows of numbers, all of one length: {error}") from error
    if rows.ndim != 2:
        raise ValueError(f"A kernel needs one row per point, not shape {rows.shape}; write one point as [[1, 2]].")
    return rows


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if is_sparse(X) else X, dtype=np.float64)


def measure(geometry: Geometry, X: Matrix, Z: Matrix) -> Floats:
    """The product or distance of each row of X with each row of Z."""
    return (dots, squared_distances, manhattan_distances)[geometry](X, Z)


def dots(X: Matrix, Z: Matrix) -> Floats:
    if is_sparse(X) and is_sparse(Z) and X.shape[1] == Z.shape[1] > X.nnz + Z.nnz:
        X, Z = _without_empty_columns(X.tocsr(), Z.tocsr())  # SciPy's product would make a pointer for each of them.
    return dense(X @ Z.T)


def _without_empty_columns(*matrices: Matrix) -> list[Matrix]:
    used = np.unique(np.concatenate([[0], *(X.indices for X in matrices)]))
    return [type(X)((X.data, used.searchsorted(X.indices), X.indptr), (X.shape[0], used.size)) for X in matrices]


def squared_distances(X: Matrix, Z: Matrix) -> Floats:
    """|x - z|^2 by one matrix product, with the pairs that it would round badly redone from their differences."""
    X, Z = _stored_alike(X, Z)
    centred_x, centred_z = X, Z
    if not is_sparse(X) and len(Z):
        centre = Z.mean(axis=0)
        centred_x, centred_z = X - centre, Z - centre
    with np.errstate(over="ignore", invalid="ignore"):
        size = _power_sums(centred_x, 2)[:, None] + _power_sums(centred_z, 2)
        distance2 = size - 2 * dots(centred_x, centred_z)
        i, j = np.nonzero(~(distance2 > CANCELLATION * size))
        distance2[i, j] = _of_differences(X, Z, i, j, 2)
    return distance2


def manhattan_distances(X: Matrix, Z: Matrix) -> Floats:
    X, Z = _stored_alike(X, Z)
    shape = (X.shape[0], Z.shape[0])
    if is_sparse(X):
        i, j = np.indices(shape).reshape(2, -1)
        return _of_differences(X, Z, i, j, 1).reshape(shape)
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(X, Z, "cityblock"), dtype=np.float64)


def _stored_alike(X: Matrix, Z: Matrix) -> tuple[Matrix, Matrix]:
    if is_sparse(X) or is_sparse(Z):
        from scipy.sparse import csr_array

        return csr_array(X), csr_array(Z)
    return X, Z


def _power_sums(X: Matrix, power: int) -> Floats:
    return np.asarray((abs(X) ** power).sum(axis=1), dtype=np.float64)


def _of_differences(X: Matrix, Z: Matrix, i: Ints, j: Ints, power: int) -> Floats:
    """The sum of |X[i] - Z[j]|^power over the columns, for each pair, in blocks of bounded memory."""
    width = X.size // max(X.shape[0], 1) + Z.size // max(Z.shape[0], 1)
    step = max(1, CELLS_PER_BLOCK // (width + 1))
    sums = np.empty(len(i))
    for start in range(0, len(i), step):
        block = slice(start, start + step)
        sums[block] = _power_sums(X[i[block]] - Z[j[block]], power)
    return sums
