"""Turns gradients that carry rounding errors into a float64 certificate, recomputing only those that could matter."""

import math

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.loops.kkt import kkt_violation, uncertain
from separatrix.engine.cpu.symmetry import WIDE_COST, own_sums
from separatrix.engine.problem import Variables

OVERFLOW = "The kernel values overflow. Scale the columns, or lower gamma, degree or C."


def violation_of(v: Variables, extremes: Floats, widening: float = 0.0) -> float:
    violation = kkt_violation(v, widening, extremes)
    if math.isnan(violation):
        raise ValueError(OVERFLOW)
    return violation


def _expansion_at(index: Ints, v: Variables, row: Ints, gram: Gram) -> tuple[Floats, Floats]:
    """In float64, with error bounds."""
    evaluator, others = gram.evaluator, v.coef != 0
    inside = others[index]
    own = index[inside]
    # Most uncertain rows are support vectors, and their values with each other need computing only once.
    halves = evaluator.has_float32 and evaluator.cost > WIDE_COST and own.size >= 256 and not gram.repeats
    if not halves:
        return gram.sums(row[index], row[others], v.coef[others], np.float64)
    values, bound = np.empty((2, index.size))
    # The first one is taken the plain way too, as the rest leave their own part out of the bound.
    direct = ~inside | (index == own[0])
    values[direct], bound[direct] = gram.sums(row[index[direct]], row[others], v.coef[others], np.float64)
    others[own] = False
    values[inside], rest = gram.sums(row[own], row[others], v.coef[others], np.float64)
    values[inside] += own_sums(gram, row[own], v.coef[own])
    bound[~direct] = np.maximum(rest[1:], bound[index == own[0]])
    return values, bound


def refine(v: Variables, extremes: Floats, base: Floats, row: Ints, gram: Gram, negligible: float) -> None:
    """Recompute gradients in float64 until no error bound above ``negligible`` can reach the certificate.

    ``extremes`` must be current, and ``base`` is each -G when every coefficient is zero. A recomputed -G's error is
    then how far another float64 computation could put it. That matters only for enormous multipliers or kernel values.
    """
    noise = np.zeros(base.size)
    while (index := uncertain(v, extremes, negligible)).size:
        values, bound = _expansion_at(index, v, row, gram)
        v.neg_gradient[index], v.error[index] = base[index] - values, 0.0
        if not gram.evaluator.keeps_w:  # Its w is exact.
            noise[index] = gram.evaluator.typical_share * bound
        violation_of(v, extremes)
    v.error[:] += noise


def relative_gap(squared_norm: float, objective: float, gap: float, shortfall: float) -> float:
    """(primal - dual) / the larger of them, from the results of `objective_and_gap`.

    A hard margin has no slack to pay for a shortfall, so its primal point is w stretched to meet every constraint.
    """
    if shortfall >= 1:
        return 1.0
    if shortfall > 0:
        gap = squared_norm / 2 / (1 - shortfall) ** 2 + objective
    return max(gap, 0.0) / max(abs(objective), abs(gap - objective), 1e-300)
