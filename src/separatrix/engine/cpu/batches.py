"""Solves many small problems, with no Python between them."""

import functools
from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled, inlined
from separatrix._types import Array, Bools, Floats, Ints
from separatrix.engine.cpu.calls import Callee, call, callee
from separatrix.engine.cpu.conditions import appraise, doubtful, measure, restless
from separatrix.engine.cpu.lines import Lines, Shelf, Supplier, no_supplier
from separatrix.engine.cpu.operands import STRIP, Operand, aligned
from separatrix.engine.cpu.pairs import pair_steps
from separatrix.engine.cpu.sweeps import Sums, sweep_stored
from separatrix.engine.cpu.vectors import lanes, peek, poke
from separatrix.engine.problem import Variables

FINDINGS = 8  # Per problem: steps, violation, largest error bound, level, and the four results of `appraise`.
_ROUND_GOAL = 0.03  # Of the violation. After each round, fewer variables are restless.


class Pool(NamedTuple):
    """The rows that the problems draw on: either their whole matrix, or the means to compute its lines."""

    matrix: Array
    shelved: Ints  # Where each row's line starts in the matrix, or -1 if it comes from the supplier.
    supplier: Supplier  # With dense rows, packed as sources.
    diagonal: Floats
    source_doubt: Floats
    target_doubt: Floats
    floor: float
    roundoff: float
    pair_steps: Callee  # See `pair_steps_for`.


class Aims(NamedTuple):
    """When to leave a problem."""

    goal: float  # For the violation.
    noise: float  # Times the largest error bound. No violation can be brought below it.
    gap: float  # A wider relative duality gap lowers the goal.
    steps: int


@functools.cache
def pair_steps_for(precision: Any) -> Callee:
    matrix, index, numbers = np.empty((0, 0), precision), np.empty(0, np.int64), np.empty(0)
    lines = Lines(matrix, index, numbers, index, Shelf(matrix, index, index))
    v = Variables(numbers, numbers, numbers, numbers, numbers, index)
    return callee(pair_steps, lines, no_supplier(precision), v, 0.0, 0, 0.0)


@inlined
def _supplier_for(pool: Supplier, row: Ints) -> Supplier:
    """With these of the pool's rows as its targets."""
    rows, count = pool.rows, row.size if pool.rows.rows else 0
    width, strip = rows.width, lanes(rows.values, STRIP)
    padded = (count + strip - 1) // strip * strip
    values, offsets = aligned(padded * width, rows.values), aligned(count, rows.values)
    for t in range(padded):  # Padding has no offsets of its own, so only zeros keep its values small.
        source, at = peek(row, min(t, count - 1)), t // strip * strip * width + t % strip
        poke(offsets, min(t, count - 1), peek(rows.offsets, source))
        for k in range(width):
            poke(values, at + k * strip, peek(rows.values, source * width + k) if t < count else 0.0)
    targets = Operand(values, rows.starts, rows.columns, rows.panels, offsets, count, width)
    return Supplier(pool.formula, targets, pool.sweep, pool.batch, pool.allowance)


@inlined
def _empty_lines(stored: Array, shelved: Ints, columns: Ints, diagonal: Floats, room: Array) -> Lines:
    """For the variables at ``columns``, whose lines may lie in ``stored`` from ``shelved[columns]``."""
    size, width = columns.size, (columns.size + 63) // 64 * 64
    start, own_diagonal = np.empty(width + size + 1, np.int64), np.empty(size)
    for k in range(width):  # When no variable can move, a padding lane is looked up.
        start[k] = -1
    for k in range(size):
        start[width + 1 + k], own_diagonal[k] = shelved[columns[k]], diagonal[columns[k]]
    start[width] = 0
    shelf, values = Shelf(stored, start[width + 1 :], columns), room[: size * width].reshape(size, width)
    return Lines(values, start[:size], own_diagonal, start[width : width + 1], shelf)


@inlined
def _refresh(v: Variables, base: Floats, lines: Lines, pool: Pool) -> None:
    """Compute the pulls and their error bounds from nothing."""
    size, row, count = base.size, lines.shelf.columns, 0
    at, terms = np.empty(size, np.int64), np.empty((3, size))
    for k in range(size):
        v.pull[k], v.error[k], terms[2, k] = base[k], 0.0, pool.target_doubt[row[k]]
        if v.coef[k]:  # It has moved, and so has its line.
            at[count], terms[0, count], terms[1, count] = lines.start[k], -v.coef[k], pool.source_doubt[row[k]]
            count += 1
    sweep_stored(
        lines.values, at[:count], Sums(terms[0, :count], terms[1, :count], terms[2], pool.floor, v.pull, v.error)
    )


@inlined
def _round(v: Variables, stay: Bools, lines: Lines, pool: Pool, room: Array, goal: float, limit: int) -> int:
    """Pair steps among the variables that ``stay``: all of them, or some that have lines. Returns how many it took."""
    size, count = v.coef.size, 0
    index, copies = np.empty(size, np.int64), np.empty((4, size))
    for k in range(size):
        index[count] = k
        copies[0, count], copies[1, count], copies[2, count] = v.coef[k], v.lower[k], v.upper[k]
        copies[3, count] = v.pull[k]
        count += stay[k]
    part = Variables(copies[0, :count], copies[1, :count], copies[2, :count], copies[3, :count], v.error, v.group)
    own = lines if count == size else _empty_lines(lines.values, lines.start, index[:count], lines.diagonal, room)
    steps: int = call(pool.pair_steps, (count, count > 0), (own, pool.supplier, part, goal, limit, pool.roundoff))[0]
    for k in range(count):
        v.coef[index[k]] = part.coef[k]
    return steps


@inlined
def _plan(v: Variables, ends: Floats, lines: Lines, wants_lines: bool) -> tuple[Bools, int, bool]:
    """The next round's variables and its most steps, and whether it leaves out some that could move.

    Steps among few variables are cheap. Those that have no line yet get theirs in a short round among all.
    """
    size, stay = v.coef.size, restless(v, ends)
    with_line = without = 0
    for k in range(size):
        without += stay[k] & (lines.start[k] < 0)
        stay[k] &= lines.start[k] >= 0
        with_line += stay[k]
    are_few = 3 * (with_line + without) < 2 * size and without < with_line
    if are_few and not (without and wants_lines):
        return stay, 4 * size + 200, without > 0
    for k in range(size):
        stay[k] = True
    return stay, 8 + 2 * without if are_few else 2 * size + 200, False


@borrowing
def _largest(bounds: Floats) -> float:
    largest = 0.0
    for k in range(bounds.size):
        largest = max(largest, peek(bounds, k))
    return largest


@inlined
def _certify(v: Variables, base: Floats, row: Ints, ends: Floats, exact: Pool) -> tuple[float, float]:
    """Recompute the doubtful pulls in float64. Returns the violation, and their largest error bound."""
    size, count, supplier = row.size, 0, exact.supplier
    sources, targets, terms = np.empty(size, np.int64), np.empty(size, np.int64), np.empty((5, size))
    for k in range(size):
        sources[count], terms[0, count], terms[1, count] = row[k], -v.coef[k], exact.source_doubt[row[k]]
        count += v.coef[k] != 0
    bound = 0.0
    while True:
        violation, index = measure(v, 0.0, ends), doubtful(v, ends, 0.0)
        some = index.size
        if not some:
            return violation, bound
        for t in range(some):
            k = index[t]
            targets[t], terms[2, t], terms[3, t], terms[4, t] = row[k], exact.target_doubt[row[k]], base[k], 0.0
        sums = Sums(terms[0, :count], terms[1, :count], terms[2], exact.floor, terms[3, :some], terms[4, :some])
        packed = _supplier_for(supplier, targets[:some]).rows
        call(
            supplier.sweep,
            None,
            (supplier.formula, supplier.rows, sources[:count], packed, sums, exact.matrix, row[:0]),
        )
        for t in range(some):
            v.pull[index[t]], v.error[index[t]] = terms[3, t], 0.0
        bound = max(bound, _largest(sums.error))


@compiled
def solve_each(
    pool: Pool, exact: Pool | None, row: Ints, starts: Ints, v: Variables, base: Floats, aims: Aims
) -> Floats:
    """Improve the problems between ``starts``, of one group each, from zero. Returns a line of `FINDINGS` for each.

    A pool in float32 needs an ``exact`` one, the same rows in float64, for the certificate.
    """
    longest = 0
    for problem in range(starts.size - 1):
        longest = max(longest, starts[problem + 1] - starts[problem])
    like = pool.supplier.rows.values
    room, inner_room = aligned(longest * (longest + 64), like), aligned(longest * (longest + 96) // 2, like)
    findings, ends = np.empty((starts.size - 1, FINDINGS)), np.empty((1, 2))
    for problem in range(starts.size - 1):
        a, b, found = starts[problem], starts[problem + 1], findings[problem]
        one = Variables(v.coef[a:b], v.lower[a:b], v.upper[a:b], v.pull[a:b], v.error[a:b], v.group[a:b])
        lines = _empty_lines(pool.matrix, pool.shelved, row[a:b], pool.diagonal, room)
        own = Pool(pool.matrix, pool.shelved, _supplier_for(pool.supplier, row[a:b]), *pool[3:])
        goal, steps, idle, left_out = aims.goal, 0, 0, False
        while True:
            _refresh(one, base[a:b], lines, pool)
            violation, bound = measure(one, 0.0, ends), _largest(one.error)
            if not violation > goal and goal == aims.goal:
                # With a large C and few errors, even a small violation costs much of the objective.
                objective, gap = appraise(one, base[a:b], ends, found[3:4])[1:3]
                goal = goal if gap <= -objective * aims.gap else max(violation * aims.gap * -objective / gap / 4, 1e-12)
            if not violation > max(goal, aims.noise * bound) or idle > 1 or steps >= aims.steps:
                break
            stay, burst, left_out = _plan(one, ends, lines, left_out)
            taken = _round(one, stay, lines, own, inner_room, max(0.9 * goal, _ROUND_GOAL * violation), burst)
            steps, idle = steps + taken, 0 if taken else idle + 1
        if exact is not None:
            violation, bound = _certify(one, base[a:b], row[a:b], ends, exact)
        found[0], found[1], found[2] = steps, violation, bound
        found[4], found[5], found[6], found[7] = appraise(one, base[a:b], ends, found[3:4])
    return findings
