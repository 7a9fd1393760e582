"""The support vector classifier."""

import math
from dataclasses import dataclass

from separatrix.engine.problem import Dual, Solution, Solutions
from separatrix.engine.solver import solve_all, solve_each
from separatrix.svm.dual_classifier import DualClassifier
from separatrix.svm.formulations import balanced, bounds, soft_margin
from separatrix.svm.hard_margin import hard_margin
from separatrix.svm.pairing import Pair, Pairs
from separatrix.svm.training import Training


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(DualClassifier):
    """Minimises |w|²/2 + C Σ weight · max(0, 1 − y f(x)) for each pair of classes, and proves that it did.

    It takes the parameters of scikit-learn's ``SVC`` and has its fitted attributes. These are the main ones, and ours:

    - ``C``: the cost of crossing the margin. ``math.inf`` is a hard margin; if none exists, ``fit`` raises
      `NotSeparableError`.
    - ``kernel``: "rbf", "linear", "poly", "sigmoid", "laplacian", "precomputed", an object from `separatrix.kernels`,
      or a function of two matrices. A function or a precomputed matrix is checked on a sample of rows: it is refused if
      asymmetric, and gets a warning if not positive semi-definite.
    - ``gamma``, ``degree``, ``coef0``: the parameters of a named kernel.
    - ``probability``: "calibrated" gives probabilities that match the rates in the data, and ``True`` ones that never
      contradict ``predict``.
    - ``tol``: the largest violation that counts as optimal.
    - ``n_jobs``: threads; by default, all the cores that this process may use.
    - ``max_time``: seconds after which the fit stops and warns. Certifying what it has can take as long again.
    - ``warm_start``: start from the last fit's multipliers, for the rows and labels that still exist.
    - ``device``: "cpu", or "cuda" for an NVIDIA GPU.
    - ``verbose``: print the solver's plan, its progress and the certificate on standard error.
    - ``random_state``: None acts as 0, so fits repeat.

    ``support_vectors_`` has shape (vectors, columns), ``dual_coef_`` (classes − 1, vectors) and ``intercept_``
    (pairs,).

    Fitting adds ``certificate_``, with ``violation``, ``gap`` and ``stop``, and ``margin_``, which is 1/|w| in feature
    space (an array over the pairs, for more than two classes).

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
