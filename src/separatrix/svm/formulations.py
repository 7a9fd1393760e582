"""Each kind of SVM, as the one problem that the engine solves."""

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.problem import Dual


def soft_margin(row: Ints, sign: Floats, upper: Floats) -> Dual:
    """Minimise |w|²/2 + sum(upper * hinge loss). With ``upper`` infinite, it is the hard margin."""
    zeros = np.zeros(row.size)
    return Dual(row=row, group=np.zeros(row.size, np.int64), sign=sign, linear=zeros - 1, upper=upper, start=zeros)


def nearest_points(row: Ints, sign: Floats) -> Dual:
    """Minimise the squared distance between a weighted mean of each class. The positive rows must come first."""
    group, start = (sign < 0).astype(np.int64), np.zeros(row.size)
    start[[0, -1]] = 1.0
    return Dual(
        row=row, group=group, sign=sign, linear=np.zeros(row.size), upper=np.full(row.size, np.inf), start=start
    )


def balanced(alpha: Floats, sign: Floats, upper: Floats) -> Floats:
    """A feasible start near ``alpha``: within the bounds, and with the heavier class's excess removed."""
    alpha = np.minimum(alpha, upper)
    excess = float(sign @ alpha)
    if abs(excess) > 1e-14 * alpha.sum():
        # Emptying a few multipliers disturbs less than scaling all of them off their bounds.
        heavy = np.flatnonzero((sign * excess > 0) & (alpha > 0))
        heavy = heavy[np.argsort(alpha[heavy], kind="stable")]
        alpha[heavy] = np.clip(np.cumsum(alpha[heavy]) - abs(excess), 0.0, alpha[heavy])
    return alpha
