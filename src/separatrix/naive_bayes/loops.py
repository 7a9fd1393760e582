"""The compiled loops, each over one chunk of float64 rows that is still in cache. NaN marks a missing cell.

Counting runs along a row, into its class's tallies. Scoring runs down the columns of a tile of rows, so it fills the
vector lanes however few the classes are, and without reordering any sum.
"""

import math
from typing import NamedTuple

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Array, Floats, Ints

TILE = 128

# How a Bernoulli column reads a number.
ABOVE_THRESHOLD, AS_GIVEN, ZERO_OR_ONE = range(3)


class SparseRows(NamedTuple):
    values: Floats
    columns: Array
    starts: Ints  # Row i is values[starts[i]:starts[i + 1]].


@compiled
def any_outside(values: Floats, lowest: float, highest: float) -> bool:
    outside = 0
    for i in range(values.size):
        outside += (values[i] < lowest) | (values[i] > highest)
    return outside > 0


@inlined
def _presence(value: float, rule: int, threshold: float) -> float:
    if rule == ABOVE_THRESHOLD:
        return 1.0 if value > threshold else (0.0 if value <= threshold else value)
    return value if (rule == AS_GIVEN) | (value == 0.0) | (value == 1.0) else np.nan


@compiled
def presences(values: Floats, rule: int, threshold: float) -> Floats:
    result = np.empty(values.size)
    for i in range(values.size):
        result[i] = _presence(values[i], rule, threshold)
    return result


@compiled
def count_moments(block: Floats, label: Ints, weight: Floats, tallies: Floats) -> None:
    """Welford's update, about each class's first value so that a far origin costs no digits."""
    for i in range(block.shape[0]):
        if weight[i] == 0.0:
            continue
        row, w, own = block[i], weight[i], tallies[label[i]]
        count, origin, mean, scatter = own[0], own[1], own[2], own[3]
        for j in range(row.size):
            present = row[j] == row[j]
            start = row[j] if present & (count[j] == 0.0) else origin[j]
            total = count[j] + (w if present else 0.0)
            deviation = row[j] - start - mean[j] if present else 0.0
            step = deviation * w / (total if present else 1.0)
            scatter[j] += count[j] * deviation * step
            mean[j] += step
            count[j] = total
            origin[j] = start


@compiled
def count_presences(
    block: Floats, label: Ints, weight: Floats, rule: int, threshold: float, on: Floats, off: Floats
) -> float:
    """Returns the weight of the cells that hold neither 0 nor 1."""
    others = 0.0
    for i in range(block.shape[0]):
        row, w, own_on, own_off = block[i], weight[i], on[label[i]], off[label[i]]
        other = 0
        for j in range(row.size):
            value = row[j]
            presence = _presence(value, rule, threshold)
            own_on[j] += w * presence if value == value else 0.0
            own_off[j] += w * (1.0 - presence) if value == value else 0.0
            other += (value == value) & (value != 0.0) & (value != 1.0)
        others += w * other
    return others


@compiled
def count_totals(block: Floats, label: Ints, weight: Floats, totals: Floats) -> None:
    for i in range(block.shape[0]):
        row, w, own = block[i], weight[i], totals[label[i]]
        for j in range(row.size):
            own[j] += w * row[j] if row[j] == row[j] else 0.0


@compiled
def count_sparse_totals(rows: SparseRows, label: Ints, weight: Floats, totals: Floats) -> None:
    values, columns, starts = rows
    for i in range(label.size):
        w, own = weight[i], totals[label[i]]
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            if values[k] == values[k]:
                own[np.uint64(columns[k])] += w * values[k]


@compiled
def highest_codes(block: Floats, weight: Floats) -> Floats:
    highest = np.full(block.shape[1], -1.0)
    for i in range(block.shape[0]):
        if weight[i] > 0.0:
            row = block[i]
            for j in range(row.size):
                highest[j] = row[j] if row[j] > highest[j] else highest[j]
    return highest


@inlined
def _find_levels(row: Floats, starts: Floats, nowhere: float, levels: Array) -> None:
    for j in range(row.size):
        level = starts[j] + np.floor(row[j])
        levels[j] = np.int32(level if (row[j] >= 0.0) & (level < starts[j + 1]) else nowhere)


@compiled
def count_codes(block: Floats, label: Ints, weight: Floats, starts: Floats, counts: Floats) -> None:
    """Column j has the levels from ``starts[j]`` on. Cells with no level fall into one spare level at the end."""
    levels = np.empty(block.shape[1], np.uint32)
    for i in range(block.shape[0]):
        _find_levels(block[i], starts, starts[-1], levels)
        w, own = weight[i], counts[label[i]]
        for j in range(levels.size):
            own[levels[j]] += w


@inlined
def _bin_of(value: float, edges: Floats) -> int:
    passed = 0
    for k in range(edges.size):  # With a few dozen edges, comparing them all at once beats a search.
        passed += edges[k] <= value
    return passed


@compiled
def find_bins(values: Floats, edges: Floats) -> Array:
    bins = np.empty(values.size, np.int32)
    for i in range(values.size):
        bins[i] = _bin_of(values[i], edges) if values[i] == values[i] else -1
    return bins


@compiled
def count_bins(values: Floats, label: Ints, weight: Floats, edges: Floats, counts: Floats, means: Floats) -> None:
    for i in range(values.size):
        if values[i] == values[i] and weight[i] > 0.0:
            c, k = label[i], _bin_of(values[i], edges)
            counts[c, k] += weight[i]
            means[c, k] += (values[i] - means[c, k]) * (weight[i] / counts[c, k])


@compiled
def fill_buckets(values: Floats, label: Ints, weight: Floats, shift: int, counts: Floats, extents: Floats) -> int:
    """Group numbers that agree but for their last ``shift`` bits. ``extents`` gets their lowest, highest and rows.

    Returns the number of groups, or -1 as soon as there are more than ``counts`` has room for.
    """
    slot_bits = 13
    keys, bucket_at, used = np.zeros(2**slot_bits, np.int64), np.full(2**slot_bits, -1, np.int32), 0
    for i in range(values.size):
        value = values[i] + 0.0  # Makes -0 into 0.
        if value != value or weight[i] == 0.0:
            continue
        key = np.float64(value).view(np.int64) >> shift
        slot = np.int64((np.uint64(key ^ (key >> 32)) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - slot_bits))
        while bucket_at[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) % keys.size
        if bucket_at[slot] < 0:
            if used == min(len(counts), keys.size // 2):
                return -1
            keys[slot], bucket_at[slot] = key, used
            counts[used] = 0.0
            extents[used, 0], extents[used, 1], extents[used, 2] = value, value, 0.0
            used += 1
        bucket = np.uint32(bucket_at[slot])
        counts[bucket, label[i]] += weight[i]
        extents[bucket, 0] = min(extents[bucket, 0], value)
        extents[bucket, 1] = max(extents[bucket, 1], value)
        extents[bucket, 2] += 1.0
    return used


@inlined
def _add_tile(tile: Floats, first: int, size: int, scores: Floats) -> None:
    for r in range(size):
        for c in range(tile.shape[0]):
            scores[np.uint64(first + r), c] += tile[c, r]


@inlined
def _add_multiples(tile: Floats, amounts: Floats, weights: Floats) -> None:
    for c in range(weights.size):
        weight = weights[c]
        for r in range(TILE):
            tile[c, r] += amounts[r] * weight if amounts[r] != 0.0 else 0.0  # 0 log 0 = 0.


@inlined
def _gather(block: Floats, first: int, size: int, j: int, column: Floats) -> None:
    for r in range(size):
        column[r] = block[np.uint64(first + r), j]


@compiled
def score_gaussian(block: Floats, mean: Floats, scale: Floats, log_peak: Floats, scores: Floats) -> None:
    """Adds log_peak - (scale (x - mean))^2. Tables of parameters have a row per column, here and below."""
    tile, column = np.empty((scores.shape[1], TILE)), np.zeros(TILE)
    for first in range(0, block.shape[0], TILE):
        size = min(TILE, block.shape[0] - first)
        tile[:] = 0.0
        for j in range(block.shape[1]):
            _gather(block, first, size, j, column)
            for c in range(tile.shape[0]):
                centre, stretch, peak = mean[j, c], scale[j, c], log_peak[j, c]
                for r in range(TILE):
                    z = (column[r] - centre) * stretch
                    tile[c, r] += peak - z * z if z == z else 0.0
        _add_tile(tile, first, size, scores)


@compiled
def score_presences(
    block: Floats, rule: int, threshold: float, log_on: Floats, log_off: Floats, scores: Floats
) -> None:
    tile, on, off = np.empty((scores.shape[1], TILE)), np.zeros(TILE), np.zeros(TILE)
    for first in range(0, block.shape[0], TILE):
        size = min(TILE, block.shape[0] - first)
        tile[:] = 0.0
        for j in range(block.shape[1]):
            _gather(block, first, size, j, on)
            for r in range(TILE):
                presence = _presence(on[r], rule, threshold)
                on[r] = presence if presence == presence else 0.0
                off[r] = 1.0 - presence if presence == presence else 0.0
            for c in range(tile.shape[0]):
                if_on, if_off = log_on[j, c], log_off[j, c]
                for r in range(TILE):
                    tile[c, r] += (on[r] * if_on if on[r] != 0.0 else 0.0) + (off[r] * if_off if off[r] != 0.0 else 0.0)
        _add_tile(tile, first, size, scores)


@compiled
def score_linear(block: Floats, weights: Floats, scores: Floats) -> None:
    tile, column = np.empty((scores.shape[1], TILE)), np.zeros(TILE)
    for first in range(0, block.shape[0], TILE):
        size = min(TILE, block.shape[0] - first)
        tile[:] = 0.0
        for j in range(block.shape[1]):
            _gather(block, first, size, j, column)
            for r in range(TILE):
                column[r] = column[r] if column[r] == column[r] else 0.0
            _add_multiples(tile, column, weights[j])
        _add_tile(tile, first, size, scores)


@compiled
def score_sparse_linear(rows: SparseRows, weights: Floats, scores: Floats) -> None:
    values, columns, starts = rows
    for i in range(scores.shape[0]):
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            value, j = values[k], np.uint64(columns[k])
            if abs(value) > 0.0:
                for c in range(scores.shape[1]):
                    scores[i, c] += value * weights[j, c]


@compiled
def score_codes(block: Floats, starts: Floats, log_prob: Floats, scores: Floats) -> None:
    """``log_prob`` has a row per level and then a row of zeros, for the cells that have no level."""
    levels = np.empty(block.shape[1], np.uint32)
    for i in range(block.shape[0]):
        _find_levels(block[i], starts, starts[-1], levels)
        for c in range(scores.shape[1]):
            total = 0.0
            for j in range(levels.size):
                total += log_prob[levels[j], c]
            scores[i, c] += total


@compiled
def subtract_best(scores: Floats) -> bool:
    """Makes each row's best score 0. Rows with no finite best are left alone; returns whether there are any."""
    undecided = False
    for i in range(scores.shape[0]):
        best = scores[i, 0]
        for c in range(1, scores.shape[1]):
            best = scores[i, c] if scores[i, c] > best else best
        if not abs(best) < np.inf:
            undecided = True
            continue
        for c in range(scores.shape[1]):
            scores[i, c] -= best
    return undecided


_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # The first has 32 bits, so its multiples are exact.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_HEADROOM = 64  # Binary orders by which the power of two is raised, to stay normal when the result is not.
_EXPONENT_IN_LOW_BITS = 2.0**52 + 1023 + _HEADROOM


@inlined
def _exp_of_negative(x: float) -> float:
    """exp(x) for x <= 0, to a unit or two in the last place. Unlike the C library's, it vectorises."""
    x = x if x > -746.0 else -746.0
    halvings = np.rint(x * (1 / math.log(2)))
    rest = x - halvings * _LN2_HIGH - halvings * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    power_of_two = np.int64(np.float64(halvings + _EXPONENT_IN_LOW_BITS).view(np.int64) << 52).view(np.float64)
    return series * power_of_two * 2.0**-_HEADROOM  # type: ignore[no-any-return]


@compiled
def normalise(scores: Floats, logarithm: bool) -> None:
    """Turns rows whose best score is 0 into probabilities, or their logarithms."""
    flat = scores.reshape(-1)
    odds = np.empty(flat.size)
    for k in range(flat.size):
        odds[k] = _exp_of_negative(flat[k])
    by_row = odds.reshape(scores.shape)
    for i in range(scores.shape[0]):
        total = 0.0
        for c in range(scores.shape[1]):
            total += by_row[i, c]
        if logarithm:
            log_total = math.log(total)
            for c in range(scores.shape[1]):
                scores[i, c] -= log_total
        else:
            share = 1.0 / total
            for c in range(scores.shape[1]):
                scores[i, c] = by_row[i, c] * share
