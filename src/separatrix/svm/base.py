"""What every SVM estimator shares: the course of a fit, and the support vectors that it leaves."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from separatrix._cluster.partitions import gathered
from separatrix._devices import on_host
from separatrix._rows import row_count, take_rows
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._warnings import warn
from separatrix._weights import checked_weights
from separatrix.engine.plan import backend_on
from separatrix.engine.rows import spread_over
from separatrix.kernels.base import Kernel
from separatrix.kernels.forms import explicit_features
from separatrix.kernels.geometry import dense, is_sparse
from separatrix.svm.explanation import Explanation, check_top
from separatrix.svm.fitted import UNKNOWN_EXTREMES, FittedSVM, Optima
from separatrix.svm.ignored_input import IgnoredInputWarning, why_input_is_ignored
from separatrix.svm.imported import Imported, checked_at_any_width
from separatrix.svm.inputs import required_backend, rows_for
from separatrix.svm.parameters import MachineParameters, check_parameters, is_precomputed
from separatrix.svm.rounding import with_rounding
from separatrix.svm.state import restore, state_of
from separatrix.svm.training import Training, again_if_outgrown
from separatrix.svm.voting import orientation_of

_FEW_EXTREMES = 1000  # More are worth dropping from the model, once they have been read.


def as_sklearn_sparse(matrix: Matrix) -> Matrix:
    wants_arrays = sklearn.get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array(matrix) if wants_arrays else sparse.csr_matrix(matrix)


class KernelMachine(MachineParameters, BaseEstimator, ABC):  # type: ignore[misc]
    """A model of the form f(x) = sum over support vectors of coef * k(support vector, x) + intercept."""

    can_widen: ClassVar[bool] = True  # Tells a TableModel that the record has `FittedSVM.widened`.
    _balanced: ClassVar[bool] = True  # Whether each function's coefficients sum to zero.
    _saved: ClassVar[tuple[str, ...]] = ()  # Fitted attributes that a model file holds, beyond every SVM's.

    n_support_: Array
    n_iter_: Any
    margin_: Any
    _record: FittedSVM

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on the rows X. A sample weight of k counts as k copies of its row.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        check_parameters(self)
        required_backend(self)
        X, y, sample_weight = gathered(X, on_host(y), on_host(sample_weight))
        fitted = again_if_outgrown(lambda: self._twin()._fitted(X, y, sample_weight))  # noqa: SLF001
        self.__dict__ = dict(vars(fitted))
        return self

    def _twin(self) -> Self:
        """A shallow copy. `copy.copy` would go through the checks of an unpickled model."""
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def _fitted(self, X: Any, y: Any, sample_weight: Any) -> Self:
        X = rows_for(self, X, reset=True)
        self.shape_fit_ = tuple(X.shape) if hasattr(X, "shape") else (len(X),)
        weights = checked_weights(sample_weight, row_count(X))
        self._fit(X, y, weights)
        self._warn_if_input_is_ignored(X, y, weights)
        return self

    def _fit(self, X: Any, y: Any, weights: Floats) -> None:
        """On checked rows in memory. An estimator that reads its rows in passes has its own `fit` instead."""
        raise NotImplementedError

    def _warn_if_input_is_ignored(self, X: Any, y: Any, weights: Floats) -> None:
        reason, optima = why_input_is_ignored(self, X, y, weights), self._record.optima
        if optima is not None and optima.extremes.size > _FEW_EXTREMES:
            self._record = dataclasses.replace(self._record, optima=optima._replace(extremes=UNKNOWN_EXTREMES))
        if reason:
            self._record = dataclasses.replace(self.record, ignored_input=reason)
            warn(reason, IgnoredInputWarning)

    def __sklearn_is_fitted__(self) -> bool:
        return "_record" in vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if (old := self.__dict__.pop("_expansion", None)) is not None:  # A pickle of version 0.1.0.
            fields = self.support_, old.sources, self.n_support_, self.dual_coef_, self.intercept_, old.balanced
            imported = self.__dict__.pop("_imported", Imported())
            self._record = FittedSVM(old.kernel, self._gamma, *fields, old.given_directions, imported)
        if self.__sklearn_is_fitted__() and (reason := backend_on(self.device).why_unavailable()):
            warn(
                f"This fitted {type(self).__name__} had device={self.device!r}, but {reason}; it now has device='cpu'."
            )
            self.device = "cpu"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self)
        tags.input_tags.sparse = not is_precomputed(self)
        return tags

    @property
    def record(self) -> FittedSVM:
        """The fit, for the other packages to read. Setting it sets the fitted attributes that it holds."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")
        if self._record.intercept is not self.intercept_:  # A user may assign it, to move the threshold.
            self._record = dataclasses.replace(self._record, intercept=self.intercept_)
        return self._record

    @record.setter
    def record(self, record: FittedSVM) -> None:
        self.support_vectors_ = record.vectors if isinstance(record.kernel, Kernel) else np.empty((0, 0))
        if is_sparse(self.support_vectors_):
            self.support_vectors_ = as_sklearn_sparse(record.vectors)
            record = dataclasses.replace(record, dual_coef=as_sklearn_sparse(record.dual_coef))
        self.support_, self.n_support_, self.dual_coef_ = record.support, record.per_class, record.dual_coef
        self._record, self._gamma, self.intercept_ = record, record.gamma, record.intercept

    def _checked(self, X: Any) -> Any:
        """New rows for a fitted model."""
        if not self.record.imported.any_width:
            return rows_for(self, X, reset=False)
        required_backend(self)
        return checked_at_any_width(self, X)

    def _store(self, X: Any, support: Ints, dual_coef: Floats, optima: Optima, training: Training) -> None:
        """Keep what the solver found. It has signs of its own, and may measure features from a centre."""
        sign, rows = orientation_of(self.n_support_.size), support if is_precomputed(self) else take_rows(X, support)
        rows = rows.astype(np.float64, copy=False) if isinstance(training.kernel, Kernel) else rows
        for array in (dual_coef, intercept := optima.intercept):  # In place, as they are large with many classes.
            (np.add if sign > 0 else np.subtract)(0.0, array, out=array)  # Unlike a product, it leaves no -0.0.
        fields = support.astype(np.int32), rows, self.n_support_, dual_coef, intercept, self._balanced
        self.record = FittedSVM(training.kernel, training.gamma, *fields, optima=optima)
        if optima.directions:
            directions = dense(training.narrowed(self.record.directions))
            directions[list(optima.directions)] = sign * np.array(list(optima.directions.values()))
            given = directions if training.columns is None else spread_over(directions, training.columns, X.shape[1])
            self.record = dataclasses.replace(self.record, given_directions=given)
        if training.gram.centre is not None:
            intercept -= training.narrowed(self.record.directions) @ training.gram.centre
        self._store_margins(optima)
        self.certificate_ = with_rounding(self.record, training.gram, optima, training.limits.tol, training.unit)
        training.report(self.certificate_, self.n_iter_)

    def _store_margins(self, optima: Optima) -> None:
        squares = optima.squared_norm
        if squares.size == 1:
            self.margin_ = 1 / math.sqrt(square) if (square := squares.item()) > 0 else math.inf
        else:
            with np.errstate(divide="ignore"):
                self.margin_ = 1 / np.sqrt(np.fmax(squares, 0.0) + 0.0)  # No -0.0.

    @property
    def fit_status_(self) -> int:
        """0 if the fit converged, else 1."""
        return int(self.certificate_.stop != "converged")

    @property
    def coef_(self) -> Matrix:
        """w, a row per function, for the linear kernel or over the features of a feature map."""
        if explicit_features(self.record.kernel) is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        directions = self.record.directions
        w: Matrix = as_sklearn_sparse(directions.copy()) if is_sparse(self.dual_coef_) else dense(directions).copy()
        (w.data if is_sparse(w) else w).flags.writeable = False
        return w

    def _values(self, X: Any, then: Callable[[Floats], Array] = np.asarray) -> Array:
        return self.record.values(X, then, self.device, self.n_jobs)

    def explain(self, X: Any, top: int = 5) -> tuple[Explanation, ...]:
        """For each row, the ``top`` training rows that pull its prediction hardest each way.

        - ``prediction``, ``rival``: the predicted class, and its closest rival.
        - ``decision``: the decision value between them. It is ``intercept``, plus the listed pulls, plus ``rest``.
        - ``toward``, ``against``: the pulls, each with a training ``row``, its ``label``, its ``weight`` in the model,
          its kernel ``similarity``, and the ``value`` that it adds.
        - ``shares``: with the linear kernel or a feature map, each feature's w·x, which with ``intercept`` also add up
          to ``decision``. It is a 1-D array; for a sparse row of over 2²⁰ columns, SciPy's ``csr_array``.
        """
        check_top(top)
        X = self._checked(*gathered(X))
        record = self.record.suited_to(X)
        weights, explanations = record.weights.tocsc(), []
        for x in (take_rows(X, slice(row, row + 1)) for row in range(row_count(X))):
            values = record.values(x, device=self.device, n_jobs=self.n_jobs)
            explanations.append(self._explained(record, x, values, weights, top))
        return tuple(explanations)

    @abstractmethod
    def _explained(self, record: FittedSVM, x: Any, values: Floats, weights: Matrix, top: int) -> Explanation: ...

    def _state(self) -> dict[str, Any]:
        return state_of(self, self._saved)

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**state["parameters"])
        restore(model, state, cls._saved, cls._balanced)
        return model
