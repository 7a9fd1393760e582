"""The support vector classifier that is set by the share of rows that may cross the margin."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from separatrix._types import Floats
from separatrix.engine.problem import Limits, Solution, Solutions
from separatrix.engine.solver import solve
from separatrix.svm.dual_classifier import DualClassifier
from separatrix.svm.formulations import fixed_sums, soft_margin
from separatrix.svm.nu import in_units_of_total, judged, resolve_margins, unproved
from separatrix.svm.pairing import Pair, Pairing, Pairs
from separatrix.svm.training import Training

_STAND_IN_C = 100.0  # For rows of weight 1 and variance 1 in feature space.
_HEAVY = 1e3  # A mean multiplier. Scaling the weights changes no model, so heavier ones would only waste digits.


def _rounded(value: float, direction: int) -> str:
    """Four digits, rounded so that the number as printed is on the side that works."""
    step = 10.0 ** (math.floor(math.log10(value)) - 3)
    return f"{direction * math.ceil(direction * value / step - 1e-10) * step:.4g}"


def _half_width(bias: Floats) -> float:
    return float(bias[1] - bias[0]) / 2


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
        found = zip(each := pairs.each(), self._widest(each, training, training.limits), strict=True)
        return Solutions.joined([solution or self._without_margin(pair, training) for pair, solution in found])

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

    def _solve_folds(self, pairs: list[Pair], full: list[Solution], training: Training) -> list[Solution]:
        limits, hopeful = (
            training.rough_limits,
            [at for at, p in enumerate(pairs) if p.labels not in training.diagnoses],
        )
        found = self._widest([pairs[at] for at in hopeful], training, limits, [full[at] for at in hopeful])
        solutions = dict(zip(hopeful, found, strict=True))
        return [solutions.get(at) or self._stand_in(pair, training, limits)[0] for at, pair in enumerate(pairs)]

    def _widest(
        self, pairs: list[Pair], training: Training, limits: Limits, near: Sequence[Solution] = ()
    ) -> list[Solution | None]:
        """The solutions scaled to margins of ±1; None for one that has no margin."""
        duals, units, widest = [], [], list[Solution | None]()
        for pair in pairs:
            # A fold can be a row short of what nu needs.
            most = min(pair.weight[pair.sign > 0].sum(), pair.weight[pair.sign < 0].sum())
            wanted = min(float(self.nu) * pair.weight.sum() / 2, most)
            upper, total, unit = in_units_of_total(pair.weight, wanted, _HEAVY)
            duals.append(fixed_sums(pair.row, pair.sign, upper, total, pair.earlier))
            units.append(unit)
        near = [
            each.scaled(dual.start.max() / np.abs(each.coef).max()) for each, dual in zip(near, duals, strict=False)
        ]
        found = resolve_margins(duals, training.gram, limits, _half_width, near)
        for (solution, margin), unit in zip(found, units, strict=True):
            if margin:
                violation = solution.certificate.violation * max(min(unit, 1.0), 1 / margin)
                solution = dataclasses.replace(solution, bias=solution.bias.mean(keepdims=True))
                solution = judged(solution.scaled(1 / margin), violation, limits.tol)
            widest.append(solution if margin else None)
        return widest

    @staticmethod
    def _stand_in(pair: Pair, training: Training, limits: Limits) -> tuple[Solution, float]:
        """The soft margin for a large C, which the solutions approach as nu falls, and the nu that gives it."""
        values = training.gram.sample(pair.row)[1]
        variance = abs(values.diagonal().mean() - values.mean())
        C = _STAND_IN_C / (variance if variance > 1e-9 * np.abs(values).max() else np.abs(values).max() or 1.0)
        dual = soft_margin(pair.row, pair.sign, C * pair.weight / pair.weight.mean())
        solution = solve(dual, training.gram, limits)
        return solution, float(np.abs(solution.coef).sum() / dual.upper.sum())
