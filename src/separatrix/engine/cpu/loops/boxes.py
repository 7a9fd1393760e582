"""Puts near rows next to each other, and skips the tiles that bounding boxes prove to be negligible."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import fma, lanes, larger, load, peek, poke, store, zeros
from separatrix.engine.cpu.loops.calls import call
from separatrix.engine.cpu.loops.kernel_rows import RowSource
from separatrix.engine.cpu.loops.operands import PANEL, Operand
from separatrix.engine.cpu.loops.sweeps import Sums

RUN = 12  # Sources that share a box, and rows in a leaf of the tree.
_SAMPLE = 32


@compiled
def tree_order(X: Array) -> Ints:
    """The rows in the order of a k-d tree's leaves. A node is halved along the column where a sample spreads most."""
    count, width = X.shape
    order, pending, ends = np.empty(count, np.int64), np.empty(count + 2, np.int64), np.empty((2, width))
    for r in range(count):
        order[r] = r
    first, depth, pending[0] = 0, 0, count  # The nodes still to come end at these places.
    while depth >= 0:
        stop, middle = pending[depth], first
        if stop - first > RUN:
            for k in range(width):
                ends[0, k], ends[1, k] = np.inf, -np.inf
            for at in range(first, stop, 1 + (stop - first) // _SAMPLE):
                for k in range(width):
                    cell = peek(X, order[at] * width + k)
                    ends[0, k], ends[1, k] = min(ends[0, k], cell), max(ends[1, k], cell)
            column = 0
            for k in range(width):
                column = k if ends[1, k] - ends[0, k] > ends[1, column] - ends[0, column] else column
            split = ends[0, column] / 2 + ends[1, column] / 2
            for at in range(first, stop):
                row = order[at]
                order[at], order[middle] = order[middle], row
                middle += peek(X, row * width + column) < split
        if first < middle < stop:
            depth += 1
            pending[depth] = middle
        else:
            first, depth = stop, depth - 1
    return order


@compiled
def boxes_of(X: Array, index: Ints, size: int) -> Floats:
    """Shape (2, columns, runs and padding): each column's least and greatest cell in each run of so many rows."""
    width, runs = X.shape[1], (index.size + size - 1) // size
    boxes, ends = np.zeros((2, width, (runs + 31) // 32 * 32)), np.empty((2, width))
    for run in range(runs):
        for k in range(width):
            ends[0, k], ends[1, k] = np.inf, -np.inf
        for at in range(run * size, min(run * size + size, index.size)):
            start = index[at] * width
            for k in range(width):
                cell = np.float64(peek(X, start + k))
                poke(ends, k, cell if cell < peek(ends, k) else peek(ends, k))
                poke(ends, width + k, cell if cell > peek(ends, width + k) else peek(ends, width + k))
        for k in range(width):
            boxes[0, k, run], boxes[1, k, run] = ends[0, k], ends[1, k]
    return boxes


@compiled
def sweep_near(
    sources: RowSource, runs: Floats, targets: Operand, panels: Floats, reach: float, is_squared: bool, sums: Sums
) -> None:
    """Carry out ``sums``, but for the runs of sources whose box is beyond ``reach`` of a panel's box."""
    count, (_, width, padded) = sources.rows.rows, runs.shape
    step, part, nothing = lanes(targets.values, PANEL), lanes(runs, 4), np.empty((0, 0), targets.values.dtype)
    distance, chosen, terms = np.empty(padded), np.empty(count, np.int64), np.empty((2, count))
    for first in range(0, targets.rows, step):
        for at in range(0, padded, part):
            total = zeros(runs, 4)
            for k in range(width):
                low, high = load(runs, k * padded + at, 4), load(runs, (width + k) * padded + at, 4)
                gap = larger(larger(low - panels[1, k, first // step], panels[0, k, first // step] - high), 0.0)
                total = fma(gap, gap, total) if is_squared else total + gap
            store(distance, at, total)
        near = 0
        for run in range((count + RUN - 1) // RUN):
            if not distance[run] > reach:
                for s in range(run * RUN, min(run * RUN + RUN, count)):
                    chosen[near], terms[0, near], terms[1, near] = s, sums.weights[s], sums.source_error[s]
                    near += 1
        if near:
            stop, at = min(first + step, targets.rows), first * targets.width
            values = targets.values[0 if targets.starts.size else at :]
            parts = values, targets.starts[first:], targets.columns, targets.panels[at:], targets.offsets[first:]
            own = sums.target_error[first:], sums.floor, sums.values[first:stop], sums.error[first:stop]
            panel, some = Operand(*parts, stop - first, targets.width), Sums(terms[0, :near], terms[1, :near], *own)
            call(sources.sweep, None, (sources.formula, sources.rows, chosen[:near], panel, some, nothing, chosen[:0]))
