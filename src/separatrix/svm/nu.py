"""Problems whose multipliers have a fixed sum, so that the margin is a result and may be of any size.

A violation means little until it is compared with that margin: with a small nu, every start is within ``tol``.
"""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from separatrix._types import Floats
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.problem import Certificate, Dual, Solution
from separatrix.engine.solver import Limits, solve

_VANISHED = 1e-12  # Of the largest value that the expansion could take. A smaller margin is lost in rounding.
_THIN = 1e-6  # Likewise. A thinner margin is usually on its way to zero, which would take millions of steps to show.


def judged(solution: Solution, violation: float, tol: float) -> Solution:
    """The solution with a new verdict, for one that was solved in other units or to another tolerance."""
    certificate = solution.certificate
    failure = "precision" if certificate.stop == "converged" else certificate.stop
    verdict = Certificate(violation, certificate.gap, "converged" if violation <= tol else failure)
    return dataclasses.replace(solution, certificate=verdict)


def in_units_of_total(weight: Floats, total: float) -> tuple[Floats, float, float]:
    """Bounds and a total of at least 1 for the same problem, and the unit that they are in."""
    unit = min(total, 1.0)
    # No multiplier can exceed the total, so the cap changes nothing, and it keeps a tiny unit from overflowing.
    return np.minimum(weight, 2 * total) / unit, total / unit, unit


def reach(dual: Dual, gram: Gram) -> float:
    """About the largest value that the expansion could take, to which its rounding errors are in proportion."""
    return float(dual.start.sum() * np.abs(gram.sample(dual.row)[1]).max())


def resolve_margin(
    dual: Dual, gram: Gram, limits: Limits, margin_of: Callable[[Floats], float], near: Solution | None = None
) -> tuple[Solution, float]:
    """Solve until the violation is within ``tol`` and within ``tol`` times the margin.

    ``margin_of`` takes the biases. The margin returned is 0 if it cannot be told from zero.
    """
    largest, budget = reach(dual, gram), limits.step_budget(dual.row.size)
    floor, goal, steps = _VANISHED * largest, limits.tol, 0
    while True:
        near = solve(dual, gram, limits._replace(tol=goal, max_steps=budget - steps), near)
        steps, margin, violation = steps + near.steps, margin_of(near.bias), near.certificate.violation
        stop = near.certificate.stop
        if stop == "max_time" or (stop == "max_iter" and limits.max_steps is not None):
            return dataclasses.replace(near, steps=steps), max(margin, violation)  # Cut short, so any scale will do.
        is_clear = margin > max(10 * violation, floor)
        is_met = floor < margin and violation <= limits.tol * margin
        is_over = violation <= max(floor, -margin) * limits.tol or max(abs(margin), violation) <= floor
        if is_met or is_over or stop != "converged":
            return dataclasses.replace(near, steps=steps), margin if is_met or is_clear else 0.0
        if limits.max_steps is None and max(margin, violation) < _THIN * largest:
            budget = min(budget, steps + 100_000 + 100 * dual.row.size)
        # Until the margin is known, a goal taken from it could be far more than is needed.
        goal = 0.9 * limits.tol * margin if is_clear else violation / 10
        goal, dual = min(goal, 0.9 * violation), dual._replace(start=np.abs(near.coef))


def unproved(solution: Solution) -> Solution:
    return dataclasses.replace(solution, certificate=Certificate(math.inf, math.nan, "precision"))
