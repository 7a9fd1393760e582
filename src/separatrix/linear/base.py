"""What the linear estimators share: the course of a fit, and the function f(x) = w·x + b that it leaves."""

import copy
import dataclasses
import sys
import time
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from separatrix._cluster.partitions import gathered
from separatrix._devices import on_host
from separatrix._threads import single_threaded_blas, thread_count
from separatrix._types import Array, Floats, Matrix
from separatrix._warnings import warn
from separatrix._weights import checked_weights
from separatrix.engine.problem import Certificate, Stop
from separatrix.kernels.geometry import is_sparse
from separatrix.linear.rows import Rows
from separatrix.linear.solver import Fitted, Problem, solve
from separatrix.svm.base import as_sklearn_sparse
from separatrix.svm.explanation import Explanation, check_top
from separatrix.svm.inputs import checked_rows
from separatrix.svm.parameters import LINEAR_RULES, Rule, check_parameters
from separatrix.svm.state import saved_parameters
from separatrix.svm.training import StoppedShortWarning


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class LinearParameters:
    dual: bool | str = "auto"
    tol: float = 1e-4
    C: float = 1.0
    fit_intercept: bool = True
    verbose: bool | int = 0
    random_state: Any = None
    max_iter: int = 1000
    n_jobs: int | None = None


class LinearMachine(LinearParameters, BaseEstimator, ABC):  # type: ignore[misc]
    """Predictions read ``coef_`` and ``intercept_`` and nothing else, so a user may set them."""

    _rules: ClassVar[dict[str, Rule]]  # Beyond those that all linear estimators have.

    loss: str
    intercept_scaling: float
    coef_: Matrix
    intercept_: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on the rows X. A sample weight of k counts as k copies of its row.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        self._check_parameters()
        X, y, sample_weight = gathered(X, on_host(y), on_host(sample_weight))
        fitting = copy.copy(self)
        X = checked_rows(fitting, X, reset=True, sorts=False)
        fitting._fit(X, y, checked_weights(sample_weight, X.shape[0]))  # noqa: SLF001
        self.__dict__ = dict(vars(fitting))
        return self

    @abstractmethod
    def _fit(self, X: Matrix, y: Any, weights: Floats) -> None: ...

    def _check_parameters(self) -> None:
        check_parameters(self, LINEAR_RULES | self._rules)
        if (fault := self._unsupported()) is not None:
            penalty = getattr(self, "penalty", "l2")
            raise ValueError(
                f"Unsupported set of arguments: penalty={penalty!r}, loss={self.loss!r}, dual={self.dual!r}. {fault}"
            )

    def _unsupported(self) -> str | None:
        """What scikit-learn refuses is refused here too, so that code which runs with one runs with the other."""
        if not self.loss.startswith("squared") and not self.dual:
            return f"That loss has a kink, so it has no primal solver; use dual='auto', or loss='squared_{self.loss}'."
        return None

    def _solved(self, X: Matrix, problem: Problem) -> Fitted:
        """Also sets ``certificate_`` and ``n_iter_``, and says how the fit ended."""
        began, constant = time.monotonic(), float(self.intercept_scaling) if self.fit_intercept else 0.0
        try:
            with single_threaded_blas(), np.errstate(all="ignore"):
                fitted = solve(X, constant, problem, float(self.tol), int(self.max_iter), thread_count(self.n_jobs))
        except OverflowError:
            raise ValueError("The sums overflow float64. Scale the columns and the targets, or lower C.") from None
        stop: Stop = "converged"
        if fitted.gap > self.tol:
            stop = "max_iter" if fitted.iterations >= self.max_iter else "precision"
        self.certificate_, self.n_iter_ = Certificate(fitted.gap, fitted.gap, stop), fitted.iterations
        if self.verbose:
            took = f"{fitted.iterations:,} iterations and {time.monotonic() - began:.2f} s"
            print(f"[separatrix] {stop} after {took}: duality gap {fitted.gap:.2g}", file=sys.stderr)
        if stop != "converged":
            cause, raised = (
                (f"terminated early (max_iter={self.max_iter})", "max_iter")
                if stop == "max_iter"
                else ("reached the limit of float64 precision", "tol")
            )
            warn(
                f"Solver {cause}, with duality gap {fitted.gap:.2g} above tol={self.tol:g}. "
                f"Scale the columns (StandardScaler), lower C, or raise {raised}.",
                StoppedShortWarning,
            )
        return fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "coef_" in vars(self)

    def _checked(self, X: Any) -> Matrix:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if not hasattr(self, "n_features_in_"):  # The user has set the coefficients, and never called fit.
            return checked_rows(copy.copy(self), X, reset=True, sorts=False)
        return checked_rows(self, X, reset=False, sorts=False)

    def _values(self, X: Matrix) -> Floats:
        """Every function at every checked row, in float64."""
        coef, intercept = functions_of(self)
        with np.errstate(over="ignore", invalid="ignore"):
            if is_sparse(X) or is_sparse(coef):
                product = X @ coef.T
                values = (product.toarray() if is_sparse(product) else product) + intercept
            else:  # In blocks, so that float32 rows are never copied whole.
                values = np.concatenate([X[span] @ coef.T for span in Rows(X, 0.0).spans]) + intercept
        if not np.isfinite(values).all():
            raise ValueError("The scores overflow on some rows of X; scale them as the training rows were scaled.")
        return np.asarray(values)

    def explain(self, X: Any, top: int = 5) -> tuple[Explanation, ...]:
        """For each row, every column's share of its prediction. No training rows are kept, so ``top`` lists none."""
        check_top(top)
        X, explanations = self._checked(*gathered(X)), []
        coef, intercept = functions_of(self)
        for row, values in enumerate(self._values(X)):
            prediction, rival, signs = self._contest(values)
            decision, base, x = float(signs @ values), float(signs @ intercept), X[row : row + 1]
            used = signs.nonzero()[0]
            shares = (signs[used] @ coef[used]) * (x.toarray() if is_sparse(x) else x)[0] + 0.0
            explanations.append(Explanation(prediction, rival, decision, base, (), (), decision - base, shares))
        return tuple(explanations)

    @abstractmethod
    def _contest(self, values: Floats) -> tuple[Any, Any, Floats]:
        """One row's prediction, its closest rival, and the sum of the functions that decides between them."""

    def _state(self) -> dict[str, Any]:
        """The keys are part of the file format."""
        if not hasattr(self, "certificate_"):
            raise ValueError(f"This {type(self).__name__} has coefficients that no fit gave it; use pickle for it.")
        return {
            "parameters": saved_parameters(self),
            "column_names": getattr(self, "feature_names_in_", None),
            "coef": self.coef_,
            "intercept": self.intercept_,
            "classes": getattr(self, "classes_", None),
            "n_iter": self.n_iter_,
            "certificate": dataclasses.asdict(self.certificate_),
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**state["parameters"])
        model._check_parameters()
        coef, names = state["coef"], state["column_names"]
        model.coef_ = as_sklearn_sparse(coef) if is_sparse(coef) else np.asarray(coef)
        model.intercept_, model.n_iter_, model.n_features_in_ = state["intercept"], state["n_iter"], coef.shape[-1]
        model.certificate_ = Certificate(**state["certificate"])
        numbers = coef.data if is_sparse(coef) else coef, functions_of(model)[1]
        fits = model._restore(state["classes"]) and (names is None or np.shape(names) == coef.shape[-1:])
        if not (fits and numbers[1].ndim == 1 and all(np.isfinite(each).all() for each in numbers)):
            raise ValueError("its coefficients do not match its classes and columns")
        if names is not None:
            model.feature_names_in_ = np.asarray(names, dtype=object)
        return model

    @abstractmethod
    def _restore(self, classes: Array | None) -> bool:
        """Take a file's classes, and say whether the coefficients have the shape for them."""


def functions_of(model: LinearMachine) -> tuple[Matrix, Floats]:
    """``coef_`` and ``intercept_`` with a row and an entry for each function."""
    coef = model.coef_ if is_sparse(model.coef_) else np.atleast_2d(model.coef_)
    return coef, np.zeros(coef.shape[0]) + model.intercept_


def weighed(X: Matrix, weights: Floats, *others: Array) -> tuple[Any, ...]:
    """The arguments without the rows that weigh nothing."""
    given = X, weights, *others
    return given if weights.all() else tuple(each[weights.nonzero()[0]] for each in given)
