"""The support vector classifier."""

import math
from dataclasses import dataclass

import numpy as np

from separatrix._types import Bools
from separatrix.engine.problem import Solution
from separatrix.engine.solver import solve
from separatrix.svm.classifier import PairwiseClassifier
from separatrix.svm.formulations import balanced, soft_margin
from separatrix.svm.hard_margin import hard_margin
from separatrix.svm.pairs import Pair, Pairing
from separatrix.svm.small_pairs import solve_small_pairs
from separatrix.svm.training import Training


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(PairwiseClassifier):
    """Minimises |w|²/2 + C Σ weight · max(0, 1 − y f(x)) for each pair of classes, and proves that it did.

    It takes the parameters of scikit-learn's ``SVC`` and has its fitted attributes. Beyond them:

    C
        ``math.inf`` is a true hard margin; if none exists, ``fit`` raises `NotSeparableError`.
    probability
        Calibrated probabilities that never contradict ``predict``, which they leave unchanged.
    kernel
        Also ``"laplacian"``, or any object from `separatrix.kernels`.
    n_jobs
        Threads; by default, all the cores that this process may use.
    max_time
        Seconds after which the fit stops, certifies what it has, and warns.
    warm_start
        Start from the last fit's multipliers.
    certificate_
        ``violation``, ``gap`` and ``stop``: how close to the optimum the fit is, in float64, over all rows.
    margin_
        1/|w|; an array over pairs for more than two classes.

    >>> model = SVC(kernel="linear", C=10).fit([[1.0], [5.0]], ["low", "high"])
    >>> model.margin_, model.certificate_.stop
    (2.0, 'converged')
    >>> model.predict([[2.9], [3.1]]).tolist()
    ['low', 'high']
    """

    C: float = 1.0

    def _solve(self, pair: Pair, training: Training) -> Solution:
        if math.isinf(self.C):
            return hard_margin(pair, training)
        dual = soft_margin(pair.row, pair.sign, float(self.C) * pair.weight)
        if pair.earlier is not None:
            dual = dual._replace(start=balanced(pair.earlier, dual.sign, dual.upper))
        return solve(dual, training.gram, training.limits)

    def _solve_small(self, pairing: Pairing, training: Training, *, whole: bool) -> dict[tuple[int, int], Solution]:
        is_plain = self.device == "cpu" and self.max_iter == -1 and math.isfinite(self.C) and not pairing.is_warm
        return solve_small_pairs(pairing, float(self.C), training, whole=whole) if is_plain else {}

    def _solve_fold(self, pair: Pair, kept: Bools, whole: Solution, training: Training) -> Solution:
        # Leaving rows out cannot make the classes inseparable, so a hard margin needs no second verdict.
        dual = soft_margin(pair.row, pair.sign, np.where(kept, float(self.C) * pair.weight, 0.0))
        dual = dual._replace(start=balanced(np.abs(whole.coef), dual.sign, dual.upper))
        return solve(dual, training.gram, training.rough_limits, near=whole)
