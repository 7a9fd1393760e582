"""A start for the nearest points of two small hulls that nearly touch, where SMO would zigzag.

This is Wolfe's method. It keeps a few independent rows, the corral, whose weighted means are as close as their affine
hulls allow. The row that lies farthest ahead of its class's mean joins them, and rows whose weights reach zero leave.
"""

import numpy as np
from scipy.linalg import qr, qr_delete, qr_insert
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpstrf

from separatrix._types import Floats
from separatrix.engine.backend import Gram
from separatrix.engine.problem import Dual

_DEPENDENT = 1e-12  # Of a column's length. One that lies so near the others' span adds only rounding.
_NOISE = 2e-16  # In a kernel value, when the largest is 1.
_ENTRIES = 20  # For each row. Only rounding could make the method cycle.


def _columns(dual: Dual, gram: Gram) -> Floats:
    """A column for each row: two entries that mark its class, then its features times its sign.

    The features come from a Cholesky factor of the kernel. Distances among them keep the digits that squares lose.
    """
    kernel, sign = gram.among(dual.row), dual.sign
    upper, order, rank, _ = dpstrf(kernel / (kernel.diagonal().max() or 1.0))
    return np.vstack([sign < 0, sign > 0, np.triu(upper[:rank])[:, np.argsort(order)] * sign])


class _Corral:
    """Independent columns, their QR factors, and weights that are not negative and sum to 1 in each class."""

    def __init__(self, columns: Floats, start: Floats) -> None:
        self._columns, marks = columns, columns[:2]
        rows = start.nonzero()[0]
        q, r, order = qr(columns[:, rows], mode="economic", pivoting=True, check_finite=False)
        self.rows = rows = rows[order[: np.count_nonzero(np.abs(r.diagonal()) > _DEPENDENT)]]
        self._q, self._r = q[:, : rows.size], r[: rows.size, : rows.size]
        self.weights = start[rows] / (marks[:, rows] @ start[rows] @ marks[:, rows])

    def admit(self, row: int) -> bool:
        """Add a row with no weight yet, unless it depends on the others."""
        column, size = self._columns[:, row], self.rows.size
        if size == column.size:
            return False
        try:
            self._q, self._r = qr_insert(self._q, self._r, column, size, "col", _DEPENDENT, check_finite=False)
        except np.linalg.LinAlgError:
            return False
        self.rows, self.weights = np.append(self.rows, row), np.append(self.weights, 0.0)
        return True

    def settle(self) -> Floats:
        """Bring the means as close as these rows allow, and return their difference."""
        while True:
            # With z = R weights, the squared distance is |z|² - 2, and Q's first two rows give the classes' totals.
            totals = self._q[:2]
            z = np.linalg.solve(totals @ totals.T, np.ones(2)) @ totals
            goal = dtrsv(self._r, z)
            if not (falling := (goal < 0).nonzero()[0]).size:
                self.weights = goal
                return np.asarray(self._q[2:] @ z)
            reach = self.weights[falling] / (self.weights[falling] - goal[falling])
            self.weights = np.maximum(self.weights + reach.min() * (goal - self.weights), 0.0)
            self._dismiss(int(falling[reach.argmin()]))

    def _dismiss(self, place: int) -> None:
        q, r = qr_delete(self._q, self._r, place, which="col", overwrite_qr=True, check_finite=False)
        self.rows, self.weights = np.delete(self.rows, place), np.delete(self.weights, place)
        self._q, self._r = q[:, : self.rows.size], r[: self.rows.size]  # A square Q keeps all its columns.


def nearest_weights(dual: Dual, gram: Gram) -> Floats:
    """Weights that sum to 1 in each class and bring the two means closest, or as close as time allowed.

    The search begins among the rows that have a weight in ``dual.start``, which must be some of each class.
    """
    columns, side = _columns(dual, gram), (dual.sign > 0).astype(np.int64)
    corral = _Corral(columns, dual.start)
    difference = corral.settle()
    for _ in range(_ENTRIES * side.size):
        gram.watch.check()
        projection = difference @ columns[2:]
        ahead = np.bincount(side[corral.rows], corral.weights * projection[corral.rows])[side] - projection
        noise = max(ahead[corral.rows].max(), _NOISE)
        newcomer = int(ahead.argmax())
        if ahead[newcomer] <= noise or gram.watch.expired() or not corral.admit(newcomer):
            break
        difference = corral.settle()
        if newcomer not in corral.rows:  # Only rounding put it ahead.
            break
    return np.bincount(corral.rows, corral.weights, side.size).astype(np.float64)
