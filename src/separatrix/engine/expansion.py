"""A fitted model's functions, sum_s weights[s, output] k(s, x), and what evaluates them on new rows."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut, row_count, take_rows
from separatrix._threads import parallel_map
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.directions import directions_of
from separatrix.engine.plan import backend_on, prediction_seconds
from separatrix.engine.problem import Precision
from separatrix.kernels.forms import explicit_features
from separatrix.kernels.geometry import is_sparse

# Takes the values of some rows, a row per output, and bounds on their errors: a row per output, or one for all. The
# rows of values may be padded. It gives one entry per row.
Finish = Callable[[Array, Floats], Array]


class Predictor(ABC):
    """A back end's own form of an `Expansion`."""

    @abstractmethod
    def pieces(self, X: Any, threads: int, precision: Precision) -> tuple[int, int]:
        """How many rows to take at once, and on how many threads."""

    @abstractmethod
    def values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        """The arguments of a `Finish`. In float64, the bounds are zero."""

    def similarities(self, X: Any) -> Floats:
        """k(x, source), with a row for each row of X. Only the host's back ends are asked."""
        raise NotImplementedError

    def quick_winners(self, X: Any, intercept: Floats, order: Ints, orientation: float, threads: int) -> Ints | None:
        """If the outputs are pairs of classes, and it has a quicker way than float64 values: each row's winning class,
        the first in ``order`` on a tie, or a negative number for a close call."""
        return None

    def piece(self, X: Any, rows: slice) -> Any:
        return take_rows(X, rows)

    def map(self, X: Any, finish: Finish, threads: int, precision: Precision = np.float64) -> Array:
        """``finish`` of the values for all rows of X, computed a piece at a time."""
        size, threads = self.pieces(X, threads, precision)
        if (count := row_count(X)) <= size:
            return finish(*self.values(X, precision))
        pieces = cut(count, max(size, 1))
        return np.concatenate(
            parallel_map(lambda rows: finish(*self.values(self.piece(X, rows), precision)), pieces, threads)
        )


@dataclass(eq=False)
class Expansion:
    kernel: Any
    sources: Any  # Their rows or, for a precomputed kernel, their column numbers.
    weights: sparse.csr_array  # A row per source and a column per output.
    balanced: bool  # Whether each column of weights sums to zero.
    given_directions: Matrix | None = None  # For when the weights are too large to give `directions` accurately.

    def __post_init__(self) -> None:
        self._predictors: dict[Any, Predictor] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds nothing that needs Numba or a GPU."""
        return Expansion, tuple(getattr(self, field.name) for field in fields(self))

    @functools.cached_property
    def directions(self) -> Matrix:
        """For a kernel with explicit features: each output's w, as a row."""
        transform = explicit_features(self.kernel)
        assert transform is not None
        if self.given_directions is not None:
            return self.given_directions
        features = transform(self.sources)
        backend = backend_on("cpu", lambda: costs.NUMPY_TERM * features.nnz if is_sparse(features) else 0.0)
        return directions_of(features, self.weights, balanced=self.balanced, product=backend.accurate_product)

    @functools.cached_property
    def _row_seconds(self) -> float | None:
        return prediction_seconds(self.kernel, self.sources, self.weights)

    def predictor(self, device: str, rows: int) -> Predictor:
        """The one that suits so many new rows."""
        # NumPy goes over all the sources on every call, as long as it would for some dozens of rows.
        each = self._row_seconds
        backend = backend_on(device, None if each is None else lambda: (rows + 30) * each)
        if backend not in self._predictors:
            self._predictors[backend] = backend.predictor(self)
        return self._predictors[backend]

    def similarities(self, X: Any) -> Floats:
        """k(x, source), with a row for each row of X."""
        return self.predictor("cpu", row_count(X)).similarities(X)
