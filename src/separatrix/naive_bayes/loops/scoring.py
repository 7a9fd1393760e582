"""Scoring runs down the columns of a tile of rows.

So it fills the vector lanes however few the classes are, and without reordering any sum.
"""

from typing import Any

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Floats
from separatrix._vectors import prefetch
from separatrix.naive_bayes.loops.decoding import find_levels, presence_of
from separatrix.naive_bayes.loops.forms import SparseRows
from separatrix.naive_bayes.loops.intrinsics import add_four_multiples

TILE = 128
LOOK_AHEAD = 32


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
                presence = presence_of(on[r], rule, threshold)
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
                coming, value = columns[min(k + np.uint64(LOOK_AHEAD), last)] * weights.shape[1], values[k]
                prefetch(weights, coming + classes - 1)
                for first in range(0, sums.size if abs(value) > 0.0 else 0, 4):
                    prefetch(weights, coming + first)
                    add_four_multiples(sums, value, weights, columns[k], first)
            for first in range(sums.size):
                scores[i, first] += sums[first]
        if sums.size < classes:
            a, b, c, _ = _four_classes(sums.size, classes)
            sum_a = sum_b = sum_c = 0.0
            for k in range(start, stop):
                prefetch(weights, columns[min(k + np.uint64(LOOK_AHEAD), last)] * weights.shape[1] + np.int64(a))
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
        find_levels(block[i], starts, starts[-1], levels)
        for first in range(0, scores.shape[1], 4):
            a, b, c, d = _four_classes(first, scores.shape[1])
            sum_a = sum_b = sum_c = sum_d = 0.0
            for j in range(levels.size):
                sum_a += log_prob[levels[j], a]
                sum_b += log_prob[levels[j], b]
                sum_c += log_prob[levels[j], c]
                sum_d += log_prob[levels[j], d]
            _add_four(scores, i, first, (sum_a, sum_b, sum_c, sum_d))
