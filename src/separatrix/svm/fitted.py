"""A fitted SVM as a frozen record. It is all that other packages read, as ``model.record``."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._rows import row_count
from separatrix._threads import thread_count
from separatrix._types import Array, Floats, Matrix
from separatrix.engine.expansion import Expansion, Predictor
from separatrix.engine.problem import Certificate, Solution
from separatrix.engine.rows import narrowed
from separatrix.kernels.base import Kernel
from separatrix.kernels.geometry import dense, is_sparse
from separatrix.kernels.standard import RBF, Linear
from separatrix.svm.imported import Imported, resized
from separatrix.svm.pairs import weights_by_pair
from separatrix.svm.voting import orientation_of
from separatrix.tables.names import column_name

UNKNOWN_EXTREMES = np.full((2, 1), np.nan)


class Optima(NamedTuple):
    """What the solver found beside the coefficients, with an entry for each problem."""

    intercept: Floats
    squared_norm: Floats
    objective: Floats
    certificate: Certificate  # The worst.
    directions: dict[int, Floats]  # w, for the problems whose coefficients cannot give it accurately.
    # The solver's lowest and highest f over each problem's own rows, as two rows.
    extremes: Floats = UNKNOWN_EXTREMES

    @classmethod
    def of(cls, solution: Solution, intercept: float) -> "Optima":
        f, intercept = solution.expansion, float(intercept)
        extremes = f.item(f.argmin()) + intercept, f.item(f.argmax()) + intercept
        figures = np.array([intercept, solution.squared_norm, solution.objective, *extremes])[:, None]
        directions = {} if solution.direction is None else {0: solution.direction}
        return cls(figures[0], figures[1], figures[2], solution.certificate, directions, figures[3:])


@dataclasses.dataclass(frozen=True, eq=False)
class FittedSVM:
    """The functions f(x) = Σ coefficient·k(vector, x) + intercept: one for each pair of classes, or else just one."""

    kernel: Any  # A kernel object, a callable or `PRECOMPUTED`.
    gamma: float  # What a named kernel's "scale" or "auto" came to.
    support: Array  # The training row of each support vector.
    vectors: Any  # Those rows or, for a precomputed kernel, their numbers.
    per_class: Array  # How many vectors each class has, in turn. Without classes there is one entry.
    dual_coef: Matrix  # LIBSVM's table; see pairs.py.
    intercept: Floats
    balanced: bool  # Whether each function's coefficients sum to zero.
    given_directions: Matrix | None = None  # Each function's w, where the coefficients cannot give it accurately.
    imported: Imported = dataclasses.field(default_factory=Imported)
    # See `probability._agreeing`. With two classes, this spreads the pooled rows over 2.4 points of probability.
    lead: float = 0.2
    optima: Optima | None = None  # For logs; a model file does not hold them.
    ignored_input: str | None = None  # What the fit warned of. It is for reports, and is not saved either.

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is built on first use."""
        return FittedSVM, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @property
    def orientation(self) -> float:
        """-1 if the functions have the opposite sign to the solver's, and to LIBSVM's."""
        return orientation_of(self.per_class.size)

    @functools.cached_property
    def weights(self) -> sparse.csr_array:
        """The coefficients with a row per support vector and a column per function."""
        return weights_by_pair(self.dual_coef, self.per_class)

    @functools.cached_property
    def expansion(self) -> Expansion:
        return Expansion(self.kernel, self.vectors, self.weights, self.balanced, self.given_directions)

    @property
    def directions(self) -> Matrix:
        """For a kernel with explicit features: each function's w, as a row."""
        return self.expansion.directions

    def widened(self, width: int) -> "FittedSVM":
        """For rows with extra columns, in which the training rows count as zero."""
        given = self.given_directions
        given = None if given is None else resized(given, width)
        return dataclasses.replace(self, vectors=resized(self.vectors, width), given_directions=given)

    def suited_to(self, X: Any) -> "FittedSVM":
        """Widened if the checked rows X are, which only a LIBSVM file's RBF model allows."""
        is_wider = self.imported.any_width and isinstance(self.kernel, RBF) and X.shape[1] > self.vectors.shape[1]
        return self.widened(X.shape[1]) if is_wider else self

    def values(
        self, X: Any, then: Callable[[Floats], Array] = np.asarray, device: str = "cpu", n_jobs: int | None = None
    ) -> Array:
        """Every function at every checked row, in float64. ``then`` maps a piece at a time, which bounds the memory."""
        return self.values_by(self.suited_to(X).expansion.predictor(device, row_count(X)), X, then, n_jobs)

    def values_by(self, predictor: Predictor, X: Any, then: Callable[[Floats], Array], n_jobs: int | None) -> Array:
        def finish(values: Array, error: Floats) -> Array:
            values = values[:, : error.shape[1]].T + self.intercept
            if not np.isfinite(values).all():
                raise ValueError("The kernel overflows on some rows of X; scale them as the training rows were scaled.")
            return then(values)

        return predictor.map(X, finish, thread_count(n_jobs))

    def equations(self, names: Array | None) -> list[Any]:
        """f(x) = 0 for each function, in SymPy, over the columns of these names."""
        from separatrix.kernels.expansion import boundary_equation

        if not isinstance(self.kernel, Kernel):
            raise ValueError("A callable or precomputed kernel has no formula; use a kernel object such as FeatureMap.")
        columns = None if names is None else list(names)
        if type(self.kernel) is Linear:
            directions = self.directions
            if is_sparse(directions) and names is None:  # Only the columns in use are named: there may be billions.
                used = np.union1d(directions.indices, [0])
                directions, columns = narrowed(directions, used)[:, :-1], list(map(column_name, used.tolist()))
            terms = [([w], [1.0]) for w in dense(directions)]
        else:
            terms = [(self.vectors, coef) for coef in self.weights.toarray().T]
        return [boundary_equation(self.kernel, *t, b, columns) for t, b in zip(terms, self.intercept, strict=True)]
