"""The compiled loops of coordinate descent. The last entry of w belongs to the constant column."""

import numpy as np

from separatrix._compiled import borrowing, compiled
from separatrix._types import Floats, Ints
from separatrix._vectors import peek, poke
from separatrix.engine.cpu.loops.features import FeatureRows, add_row, dot_row, prefetch_row
from separatrix.linear.losses import RowLoss

_FIRM = 0.5  # Of the typical violation. A row that drops out too soon comes back after the next certificate.


@borrowing
def _shuffle(order: Ints, count: int, random: np.uint64) -> np.uint64:
    """Shuffle the first ``count`` entries, with Knuth's linear congruential generator. Returns its next state."""
    for slot in range(count - 1):
        random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = slot + np.int64((random >> np.uint64(32)) * np.uint64(count - slot) >> np.uint64(32))
        order[slot], order[other] = order[other], order[slot]
    return random


@compiled
def row_squares(rows: FeatureRows, scratch: Floats, start: int, squares: Floats) -> None:
    """Of the rows from ``start`` on. Going through ``scratch``, all zeros, joins entries that share a column."""
    for at in range(squares.size):
        add_row(rows, start + at, 1.0, scratch)
        squares[at] = dot_row(rows, start + at, scratch)
        add_row(rows, start + at, -1.0, scratch)


@compiled
def dual_passes(
    rows: FeatureRows,
    constant: float,
    give: float,
    squares: Floats,
    loss: RowLoss,
    multipliers: Floats,
    w: Floats,
    order: Ints,
    dual: float,
    goal: float,
    most_visits: int,
    seed: int,
) -> int:
    """Dual coordinate descent (Hsieh et al., 2008) over the rows in ``order``. Returns the visits made.

    It ends when the rows' shares of the duality gap, each taken as the row is visited, add up to ``goal`` times the
    dual, which starts at ``dual``. A row drops out once it is held firmly at a bound.

    The constant column would shorten every step, so its weight follows a step only by the share ``give``, and closes
    that share of its lag after each pass. This is the proximal point method on that weight.
    """
    total = 0.0
    for row in range(multipliers.size):
        total += peek(multipliers, row) * constant
    active, visits, firm, random = order.size, 0, np.inf, np.uint64(seed)
    while active and visits < most_visits:
        random = _shuffle(order, active, random)
        visits += active
        gap, violations, moves, kept = 0.0, 0.0, 0, 0
        for position in range(active):
            row = peek(order, position)
            if position + 2 < active:
                prefetch_row(rows, peek(order, position + 2))
            before, lower, upper = peek(multipliers, row), peek(loss.lower, row), peek(loss.upper, row)
            residual = peek(loss.target, row) - dot_row(rows, row, w) - constant * peek(w, rows.width)
            ridge = 0.5 / peek(loss.cost, row) if loss.is_squared else 0.0
            # The dual's slopes just above and just below the multiplier.
            slope = residual - ridge * before
            rise = slope - (loss.epsilon if before >= 0 else -loss.epsilon) if before < upper else -np.inf
            fall = -slope - (loss.epsilon if before <= 0 else -loss.epsilon) if before > lower else -np.inf
            violation = max(rise, fall)
            if violation > -firm:
                poke(order, kept, row)
                kept += 1
            if violation <= 0:
                continue
            curvature = peek(squares, row) + give * constant * constant + ridge
            # A step stops at 0, where epsilon puts a kink.
            if rise > 0:
                room = -before if before < 0 < loss.epsilon else upper - before
            else:
                room = before if before > 0 and loss.epsilon > 0 else before - lower
            length = min(violation / curvature, room)
            step = length if rise > 0 else -length
            poke(multipliers, row, min(max(before + step, lower), upper))
            add_row(rows, row, step, w)
            poke(w, rows.width, peek(w, rows.width) + give * step * constant)
            total += step * constant
            dual += length * (violation - curvature * length / 2)
            ideal = min(violation / ridge, room)  # The step if the row's score stayed as it is.
            gap += ideal * (violation - ridge * ideal / 2)
            violations += violation * violation
            moves += 1
        lag = total - w[rows.width]
        w[rows.width] += give * lag
        if not moves or gap + lag * lag / 2 <= goal * dual:
            break
        active, firm = kept, _FIRM * np.sqrt(violations / moves)
    return visits


@compiled
def joint_passes(
    rows: FeatureRows,
    constant: float,
    squares: Floats,
    codes: Ints,
    cost: Floats,
    shares: Floats,
    w: Floats,
    order: Ints,
    dual: float,
    goal: float,
    most_visits: int,
    seed: int,
    doubt: float,
) -> int:
    """`dual_passes` for Crammer and Singer's loss, which moves all of a row's multipliers at once.

    ``shares`` has a row for each data row, and w one for each class; see `JointLoss`. A class drops out of a row once
    it has no share and its claim trails by ``doubt``, and a row drops out once it has one class left.
    """
    active, visits, random, classes = order.size, 0, np.uint64(seed), len(w)
    claims, aims = np.empty(classes), np.empty(classes)
    rivals, counts = np.empty(shares.shape, np.int32), np.empty(len(shares), np.int64)
    for row in order:
        counts[row] = classes
        for k in range(classes):
            rivals[row, k] = k
    while active and visits < most_visits * classes:
        random = _shuffle(order, active, random)
        gap, kept = 0.0, 0
        for position in range(active):
            row = order[position]
            count, curvature = counts[row], max(cost[row] * (squares[row] + constant * constant), 1e-12)
            visits, highest, mean = visits + count, -np.inf, 0.0
            for at in range(count):
                k = rivals[row, at]
                claims[at] = (k != codes[row]) + dot_row(rows, row, w[k]) + constant * w[k, rows.width]
                highest, mean = max(highest, claims[at]), mean + shares[row, k] * claims[at]
            gap += cost[row] * (highest - mean)
            for at in range(count):
                aims[at] = shares[row, rivals[row, at]] + (claims[at] - highest) / curvature
            level, counts[row] = _simplex_level(aims, count), 0
            for at in range(count):
                k, share = rivals[row, at], max(aims[at] - level, 0.0)
                change = share - shares[row, k]
                if change != 0:
                    shares[row, k] = share
                    add_row(rows, row, -cost[row] * change, w[k])
                    w[k, rows.width] -= cost[row] * change * constant
                    dual += cost[row] * change * (claims[at] - curvature * change / 2)
                if share > 0 or claims[at] > highest - doubt:
                    rivals[row, counts[row]] = k
                    counts[row] += 1
            if counts[row] > 1:
                order[kept], kept = row, kept + 1
        if gap <= goal * dual:
            break
        active = kept
    return visits // classes


@borrowing
def _simplex_level(values: Floats, size: int) -> float:
    """The level above which the parts of the first ``size`` values add up to 1 (Michelot, 1986)."""
    level, before = -np.inf, size + 1
    while True:
        total, count = 0.0, 0
        for k in range(size):
            if values[k] > level:
                total, count = total + values[k], count + 1
        if count >= before:
            return level
        level, before = (total - 1) / count, count
