"""An estimate of one pair's Hessian from the sampled rows near its margin. Its inverse preconditions the descent."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.budget.basis import BLOCK_ROWS, Basis, Features
from separatrix.budget.descent import Descent
from separatrix.budget.passes import beyond_parabola
from separatrix.engine.problem import ROUNDOFF, Precision

ROWS_PER_FUNCTION = 4
_FEWEST_ROWS = 2000


def curved_rows(pair: Descent, lots: Floats, roughness: int, affordable: float) -> tuple[Ints, Floats]:
    """Some of the sample's rows, and the second derivative of the loss that each stands for, per unit of its cost.

    That is 1/h on the parabola and 0 elsewhere. But a step brings other rows onto it, so they get a little too, by the
    pair's damping. ``roughness`` counts the estimates that have proved too rough; each doubles the rows for the next.
    ``lots`` has a random number for each row. With r rows for each function, a pass divides the gap by about r, so it
    takes as many as are ``affordable``, if those are more.
    """
    outside = beyond_parabola(pair.margins, pair.smoothing)
    shares = 1 / (1 + np.square(outside / (pair.damping + outside.min())))
    most, tails = max(ROWS_PER_FUNCTION * pair.used.size, _FEWEST_ROWS), shares * (outside > 0)
    growth = min(2.0 ** min(roughness, 4) * max(affordable / most, 1.0), 16.0)
    # The rows on the parabola come first. The others are thinned to about as many as there are functions.
    thinning = growth * (pair.used.size / 2 + 100) / (tails.sum() or 1.0)
    chances = np.where(outside > 0, np.minimum(tails * thinning, 1.0), 1.0)
    chances *= min(growth * most / chances.sum(), 1.0)
    rows = np.flatnonzero((lots < chances) | (np.arange(outside.size) == outside.argmin()))
    return rows, shares[rows] / chances[rows] / pair.smoothing


class Hessian(NamedTuple):
    """I + Σ curvature · z z' over z = (L⁻¹k(x), 1), but with nothing for the intercept on the identity's diagonal."""

    root: Array  # Its lower Cholesky factor, or that of its diagonal alone.

    @classmethod
    def of(cls, basis: Basis, pair: Descent, X: Matrix, curvatures: Floats, precision: Precision) -> "Hessian":
        size, unit = pair.used.size + 1, float(curvatures.max())
        matrix = np.zeros((size, size), precision, order="F")
        potrf: Any = lapack.get_lapack_funcs("potrf", dtype=precision)
        syrk = blas.get_blas_funcs("syrk", dtype=precision)
        for block in _whitened_blocks(basis, pair, X, np.sqrt(curvatures / unit), precision):
            matrix = syrk(1.0, block, 1.0, matrix, trans=1, lower=1, overwrite_c=1)
        diagonal = matrix.diagonal() + np.append(np.full(size - 1, 1 / unit), 0.0)
        for jitter in 16 * ROUNDOFF[precision] * 100.0 ** np.arange(9):  # Rounding may have left it indefinite.
            np.fill_diagonal(matrix, diagonal * (1 + jitter))
            root, fault = potrf(matrix, lower=1)
            if not fault:
                break
        root *= np.sqrt(unit)
        return cls(root)

    @classmethod
    def diagonal(cls, basis: Features, X: Matrix, curvatures: Floats) -> "Hessian":
        """For more features than a matrix has room for."""
        squares = sparse.csr_array(basis.of(X)).power(2)
        return cls(np.sqrt(np.append(1 + curvatures @ squares, curvatures.sum())))

    def solve(self, vector: Floats) -> Floats:
        if self.root.ndim == 1:
            return np.asarray(vector / self.root**2)
        trsv, size = blas.get_blas_funcs("trsv", dtype=self.root.dtype), np.abs(vector).max() or 1.0
        half = trsv(self.root, vector / size, lower=1)
        return np.asarray(size * trsv(self.root, half, lower=1, trans=1).astype(np.float64))

    def leverages(self, basis: Basis, pair: Descent, X: Matrix) -> Floats:
        """z'H⁻¹z for each row."""
        if self.root.ndim == 1:
            assert isinstance(basis, Features)
            return np.asarray(sparse.csr_array(basis.of(X)).power(2) @ self.root[:-1] ** -2 + self.root[-1] ** -2)
        trsm = blas.get_blas_funcs("trsm", dtype=self.root.dtype)
        blocks = _whitened_blocks(basis, pair, X, np.ones(X.shape[0]), self.root.dtype.type)
        solved = (trsm(1.0, self.root, block, side=1, lower=1, trans_a=1, overwrite_b=1) for block in blocks)
        return np.concatenate([np.einsum("ij,ij->i", each, each) for each in solved]).astype(np.float64)


def _whitened_blocks(basis: Basis, pair: Descent, X: Matrix, scales: Floats, precision: Precision) -> Iterator[Array]:
    """scale · z for a few rows at a time, a row each and in Fortran's order."""
    trmm = blas.get_blas_funcs("trmm", dtype=precision)
    inverse_root = None if pair.inverse_root is None else pair.inverse_root.astype(precision, "F", copy=False)
    for some in cut(X.shape[0], BLOCK_ROWS):
        block = np.ones((some.stop - some.start, pair.used.size + 1), precision, order="F")
        if pair.used.size:
            block[:, :-1] = basis.block(X[some], pair.used, precision).T
            if inverse_root is not None:
                block[:, :-1] = trmm(1.0, inverse_root, block[:, :-1], side=1, lower=1, trans_a=1, overwrite_b=1)
        block *= scales[some, None].astype(precision)
        yield block
