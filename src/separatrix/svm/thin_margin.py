"""A start for the nearest points of two small hulls that nearly touch, where the engine's steps would zigzag.

This is Wolfe's method. It keeps a few independent rows, the corral, whose weighted means are as close as their affine
hulls allow. The row that lies farthest ahead of its class's mean joins them, and rows whose weights reach zero leave.
"""

import numpy as np
from scipy.linalg import qr, qr_delete, qr_insert
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpstrf

from separatrix._types import Floats
from separatrix.engine.cpu.gram import Gram
from separatrix.svm.pairs import Pair

MOST_ROWS = 500  # The work grows as the cube.
_THIN = 1e6  # The square of the rows' radius over the margin.
_DEPENDENT = 1e-12  # Of a column's length. One that lies so near the others' span adds only rounding.
_NOISE = 2e-16  # In a kernel value, when the largest is 1.
_ENTRIES = 20  # For each row. Only rounding could make the method cycle.


def patience(rows: int) -> int:
    """The engine's steps to try first, which cost a fraction of `nearest_weights`."""
    return 500 + rows**3 // 4000


def was_thin(gram: Gram, pair: Pair) -> bool:
    """Whether a warm start comes from a thin margin. A hard margin's multipliers add up to 1 / margin²."""
    if pair.earlier is None or np.unique(pair.sign[pair.earlier > 0]).size < 2:
        return False
    return bool(pair.earlier.sum() * gram.sample(pair.row)[1].max() > _THIN)


def _columns(gram: Gram, pair: Pair) -> Floats:
    """A column for each row: two entries that mark its class, then its features times its sign.

    The features come from a Cholesky factor of the kernel. Distances among them keep the digits that squares lose.
    """
    kernel, sign = gram.among(pair.row), pair.sign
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


def nearest_weights(gram: Gram, pair: Pair, start: Floats) -> Floats:
    """Weights that sum to 1 in each class and bring the two means closest, or as close as time allowed.

    The search begins among the rows that have a weight in ``start``, which must be some of each class.
    """
    columns, side = _columns(gram, pair), (pair.sign > 0).astype(np.int64)
    corral = _Corral(columns, start)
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
