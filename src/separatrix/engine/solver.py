"""Solves a `Dual`: descends in the fastest precision that works, certifies in float64, and resumes if that fails."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from separatrix._types import Floats
from separatrix.engine.certificate import OVERFLOW, refine, relative_gap, violation_of
from separatrix.engine.cpu.descent import Descent
from separatrix.engine.cpu.evaluator import Precision
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.linear import Features
from separatrix.engine.cpu.loops.kkt import objective_and_gap
from separatrix.engine.problem import Certificate, Dual, Solution, Stop, Variables

_HEADROOM = 0.8  # Descending a little past tol spares most second certificates.
NEGLIGIBLE = 0.02  # Of tol. Smaller error bounds are added to the violation instead of being recomputed.
POLISHED = 1e-12
_TINY = 3e6  # Multiply-adds in the whole matrix. Float32 would save less than its certificate costs.
WIDE_GAP = 10.0  # Times tol.
_FEW = 300  # Variables. So few gain nothing from a head start, or from sharing repeated rows.


class Limits(NamedTuple):
    tol: float
    max_steps: int | None = None  # By default ten million, or a thousand for each variable if that is more.
    shrinking: bool = True
    polish: bool = False  # Go on past ``tol``, to nearly all the digits that float64 holds.
    allow_float32: bool = True
    certify: bool = True  # If False, float32's errors stay in the result, and its certificate is only an estimate.

    def step_budget(self, variables: int) -> int:
        return max(10**7, 1000 * variables) if self.max_steps is None else self.max_steps


def _starting_point(
    dual: Dual, base: Floats, gram: Gram, limits: Limits, precision: Precision, near: Solution | None
) -> Variables:
    v = dual.variables()
    if near is not None:
        v.neg_gradient[:] -= near.expansion
        v.error[:] = near.error
    elif isinstance(gram.evaluator, Features) and base.size > _FEW and base.any() and limits.max_steps is None:
        gram.evaluator.head_start(gram.data, dual.row, v, limits.tol, gram.watch)
    drop = -v.coef if near is None else near.coef - v.coef
    if (moved := drop.nonzero()[0]).size:
        values, error = gram.sums(dual.row, dual.row[moved], drop[moved], precision)
        v.neg_gradient[:] += values
        v.error[:] += error
    return v


def _go_further(descent: Descent, goal: float, precision: Precision, steps: int) -> None:
    """Descend for at most so many more steps, and keep the result only if it is better."""
    v, stepper = descent.v, descent.stepper
    violation, before = violation_of(v, descent.extremes), (v.coef.copy(), v.neg_gradient.copy())
    allowed, stepper.max_steps = stepper.max_steps, min(stepper.max_steps, stepper.steps + steps)
    if descent.run(goal, precision) != "converged" and violation_of(v, descent.extremes) > violation:
        v.coef[:], v.neg_gradient[:] = before
        violation_of(v, descent.extremes)
    stepper.max_steps = allowed


def _examine(descent: Descent, base: Floats, limits: Limits, negligible: float, stop: Stop) -> Solution:
    """The descent's present state, with its certificate. ``stop`` is the verdict if the violation is too large."""
    v, extremes, gram = descent.v, descent.extremes, descent.gram
    if stop in ("max_iter", "max_time"):  # A violation far above tol need not be known to a share of tol.
        negligible = max(negligible, NEGLIGIBLE * violation_of(v, extremes))
    drift = 0.0
    if limits.certify:
        drift = gram.evaluator.rebalance(gram.data, descent.row, v, NEGLIGIBLE * limits.tol)
        refine(v, extremes, base, descent.row, gram, negligible)
    bias = np.empty(len(extremes))
    squared_norm, objective, gap, shortfall = objective_and_gap(v, base, extremes, bias)
    gap = relative_gap(squared_norm, objective, gap, shortfall) if gram.evaluator.definite else math.nan
    violation = violation_of(v, np.empty_like(extremes), float(limits.certify)) + drift
    certificate = Certificate(violation, gap, "converged" if violation <= limits.tol else stop)
    return Solution(
        v.coef, bias, base - v.neg_gradient, v.error, squared_norm, objective, descent.stepper.steps, certificate
    )


class _Setbacks:
    """Decides what follows a certificate that found more violation than the descent had left."""

    def __init__(self, precision: Precision) -> None:
        self.precision, self._least, self._count = precision, math.inf, 0

    def allow_another_try(self, violation: float, *, is_stuck: bool) -> bool:
        """Corrected gradients usually finish in a few steps. A try that does not halve the violation is a setback."""
        self._count += is_stuck or violation > self._least / 2
        self._least = min(self._least, violation)
        if self._count and self.precision is np.float32:
            self.precision, self._least, self._count = np.float64, math.inf, 0
        return self._count < 3


def _first_precision(variables: int, scale: float, gram: Gram, limits: Limits) -> Precision:
    in_range = 1e-12 < scale < 1e12 and limits.tol > 1e-12 * scale
    is_allowed = gram.evaluator.has_float32 and in_range and limits.allow_float32 and not limits.polish
    return np.float32 if is_allowed and variables**2 * gram.evaluator.cost > _TINY else np.float64


def solve(dual: Dual, gram: Gram, limits: Limits, near: Solution | None = None) -> Solution:
    """``near`` is any solution over the same variables; it saves computing the gradients at ``dual.start`` afresh."""
    tol, base = limits.tol, -dual.sign * dual.linear
    scale = float(np.abs(base).max()) or float(dual.start.max())
    if base.size > _FEW and np.bincount(dual.row).max() > 1:
        gram = dataclasses.replace(gram, repeats=True)
    setbacks = _Setbacks(_first_precision(base.size, scale, gram, limits))
    v = _starting_point(dual, base, gram, limits, setbacks.precision, near)
    max_steps = limits.step_budget(base.size)
    descent = (gram.descent or Descent)(v, dual.row, gram, scale=scale, max_steps=max_steps, shrinking=limits.shrinking)
    negligible = min(NEGLIGIBLE * tol, POLISHED * scale if limits.polish else math.inf)
    minds_gap = limits.certify and not limits.polish and base.any()
    while True:
        precision = setbacks.precision
        stop = descent.run(tol * _HEADROOM, precision)
        patience = 2 * descent.stepper.steps + 100_000
        if stop == "converged" and limits.polish:
            _go_further(descent, POLISHED * scale, precision, patience)
            if gram.evaluator.keeps_w:  # Examining corrects the coefficients' drift, which spoils the last digits.
                _examine(descent, base, limits, negligible, stop)
                _go_further(descent, POLISHED * scale, precision, 10_000)
        solution = _examine(descent, base, limits, negligible, "precision" if stop == "converged" else stop)
        violation, gap = solution.certificate.violation, solution.certificate.gap
        if minds_gap and violation <= tol and gap > WIDE_GAP * tol / scale:
            # With a large C and few errors, even a small violation costs much of the objective.
            minds_gap = False
            _go_further(descent, violation * tol / scale / gap, precision, patience)
        elif solution.certificate.stop != "precision":
            return solution
        elif not setbacks.allow_another_try(violation, is_stuck=stop == "precision"):
            if not np.isfinite(gram.sample(dual.row)[1]).all():
                raise ValueError(OVERFLOW)
            return solution
