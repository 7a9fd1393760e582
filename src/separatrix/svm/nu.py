"""Problems whose multipliers have a fixed sum, so that the margin is a result and may be of any size.

A violation means little until it is compared with that margin: with a small nu, every start is within ``tol``.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from separatrix._types import Floats
from separatrix.engine.backend import Gram
from separatrix.engine.problem import Certificate, Dual, Limits, Solution, Solutions
from separatrix.engine.segments import Segments
from separatrix.engine.solver import solve_all

MarginOf = Callable[[list[float]], float]  # From a problem's biases.

_VANISHED = 1e-12  # Of the largest value that the expansion could take. A smaller margin is lost in rounding.
_THIN = 1e-6  # Likewise. A thinner margin is usually on its way to zero, which would take millions of steps to show.


def judged(solution: Solution, violation: float, tol: float) -> Solution:
    """The solution with a new verdict, for one that was solved in other units or to another tolerance."""
    certificate = solution.certificate
    failure = "precision" if certificate.stop == "converged" else certificate.stop
    verdict = Certificate(violation, certificate.gap, "converged" if violation <= tol else failure)
    return solution._replace(certificate=verdict)


def in_units_of_total(weight: Floats, totals: list[float], problems: Segments, heavy: float) -> tuple[Floats, ...]:
    """Bounds and totals for the same problems, and the units that they are in.

    A total becomes at least 1. If it is above ``heavy`` for each row, it becomes about 1 for each.
    """
    units = []
    for total, rows in zip(totals, problems.sizes.tolist(), strict=True):
        unit = total / rows if total / rows > heavy else min(total, 1.0)
        units.append(2.0 ** (math.frexp(unit)[1] - 1))  # A power of two rounds nothing.
    # No multiplier can exceed the total, so the cap changes nothing, and it keeps a tiny unit from overflowing.
    upper, each = np.minimum(weight, problems.spread(np.array([2 * total for total in totals]))), np.array(units)
    if set(units) == {1.0}:
        return upper, np.array(totals), each
    return upper / problems.spread(each), np.array(totals) / each, each


class Margin:
    """One problem's way to its margin, in stages that each have a lower goal."""

    def __init__(self, variables: int, reach: float, limits: Limits) -> None:
        self.width = 0.0  # It stays 0 if it cannot be told from zero.
        self.reach = reach  # About the largest value of the expansion, to which its roundings are in proportion.
        self.goal, self.steps, self.budget = limits.tol, 0, limits.step_budget(variables)
        self._limits, self._variables = limits, variables

    def goes_on(self, margin: float, violation: float, stop: str, steps: int) -> bool:
        """After a stage: set the width, or else the next stage."""
        tol, floor, self.steps = self._limits.tol, _VANISHED * self.reach, self.steps + steps
        is_clear = margin > max(10 * violation, floor)
        is_met = floor < margin and violation <= tol * margin
        is_over = violation <= max(floor, -margin) * tol or max(abs(margin), violation) <= floor
        if stop == "max_time" or (stop == "max_iter" and self.budget == self._limits.max_steps):
            self.width = max(margin, violation)  # Cut short by the user, so any scale will do.
            return False
        if is_met or is_over or stop != "converged":
            self.width = margin if is_met or is_clear else 0.0
            return False
        if self._limits.max_steps is None and max(margin, violation) < _THIN * self.reach:
            self.budget = min(self.budget, self.steps + 100_000 + 100 * self._variables)
        # Until the margin is known, a goal taken from it could be far more than is needed.
        self.goal = min(0.9 * tol * margin if is_clear else violation / 10, 0.9 * violation)
        return True


def _stages(
    dual: Dual, gram: Gram, stage: Limits, margins: list[Margin], margin_of: MarginOf, near: Solutions | None
) -> Solutions:
    found = solve_all(dual, gram, stage, near)
    figures = found.violation.tolist(), found.stop.tolist(), found.steps.tolist()
    if any(goes_on := list(map(Margin.goes_on, margins, map(margin_of, found.bias.tolist()), *figures))):
        which, margins = np.array(goes_on), list(itertools.compress(margins, goes_on))
        goals, steps = np.array([m.goal for m in margins]), np.array([m.budget - m.steps for m in margins])
        near, stage = found.take(which.nonzero()[0]), stage._replace(tol=goals, max_steps=steps)
        better = _stages(dual.pick(which)._replace(start=np.abs(near.coef)), gram, stage, margins, margin_of, near)
        found.update(which, better._replace(steps=near.steps + better.steps))
    return found


def resolve_margins(
    dual: Dual, gram: Gram, limits: Limits, margin_of: MarginOf, near: Solutions | None = None
) -> tuple[Solutions, list[Margin]]:
    """Solve each problem until its violation is within ``tol`` and within ``tol`` times its margin."""
    problems = dual.problems
    sizes = problems.sizes.tolist(), problems.sum(dual.start).tolist(), gram.largest(dual.row, problems).tolist()
    margins = [Margin(variables, total * largest, limits) for variables, total, largest in zip(*sizes, strict=True)]
    return _stages(dual, gram, limits, margins, margin_of, near), margins


def unproved(solution: Solution) -> Solution:
    return solution._replace(certificate=Certificate(math.inf, math.nan, "precision"))
