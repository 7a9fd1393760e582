"""One fit's use of the engine: shared kernel values, threads, progress and the verdict on how it ended."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from separatrix._rows import row_count
from separatrix._threads import parallel_map, single_threaded_blas, thread_count
from separatrix._types import Ints
from separatrix._warnings import warn
from separatrix.engine.cpu.evaluator import Evaluator
from separatrix.engine.cpu.evaluators import evaluator_for
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.problem import Certificate
from separatrix.engine.progress import Progress, Watch, watching
from separatrix.engine.solver import Limits

Task = TypeVar("Task")
Result = TypeVar("Result")

_SMALL = 1000  # Rows. A fit this small is finished to full precision, which costs next to nothing.
_PAIR_THREAD_WORK = 2e6  # Multiply-adds. Smaller problems spend their time in Python, where threads take turns.


def _print_progress(progress: Progress) -> None:
    problems = f"{progress.solved} of {progress.problems} problems solved, " if progress.problems > 1 else ""
    print(f"[separatrix] {progress.fraction:4.0%}: {problems}violation {progress.violation:.2g}", file=sys.stderr)


class StoppedShortWarning(ConvergenceWarning):  # type: ignore[misc]
    """Says what the certificate does, with advice in terms of the estimator's parameters."""


class Training:
    """``balanced`` promises that every problem's coefficients sum to zero, which lets explicit features be centred."""

    _gram_class = Gram

    def __init__(self, estimator: Any, kernel: Any, X: Any, used: Ints, *, balanced: bool) -> None:
        self._estimator, self._began = estimator, time.monotonic()
        with watching(_print_progress) if estimator.verbose else contextlib.nullcontext():
            watch = Watch(estimator.max_time)
        evaluator, data = self.evaluator_for(kernel, X, used if balanced else None)
        self.rows = row_count(X)
        self.diagnoses: dict[Any, str] = {}  # By problem: why it has no certificate, where the cause is known.
        self.centre = evaluator.centre
        threads = thread_count(estimator.n_jobs) if evaluator.thread_safe else 1
        self.gram = self._gram_class(evaluator, data, threads, estimator.cache_size * 2**20, watch)
        self.limits = Limits(
            tol=float(estimator.tol),
            max_steps=None if estimator.max_iter == -1 else int(estimator.max_iter),
            shrinking=bool(estimator.shrinking),
            polish=used.size <= _SMALL and estimator.tol <= 1e-3,
        )
        # For models that only score held-out rows, where an error of 0.02 in f is lost in the sampling noise.
        rough = self.limits._replace(tol=max(self.limits.tol, 0.02), certify=False)
        self.rough_limits = self.limits if self.limits.polish else rough
        if evaluator.is_given:
            self._inspect_kernel(used)

    def evaluator_for(self, kernel: Any, X: Any, centre_on: Ints | None = None) -> tuple[Evaluator, Any]:
        """An evaluator on this fit's device, and X prepared for it."""
        return evaluator_for(kernel, X, centre_on=centre_on)

    def _inspect_kernel(self, rows: Ints) -> None:
        """A user's own kernel values may not be a kernel at all; a sample shows most such mistakes."""
        sample, values = self.gram.sample(rows)
        slack = 1e-5 * np.abs(values).max()  # Values computed in float32 must pass.
        if np.abs(values - values.T).max() > 100 * slack:
            i, j = np.unravel_index(np.abs(values - values.T).argmax(), values.shape)
            raise ValueError(
                f"This is not a kernel, as it is not symmetric: it gives {values[i, j]:.6g} for rows {sample[i]} and "
                f"{sample[j]}, but {values[j, i]:.6g} the other way round. Use (K + K.T) / 2."
            )
        if (lowest := np.linalg.eigvalsh(values)[0]) < -slack * sample.size**0.5:
            self.gram.evaluator.definite = False
            warn(
                f"This is not a valid kernel: it is not positive semi-definite (eigenvalue {lowest:.3g} on "
                f"{sample.size} rows), so the fit may not be the optimum. A kernel measures similarity, not distance; "
                "check its sign."
            )

    def each(self, solve: Callable[[Task], Result], tasks: Sequence[Task], sizes: Sequence[int]) -> list[Result]:
        """Solve problems side by side, the largest first so that the threads finish together."""
        gram, order = self.gram, sorted(range(len(tasks)), key=lambda position: -sizes[position])
        threads = gram.threads if max(sizes) ** 2 * gram.evaluator.cost > _PAIR_THREAD_WORK else 1
        budget = gram.cache_bytes
        gram.cache_bytes /= min(threads, len(tasks))

        def solve_one(position: int) -> Result:
            result = solve(tasks[position])
            gram.watch.finish()
            return result

        with self._holding_blas(max(sizes)), self.counting(len(tasks)):
            results = dict(zip(order, parallel_map(solve_one, order, threads, caller_works=False), strict=True))
        gram.cache_bytes = budget
        return [results[position] for position in range(len(tasks))]

    @contextlib.contextmanager
    def counting(self, problems: int) -> Iterator[None]:
        """For work on up to so many problems. Those that it leaves drop out of the tally; a failure stops them all."""
        watch = self.gram.watch
        watch.problems += problems
        try:
            yield
        except BaseException:
            watch.abandoned = True
            raise
        watch.problems = watch.solved

    def one(self, solve: Callable[[], Result], size: int) -> Result:
        """`each`, for a fit that is a single problem."""
        return self.each(lambda _: solve(), [None], [size])[0]

    @contextlib.contextmanager
    def _holding_blas(self, size: int) -> Iterator[None]:
        # A callable kernel runs on one thread of ours, so its own matrix products may have the others.
        with single_threaded_blas() if self.gram.evaluator.thread_safe and size > 150 else contextlib.nullcontext():
            yield

    def report(self, certificate: Certificate, steps: int) -> None:
        if self._estimator.verbose:
            print(
                f"[separatrix] {certificate.stop} after {steps:,} steps and {time.monotonic() - self._began:.2f} s: "
                f"violation {certificate.violation:.2g}, duality gap {certificate.gap:.2g}",
                file=sys.stderr,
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
