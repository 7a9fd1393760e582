"""Kernel values between a few dozen sources and one panel of targets, in a tile that stays in the L1 cache.

A tile has a row per source and a lane per target. It is filled with a geometry (products or distances), which a
scalar formula then turns into kernel values. A value depends only on its two rows, never on the rest of the tile.
"""

from typing import Any, NamedTuple

import numpy as np

from separatrix._compiled import borrowing, inlined
from separatrix._types import Array, Ints
from separatrix._vectors import (
    HAS_INTEGER_PRODUCTS,
    REGISTER_BYTES,
    exp2,
    fma,
    from_integer,
    integer_fma,
    lanes,
    load,
    magnitude,
    minus_square,
    peek,
    poke,
    store,
    where_less,
    zeros,
)
from separatrix.engine.cpu.loops.operands import PANEL, STRIP, Operand, aligned

TILE_ROWS = 48
# So much of a strip fits in L1 beside the tile. Summing such runs apart also bounds the rounding error by their length.
COLUMNS_AT_ONCE = 128 if STRIP * REGISTER_BYTES <= 64 else 96

# Distances come out negated. For a integer product, the bits of each value hold two or four 16-bit integers.
PRODUCT, SQUARED_DISTANCE, L1_DISTANCE, INTEGER_PRODUCT = range(4)
EXPONENTIAL, POWER, TANH = range(3)  # 2^t, t^degree and tanh(t ln(2) / 2).


class Formula(NamedTuple):
    """k(x, z) = shape(factor * geometry(x, z) + offset(x) + offset(z))."""

    geometry: int
    shape: int
    degree: int
    factor: float = 1.0  # For dense rows only.


class Scratch(NamedTuple):
    """One thread's scratch space."""

    tile: Array
    target_offsets: Array
    panel: Array  # Wide sparse targets, spread out: a kernel row of zeros, then a row for each column that they use.
    place_of: Array  # Where each column's kernel row starts in ``panel``.


@borrowing
def _is_spread_on_the_fly(targets: Operand) -> bool:
    return targets.starts.size > 0 and targets.panels.size == 0


@inlined
def new_scratch(targets: Operand) -> Scratch:
    like = targets.values
    step = lanes(like, PANEL)
    used = width = 0
    if _is_spread_on_the_fly(targets):
        width = targets.width
        for first in range(0, targets.rows, step):
            used = max(used, targets.starts[min(first + step, targets.rows)] - targets.starts[first])
    panel = aligned((min(used, width) + 1) * step, like)
    tile, target_offsets, place_of = aligned(TILE_ROWS * step, like), aligned(step, like), np.empty(width, np.int64)
    store(panel, 0, zeros(like, PANEL))
    store(target_offsets, 0, zeros(like, PANEL))
    for at in range(0, tile.size, step):
        store(tile, at, zeros(like, PANEL))
    for column in range(width):
        place_of[column] = 0
    return Scratch(tile, target_offsets, panel, place_of)


@borrowing
def open_panel(targets: Operand, first: int, stop: int, scratch: Scratch) -> None:
    """Get ready for the targets from ``first`` to ``stop``, at most a panel of them."""
    panel, place_of, starts = scratch.panel, scratch.place_of, targets.starts
    step = lanes(panel, PANEL)
    for t in range(first, stop):
        poke(scratch.target_offsets, t - first, peek(targets.offsets, t))
    if _is_spread_on_the_fly(targets):
        end = step
        for t in range(first, stop):
            for k in range(starts[t], starts[t + 1]):
                column = peek(targets.columns, k)
                if peek(place_of, column) == 0:
                    poke(place_of, column, end)
                    store(panel, end, zeros(panel, PANEL))
                    end += step
                poke(panel, peek(place_of, column) + t - first, peek(targets.values, k))


@borrowing
def close_panel(targets: Operand, first: int, stop: int, scratch: Scratch) -> None:
    if _is_spread_on_the_fly(targets):
        for k in range(targets.starts[first], targets.starts[stop]):
            poke(scratch.place_of, peek(targets.columns, k), 0)


@borrowing
def _extend(geometry: int, so_far: Any, source: float, target: Any) -> Any:
    if geometry == PRODUCT:
        return fma(source, target, so_far)
    if geometry == SQUARED_DISTANCE:
        return minus_square(so_far, target - source)
    if HAS_INTEGER_PRODUCTS and geometry == INTEGER_PRODUCT:
        return integer_fma(source, target, so_far)
    return so_far - magnitude(target - source)


@borrowing
def _settle(tile: Array, at: int, run: Any, factor: float, is_first: bool, offsets: Any) -> None:
    store(tile, at, fma(run, factor, offsets if is_first else load(tile, at, STRIP)))


@borrowing
def _dense_geometry(
    geometry: Any, factor: float, sources: Operand, chosen: Ints, targets: Operand, first: int, scratch: Scratch
) -> None:
    X, Z, tile, offsets, width = sources.values, targets.values, scratch.tile, sources.offsets, sources.width
    step, strip, last = lanes(tile, PANEL), lanes(tile, STRIP), chosen.size - 1
    for lane in range(0, min(step, targets.rows - first), strip):
        base = load(scratch.target_offsets, lane, STRIP)
        for k0 in range(0, width, COLUMNS_AT_ONCE):
            for r in range(0, last + 1, 6):
                s0, s1, s2 = peek(chosen, r), peek(chosen, min(r + 1, last)), peek(chosen, min(r + 2, last))
                s3, s4 = peek(chosen, min(r + 3, last)), peek(chosen, min(r + 4, last))
                s5 = peek(chosen, min(r + 5, last))
                a0 = a1 = a2 = a3 = a4 = a5 = zeros(tile, STRIP)
                for k in range(k0, min(k0 + COLUMNS_AT_ONCE, width)):
                    z = load(Z, (first + lane) * width + k * strip, STRIP)
                    a0 = _extend(geometry, a0, peek(X, s0 * width + k), z)
                    a1 = _extend(geometry, a1, peek(X, s1 * width + k), z)
                    a2 = _extend(geometry, a2, peek(X, s2 * width + k), z)
                    a3 = _extend(geometry, a3, peek(X, s3 * width + k), z)
                    a4 = _extend(geometry, a4, peek(X, s4 * width + k), z)
                    a5 = _extend(geometry, a5, peek(X, s5 * width + k), z)
                if geometry == INTEGER_PRODUCT:
                    a0, a1, a2 = from_integer(a0), from_integer(a1), from_integer(a2)
                    a3, a4, a5 = from_integer(a3), from_integer(a4), from_integer(a5)
                at = r * step + lane
                _settle(tile, at, a0, factor, k0 == 0, base + peek(offsets, s0))
                _settle(tile, at + step, a1, factor, k0 == 0, base + peek(offsets, s1))
                _settle(tile, at + 2 * step, a2, factor, k0 == 0, base + peek(offsets, s2))
                _settle(tile, at + 3 * step, a3, factor, k0 == 0, base + peek(offsets, s3))
                _settle(tile, at + 4 * step, a4, factor, k0 == 0, base + peek(offsets, s4))
                _settle(tile, at + 5 * step, a5, factor, k0 == 0, base + peek(offsets, s5))


@borrowing
def _sparse_products(sources: Operand, chosen: Ints, targets: Operand, first: int, scratch: Scratch) -> None:
    tile, starts, columns = scratch.tile, sources.starts, sources.columns
    for r in range(chosen.size):
        s = peek(chosen, r)
        sums = zeros(tile, PANEL)
        if targets.panels.size:
            for k in range(peek(starts, s), peek(starts, s + 1)):
                across = load(targets.panels, first * targets.width + peek(columns, k) * lanes(tile, PANEL), PANEL)
                sums = fma(peek(sources.values, k), across, sums)
        else:
            for k in range(peek(starts, s), peek(starts, s + 1)):
                across = load(scratch.panel, peek(scratch.place_of, peek(columns, k)), PANEL)
                sums = fma(peek(sources.values, k), across, sums)
        store(tile, r * lanes(tile, PANEL), sums + (load(scratch.target_offsets, 0, PANEL) + peek(sources.offsets, s)))


@borrowing
def _apply_shape(formula: Formula, tile: Array, rows: int, used: int) -> None:
    step, part = lanes(tile, PANEL), lanes(tile, 4)
    for lane in range(0, used, part):
        if formula.shape == EXPONENTIAL:
            for at in range(lane, rows * step, step):
                store(tile, at, exp2(load(tile, at, 4)))
        elif formula.shape == POWER:
            for at in range(lane, rows * step, step):
                square, power, remaining = load(tile, at, 4), zeros(tile, 4) + 1.0, formula.degree
                while remaining:
                    if remaining & 1:
                        power = power * square
                    square, remaining = square * square, remaining >> 1
                store(tile, at, power)
        else:
            for at in range(lane, rows * step, step):
                argument = load(tile, at, 4)
                decay = exp2(0.0 - magnitude(argument))
                store(tile, at, where_less(argument, 0.0, decay - 1.0, 1.0 - decay) / (1.0 + decay))


@borrowing
def fill_tile(formula: Formula, sources: Operand, chosen: Ints, targets: Operand, first: int, scratch: Scratch) -> None:
    """Kernel values between up to `TILE_ROWS` chosen sources and the open panel. Lanes past the targets hold junk."""
    # A constant geometry gives each call its own loop, free of branches.
    if sources.starts.size:
        _sparse_products(sources, chosen, targets, first, scratch)
    elif formula.geometry == PRODUCT:
        _dense_geometry(np.int64(PRODUCT), formula.factor, sources, chosen, targets, first, scratch)
    elif formula.geometry == SQUARED_DISTANCE:
        _dense_geometry(np.int64(SQUARED_DISTANCE), formula.factor, sources, chosen, targets, first, scratch)
    elif formula.geometry == INTEGER_PRODUCT:
        _dense_geometry(np.int64(INTEGER_PRODUCT), formula.factor, sources, chosen, targets, first, scratch)
    else:
        _dense_geometry(np.int64(L1_DISTANCE), formula.factor, sources, chosen, targets, first, scratch)
    _apply_shape(formula, scratch.tile, chosen.size, min(lanes(scratch.tile, PANEL), targets.rows - first))
