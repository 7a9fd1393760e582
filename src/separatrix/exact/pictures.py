"""Exact solutions rounded into the numbers that figures draw."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from separatrix._types import Floats
from separatrix.exact.bayes_result import BayesSolution, Factor
from separatrix.exact.margin import Addition, SVMSolution
from separatrix.exact.tallies import Bell, Tally
from separatrix.kernels.standard import Linear
from separatrix.naive_bayes.distribution import Distribution
from separatrix.naive_bayes.explanation import Evidence, Explanation
from separatrix.planes.feature_space import among_features, evaluated, projected
from separatrix.planes.plane import LARGEST, Plane, Window, chosen_columns, telling_pair, two_wide
from separatrix.tables.column import objects
from separatrix.tables.names import Key

MAX_DRAWN_MULTIPLIER = 10**13  # Figures add up kernel values in float64.


def solution_plane(solution: SVMSolution, columns: Sequence[Key] | None = None, like: Plane | None = None) -> Plane:
    """The original space. Columns that are not shown stay at their means. ``like`` lends its window."""
    problem, optimum = solution.problem, solution.optimum
    inputs, codes = _inputs(solution), (np.array(problem.signs) > 0).astype(np.int64)
    shown = telling_pair(inputs, codes) if columns is None else chosen_columns(columns, problem.columns, "the table")
    points = two_wide(inputs[:, shown])
    # Among more columns the picture is a slice at their means, in which a query could seem to be on the wrong side.
    asked = solution.asked.points if len(shown) == len(problem.columns) else ()
    queries = two_wide(np.array([_floats(point)[shown] for point in asked]).reshape(-1, len(shown)))
    window = like.window if like else Window.around(np.vstack([points, queries]))
    names = tuple(problem.columns[j] for j in shown)
    plane = Plane(
        names, points, codes, problem.classes, window, len(points), variables=problem.columns, queries=queries
    )
    plane = replace(plane, is_flat=isinstance(problem.kernel, Linear), is_exact=problem.is_exact)
    if optimum is None:
        return replace(plane, witness=_floats(solution.witness or ()))
    if not problem.is_exact and max(optimum.alpha) > MAX_DRAWN_MULTIPLIER:
        raise ValueError(
            "The multipliers are too large for a figure to keep any digits; use a larger gamma or a smaller C."
        )
    _floats([*optimum.totals, *(coefficient for _, coefficient in optimum.decision.terms)])  # Refuses huge ones.

    def f(at: Floats) -> Floats:
        rows = np.tile(inputs.mean(axis=0), (len(at), 1))
        rows[:, shown] = at[:, : len(shown)]
        if problem.is_exact:
            return evaluated(optimum.decision, rows)
        return problem.kernel(rows, inputs) @ _floats(optimum.beta) + float(optimum.b)

    return replace(
        plane.with_values(f),
        support=np.isin(np.arange(len(points)), optimum.support),
        has_margin=True,
        margin=optimum.margin if problem.is_exact else solution.margin,
        decision=optimum.decision if problem.is_exact else None,
        held=len(problem.columns) - len(shown),
    )


def solution_feature_plane(solution: SVMSolution) -> Plane:
    optimum, features = solution.optimum, solution.problem.features
    if not solution.is_exact:
        f = _floats(output + optimum.b for output in optimum.outputs) if optimum else None
        norm = math.sqrt(optimum.w_squared) if optimum else 0.0
        return projected(solution_plane(solution), solution.problem.kernel(_inputs(solution)), f, norm, math.inf)
    totals, b = (optimum.totals, optimum.b) if optimum else (None, Fraction(0))
    return among_features(solution_plane(solution), features, _inputs(solution), totals, b)


def addition_planes(addition: Addition, columns: Sequence[Key] | None = None) -> tuple[Plane, Plane]:
    """Before and after, over the same window."""
    after = solution_plane(addition.solution, columns)
    before = solution_plane(
        addition.before, [addition.before.problem.columns.index(str(n)) for n in after.names], after
    )
    return before, replace(after, new=np.arange(len(before.points), len(after.points)))


def explanation_of(solution: BayesSolution) -> Explanation:
    classes = range(len(solution.classes))
    evidence = [
        Evidence(factor.column, "", _shown(factor.value), np.array([_log_likelihood(factor, k) for k in classes]))
        for factor in solution.factors
    ]
    evidence += [Evidence(c, "", _shown(value), np.zeros(len(classes)), why) for c, value, why in solution.skipped]
    log_prior = np.array([_log(share.value) for share in solution.prior_shares])
    return Explanation(objects(solution.classes), log_prior, tuple(evidence))


def solution_distributions(solution: BayesSolution) -> list[Distribution]:
    """Each column's likelihoods, with the query's value marked."""
    asked = {factor.column: factor.value for factor in solution.factors}
    return [_distribution(part, solution.classes, asked.get(part.name)) for part in solution.parts]


def _distribution(part: Tally | Bell, labels: tuple[object, ...], asked: Fraction | None) -> Distribution:
    classes = range(len(labels))
    if isinstance(part, Bell):
        bells = [part.density(k, Fraction(0)) for k in classes]
        means, variances = _floats(bell.mean for bell in bells), _floats(bell.variance for bell in bells)
        return Distribution.normal(part.name, labels, means, variances, None if asked is None else _floats([asked])[0])
    shares = np.array([[float(part.share(k, v).value) for v in range(len(part.values))] for k in classes])
    values = objects(map(_shown, part.values))
    return Distribution(part.name, part.family, labels, values, shares, None if asked is None else _shown(asked))


def _log_likelihood(factor: Factor, k: int) -> float:
    if factor.densities:
        return float(factor.densities[k].log.approximate()) - math.log(math.tau) / 2
    return (factor.power or 1) * _log(factor.shares[k].value)


def _log(share: Fraction) -> float:
    return math.log(share.numerator) - math.log(share.denominator) if share else -math.inf


def _shown(value: object) -> object:
    """A fraction that was probably typed as a decimal is shown as one."""
    return float(value) if isinstance(value, Fraction) and 10**12 % value.denominator == 0 else value


def _inputs(solution: SVMSolution) -> Floats:
    return np.array([_floats(point) for point in solution.problem.points])


def _floats(values: Iterable[Fraction]) -> Floats:
    values = list(values)
    if any(abs(value) >= LARGEST for value in values):
        raise ValueError(f"Numbers beyond {LARGEST:g} are too large to draw; rescale the columns.")
    return np.array(values, np.float64)
