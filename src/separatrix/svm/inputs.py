"""Checks rows and weights once, and brings them into the forms that the engine reads."""

import contextlib
import math
import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from separatrix._devices import on_host
from separatrix._rows import row_count
from separatrix._sparse import require_well_formed
from separatrix._types import Array, Floats, Matrix
from separatrix.engine.backend import Backend, Checks
from separatrix.engine.plan import backend_on
from separatrix.kernels.base import is_function
from separatrix.kernels.geometry import is_sparse
from separatrix.svm.parameters import DEVICES, check_parameter, is_precomputed
from separatrix.tables.table import Table

_PLAIN = np.ndarray, sparse.csr_array, sparse.csr_matrix
_FEW_CELLS = 10_000  # With so few, the quickest way is the one with the fewest calls.
_MOST_COLUMNS = 2**31 - 1
_SMALLEST_SQUARE = float(np.finfo(np.float64).tiny)


def _check_names(estimator: Any, names: list[str] | None, reset: bool) -> None:
    """What scikit-learn does for a data frame's column names."""
    if reset and names is not None:
        estimator.feature_names_in_ = np.array(names, dtype=object)
    elif reset:
        vars(estimator).pop("feature_names_in_", None)
    elif names is not None and names != (known := list(getattr(estimator, "feature_names_in_", names))):
        raise ValueError(f"The table has the columns {names}; give the model's, {known}, or use TableModel.")


def _is_finite(values: Array) -> bool:
    if values.size <= _FEW_CELLS:
        return bool(np.count_nonzero(np.isfinite(values)) == values.size)
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(math.isfinite(values.sum()) or np.isfinite(values).all())


def refuse_non_finite(X: Matrix, names: Any) -> None:
    if _is_finite(values := X.data if is_sparse(X) else X):
        return
    cells = sparse.coo_array(X) if is_sparse(X) else None
    first = int(np.argmin(np.isfinite(values)))
    row, column = (cells.row[first], cells.col[first]) if cells is not None else divmod(first, X.shape[1])
    what = "NaN" if np.isnan(values.flat[first]) else "infinity"
    name = int(column) if names is None else names[column]
    raise ValueError(
        f"Input X contains {what} in row {row} (counting from 0), column {name!r}. "
        "Fill in or drop such cells; TableModel fills in missing ones itself."
    )


def refuse_vanishing_cells(X: Matrix, backend: Backend) -> None:
    """Refuse rows whose every product underflows, so that a kernel would take them all for the same row."""
    cells = X.data if is_sparse(X) else X
    first = cells.reshape(-1)[:1000] if isinstance(cells, np.ndarray) else np.empty(0)  # Others are on a device.
    # This nearly always settles it.
    if first.size and abs(first.item(np.abs(first).argmax())) >= _SMALLEST_SQUARE**0.5:
        return
    with np.errstate(over="ignore", invalid="ignore"):
        sums, squares = backend.moments(X, 0.0)
    if squares.max() < _SMALLEST_SQUARE and (first.any() or sums.any()):
        raise ValueError("The cells of X are all below 2e-154, too small for float64 to square. Scale the columns.")


def _as_csr(X: Matrix, sorts: bool) -> Matrix:
    if X.shape[1] > _MOST_COLUMNS:
        raise ValueError(f"X has {X.shape[1]:,} columns; the limit is {_MOST_COLUMNS:,}. Drop the empty ones.")
    rows: Matrix = sparse.csr_array(X, dtype=np.float64)
    if sorts and not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _plain(X: Any) -> Matrix | None:
    """X with floats in its cells, if it is an array, a CSR matrix or a list of lists that holds only real numbers."""
    if type(X) is list and X and type(X[0]) is list:
        with contextlib.suppress(ValueError):  # Its rows are of unlike lengths.
            X = np.array(X)
    if type(X) not in _PLAIN or X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "fiub":
        return None
    return X if X.dtype in (np.float64, np.float32) else X.astype(np.float64)


def _plain_names(X: Any) -> list[str] | None:
    """The column names of a pandas frame that has rows of plain numbers, under distinct names."""
    if type(X) is not getattr(sys.modules.get("pandas"), "DataFrame", None) or not len(X):
        return None
    names, are_numbers = X.columns.tolist(), all(isinstance(t, np.dtype) and t.kind in "fiu" for t in X.dtypes)
    return names if are_numbers and set(map(type, names)) == {str} and len(set(names)) == len(names) else None


def _converted(estimator: Any, X: Any, reset: bool, sorts: bool) -> Matrix:
    """X as a C-ordered float array or a CSR matrix. ``reset`` makes the estimator note width and names."""
    names_are_checked = isinstance(X, Table) or not hasattr(estimator, "feature_names_in_")
    if isinstance(X, Table):
        _check_names(estimator, list(X.names) if X.sparse is None and X.origin.named else None, reset)
        X = X.to_matrix()
        X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
    elif (names := _plain_names(X)) and (reset or names == list(getattr(estimator, "feature_names_in_", ()))):
        _check_names(estimator, names, reset)
        X, names_are_checked = X.to_numpy(), True
    require_well_formed(X)
    # scikit-learn's checks take longer than predicting a row does, and plain numbers of the right width need none.
    if names_are_checked and (plain := _plain(X)) is not None and (reset or plain.shape[1] == estimator.n_features_in_):
        X = plain
        estimator.n_features_in_ = X.shape[1]
    else:
        dtypes = [np.float64, np.float32]
        try:
            X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=dtypes, ensure_all_finite=False)
        except ValueError as error:
            if "could not convert string" not in str(error):
                raise
            name = type(estimator).__name__
            raise ValueError(f"{name} needs numbers, and {error}. TableModel({name}()) encodes any table.") from None
    return _as_csr(X, sorts) if is_sparse(X) else np.ascontiguousarray(X)


def checked_rows(estimator: Any, X: Any, *, reset: bool, device: str = "cpu", sorts: bool = True) -> Matrix:
    """Finite rows of numbers, as the device's back end reads them.

    Without ``sorts``, a sparse row's entries stay in their order, and several may share a column.
    """
    checks = Checks(
        lambda X: _converted(estimator, X, reset, sorts),
        lambda X: refuse_non_finite(X, getattr(estimator, "feature_names_in_", None)),
    )
    return backend_on(device).rows(X, checks, estimator.n_jobs, at_once=reset)


def required_backend(model: Any) -> Backend:
    """That of the model's device, which may have been set since the fit. Nothing falls back to another device."""
    if model.device is not DEVICES[0]:
        check_parameter(model, "device")
    (backend := backend_on(model.device)).require(model.kernel)
    return backend


def rows_for(model: Any, X: Any, *, reset: bool) -> Any:
    """X as an SVM's kernel takes it."""
    required_backend(model)
    if is_function(model.kernel):
        # A callable may compare anything, such as strings, so it gets what the user gave.
        X = on_host(X)
        if not isinstance(X, np.ndarray | Table) and not is_sparse(X):
            if not row_count(X):
                raise ValueError("X has no rows; give at least one.")
            return X
        if isinstance(X, np.ndarray) and (X.dtype.kind not in "fiub" or X.ndim != 2):
            return X
    if is_precomputed(model) and is_sparse(X):
        raise ValueError("Sparse precomputed kernels are not supported; pass X.toarray().")
    X = checked_rows(model, X, reset=reset, device=model.device)
    if reset and is_precomputed(model) and X.shape[0] != X.shape[1]:
        raise ValueError(f"Precomputed matrix must be a square matrix. Input is a {X.shape[0]}x{X.shape[1]} matrix.")
    return X


@np.errstate(over="ignore", invalid="ignore")
def cell_variance(X: Matrix, weights: Floats, backend: Backend) -> float:
    """The variance of all cells, with each row counted as often as its weight says."""

    def means(origin: float) -> list[float]:
        if type(X) is np.ndarray and X.size <= _FEW_CELLS and not np.count_nonzero(weights != 1):
            cells = np.subtract(X.reshape(-1), origin, dtype=np.float64)
            shares = cells / X.size
            return [float(np.add.reduce(shares)), float(np.add.reduce(shares * cells))]
        used = weights.nonzero()[0]
        share = weights[used] / float(weights.sum()) / X.shape[1]
        return [float(np.add.reduce(share * moment[used])) for moment in backend.moments(X, origin)]

    mean, square = means(0.0)
    variance = square - mean * mean
    if not mean * mean < 4 * variance:  # The difference would lose digits.
        slip, square = means(mean)
        variance = square - slip * slip  # The mean itself is rounded.
    # The mean of equal cells can be a rounding away from them, and then the square is all slip.
    return 0.0 if variance <= 1e-12 * square < np.inf else variance
