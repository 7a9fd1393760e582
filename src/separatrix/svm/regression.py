"""Support vector regression: the flattest function that keeps the targets within a tube."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import RegressorMixin

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._types import Floats, Ints
from separatrix.engine.backend import Gram
from separatrix.engine.problem import Dual, Limits, Solution
from separatrix.engine.solver import solve
from separatrix.svm.formulations import balanced, bounds, fixed_tube, free_tube
from separatrix.svm.labels import checked_targets, r_squared
from separatrix.svm.nu import judged, unproved
from separatrix.svm.single import SingleFunction
from separatrix.svm.training import Training

_CANCELLED = 1e-4  # Of the sum of the multipliers.


class Targets(NamedTuple):
    row: Ints  # Those with any weight.
    target: Floats  # Less the median, which moves only the intercept. Far from zero they would drown the residuals.
    middle: float
    unit: float  # For tol, since targets that are all within tol would be met by any function.


def centred_targets(y: Any, weights: Floats) -> Targets:
    row = weights.nonzero()[0]
    target = checked_targets(y, weights.size)[row]
    rising = np.sort(target)
    middle, half_range = rising.item((row.size - 1) // 2), rising.item(-1) / 2 - rising.item(0) / 2
    return Targets(row, target - middle, middle, min(half_range or 1.0, 1.0))


class TubeRegressor(RegressorMixin, SingleFunction):  # type: ignore[misc]
    _wants_scaled_target = True  # C and epsilon are in the target's units.

    C: float

    score = scoring_dask(RegressorMixin.score, r_squared)

    @abstractmethod
    def _dual(self, row: Ints, target: Floats, upper: Floats, earlier: Floats | None) -> Dual: ...

    def _fit(self, X: Any, y: Any, weights: Floats) -> None:
        row, target, middle, unit = centred_targets(y, weights)
        dual = self._dual(row, target, bounds(self.C, weights[row]), self._earlier(row))
        training = Training(self, X, weights, solves=2, unit=unit)  # It has two variables for each row.
        tol = training.limits.tol
        limits = training.limits if unit == 1 else training.limits._replace(tol=tol * unit)
        solution = training.one(lambda own: self._solve(dual, own.gram, limits), row)
        if math.isinf(self.C) and solution.certificate.stop != "max_time":
            training.diagnoses[None] = (
                "The solver did not converge: C=inf needs a function that keeps every target within epsilon, and there "
                "may be none. Use a finite C."
            )
        self._read_biases(solution.bias)
        solution = judged(solution, solution.certificate.violation / unit, tol)
        self._keep(training, X, dual.row, solution, middle + sum(solution.bias.tolist()) / solution.bias.size)

    def _solve(self, dual: Dual, gram: Gram, limits: Limits) -> Solution:
        return solve(dual, gram, limits)

    def _read_biases(self, bias: Floats) -> None:
        """Note whatever the biases say besides the intercept."""

    def _decided(self, values: Floats) -> Floats:
        return values

    @lazy_on_dask
    def predict(self, X: Any) -> Floats:
        """f at each row, in float64, with shape (rows,)."""
        return self._function(X)


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(TubeRegressor):
    """Minimises |w|²/2 + C Σ weight · max(0, |y − f(x)| − ε).

    Errors of up to ``epsilon`` cost nothing, and each unit beyond costs ``C``. It takes the parameters of
    scikit-learn's ``SVR``, with the additions of `SVC`. ``y`` has shape (rows,).

    >>> model = SVR(kernel="linear", C=10, epsilon=1).fit([[0.0], [4.0]], [0.0, 10.0])
    >>> model.predict([[0.0], [4.0]]).tolist()
    [1.0, 9.0]
    """

    C: float = 1.0
    epsilon: float = 0.1

    def _dual(self, row: Ints, target: Floats, upper: Floats, earlier: Floats | None) -> Dual:
        return fixed_tube(row, target, upper, float(self.epsilon), earlier)


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(TubeRegressor):
    """Minimises |w|²/2 + C Σ weight · (ν ε + max(0, |y − f(x)| − ε)), over ε too.

    At most a share ``nu`` of the rows lie outside the tube, whose half-width is ``epsilon_``. It takes the parameters
    of scikit-learn's ``NuSVR``, with the additions of `SVC`.

    >>> model = NuSVR(kernel="linear", nu=0.5, C=0.5).fit([[0.0], [4.0]], [0.0, 10.0])
    >>> model.predict([[0.0], [4.0]]).tolist(), model.epsilon_
    ([3.0, 7.0], 3.0)
    """

    _saved = ("epsilon_",)

    nu: float = 0.5
    C: float = 1.0

    def _dual(self, row: Ints, target: Floats, upper: Floats, earlier: Floats | None) -> Dual:
        if math.isinf(self.C):
            raise ValueError("C=inf makes the width of NuSVR's tube infinitely dear; use a finite C.")
        return free_tube(row, target, upper, float(self.nu), earlier)

    def _solve(self, dual: Dual, gram: Gram, limits: Limits) -> Solution:
        solution, total, rows = solve(dual, gram, limits), dual.start.sum(), dual.row.size // 2
        net = solution.coef[:rows] + solution.coef[rows:]
        if np.abs(net).sum() > _CANCELLED * total or solution.certificate.stop in ("max_iter", "max_time"):
            return solution
        # The tube has closed, and a row's two multipliers cancel each other's digits. `SVR` with ε = 0 has small ones.
        start = balanced(np.maximum(dual.sign * np.tile(net, 2), 0.0), dual.sign, dual.upper)
        limits = limits._replace(max_steps=limits.step_budget(start.size) - solution.steps)
        closed = solve(dual._replace(group=0 * dual.group, start=start), gram, limits)
        closed = closed._replace(bias=closed.bias.repeat(2), steps=solution.steps + closed.steps)
        return closed if np.abs(closed.coef).sum() <= total else unproved(solution)

    def _read_biases(self, bias: Floats) -> None:
        self.epsilon_ = max(bias.item(0) - bias.item(1), 0.0) / 2
