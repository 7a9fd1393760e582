"""Checks rows and weights once, and brings them into the forms that the engine reads."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from separatrix._sparse import require_well_formed
from separatrix._types import Floats, Matrix
from separatrix.engine.cpu.layout import DenseLayout
from separatrix.engine.cuda.rows import Resident
from separatrix.kernels.geometry import is_sparse
from separatrix.tables.table import Table

_MOST_COLUMNS = 2**31 - 1


def _check_names(estimator: Any, table: Table, reset: bool) -> None:
    """What scikit-learn does for a data frame's column names."""
    names = list(table.names) if table.sparse is None and table.origin.named else None
    if reset and names is not None:
        estimator.feature_names_in_ = np.array(names, dtype=object)
    elif reset:
        vars(estimator).pop("feature_names_in_", None)
    elif names is not None and names != (known := list(getattr(estimator, "feature_names_in_", names))):
        raise ValueError(f"The table has the columns {names}; give the model's, {known}, or use TableModel.")


def refuse_non_finite(X: Matrix, names: Any) -> None:
    values = X.data if is_sparse(X) else X
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()) or np.isfinite(values).all():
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


def _canonical(X: Matrix) -> Matrix:
    if X.shape[1] > _MOST_COLUMNS:
        raise ValueError(f"X has {X.shape[1]:,} columns; the limit is {_MOST_COLUMNS:,}. Drop the empty ones.")
    rows: Matrix = sparse.csr_array(X, dtype=np.float64)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def checked_rows(estimator: Any, X: Any, *, reset: bool, scans_dense: bool = True) -> Matrix:
    """X as a C-ordered float array or a canonical CSR matrix. ``reset`` makes the estimator note width and names."""
    names_are_checked = isinstance(X, Table) or not hasattr(estimator, "feature_names_in_")
    if isinstance(X, Table):
        _check_names(estimator, X, reset)
        X = X.to_matrix()
        X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32)
    # scikit-learn's checks take longer than predicting a row does, and a plain array of the right width needs none.
    if is_plain and names_are_checked and (reset or X.shape[1] == estimator.n_features_in_):
        estimator.n_features_in_ = X.shape[1]
    else:
        require_well_formed(X)
        dtypes = [np.float64, np.float32]
        try:
            X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=dtypes, ensure_all_finite=False)
        except ValueError as error:
            if "could not convert string" not in str(error):
                raise
            name = type(estimator).__name__
            raise ValueError(f"{name} needs numbers, and {error}. TableModel({name}()) encodes any table.") from None
    X = _canonical(X) if is_sparse(X) else np.ascontiguousarray(X)
    if scans_dense or is_sparse(X):
        refuse_non_finite(X, getattr(estimator, "feature_names_in_", None))
    return X


def cell_variance(X: Matrix, weights: Floats) -> float:
    """The variance of all cells, with each row counted as often as its weight says."""
    X = X.host if isinstance(X, Resident) and X.is_sparse else X
    used, width = weights > 0, X.shape[1]
    share = weights[used] / weights.sum() / width
    with np.errstate(over="ignore", invalid="ignore"):
        sums = X.moments()[0] if isinstance(X, Resident) else X.sum(axis=1, dtype=np.float64)
        mean = float(share @ sums[used])
        if isinstance(X, Resident):
            squares = X.moments(mean)[1]
        elif is_sparse(X):
            deviations = sparse.csr_array(((X.data - mean) ** 2, X.indices, X.indptr), shape=X.shape)
            squares = deviations.sum(axis=1) + (width - np.diff(X.indptr)) * mean**2
        else:
            layout = DenseLayout(X, centred=False)
            layout.centre[:] = mean
            squares = layout.squares(layout.prepare(X))
        variance = float(share @ squares[used])
    # The mean of equal cells can be a rounding away from them.
    return 0.0 if variance <= (1e-15 * mean) * (1e-15 * mean) < np.inf else variance
