"""Sequential minimal optimisation as in the textbook (Fan, Chen and Lin, 2005), on many problems in step.

Every array has a row for each problem and a column for each variable, so one step of all of them is a few NumPy calls.
"""

from collections.abc import Callable

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.problem import ROUNDOFF, Variables


@np.errstate(over="ignore", invalid="ignore")  # The certificate reports an overflow.
def smo(v: Variables, kernel_row: Callable[[Ints], Floats], diagonal: Floats, goal: Floats, limit: Ints) -> Ints:
    """Lower each problem's violation to its goal, in place, within its limit of steps. Returns the steps taken.

    ``kernel_row(i)`` gives, for each problem, the kernel values of its variable i. Variables of group -1 are padding.
    """
    coef, lower, upper, neg_gradient, _, group = v
    each, steps, groups = np.arange(len(coef)), np.zeros(len(coef), np.int64), group.max() + 1
    # Duplicate rows have zero curvature; the floor sends their step to the edge of the box.
    largest = np.abs(diagonal).max(axis=1, keepdims=True)
    flattest = np.where(largest > 1e-307, largest, 1e-30) * ROUNDOFF[np.float64]
    # Groups take turns. In each turn, the other variables have bounds that let them neither rise nor fall.
    bounds = [(np.where(group == g, lower, np.inf), np.where(group == g, upper, -np.inf)) for g in range(groups)]
    turn = idle_turns = 0
    while idle_turns < groups:
        (floor, ceiling), turn = bounds[turn % groups], turn + 1

        # The first variable, i, is the one that most wants to rise.
        rising = np.where(coef < ceiling, neg_gradient, -np.inf)
        i = rising.argmax(axis=1)
        row_i = kernel_row(i)

        # Raising i and lowering j by t changes the objective by -slope t + curvature t² / 2. The best j gains most.
        slope = np.where(coef > floor, np.maximum(rising[each, i, None] - neg_gradient, 0.0), 0.0)
        curvature = np.maximum(diagonal[each, i, None] + diagonal - 2 * row_i, flattest)
        j = (slope / np.sqrt(curvature)).argmax(axis=1)

        moves = (slope.max(axis=1) > goal) & (steps < limit)  # The largest slope is the KKT violation.
        idle_turns = 0 if moves.any() else idle_turns + 1
        high, low = coef[each, i], coef[each, j]
        room_i, room_j = upper[each, i] - high, low - lower[each, j]
        step = np.where(moves, np.minimum(slope[each, j] / curvature[each, j], np.minimum(room_i, room_j)), 0.0)

        # A variable a few roundings short of its bound would count as free, and so skew the bias.
        reach = np.where(moves, step + 4e-16 * (step + np.abs(high) + np.abs(low)), -1.0)
        coef[each, i] = np.where(reach >= room_i, upper[each, i], high + step)
        coef[each, j] = np.where(reach >= room_j, lower[each, j], low - step)
        neg_gradient -= step[:, None] * (row_i - kernel_row(j))
        steps += moves
    return steps
