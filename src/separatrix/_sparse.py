"""Reads the index arrays of SciPy's sparse formats."""

from typing import Any

import numpy as np

from separatrix._types import Array

_UNPAIRED = "its values and indices do not pair up"


def require_well_formed(X: Any, name: str = "X") -> None:
    """Refuse a sparse X whose indices contradict its shape. Call it before X is sliced or converted.

    SciPy's constructors do not look at every index, and its conversions and our loops follow them with no bounds check.
    Its ``check_format`` covers three of the seven formats, alters the matrix, and passes pointers that end at zero.
    """
    if hasattr(type(X), "tocsr") and (fault := _fault(X)):
        raise ValueError(f"{name} is a damaged sparse matrix: {fault}. Check the code or file that made it.")


def nonzero_entries(vector: Any) -> list[tuple[int, float]]:
    """The position and value of each entry that is not zero, in a 1-D array that is dense or CSR."""
    positions = vector.indices if hasattr(vector, "tocsr") else np.flatnonzero(vector)
    values = vector.data if hasattr(vector, "tocsr") else vector[positions]
    return [(at, value) for at, value in zip(positions.tolist(), values.tolist(), strict=True) if value]


def _fault(X: Any) -> str | None:
    rows, columns = (1, *X.shape)[-2:]
    match getattr(X, "format", None):
        case "csr":
            return _compressed_fault(X, rows, columns, "columns")
        case "csc":
            return _compressed_fault(X, columns, rows, "rows")
        case "bsr" if X.data.ndim != 3 or 0 in X.blocksize or rows % X.blocksize[0] or columns % X.blocksize[1]:
            return "its blocks do not tile it"
        case "bsr":
            return _compressed_fault(X, rows // X.blocksize[0], columns // X.blocksize[1], "columns of blocks")
        case "coo" if len(X.coords) != X.ndim or any(at.shape != (X.data.size,) for at in (X.data, *X.coords)):
            return _UNPAIRED
        case "coo":
            return _index_fault(X.coords[-1], columns, "columns") or _index_fault(X.coords[0], X.shape[0], "rows")
        case "lil" if len(X.rows) != rows or list(map(len, X.rows)) != list(map(len, X.data)):
            return _UNPAIRED
        case "lil":
            return _index_fault(np.array([column for row in X.rows for column in row]), columns, "columns")
        case "dia" if X.data.ndim != 2 or X.offsets.shape != X.data.shape[:1] or X.offsets.dtype.kind != "i":
            return _UNPAIRED
        case "dia" if np.unique(X.offsets).size < X.offsets.size:
            return "it has one diagonal twice"
    return None  # A dictionary of keys is converted through a constructor that checks it.


def _compressed_fault(X: Any, runs: int, size: int, what: str) -> str | None:
    """``X.indptr`` cuts the entries into ``runs`` runs, and each entry's index lies below ``size``."""
    pointers = X.indptr
    if X.data.ndim != (3 if X.format == "bsr" else 1) or X.indices.shape != X.data.shape[:1]:
        return _UNPAIRED
    if pointers.dtype.kind not in "iu" or pointers.shape != (runs + 1,):
        return f"its indptr is not {runs + 1} whole numbers"
    if pointers[0] != 0 or pointers[-1] > X.indices.size or (pointers[1:] < pointers[:-1]).any():
        return f"its indptr does not rise from 0 to at most its {X.indices.size} entries"
    return _index_fault(X.indices[: pointers[-1]], size, what)


def _index_fault(indices: Array, size: int, what: str) -> str | None:
    if not indices.size:
        return None
    if indices.dtype.kind not in "iu":
        return "its indices are not whole numbers"
    # Read as unsigned, a negative index exceeds every valid one, so one pass checks both ends.
    largest = int(indices.view(indices.dtype.str.replace("i", "u")).max())
    is_inside = largest < size and largest <= np.iinfo(indices.dtype).max
    return None if is_inside else f"it has entries outside its {size} {what}"
