"""A support vector machine solved exactly, and what more points would do to it."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from separatrix.exact.decimal_optimum import find_decimal_optimum, tolerance_of
from separatrix.exact.held_out import LeaveOneOut, Query, leave_each_out, require_few_refits
from separatrix.exact.inputs import Label
from separatrix.exact.margin_problem import DecimalProblem, MarginProblem, state_problem
from separatrix.exact.notebook import Displayed
from separatrix.exact.optimum import Fractions, Optimum, Overlap, coincidence, find_optimum, find_overlap
from separatrix.exact.space import Point
from separatrix.kernels.symbolic import Poly

# How many of the offending new points are tried alone against the other class, in search of a plain explanation.
PLAIN_OVERLAP_TRIES = 3

Effect = Literal["none", "margin", "cost", "midpoint", "moved", "inseparable", "still_inseparable"]
REASONS: dict[Effect, str] = {
    "none": "Every new point satisfies y·f(x) ≥ 1, so each takes the multiplier 0 and the old solution stands.",
    "margin": "A new point has y·f(x) < 1. The boundary stays where it was, and only the margin around it changes.",
    "cost": "A new point has y·f(x) < 1, but paying for its slack is cheaper than any change of w and b.",
    "midpoint": "Every new point satisfies y·f(x) ≥ 1, so the old solution is still optimal; but b was not unique, "
    "and its interval shrinks, which moves the midpoint.",
    "moved": "A new point has y·f(x) < 1, so the old solution is no longer optimal and the boundary moves.",
    "inseparable": "With the new points the convex hulls of the two classes meet, so no boundary separates them.",
    "still_inseparable": "The classes were not separable before, and more points cannot make them so.",
}


class Asked(NamedTuple):
    """What the worked solution answers besides the boundary."""

    points: tuple[Point, ...] = ()
    leave_one_out: bool = False


@dataclass(frozen=True, repr=False)
class SVMSolution(Displayed):
    """The result of ``exact.svm``. Where a hard margin does not exist, all but ``witness`` are None.

    Under an RBF or Laplacian kernel ``is_exact`` is false, the numbers are floats and ``w`` is None.
    """

    problem: MarginProblem
    optimum: Optimum | None
    overlap: Overlap | None
    asked: Asked = field(default_factory=Asked)

    @property
    def is_exact(self) -> bool:
        return self.problem.is_exact

    @property
    def separable(self) -> bool:
        """Whether some boundary in feature space has every row on its own side, whatever C is."""
        return self.overlap is None

    @property
    def witness(self) -> Fractions | None:
        """One weight per row, summing to 1 in each class, under which the classes' means in feature space agree."""
        return self.overlap.weights if self.overlap else None

    @property
    def classes(self) -> tuple[Label, Label]:
        """The negative label, then the positive."""
        return self.problem.classes

    @property
    def w(self) -> tuple[Any, ...] | None:
        """One weight per feature: a Fraction, or a SymPy surd."""
        return tuple(map(self.problem.reported, self.optimum.w)) if self.optimum and self.is_exact else None

    @property
    def b(self) -> Fraction | float | None:
        return self.problem.reported(self.optimum.b) if self.optimum else None

    @property
    def alpha(self) -> tuple[Fraction | float, ...] | None:
        """One multiplier per row."""
        return tuple(map(self.problem.reported, self.optimum.alpha)) if self.optimum else None

    @property
    def unique(self) -> bool | None:
        """Whether no other multipliers are optimal."""
        return self.optimum.other_alpha is None if self.optimum else None

    @property
    def support(self) -> tuple[int, ...] | None:
        """The rows with a positive multiplier."""
        return self.optimum.support if self.optimum else None

    @property
    def on_margin(self) -> tuple[int, ...] | None:
        """The rows with y·f(x) = 1."""
        return self.optimum.on_margin if self.optimum else None

    @property
    def margin(self) -> Any:
        """1/‖w‖ in SymPy, which is infinite if w = 0."""
        import sympy

        if self.optimum is None:
            return None
        if not self.is_exact:
            return float(self.optimum.margin or math.inf)
        return self.optimum.margin.to_sympy() if self.optimum.margin else sympy.oo

    @property
    def boundary(self) -> Any:
        """f(x) = 0 as a SymPy equation in the original columns, in lowest terms. None if f is constant."""
        import sympy

        if self.optimum is None or self.optimum.decision.is_constant:
            return None
        if not self.is_exact:
            return sympy.Eq(
                self.optimum.decision.to_sympy(self.problem.columns, lambda c: sympy.Float(float(c))), 0, evaluate=False
            )
        left, right = lowest_terms(self.optimum.decision)
        return sympy.Eq(left.to_sympy(self.problem.columns), sympy.Rational(right), evaluate=False)

    @property
    def misclassified(self) -> tuple[int, ...] | None:
        """The rows with y·f(x) < 0. A soft margin may have some even if the classes are separable."""
        return tuple(i for i, score in enumerate(self.optimum.scores) if score < 0) if self.optimum else None

    @cached_property
    def hard_margin_cost(self) -> Fraction | None:
        """A C from which on the solution is the hard margin, namely that one's largest multiplier."""
        try:
            hard = _find(replace(self.problem, C=None))
        except ValueError:  # Decimals can be too few for the hard margin, though they serve for the soft one.
            return None
        return max(hard.alpha) if isinstance(hard, Optimum) else None

    @cached_property
    def queries(self) -> tuple[Query, ...]:
        """Each point of the query, with its ``value``, ``prediction`` and ``distance``. Empty with no solution."""
        optimum = self.optimum
        return tuple(Query(optimum, point, optimum.value_at(point)) for point in self.asked.points) if optimum else ()

    @cached_property
    def leave_one_out(self) -> LeaveOneOut | None:
        """The ``error`` of classifying each row by all the others, its ``bound`` and the rows that are ``mistakes``.

        >>> svm([[0], [1], [3], [7]], [0, 0, 1, 1]).leave_one_out
        LeaveOneOut(error=1/4, bound=1/2, mistakes=(2,))
        """
        return leave_each_out(self.optimum, _find) if self.optimum else None

    def add(self, X: Any, y: Any) -> "Addition":
        """Whether more rows move the boundary, why, and the solution with them.

        >>> svm([[0], [4]], [0, 1]).add([[2]], [1]).solution.boundary
        Eq(x1, 1)
        """
        problem = self.problem.extended(X, y)
        new = range(len(self.problem.points), len(problem.points))
        zeros = (Fraction(0),) * len(new)
        old = self.optimum
        if old is None:
            assert self.overlap is not None
            overlap = Overlap(problem, self.overlap.weights + zeros)
            return Addition(self, SVMSolution(problem, None, overlap, self.asked), (), "still_inseparable")

        solution = _solve(problem, self.asked)
        outputs = tuple(old.value_at(problem.points[i]) - old.b for i in new)
        kept = replace(old, problem=problem, alpha=old.alpha + zeros, outputs=old.outputs + outputs)
        scores = kept.scores[new.start :]
        offenders = [i for i in new if kept.scores[i] < 1]
        optimum = solution.optimum
        if optimum is None:
            return Addition(self, _explained_by(offenders, solution), scores, "inseparable")
        effect: Effect = "moved" if offenders else "midpoint"
        if optimum.decision == old.decision:
            effect = "cost" if offenders else "none"
        elif same_sides(optimum.decision, old.decision, tolerance_of(optimum)):
            effect = "margin" if offenders else "none"
        if not offenders:
            # Where multipliers are not unique, a fresh solution might needlessly pick others.
            solution = replace(solution, optimum=replace(optimum, alpha=kept.alpha))
        return Addition(self, solution, scores, effect)


@dataclass(frozen=True, repr=False)
class Addition(Displayed):
    """The result of ``SVMSolution.add``. The new rows come last in ``solution``."""

    before: SVMSolution
    solution: SVMSolution
    scores: Fractions  # y·f(x) of each new row, under the old solution.
    effect: Effect

    @property
    def changed(self) -> bool:
        """Whether the boundary moves or ceases to exist."""
        return self.effect in ("midpoint", "moved", "inseparable")

    @property
    def reason(self) -> str:
        return REASONS[self.effect]


def svm(
    X: Any,
    y: Any,
    *,
    kernel: Any = "linear",
    C: Any = math.inf,
    positive: Label | None = None,
    query: Any = None,
    leave_one_out: bool = False,
) -> SVMSolution:
    """Minimise ‖w‖²/2 + C·Σ max(0, 1 - y·(w·φ(x) + b)) in exact arithmetic, and prove the answer.

    X holds integers, fractions or decimals, one row per point. The later label in sorted order is the positive class,
    unless ``positive`` names the other. An RBF or Laplacian kernel is worked in decimals.
    Print the result to see the worked solution. It also classifies the point or points in ``query``, and with
    ``leave_one_out`` it finds that error.

    >>> solution = svm([[1, 1], [2, 0], [2, 3]], [-1, -1, 1])
    >>> solution.w, solution.b
    ((Fraction(2, 5), Fraction(4, 5)), Fraction(-11, 5))
    >>> solution.margin, solution.boundary
    (sqrt(5)/2, Eq(x1 + 2*x2, 11/2))
    >>> svm([[0], [4]], ["a", "b"], query=[5]).queries
    (Query(value=3/2, prediction='b', distance=3),)
    """
    problem = state_problem(X, y, kernel, C, positive)
    return _solve(problem, Asked(() if query is None else problem.queried(query), bool(leave_one_out)))


def lowest_terms(decision: Poly) -> tuple[Poly, Fraction]:
    """Both sides of decision = 0, with coprime whole coefficients on the left and the first of them positive."""
    left = Poly(tuple(term for term in decision.terms if term[0]))
    coefficients = [coefficient for _, coefficient in left.leading_first()]
    factor = Fraction(math.lcm(*(c.denominator for c in coefficients)), math.gcd(*(c.numerator for c in coefficients)))
    factor = factor if coefficients[0] > 0 else -factor
    return left * factor, -decision.offset * factor


def _find(problem: MarginProblem) -> Optimum | Overlap:
    return find_decimal_optimum(problem) if isinstance(problem, DecimalProblem) else find_optimum(problem)


def _solve(problem: MarginProblem, asked: Asked) -> SVMSolution:
    if asked.leave_one_out:
        require_few_refits(problem)
    found = _find(problem)
    if isinstance(found, Overlap):
        return SVMSolution(problem, None, found, asked)
    overlap = coincidence(problem)
    if overlap is None and problem.is_exact and min(found.scores) <= 0:
        overlap = find_overlap(problem, range(len(problem.points)))
    return SVMSolution(problem, found, overlap, asked)


def _explained_by(offenders: list[int], solution: SVMSolution) -> SVMSolution:
    """Prefer the witness that shows one new point lying among the other class."""
    problem = solution.problem
    if solution.overlap and len(solution.overlap.rows(1) + solution.overlap.rows(-1)) == 2:
        return solution
    for i in offenders[:PLAIN_OVERLAP_TRIES]:
        others = [j for j, sign in enumerate(problem.signs) if sign != problem.signs[i]]
        if overlap := find_overlap(problem, [*others, i]):
            return replace(solution, overlap=overlap)
    return solution


def same_sides(f: Poly, g: Poly, tolerance: Fraction | int = 0) -> bool:
    """Whether f is a positive multiple of g, within a share ``tolerance`` of their largest coefficients."""
    if not f.terms or not g.terms:
        return False
    f_size, g_size = (max(abs(coefficient) for _, coefficient in poly.terms) for poly in (f, g))
    return all(abs(left) <= tolerance for _, left in Poly.sum([f * (1 / f_size), g * (-1 / g_size)]).terms)
