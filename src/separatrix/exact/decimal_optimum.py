"""The optimum under a kernel whose values are not fractions. The same method finds it, in long decimals."""

import decimal
import itertools
import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from separatrix.exact.active_set import Dual, ascend
from separatrix.exact.decimal_space import CONTEXT, DecimalSpace
from separatrix.exact.logarithm import to_decimal
from separatrix.exact.margin_problem import DecimalProblem
from separatrix.exact.optimum import Fractions, Optimum, Overlap, coincidence
from separatrix.exact.space import Point
from separatrix.kernels.symbolic import Atom, Poly

# The multipliers and b keep more places than f(x), so that a row on the margin gets exactly 1 when f is rounded.
PLACES, VALUE_PLACES = 50, 40
CHECKED_PLACES = 12
STEPS_PER_ROW = 50


@dataclass(frozen=True)
class DecimalOptimum(Optimum):
    """Its fractions stand for decimals. The feature space has infinitely many dimensions, so ``w`` lists nothing."""

    problem: DecimalProblem

    def value_at(self, point: Point) -> Fraction:
        return round(self._output_at(point) + self.b, VALUE_PLACES)

    def _output_at(self, point: Point) -> Fraction:
        points, beta = self.problem.points, self.beta
        return sum((beta[i] * self.problem.kernel_at(points[i], point) for i in self.support), Fraction(0))

    @cached_property
    def _unrounded(self) -> Fractions:
        return tuple(map(self._output_at, self.problem.points))

    @cached_property
    def w_squared(self) -> Fraction:
        return round(sum(map(Fraction.__mul__, self.beta, self._unrounded), Fraction(0)), VALUE_PLACES)

    @cached_property
    def decision(self) -> Poly:
        bumps = (Atom("exp", argument=self.problem.exponent_around(point)) for point in self.problem.points)
        terms = Poly.sum([*map(Poly.__mul__, map(Poly.atom, bumps), self.beta), Poly.constant(self.b)]).terms
        return Poly.of((monomial, round(coefficient, VALUE_PLACES)) for monomial, coefficient in terms)

    @cached_property
    def conditions(self) -> dict[str, bool]:
        """The conditions to CHECKED_PLACES, with f computed afresh from the multipliers and left unrounded."""
        C, allowed = self.problem.C, Fraction(1, 10**CHECKED_PLACES)
        scores = [sign * (output + self.b) for sign, output in zip(self.problem.signs, self._unrounded, strict=True)]
        rows = list(zip(self.alpha, scores, strict=True))
        return super().conditions | {
            "balanced": abs(sum(self.beta, Fraction(0))) <= allowed,
            "feasible": all(score >= 1 - allowed or alpha == C for alpha, score in rows),
            "complementary": all(score <= 1 + allowed or alpha == 0 for alpha, score in rows),
            "no_gap": abs(self.primal - self.dual) <= allowed,
        }

    @cached_property
    def other_alpha(self) -> Fractions | None:
        """Distinct points have independent images, so only copies of one point can trade their multipliers."""
        problem, alpha = self.problem, self.alpha
        for i, j in itertools.permutations(self.on_margin, 2):
            moved = alpha[i] if problem.C is None else min(alpha[i], problem.C - alpha[j])
            if moved and problem.points[i] == problem.points[j]:
                return tuple(own + moved * ((row == j) - (row == i)) for row, own in enumerate(alpha))
        return None


def tolerance_of(optimum: Optimum) -> Fraction:
    """The share by which two of its numbers may differ and be the same: none, unless they stand for decimals."""
    return Fraction(not optimum.problem.is_exact, 100**CHECKED_PLACES)


def find_decimal_optimum(problem: DecimalProblem) -> DecimalOptimum | Overlap:
    """The checked optimum. A hard margin exists unless one point has both labels."""
    if problem.C is None and (overlap := coincidence(problem)):
        return overlap
    rows, C = range(len(problem.points)), problem.C
    with decimal.localcontext(CONTEXT):
        space = DecimalSpace(np.array([[to_decimal(problem.similarity(i, j)) for j in rows] for i in rows]))
        dual = Dual.of_margin(problem.signs, math.inf if C is None else to_decimal(C))
        beta, ray = ascend(space, dual, np.full(len(rows), Decimal(0)), STEPS_PER_ROW * len(rows))
        residuals = space.residuals(beta, dual.target)[0]
    low, high = (
        round(Fraction(b), PLACES) for b in (max(residuals[beta < dual.upper]), min(residuals[beta > dual.lower]))
    )
    b, limit = (low + high) / 2, None if C is None else round(C, PLACES)
    alpha = (round(abs(Fraction(value)), PLACES) for value in beta)
    values = (round(sign - Fraction(r) + b, VALUE_PLACES) for sign, r in zip(problem.signs, residuals, strict=True))
    optimum = DecimalOptimum(
        problem,
        alpha=tuple(C if C and own == limit else own for own in alpha),
        b_interval=(b, b) if round(high - low, VALUE_PLACES) <= 0 else (low, high),
        outputs=tuple(value - b for value in values),
    )
    is_too_faint = max(optimum.alpha) < Fraction(1, 10**CHECKED_PLACES)  # Any such multipliers would pass the check.
    if ray is not None or is_too_faint or not all(optimum.conditions.values()):
        raise ValueError(
            f"Decimals of {CONTEXT.prec} digits cannot settle this problem: the kernel hardly tells some rows apart, "
            "or C is extreme. Use a larger gamma or a moderate C."
        )
    return optimum
