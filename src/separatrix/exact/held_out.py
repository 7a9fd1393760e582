"""How a solved machine treats points that it was not trained on: new ones, and each row when it is left out."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from separatrix.exact.inputs import Label, require_small
from separatrix.exact.margin_problem import MarginProblem
from separatrix.exact.optimum import Optimum
from separatrix.exact.space import Point
from separatrix.kernels.symbolic import Surd

# Leaving out solves the problem once more for each support vector.
MAX_LEFT_OUT_ROWS = 100
MAX_LEFT_OUT_VALUES = 600
MAX_LEFT_OUT_DECIMAL_ROWS = 30


@dataclass(frozen=True, repr=False)
class Query:
    """A new point under a solution."""

    optimum: Optimum
    point: Point
    f: Fraction

    @property
    def value(self) -> Any:
        """The decision value f(x): a Fraction, or a float if the solution is in decimals."""
        return self.optimum.problem.reported(self.f)

    @property
    def prediction(self) -> Label | None:
        """The class on whose side it lies; None if f(x) = 0."""
        return self.optimum.problem.classes[self.f > 0] if self.f else None

    @property
    def gap(self) -> Surd | None:
        return None if self.optimum.margin is None else self.optimum.margin * abs(self.f)

    @property
    def distance(self) -> Any:
        """|f(x)|/‖w‖, its distance from the boundary in feature space. None if w = 0."""
        return None if self.gap is None else self.optimum.problem.reported(self.gap)

    def __repr__(self) -> str:
        return f"Query(value={self.value}, prediction={self.prediction!r}, distance={self.distance})"


class Omission(NamedTuple):
    """One row under the solution for all the others."""

    score: Fraction | None  # Its y·f(x). None if the others are all of the other class.
    refit: Optimum | None  # None if nothing had to be solved again.

    @property
    def is_mistake(self) -> bool:
        """A row on the boundary gets no class, which counts as a mistake."""
        return self.score is None or self.score <= 0


@dataclass(frozen=True, repr=False)
class LeaveOneOut:
    optimum: Optimum
    omissions: tuple[Omission, ...]

    @property
    def mistakes(self) -> tuple[int, ...]:
        """The rows that the solution for all the others does not put on their own side."""
        return tuple(i for i, omission in enumerate(self.omissions) if omission.is_mistake)

    @property
    def error(self) -> Fraction:
        return Fraction(len(self.mistakes), len(self.omissions))

    @property
    def bound(self) -> Fraction:
        """The share of the rows that are support vectors."""
        return Fraction(len(self.optimum.support), len(self.omissions))

    def __repr__(self) -> str:
        return f"LeaveOneOut(error={self.error}, bound={self.bound}, mistakes={self.mistakes})"


def require_few_refits(problem: MarginProblem) -> None:
    rows = len(problem.points)
    require_small(rows, MAX_LEFT_OUT_ROWS if problem.is_exact else MAX_LEFT_OUT_DECIMAL_ROWS, "rows to leave out")
    require_small(rows * len(problem.features), MAX_LEFT_OUT_VALUES, "rows × features to leave out")


def leave_each_out(optimum: Optimum, solve: Callable[[MarginProblem], object]) -> LeaveOneOut:
    problem = optimum.problem
    require_few_refits(problem)
    is_b_held = any(0 < alpha != problem.C for alpha in optimum.alpha)

    def omission(i: int) -> Omission:
        sign = problem.signs[i]
        if problem.signs.count(sign) == 1:
            return Omission(None, None)
        # A row with multiplier 0 has no say in w. It has one in b only if it ends b's interval.
        ends_interval = any(optimum.outputs[i] + b == sign for b in optimum.b_interval)
        if not optimum.alpha[i] and (is_b_held or (problem.is_exact and not ends_interval)):
            return Omission(optimum.scores[i], None)
        refit = solve(problem.without(i))
        assert isinstance(refit, Optimum)  # Rows that a hard margin separates stay separable with one fewer.
        return Omission(sign * refit.value_at(problem.points[i]), refit)

    return LeaveOneOut(optimum, tuple(map(omission, range(len(problem.points)))))
