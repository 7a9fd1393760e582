"""Sequential minimal optimisation on a working set: move the best pair of variables, again and again."""

import numpy as np

from separatrix._compiled import borrowing, compiled
from separatrix._types import Array
from separatrix._vectors import (
    fma,
    lanes,
    larger,
    largest,
    load,
    peek,
    poke,
    store,
    tag_of,
    tagged,
    zeros,
)
from separatrix.engine.cpu.loops.kernel_rows import BARRED, KernelRows, RowSource, compute_rows, pick
from separatrix.engine.cpu.loops.operands import aligned
from separatrix.engine.problem import Variables

_PATIENCE = 2e9  # Multiply-adds spent on kernel rows in one call, during which Ctrl-C waits.


@borrowing
def _mark(part: Variables, k: int, can_rise: Array, can_fall: Array, width: int) -> None:
    at, coef = peek(part.group, k) * width + k, peek(part.coef, k)
    poke(can_rise, at, 0.0 if coef < peek(part.upper, k) else BARRED)
    poke(can_fall, at, 0.0 if coef > peek(part.lower, k) else BARRED)


@borrowing
def _move_pair(part: Variables, i: int, j: int, wanted: float) -> float:
    """Raise i and lower j by as much of ``wanted`` as their bounds allow. Returns how much that was."""
    high, low = peek(part.coef, i), peek(part.coef, j)
    room_up, room_down = peek(part.upper, i) - high, low - peek(part.lower, j)
    step: float = min(wanted, min(room_up, room_down))
    # A variable a few roundings short of its bound would count as free, and so skew the intercept.
    reach = step + 4e-16 * (step + abs(high) + abs(low))
    poke(part.coef, i, peek(part.upper, i) if reach >= room_up else high + step)
    poke(part.coef, j, peek(part.lower, j) if reach >= room_down else low - step)
    return step


@compiled
def smo_steps(
    kernel_rows: KernelRows, row_source: RowSource, part: Variables, goal: float, limit: int, roundoff: float
) -> tuple[int, bool]:
    """Improve ``part`` in place. Returns the steps taken, and whether its violation fell to ``goal``.

    The first of a pair has the largest -G; the second is the one that then gains the most (Fan, Chen and Lin,
    2005). Groups take turns. It also returns early after computing so many kernel rows that Ctrl-C would have to wait.
    """
    kernel, size = kernel_rows.values, part.coef.size
    step, groups = lanes(kernel, 2), part.group[size - 1] + 1
    width = (size + step - 1) // step * step
    neg_gradient, diagonal, score = aligned(width, kernel), aligned(width, kernel), aligned(width, kernel)
    can_rise, can_fall = aligned(groups * width, kernel), aligned(groups * width, kernel)
    for k in range(groups * width):
        can_rise[k] = can_fall[k] = BARRED
    for k in range(size, width):
        neg_gradient[k] = diagonal[k] = 0.0
    # Only differences of gradients matter. Measured from a typical one, in units of the goal, float32 holds them well.
    origins, tops = np.empty(groups), aligned(groups, kernel)
    for group in range(groups):
        origins[group], tops[group] = -np.inf, 0.0
    scale = 0.0
    for k in range(size):
        scale = max(scale, abs(kernel_rows.diagonal[k]))
        _mark(part, k, can_rise, can_fall, width)
        origins[part.group[k]] = max(
            origins[part.group[k]], part.neg_gradient[k] if part.coef[k] < part.upper[k] else -np.inf
        )
    # Curvatures are compared in units of the largest kernel value, so that tiny ones cannot make a gain overflow.
    scale = scale if scale > 4 * np.finfo(kernel.dtype).tiny else 1e-30
    per_scale = 1 / scale
    for k in range(size):
        diagonal[k] = kernel_rows.diagonal[k] * per_scale
        if origins[part.group[k]] == -np.inf:
            origins[part.group[k]] = part.neg_gradient[k]
        neg_gradient[k] = (part.neg_gradient[k] - origins[part.group[k]]) * (1 / goal)
    # Duplicate rows have zero curvature; the floor sends their step to the edge of the box.
    flattest = scale * roundoff
    # Steps between free variables zigzag less if they go past the pair's own minimum, as in over-relaxation.
    overshoot = 1.0 if size <= 16 else 1.0 + 0.55 * size / (size + 150)

    steps = settled = group = row_i = row_j = needed = 0
    change = effort = 0.0
    while settled < groups:
        masks, last_top = group * width, peek(tops, group)
        best = zeros(kernel, 2) + 2 * BARRED
        for k in range(0, width, step):
            moved = load(neg_gradient, k, 2)
            if change:
                moved = fma(change, load(kernel, row_j + k, 2) - load(kernel, row_i + k, 2), moved)
                store(neg_gradient, k, moved)
            # A tag overwrites the last digits, so it goes on the small difference from the last winner.
            best = larger(tagged(moved - last_top + load(can_rise, masks + k, 2), k), best)
        change = 0.0
        if steps == limit or effort > _PATIENCE:
            break
        i = j = needed = tag_of(largest(best))
        top, can_move = peek(neg_gradient, min(i, size - 1)), largest(best) > BARRED / 2 and i < size
        row_i = peek(kernel_rows.start, i) if can_move else 0  # Otherwise a padding lane may have won.
        if can_move and row_i >= 0:
            poke(tops, group, top)
            best, widest, own = zeros(kernel, 2), zeros(kernel, 2), peek(diagonal, i)
            for k in range(0, width, step):
                gap = larger(top - load(neg_gradient, k, 2) + load(can_fall, masks + k, 2), 0.0)
                curvature = fma(-2 * per_scale, load(kernel, row_i + k, 2), load(diagonal, k, 2) + own)
                widest = larger(gap, widest)
                best = larger(tagged(gap * gap / larger(curvature, roundoff), k), best)
            j = needed = tag_of(largest(best))
            can_move = largest(widest) > 1 and j < size  # After an overflow, a tag may be any number.
            can_move = can_move and peek(can_fall, masks + j) == 0 and peek(neg_gradient, j) < top
        row_j = peek(kernel_rows.start, needed) if can_move else 0
        if can_move and row_j < 0:
            if peek(kernel_rows.cache.start, needed) >= 0:
                pick(kernel_rows, needed)
            else:
                sunk = zeros(kernel, 2) + BARRED
                for k in range(0, width, step):
                    sunk = larger(load(can_fall, masks + k, 2) - load(neg_gradient, k, 2), sunk)
                middle = (top - largest(sunk)) / 2
                for k in range(0, width, step):
                    excess = load(neg_gradient, k, 2) - middle
                    rising, falling = load(can_rise, masks + k, 2) + excess, load(can_fall, masks + k, 2) - excess
                    store(score, k, larger(rising, falling))
                compute_rows(row_source, kernel_rows, needed, score)
                effort += row_source.batch * row_source.rows.values.size
                effort = np.inf if kernel_rows.filled[0] >= row_source.allowance else effort
            continue
        if can_move:
            own_terms = np.float64(peek(kernel, row_i + i)) + peek(kernel, row_j + j)
            along_pair = max(own_terms - 2.0 * peek(kernel, row_i + j), flattest)
            stride = overshoot if peek(can_fall, masks + i) + peek(can_rise, masks + j) == 0 else 1.0
            change = _move_pair(part, i, j, stride * (top - peek(neg_gradient, j)) * goal / along_pair) / goal
            _mark(part, i, can_rise, can_fall, width)
            _mark(part, j, can_rise, can_fall, width)
            steps, settled = steps + 1, 0
        else:
            settled += 1
        group = group + 1 if group + 1 < groups else 0
    for k in range(size):
        part.neg_gradient[k] = neg_gradient[k] * goal + origins[part.group[k]]
    return steps, settled == groups
