"""Turns pulls that carry rounding errors into a float64 certificate, recomputing only those that could matter."""

import math

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.cpu.conditions import doubtful, measure
from separatrix.engine.evaluator import UNBOUNDED
from separatrix.engine.gram import Gram
from separatrix.engine.problem import Variables

_TYPICAL_SHARE = 0.01  # Of a worst-case bound, whose hundred or so roundings never all point one way.
OVERFLOW = "The kernel values overflow. Scale the columns, or lower gamma, degree or C."


def violation_of(v: Variables, ends: Floats, doubt: float = 0.0) -> float:
    violation = measure(v, doubt, ends)
    if math.isnan(violation):
        raise ValueError(OVERFLOW)
    return violation


def settle_doubts(v: Variables, ends: Floats, base: Floats, row: Ints, gram: Gram, negligible: float) -> float:
    """Recompute pulls in float64 until no error above ``negligible`` can reach the certificate.

    ``ends`` must be current, and ``base`` is each pull when every coefficient is zero. Returns how far another float64
    computation could put the violation from this one. That matters only for enormous multipliers or kernel values.
    """
    noise = 0.0
    while (index := doubtful(v, ends, negligible)).size:
        support = v.coef.nonzero()[0]
        values, bound = gram.sums(row[index], row[support], v.coef[support], np.float64)
        v.pull[index], v.error[index] = base[index] - values, 0.0
        noise = max(noise, _TYPICAL_SHARE * float(bound.max(initial=0.0, where=bound < UNBOUNDED / 1e50)))
        violation_of(v, ends)
    return noise


def relative_gap(squared_norm: float, objective: float, gap: float, shortfall: float) -> float:
    """(primal - dual) / the larger of them, from the results of `appraise`.

    A hard margin has no slack to pay for a shortfall, so its primal point is w stretched to meet every constraint.
    """
    if shortfall >= 1:
        return 1.0
    if shortfall > 0:
        gap = squared_norm / 2 / (1 - shortfall) ** 2 + objective
    return max(gap, 0.0) / max(abs(objective), abs(gap - objective), 1e-300)
