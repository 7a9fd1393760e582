"""The optimum of a support vector problem with its proof, or the proof that there is none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from separatrix._types import Array
from separatrix.exact.active_set import Dual, Outcome, maximise
from separatrix.exact.margin_problem import MarginProblem
from separatrix.exact.space import Point, image_of
from separatrix.kernels.expansion import decision_function
from separatrix.kernels.symbolic import Poly, Surd

Fractions = tuple[Fraction, ...]


@dataclass(frozen=True)
class Optimum:
    problem: MarginProblem
    alpha: Fractions
    b_interval: tuple[Fraction, Fraction]  # Every intercept in it is optimal.
    outputs: Fractions  # w·φ(x) of each row.

    @property
    def b(self) -> Fraction:
        return sum(self.b_interval, Fraction(0)) / 2

    @cached_property
    def totals(self) -> Point:
        """Σ alpha·y·poly(x) for each feature: w without the roots of the weights."""
        return self.problem.combination(self.beta)

    @cached_property
    def w(self) -> tuple[Surd, ...]:
        return self.problem.with_roots(self.totals)

    @cached_property
    def w_squared(self) -> Fraction:
        return sum((part.square for part in self.w), Fraction(0))

    @cached_property
    def margin(self) -> Surd | None:
        """1/‖w‖; None if w = 0."""
        return Surd.root(1 / self.w_squared) if self.w_squared else None

    @cached_property
    def decision(self) -> Poly:
        """f(x) in the original columns."""
        return decision_function(self.problem.features, self.totals, self.b)

    def value_at(self, point: Point) -> Fraction:
        """f(x)."""
        return self.problem.inner(self.totals, image_of(point, self.problem.features)) + self.b

    @cached_property
    def scores(self) -> Fractions:
        """y·f(x) of each row."""
        b = self.b
        return tuple(sign * (output + b) for sign, output in zip(self.problem.signs, self.outputs, strict=True))

    @cached_property
    def slacks(self) -> Fractions:
        return tuple(max(1 - score, Fraction(0)) for score in self.scores)

    @property
    def support(self) -> tuple[int, ...]:
        return tuple(i for i, alpha in enumerate(self.alpha) if alpha)

    @property
    def on_margin(self) -> tuple[int, ...]:
        return tuple(i for i, score in enumerate(self.scores) if score == 1)

    @cached_property
    def primal(self) -> Fraction:
        return self.w_squared / 2 + (self.problem.C or 0) * sum(self.slacks)

    @cached_property
    def dual(self) -> Fraction:
        return sum(self.alpha) - self.w_squared / 2

    @cached_property
    def conditions(self) -> dict[str, bool]:
        """Karush, Kuhn and Tucker's conditions, which together prove the optimum."""
        C, rows = self.problem.C, list(zip(self.alpha, self.scores, strict=True))
        return {
            "balanced": sum(self.beta) == 0,
            "bounded": all(alpha >= 0 and (C is None or alpha <= C) for alpha, _ in rows),
            "feasible": all(score >= 1 or alpha == C for alpha, score in rows),
            "complementary": all(score <= 1 or alpha == 0 for alpha, score in rows),
            "no_gap": self.primal == self.dual,
        }

    @cached_property
    def other_alpha(self) -> Fractions | None:
        """Other optimal multipliers, or None if these are the only ones.

        Two optima differ only on the margin, by a direction that changes neither w nor Σ alpha·y. Rewarding each
        multiplier for leaving its bound gives a problem that is unbounded exactly if such a direction exists.
        """
        rows, signs, C = self.on_margin, self.problem.signs, self.problem.C
        way = [signs[i] if self.alpha[i] == 0 else -signs[i] if self.alpha[i] == C else 0 for i in rows]
        if not any(way):
            return None  # The solver keeps its free rows affinely independent.
        dual = Dual.of(way, [0 if w > 0 else -math.inf for w in way], [0 if w < 0 else math.inf for w in way])
        ray = maximise(self.problem.space.take(rows), dual).ray
        if ray is None:
            return None
        change = {i: signs[i] * d for i, d in zip(rows, ray, strict=True) if d}
        ends = {i: Fraction(0) if d < 0 else C for i, d in change.items()}
        step = min((end - self.alpha[i]) / change[i] for i, end in ends.items() if end is not None)
        return tuple(alpha + step * change.get(i, 0) for i, alpha in enumerate(self.alpha))

    @cached_property
    def beta(self) -> Fractions:
        """alpha·y of each row."""
        return tuple(sign * alpha for sign, alpha in zip(self.problem.signs, self.alpha, strict=True))


@dataclass(frozen=True)
class Overlap:
    """Weights under which the two classes have the same mean in feature space, so that nothing can separate them."""

    problem: MarginProblem
    weights: Fractions

    def rows(self, sign: int) -> list[int]:
        return [i for i, weight in enumerate(self.weights) if weight and self.problem.signs[i] == sign]

    def mean(self, sign: int) -> tuple[Surd, ...]:
        own = [weight * (s == sign) for weight, s in zip(self.weights, self.problem.signs, strict=True)]
        return self.problem.with_roots(self.problem.combination(own))

    @property
    def holds(self) -> bool:
        sums = [sum(self.weights[i] for i in self.rows(sign)) for sign in (-1, 1)]
        return min(self.weights) >= 0 and sums == [1, 1] and self.mean(-1) == self.mean(1)


def find_optimum(problem: MarginProblem) -> Optimum | Overlap:
    """The proven optimum, or for a hard margin that does not exist, the overlap that forbids it."""
    if problem.C is None and (overlap := coincidence(problem)):
        return overlap
    everything = range(len(problem.points))
    dual, (beta, ray) = _solve(problem, everything, problem.C)
    if ray is not None:
        return _overlap(problem, everything, ray)
    residuals, denominator = problem.space.residuals(beta, dual.target)
    low, high = max(residuals[beta < dual.upper]), min(residuals[beta > dual.lower])
    optimum = Optimum(
        problem,
        alpha=tuple(Fraction(abs(value)) for value in beta),
        b_interval=(Fraction(low, denominator), Fraction(high, denominator)),
        outputs=tuple(sign - Fraction(r, denominator) for sign, r in zip(problem.signs, residuals, strict=True)),
    )
    _require(all(optimum.conditions.values()))
    return optimum


def find_overlap(problem: MarginProblem, rows: Sequence[int]) -> Overlap | None:
    """An overlap among some of the rows, if they have one."""
    ray = _solve(problem, rows, None)[1].ray
    return None if ray is None else _overlap(problem, rows, ray)


def _solve(problem: MarginProblem, rows: Sequence[int], C: Fraction | None) -> tuple[Dual, Outcome]:
    dual = Dual.of_margin([problem.signs[i] for i in rows], C or math.inf)
    return dual, maximise(problem.space.take(rows), dual)


def coincidence(problem: MarginProblem) -> Overlap | None:
    """The plainest overlap: two rows with different labels that are the same point, or else have the same image."""
    pair = problem.clash or (problem.first_clash(map(tuple, problem.space.whole)) if problem.is_exact else None)
    return pair and Overlap(problem, tuple(Fraction(row in pair) for row in range(len(problem.points))))


def _overlap(problem: MarginProblem, rows: Sequence[int], ray: Array) -> Overlap:
    half = Fraction(abs(ray).sum(), 2)
    weights = {i: abs(d) / half for i, d in zip(rows, ray, strict=True)}
    overlap = Overlap(problem, tuple(weights.get(i, Fraction(0)) for i in range(len(problem.points))))
    _require(overlap.holds)
    return overlap


def _require(proven: bool) -> None:
    if not proven:
        raise ArithmeticError("The exact solver's answer failed its own proof. This is a bug; please report the data.")
