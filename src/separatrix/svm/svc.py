"""The support vector classifier."""

import math
from dataclasses import dataclass

from separatrix.engine.problem import Dual, Solutions
from separatrix.engine.solver import solve_all
from separatrix.svm.dual_classifier import DualClassifier
from separatrix.svm.formulations import balanced, bounds, soft_margin
from separatrix.svm.hard_margin import hard_margins
from separatrix.svm.pairing import Pairing, Pairs
from separatrix.svm.pilot import has_few_vectors
from separatrix.svm.training import Batch, Training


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

    def _batches(self, pairing: Pairing, training: Training) -> list[Batch]:
        batches = super()._batches(pairing, training)
        # Any start but zero needs all of a batch's values in float64.
        if not (training.limits.polish or self.warm_start or self.wants_probabilities):
            upper = bounds(self.C, pairing.weights)
            if has_few_vectors(pairing, batches, upper, training, self._solve):
                return pairing.batches(training.gram, has_few_vectors=True)
        return batches

    def _solve(self, pairs: Pairs, training: Training) -> Solutions:
        if math.isinf(self.C):
            return hard_margins(pairs, training)
        return solve_all(self._dual(pairs), training.gram, training.limits)

    def _solve_folds(self, pairs: Pairs, full: Solutions, training: Training) -> Solutions:
        # Leaving rows out cannot make the classes inseparable, so a hard margin needs no second verdict.
        near = None if pairs.earlier is None else full
        return solve_all(self._dual(pairs), training.gram, training.rough_limits, near)

    def _dual(self, pairs: Pairs) -> Dual:
        dual = soft_margin(pairs.row, pairs.sign, bounds(self.C, pairs.weight), pairs.problems)
        if pairs.earlier is not None:
            for span in pairs.problems.slices():
                dual.start[span] = balanced(pairs.earlier[span], dual.sign[span], dual.upper[span])
        return dual
