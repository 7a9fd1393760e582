"""Each kind of SVM, as the one problem that the engine solves."""

import math

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.engine.problem import Dual
from separatrix.engine.segments import Segments

_SLIVER = 1e-12


@np.errstate(over="ignore")
def bounds(C: float, weight: Floats) -> Floats:
    """C times each weight. A product past float64's range is no bound, and a row of no weight stays out even then."""
    return float(C) * weight if math.inf > C else np.where(weight > 0, np.inf, 0.0)


def soft_margin(row: Ints, sign: Floats, upper: Floats, problems: Segments | None = None) -> Dual:
    """Minimise |w|²/2 + sum(upper * hinge loss). With ``upper`` infinite, it is the hard margin."""
    zeros, one_group = np.zeros(row.size), np.zeros(row.size, np.int64)
    return Dual(row, one_group, sign, zeros - 1, upper, start=zeros, problems=problems or Segments.of(row.size))


def nearest_points(row: Ints, sign: Floats) -> Dual:
    """Minimise the squared distance between a weighted mean of each class. The positive rows must come first."""
    group, start = (sign < 0).astype(np.int64), np.zeros(row.size)
    start[[0, -1]] = 1.0
    return Dual(row, group, sign, np.zeros(row.size), np.full(row.size, np.inf), start, Segments.of(row.size))


def fixed_sums(
    row: Ints, sign: Floats, upper: Floats, totals: Floats, earlier: Floats | None, problems: Segments | None = None
) -> Dual:
    """Minimise |w|²/2 while the multipliers of each sign add up to the problem's total. The positive rows come first.

    With two signs it is the ν-classifier; with one, the one-class SVM.
    """
    start, problems = np.zeros(row.size), problems or Segments.of(row.size)
    dual = Dual(row, (sign < 0).astype(np.int64), sign, np.zeros(row.size), upper, start, problems)
    total, groups = problems.spread(totals), dual.groups()
    # The first rows take it all. A rounding's worth left over would make one free, and that would set the intercept.
    left, sliver = total - groups.sum_before(upper), _SLIVER * total
    np.copyto(start, left, where=left > sliver)
    np.copyto(start, upper, where=left + sliver >= upper)
    if earlier is not None:
        for span in filter(lambda span: earlier[span].any(), problems.slices()):
            start[span] = _near(earlier[span], dual.group[span], upper[span], total[span.start])
    return dual


def _twice(values: Array) -> Array:
    return np.concatenate([values, values])


def _both_sides(row: Ints, upper: Floats, earlier: Floats | None) -> tuple[Ints, Floats, Floats, Floats | None]:
    """Each row twice: once to raise the function to its target, and once to lower it."""
    sign = np.array([1.0, -1.0]).repeat(row.size)
    start = None if earlier is None else np.maximum(sign * _twice(earlier), 0.0)
    return _twice(row), sign, _twice(upper), start


def fixed_tube(row: Ints, target: Floats, upper: Floats, epsilon: float, earlier: Floats | None) -> Dual:
    """Minimise |w|²/2 + sum(upper * distance outside a tube of half-width ``epsilon``)."""
    row, sign, upper, earlier = _both_sides(row, upper, earlier)
    dual = soft_margin(row, sign, upper)._replace(linear=epsilon - sign * _twice(target), repeats=True)
    return dual if earlier is None else dual._replace(start=balanced(earlier, sign, upper))


@np.errstate(over="ignore")
def free_tube(row: Ints, target: Floats, upper: Floats, nu: float, earlier: Floats | None) -> Dual:
    """The same with the half-width as a variable, which costs nu * sum(upper)."""
    if math.isinf(total := nu * upper.sum() / 2):
        raise ValueError("C times the weights overflows float64. Lower C, or scale the weights down.")
    row, sign, upper, earlier = _both_sides(row, upper, earlier)
    return fixed_sums(row, sign, upper, np.array([total]), earlier)._replace(
        linear=-sign * _twice(target), repeats=True
    )


def _near(earlier: Floats, group: Ints, upper: Floats, total: float) -> Floats:
    """A start for one problem of `fixed_sums`, from its earlier multipliers."""
    alpha = _on_scale(earlier, upper, total * (group[-1] + 1))
    return np.concatenate(
        [_adding_up(alpha[group == each], upper[group == each], total) for each in range(group[-1] + 1)]
    )


def _on_scale(alpha: Floats, upper: Floats, total: float) -> Floats:
    """Multipliers in unknown units, scaled so that those that shared a bound still do, or else to the total."""
    share = np.divide(alpha, upper, out=np.zeros(alpha.size), where=upper > 0)
    bounded = share >= share.max() * (1 - _SLIVER)
    if np.count_nonzero(bounded) > 2 and share.any():
        return np.where(bounded, upper, share / share.max() * upper)
    return np.asarray(np.minimum(alpha / alpha.sum() * total, upper))


def _adding_up(alpha: Floats, upper: Floats, total: float) -> Floats:
    """``alpha`` brought to the total, by filling the fullest multipliers or emptying the emptiest."""
    missing, order = total - alpha.sum(), (-alpha).argsort(kind="stable")
    order, goal = (order, upper) if missing > 0 else (order[::-1], np.zeros(alpha.size))
    room, alpha = np.abs(goal - alpha)[order], alpha.copy()
    settled = int(room.cumsum().searchsorted(abs(missing) + _SLIVER * total, side="right"))
    alpha[order[:settled]] = goal[order[:settled]]
    if settled < order.size and abs(rest := total - alpha.sum()) > _SLIVER * total:
        alpha[order[settled]] = min(max(alpha[order[settled]] + rest, 0.0), upper[order[settled]])
    return alpha


def balanced(alpha: Floats, sign: Floats, upper: Floats) -> Floats:
    """A feasible start near ``alpha``: within the bounds, and with the heavier class's excess removed."""
    alpha = np.minimum(alpha, upper)
    excess = float(sign @ alpha)
    if abs(excess) > 1e-14 * alpha.sum():
        # Emptying a few multipliers disturbs less than scaling all of them off their bounds.
        heavy = np.flatnonzero((sign * excess > 0) & (alpha > 0))
        heavy = heavy[np.argsort(alpha[heavy], kind="stable")]
        alpha[heavy] = np.clip(np.cumsum(alpha[heavy]) - abs(excess), 0.0, alpha[heavy])
    return alpha
