"""Loops for the linear kernel, which keep w and never form a kernel value."""

from typing import NamedTuple

import numpy as np

from separatrix._compiled import borrowing, compiled
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import (
    fma,
    lanes,
    load,
    load_like,
    peek,
    poke,
    prefetch,
    product_error,
    total,
    zeros,
)
from separatrix.engine.problem import Variables


class FeatureRows(NamedTuple):
    """Dense rows, one after another and measured from ``centre``; or sparse rows in CSR form."""

    values: Floats
    starts: Ints  # Empty for dense rows.
    columns: Array
    centre: Floats
    width: int


@borrowing
def dot_row(rows: FeatureRows, row: int, w: Floats) -> float:
    product = 0.0
    if rows.starts.size:
        start, stop, other = peek(rows.starts, row), peek(rows.starts, row + 1), 0.0
        for k in range(start, stop - 1, 2):  # Two sums, so that no addition waits for the last.
            product += peek(rows.values, k) * peek(w, peek(rows.columns, k))
            other += peek(rows.values, k + 1) * peek(w, peek(rows.columns, k + 1))
        if (stop - start) % 2:
            product += peek(rows.values, stop - 1) * peek(w, peek(rows.columns, stop - 1))
        return product + other
    at, step = row * rows.width, lanes(w, 2)
    vectorised, sums = rows.width // step * step, zeros(w, 2)
    for k in range(0, vectorised, step):
        sums = fma(load_like(rows.values, at + k, sums) - load(rows.centre, k, 2), load(w, k, 2), sums)
    for k in range(vectorised, rows.width):
        product += (peek(rows.values, at + k) - peek(rows.centre, k)) * peek(w, k)
    return product + float(total(sums))


@borrowing
def add_row(rows: FeatureRows, row: int, weight: float, w: Floats) -> None:
    if rows.starts.size:
        for k in range(peek(rows.starts, row), peek(rows.starts, row + 1)):
            column = peek(rows.columns, k)
            poke(w, column, peek(w, column) + weight * peek(rows.values, k))
    else:
        for k in range(rows.width):
            poke(w, k, peek(w, k) + weight * (peek(rows.values, row * rows.width + k) - peek(rows.centre, k)))


@borrowing
def prefetch_row(rows: FeatureRows, row: int) -> None:
    """Start reading a row from memory. The processor cannot foresee rows that come in random order."""
    is_sparse = rows.starts.size > 0
    start = peek(rows.starts, row) if is_sparse else row * rows.width
    for k in range(start, min(peek(rows.starts, row + 1) if is_sparse else start + rows.width, start + 256), 8):
        prefetch(rows.values, k)
        if is_sparse:
            prefetch(rows.columns, k)


@borrowing
def _exact_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and what the rounding lost."""
    rounded = a + b
    taken = rounded - a
    return rounded, (a - (rounded - taken)) + (b - taken)


@borrowing
def _add_term(w: Floats, lost: Floats, column: int, weight: float, cell: float, centre: float) -> None:
    value, in_shift = _exact_sum(cell, -centre)
    after, in_sum = _exact_sum(peek(w, column), weight * value)
    poke(lost, column, peek(lost, column) + (in_sum + product_error(weight, value) + weight * in_shift))
    poke(w, column, after)


@compiled
def add_rows(rows: FeatureRows, index: Ints, weights: Floats, w: Floats) -> None:
    """Add weighted rows to w. Two classes' sums nearly cancel, so every rounding error is caught and added back."""
    lost = np.zeros(w.size)
    for s in range(index.size):
        if rows.starts.size:
            for k in range(rows.starts[index[s]], rows.starts[index[s] + 1]):
                _add_term(w, lost, peek(rows.columns, k), peek(weights, s), peek(rows.values, k), 0.0)
        else:
            start, weight = index[s] * rows.width, weights[s]
            for k in range(rows.width):
                _add_term(w, lost, k, weight, peek(rows.values, start + k), peek(rows.centre, k))
    for column in range(w.size):
        w[column] += lost[column]


@compiled
def project(rows: FeatureRows, index: Ints, w: Floats, values: Floats) -> None:
    """Add each row's product with w to ``values``."""
    for t in range(index.size):
        values[t] += dot_row(rows, index[t], w)


@compiled
def project_each(rows: FeatureRows, row: Ints, stops: Ints, weights: Floats, at: Ints) -> Floats:
    """The values of `Gram.expansion` through each problem's w. Its variables end at ``stops``."""
    values, w, done = np.empty(at.size), np.empty(rows.width), 0
    index, own = np.empty(row.size, np.int64), np.empty(row.size)
    for problem in range(stops.size):
        if done == at.size or at[done] >= stops[problem]:
            continue
        count = 0
        for k in range(stops[problem - 1] if problem else 0, stops[problem]):
            index[count], own[count] = row[k], weights[k]
            count += weights[k] != 0
        for column in range(w.size):
            w[column] = 0.0
        add_rows(rows, index[:count], own[:count], w)
        while done < at.size and at[done] < stops[problem]:
            values[done], done = dot_row(rows, row[at[done]], w), done + 1
    return values


class Coordinates(NamedTuple):
    """The state of `coordinate_passes`."""

    row: Ints
    squares: Floats  # Of each variable's row.
    order: Ints  # The active variables come first.
    w: Floats
    bias: Floats  # Per group: the multiplier of its equality constraint.
    drift: Floats  # Per group: how far that constraint is from holding.
    stiffness: float  # The penalty on the drift's square.


@compiled
def coordinate_passes(
    rows: FeatureRows, v: Variables, state: Coordinates, active: int, worst: float, goal: float, visits: int, seed: int
) -> tuple[int, float, int]:
    """Dual coordinate descent (Hsieh et al., 2008), with an augmented Lagrangian keeping the intercept free.

    ``v.neg_gradient`` holds -G at w = 0, and stays so. A variable pressed against its bound harder than the ``worst``
    violation of the last pass drops out. Returns the active count, that violation, and the visits made.
    """
    order, made = state.order, 0
    random = np.uint64(seed)
    while made < visits and worst > goal and active:
        pressed, worst, position = worst, 0.0, 0
        for slot in range(active - 1):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = slot + np.int64((random >> np.uint64(32)) * np.uint64(active - slot) >> np.uint64(32))
            order[slot], order[other] = order[other], order[slot]
        made += active
        while position < active:
            k = peek(order, position)
            group, coef, lower, upper = peek(v.group, k), peek(v.coef, k), peek(v.lower, k), peek(v.upper, k)
            bias = peek(state.bias, group) + state.stiffness * peek(state.drift, group)
            excess = peek(v.neg_gradient, k) - dot_row(rows, peek(state.row, k), state.w) - bias
            if coef == (upper if excess > 0 else lower):
                if abs(excess) > pressed:
                    active -= 1
                    order[position], order[active] = order[active], k
                    continue
            else:
                worst = max(worst, abs(excess))
                moved = min(max(coef + excess / (peek(state.squares, k) + state.stiffness), lower), upper)
                add_row(rows, peek(state.row, k), moved - coef, state.w)
                poke(state.drift, group, peek(state.drift, group) + moved - coef)
                poke(v.coef, k, moved)
            position += 1
        for group in range(state.bias.size):
            state.bias[group] += state.stiffness * state.drift[group]
            worst = max(worst, abs(state.stiffness * state.drift[group]))
    return active, worst, made
