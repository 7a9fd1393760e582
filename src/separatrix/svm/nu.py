"""Problems whose multipliers have a fixed sum, so that the margin is a result and may be of any size.

A violation means little until it is compared with that margin: with a small nu, every start is within ``tol``.
"""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from separatrix._types import Floats
from separatrix.engine.backend import Gram
from separatrix.engine.problem import Certificate, Dual, Limits, Solution
from separatrix.engine.solver import solve_each

_VANISHED = 1e-12  # Of the largest value that the expansion could take. A smaller margin is lost in rounding.
_THIN = 1e-6  # Likewise. A thinner margin is usually on its way to zero, which would take millions of steps to show.


def judged(solution: Solution, violation: float, tol: float) -> Solution:
    """The solution with a new verdict, for one that was solved in other units or to another tolerance."""
    certificate = solution.certificate
    failure = "precision" if certificate.stop == "converged" else certificate.stop
    verdict = Certificate(violation, certificate.gap, "converged" if violation <= tol else failure)
    return dataclasses.replace(solution, certificate=verdict)


def in_units_of_total(weight: Floats, total: float, heavy: float) -> tuple[Floats, float, float]:
    """Bounds and a total for the same problem, and the unit that they are in.

    The total becomes at least 1. If it is above ``heavy`` for each row, it becomes about 1 for each.
    """
    unit = total / weight.size if total / weight.size > heavy else min(total, 1.0)
    unit = 2.0 ** (math.frexp(unit)[1] - 1)  # A power of two rounds nothing.
    # No multiplier can exceed the total, so the cap changes nothing, and it keeps a tiny unit from overflowing.
    return np.minimum(weight, 2 * total) / unit, total / unit, unit


def reach(dual: Dual, gram: Gram) -> float:
    """About the largest value that the expansion could take, to which its rounding errors are in proportion."""
    return float(dual.start.sum()) * gram.largest(dual.row)


class _Search:
    """One problem's way to its margin, in stages that each have a lower goal."""

    def __init__(self, dual: Dual, gram: Gram, limits: Limits) -> None:
        self.dual, self.goal, self.steps, self.budget = dual, limits.tol, 0, limits.step_budget(dual.row.size)
        self._limits, self._largest = limits, reach(dual, gram)
        self.result: tuple[Solution, float] | None = None

    def note(self, solution: Solution, margin: float) -> None:
        """After a stage: set the result, or else the next stage."""
        tol, floor, self.steps = self._limits.tol, _VANISHED * self._largest, self.steps + solution.steps
        violation, stop = solution.certificate.violation, solution.certificate.stop
        solution = dataclasses.replace(solution, steps=self.steps)
        is_clear = margin > max(10 * violation, floor)
        is_met = floor < margin and violation <= tol * margin
        is_over = violation <= max(floor, -margin) * tol or max(abs(margin), violation) <= floor
        if stop == "max_time" or (stop == "max_iter" and self.budget == self._limits.max_steps):
            self.result = solution, max(margin, violation)  # Cut short by the user, so any scale will do.
        elif is_met or is_over or stop != "converged":
            self.result = solution, margin if is_met or is_clear else 0.0
        if self._limits.max_steps is None and max(margin, violation) < _THIN * self._largest:
            self.budget = min(self.budget, self.steps + 100_000 + 100 * self.dual.row.size)
        # Until the margin is known, a goal taken from it could be far more than is needed.
        self.goal = min(0.9 * tol * margin if is_clear else violation / 10, 0.9 * violation)
        self.dual = self.dual._replace(start=np.abs(solution.coef))


def resolve_margins(
    duals: list[Dual], gram: Gram, limits: Limits, margin_of: Callable[[Floats], float], near: Sequence[Solution] = ()
) -> list[tuple[Solution, float]]:
    """Solve each problem until its violation is within ``tol`` and within ``tol`` times its margin.

    ``margin_of`` takes the biases. The margin returned is 0 if it cannot be told from zero.
    """
    pending = searches = [_Search(dual, gram, limits) for dual in duals]
    while pending:
        goals, steps = np.array([s.goal for s in pending]), np.array([s.budget - s.steps for s in pending])
        found = solve_each([s.dual for s in pending], gram, limits._replace(tol=goals, max_steps=steps), near)
        for search, solution in zip(pending, found, strict=True):
            search.note(solution, margin_of(solution.bias))
        near = [solution for search, solution in zip(pending, found, strict=True) if search.result is None]
        pending = [search for search in pending if search.result is None]
    return [search.result for search in searches if search.result]


def unproved(solution: Solution) -> Solution:
    return dataclasses.replace(solution, certificate=Certificate(math.inf, math.nan, "precision"))
