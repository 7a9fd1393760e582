"""Solves small problems in batches. One at a time, each would spend most of its time in Python."""

import math

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.certificate import relative_gap
from separatrix.engine.cpu.bands import Pools
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.loops.batches import Aims, solve_each
from separatrix.engine.problem import NOTHING, Certificate, Dual, Solution, Stop
from separatrix.engine.solver import NEGLIGIBLE, POLISHED, WIDE_GAP, Limits

_MOST_STEPS = 20_000  # A problem that needs more is better off with the Newton steps of `solve`.
# Problems in one compiled call, during which Ctrl-C and max_time wait. Tiny ones go in greater numbers, since after
# each call a thread must wait for the other threads' Python.
_AT_ONCE, _MOST_AT_ONCE, _VARIABLES_AT_ONCE = 48, 600, 12_000
_TIGHTER = 0.5  # Of tol. A problem has one certificate here, so there must be room for what that finds.


def solve_batch(
    duals: Dual, starts: Ints, pools: Pools, gram: Gram, limits: Limits, *, whole: bool
) -> tuple[Floats, list[Solution]]:
    """All the coefficients, and a solution for each problem: a summary, unless it is wanted ``whole`` or unfinished.

    ``duals`` is problems of one group that start at zero, end to end from ``starts``, over the rows of ``pools``.
    A solution that has not converged is no verdict, only a start for `solve`.
    """
    tol, v = limits.tol, duals.variables()
    base = v.neg_gradient.copy()
    scale = float(np.abs(base).max())
    goal = min(_TIGHTER * tol, POLISHED * scale if limits.polish else math.inf)
    # Float32's errors, once found, may add to the violation, and they are far below their bounds.
    enough, share = (goal, gram.evaluator.typical_share) if pools.exact is None else (0.9 * tol, 0.0)
    aims = Aims(goal, share, WIDE_GAP * tol / scale / 2, _MOST_STEPS)
    parts = []
    at_once = min(max(_VARIABLES_AT_ONCE * (starts.size - 1) // base.size, _AT_ONCE), _MOST_AT_ONCE)
    for first in range(0, starts.size - 1, at_once):
        if gram.watch.expired():
            aims = aims._replace(steps=1)  # One round, so that each model means something.
        some = starts[first : first + at_once + 1]
        parts.append(solve_each(pools.working, pools.exact, duals.row, some, v, base, aims))
        gram.watch.advance(0.0, float(parts[-1][:, 1].max()))
    findings = np.concatenate(parts)
    solutions, levels = [], findings[:, 3:4]
    for at, (steps, violation, bound, _, squared_norm, objective, gap, shortfall) in enumerate(findings.tolist()):
        gap, noise = relative_gap(squared_norm, objective, gap, shortfall), gram.evaluator.typical_share * bound
        is_done = violation <= max(enough, noise) and bound <= NEGLIGIBLE * tol and gap <= WIDE_GAP * tol / scale
        stop: Stop = "converged" if is_done else "max_iter"
        coef = expansion = error = NOTHING
        if whole or not is_done:
            span = slice(starts[at], starts[at + 1])
            coef, expansion, error = v.coef[span], base[span] - v.neg_gradient[span], v.error[span]
        certificate = Certificate(violation + noise, gap if gram.evaluator.definite else math.nan, stop)
        solutions.append(Solution(coef, levels[at], expansion, error, squared_norm, objective, int(steps), certificate))
    return v.coef, solutions
