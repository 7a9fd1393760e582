"""What the engine asks of a back end. There are three: `reference` (NumPy), `cpu` and `cuda`.

A back end computes kernel values and takes SMO steps. It decides no route and gives no verdict.
"""

import copy
import functools
import importlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from separatrix._devices import on_host
from separatrix._progress import Watch
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.centres import Centres
from separatrix.engine.directions import accurate_product
from separatrix.engine.problem import CONVERGED, Dual, Precision, Stop, Variables
from separatrix.engine.rows import row_moments
from separatrix.engine.segments import Segments
from separatrix.kernels.forms import Curve, ScalarForm, form_of
from separatrix.kernels.standard import Linear

if TYPE_CHECKING:
    from separatrix.engine.expansion import Expansion, Predictor
    from separatrix.engine.plan import Plan


class Traits(NamedTuple):
    """What a back end has found out about a kernel on some rows. The plan is made from these."""

    backend: str
    values: str  # How it computes the kernel values, in words.
    definite: bool
    noise_share: float  # Of a float64 error bound: how far two computations really differ. See `certificate`.
    cost: float = 200.0  # Multiply-adds per value.
    size: float = 1.0  # Of a typical row's value with itself, where that is larger.
    columns: int = 0  # Of explicit features.
    has_float32: bool = False
    stores_float32: bool = False  # Whether a batch's stored values may be in float32.
    rows_on_demand: bool = False  # Whether SMO can compute a kernel row when it first needs it.
    dense_tiles: bool = False  # Whether it can do so for any subset of some dense rows that were packed once.
    worth_caching: bool = False  # Whether reading a kernel row is faster than computing it again.
    is_tiny: bool = False  # Whether it holds the whole matrix, so that any problems are a batch, with no bands.


class Band:
    """Rows that many small problems draw on, so that a back end may compute the values among them only once."""

    def __init__(self, rows: Ints, classes: int = 1, has_few_vectors: bool = False) -> None:
        """If its problems have few support vectors, their certificates need few of the values again."""
        self.rows, self.classes, self.has_few_vectors = rows, classes, has_few_vectors
        self._values: dict[Precision, Array] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Band, (self.rows, self.classes, self.has_few_vectors)

    def values(self, precision: Precision, compute: Callable[[Ints, Precision], Array]) -> Array:
        with self._lock:
            if precision not in self._values:
                self._values[precision] = compute(self.rows, precision)
            return self._values[precision]


class Outcome(NamedTuple):
    """Of a descent, for each problem."""

    stop: Array  # A `Stop`, or "slow" if the plan's descent has given up and the general one should go on.
    steps: Ints
    violation: Floats  # By the descent's own gradient.

    @staticmethod
    def idle(problems: int) -> "Outcome":
        return Outcome(CONVERGED.repeat(problems), np.zeros(problems, np.int64), np.zeros(problems))

    def put(self, problem: int, stop: Stop, steps: int, violation: float) -> None:
        self.stop[problem], self.steps[problem], self.violation[problem] = stop, steps, violation


class Outgrown(Exception):
    """A job on NumPy has proved long enough to compile for. It starts again, and the plan then chooses `cpu`."""


class Checks(NamedTuple):
    """An estimator's validation of rows on the host."""

    converted: Callable[[Any], Matrix]
    refuse_non_finite: Callable[[Matrix], None]


class Descent(Protocol):
    def run(self, goal: Floats, max_steps: Ints) -> Outcome:
        """Lower each problem's violation to its goal, in place. A goal of infinity leaves the problem alone.

        Afterwards ``neg_gradient`` is current, to within ``error``.
        """


class Gram(ABC):
    """The kernel matrix of a training set. It need never be formed."""

    traits: Traits
    is_balanced: bool  # Whether each problem's coefficients sum to zero. Without a centre, the caller may say so.
    # With explicit features (the linear kernel or a feature map), the origin from which they are measured, if it has
    # been moved, and each row's squared distance from it.
    centre: Floats | None = None
    squares: Floats | None = None
    bands: tuple[Band, ...] = ()  # If there are any, the problems at hand use only their rows.
    matrix: Band | None = None  # All the rows, if a search's problems are to share their whole matrix in float32.

    def __init__(self, kernel: Any, X: Any, centre_on: Ints | None, threads: int, cache_bytes: float, watch: Watch):
        """``centre_on`` names rows on which to centre explicit features. That suits only coefficients summing to 0."""
        self.threads, self.cache_bytes, self.watch = threads, cache_bytes, watch
        self.form, self.is_balanced = form_of(kernel), centre_on is not None
        self._prepare(kernel, X, centre_on)

    @abstractmethod
    def _prepare(self, kernel: Any, X: Any, centre_on: Ints | None) -> None: ...

    @abstractmethod
    def among(self, rows: Ints) -> Floats:
        """The kernel values among a few rows, in float64."""

    @abstractmethod
    def expansion(self, dual: Dual, weights: Floats, at: Ints, precision: Precision) -> tuple[Floats, Floats]:
        """For each variable i of ``at``, which rises: Σ weights[j] k(row[j], row[i]) over the variables j of its
        problem, and a bound on the rounding error."""

    @abstractmethod
    def descent(self, dual: Dual, v: Variables, plan: "Plan") -> Descent: ...

    @abstractmethod
    def features(self) -> Matrix:
        """The explicit features on the host, not centred."""

    def coordinate_descent(self, row: Ints, v: Variables, tol: float) -> None:
        """A head start for one problem, which only the `cpu` back end is asked for."""
        raise NotImplementedError

    @property
    def is_explicit(self) -> bool:
        return self.squares is not None

    @property
    def is_batched(self) -> bool:
        return self.traits.is_tiny or bool(self.bands)

    def sample(self, rows: Ints) -> tuple[Ints, Floats]:
        """A hundred or two of the rows, evenly spread, and the kernel values among them."""
        rows = rows[:: max(1, rows.size // 100)].copy()
        return rows, self.among(rows)

    def largest(self, rows: Ints, problems: Segments | None = None) -> Floats:
        """About the largest size of a kernel value among these rows, or among those of each problem."""
        problems = problems or Segments.of(rows.size)
        if isinstance(self.form, ScalarForm) and self.form.curve is Curve.DECAY:
            return np.ones(len(problems))
        return self._largest(rows, problems)

    def _largest(self, rows: Ints, problems: Segments) -> Floats:
        return np.array([np.abs(self.sample(rows[span])[1]).max() for span in problems.slices()])

    def for_batch(self, bands: tuple[Band, ...], cache_bytes: float) -> Self:
        view = copy.copy(self)
        view.bands, view.cache_bytes = bands, cache_bytes
        return view

    def over(self, features: Matrix) -> Self:
        """The linear kernel's matrix of other rows, on the same back end."""
        return type(self)(Linear(), features, None, self.threads, self.cache_bytes, self.watch)


class Backend:
    """As it stands, for rows that lie in the host's memory."""

    travels = True  # Whether a fit may be handed to another thread, or to a cluster's worker.

    def __init__(self, gram: type[Gram], predictor: Callable[["Expansion"], "Predictor"]) -> None:
        self.gram, self.predictor = gram, predictor

    def centres(self, kernel: Any, rows: Matrix) -> Centres:
        return Centres(kernel, rows)

    def require(self, kernel: Any = None) -> None:
        """Refuse, with the way out, if it cannot run on this machine or cannot run this kernel."""

    def why_unavailable(self) -> str | None:
        return None

    def rows(self, X: Any, checks: Checks, n_jobs: int | None, *, at_once: bool) -> Any:
        """A user's rows as it reads them: all of them if ``at_once``, or else perhaps in pieces."""
        checks.refuse_non_finite(X := checks.converted(on_host(X)))
        return X

    def moments(self, X: Any, origin: float) -> tuple[Floats, Floats]:
        """Each row's sum and sum of squares, with every cell measured from ``origin``."""
        return row_moments(X, origin)

    def accurate_product(self, weights: Matrix, rows: Matrix) -> Matrix:
        """weights' @ rows, to float64's last digit or nearly."""
        return accurate_product(weights, rows)


@functools.cache
def backend_named(name: str) -> Backend:
    """Each is imported only now, as `cpu` needs Numba."""
    backend: Backend = importlib.import_module(f"separatrix.engine.{name}.backend").BACKEND
    return backend


class Sum(NamedTuple):
    """A request for Σ weights[s] k(sources[s], t) at each target row t."""

    targets: Ints
    sources: Ints
    weights: Floats


def sums_for(dual: Dual, weights: Floats, at: Ints) -> Iterator[Sum]:
    """`Gram.expansion` as a request for each problem that has some of ``at``."""
    for span, wanted in zip(dual.problems.slices(), dual.problems.among(at).slices(), strict=True):
        if wanted.stop > wanted.start:
            used = (weights[span] != 0).nonzero()[0] + span.start
            yield Sum(dual.row[at[wanted]], dual.row[used], weights[used])


def end_to_end(answers: Iterable[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The values and bounds for such requests, as `Gram.expansion` gives them."""
    values, bounds = zip(*answers, strict=True)
    return np.concatenate(values), np.concatenate(bounds)
