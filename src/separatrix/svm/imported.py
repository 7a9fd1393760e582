"""What a model from a LIBSVM file knows beyond its fitted attributes. A new fit forgets it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Matrix


class Imported(NamedTuple):
    any_width: bool = False  # The file does not say how many columns there were.
    first_index: int = 1  # The file's index of column 0.
    class_order: tuple[int, ...] = ()  # Class numbers as the file lists them, which settles ties.
    calibration: tuple[float, ...] = ()  # A regression's noise scale, or a one-class model's density marks.


def resized(X: Matrix, width: int) -> Matrix:
    """X without its columns past ``width``, or with columns of zeros up to it."""
    if X.shape[1] >= width:
        return X if X.shape[1] == width else X[:, :width]
    rows = sparse.csr_array(X, dtype=np.float64)
    return sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], width))
