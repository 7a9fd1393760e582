"""What a model from a LIBSVM file knows beyond its fitted attributes. A new fit forgets it."""

import copy
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Matrix
from separatrix.kernels.forms import PRECOMPUTED
from separatrix.kernels.standard import RBF
from separatrix.svm.inputs import checked_rows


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


def checked_at_any_width(model: Any, X: Any) -> Matrix:
    """Absent columns are zero. Extra ones matter only to a distance, for which `FittedSVM.suited_to` takes them."""
    X, width, kernel = checked_rows(copy.copy(model), X, reset=True), model.n_features_in_, model.record.kernel
    if kernel == PRECOMPUTED and X.shape[1] < width:
        raise ValueError(f"X has {X.shape[1]} columns, but the model needs kernel values up to row {width}.")
    return resized(X, max(width, X.shape[1]) if isinstance(kernel, RBF) else width)
