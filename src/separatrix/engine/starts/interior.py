"""An interior-point head start for the linear kernel on few columns. Unlike SMO steps, it is blind to their units."""

import numpy as np
from scipy import sparse

from separatrix._progress import Watch
from separatrix._types import Floats, Matrix
from separatrix.engine.problem import Variables
from separatrix.kernels.geometry import dense, is_sparse

_MOST_STEPS = 150
_TO_BOUNDARY = 0.99


def _weighted_square(A: Matrix, weight: Floats, watch: Watch) -> Floats:
    """A' diag(weight) A, a few thousand rows at a time."""
    square = np.zeros((A.shape[1], A.shape[1]))
    for start in range(0, A.shape[0], 4096):
        watch.check()
        rows, root = A[start : start + 4096], np.sqrt(weight[start : start + 4096])
        rows = sparse.diags_array(root) @ rows if is_sparse(rows) else rows * root[:, None]
        square += dense(rows.T @ rows)
    return square


def _longest_step(values: Floats, change: Floats) -> float:
    return 1 / max(float((-change / values).max()), 1.0)


def interior_start(features: Matrix, v: Variables, watch: Watch) -> None:
    """Move ``v.coef`` to nearly the optimum, by Mehrotra's predictor-corrector method. All bounds must be finite.

    The unknowns are the coefficients, their rooms to both bounds, the forces of those bounds, and x = (w, biases).
    Eliminating all but x leaves one small system for each step. ``v.neg_gradient`` holds the gradients at w = 0.
    """
    width, movable = features.shape[1], (v.upper > v.lower).nonzero()[0]
    coef, lower, upper, base, _, group = v.take(movable)
    members = (group[:, None] == np.unique(group)).astype(np.float64)
    A: Matrix = (
        sparse.hstack([features[movable], members], format="csr")
        if is_sparse(features)
        else np.hstack([features[movable], members])
    )
    is_w = np.arange(A.shape[1]) < width
    sums = np.where(is_w, 0.0, coef @ A)  # The optimum has coef @ A = (w, each group's sum).
    room = np.array([upper - lower, upper - lower]) / 2
    force, x = np.full(room.shape, np.abs(base).max()), np.zeros(A.shape[1])
    for _ in range(_MOST_STEPS):
        mean_gap = float((room * force).mean())
        if mean_gap < 1e-11 * np.abs(base).max() * room.mean() or watch.expired():
            break
        ease = 1 / (force / room).sum(axis=0)
        system = _weighted_square(A, ease, watch) + np.diag(is_w.astype(np.float64))
        size = np.sqrt(system.diagonal())
        if not np.isfinite(1 / size + size).all():  # Bounds near float64's own limits.
            break
        inverse = np.linalg.pinv(system / size / size[:, None], rcond=1e-15, hermitian=True) / size / size[:, None]
        excess, mismatch = base - A @ x, (lower + room[0]) @ A - sums - x * is_w
        aim = np.zeros(room.shape)
        for is_corrector in (False, True):
            push = excess + aim[0] / room[0] - aim[1] / room[1]
            x_change = inverse @ (mismatch + (ease * push) @ A)
            room_change = np.array([[1.0], [-1.0]]) * (ease * (push - A @ x_change))
            force_change = (aim - force * room_change) / room - force
            step = min(_longest_step(room, room_change), _longest_step(force, force_change))
            if not is_corrector:
                reached = float(((room + step * room_change) * (force + step * force_change)).mean())
                aim = mean_gap * (reached / mean_gap) ** 3 - room_change * force_change
        if not (step > 1e-8 and np.isfinite(x_change).all()):
            break
        step *= _TO_BOUNDARY
        room, force, x = room + step * room_change, force + step * force_change, x + step * x_change

    # A variable whose force outweighs its room belongs on that bound. The free ones make up for moving it there.
    pinned = (force / np.abs(base).max() > room / (upper - lower)) & (room <= room[::-1])
    coef = np.where(pinned[0], lower, np.where(pinned[1], upper, lower + room[0]))
    if (free := (~pinned.any(axis=0)).nonzero()[0]).size:
        size, slack = np.sqrt(dense((A * A).sum(axis=0)).ravel()) + 1e-300, np.sqrt(room.min(axis=0)[free])
        if free.size * size.size < 1e7:
            system, wanted = dense(A[free]).T * slack / size[:, None], (x * is_w + sums - coef @ A) / size
            coef[free] += slack * np.linalg.lstsq(system, wanted)[0]
    v.coef[movable] = np.clip(coef, lower, upper)
