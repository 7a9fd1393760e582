"""The one judge of a solution: its KKT violation and duality gap, in float64, over every variable.

A descent leaves each -G with a bound on its rounding error (docs/engine.md derives it). Most variables rest at a bound,
so far from violating that even the whole error could not matter. Only the others are computed again, in float64.
"""

import math

import numpy as np

from separatrix._types import Array, Bools, Floats, Ints
from separatrix.engine import costs
from separatrix.engine.backend import Gram
from separatrix.engine.problem import CONVERGED, ROUNDOFF, UNBOUNDED, Dual, Limits, Solutions, Variables
from separatrix.engine.segments import Segments

NEGLIGIBLE = 0.02  # Of tol. A smaller error bound is added to the violation instead of being recomputed.
POLISHED = 1e-12  # Of a problem's scale: the violation that a polished solution aims at.
_NOISE_SHARE = 0.01  # Of a worst-case bound, whose hundred or so roundings never all point one way.


class KernelOverflow(ValueError):
    def __init__(self, message: str = "The kernel values overflow. Scale the columns, or lower gamma, degree or C."):
        super().__init__(message)


def noise_share(degree: int = 1) -> float:
    """`Traits.noise_share`. A power multiplies each rounding of its argument, rather than adding more."""
    return min(_NOISE_SHARE * max(2 * degree - 1, 1), 0.5)


def extremes(v: Variables, groups: Segments, slack: Floats | None = None) -> tuple[Floats, Floats]:
    """For each group, the largest -G among variables that can rise, and the smallest among those that can fall.

    The KKT conditions say that the first is no larger than the second. ``slack`` first moves each -G outwards.
    """
    high, low = (v.neg_gradient,) * 2 if slack is None else (v.neg_gradient + slack, v.neg_gradient - slack)
    top = groups.max(np.where(v.coef < v.upper, high, -np.inf))
    return top, groups.min(np.where(v.coef > v.lower, low, np.inf))


def kkt_violation(v: Variables, groups: Segments, slack: Floats | None = None) -> Floats:
    """For each problem, how far its worst group is from the KKT conditions."""
    if np.count_nonzero(np.isfinite(v.neg_gradient)) < v.coef.size:
        raise KernelOverflow
    spans = np.subtract(*extremes(v, groups, slack))
    return np.asarray(np.maximum(np.maximum(spans[::2], spans[1::2]) if v.group[-1] else spans, 0.0))


def _uncertain(v: Variables, groups: Segments, top: Floats, bottom: Floats) -> Bools:
    """The variables whose error bounds cannot keep them out of the violation, the biases or the duality gap."""
    low = groups.spread(np.where(top > -np.inf, np.minimum(top, bottom), bottom))
    high = groups.spread(np.where(bottom < np.inf, np.maximum(top, bottom), top))
    # Written so that a bound of NaN is uncertain.
    could_rise, could_fall = ~(v.neg_gradient + v.error < low), ~(v.neg_gradient - v.error > high)
    return np.asarray((could_rise & (v.coef < v.upper)) | (could_fall & (v.coef > v.lower)))


def _refine(dual: Dual, v: Variables, groups: Segments, gram: Gram, negligible: Floats) -> None:
    """Recompute -G in float64, until no error bound above ``negligible`` can reach the certificate.

    The error that is left is how far another float64 computation could differ. It matters only for enormous
    multipliers or kernel values.
    """
    if v.error.item(v.error.argmax()) <= negligible.item(negligible.argmin()):
        return
    suspect = ~(v.error <= dual.problems.spread(negligible))
    while (
        np.count_nonzero(suspect) and (at := (suspect & _uncertain(v, groups, *extremes(v, groups))).nonzero()[0]).size
    ):
        values, bound = gram.expansion(dual, v.coef, at, np.float64)
        v.neg_gradient[at] = -dual.sign[at] * dual.linear[at] - values
        v.error[at], suspect[at] = gram.traits.noise_share * bound, False


def _without_drift(dual: Dual, v: Variables, squares: Floats, negligible: Floats) -> Floats:
    """Take out the rounding drift in each problem's sum of coefficients. Returns how far the rest could move f.

    With any drift, w depends on where the centre of the features is, and a fitted model takes its own.
    """
    problems = dual.problems
    reach, left = 2 * problems.max(squares[dual.row]), np.zeros(len(problems))
    at_most = np.abs(problems.sum(v.coef)) + problems.sizes * ROUNDOFF[np.float64] * problems.sum(np.abs(v.coef))
    for at in (at_most * reach > negligible).nonzero()[0].tolist():
        coef = v.coef[span := slice(problems.starts[at], problems.stops[at])]
        drift = math.fsum(coef[coef != 0].tolist())
        if abs(drift) * reach[at] > negligible[at]:
            _, lower, upper, _, error, _ = v.take(span)
            if (roomy := (np.minimum(coef - lower, upper - coef) > 2 * abs(drift)).nonzero()[0]).size:
                coef[roomy[np.abs(coef[roomy]).argmin()]] -= drift  # The smallest has the finest digits.
                error[:] = UNBOUNDED
            left[at] = abs(math.fsum(coef[coef != 0].tolist())) * reach[at]
    return left


def _biases(v: Variables, groups: Segments) -> Floats:
    """For each group, the mean -G of its free variables, or else the midpoint of its interval, or its finite end."""
    is_free = v.free.astype(np.float64)
    count = groups.sum(is_free)
    means: Floats = groups.sum(v.neg_gradient * is_free) / count
    if np.count_nonzero(count) == count.size:
        return means
    top, bottom = extremes(v, groups)
    has_top, has_bottom = top > -np.inf, bottom < np.inf
    ends = np.where(has_top, top, 0.0) + np.where(has_bottom, bottom, 0.0)
    return np.where(count, means, np.where(has_top & has_bottom, ends / 2, ends))


def _relative_gap(v: Variables, problems: Segments, bias: Floats, squared_norm: Floats, objective: Floats) -> Floats:
    """(primal - dual) / the larger of them. The difference is each variable's excess -G times its room to follow it.

    A hard margin has no slack to pay for a shortfall, so its primal point is w stretched to meet every constraint.
    """
    excess = v.neg_gradient - bias
    room = np.where(excess > 0, v.upper, v.lower) - v.coef
    if not np.count_nonzero(is_unlimited := np.isinf(room)):
        return _share_of_larger(problems.sum(room * excess), objective)
    shortfall = problems.max(np.abs(excess) * is_unlimited)
    stretched = squared_norm / 2 / (1 - shortfall) ** 2 + objective
    gap = np.where(shortfall > 0, stretched, problems.sum(np.where(is_unlimited, 0.0, room * excess)))
    return np.where(shortfall < 1, _share_of_larger(gap, objective), 1.0)


def _share_of_larger(gap: Floats, objective: Floats) -> Floats:
    return np.asarray(np.maximum(gap, 0.0) / (np.maximum(np.abs(objective), np.abs(gap - objective)) + 1e-300))


def _relevant(dual: Dual, v: Variables, groups: Segments) -> Ints | None:
    """The variables that could add to a certificate; None if leaving out the rest would save little.

    One at zero adds nothing if its -G is surely on its own side of every free variable's.
    """
    if v.coef.size < costs.SIFTED_VARIABLES or 3 * np.count_nonzero(is_support := v.coef != 0) > v.coef.size:
        return None
    support = is_support.nonzero()[0]
    free = support[v.take(support).free]
    if not (pieces := groups.among(free)).sizes.all():
        return None
    low, high = pieces.min(v.neg_gradient[free] - v.error[free]), pieces.max(v.neg_gradient[free] + v.error[free])
    middle, reach = groups.spread(low / 2 + high / 2), groups.spread(high / 2 - low / 2)
    relevant = (is_support | ~(dual.sign * (middle - v.neg_gradient) > reach + v.error)).nonzero()[0]
    return relevant if 2 * relevant.size < is_support.size else None


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def certify(
    dual: Dual, v: Variables, gram: Gram, limits: Limits, negligible: Floats, failure: Array, steps: Ints
) -> Solutions:
    """The present state, with its certificates. ``failure`` is the verdict if one is above tol."""
    drift = None
    if limits.certify and gram.is_balanced and gram.squares is not None:
        drift = _without_drift(dual, v, gram.squares, np.minimum(negligible, NEGLIGIBLE * limits.tol))
    whole, everyone, groups = dual, v, dual.groups()
    if (relevant := _relevant(dual, v, groups)) is not None:
        dual, v = dual.over(relevant, dual.problems.among(relevant)), v.take(relevant)
        groups = dual.groups()
    problems = dual.problems
    if limits.certify:
        _refine(dual, v, groups, gram, negligible)
    violation = kkt_violation(v, groups, v.error if limits.certify else None)
    violation = np.fmin(violation if drift is None else violation + drift, np.inf)  # NaN becomes infinity.
    bias, at_zero = _biases(v, groups), dual.neg_gradient_at_zero()
    expansion = at_zero - v.neg_gradient
    squared_norm = problems.sum(v.coef * expansion)
    objective = 0.5 * squared_norm - problems.sum(v.coef * at_zero)
    gap = _relative_gap(v, problems, groups.spread(bias), squared_norm, objective)
    if relevant is not None:
        everyone.neg_gradient[relevant], everyone.error[relevant] = v.neg_gradient, v.error
        expansion = whole.neg_gradient_at_zero() - everyone.neg_gradient
    return Solutions(
        coef=everyone.coef,
        expansion=expansion,
        error=everyone.error,
        bias=bias.reshape(len(problems), -1),
        squared_norm=squared_norm,
        objective=objective,
        steps=steps,
        violation=violation,
        gap=gap if gram.traits.definite else np.full(gap.size, np.nan),
        stop=np.where(violation <= limits.tol, CONVERGED, failure),
        problems=whole.problems,
        directions={},
    )
