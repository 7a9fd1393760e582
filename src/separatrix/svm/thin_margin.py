"""A start for the nearest points of two small hulls that nearly touch, where the engine's steps would zigzag."""

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.optimize import nnls

from separatrix._types import Floats
from separatrix.engine.gram import Gram
from separatrix.svm.pairs import Pair

MOST_ROWS = 500  # The work grows as the cube, and neither Ctrl-C nor max_time can cut it short.
_BALANCE = 1e3  # The weight of the equation that gives both classes the same total.


def patience(rows: int) -> int:
    """The engine's steps to try first: they cost less than `nearest_weights`, and include a Newton step."""
    return 4000 + rows**3 // 4000


def nearest_weights(gram: Gram, pair: Pair) -> Floats | None:
    """Weights that sum to 1 in each class and bring the two means closest; None if none were found.

    With kernel = F'F, that is non-negative least squares on the columns of F. The distance is proportional to the
    weights' total, so an equation that merely asks for a total changes only their scale.
    """
    evaluator, sign = gram.evaluator, pair.sign
    sides = evaluator.sources(gram.data, pair.row, np.float64), evaluator.targets(gram.data, pair.row, np.float64)
    kernel = evaluator.block(*sides)[:, : sign.size]
    upper, order, rank, _ = dpstrf(kernel / kernel.diagonal().max())
    features = np.triu(upper[:rank])[:, np.argsort(order)]
    system = np.vstack([_BALANCE * sign, np.ones(sign.size), features * sign])
    try:
        weights, _ = nnls(system, np.r_[0.0, 2.0, np.zeros(rank)], maxiter=20 * sign.size)
    except (RuntimeError, np.linalg.LinAlgError):
        return None
    totals = np.where(sign > 0, weights[sign > 0].sum(), weights[sign < 0].sum())
    return weights / totals if (totals > 0).all() else None
