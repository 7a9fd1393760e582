"""Linear support vector regression."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._types import Array, Floats, Matrix
from separatrix.linear.base import LinearMachine, LinearParameters, weighed
from separatrix.linear.losses import RowLoss
from separatrix.linear.solver import Problem
from separatrix.svm.labels import checked_targets, r_squared
from separatrix.svm.parameters import Rule, one_of


@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVR(RegressorMixin, LinearMachine, LinearParameters):  # type: ignore[misc]
    """Minimises |w|²/2 + C Σ weight · max(0, |y − f(x)| − epsilon), and proves that it did.

    It takes the parameters of scikit-learn's ``LinearSVR`` and has its fitted attributes.
    ``loss="squared_epsilon_insensitive"`` squares each error. See `LinearSVC` for the intercept, ``tol``, ``n_jobs``
    and ``certificate_``.

    Here w²/2 + 2|3 − w| is least at w = 2:

    >>> LinearSVR().fit([[-1.0], [1.0]], [-3.0, 3.0]).coef_.round(9).tolist()
    [2.0]
    """

    epsilon: float = 0.0
    loss: str = "epsilon_insensitive"
    intercept_scaling: float = 1.0

    _rules: ClassVar[dict[str, Rule]] = {"loss": one_of("epsilon_insensitive", "squared_epsilon_insensitive")}
    _wants_scaled_target: ClassVar[bool] = True

    score = scoring_dask(RegressorMixin.score, r_squared)

    def _fit(self, X: Matrix, y: Any, weights: Floats) -> None:
        X, cost, targets = weighed(X, float(self.C) * weights, checked_targets(y, X.shape[0]))
        loss = RowLoss.of_targets(targets.copy(), cost, float(self.epsilon), squared=self.loss.startswith("squared"))
        fitted = self._solved(X, Problem(lambda _: loss, 1))
        self.coef_, self.intercept_ = fitted.coef[0], fitted.intercept if self.fit_intercept else 0.0

    @lazy_on_dask
    def predict(self, X: Any) -> Floats:
        """f at each row, in float64. Shape (rows,)."""
        return self._values(self._checked(X)).ravel()

    def _contest(self, values: Floats) -> tuple[Any, Any, Floats]:
        return float(values[0]), None, np.ones(1)

    def _restore(self, classes: Array | None) -> bool:
        return bool(self.coef_.ndim == 1)
