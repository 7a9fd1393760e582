"""A true hard margin: the widest separating boundary, or a witness that there is none.

The margin is half the distance between the classes' convex hulls. That nearest-points problem is always bounded, so it
gives the verdict; its solution, rescaled, then starts the ordinary dual with no upper bounds.
"""

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from separatrix._rows import take_rows
from separatrix._types import Floats, Ints, Matrix
from separatrix.engine.backend import Gram
from separatrix.engine.directions import directions_of, largest_by_column
from separatrix.engine.plan import steps_before_wolfe
from separatrix.engine.problem import Certificate, Dual, Limits, Solution, Solutions
from separatrix.engine.rows import centred, narrowed
from separatrix.engine.solver import solve, solve_all
from separatrix.kernels.forms import form_of
from separatrix.kernels.geometry import dense, is_sparse
from separatrix.svm.errors import NotSeparableError
from separatrix.svm.formulations import nearest_points, soft_margin
from separatrix.svm.pairing import Pair, Pairs
from separatrix.svm.training import Training

WITNESS_TOLERANCE = 1e-7  # Of the rows' radius in feature space. Kernel values hold squares, so 1e-8 is all rounding.
_TOUCHING = 1e-13  # The same for explicit features, whose means can be compared directly.
_UNLIKE, _GAMBLE_STEPS = 1e4, 1_500_000  # Columns so unlike in size get only so many steps before the next try.
_THIN = 1e6  # The square of the rows' radius over the margin.
_TRIAL_STEPS, _CLEAR, _MODERATE = 2000, 1e-9, 1e30  # For a try at the dual itself: steps, violation and kernel values.


class _Hulls(NamedTuple):
    nearest: Solution
    distance: float  # As a share of the radius.
    apart: bool  # Whether the plane between the nearest points is proved to separate the classes.


def _approach(pair: Pair, gram: Gram, limits: Limits, start: Floats | None = None) -> _Hulls:
    """Bring a point of each hull together, until a plane separates the classes or the points meet.

    With a ``start``, Wolfe's method goes first, from the rows that have a weight there.
    """
    explicit = gram.is_explicit
    radius2 = gram.largest(pair.row).item() or 1.0
    floor = (_TOUCHING if explicit else WITNESS_TOLERANCE) ** 2 * radius2
    dual, budget = nearest_points(pair.row, pair.sign), limits.step_budget(pair.row.size)
    dual = dual if start is None else dual._replace(start=start / start.max())
    nearest, distance2, steps = None, radius2, 0
    while True:
        is_far = start is None and distance2 > 1e-3 * radius2
        is_thin = start is not None and nearest is None
        stage = Limits(distance2 / 30, budget - steps, limits.shrinking, allow_float32=is_far, is_thin=is_thin)
        nearest = solve(dual, gram, stage, near=nearest)
        dual, steps = dual._replace(start=np.abs(nearest.coef)), steps + nearest.steps
        if explicit:
            distance2 = float(np.sum((nearest.coef @ gram.features()) ** 2))
        else:  # Rounding, in float32 above all, may hide a distance as large as its bound.
            distance2 = max(nearest.squared_norm, 0.0) + float(np.abs(nearest.coef) @ nearest.error)
        # Each class's least projection is within the violation of its mean's, and the means' differ by distance2,
        # less its rounding, which is also within the violation.
        apart = distance2 > max(5 * nearest.certificate.violation, floor)
        if apart or distance2 <= floor or nearest.certificate.stop != "converged":
            nearest = nearest._replace(steps=steps, squared_norm=distance2)
            return _Hulls(nearest, math.sqrt(distance2 / radius2), apart)


def _sharpened(hulls: _Hulls, sign: Floats, features: Matrix) -> _Hulls:
    """Least squares on the features themselves keeps the digits that their dot products lose."""
    coef = hulls.nearest.coef
    used = coef.nonzero()[0]
    if hulls.apart or not _TOUCHING < hulls.distance <= 10 * WITNESS_TOLERANCE or used.size * features.shape[1] > 1e6:
        return hulls
    system = np.vstack([dense(features[used]).T, sign[used] > 0, sign[used] < 0])
    goal, kept, best = np.r_[np.zeros(features.shape[1]), 1, -1], np.ones(used.size, bool), coef[used]
    while True:
        best[kept] += np.linalg.lstsq(system[:, kept], goal - system @ best)[0]
        if not (crossed := best * sign[used] < 0).any():
            break
        best[crossed], kept = 0.0, kept & ~crossed
    distance = float(np.linalg.norm(goal - system @ best))
    if distance >= hulls.distance:
        return hulls
    coef[used] = best
    return hulls._replace(distance=distance)


def _widest(pair: Pair, hulls: _Hulls, gram: Gram, limits: Limits) -> Solution:
    dual = soft_margin(pair.row, pair.sign, np.full(pair.row.size, np.inf))
    dual = dual._replace(start=np.abs(hulls.nearest.coef) * (2 / max(hulls.nearest.squared_norm, 1e-300)))
    budget = max(0, limits.step_budget(pair.row.size) - hulls.nearest.steps)
    solution = solve(dual, gram, limits._replace(max_steps=budget))
    return solution._replace(steps=solution.steps + hulls.nearest.steps)


def _means(pair: Pair, weights: Floats) -> Floats:
    """The weights with the classes' signs, and a sum of 1 in each class."""
    side = (pair.sign > 0).astype(np.int64)
    return np.asarray(pair.sign * weights / np.bincount(side, weights)[side])


def _distance(coef: Floats, features: Matrix) -> float:
    """Between two means in the features' own units, as a share of the radius."""
    radius2 = float((features * features).sum(axis=1).max())
    return math.sqrt(np.sum((coef @ features) ** 2) / (radius2 or 1.0))


def _meet(coef: Floats, features: Matrix) -> bool:
    """One sentinel can set the radius, so the means must also agree in each column, by the size of their own cells."""
    each_agrees = np.abs(coef @ features) <= 1000 * _TOUCHING * (np.abs(coef) @ abs(features))
    return bool(each_agrees.all()) and _distance(coef, features) <= _TOUCHING


def _twins(pair: Pair, coef: Floats, training: Training) -> Ints | None:
    """The heaviest row of each class, if the kernel has to take them for the same point."""
    rows = np.sort(pair.row[[coef.argmax(), coef.argmin()]])
    if form_of(training.kernel) is None:
        return None if np.ptp(training.gram.among(rows)) else rows
    both = take_rows(training.X, rows)
    return None if (both[[0]] != both[[1]]).sum() else rows


def _refuse_if_meeting(pair: Pair, hulls: _Hulls, training: Training, features: Matrix | None = None) -> None:
    names = f"classes {pair.labels[0]!r} and {pair.labels[1]!r}"
    if hulls.apart:
        return
    weights = np.abs(hulls.nearest.coef)
    coef, without_dust, certain = _means(pair, weights), _means(pair, weights * (weights > 10 * _TOUCHING)), True
    distance = hulls.distance if features is None else max(hulls.distance, _distance(coef, features))
    if features is not None and hulls.distance <= _TOUCHING and _meet(without_dust, features):
        coef, verdict = without_dust, f"No hard margin separates {names}: their convex hulls meet"
    elif features is None and (twins := _twins(pair, coef, training)) is not None:
        coef = pair.sign * np.isin(pair.row, twins)
        verdict = (
            f"No hard margin separates {names}: the kernel cannot tell the rows at positions {twins[0]} and {twins[1]} "
            "apart (counting from 0), and their labels differ"
        )
    elif distance <= WITNESS_TOLERANCE:
        certain = False
        verdict = (
            f"No hard margin that float64 can resolve separates {names}: their convex hulls are within "
            f"{WITNESS_TOLERANCE:g} of the data's radius of each other, too close to decide whether they touch"
        )
    else:
        training.diagnoses[pair.labels] = (
            f"The fit stopped ({hulls.nearest.certificate.stop}) before it could decide whether a hard margin "
            f"separates {names}, so its boundary is not to be trusted. Any margin is at most "
            f"{distance / 2:.1g} of the data's radius. Use a finite C."
        )
        return
    witness = np.bincount(pair.row, np.abs(coef), training.rows).astype(np.float64)
    raise NotSeparableError(f"{verdict}. Use a finite C, or another kernel.", witness, pair.labels, certain)


def _spreads(features: Matrix) -> Floats:
    spreads = largest_by_column(features)
    return np.where(spreads > 0, spreads, 1.0)


@np.errstate(over="ignore")
def _on_features(pair: Pair, training: Training) -> Solution:
    """Whether a plane exists does not depend on the columns' units, so it is decided with all columns of one size."""
    features, width = training.gram.features()[pair.row], training.gram.features().shape[1]
    used = np.unique(features.indices) if is_sparse(features) and features.nnz else np.arange(width)
    as_given = narrowed(features, used)[:, :-1] if is_sparse(features) else features
    features, shift = centred(as_given)
    shift = shift if training.gram.centre is None else shift - training.gram.centre[used]
    own_rows, spreads = pair._replace(row=np.arange(pair.row.size)), _spreads(features)

    def approach(divisors: Floats, limits: Limits) -> tuple[_Hulls, Gram]:
        scaled = features @ sparse.diags_array(1 / divisors) if is_sparse(features) else features / divisors
        gram = training.gram.over(scaled)
        return _approach(own_rows, gram, limits), gram

    verdict, even_gram = approach(spreads, training.limits)
    verdict = _sharpened(verdict, pair.sign, even_gram.features())
    _refuse_if_meeting(pair, verdict, training, as_given)
    # The multipliers grow as 1 / size², so at extreme sizes they would overflow on the way. A power of two is exact.
    size = 1.0 if 1e-30 < spreads.max() < 1e30 else 2.0 ** math.frexp(spreads.max())[1]
    # The widest margin does depend on the units. If they are too unlike for float64, each try halves their logarithms.
    for kept in (1.0, 0.5, 0.25, 0.125, 0.0):
        divisors, limits = spreads ** (1 - kept) * size**kept, training.limits
        steps, is_unlike = _GAMBLE_STEPS + 20 * verdict.nearest.steps, (spreads.max() / spreads.min()) ** kept > _UNLIKE
        if is_gamble := is_unlike and steps < limits.step_budget(pair.row.size):
            limits = limits._replace(max_steps=steps)
        failures = ("precision", "max_iter") if is_gamble else ("precision",)
        hulls, gram = approach(divisors, limits) if kept else (verdict, even_gram)
        if hulls.apart or not kept or hulls.nearest.certificate.stop not in ("converged", *failures):
            gram.is_balanced = True  # So that the certificate takes out any drift in the multipliers' sum.
            solution = _widest(own_rows, hulls, gram, limits)
            if solution.certificate.stop not in failures:
                break
    w = dense(directions_of(gram.features(), solution.coef[:, None]))[0] / divisors
    projection = features @ w
    if verdict.apart and not projection[pair.sign > 0].min() > projection[pair.sign < 0].max():
        w = verdict.nearest.coef @ even_gram.features() / spreads
    elif kept == 1 and np.isfinite(coef := solution.coef / size / size).all():
        # The expansion and the bias move to the centre that the fit's other problems use.
        bias, expansion = solution.bias - w @ shift, solution.expansion + w @ shift
        squared_norm, objective = solution.squared_norm / size / size, solution.objective / size / size
        return solution._replace(
            coef=coef, bias=bias, expansion=expansion, squared_norm=squared_norm, objective=objective
        )
    # The boundary is right, but the multipliers belong to other units, so they certify nothing here.
    projection = features @ w
    low, high = projection[pair.sign > 0].min(), projection[pair.sign < 0].max()
    stretch = 2 / (low - high) if low > high else 1.0
    w, bias = stretch * w, -stretch * (low + high) / 2
    stop = "precision" if solution.certificate.stop == "converged" else solution.certificate.stop
    return solution._replace(
        bias=np.array([bias - w @ shift]),
        expansion=stretch * projection + w @ shift,
        squared_norm=float(w @ w),
        certificate=Certificate(math.inf, math.nan, stop),
        direction=np.bincount(used, w, width).astype(np.float64),
    )


def _was_thin(pair: Pair, gram: Gram) -> bool:
    """Whether a warm start comes from a thin margin. A hard margin's multipliers add up to 1 / margin²."""
    if pair.earlier is None or np.unique(pair.sign[pair.earlier > 0]).size < 2:
        return False
    return bool(pair.earlier.sum() * gram.largest(pair.row).item() > _THIN)


def _on_kernel(pair: Pair, training: Training) -> Solution:
    """If SMO is slow to separate a few rows' classes, the fit switches to Wolfe's nearest-point method."""
    gram, limits, patience = training.gram, training.limits, steps_before_wolfe(pair.row.size)
    may_switch = patience < (budget := limits.step_budget(pair.row.size))
    is_thin, start, spent = may_switch and _was_thin(pair, gram), pair.earlier, 0
    if not is_thin:
        hulls = _approach(pair, gram, limits._replace(max_steps=min(patience, budget)))
        is_thin = may_switch and not hulls.apart and hulls.nearest.certificate.stop == "max_iter"
        start, spent = np.abs(hulls.nearest.coef), hulls.nearest.steps
    if is_thin:
        hulls = _approach(pair, gram, limits._replace(max_steps=budget - spent), start)
        if not hulls.nearest.steps:
            # The start holds all the digits there are. A polish would only stir the huge multipliers' rounding errors.
            limits = limits._replace(polish=False, allow_float32=False)
        hulls = hulls._replace(nearest=hulls.nearest._replace(steps=hulls.nearest.steps + spent))
    _refuse_if_meeting(pair, hulls, training)
    return _widest(pair, hulls, gram, limits)


def _careful(pair: Pair, training: Training) -> Solution:
    return _on_features(pair, training) if training.gram.is_explicit else _on_kernel(pair, training)


def _after_trial(pairs: Pairs, dual: Dual, largest: Floats, training: Training) -> Solutions:
    limits, rest = training.limits, copy.copy(training)
    steps = min(_TRIAL_STEPS, limits.step_budget(0) // 4)
    found = solve_all(dual, training.gram, limits._replace(max_steps=steps))
    is_wide = (found.stop == "converged") & (found.violation < _CLEAR) & (found.squared_norm < _THIN / largest)
    if limits.max_steps is not None:
        rest.limits = limits._replace(max_steps=limits.max_steps - int(found.steps.max()))
    lost = found.steps * ~is_wide
    found = pairs.redone(found, ~is_wide, lambda pair: _careful(pair, rest))
    return found._replace(steps=found.steps + lost)


def hard_margins(pairs: Pairs, training: Training) -> Solutions:
    """A tiny fit tries the dual itself first. A wide margin that is certified there needs no other verdict."""
    gram, limits = training.gram, training.limits
    if not gram.traits.definite:
        raise ValueError(
            "C=inf needs a positive semi-definite kernel, since a margin is a distance in its feature space. "
            "Use a finite C, or another kernel."
        )
    if gram.traits.is_tiny and limits.polish and pairs.earlier is None:
        dual = soft_margin(pairs.row, pairs.sign, np.full(pairs.row.size, np.inf), pairs.problems)
        largest = gram.largest(pairs.row, pairs.problems)
        if ((largest > 1 / _MODERATE) & (largest < _MODERATE)).all():
            return _after_trial(pairs, dual, largest, training)
    return Solutions.joined([_careful(pair, training) for pair in pairs.each()])
