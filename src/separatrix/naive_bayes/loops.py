"""The compiled loops, each over one chunk of float64 rows that is still in cache. NaN marks a missing cell.

Counting runs along a row, into its class's tallies. Scoring runs down the columns of a tile of rows, so it fills the
vector lanes however few the classes are, and without reordering any sum.
"""

from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Array, Floats, Ints
from separatrix.naive_bayes.intrinsics import add_four_multiples, prefetch

TILE = 128
LOOK_AHEAD = 32

# The rows of a class's Gaussian tallies.
COUNT, ORIGIN, MEAN, SCATTER = range(4)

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
    has_origins = np.zeros(len(tallies), np.bool_)
    for i in range(block.shape[0]):
        w, c = weight[i], label[i]
        if w == 0.0:
            continue
        if not has_origins[c]:
            has_origins[c] = True
            for j in range(block.shape[1]):
                if tallies[c, COUNT, j] == 0.0:
                    is_present = block[i, j] == block[i, j]
                    tallies[c, ORIGIN, j] = block[i, j] if is_present else 0.0
                    has_origins[c] &= is_present
        for j in range(block.shape[1]):
            count, mean = tallies[c, COUNT, j], tallies[c, MEAN, j]
            deviation = block[i, j] - tallies[c, ORIGIN, j] - mean
            present = block[i, j] == block[i, j]
            deviation = deviation if present else 0.0
            step = deviation * (w / (count + w))
            tallies[c, SCATTER, j] += count * deviation * step
            tallies[c, MEAN, j] = mean + step
            tallies[c, COUNT, j] = count + (w if present else 0.0)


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
        if i + 2 < label.size:
            for k in range(np.uint64(starts[i + 2]), np.uint64(starts[i + 3])):
                prefetch(totals, label[i + 2], columns[k])
        w, c = weight[i], np.uint64(label[i])
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            if values[k] == values[k]:
                totals[c, np.uint64(columns[k])] += w * values[k]


@compiled
def highest_codes(block: Floats, weight: Floats) -> Floats:
    highest = np.full(block.shape[1], -1.0)
    for i in range(block.shape[0]):
        if weight[i] > 0.0:
            row = block[i]
            for j in range(row.size):
                highest[j] = max(highest[j], row[j] if row[j] == row[j] else -1.0)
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
def _times(amount: float, log_prob: float) -> float:
    return amount * log_prob if abs(amount) > 0.0 else 0.0  # 0 log 0 = 0, and a missing amount adds nothing.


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
                if abs(if_on + if_off) < np.inf:
                    for r in range(TILE):
                        tile[c, r] += on[r] * if_on + off[r] * if_off
                else:
                    for r in range(TILE):
                        tile[c, r] += _times(on[r], if_on) + _times(off[r], if_off)
        _add_tile(tile, first, size, scores)


@compiled
def score_linear(block: Floats, weights: Floats, scores: Floats) -> None:
    tile, column = np.empty((scores.shape[1], TILE)), np.zeros(TILE)
    for first in range(0, block.shape[0], TILE):
        size = min(TILE, block.shape[0] - first)
        tile[:] = 0.0
        for j in range(block.shape[1]):
            _gather(block, first, size, j, column)
            for c in range(tile.shape[0]):
                weight = weights[j, c]
                for r in range(TILE):
                    tile[c, r] += _times(column[r], weight)
        _add_tile(tile, first, size, scores)


@inlined
def _four_classes(first: int, classes: int) -> tuple[Any, Any, Any, Any]:
    """Four sums at a time stay in registers and do not wait for one another. Spare ones repeat the last class."""
    last = classes - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return np.uint64(first), np.uint64(second), np.uint64(third), np.uint64(fourth)


@inlined
def _add_four(scores: Floats, row: int, first: int, sums: tuple[float, float, float, float]) -> None:
    for offset in range(4):
        if first + offset < scores.shape[1]:
            scores[np.uint64(row), np.uint64(first + offset)] += sums[offset]


@compiled
def score_sparse_linear(rows: SparseRows, weights: Floats, scores: Floats) -> None:
    """A large vocabulary is not in cache, and waiting for each word in turn would take most of the time."""
    values, columns, starts = rows
    classes, last = scores.shape[1], np.uint64(max(columns.size - 1, 0))
    sums = np.empty(classes - classes % 4)
    for i in range(scores.shape[0]):
        start, stop = np.uint64(starts[i]), np.uint64(starts[i + 1])
        if sums.size:
            sums[:] = 0.0
            for k in range(start, stop):
                coming, value = columns[min(k + np.uint64(LOOK_AHEAD), last)], values[k]
                prefetch(weights, coming, classes - 1)
                for first in range(0, sums.size if abs(value) > 0.0 else 0, 4):
                    prefetch(weights, coming, first)
                    add_four_multiples(sums, value, weights, columns[k], first)
            for first in range(sums.size):
                scores[i, first] += sums[first]
        if sums.size < classes:
            a, b, c, _ = _four_classes(sums.size, classes)
            sum_a = sum_b = sum_c = 0.0
            for k in range(start, stop):
                prefetch(weights, columns[min(k + np.uint64(LOOK_AHEAD), last)], a)
                value, j = values[k], np.uint64(columns[k])
                if abs(value) > 0.0:
                    sum_a += value * weights[j, a]
                    sum_b += value * weights[j, b]
                    sum_c += value * weights[j, c]
            _add_four(scores, i, sums.size, (sum_a, sum_b, sum_c, 0.0))


@compiled
def score_codes(block: Floats, starts: Floats, log_prob: Floats, scores: Floats) -> None:
    """``log_prob`` has a row per level and then a row of zeros, for the cells that have no level."""
    levels = np.empty(block.shape[1], np.uint32)
    for i in range(block.shape[0]):
        _find_levels(block[i], starts, starts[-1], levels)
        for first in range(0, scores.shape[1], 4):
            a, b, c, d = _four_classes(first, scores.shape[1])
            sum_a = sum_b = sum_c = sum_d = 0.0
            for j in range(levels.size):
                sum_a += log_prob[levels[j], a]
                sum_b += log_prob[levels[j], b]
                sum_c += log_prob[levels[j], c]
                sum_d += log_prob[levels[j], d]
            _add_four(scores, i, first, (sum_a, sum_b, sum_c, sum_d))
