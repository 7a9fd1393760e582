"""A start for the nearest points of two small hulls that nearly touch, where the engine's steps would zigzag."""

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.optimize import nnls

from separatrix._types import Floats
from separatrix.engine.gram import Gram
from separatrix.svm.pairs import Pair

MOST_ROWS = 500  # The work grows as the cube, and neither Ctrl-C nor max_time can cut it short.
_BALANCE = 1e6  # The weight of the equation that gives both classes the same total.
_THIN = 1e6  # The square of the rows' radius over the margin.
_ROUNDS, _NEWCOMERS = 6, 32  # From an earlier fit's support vectors, before all rows are taken at once.


def patience(rows: int) -> int:
    """The engine's steps to try first, which cost a fraction of `nearest_weights`."""
    return 500 + rows**3 // 4000


def was_thin(gram: Gram, pair: Pair) -> bool:
    """Whether a warm start comes from a thin margin. A hard margin's multipliers add up to 1 / margin²."""
    return pair.earlier is not None and bool(pair.earlier.sum() * gram.sample(pair.row)[1].max() > _THIN)


def nearest_weights(gram: Gram, pair: Pair) -> Floats | None:
    """Weights that sum to 1 in each class and bring the two means closest; None if none were found."""
    evaluator, sign = gram.evaluator, pair.sign
    sides = evaluator.sources(gram.data, pair.row, np.float64), evaluator.targets(gram.data, pair.row, np.float64)
    kernel = evaluator.block(*sides)[:, : sign.size]
    chosen = np.zeros(sign.size, bool) if pair.earlier is None else pair.earlier > 0
    for _ in range(_ROUNDS if np.unique(sign[chosen]).size == 2 else 0):
        found, weights = _least_squares(kernel[np.ix_(chosen, chosen)], sign[chosen]), np.zeros(sign.size)
        if found is None:
            break
        weights[chosen] = found
        # How far each row lies ahead of its class's mean, towards the other class. At the optimum none does.
        projection = sign * (kernel @ (sign * weights))
        ahead = np.bincount(sign > 0, weights * projection)[(sign > 0).astype(int)] - projection
        if not (ahead[~chosen] > ahead[chosen].max()).any():
            return weights
        chosen = weights > 0
        chosen[np.argsort(np.where(chosen, np.inf, -ahead))[:_NEWCOMERS]] = True
    return _least_squares(kernel, sign)


def _least_squares(kernel: Floats, sign: Floats) -> Floats | None:
    """With kernel = F'F, the nearest points are a non-negative least-squares problem on the columns of F.

    The distance is proportional to the weights' total, so an equation that merely asks for a total changes only their
    scale.
    """
    upper, order, rank, _ = dpstrf(kernel / (kernel.diagonal().max() or 1.0))
    features = np.triu(upper[:rank])[:, np.argsort(order)]
    system = np.vstack([_BALANCE * sign, np.ones(sign.size), features * sign])
    try:
        weights, _ = nnls(system, np.r_[0.0, 2.0, np.zeros(rank)], maxiter=20 * sign.size)
    except (RuntimeError, np.linalg.LinAlgError):
        return None
    totals = np.where(sign > 0, weights[sign > 0].sum(), weights[sign < 0].sum())
    return weights / totals if (totals > 0).all() else None
