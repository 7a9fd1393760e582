"""The one kind of problem that the engine solves, the solver's state, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from separatrix._notebook import Tabulated
from separatrix._types import Array, Bools, Floats, Ints
from separatrix.engine.segments import Segments

Stop = Literal["converged", "max_iter", "max_time", "precision"]
CONVERGED, PRECISION = np.array(["converged"]), np.array(["precision"])  # As arrays, with room for any `Stop`.
Precision = type[np.float32] | type[np.float64]
ROUNDOFF: dict[Precision, float] = {np.float32: 2.0**-24, np.float64: 2.0**-53}
UNBOUNDED = 1e100  # An error bound that vouches for nothing. Infinity would turn into NaN beside a zero weight.


class Dual(NamedTuple):
    """Minimise a'Qa/2 + linear'a over 0 <= a <= upper, holding sign'a fixed within each group.

    Q[i, j] = sign[i] sign[j] k(row[i], row[j]), and ``start`` is a feasible a. The arrays hold a list of such problems
    end to end, each with the same number of groups.
    """

    row: Ints  # The data row behind each variable; regression uses each row twice.
    group: Ints  # Within a problem, 0 and then perhaps 1.
    sign: Floats
    linear: Floats
    upper: Floats
    start: Floats
    problems: Segments
    repeats: bool = False  # Whether a row stands behind several variables of a problem.

    @staticmethod
    def joined(duals: Sequence["Dual"]) -> "Dual":
        if len(duals) == 1:
            return duals[0]
        *arrays, problems, repeats = zip(*duals, strict=True)
        sizes = np.concatenate([each.sizes for each in problems])
        return Dual._make([*map(np.concatenate, arrays), Segments(sizes), any(repeats)])

    def over(self, variables: slice | Array, problems: Segments | None = None) -> "Dual":
        """With only these variables, which make one problem unless ``problems`` says otherwise."""
        arrays = [array[variables] for array in self[:-2]]
        return Dual._make([*arrays, problems or Segments.of(arrays[0].size), self.repeats])

    def pick(self, which: Bools) -> "Dual":
        return self.over(self.problems.spread(which), Segments(self.problems.sizes[which]))

    def groups(self) -> Segments:
        """A piece for each group of each problem."""
        if not self.group[-1]:
            return self.problems
        if len(self.problems) == 1:
            first = int(self.group.argmax())
            return Segments.of(first, self.group.size - first)
        second = self.problems.sum(self.group)
        return Segments(np.array([self.problems.sizes - second, second]).ravel("F"))

    def neg_gradient_at_zero(self) -> Floats:
        return -self.sign * self.linear

    def scale(self) -> Floats:
        """For each problem, the size that its gradients are measured against: 1 for a soft margin."""
        if not np.count_nonzero(self.linear):
            return self.problems.max(self.start)
        largest = self.problems.max(np.abs(self.linear))
        is_known = np.count_nonzero(largest) == largest.size
        return largest if is_known else np.where(largest, largest, self.problems.max(self.start))

    def variables(self) -> "Variables":
        """The state at ``start``, but with the gradient that coefficients of zero would give."""
        signed_upper = self.sign * self.upper
        lower, upper, error = np.minimum(signed_upper, 0.0), np.maximum(signed_upper, 0.0), np.zeros(self.row.size)
        return Variables(self.sign * self.start, lower, upper, self.neg_gradient_at_zero(), error, self.group)


class Variables(NamedTuple):
    """The solver's state, with the signs folded in: coef = sign * a.

    ``neg_gradient``, or -G, is minus the objective's slope along each coef, so it says which way that variable wants to
    go. At the optimum a group's free variables share one -G, its bias. Those with a larger one sit at their upper
    bounds, and those with a smaller one at their lower bounds.
    """

    coef: Floats
    lower: Floats
    upper: Floats
    neg_gradient: Floats
    error: Floats  # A bound on the rounding error in ``neg_gradient``.
    group: Ints

    def take(self, index: Array | slice) -> "Variables":
        return Variables._make([field[index] for field in self])

    @property
    def free(self) -> Bools:
        return (self.coef > self.lower) & (self.coef < self.upper)


class Limits(NamedTuple):
    """What the caller asks of the solver. ``tol`` and ``max_steps`` may have a value for each problem."""

    tol: Any
    max_steps: Any = None  # By default ten million, or a thousand for each variable of the longest, if that is more.
    shrinking: bool = True
    polish: bool = False  # Go on past ``tol``, to nearly all the digits that float64 holds.
    allow_float32: bool = True
    certify: bool = True  # If False, float32's errors stay in the result, and its certificate is only an estimate.
    is_thin: bool = False  # Whether these are the nearest points of two hulls that nearly touch.

    def step_budget(self, variables: int) -> Any:
        return max(10**7, 1000 * variables) if self.max_steps is None else self.max_steps


@dataclass(frozen=True)
class Certificate(Tabulated):
    """Evidence, taken in float64 over every training row, that a fit is the optimum.

    ``violation`` is how far the KKT conditions are from holding: the largest -y·G among multipliers that can
    rise, minus the smallest among those that can fall. ``gap`` is the relative duality gap, NaN for an indefinite
    kernel. ``stop`` is ``"converged"`` when ``violation <= tol``, else ``"max_iter"``, ``"max_time"`` or
    ``"precision"``.
    """

    violation: float
    gap: float
    stop: Stop

    @staticmethod
    def worst(certificates: "list[Certificate]") -> "Certificate":
        if len(certificates) == 1:
            return certificates[0]
        return _worst(*map(np.array, zip(*((c.violation, c.gap, c.stop) for c in certificates), strict=True)))


def _worst(violation: Floats, gap: Floats, stop: Array) -> Certificate:
    if stop.size == 1:
        return Certificate(violation.item(), gap.item(), stop.item())
    worst_failure = np.where(stop == CONVERGED, -1.0, violation).argmax()
    return Certificate(violation.item(violation.argmax()), gap.item(gap.argmax()), stop.item(worst_failure))


class Solution(NamedTuple):
    """Of one problem."""

    coef: Floats  # sign * a, per variable.
    expansion: Floats  # sum_j coef[j] k(row[j], row[i]), per variable.
    error: Floats  # A bound on the rounding error in ``expansion``.
    bias: Floats  # Per group; with one group, the intercept.
    squared_norm: float  # |w|^2 in feature space.
    objective: float
    steps: int
    certificate: Certificate
    direction: Floats | None = None  # w over explicit features, if ``coef`` cannot give it accurately.


class Solutions(NamedTuple):
    """Of a list of problems: the fields of each one's `Solution` and `Certificate`, end to end."""

    coef: Floats
    expansion: Floats
    error: Floats
    bias: Floats  # A row per problem.
    squared_norm: Floats
    objective: Floats
    steps: Ints
    violation: Floats
    gap: Floats
    stop: Array
    problems: Segments
    directions: dict[int, Floats]  # By problem.

    @staticmethod
    def joined(solutions: Sequence[Solution]) -> "Solutions":
        arrays = zip(*((s.coef, s.expansion, s.error) for s in solutions), strict=True)
        figures = zip(*((s.bias, s.squared_norm, s.objective, s.steps) for s in solutions), strict=True)
        verdicts = zip(*(vars(s.certificate).values() for s in solutions), strict=True)
        problems = Segments(np.array([s.coef.size for s in solutions]))
        directions = {at: s.direction for at, s in enumerate(solutions) if s.direction is not None}
        fields = *map(np.concatenate, arrays), *map(np.array, (*figures, *verdicts))
        return Solutions._make([*fields, problems, directions])

    def each(self) -> list[Solution]:
        return [self._one(at, span) for at, span in enumerate(self.problems.slices())]

    def _one(self, at: int, span: slice) -> Solution:
        arrays = self.coef[span], self.expansion[span], self.error[span], self.bias[at]
        figures = self.squared_norm.item(at), self.objective.item(at), self.steps.item(at)
        certificate = Certificate(self.violation.item(at), self.gap.item(at), self.stop.item(at))
        return Solution(*arrays, *figures, certificate, self.directions.get(at))

    def take(self, numbers: Ints) -> "Solutions":
        """Copies of some problems' solutions, which have no `directions`."""
        problems, variables = self.problems.take(numbers)
        fields = *(field[variables] for field in self[:3]), *(field[numbers] for field in self[3:-2])
        return Solutions._make([*fields, problems, {}])

    def scaled(self, factors: Floats) -> "Solutions":
        """With each problem's multipliers times its factor. The certificates are left as they are."""
        each = self.problems.spread(factors)
        return self._replace(
            coef=self.coef * each,
            expansion=self.expansion * each,
            error=self.error * each,
            bias=self.bias * factors[:, None],
            squared_norm=self.squared_norm * factors * factors,
            objective=self.objective * factors * factors,
        )

    def update(self, which: Bools, better: "Solutions") -> None:
        """Replace some of the problems' solutions, in place."""
        variables = self.problems.spread(which)
        self.coef[variables], self.expansion[variables], self.error[variables] = better[:3]
        for name in ("bias", "squared_norm", "objective", "steps", "violation", "gap", "stop"):
            getattr(self, name)[which] = getattr(better, name)
        self.directions.update({int(which.nonzero()[0][at]): w for at, w in better.directions.items()})

    def worst(self) -> Certificate:
        return _worst(self.violation, self.gap, self.stop)
