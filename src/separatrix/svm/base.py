"""What every SVM estimator shares: the course of a fit, and the support vectors that it leaves."""

import copy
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
from separatrix._threads import thread_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._weights import checked_weights
from separatrix.engine.cuda.expansion import map_on_card
from separatrix.engine.expansion import Expansion
from separatrix.engine.problem import Certificate, Solution
from separatrix.kernels.base import Kernel
from separatrix.kernels.forms import PRECOMPUTED, explicit_features
from separatrix.kernels.geometry import dense, is_sparse
from separatrix.kernels.standard import RBF, Linear
from separatrix.svm.explanation import Explanation
from separatrix.svm.imported import Imported, resized
from separatrix.svm.inputs import checked_rows
from separatrix.svm.kernel_choice import resolve_gamma, resolve_kernel
from separatrix.svm.on_card import CardTraining, checked_for_card, settle_device, uses_card
from separatrix.svm.parameters import MachineParameters, check_parameters
from separatrix.svm.state import restore, state_of
from separatrix.svm.training import Training
from separatrix.tables.table import Table


def _as_sklearn_sparse(matrix: Matrix) -> Matrix:
    wants_arrays = sklearn.get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array(matrix) if wants_arrays else sparse.csr_matrix(matrix)


class KernelMachine(MachineParameters, BaseEstimator, ABC):  # type: ignore[misc]
    """A model of the form f(x) = sum over support vectors of coef * k(support vector, x) + intercept."""

    _balanced: ClassVar[bool] = True  # Whether each function's coefficients sum to zero.
    _saved: ClassVar[tuple[str, ...]] = ("support_", "n_support_", "intercept_", "n_iter_", "margin_", "shape_fit_")

    n_support_: Array
    n_iter_: Any
    _imported = Imported()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on the rows X. A sample weight of k counts as k copies of its row.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        check_parameters(self)
        uses_card(self)
        X, y, sample_weight = gathered(X, on_host(y), on_host(sample_weight))
        fitting = copy.copy(self)
        fitting.__dict__.pop("_imported", None)
        X = fitting._checked(X, reset=True)
        fitting.shape_fit_ = tuple(X.shape) if hasattr(X, "shape") else (len(X),)
        fitting._fit(X, y, checked_weights(sample_weight, row_count(X)))
        self.__dict__ = dict(vars(fitting))
        return self

    @abstractmethod
    def _fit(self, X: Any, y: Any, weights: Floats) -> None: ...

    @abstractmethod
    def _weights(self, dual_coef: Floats) -> sparse.csr_array:
        """The coefficients with a row per support vector and a column per function."""

    def __sklearn_is_fitted__(self) -> bool:
        return "_expansion" in vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            settle_device(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        tags.input_tags.sparse = not self._is_precomputed
        return tags

    @property
    def _orientation(self) -> float:
        """-1 if the fitted attributes have the opposite sign to the engine's solutions."""
        return 1.0

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == PRECOMPUTED

    @property
    def _is_function(self) -> bool:
        return callable(self.kernel) and not isinstance(self.kernel, Kernel)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")

    def _checked(self, X: Any, *, reset: bool = False) -> Any:
        if not reset:
            self._require_fitted()
        stays_on_card = uses_card(self) and not self._imported.any_width
        X = X if stays_on_card else on_host(X)
        if self._is_function and not isinstance(X, np.ndarray | Table) and not is_sparse(X):
            # A callable may compare anything, such as strings, so it gets what the user gave.
            if not row_count(X):
                raise ValueError("X has no rows; give at least one.")
            return X
        if self._is_function and isinstance(X, np.ndarray) and (X.dtype.kind not in "fiub" or X.ndim != 2):
            return X
        if self._is_precomputed and is_sparse(X):
            raise ValueError("Sparse precomputed kernels are not supported; pass X.toarray().")
        if self._imported.any_width:
            return self._checked_at_any_width(X)
        X = (checked_for_card if stays_on_card else checked_rows)(self, X, reset=reset)
        if reset and self._is_precomputed and X.shape[0] != X.shape[1]:
            raise ValueError(
                f"Precomputed matrix must be a square matrix. Input is a {X.shape[0]}x{X.shape[1]} matrix."
            )
        return X

    def _checked_at_any_width(self, X: Any) -> Matrix:
        """Absent columns are zero. Extra ones matter only to a distance, for which `_widened` takes them."""
        X, width = checked_rows(copy.copy(self), X, reset=True), self.n_features_in_
        if self._is_precomputed and X.shape[1] < width:
            raise ValueError(f"X has {X.shape[1]} columns, but the model needs kernel values up to row {width}.")
        return resized(X, max(width, X.shape[1]) if isinstance(self._kernel, RBF) else width)

    def _is_too_narrow_for(self, X: Any) -> bool:
        return self._imported.any_width and X.shape[1] > self.n_features_in_

    def _begin(self, X: Any, weights: Floats) -> Training:
        self._gamma = resolve_gamma(self, X, weights)
        self._kernel = resolve_kernel(self)
        training = CardTraining if self.device == "cuda" else Training
        return training(self, self._kernel, X, weights.nonzero()[0], balanced=self._balanced)

    def _conclude(
        self, training: Training, X: Any, support: Ints, dual_coef: Floats, intercept: Floats, solutions: list[Solution]
    ) -> None:
        """Store what the engine found. ``intercept`` is in the space where the engine worked, which may be centred."""
        self.support_ = support.astype(np.int32)
        dual_coef, intercept = self._orientation * dual_coef + 0.0, self._orientation * intercept + 0.0  # No -0.0.
        rows = support if self._is_precomputed else take_rows(X, support)
        self._assemble(rows.astype(np.float64, copy=False) if isinstance(self._kernel, Kernel) else rows, dual_coef)
        if given := {at: each.direction for at, each in enumerate(solutions) if each.direction is not None}:
            directions = dense(self._expansion.directions)
            directions[list(given)] = self._orientation * np.array(list(given.values()))
            self._assemble(self._expansion.sources, dual_coef, directions)
        if training.centre is not None:
            intercept = intercept - self._expansion.directions @ training.centre
        self.intercept_ = intercept
        margins = [1 / math.sqrt(s.squared_norm) if s.squared_norm > 0 else math.inf for s in solutions]
        self.margin_ = margins[0] if len(margins) == 1 else np.array(margins)
        self._optima = np.array([(s.squared_norm, s.objective, *s.bias) for s in solutions])  # For logs; not saved.
        self.certificate_ = Certificate.worst([solution.certificate for solution in solutions])
        training.report(self.certificate_, sum(solution.steps for solution in solutions))

    def _assemble(self, rows: Any, dual_coef: Floats, directions: Floats | None = None) -> None:
        has_vectors = isinstance(self._kernel, Kernel)
        keeps_sparse = has_vectors and is_sparse(rows)
        self.support_vectors_ = _as_sklearn_sparse(rows) if keeps_sparse else rows if has_vectors else np.empty((0, 0))
        self.dual_coef_ = _as_sklearn_sparse(dual_coef) if keeps_sparse else dual_coef
        balanced = self._balanced and "_imported" not in vars(self)  # A file's coefficients may sum to anything.
        self._expansion = Expansion(self._kernel, rows, self._weights(dual_coef), balanced, directions)

    @property
    def fit_status_(self) -> int:
        """0 if the fit converged, else 1."""
        return int(self.certificate_.stop != "converged")

    @property
    def coef_(self) -> Matrix:
        """w, a row per function, for the linear kernel or over the features of a feature map."""
        self._require_fitted()
        if explicit_features(self._kernel) is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        directions = self._expansion.directions
        w: Matrix = _as_sklearn_sparse(directions.copy()) if is_sparse(self.dual_coef_) else dense(directions).copy()
        (w.data if is_sparse(w) else w).flags.writeable = False
        return w

    def _values(self, X: Any, then: Callable[[Floats], Array] = np.asarray) -> Array:
        """Every function at every checked row, in float64. ``then`` maps a piece at a time, which bounds the memory."""
        if self._is_too_narrow_for(X):
            return self._widened(X.shape[1])._values(X, then)

        def finish(values: Array, error: Floats) -> Array:
            values = values[:, : error.shape[1]].T + self.intercept_
            if not np.isfinite(values).all():
                raise ValueError("The kernel overflows on some rows of X; scale them as the training rows were scaled.")
            return then(values)

        if self.device == "cuda":
            return map_on_card(self._expansion, X, finish, self.n_jobs)
        return self._expansion.map(X, finish, thread_count(self.n_jobs))

    def explain(self, X: Any, top: int = 5) -> tuple[Explanation, ...]:
        """For each row, the ``top`` training rows that pull its prediction hardest each way."""
        if not isinstance(top, int | np.integer) or top < 0:
            raise ValueError(f"top={top!r} is not valid; ask for 0 or more training rows.")
        X = self._checked(*gathered(X))
        if self._is_too_narrow_for(X):
            return self._widened(X.shape[1]).explain(X, top)
        weights = self._expansion.weights.tocsc()
        return tuple(self._explained(take_rows(X, slice(row, row + 1)), weights, top) for row in range(row_count(X)))

    @abstractmethod
    def _explained(self, x: Any, by_function: sparse.csc_array, top: int) -> Explanation: ...

    def _equations(self) -> list[Any]:
        from separatrix.kernels.expansion import boundary_equation

        self._require_fitted()
        if not isinstance(self._kernel, Kernel):
            raise ValueError("A callable or precomputed kernel has no formula; use a kernel object such as FeatureMap.")
        names, expansion = getattr(self, "feature_names_in_", None), self._expansion
        columns = None if names is None else list(names)
        if type(self._kernel) is Linear:
            terms = [([w], [1.0]) for w in dense(expansion.directions)]
        else:
            terms = [(expansion.sources, coef) for coef in expansion.weights.toarray().T]
        return [
            boundary_equation(self._kernel, *pair, b, columns) for pair, b in zip(terms, self.intercept_, strict=True)
        ]

    def _widened(self, width: int) -> Self:
        """A copy that takes rows with extra columns, in which the training rows count as zero."""
        wide, rows = copy.copy(self), sparse.csr_array(self._expansion.sources)
        wide.n_features_in_ = width
        rows = sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], width))
        given = self._expansion.given_directions
        wide._assemble(
            rows,
            dense(self.dual_coef_),
            None if given is None else np.pad(given, [(0, 0), (0, width - given.shape[1])]),
        )
        return wide

    def _state(self) -> dict[str, Any]:
        return state_of(self)

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**state["parameters"])
        restore(model, state)
        return model

    def _is_consistent(self, dual_coef: Floats) -> bool:
        return len(dual_coef) == 1 and self.intercept_.shape == (1,)
