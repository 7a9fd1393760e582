"""Counting runs along a row, into the tallies of its class."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Floats, Ints
from separatrix._vectors import prefetch
from separatrix.naive_bayes.loops.decoding import bin_of, find_levels, presence_of
from separatrix.naive_bayes.loops.forms import COUNT, MEAN, ORIGIN, SCATTER, SparseRows


@compiled
def count_moments(block: Floats, label: Ints, weight: Floats, tallies: Floats) -> None:
    """Welford's update."""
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
    others = 0.0
    for i in range(block.shape[0]):
        row, w, own_on, own_off = block[i], weight[i], on[label[i]], off[label[i]]
        other = 0
        for j in range(row.size):
            value = row[j]
            presence = presence_of(value, rule, threshold)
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
                prefetch(totals, label[i + 2] * totals.shape[1] + columns[k])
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


@compiled
def count_codes(block: Floats, label: Ints, weight: Floats, starts: Floats, counts: Floats) -> None:
    levels = np.empty(block.shape[1], np.uint32)
    for i in range(block.shape[0]):
        find_levels(block[i], starts, starts[-1], levels)
        w, own = weight[i], counts[label[i]]
        for j in range(levels.size):
            own[levels[j]] += w


@compiled
def count_bins(values: Floats, label: Ints, weight: Floats, edges: Floats, counts: Floats, means: Floats) -> None:
    for i in range(values.size):
        if values[i] == values[i] and weight[i] > 0.0:
            c, k = label[i], bin_of(values[i], edges)
            counts[c, k] += weight[i]
            means[c, k] += (values[i] - means[c, k]) * (weight[i] / counts[c, k])


@compiled
def fill_buckets(values: Floats, label: Ints, weight: Floats, shift: int, counts: Floats, extents: Floats) -> int:
    """A hash table, which gives up as soon as it holds too many groups."""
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
