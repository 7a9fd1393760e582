"""The support vector classifier that is set by the share of rows that may cross the margin."""

import math
from dataclasses import dataclass

import numpy as np

from separatrix._types import Bools
from separatrix.engine.problem import CONVERGED, PRECISION, Limits, Solution, Solutions
from separatrix.engine.solver import solve
from separatrix.svm.dual_classifier import DualClassifier
from separatrix.svm.formulations import fixed_sums, soft_margin
from separatrix.svm.nu import in_units_of_total, resolve_margins, unproved
from separatrix.svm.pairing import Pair, Pairing, Pairs
from separatrix.svm.training import Training

_STAND_IN_C = 100.0  # For rows of weight 1 and variance 1 in feature space.
_HEAVY = 1e3  # A mean multiplier. Scaling the weights changes no model, so heavier ones would only waste digits.


def _rounded(value: float, direction: int) -> str:
    """Four digits, rounded so that the number as printed is on the side that works."""
    step = 10.0 ** (math.floor(math.log10(value)) - 3)
    return f"{direction * math.ceil(direction * value / step - 1e-10) * step:.4g}"


def _half_width(bias: list[float]) -> float:
    return (bias[1] - bias[0]) / 2


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(DualClassifier):
    """Minimises |w|²/2 − ν ρ Σ weight + Σ weight · max(0, ρ − y f(x)) for each pair of classes, then divides f by ρ.

    At most a share ``nu`` of a pair's rows cross the margin, and at least that share are support vectors. It takes the
    parameters of scikit-learn's ``NuSVC``, with the additions of `SVC`. ``certificate_.violation`` is the larger of
    the violations before and after the division.

    >>> model = NuSVC(kernel="linear", nu=0.5).fit([[0.0], [1.0], [5.0], [6.0]], [0, 0, 1, 1])
    >>> model.support_.tolist(), model.predict([[2.9], [3.1]]).tolist()
    ([1, 2], [0, 1])
    """

    nu: float = 0.5

    def _check_pairs(self, pairing: Pairing) -> None:
        totals = np.bincount(pairing.codes + 1, pairing.weights)[1:]
        light, heavy = totals.argmin(), totals.argmax()
        if self.nu > (limit := 2 * totals[light] / (totals[light] + totals[heavy])) * (1 + 1e-12):
            raise ValueError(
                f"The specified nu is infeasible: nu={self.nu} is too large for classes {pairing.labels[light]!r} and "
                f"{pairing.labels[heavy]!r}, of sizes {totals[light]:g} and {totals[heavy]:g}. "
                f"Use nu <= {_rounded(limit, -1)}, or balance the classes (class_weight='balanced' in Python)."
            )

    def _solve(self, pairs: Pairs, training: Training) -> Solutions:
        solutions, has_margin = self._widest(pairs, training, training.limits)
        return pairs.redone(solutions, ~has_margin, lambda pair: self._without_margin(pair, training))

    def _without_margin(self, pair: Pair, training: Training) -> Solution:
        solution, nu = self._stand_in(pair, training, training.limits)
        advice = (
            f"Use nu >= {_rounded(nu, 1)}" if solution.squared_norm > 1e-9 else "No nu gives one; try another kernel"
        )
        training.diagnoses[pair.labels] = (
            f"With nu={self.nu}, classes {pair.labels[0]!r} and {pair.labels[1]!r} overlap so much that their margin "
            f"is zero, or too thin to find. Their boundary is that of nu={nu:.4g} instead. {advice}."
        )
        return unproved(solution)

    def _solve_folds(self, pairs: Pairs, full: Solutions, training: Training) -> Solutions:
        limits, has_margin = training.rough_limits, np.array([p.labels not in training.diagnoses for p in pairs.each()])
        if (hopeful := has_margin.nonzero()[0]).size:
            near = None if pairs.earlier is None else full.take(hopeful)
            found, still_has = self._widest(pairs.take(hopeful), training, limits, near)
            full.update(has_margin, found)
            has_margin[hopeful] = still_has
        return pairs.redone(full, ~has_margin, lambda pair: self._stand_in(pair, training, limits)[0])

    @np.errstate(over="ignore", invalid="ignore")
    def _widest(
        self, pairs: Pairs, training: Training, limits: Limits, near: Solutions | None = None
    ) -> tuple[Solutions, Bools]:
        """The solutions scaled to margins of ±1, and which of them have a margin."""
        problems, of_first = pairs.problems, pairs.weight * (pairs.sign > 0)
        sides = zip(problems.sum(of_first).tolist(), problems.sum(pairs.weight - of_first).tolist(), strict=True)
        # A fold can be a row short of what nu needs.
        wanted = [min(float(self.nu) * sum(two) / 2, *two) for two in sides]
        upper, totals, units = in_units_of_total(pairs.weight, wanted, problems, _HEAVY)
        dual = fixed_sums(pairs.row, pairs.sign, upper, totals, pairs.earlier, problems)
        near = near and near.scaled(problems.max(dual.start) / problems.max(np.abs(near.coef)))
        found, margins = resolve_margins(dual, training.gram, limits, _half_width, near)
        factors = np.array([1 / (margin.width or 1.0) for margin in margins])
        violation = found.violation * np.maximum(np.minimum(units, 1.0), factors)
        stop = np.where(violation <= limits.tol, CONVERGED, np.where(found.stop == CONVERGED, PRECISION, found.stop))
        found = found._replace(bias=(found.bias[:, :1] + found.bias[:, 1:]) / 2, violation=violation, stop=stop)
        return found.scaled(factors), np.array([margin.width != 0 for margin in margins])

    @staticmethod
    def _stand_in(pair: Pair, training: Training, limits: Limits) -> tuple[Solution, float]:
        """The soft margin for a large C, which the solutions approach as nu falls, and the nu that gives it."""
        values = training.gram.sample(pair.row)[1]
        variance = abs(values.diagonal().mean() - values.mean())
        C = _STAND_IN_C / (variance if variance > 1e-9 * np.abs(values).max() else np.abs(values).max() or 1.0)
        dual = soft_margin(pair.row, pair.sign, C * pair.weight / pair.weight.mean())
        solution = solve(dual, training.gram, limits)
        return solution, float(np.abs(solution.coef).sum() / dual.upper.sum())
