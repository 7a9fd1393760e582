"""Newton steps on the free variables, for where SMO steps zigzag: large C, unscaled columns, the last digits."""

from typing import Protocol

import numpy as np
from scipy.linalg.blas import dtrsv

from separatrix._types import Floats, Ints
from separatrix.engine.problem import ROUNDOFF, Precision, Variables

RIDGES = 4.0, 64.0, 4096.0  # In roundings of the diagonal; tried in turn.


class Values(Protocol):
    """The kernel values among some variables."""

    precision: Precision

    def among(self, positions: Ints) -> Floats: ...

    def add(self, moved: Ints, weights: Floats, values: Floats, error: Floats) -> None:
        """Add the weighted kernel rows of the ``moved`` to ``values``, and a bound on the rounding to ``error``."""


def _factor(kernel: Floats, roundoff: float) -> Floats | None:
    """The Cholesky factor of the kernel plus the least ridge that rounding allows; None if it is indefinite.

    The ridge turns a flat direction into a very long step, which a bound then stops.
    """
    diagonal = kernel.diagonal().copy()
    sizes = np.abs(diagonal) + np.abs(diagonal).mean() * 1e-3 + 1e-300
    for ridge in RIDGES:
        np.fill_diagonal(kernel, diagonal + sizes * (ridge * roundoff * len(kernel) ** 0.5))
        try:
            return np.asarray(np.linalg.cholesky(kernel).T, np.float64)
        except np.linalg.LinAlgError:
            continue
    return None


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # A step that is not finite is not taken.
def newton_steps(block: Values, part: Variables, limit: int) -> int:
    """Head for the minimum over the free variables, pinning each one that meets a bound. Returns the steps taken.

    With K = U'U, the step is U⁻¹z, where z is U'⁻¹(-G) less its parts along the constraints. A pinned variable is just
    one more constraint, so a single factorisation serves all the steps.
    """
    free = np.flatnonzero(part.free)
    coef, lower, upper, neg_gradient, _, group = part.take(free)
    members = [group == each for each in np.unique(group)]
    limit = min(limit, free.size - len(members))
    if limit <= 0:
        return 0
    kernel = block.among(free)
    # Constant within a group, this changes no feasible step, but keeps the constraints well conditioned.
    kernel += (group[:, None] == group) * np.abs(kernel.diagonal()).mean() * 0.01
    factor = _factor(kernel, ROUNDOFF[block.precision])
    if factor is None:
        return 0
    for member in members:
        neg_gradient[member] -= neg_gradient[member].mean()
    whitened = dtrsv(factor, neg_gradient, trans=1)
    constraints, count = np.empty((len(members) + limit, free.size)), 0

    def constrain(normal: Floats) -> None:
        nonlocal count, whitened
        direction, earlier = dtrsv(factor, normal, trans=1), constraints[:count]
        for _ in range(2):  # Once is not enough to stay orthogonal.
            direction -= (earlier @ direction) @ earlier
        constraints[count] = direction = direction / np.sqrt(direction @ direction)
        whitened -= (whitened @ direction) * direction
        count += 1

    for member in members:
        constrain(member.astype(np.float64))
    moving, steps = np.ones(free.size, bool), 0
    while steps < limit:
        steps += 1
        step = dtrsv(factor, whitened) * moving
        for member in members:  # Rounding must not leak out of the equality constraint.
            movers = member & moving
            step -= movers * (step @ movers / max(np.count_nonzero(movers), 1))
        bound = np.where(step > 0, upper, lower)
        reach = np.where(step != 0, (bound - coef) / step, np.inf)
        blocker = int(reach.argmin())
        length = min(1.0, float(reach[blocker]))
        if not np.isfinite(step @ step):
            break
        coef = np.where(reach <= length * (1 + 1e-12), bound, coef + length * step)
        if length == 1:
            break
        moving[blocker] = False
        whitened *= 1 - length
        constrain(np.eye(1, free.size, blocker)[0])
    coef = np.clip(coef, lower, upper)
    block.add(free, part.coef[free] - coef, part.neg_gradient, part.error)
    part.coef[free] = coef
    return steps
