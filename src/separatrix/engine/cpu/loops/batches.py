"""Solves many small problems, with no Python between them."""

import functools
from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled, inlined
from separatrix._types import Array, Bools, Floats, Ints
from separatrix.engine.cpu.loops.calls import Callee, call, callee, types_of
from separatrix.engine.cpu.loops.kernel_rows import KernelRows, RowCache, RowSource, no_row_source
from separatrix.engine.cpu.loops.kkt import kkt_violation, objective_and_gap, uncertain, violating
from separatrix.engine.cpu.loops.operands import STRIP, Operand, aligned
from separatrix.engine.cpu.loops.smo import smo_steps
from separatrix.engine.cpu.loops.sweeps import Sums, sweep_stored
from separatrix.engine.cpu.loops.vectors import lanes, peek, poke
from separatrix.engine.problem import Variables

FINDINGS = 8  # Per problem: steps, violation, largest error bound, bias, and the four results of `objective_and_gap`.
_ROUND_GOAL = 0.03  # Of the violation. After each round, fewer variables are violating.


class Pool(NamedTuple):
    """The rows that the problems draw on: either their whole matrix, or the means to compute its kernel rows."""

    matrix: Array
    cached: Ints  # Where each row's kernel row starts in the matrix, or -1 if it comes from the row source.
    row_source: RowSource  # With dense rows, packed as sources.
    diagonal: Floats
    source_error: Floats
    target_error: Floats
    floor: float
    roundoff: float
    smo_steps: Callee  # See `smo_steps_for`.


class Aims(NamedTuple):
    """When to leave a problem."""

    goal: float  # For the violation.
    noise: float  # Times the largest error bound. No violation can be brought below it.
    gap: float  # A wider relative duality gap lowers the goal.
    steps: int


def smo_types(precision: Any) -> tuple[Any, ...]:
    matrix, index, numbers = np.empty((0, 0), precision), np.empty(0, np.int64), np.empty(0)
    kernel_rows = KernelRows(matrix, index, numbers, index, RowCache(matrix, index, index))
    v = Variables(numbers, numbers, numbers, numbers, numbers, index)
    return types_of(kernel_rows, no_row_source(precision), v, 0.0, 0, 0.0)


@functools.cache
def smo_steps_for(precision: Any) -> Callee:
    return callee(smo_steps, smo_types(precision))


@inlined
def _row_source_for(pool: RowSource, row: Ints) -> RowSource:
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
    return RowSource(pool.formula, targets, pool.sweep, pool.batch, pool.allowance)


@inlined
def _empty_rows(stored: Array, cached: Ints, columns: Ints, diagonal: Floats, room: Array) -> KernelRows:
    """For the variables at ``columns``, whose kernel rows may lie in ``stored`` from ``cached[columns]``."""
    size, width = columns.size, (columns.size + 63) // 64 * 64
    start, own_diagonal = np.empty(2 * size + 1, np.int64), np.empty(size)
    for k in range(size):
        start[k], start[size + 1 + k], own_diagonal[k] = -1, cached[columns[k]], diagonal[columns[k]]
    start[size] = 0
    cache, values = RowCache(stored, start[size + 1 :], columns), room[: size * width].reshape(size, width)
    return KernelRows(values, start[:size], own_diagonal, start[size : size + 1], cache)


@inlined
def _refresh(v: Variables, base: Floats, kernel_rows: KernelRows, pool: Pool) -> None:
    """Compute the gradients and their error bounds from nothing."""
    size, row, count = base.size, kernel_rows.cache.columns, 0
    at, terms = np.empty(size, np.int64), np.empty((3, size))
    for k in range(size):
        v.neg_gradient[k], v.error[k], terms[2, k] = base[k], 0.0, pool.target_error[row[k]]
        if v.coef[k]:  # It has moved, and so has its kernel row.
            at[count], terms[0, count], terms[1, count] = kernel_rows.start[k], -v.coef[k], pool.source_error[row[k]]
            count += 1
    sweep_stored(
        kernel_rows.values,
        at[:count],
        Sums(terms[0, :count], terms[1, :count], terms[2], pool.floor, v.neg_gradient, v.error),
    )


@inlined
def _round(v: Variables, stay: Bools, kernel_rows: KernelRows, pool: Pool, room: Array, goal: float, limit: int) -> int:
    """SMO steps among the variables that ``stay``: all of them, or some that have rows. Returns how many it took."""
    size, count = v.coef.size, 0
    index, copies = np.empty(size, np.int64), np.empty((4, size))
    for k in range(size):
        index[count] = k
        copies[0, count], copies[1, count], copies[2, count] = v.coef[k], v.lower[k], v.upper[k]
        copies[3, count] = v.neg_gradient[k]
        count += stay[k]
    part = Variables(copies[0, :count], copies[1, :count], copies[2, :count], copies[3, :count], v.error, v.group)
    own = (
        kernel_rows
        if count == size
        else _empty_rows(kernel_rows.values, kernel_rows.start, index[:count], kernel_rows.diagonal, room)
    )
    steps: int = call(pool.smo_steps, (count, count > 0), (own, pool.row_source, part, goal, limit, pool.roundoff))[0]
    for k in range(count):
        v.coef[index[k]] = part.coef[k]
    return steps


@inlined
def _plan(v: Variables, extremes: Floats, kernel_rows: KernelRows, wants_rows: bool) -> tuple[Bools, int, bool]:
    """The next round's variables and its most steps, and whether it leaves out some that could move.

    Steps among few variables are cheap. Those that have no kernel row yet get theirs in a short round among all.
    """
    size, stay = v.coef.size, violating(v, extremes)
    with_row = without = 0
    for k in range(size):
        without += stay[k] & (kernel_rows.start[k] < 0)
        stay[k] &= kernel_rows.start[k] >= 0
        with_row += stay[k]
    are_few = 3 * (with_row + without) < 2 * size and without < with_row
    if are_few and not (without and wants_rows):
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
def _certify(v: Variables, base: Floats, row: Ints, extremes: Floats, exact: Pool) -> tuple[float, float]:
    """Recompute the uncertain gradients in float64. Returns the violation, and their largest error bound."""
    size, count, row_source = row.size, 0, exact.row_source
    sources, targets, terms = np.empty(size, np.int64), np.empty(size, np.int64), np.empty((5, size))
    for k in range(size):
        sources[count], terms[0, count], terms[1, count] = row[k], -v.coef[k], exact.source_error[row[k]]
        count += v.coef[k] != 0
    bound = 0.0
    while True:
        violation, index = kkt_violation(v, 0.0, extremes), uncertain(v, extremes, 0.0)
        some = index.size
        if not some:
            return violation, bound
        for t in range(some):
            k = index[t]
            targets[t], terms[2, t], terms[3, t], terms[4, t] = row[k], exact.target_error[row[k]], base[k], 0.0
        sums = Sums(terms[0, :count], terms[1, :count], terms[2], exact.floor, terms[3, :some], terms[4, :some])
        packed = _row_source_for(row_source, targets[:some]).rows
        call(
            row_source.sweep,
            None,
            (row_source.formula, row_source.rows, sources[:count], packed, sums, exact.matrix, row[:0]),
        )
        for t in range(some):
            v.neg_gradient[index[t]], v.error[index[t]] = terms[3, t], 0.0
        bound = max(bound, _largest(sums.error))


@compiled
def solve_each(
    pool: Pool, exact: Pool | None, row: Ints, starts: Ints, v: Variables, base: Floats, aims: Aims
) -> Floats:
    """Improve the problems between ``starts``, of one group each, from zero. Returns a row of `FINDINGS` for each.

    A pool in float32 needs an ``exact`` one, the same rows in float64, for the certificate.
    """
    longest = 0
    for problem in range(starts.size - 1):
        longest = max(longest, starts[problem + 1] - starts[problem])
    like = pool.row_source.rows.values
    room, inner_room = aligned(longest * (longest + 64), like), aligned(longest * (longest + 96) // 2, like)
    findings, extremes = np.empty((starts.size - 1, FINDINGS)), np.empty((1, 2))
    for problem in range(starts.size - 1):
        a, b, found = starts[problem], starts[problem + 1], findings[problem]
        one = Variables(v.coef[a:b], v.lower[a:b], v.upper[a:b], v.neg_gradient[a:b], v.error[a:b], v.group[a:b])
        kernel_rows = _empty_rows(pool.matrix, pool.cached, row[a:b], pool.diagonal, room)
        own = Pool(pool.matrix, pool.cached, _row_source_for(pool.row_source, row[a:b]), *pool[3:])
        goal, steps, idle, left_out = aims.goal, 0, 0, False
        while True:
            _refresh(one, base[a:b], kernel_rows, pool)
            violation, bound = kkt_violation(one, 0.0, extremes), _largest(one.error)
            if not violation > goal and goal == aims.goal:
                # With a large C and few errors, even a small violation costs much of the objective.
                objective, gap = objective_and_gap(one, base[a:b], extremes, found[3:4])[1:3]
                goal = goal if gap <= -objective * aims.gap else max(violation * aims.gap * -objective / gap / 4, 1e-12)
            if not violation > max(goal, aims.noise * bound) or idle > 1 or steps >= aims.steps:
                break
            stay, burst, left_out = _plan(one, extremes, kernel_rows, left_out)
            taken = _round(one, stay, kernel_rows, own, inner_room, max(0.9 * goal, _ROUND_GOAL * violation), burst)
            steps, idle = steps + taken, 0 if taken else idle + 1
        if exact is not None:
            violation, bound = _certify(one, base[a:b], row[a:b], extremes, exact)
        found[0], found[1], found[2] = steps, violation, bound
        found[4], found[5], found[6], found[7] = objective_and_gap(one, base[a:b], extremes, found[3:4])
    return findings
