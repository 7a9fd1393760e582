"""Runs tiles over many sources and targets, and keeps the kernel values or only their weighted sums."""

from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled, inlined
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import fma, lanes, load, magnitude, peek, poke, store, transpose, zeros
from separatrix.engine.cpu.loops.operands import PANEL, Operand, aligned
from separatrix.engine.cpu.loops.tiles import TILE_ROWS, Formula, close_panel, fill_tile, new_scratch, open_panel

SUM_ROUNDINGS = TILE_ROWS + 2  # A term's relative error from being summed, in units of roundoff.


class Sums(NamedTuple):
    """Adds sum_s weights[s] k(s, t) to ``values[t]``, and a bound on its rounding error to ``error[t]``.

    One term's error is at most |weights[s]| source_doubt[s] target_doubt[t] (|k(s, t)| + floor).
    """

    weights: Floats
    source_error: Floats
    target_error: Floats
    floor: float
    values: Floats
    error: Floats


NO_SUMS = Sums(np.empty(0), np.empty(0), np.empty(0), 0.0, np.empty(0), np.empty(0))


class _Terms(NamedTuple):
    """Some sources' part in `Sums`, in the working precision."""

    weights: Array
    masses: Array
    scratch: Array


@inlined
def _terms(sums: Sums, like: Array) -> _Terms:
    weights, masses = np.empty(sums.weights.size, like.dtype), np.empty(sums.weights.size, like.dtype)
    for s in range(weights.size):
        weights[s], masses[s] = sums.weights[s], abs(sums.weights[s]) * sums.source_error[s]
    return _Terms(weights, masses, aligned(2 * lanes(like, PANEL), like))


@borrowing
def _add_terms(
    kernel: Array, starts: Ints, shift: Any, terms: _Terms, r0: int, r1: int, sums: Sums, first: int
) -> None:
    """Add the terms from r0 to r1, whose kernel values lie at ``starts + shift``, for one panel of targets."""
    step, scratch = lanes(kernel, PANEL), terms.scratch
    count = min(step, sums.values.size - first)
    total_mass = 0.0
    for lane in range(0, count, lanes(kernel, 4)):
        weighted, mass, total_mass = zeros(kernel, 4), zeros(kernel, 4), 0.0
        for r in range(r0, r1):
            row = load(kernel, peek(starts, r) + shift + lane, 4)
            weighted = fma(peek(terms.weights, r), row, weighted)
            mass = fma(peek(terms.masses, r), magnitude(row), mass)
            total_mass += peek(terms.masses, r)
        store(scratch, lane, weighted)
        store(scratch, step + lane, mass)
    # Carrying into float64 after every few terms keeps the error from growing with the number of sources.
    for t in range(first, first + count):
        poke(sums.values, t, peek(sums.values, t) + peek(scratch, t - first))
    for t in range(first, first + count):
        bound = peek(sums.target_error, t) * (peek(scratch, step + t - first) + sums.floor * total_mass)
        poke(sums.error, t, peek(sums.error, t) + bound)


@compiled
def sweep(formula: Formula, sources: Operand, chosen: Ints, targets: Operand, sums: Sums, out: Array, at: Ints) -> None:
    """Visit k(s, t) for the chosen sources and all targets.

    If ``sums`` has weights, one per chosen source, it is carried out. If ``at`` is not empty, each chosen source's
    values are stored from that flat position of ``out``, in whole panels.
    """
    scratch = new_scratch(targets)
    tile = scratch.tile
    step = lanes(tile, PANEL)
    terms = _terms(sums, tile)
    starts = np.empty(chosen.size, np.int64)
    for r in range(chosen.size):
        starts[r] = r % TILE_ROWS * step
    for first in range(0, targets.rows, step):
        stop = min(first + step, targets.rows)
        open_panel(targets, first, stop, scratch)
        for r0 in range(0, chosen.size, TILE_ROWS):
            r1 = min(r0 + TILE_ROWS, chosen.size)
            fill_tile(formula, sources, chosen[r0:r1], targets, first, scratch)
            if sums.weights.size:
                _add_terms(tile, starts, np.int64(0), terms, r0, r1, sums, first)
            for r in range(r0, min(r1, at.size)):
                store(out, peek(at, r) + first, load(tile, peek(starts, r), PANEL))
        close_panel(targets, first, stop, scratch)


@compiled
def sweep_stored(kernel: Array, at: Ints, sums: Sums) -> None:
    """Carry out ``sums`` on kernel values that lie, in whole panels, from each source's flat position ``at``."""
    terms = _terms(sums, kernel)
    for r0 in range(0, at.size, 12):  # The prefetcher follows only so many rows at once.
        for first in range(0, sums.values.size, lanes(kernel, PANEL)):
            _add_terms(kernel, at, first, terms, r0, min(r0 + 12, at.size), sums, first)


@compiled
def gather(matrix: Array, rows: Ints, columns: Ints, out: Array, at: Ints) -> None:
    """Store matrix[rows[r], columns] from flat position ``at[r]`` of ``out``."""
    for r in range(rows.size):
        source, target = rows[r] * matrix.shape[1], at[r]
        for c in range(columns.size):
            poke(out, target + c, peek(matrix, source + peek(columns, c)))


@compiled
def mirror(matrix: Array, top: int, bottom: int, left: int, right: int) -> None:
    """Copy a block to its place across the diagonal. Its height must be a multiple of a register's lanes."""
    width, side = matrix.shape[1], lanes(matrix, 1)
    whole = right - (right - left) % side
    for band in range(top, bottom, 64):  # Both squares of 64 rows stay in the cache.
        for column in range(left, whole, side):
            for first in range(band, min(band + 64, bottom), side):
                transpose(matrix, first * width + column, width, matrix, column * width + first, width)
    for column in range(whole, right):
        for row in range(top, bottom):
            poke(matrix, column * width + row, peek(matrix, row * width + column))


@compiled
def sweep_outputs(
    formula: Formula, sources: Operand, targets: Operand, starts: Array, outputs: Array, weights: Array, out: Array
) -> None:
    """out = W'K, for W in CSR form with a row per source. Each kernel value serves all the outputs that use it."""
    scratch = new_scratch(targets)
    tile = scratch.tile
    step = lanes(tile, PANEL)
    totals, everyone = aligned(out.shape[0] * step, tile), np.empty(sources.rows, np.int64)
    for s in range(sources.rows):
        everyone[s] = s
    for first in range(0, targets.rows, step):
        stop = min(first + step, targets.rows)
        open_panel(targets, first, stop, scratch)
        for at in range(0, totals.size, step):
            store(totals, at, zeros(tile, PANEL))
        for s0 in range(0, sources.rows, TILE_ROWS):
            s1 = min(s0 + TILE_ROWS, sources.rows)
            fill_tile(formula, sources, everyone[s0:s1], targets, first, scratch)
            for s in range(s0, s1):
                values = load(tile, (s - s0) * step, PANEL)
                for k in range(peek(starts, s), peek(starts, s + 1)):
                    at = peek(outputs, k) * step
                    store(totals, at, fma(peek(weights, k), values, load(totals, at, PANEL)))
        for output in range(out.shape[0]):
            store(out, output * out.shape[1] + first, load(totals, output * step, PANEL))
        close_panel(targets, first, stop, scratch)
