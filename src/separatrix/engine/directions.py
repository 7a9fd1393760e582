"""w = Σ weight · row for explicit features. Two classes' sums nearly cancel, so a float64 product would lose digits."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from separatrix._types import Floats, Matrix
from separatrix.engine.rows import centre_for, measured_from, narrowed, spread_over
from separatrix.kernels.geometry import dense, is_sparse

Product = Callable[[Matrix, Matrix], Matrix]

_MANY_CELLS = 200_000
_FEW_WEIGHTS = 20_000  # For so few, SciPy takes longer to set a sparse product up than NumPy takes for a dense one.
_CANCELLATION = 1e5  # Up to here, a float64 product keeps eleven digits of f.


def largest_by_column(A: Matrix) -> Floats:
    return dense(abs(A).max(axis=0)).ravel() if is_sparse(A) else np.maximum(A.max(axis=0), -A.min(axis=0))


def _split(A: Matrix, bits: int) -> list[Matrix]:
    """Three matrices that add up to A exactly. In each column, the first two hold integer multiples of one unit, of at
    most ``bits`` bits."""
    rest = A.data if is_sparse(A) else A
    exponent = np.frexp(largest_by_column(A))[1]
    exponent, parts = exponent[A.indices] if is_sparse(A) else exponent, []
    for shift in (bits - exponent, 2 * bits - exponent):
        parts.append(np.ldexp(np.rint(np.ldexp(rest, shift)), -shift))
        rest = rest - parts[-1]
    return [sparse.csr_array((part, A.indices, A.indptr), A.shape) if is_sparse(A) else part for part in (*parts, rest)]


def accurate_product(weights: Matrix, rows: Matrix) -> Matrix:
    """weights' @ rows, with some 40 more bits than float64 has (Ozaki, Ogita, Oishi and Rump, 2012).

    The leading parts are so short that their products, and the sums of those, are exact.
    """
    bits = (52 - int(rows.shape[0]).bit_length()) // 2
    (w0, w1, w2), (x0, x1, x2) = (part.T for part in _split(weights, bits)), _split(rows, bits)
    return (w0 @ x0 + (w0 @ x1 + w1 @ x0)) + (w0 @ x2 + w1 @ (x1 + x2) + w2 @ rows)


def _weighted_sums(weights: Matrix, rows: Matrix, centre: Floats | None, product: Product) -> Matrix:
    # A vote can hang on w's last digit where rows repeat or are sparse, so only a large dense product may be plain.
    if rows.size > _MANY_CELLS and not is_sparse(shifted := measured_from(rows, centre)):
        w, sizes = weights.T @ shifted, largest_by_column(shifted)
        if (abs(weights).sum(axis=0) * (sizes @ sizes) <= _CANCELLATION * (abs(w) @ sizes)).all():
            return w
    if not is_sparse(rows) and weights.shape[0] * weights.shape[1] <= _FEW_WEIGHTS:
        weights = dense(weights)
    if centre is None:
        return product(weights, rows)
    ones = np.ones((rows.shape[0], 1))
    if not is_sparse(rows):
        sums = product(weights, np.concatenate([rows, ones], axis=1))
        return sums[:, :-1] - sums[:, -1:] * centre
    drift = sparse.csr_array(dense(accurate_product(weights, ones)))
    return product(weights, rows) - drift @ sparse.csr_array(centre[None])


@np.errstate(over="ignore", invalid="ignore")
def directions_of(
    features: Matrix,
    weights: Matrix,
    *,
    balanced: bool = False,
    centre: Floats | None = None,
    product: Product = accurate_product,
) -> Matrix:
    """weights' @ (features - centre): each output's w as a row, sparse if the features are.

    Rounding leaves the sum of ``balanced`` weights near zero, not at it. A far origin would magnify that, so the rows
    are then measured from their own centre.
    """
    if not features.shape[0]:
        return weights.T @ features
    rows, used = features, None
    if is_sparse(features):  # Memory must not grow with the columns that sparse rows leave unused.
        used = np.unique(features.indices) if centre is None else np.union1d(features.indices, centre.nonzero()[0])
        rows, centre = narrowed(features, used), None if centre is None else np.append(centre[used], 0.0)
    w = _weighted_sums(weights, rows, centre_for(rows) if balanced else centre, product)
    return dense(w) if used is None else spread_over(w, used, features.shape[1])
