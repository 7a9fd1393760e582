"""The support vector classifier."""

import math
from dataclasses import dataclass

from separatrix.engine.problem import Dual, Solution, Solutions
from separatrix.engine.solver import solve_all, solve_each
from separatrix.svm.classifier import PairwiseClassifier
from separatrix.svm.formulations import balanced, bounds, soft_margin
from separatrix.svm.hard_margin import hard_margin
from separatrix.svm.pairing import Pair, Pairs
from separatrix.svm.training import Training


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(PairwiseClassifier):
    """Minimises |w|²/2 + C Σ weight · max(0, 1 − y f(x)) for each pair of classes, and proves that it did.

    It takes the parameters of scikit-learn's ``SVC`` and has its fitted attributes. Beyond them:

    C
        ``math.inf`` is a true hard margin; if none exists, ``fit`` raises `NotSeparableError`.
    probability
        ``True`` gives probabilities that never contradict ``predict``. ``"calibrated"`` gives ones that match the rates
        in the data, whatever ``predict`` and ``class_weight`` say. Neither changes ``predict``.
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

    def _solve(self, pairs: Pairs, training: Training) -> Solutions:
        if math.isinf(self.C):
            return Solutions.joined([hard_margin(pair, training) for pair in pairs.each()])
        if pairs.earlier is None:
            dual = soft_margin(pairs.row, pairs.sign, bounds(self.C, pairs.weight), pairs.problems)
        else:
            dual = Dual.joined([self._from_earlier(pair) for pair in pairs.each()])
        return solve_all(dual, training.gram, training.limits)

    def _solve_folds(self, pairs: list[Pair], full: list[Solution], training: Training) -> list[Solution]:
        # Leaving rows out cannot make the classes inseparable, so a hard margin needs no second verdict.
        return solve_each(list(map(self._from_earlier, pairs)), training.gram, training.rough_limits, near=full)

    def _from_earlier(self, pair: Pair) -> Dual:
        upper = bounds(self.C, pair.weight)
        dual = soft_margin(pair.row, pair.sign, upper)
        return dual if pair.earlier is None else dual._replace(start=balanced(pair.earlier, pair.sign, upper))
