"""One fit's use of the engine: shared kernel values, threads, progress and the verdict on how it ended."""

import contextlib
import copy
import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from scipy.linalg.lapack import dpotrf
from sklearn.exceptions import ConvergenceWarning

from separatrix._progress import Progress, Watch, watching
from separatrix._rows import row_count
from separatrix._threads import parallel_map, single_threaded_blas, thread_count
from separatrix._types import Floats, Ints, Matrix
from separatrix._warnings import warn
from separatrix.engine import costs, plan
from separatrix.engine.backend import Band, Outgrown
from separatrix.engine.problem import Certificate, Limits
from separatrix.engine.rows import few_columns_used, narrowed
from separatrix.kernels.forms import LINEAR, form_of, is_python
from separatrix.kernels.geometry import is_sparse
from separatrix.svm.kernel_choice import resolve_gamma, resolve_kernel

Result = TypeVar("Result")


class Batch(NamedTuple):
    """Problems that go to the solver as one list."""

    task: Any  # Whatever says which they are.
    problems: int
    rows: int
    bands: tuple[Band, ...] = ()


class StoppedShortWarning(ConvergenceWarning):  # type: ignore[misc]
    """Says what the certificate does, with advice in terms of the estimator's parameters."""


def _say(message: object) -> None:
    print(f"[separatrix] {message}", file=sys.stderr)


def _say_progress(progress: Progress) -> None:
    problems = f"{progress.solved} of {progress.problems} problems solved, " if progress.problems > 1 else ""
    _say(f"{progress.fraction:4.0%}: {problems}violation {progress.violation:.2g}")


def telling(verbose: bool | int) -> contextlib.AbstractContextManager[None]:
    """Fits that start in the block print their progress, if ``verbose``."""
    return watching(_say_progress) if verbose else contextlib.nullcontext()


def _telling_watch(max_time: float | None) -> Watch:
    with telling(True):
        return Watch(max_time, lambda route: _say(f"plan: {route}"))


def again_if_outgrown(attempt: Callable[[], Result]) -> Result:
    """For work that starts with a `Training`. A second attempt is on the compiled loops."""
    try:
        return attempt()
    except Outgrown:
        pass
    return attempt()


class Training:
    """The kernel of an estimator on checked rows X, on the back end that suits ``solves`` solutions of all its pairs.

    ``balanced`` promises that every problem's coefficients sum to zero, which lets explicit features be centred.
    A ``watch`` is given where the fit is part of a search, which has threads of its own.
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        weights: Floats,
        *,
        balanced: bool = True,
        classes: int = 2,
        solves: int = 1,
        unit: float = 1.0,
        watch: Watch | None = None,
    ) -> None:
        self._estimator, self._began, self._is_part = estimator, time.monotonic(), watch is not None
        self.gamma = resolve_gamma(estimator, X, weights)
        self.kernel, self.rows, used = resolve_kernel(estimator, self.gamma), row_count(X), weights.nonzero()[0]
        self.diagnoses: dict[Any, str] = {}  # By problem: why it has no certificate, where the cause is known.
        self.X, self.unit = X, unit  # tol is counted in this unit of f.
        self.is_soft = math.isfinite(C := float(getattr(estimator, "C", 1.0)))
        watch = watch or (_telling_watch(estimator.max_time) if estimator.verbose else Watch(estimator.max_time))
        is_small = plan.is_small(used.size, in_search=self._is_part)
        shape = self.kernel, X, used.size, classes, solves
        backend = plan.backend_on(estimator.device, lambda: plan.fit_seconds(*shape) if is_small else math.inf)
        resources = thread_count(estimator.n_jobs), estimator.cache_size * 2**20, watch
        # Empty columns add nothing to a product, but would make well filled rows look too sparse to centre.
        form = form_of(self.kernel)
        self.columns = few_columns_used(X) if form == LINEAR and is_sparse(X) else None
        rows, centre_on = self.narrowed(X), used if balanced else None
        # A search and class weights both change C. A hard margin takes its own centre if it needs one.
        keeps_c = not self._is_part and not isinstance(getattr(estimator, "class_weight", None), Mapping)
        if balanced and form == LINEAR and keeps_c:
            is_needed = plan.needs_centre(rows, weights, C if self.is_soft else 1.0, estimator.tol * unit)
            centre_on = used if is_needed else None
        self.gram = backend.gram(self.kernel, rows, centre_on, *resources)
        self.gram.is_balanced = balanced
        self.limits = Limits(
            tol=float(estimator.tol),
            max_steps=None if estimator.max_iter == -1 else min(int(estimator.max_iter), sys.maxsize),
            shrinking=bool(estimator.shrinking),
            polish=is_small and estimator.tol <= costs.POLISHING_TOL,
        )
        if form is None:
            self._inspect_kernel(used)

    @property
    def rough_limits(self) -> Limits:
        """For models that only score held-out rows."""
        limits = self.limits
        return limits if limits.polish else limits._replace(tol=max(limits.tol, costs.ROUGH_TOL), certify=False)

    def narrowed(self, rows: Matrix) -> Matrix:
        """Rows, or directions, in the columns that the solver works on."""
        return rows if self.columns is None else narrowed(rows, self.columns)

    def _inspect_kernel(self, rows: Ints) -> None:
        """A user's own kernel values may not be a kernel at all; a sample shows most such mistakes."""
        sample, values = self.gram.sample(rows)
        slack = 1e-5 * max(values.max(), -values.min())  # Values computed in float32 must pass.
        if (values - values.T).max() > 100 * slack:
            i, j = np.unravel_index(np.abs(values - values.T).argmax(), values.shape)
            raise ValueError(
                f"This is not a kernel, as it is not symmetric: it gives {values[i, j]:.6g} for rows {sample[i]} and "
                f"{sample[j]}, but {values[j, i]:.6g} the other way round. Use (K + K.T) / 2."
            )
        # Cholesky's method clears a valid kernel ten times as soon as the eigenvalues do.
        least, raised = -slack * sample.size**0.5, np.array(values.T, order="F")
        np.fill_diagonal(raised, values.diagonal() - least)
        if dpotrf(raised, clean=False, overwrite_a=True)[1] and (lowest := np.linalg.eigvalsh(values)[0]) < least:
            self.gram.traits = self.gram.traits._replace(definite=False)
            warn(
                f"This is not a valid kernel: it is not positive semi-definite (eigenvalue {lowest:.3g} on "
                f"{sample.size} rows), so the fit may not be the optimum. A kernel measures similarity, not distance; "
                "check its sign."
            )

    def for_batch(self, batch: Batch, side_by_side: int) -> Self:
        """As a batch sees it, where so many share the cache."""
        if not batch.bands and side_by_side == 1:
            return self
        own = copy.copy(self)
        own.gram = self.gram.for_batch(batch.bands, self.gram.cache_bytes / side_by_side)
        return own

    def each(self, solve: Callable[[Batch, Self], Result], batches: Sequence[Batch]) -> list[Result]:
        """Solve batches side by side, started in order."""
        gram, rows = self.gram, max(batch.rows for batch in batches)
        threads = plan.threads_for(rows, len(batches), gram)

        def solve_one(batch: Batch) -> Result:
            result = solve(batch, self.for_batch(batch, min(threads, len(batches))))
            gram.watch.finish(batch.problems)
            return result

        gram.watch.expect(len(batches), sum(batch.problems for batch in batches))
        # A kernel in Python runs on one thread of ours, so its own matrix products may have the others.
        holds_blas = rows > costs.BLAS_ROWS and not is_python(self.kernel)
        try:
            with single_threaded_blas() if holds_blas else contextlib.nullcontext():
                return parallel_map(solve_one, batches, threads, caller_works=self._is_part)
        except BaseException:
            gram.watch.abandoned |= not self._is_part
            raise

    def lone_batch(self, rows: Ints) -> Batch:
        """For a model that is a single problem over these rows."""
        may_band = self.is_soft and not self.gram.traits.is_tiny
        is_band = may_band and plan.band_numbers(np.array([rows.size]), self.gram)[0] >= 0
        return Batch(None, 1, rows.size, (Band(rows),) if is_band else ())

    def one(self, solve: Callable[[Self], Result], rows: Ints) -> Result:
        if not self.gram.traits.is_tiny:
            return self.each(lambda _, own: solve(own), [self.lone_batch(rows)])[0]
        self.gram.watch.expect(1, 1)
        result = solve(self)
        self.gram.watch.finish(1)
        return result

    def report(self, certificate: Certificate, steps: Ints | int) -> None:
        if self._estimator.verbose:
            _say(
                f"{certificate.stop} after {np.sum(steps):,} steps and {time.monotonic() - self._began:.2f} s: "
                f"violation {certificate.violation:.2g}, duality gap {certificate.gap:.2g}"
            )
        if certificate.stop == "converged":
            return
        if self.diagnoses:
            warn(self.diagnoses[min(self.diagnoses)], ConvergenceWarning)
            return
        limit = (
            "its default limit of steps" if self._estimator.max_iter == -1 else f"max_iter={self._estimator.max_iter}"
        )
        cause, cure = ("large C", "lower C") if hasattr(self._estimator, "C") else ("small nu", "raise nu")
        scale = f"Unscaled columns or a very {cause} are the usual cause: scale the columns (StandardScaler), {cure}"
        advice = {
            "max_iter": f"Solver terminated early ({limit})",
            "max_time": f"Solver terminated early (max_time={self._estimator.max_time})",
            "precision": "Solver reached the limit of float64 precision",
        }[certificate.stop]
        raised = "tol" if certificate.stop == "precision" else certificate.stop
        warn(
            f"{advice}, with violation {certificate.violation:.2g} above tol={self.limits.tol:g}. "
            f"{scale}, or raise {raised}.",
            StoppedShortWarning,
        )
