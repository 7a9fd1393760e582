"""Turns pulls that carry rounding errors into a float64 certificate, recomputing only those that could matter."""

import math

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.cpu.conditions import doubtful, measure
from separatrix.engine.gram import Gram
from separatrix.engine.problem import Variables
from separatrix.engine.symmetry import WIDE_COST, own_sums

OVERFLOW = "The kernel values overflow. Scale the columns, or lower gamma, degree or C."


def violation_of(v: Variables, ends: Floats, doubt: float = 0.0) -> float:
    violation = measure(v, doubt, ends)
    if math.isnan(violation):
        raise ValueError(OVERFLOW)
    return violation


def _expansion_at(index: Ints, v: Variables, row: Ints, gram: Gram) -> tuple[Floats, Floats]:
    """In float64, with error bounds."""
    evaluator, others = gram.evaluator, v.coef != 0
    inside = others[index]
    own = index[inside]
    # Most doubtful rows are support vectors, and their values with each other need computing only once.
    halves = evaluator.has_float32 and evaluator.cost > WIDE_COST and own.size >= 256 and not gram.repeats
    if not halves:
        return gram.sums(row[index], row[others], v.coef[others], np.float64)
    values, bound = np.empty((2, index.size))
    # The first one is taken the plain way too, as the rest leave their own part out of the bound.
    plain = ~inside | (index == own[0])
    values[plain], bound[plain] = gram.sums(row[index[plain]], row[others], v.coef[others], np.float64)
    others[own] = False
    values[inside], rest = gram.sums(row[own], row[others], v.coef[others], np.float64)
    values[inside] += own_sums(gram, row[own], v.coef[own])
    bound[~plain] = np.maximum(rest[1:], bound[index == own[0]])
    return values, bound


def settle_doubts(v: Variables, ends: Floats, base: Floats, row: Ints, gram: Gram, negligible: float) -> None:
    """Recompute pulls in float64 until no error bound above ``negligible`` can reach the certificate.

    ``ends`` must be current, and ``base`` is each pull when every coefficient is zero. A recomputed pull's error is
    then how far another float64 computation could put it. That matters only for enormous multipliers or kernel values.
    """
    noise = np.zeros(base.size)
    while (index := doubtful(v, ends, negligible)).size:
        values, bound = _expansion_at(index, v, row, gram)
        v.pull[index], v.error[index] = base[index] - values, 0.0
        if not gram.evaluator.keeps_w:  # Its w is exact.
            noise[index] = gram.evaluator.typical_share * bound
        violation_of(v, ends)
    v.error[:] += noise


def relative_gap(squared_norm: float, objective: float, gap: float, shortfall: float) -> float:
    """(primal - dual) / the larger of them, from the results of `appraise`.

    A hard margin has no slack to pay for a shortfall, so its primal point is w stretched to meet every constraint.
    """
    if shortfall >= 1:
        return 1.0
    if shortfall > 0:
        gap = squared_norm / 2 / (1 - shortfall) ** 2 + objective
    return max(gap, 0.0) / max(abs(objective), abs(gap - objective), 1e-300)
