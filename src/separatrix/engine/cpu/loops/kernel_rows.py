"""Brings a working set's kernel values a few kernel rows at a time, when the SMO steps first need them."""

import functools
from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import borrowing, inlined
from separatrix._types import Array, Ints
from separatrix._vectors import lanes, larger, largest, load, peek, poke, tag_of, tagged, zeros
from separatrix.engine.cpu.loops.calls import Callee, call, callee, types_of
from separatrix.engine.cpu.loops.operands import PANEL, Operand, aligned, copy_target
from separatrix.engine.cpu.loops.sweeps import NO_SUMS, Sums, sweep
from separatrix.engine.cpu.loops.tiles import Formula

BARRED = -1e30  # Added to a variable's score to rule it out. `tagged` needs it finite.


class RowCache(NamedTuple):
    """Longer kernel rows stored elsewhere, from which a working set's own can be picked."""

    values: Array
    start: Ints  # Each variable's flat position in ``values``, or -1.
    columns: Ints  # Each variable's place in a kernel row.
    runs: Ints = np.empty(0, np.int64)  # If it is known, where each run of consecutive columns ends.


class KernelRows(NamedTuple):
    """The kernel values among a working set: a kernel row, padded to whole panels, for each variable that needs one."""

    values: Array
    start: Ints  # Each variable's flat position in ``values``, or -1.
    diagonal: Array
    filled: Ints  # One number: the kernel rows in use.
    cache: RowCache


class RowSource(NamedTuple):
    """What it takes to compute kernel rows on demand. Most variables never move, and so never need theirs."""

    formula: Formula
    rows: Operand  # The working set, as targets.
    sweep: Callee  # See `sweep_for`.
    batch: int
    allowance: int = 1 << 30  # Kernel rows in use at which the SMO steps pause.


def _no_rows(precision: Any) -> Operand:
    nothing = np.empty(0, precision)
    return Operand(nothing, np.empty(0, np.int64), np.empty(0, np.int32), nothing, nothing, 0, 0)


def sweep_types(precision: Any) -> tuple[Any, ...]:
    rows, index = _no_rows(precision), np.empty(0, np.int64)
    return types_of(Formula(0, 0, 0), rows, index, rows, NO_SUMS, np.empty((0, 0), precision), index)


@functools.cache
def sweep_for(precision: Any) -> Callee:
    return callee(sweep, sweep_types(precision))


@functools.cache
def no_row_source(precision: Any) -> RowSource:
    """For when every kernel row is in the row cache."""
    return RowSource(Formula(0, 0, 0), _no_rows(precision), Callee(0, 0), 0)


@borrowing
def pick(kernel_rows: KernelRows, needed: int) -> None:
    """Copy one kernel row from the row cache."""
    cache, width = kernel_rows.cache, kernel_rows.values.shape[1]
    source, at = peek(cache.start, needed), peek(kernel_rows.filled, 0) * width
    done = 0
    for run in range(cache.runs.size):
        shift = source + peek(cache.columns, done) - done
        for k in range(done, peek(cache.runs, run)):
            poke(kernel_rows.values, at + k, peek(cache.values, shift + k))
        done = peek(cache.runs, run)
    for k in range(done, cache.columns.size):
        poke(kernel_rows.values, at + k, peek(cache.values, source + peek(cache.columns, k)))
    for k in range(cache.columns.size, width):
        poke(kernel_rows.values, at + k, 0.0)
    poke(kernel_rows.start, needed, at)
    poke(kernel_rows.filled, 0, peek(kernel_rows.filled, 0) + 1)


@borrowing
def _likeliest(score: Array, chosen: Ints) -> int:
    """Fill ``chosen``, after its first entry, with the positions of the highest positive scores. Returns the count."""
    for count in range(1, chosen.size):
        poke(score, peek(chosen, count - 1), BARRED)
        best = zeros(score, 2) + 2 * BARRED
        for k in range(0, score.size, lanes(score, 2)):
            best = larger(tagged(load(score, k, 2), k), best)
        if not largest(best) >= 1e-3:
            return count
        poke(chosen, count, tag_of(largest(best)))
    return chosen.size


@inlined
def _some_rows(rows: Operand, chosen: Ints) -> Operand:
    """The chosen targets as an operand of their own, row after row."""
    count, is_sparse = chosen.size, rows.starts.size > 0
    starts = np.empty(count + 1, np.int64)
    starts[0] = 0
    for r in range(count):
        starts[r + 1] = starts[r] + (rows.starts[chosen[r] + 1] - rows.starts[chosen[r]] if is_sparse else rows.width)
    values, offsets = aligned(starts[count], rows.values), aligned(count, rows.values)
    columns = np.empty(starts[count] * is_sparse, np.int32)
    for r in range(count):
        offsets[r] = rows.offsets[chosen[r]]
        if not is_sparse:
            copy_target(rows, chosen[r], values, starts[r])
            continue
        shift = rows.starts[chosen[r]] - starts[r]
        for k in range(starts[r], starts[r + 1]):
            poke(values, k, peek(rows.values, k + shift))
            poke(columns, k, peek(rows.columns, k + shift))
    return Operand(values, starts[: (count + 1) * is_sparse], columns, rows.panels[:0], offsets, count, rows.width)


@inlined
def compute_rows(row_source: RowSource, kernel_rows: KernelRows, needed: int, score: Array) -> None:
    """Compute one kernel row, and with it those that ``score`` says will be needed next."""
    rows, width, step = row_source.rows, kernel_rows.values.shape[1], lanes(score, PANEL)
    for k in range(rows.rows):
        poke(
            score,
            k,
            peek(score, k) if max(peek(kernel_rows.start, k), peek(kernel_rows.cache.start, k)) < 0 else BARRED,
        )
    for k in range(rows.rows, score.size):  # An enormous gradient outweighs the bar that the padding has already.
        poke(score, k, BARRED)
    # Wide sparse targets are spread out afresh in each sweep, so there the few take that role, and fill one panel.
    swapped = rows.starts.size > 0 and rows.panels.size == 0
    chosen = np.empty(step if swapped else row_source.batch, np.int64)
    chosen[0] = needed
    few = _some_rows(rows, chosen[: _likeliest(score, chosen)])
    first = kernel_rows.filled[0] * width
    for r in range(few.rows):
        kernel_rows.start[chosen[r]] = first + r * width
    kernel_rows.filled[0] += few.rows

    sources, targets = (rows, few) if swapped else (few, rows)
    out = np.empty((rows.rows, step), score.dtype) if swapped else kernel_rows.values
    order, at, nothing = np.empty(sources.rows, np.int64), np.empty(sources.rows, np.int64), np.empty(0)
    for s in range(sources.rows):
        order[s], at[s] = s, s * step if swapped else first + s * width
    no_sums = Sums(nothing, nothing, nothing, 0.0, nothing, nothing)
    call(row_source.sweep, None, (row_source.formula, sources, order, targets, no_sums, out, at))
    for r in range(few.rows * swapped):
        for k in range(width):
            poke(kernel_rows.values, first + r * width + k, peek(out, k * step + r) if k < rows.rows else 0.0)
