"""Descends on many small problems, with no Python between them."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled, inlined
from separatrix._types import Array, Bools, Floats, Ints
from separatrix._vectors import peek
from separatrix.engine.cpu.loops.calls import Callee, call, callee, types_of
from separatrix.engine.cpu.loops.kernel_rows import KernelRows, RowCache, RowSource, no_row_source
from separatrix.engine.cpu.loops.kkt import kkt_violation, objective_and_gap, violating
from separatrix.engine.cpu.loops.newton import newton_steps
from separatrix.engine.cpu.loops.operands import Operand, aligned, dense_values
from separatrix.engine.cpu.loops.smo import smo_steps
from separatrix.engine.cpu.loops.sweeps import Sums, gather, sweep_stored
from separatrix.engine.cpu.loops.tiles import Formula
from separatrix.engine.problem import Variables

_ROUND_GOAL = 0.03  # Of the violation. After each round, fewer variables are violating.
_RUN = 16  # Columns, on average. Shorter runs are picked one value at a time.
_FEW = 64  # Variables, or twice that in float64. Among so few, a round goes on for half of the digits.
_STEP_TIME, _VARIABLE_TIME = 40.0, 0.25  # Nanoseconds for an SMO step, and for each variable's part in it.
_OVERDRAFT = 4.0  # Times their credit. Newton steps that stop short waste their factorisation.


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


class Aims(NamedTuple):
    """When to leave each problem."""

    goal: Floats  # For the violation.
    gap: Floats  # A wider relative duality gap lowers the goal.
    steps: Ints
    noise: float  # Times the largest error bound. No violation can be brought below it.


class Steppers(NamedTuple):
    smo: Callee
    newton: Callee  # Only in float64; otherwise its address is 0.


def smo_types(precision: Any) -> tuple[Any, ...]:
    matrix, index, numbers = np.empty((0, 0), precision), np.empty(0, np.int64), np.empty(0)
    kernel_rows = KernelRows(matrix, index, numbers, index, RowCache(matrix, index, index, index))
    v = Variables(numbers, numbers, numbers, numbers, numbers, index)
    return types_of(kernel_rows, no_row_source(precision), v, 0.0, 0, 0.0)


@functools.cache
def steppers_for(precision: Any) -> Steppers:
    kernel_rows, _, v, *_ = types = smo_types(precision)
    newton_types = kernel_rows, v, *types_of(np.empty(0, np.int64), 0)
    return Steppers(
        callee(smo_steps, types), callee(newton_steps, newton_types) if precision == np.float64 else Callee(0, 0)
    )


@inlined
def _row_source_for(pool: RowSource, row: Ints) -> RowSource:
    """With these of the pool's rows as its targets."""
    rows, count = pool.rows, row.size if pool.rows.rows else 0
    width, offsets, zeros = rows.width, aligned(count, rows.values), np.empty(rows.width)
    for t in range(count):
        offsets[t] = rows.offsets[row[t]]
    for k in range(width):
        zeros[k] = 0.0
    table = rows.values.reshape(rows.values.size // max(width, 1), width)
    # A literal True would compile `dense_values` again.
    values = dense_values(table, row[:count], zeros, 1.0, count >= 0, table)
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
    runs, count = np.empty(size, np.int64), 0
    for k in range(size):
        runs[count] = k + 1
        count += k + 1 == size or columns[k + 1] != columns[k] + 1
    runs = runs[: count if _RUN * count <= size else 0]
    cache, values = RowCache(stored, start[size + 1 :], columns, runs), room[: size * width].reshape(size, width)
    return KernelRows(values, start[:size], own_diagonal, start[size : size + 1], cache)


@inlined
def _refresh(v: Variables, entry: Floats, kernel_rows: KernelRows, pool: Pool) -> None:
    """Compute the gradient from the coefficients and gradient on ``entry``, and a bound on the error that this adds."""
    size, row, count = v.coef.size, kernel_rows.cache.columns, 0
    at, terms = np.empty(size, np.int64), np.empty((3, size))
    for k in range(size):
        v.neg_gradient[k], v.error[k], terms[2, k] = entry[1, k], 0.0, pool.target_error[row[k]]
        if v.coef[k] != entry[0, k]:  # It has moved, and so has its kernel row.
            at[count] = kernel_rows.start[k]
            terms[0, count], terms[1, count] = entry[0, k] - v.coef[k], pool.source_error[row[k]]
            count += 1
    sums = Sums(terms[0, :count], terms[1, :count], terms[2], pool.floor, v.neg_gradient, v.error)
    sweep_stored(kernel_rows.values, at[:count], sums)


@inlined
def _round(
    smo: Callee, v: Variables, stay: Bools, kernel_rows: KernelRows, pool: Pool, room: Array, goal: float, limit: int
) -> int:
    """SMO steps among the variables that ``stay``: all of them, or some that have rows. Returns how many it took."""
    size, count = v.coef.size, 0
    index, group, copies = np.empty(size, np.int64), np.empty(size, np.int64), np.empty((4, size))
    for k in range(size):
        index[count], group[count], copies[3, count] = k, v.group[k], v.neg_gradient[k]
        copies[0, count], copies[1, count], copies[2, count] = v.coef[k], v.lower[k], v.upper[k]
        count += stay[k]
    part = Variables(copies[0, :count], copies[1, :count], copies[2, :count], copies[3, :count], v.error, group)
    own = kernel_rows
    if count < size:
        own = _empty_rows(kernel_rows.values, kernel_rows.start, index[:count], kernel_rows.diagonal, room)
    steps: int = call(smo, (count, count > 0), (own, pool.row_source, part, goal, limit, pool.roundoff))[0]
    for k in range(count):
        v.coef[index[k]] = part.coef[k]
    return steps


@inlined
def _next_round(v: Variables, extremes: Floats, kernel_rows: KernelRows, wants_rows: bool) -> tuple[Bools, int, bool]:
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


@inlined
def _newton_round(newton: Callee, v: Variables, kernel_rows: KernelRows, credit: float, worth: float) -> float:
    """Newton steps, if they cost less than they are ``worth`` and than the ``credit``. Returns their nanoseconds."""
    free, count = np.empty(v.coef.size, np.int64), 0
    for k in range(v.coef.size):
        free[count] = k
        count += (v.lower[k] < v.coef[k]) & (v.coef[k] < v.upper[k]) & (kernel_rows.start[k] >= 0)
    # Estimated nanoseconds for a factorisation, and for each step after it.
    factor_time, pin_time = 1000 + count**3 / 60 + count**2, 200 + 20 * count + count**2 / 8
    if count < 2 or min(credit, worth / 2) < factor_time + 4 * pin_time:
        return 0.0
    steps: int = call(
        newton, count, (kernel_rows, v, free[:count], int((_OVERDRAFT * credit - factor_time) / pin_time))
    )
    return factor_time + pin_time * steps


@borrowing
def _largest(bounds: Floats) -> float:
    largest = 0.0
    for k in range(bounds.size):
        largest = max(largest, peek(bounds, k))
    return largest


@compiled
def descend_each(
    steppers: Steppers,
    pool: Pool,
    row: Ints,
    stops: Ints,
    v: Variables,
    at_zero: Floats,
    aims: Aims,
    first: int,
    last: int,
    found: tuple[Ints, Floats, Floats],
) -> None:
    """Improve the problems from ``first`` to before ``last``, whose variables end at ``stops``.

    Each gets an entry in each of ``found``: its steps, its violation, and the noise in that.
    """
    longest = 0
    for problem in range(first, last):
        longest = max(longest, stops[problem] - (stops[problem - 1] if problem else 0))
    like, groups = pool.row_source.rows.values, v.group[stops[first] - 1] + 1
    room, inner_room = aligned(longest * (longest + 64), like), aligned(longest * (longest + 96) // 2, like)
    entry, extremes, bias = np.empty((3, longest)), np.empty((groups, 2)), np.empty(groups)
    for problem in range(first, last):
        a, b = stops[problem - 1] if problem else 0, stops[problem]
        one = Variables(v.coef[a:b], v.lower[a:b], v.upper[a:b], v.neg_gradient[a:b], v.error[a:b], v.group[a:b])
        goal, widest, violation = aims.goal[problem], aims.gap[problem], kkt_violation(one, extremes)
        found[0][problem], found[1][problem], found[2][problem] = 0, violation, 0
        if not violation > goal:
            continue
        for k in range(b - a):
            entry[0, k], entry[1, k], entry[2, k] = one.coef[k], one.neg_gradient[k], one.error[k]
        kernel_rows = _empty_rows(pool.matrix, pool.cached, row[a:b], pool.diagonal, room)
        own = Pool(pool.matrix, pool.cached, _row_source_for(pool.row_source, row[a:b]), *pool[3:])
        steps, idle, noise, credit, left_out = 0, 0, 0.0, 0.0, False
        while True:
            stay, burst, left_out = _next_round(one, extremes, kernel_rows, left_out)
            aim = max(
                0.9 * goal, violation * (_ROUND_GOAL if b - a > _FEW * like.itemsize // 4 else pool.roundoff**0.5)
            )
            burst = min(burst, aims.steps[problem] - steps)
            taken, before = _round(steppers.smo, one, stay, kernel_rows, own, inner_room, aim, burst), violation
            steps, idle = steps + taken, 0 if taken else idle + 1
            _refresh(one, entry, kernel_rows, pool)
            violation, noise = kkt_violation(one, extremes), aims.noise * _largest(one.error)
            time = taken * (_STEP_TIME + _VARIABLE_TIME * (b - a))
            credit += time
            if steppers.newton.address and violation > max(goal, noise) and steps < aims.steps[problem]:
                # At this round's pace, SMO would need so much longer.
                worth = time * math.log(violation / goal) / max(math.log(before / violation), 1e-9)
                spent = _newton_round(steppers.newton, one, kernel_rows, credit, worth)
                if spent:
                    _refresh(one, entry, kernel_rows, pool)
                    credit, violation = credit - spent, kkt_violation(one, extremes)
            if not violation > goal and widest < np.inf:
                # With a large C and few errors, even a small violation costs much of the objective.
                objective, gap = objective_and_gap(one, at_zero[a:b], extremes, bias)
                goal = goal if gap <= -objective * widest else max(violation * widest * -objective / gap / 4, 1e-12)
                widest = np.inf
            if not violation > max(goal, noise) or idle > 1 or steps >= aims.steps[problem]:
                break
        for k in range(b - a):
            one.error[k] += entry[2, k]
        found[0][problem], found[1][problem], found[2][problem] = steps, violation, noise


@compiled
def expand_each(pool: Pool, row: Ints, stops: Ints, weights: Floats, at: Ints) -> tuple[Floats, Floats]:
    """`Gram.expansion` from a pool in float64, for problems whose variables end at ``stops``."""
    values, error, source, longest = np.empty(at.size), np.empty(at.size), pool.row_source, 0
    for problem in range(stops.size):
        longest = max(longest, stops[problem] - (stops[problem - 1] if problem else 0))
    sources, targets, starts = np.empty(longest, np.int64), np.empty(longest, np.int64), np.empty(longest, np.int64)
    terms, done = np.empty((3, longest)), 0
    block = aligned(longest * (longest + 64) * (pool.matrix.size > 0), values).reshape(-1, longest + 64)
    for problem in range(stops.size):
        count = some = 0
        while done + some < at.size and at[done + some] < stops[problem]:
            targets[some], values[done + some], error[done + some] = row[at[done + some]], 0.0, 0.0
            terms[2, some] = pool.target_error[targets[some]]
            some += 1
        if not some:
            continue
        for k in range(stops[problem - 1] if problem else 0, stops[problem]):
            sources[count], terms[0, count], terms[1, count] = row[k], weights[k], pool.source_error[row[k]]
            starts[count] = count * ((some + 63) // 64 * 64)
            count += weights[k] != 0
        own = slice(done, done + some)
        sums, done = (
            Sums(terms[0, :count], terms[1, :count], terms[2], pool.floor, values[own], error[own]),
            done + some,
        )
        if pool.matrix.size:
            gather(pool.matrix, sources[:count], targets[:some], block, starts)
            sweep_stored(block, starts[:count], sums)
        else:
            packed = _row_source_for(source, targets[:some]).rows
            call(source.sweep, None, (source.formula, source.rows, sources[:count], packed, sums, block, row[:0]))
    return values, error


@compiled
def dense_square(formula: Formula, sweep: Callee, X: Array, centre: Floats, scale: float, offsets: Floats) -> Floats:
    """The kernel values among all the rows (X - centre) * scale, in float64, padded to whole panels."""
    (count, width), padded = X.shape, (X.shape[0] + 63) // 64 * 64
    out, rows, at = (
        aligned(count * padded, centre).reshape(count, padded),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )
    for r in range(count):
        rows[r], at[r] = r, r * padded
    # A literal True or False would compile `dense_values` again.
    columns, nothing = np.empty(0, np.int32), centre[:0]
    sources = Operand(
        dense_values(X, rows, centre, scale, count < 0, out), at[:0], columns, nothing, offsets, count, width
    )
    targets = Operand(dense_values(X, rows, centre, scale, count >= 0, out), *sources[1:])
    call(
        sweep, None, (formula, sources, rows, targets, Sums(nothing, nothing, nothing, 0.0, nothing, nothing), out, at)
    )
    return out
