"""What a number stands for, alike in counting and in scoring: a presence, a level or a bin."""

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Array, Floats
from separatrix.naive_bayes.loops.forms import ABOVE_THRESHOLD, AS_GIVEN


@compiled
def any_outside(values: Floats, lowest: float, highest: float) -> bool:
    outside = 0
    for i in range(values.size):
        outside += (values[i] < lowest) | (values[i] > highest)
    return outside > 0


@inlined
def presence_of(value: float, rule: int, threshold: float) -> float:
    if rule == ABOVE_THRESHOLD:
        return 1.0 if value > threshold else (0.0 if value <= threshold else value)
    return value if (rule == AS_GIVEN) | (value == 0.0) | (value == 1.0) else np.nan


@compiled
def presences(values: Floats, rule: int, threshold: float) -> Floats:
    result = np.empty(values.size)
    for i in range(values.size):
        result[i] = presence_of(values[i], rule, threshold)
    return result


@inlined
def find_levels(row: Floats, starts: Floats, nowhere: float, levels: Array) -> None:
    for j in range(row.size):
        level = starts[j] + np.floor(row[j])
        levels[j] = np.int32(level if (row[j] >= 0.0) & (level < starts[j + 1]) else nowhere)


@inlined
def bin_of(value: float, edges: Floats) -> int:
    passed = 0
    for k in range(edges.size):  # With a few dozen edges, comparing them all at once beats a search.
        passed += edges[k] <= value
    return passed


@compiled
def find_bins(values: Floats, edges: Floats) -> Array:
    bins = np.empty(values.size, np.int32)
    for i in range(values.size):
        bins[i] = bin_of(values[i], edges) if values[i] == values[i] else -1
    return bins
