"""Solves many small problems over one stored float64 matrix, with no Python between them."""

from typing import NamedTuple

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Array, Floats, Ints
from separatrix.engine.cpu.conditions import appraise, measure, restless
from separatrix.engine.cpu.lines import Lines, Shelf, pick
from separatrix.engine.cpu.operands import aligned
from separatrix.engine.cpu.pairs import pair_steps
from separatrix.engine.cpu.sweeps import Sums, sweep_stored
from separatrix.engine.cpu.vectors import peek
from separatrix.engine.problem import Variables

FINDINGS = 8  # Per problem: steps, violation, largest error bound, level, and the four results of `appraise`.
_ROUND_GOAL = 0.01  # Of the violation. After each round, fewer variables are restless.


class Square(NamedTuple):
    """The kernel values among some rows, with their doubts as in `Sums`."""

    values: Array
    source_doubt: Floats
    target_doubt: Floats
    floor: float


@inlined
def _empty_lines(matrix: Array, row: Ints, room: Array) -> Lines:
    size, width = row.size, (row.size + 63) // 64 * 64
    start, shelved, diagonal = np.empty(width, np.int64), np.empty(size, np.int64), np.empty(size)
    for k in range(width):  # When no variable can move, a padding lane is looked up.
        start[k] = -1
    for k in range(size):
        shelved[k] = row[k] * matrix.shape[1]
        diagonal[k] = peek(matrix, shelved[k] + row[k])
    filled = np.empty(1, np.int64)
    filled[0] = 0
    values = room[: size * width].reshape(size, width)
    return Lines(values, start[:size], diagonal, filled, Shelf(matrix, shelved, row))


@inlined
def _refresh(v: Variables, base: Floats, lines: Lines, square: Square) -> None:
    """Compute the pulls and their error bounds from nothing."""
    size, row, count = base.size, lines.shelf.columns, 0
    at, weights, source_doubt, target_doubt = np.empty(size, np.int64), np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        v.pull[k], v.error[k], target_doubt[k] = base[k], 0.0, square.target_doubt[row[k]]
        if v.coef[k]:
            if lines.start[k] < 0:
                pick(lines, k)
            at[count], weights[count], source_doubt[count] = lines.start[k], -v.coef[k], square.source_doubt[row[k]]
            count += 1
    sums = Sums(weights[:count], source_doubt[:count], target_doubt, square.floor, v.pull, v.error)
    sweep_stored(lines.values, at[:count], sums)


@inlined
def _round(v: Variables, ends: Floats, lines: Lines, room: Array, goal: float, limit: int) -> int:
    """Pair steps among the restless variables. Returns how many it took."""
    size, count, stay = v.coef.size, 0, restless(v, ends)
    index, row, copies = np.empty(size, np.int64), np.empty(size, np.int64), np.empty((4, size))
    for k in range(size):
        count += stay[k]
    everyone, count = 4 * count > 3 * size, 0  # Lines for nearly all would cost more than they save.
    for k in range(size):
        index[count], row[count] = k, lines.shelf.columns[k]
        copies[0, count], copies[1, count], copies[2, count] = v.coef[k], v.lower[k], v.upper[k]
        copies[3, count] = v.pull[k]
        count += stay[k] | everyone
    part = Variables(copies[0, :count], copies[1, :count], copies[2, :count], copies[3, :count], v.error, v.group)
    own_lines = lines if everyone else _empty_lines(lines.shelf.values, row[:count], room)
    steps: int = pair_steps(own_lines, None, part, goal, limit, 2.0**-53)[0]
    for k in range(count):
        v.coef[index[k]] = part.coef[k]
    return steps


@compiled
def solve_each(
    square: Square, row: Ints, starts: Ints, v: Variables, base: Floats, goal: float, noise: float, limit: int
) -> Floats:
    """Improve the problems between ``starts``, of one group each, and return a line of `FINDINGS` for each.

    A problem is left after ``limit`` steps, or once its violation is down to ``goal`` or to ``noise`` times its largest
    error bound.
    """
    longest = 0
    for problem in range(starts.size - 1):
        longest = max(longest, starts[problem + 1] - starts[problem])
    room, inner_room = aligned(longest * (longest + 64), base), aligned(longest * (longest + 64), base)
    findings, ends = np.empty((starts.size - 1, FINDINGS)), np.empty((1, 2))
    for problem in range(starts.size - 1):
        a, b, found = starts[problem], starts[problem + 1], findings[problem]
        one = Variables(v.coef[a:b], v.lower[a:b], v.upper[a:b], v.pull[a:b], v.error[a:b], v.group[a:b])
        lines, steps, taken = _empty_lines(square.values, row[a:b], room), 0, 1
        while True:
            _refresh(one, base[a:b], lines, square)
            violation, bound = measure(one, 0.0, ends), 0.0
            for k in range(b - a):
                bound = max(bound, one.error[k])
            if not violation > max(goal, noise * bound) or not taken or steps >= limit:
                break
            aim, burst = max(0.9 * goal, _ROUND_GOAL * violation), min(limit - steps, 2 * (b - a) + 200)
            taken = _round(one, ends, lines, inner_room, aim, burst)
            steps += taken
        found[0], found[1], found[2] = steps, violation, bound
        found[4], found[5], found[6], found[7] = appraise(one, base[a:b], ends, found[3:4])
    return findings
