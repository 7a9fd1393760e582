"""Counting and picking rows, in whatever container they come."""

from typing import Any

import numpy as np

from separatrix._types import Ints


def row_count(X: Any) -> int:
    return int(X.shape[0] if hasattr(X, "shape") else len(X))


def take_rows(X: Any, index: Ints | slice) -> Any:
    """Rows of a matrix, or of whatever else a callable kernel is given: a data frame, a list of strings."""
    if isinstance(X, list | tuple) and not isinstance(index, slice):
        return [X[position] for position in index]
    if type(X) is np.ndarray and type(index) is np.ndarray and index.dtype.kind == "i" and X.flags.c_contiguous:
        return X.take(index, axis=0)  # Several times as fast for narrow rows.
    return X.iloc[index] if hasattr(X, "iloc") else X[index]


def cut(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
