"""Solves small problems in batches, wholly in float64. One at a time, each would spend most of its time in Python."""

import math

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.certify import TYPICAL_SHARE, relative_gap
from separatrix.engine.cpu.batches import Square, solve_each
from separatrix.engine.cpu.sweeps import mirror
from separatrix.engine.evaluator import new_block, row_starts
from separatrix.engine.gram import Gram
from separatrix.engine.problem import NOTHING, Certificate, Dual, Solution, Stop
from separatrix.engine.solver import NEGLIGIBLE, POLISHED, WIDE_GAP, Limits
from separatrix.engine.symmetry import fill_square

_MOST_STEPS = 20_000  # A problem that needs more is better off with the Newton steps of `solve`.
_TIGHTER = 0.15  # Of tol. The extra steps cost little here, and spare nearly all the wide duality gaps.


class Band:
    """Some rows and the kernel values among them, computed once for all the batches that use them."""

    def __init__(self, gram: Gram, rows: Ints) -> None:
        self.gram, self.rows = gram, rows
        values = new_block(rows.size, rows.size, np.float64)
        fill_square(gram, rows, values)
        evaluator, data = gram.evaluator, gram.data
        self.square = Square(
            values, evaluator.source_doubt(data, rows), evaluator.target_doubt(data, rows, np.float64), evaluator.floor
        )

    def joined(self, other: "Band") -> tuple[Square, int]:
        """The matrix of both bands, and where the other's rows start in it."""
        evaluator, data, mine, theirs = self.gram.evaluator, self.gram.data, self.square, other.square
        shift = mine.values.shape[1]
        size = shift + other.rows.size
        values, doubts = new_block(size, size, np.float64), np.zeros((2, size))
        for first, part in ((0, mine), (shift, theirs)):
            span = slice(first, first + len(part.values))
            values[span, first : first + part.values.shape[1]] = part.values
            doubts[:, span] = part.source_doubt, part.target_doubt
        sides = evaluator.sources(data, self.rows, np.float64), evaluator.targets(data, other.rows, np.float64)
        evaluator.fill(*sides, values, row_starts(values)[: self.rows.size] + shift)
        mirror(values, 0, shift, shift, size)
        return Square(values, doubts[0], doubts[1], mine.floor), shift


def solve_batch(
    duals: Dual, starts: Ints, square: Square, limits: Limits, *, definite: bool, whole: bool
) -> tuple[Floats, list[Solution]]:
    """All the coefficients, and a solution for each problem: a summary, unless it is wanted ``whole`` or unfinished.

    ``duals`` is problems of one group, end to end from ``starts``, whose rows are places in ``square``. A solution
    that has not converged is no verdict, only a start for `solve`.
    """
    tol, v = limits.tol, duals.variables()
    base = v.pull.copy()
    scale = float(np.abs(base).max())
    goal = min(_TIGHTER * tol, POLISHED * scale if limits.polish else math.inf)
    findings = solve_each(square, duals.row, starts, v, base, goal, TYPICAL_SHARE, _MOST_STEPS)
    solutions, levels = [], findings[:, 3:4]
    for at, (steps, violation, bound, _, squared_norm, objective, gap, shortfall) in enumerate(findings.tolist()):
        gap, noise = relative_gap(squared_norm, objective, gap, shortfall), TYPICAL_SHARE * bound
        is_done = violation <= max(goal, noise) and bound <= NEGLIGIBLE * tol and gap <= WIDE_GAP * tol / scale
        stop: Stop = "converged" if is_done else "max_iter"
        coef = expansion = error = NOTHING
        if whole or not is_done:
            span = slice(starts[at], starts[at + 1])
            coef, expansion, error = v.coef[span], base[span] - v.pull[span], v.error[span]
        certificate = Certificate(violation + noise, gap if definite else math.nan, stop)
        solutions.append(Solution(coef, levels[at], expansion, error, squared_norm, objective, int(steps), certificate))
    return v.coef, solutions
