"""Models of one function, which regression and novelty detection share."""

from abc import abstractmethod
from typing import Any

import numpy as np

from separatrix._rows import row_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.problem import Solution
from separatrix.svm.base import KernelMachine
from separatrix.svm.explanation import Explanation, terms
from separatrix.svm.fitted import FittedSVM, Optima
from separatrix.svm.training import Training


class SingleFunction(KernelMachine):
    def _earlier(self, row: Ints) -> Floats | None:
        """The last fit's coefficient for each of these rows, for a warm start."""
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return None
        coef = self.record.weights.toarray().ravel()
        return np.bincount(self.support_, coef, minlength=row[-1] + 1)[row].astype(np.float64)

    def _keep(self, training: Training, X: Any, row: Ints, solution: Solution, intercept: float) -> None:
        """``row`` is the row behind each of the solution's variables."""
        coef: Array = np.bincount(row, solution.coef, minlength=row_count(X))
        support = coef.nonzero()[0]
        self.n_support_, self.n_iter_ = np.array([support.size], np.int32), int(solution.steps)
        self._store(X, support, coef[support][None], Optima.of(solution, intercept), training)

    def _function(self, X: Any) -> Floats:
        return self._values(self._checked(X)).ravel()

    @abstractmethod
    def _decided(self, values: Floats) -> Array:
        """The predictions for these values of f."""

    def _explained(self, record: FittedSVM, x: Any, values: Floats, weights: Matrix, top: int) -> Explanation:
        fields = terms(record, x, values, weights, 0, 1.0, np.full(self.support_.size, None), top)
        return Explanation(self._decided(np.array(fields[0])).item(), None, *fields)
