"""Solves Newton's equation (I + X' diag(curvature) X) step = gradient, in whichever way is cheapest."""

import contextlib
from collections.abc import Callable

import numpy as np
from scipy import linalg

from separatrix._progress import Watch
from separatrix._types import Array, Floats
from separatrix.kernels.geometry import dense
from separatrix.linear.rows import CALL, FLOP, Rows

Operator = Callable[[Floats], Floats]

LARGEST_FACTOR = 2000  # The order of a matrix; each takes 32 MB.
NARROW = 200  # Columns that are always factored, since that is blind to their units.
_FEWEST_ITERATIONS = 15  # Conjugate gradients are not worth trying with less.
MOST_ITERATIONS = 500
_QR_ROWS = 2048
_RISES = [0.0, *(10.0**power for power in range(-14, 1, 2))]


def _cholesky(gram: Floats, ridge: float) -> tuple[Floats, bool]:
    """Upper R with R'R = gram + ridge · I, and whether rounding has spoilt it. It may then have a higher diagonal."""
    if not np.isfinite(gram.diagonal()).all():
        raise OverflowError
    for rise in _RISES:
        matrix = gram.copy()
        np.fill_diagonal(matrix, np.abs(gram.diagonal()) * (1 + rise) + ridge)
        with contextlib.suppress(np.linalg.LinAlgError):
            factor = np.asarray(np.linalg.cholesky(matrix).T, np.float64)
            return factor, bool(rise or (factor.diagonal() ** 2 < 1e-13 * matrix.diagonal()).any())
    raise OverflowError


def _dividing_by(factor: Floats) -> Operator:
    return lambda vector: np.asarray(linalg.cho_solve((factor, False), vector.T, check_finite=False).T)


def inverse_of(gram: Floats, ridge: float = 1.0) -> Operator:
    """Multiplies by (gram + ridge · I)⁻¹."""
    return _dividing_by(_cholesky(gram, ridge)[0])


def conjugate_gradients(
    times: Operator, precondition: Operator, gradient: Floats, accuracy: float, iterations: int, watch: Watch
) -> tuple[Floats, bool]:
    """The step, and whether its residual fell to ``accuracy`` times the first. Either way it leads downhill."""
    step, residual = np.zeros_like(gradient), gradient.copy()
    direction = precondition(residual)
    first = size = np.vdot(residual, direction)
    for _ in range(iterations):
        watch.check()
        if not size > accuracy**2 * first:
            return step, True
        product = times(direction)
        length = size / np.vdot(direction, product)
        step += length * direction
        residual -= length * product
        preconditioned = precondition(residual)
        size, before = np.vdot(residual, preconditioned), size
        direction = preconditioned + size / before * direction
    return step, False


def factoring_time(rows: Rows, count: int) -> float:
    """To add ``count`` rows to the Hessian and factor it."""
    if rows.width > LARGEST_FACTOR:
        return np.inf
    return count * rows.gram_row_time + rows.width**2 * (rows.width * FLOP / 2 + 10)


class Hessian:
    """Only rows with curvature, the active ones, take part. Few change from one step to the next."""

    def __init__(self, rows: Rows, watch: Watch) -> None:
        self._rows, self._watch = rows, watch
        self._gram: Floats | None = None
        self._curvature = np.zeros(rows.count)  # Behind ``_gram``.
        self.peaks = np.zeros(rows.width)  # The highest that its diagonal has been, which sets its rounding errors.
        self._iterates = rows.width > NARROW  # Until that has once cost more than factoring.

    def solve(self, curvature: Floats, gradient: Floats, accuracy: float) -> Floats:
        rows, active = self._rows, np.flatnonzero(curvature > 0)
        if not active.size:
            return gradient
        by_columns = factoring_time(rows, min(active.size, int(np.count_nonzero(curvature != self._curvature))))
        by_rows = active.size**2 * (active.size * FLOP / 2 + 10 + min(rows.width * FLOP, rows.row_time))
        if active.size > LARGEST_FACTOR or rows.width <= NARROW:
            by_rows = np.inf
        iteration = 2 * active.size * rows.row_time + 8 * rows.width + 20 * CALL
        affordable = min(by_columns, by_rows) / iteration
        if affordable == np.inf or (self._iterates and affordable > _FEWEST_ITERATIONS and accuracy):
            step, is_solved = self._iterated(
                curvature, active, gradient, accuracy, int(min(affordable, MOST_ITERATIONS))
            )
            if is_solved or affordable == np.inf:
                return step
            self._iterates = False
        if by_rows < by_columns:
            return self._by_rows(curvature, active, gradient)
        factor, is_spoilt = _cholesky(self.gram(curvature), 1.0)
        return _dividing_by(self._by_qr(curvature, active) if is_spoilt else factor)(gradient)

    def gram(self, curvature: Floats) -> Floats:
        """X' diag(curvature) X, which the next call overwrites."""
        change, active = curvature - self._curvature, np.flatnonzero(curvature > 0)
        rising, falling = np.flatnonzero(change > 0), np.flatnonzero(change < 0)
        if self._gram is not None and rising.size + falling.size < active.size:
            if rising.size:
                self._gram += self._rows.gram(rising, change[rising])
            self.peaks = np.maximum(self.peaks, self._gram.diagonal())
            if falling.size:
                self._gram -= self._rows.gram(falling, -change[falling])
            if (
                self._gram.diagonal() + 1 < 1e-6 * self.peaks
            ).any():  # Subtracting a huge row leaves its rounding errors.
                self._gram = None
        else:
            self._gram = None
        if self._gram is None:
            self._gram = self._rows.gram(active, curvature[active])
            self.peaks = self._gram.diagonal().copy()
        self._curvature = curvature
        return self._gram

    def _by_qr(self, curvature: Floats, active: Array) -> Floats:
        """The same factor without squaring the rows, which loses columns that are far from zero, as timestamps are."""
        rows, factor = self._rows, np.eye(self._rows.width)
        for index in np.array_split(active, -(-active.size // _QR_ROWS)):
            self._watch.check()
            block = rows.take(index).transposed(np.arange(rows.width), np.sqrt(curvature[index]))
            factor = np.asarray(np.linalg.qr(np.vstack([factor, dense(block).T]), mode="r"))
        return factor

    def _by_rows(self, curvature: Floats, active: Array, gradient: Floats) -> Floats:
        """By Woodbury's identity, (I + A'A)⁻¹ = I − A'(I + AA')⁻¹A."""
        roots = np.sqrt(curvature[active])
        A, last = self._rows.scaled(active, roots), self._rows.constant * roots
        inverse = inverse_of(np.outer(last, last) + A @ A.T)
        step, weights = gradient, np.zeros(active.size)
        for _ in range(2):  # The subtraction loses digits if the rows are long, and a second go finds them.
            more = inverse(A @ step[:-1] + last * step[-1] - weights)
            step, weights = step - np.append(more @ A, more @ last), weights + more
        return step

    def _iterated(
        self, curvature: Floats, active: Array, gradient: Floats, accuracy: float, iterations: int
    ) -> tuple[Floats, bool]:
        rows = self._rows
        if active.size < rows.count / 2:
            rows, curvature = rows.take(active), curvature[active]
        # The whole diagonal would spoil the cluster of eigenvalues at 1 (Hsia, Chiang and Lin, 2018).
        diagonal = 1 + 0.01 * rows.column_squares(curvature)

        def times(vector: Floats) -> Floats:
            return vector + rows.weighted_sum(curvature * rows.times(vector))

        return conjugate_gradients(times, lambda r: r / diagonal, gradient, accuracy or 1e-4, iterations, self._watch)
