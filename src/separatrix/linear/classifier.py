"""The linear classifier, and the C below which its L1 penalty leaves no column."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._types import Array, Floats, Matrix
from separatrix._warnings import warn
from separatrix.kernels.geometry import is_sparse
from separatrix.linear.base import LinearMachine, LinearParameters, weighed
from separatrix.linear.joint import JointLoss
from separatrix.linear.losses import RowLoss
from separatrix.linear.rows import Rows
from separatrix.linear.solver import Problem
from separatrix.svm.base import as_sklearn_sparse
from separatrix.svm.ignored_input import IgnoredInputWarning
from separatrix.svm.inputs import checked_rows
from separatrix.svm.labels import classes_of
from separatrix.svm.parameters import LINEAR_RULES, Rule, check_values, one_of


@dataclass(eq=False, repr=False)
class LinearSVC(ClassifierMixin, LinearMachine, LinearParameters):  # type: ignore[misc]
    """Minimises |w|²/2 + C Σ weight · max(0, 1 − y f(x))² for each class against the rest, and proves that it did.

    It takes the parameters of scikit-learn's ``LinearSVC`` and has its fitted attributes.

    - ``penalty="l1"`` replaces |w|²/2 by Σ|w|, and ``loss="hinge"`` drops the square.
    - ``intercept_scaling``: the intercept is the weight of a constant column of this value, so it is penalised too.
    - ``tol``: the relative duality gap at which the fit stops. Its objective is then within that share of the least.
    - ``dual``, ``random_state``: checked, but without effect. The data choose the method, and every fit repeats.
    - ``n_jobs``: threads; by default, all the cores that this process may use. It changes no bit of the result.

    ``coef_`` has shape (classes, columns), or (1, columns) for two classes. ``certificate_`` has the ``gap`` of
    ``coef_`` and ``intercept_``, in float64 over all rows, and the reason to ``stop``.

    The rows ±1 give w²/2 + 2(1 − w)², which is least at w = 4/5:

    >>> model = LinearSVC().fit([[-1.0], [1.0]], ["low", "high"])
    >>> model.classes_.tolist(), model.coef_.round(9).tolist(), model.certificate_.stop
    (['high', 'low'], [[-0.8]], 'converged')
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    multi_class: str = "ovr"
    intercept_scaling: float = 1
    class_weight: Any = None

    _rules: ClassVar[dict[str, Rule]] = {
        "penalty": one_of("l1", "l2"),
        "loss": one_of("hinge", "squared_hinge"),
        "multi_class": one_of("ovr", "crammer_singer"),
    }

    score = scoring_dask(ClassifierMixin.score, accuracy_score)

    def _unsupported(self) -> str | None:
        if self.multi_class == "crammer_singer":  # It has one penalty and one loss, and ignores these parameters.
            return None
        if self.penalty == "l1" and self.loss == "hinge":
            return "The L1 penalty needs loss='squared_hinge'."
        if self.penalty == "l1" and self.dual and self.dual != "auto":
            return "The L1 penalty has no dual solver; use dual='auto'."
        return super()._unsupported()

    def _fit(self, X: Matrix, y: Any, weights: Floats) -> None:
        classes = classes_of(y, weights, self.class_weight, by_pairs=False)
        X, plain, codes = weighed(X, np.where(classes.codes >= 0, float(self.C) * weights, 0.0), classes.codes)
        count, cost, is_squared = classes.labels.size, plain * classes.factors[codes], self.loss == "squared_hinge"

        def against_the_rest(k: int) -> RowLoss:
            # As in LIBLINEAR, a class's weight counts only in its own problem.
            is_own = codes == k
            return RowLoss.of_classes(is_own, np.where(is_own, cost, plain), squared=is_squared)

        if self.multi_class == "crammer_singer" and count > 2:
            problem = Problem(lambda _: JointLoss(codes == np.arange(count)[:, None], cost), 1)
        elif self.multi_class == "crammer_singer":  # The two classes' w are ±half of their difference.
            problem = Problem(lambda _: RowLoss.of_classes(codes == 1, 2 * cost, squared=False), 1)
        elif count == 2:
            problem = Problem(
                lambda _: RowLoss.of_classes(codes == 1, cost, squared=is_squared), 1, self.penalty == "l1"
            )
        else:
            problem = Problem(against_the_rest, count, self.penalty == "l1")
        fitted = self._solved(X, problem)
        self.classes_, self.coef_ = classes.labels, fitted.coef
        self.intercept_ = fitted.intercept if self.fit_intercept else 0.0
        if problem.is_l1 and not fitted.coef.any() and self.certificate_.stop == "converged":
            message = f"With C={self.C:g} the L1 penalty leaves no column, so the model ignores its input; raise C."
            warn(message, IgnoredInputWarning)

    @lazy_on_dask
    def decision_function(self, X: Any) -> Floats:
        """f at each row, in float64. Two classes give shape (rows,), positive for the second; more, (rows, classes)."""
        values = self._values(self._checked(X))
        return values.ravel() if values.shape[1] == 1 else values

    @lazy_on_dask
    def predict(self, X: Any) -> Array:
        """The class of each row."""
        values = self.decision_function(X)
        codes = (values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)
        return np.asarray(np.take(self.classes_, codes))

    def sparsify(self) -> Self:
        """Hold ``coef_`` as a sparse matrix, which saves memory after the L1 penalty."""
        check_is_fitted(self, msg="Estimator, %(name)s, must be fitted before sparsifying.")
        self.coef_ = as_sklearn_sparse(self.coef_)
        return self

    def densify(self) -> Self:
        """Undo `sparsify`."""
        check_is_fitted(self, msg="Estimator, %(name)s, must be fitted before densifying.")
        self.coef_ = self.coef_.toarray() if is_sparse(self.coef_) else self.coef_
        return self

    def _contest(self, values: Floats) -> tuple[Any, Any, Floats]:
        if values.size == 1:
            winner, rival, signs = (1, 0, np.ones(1)) if values[0] > 0 else (0, 1, -np.ones(1))
        else:
            (winner, rival), signs = np.argsort(-values, kind="stable")[:2], np.zeros(values.size)
            signs[[winner, rival]] = 1, -1
        prediction, other = self.classes_[[winner, rival]].tolist()
        return prediction, other, signs

    def _restore(self, classes: Array | None) -> bool:
        self.classes_ = np.asarray(classes)
        count = self.classes_.size
        return self.classes_.ndim == 1 and count > 1 and self.coef_.shape[:-1] == (1 if count == 2 else count,)


def l1_min_c(
    X: Any, y: Any, *, loss: str = "squared_hinge", fit_intercept: bool = True, intercept_scaling: float = 1.0
) -> float:
    """The C up to which the L1 penalty leaves every weight at 0, without class weights.

    That is where the loss's steepest slope at w = 0 equals the penalty's. ``loss="log"`` is for logistic regression.

    >>> l1_min_c([[-1.0], [1.0]], [0, 1])  # The slope of 2C(1 − w)² is −4C.
    0.25
    """
    given = {"loss": loss, "fit_intercept": fit_intercept, "intercept_scaling": intercept_scaling}
    check_values("l1_min_c", given, LINEAR_RULES | {"loss": one_of("squared_hinge", "log")})
    X = checked_rows(LinearSVC(), X, reset=True, sorts=False)
    classes = classes_of(y, np.ones(X.shape[0]), None, by_pairs=False)
    rows = Rows(X, intercept_scaling if fit_intercept else 0.0)
    sums = (rows.weighted_sum(np.where(classes.codes == k, 1.0, -1.0)) for k in range(classes.labels.size))
    if not (steepest := max(float(np.abs(each).max()) for each in sums)):
        raise ValueError(
            "Ill-posed l1_min_c calculation: no C gives any column a weight, as none tells the classes apart."
        )
    return (0.5 if loss == "squared_hinge" else 2.0) / steepest
