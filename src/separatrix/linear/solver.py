"""Chooses the method from the shape and the scale of the data, and runs it for every class."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from separatrix._progress import Watch
from separatrix._threads import parallel_map
from separatrix._types import Floats, Ints, Matrix
from separatrix._warmup import should_compile
from separatrix.kernels.geometry import is_sparse
from separatrix.linear.hessian import LARGEST_FACTOR, NARROW, Hessian, factoring_time
from separatrix.linear.joint import JointHessian, JointLoss
from separatrix.linear.lasso import proximal_newton
from separatrix.linear.losses import RowLoss
from separatrix.linear.newton import newton
from separatrix.linear.problem import EXACT, Limits, Solution, origin
from separatrix.linear.rows import CALL, Rows

_SMALL = 2**18  # Entries times classes. Such a fit goes on to the last digits, so every method gives the same answer.
_MOSTLY_ZEROS = 0.2  # Dense rows that are filled no more than this are faster as sparse ones.
_SCRATCH_BYTES = 2e8  # For the classes that are solved side by side.
_THREAD_ENTRIES = 10**5  # With fewer, the threads would only wait for Python's lock.
_ROWS_PER_COLUMN, _FEW_ROWS = 60, 10_000  # With fewer, a sample says too little or saves too little.
_WIDE_PASSES = 500  # Descent's budget where Newton's method cannot factor its Hessian.


class Problem(NamedTuple):
    """``size`` losses over the same rows. They are made on demand, as each takes several numbers for each row."""

    loss: Callable[[int], RowLoss | JointLoss]
    size: int
    is_l1: bool = False


class Fitted(NamedTuple):
    coef: Floats  # A row for each function.
    intercept: Floats
    gap: float  # The worst, as are the iterations.
    iterations: int


def solve(X: Matrix, constant: float, problem: Problem, tol: float, max_iter: int, threads: int) -> Fitted:
    """Raises OverflowError if float64 cannot hold the sums."""
    compact, used = _compact(X)
    rows, watch, first = Rows(compact, constant, threads), Watch(), problem.loss(0)
    functions = len(first.is_own) if isinstance(first, JointLoss) else problem.size
    is_small = rows.entries * functions <= _SMALL
    limits = Limits(tol, min(tol, EXACT) if is_small else tol, max_iter, watch)
    newton_time = _newton_time(rows, first)
    passes = rows.width > NARROW if problem.is_l1 else _passes_worth_trying(rows, first, newton_time)
    # Above the small sizes the choice must not depend on what ran before, as the methods agree only within tol.
    compiles = bool(passes) and should_compile("linear", functions * newton_time / 1e9 if is_small else math.inf)
    method = _lasso(rows, limits, compiles) if problem.is_l1 else _ridge(rows, limits, passes * compiles)
    coef, intercept, gap, iterations = np.zeros((functions, X.shape[1])), np.empty(functions), 0.0, 0
    together = max(int(_SCRATCH_BYTES / (80 * rows.count + 32 * rows.width)), 1)
    watch.expect(problem.size, problem.size)
    try:
        for start in range(0, problem.size, together):
            losses = [problem.loss(k) if k else first for k in range(start, min(start + together, problem.size))]
            for k, solution in enumerate(method(losses), start):
                place = slice(None) if solution.w.ndim == 2 else k
                coef[place, used], intercept[place] = solution.w[..., :-1], constant * solution.w[..., -1]
                gap, iterations = max(gap, solution.gap), max(iterations, solution.iterations)
    finally:
        watch.abandoned = True  # Stops the other threads after a failure or Ctrl-C.
    return Fitted(coef, intercept, gap, iterations)


def _compact(X: Matrix) -> tuple[Matrix, Ints | slice]:
    """X in its fastest form, and the columns of X that this has."""
    if not is_sparse(X):
        sample = X[:: max(1, len(X) // 200)]
        if X.size > _SMALL and np.count_nonzero(sample) < _MOSTLY_ZEROS * sample.size:
            return _nonzeros(X), slice(None)
        return X.astype(np.float64, copy=False) if X.nbytes < _SCRATCH_BYTES / 2 else X, slice(None)
    if X.shape[1] < X.nnz / 4:
        return X, slice(None)
    is_used = np.zeros(X.shape[1], bool)
    is_used[0] = is_used[X.indices] = True
    places, used = np.cumsum(is_used, dtype=X.indices.dtype) - 1, is_used.nonzero()[0]
    return sparse.csr_array((X.data, places[X.indices], X.indptr), shape=(X.shape[0], used.size)), used


def _nonzeros(X: Floats) -> Matrix:
    """``csr_array(X)``, several times sooner."""
    places = np.flatnonzero(X != 0)
    starts = np.searchsorted(places, np.arange(len(X) + 1) * X.shape[1])
    values, columns = X.reshape(-1)[places].astype(np.float64, copy=False), places % X.shape[1]
    kind = np.int32 if places.size < 2**31 else np.int64
    return sparse.csr_array((values, columns.astype(kind), starts.astype(kind)), shape=X.shape)


def _is_squared(loss: RowLoss | JointLoss) -> bool:
    return isinstance(loss, RowLoss) and loss.is_squared


def _newton_time(rows: Rows, loss: RowLoss | JointLoss) -> float:
    """Nanoseconds for one function, roughly."""
    steps = 10 if _is_squared(loss) else 40
    product = rows.count * rows.row_time + 10 * CALL
    factored = steps * factoring_time(rows, 0) + 2 * rows.count * rows.gram_row_time
    iterated = steps * 30 * product
    return steps * (2 * product + 40 * rows.count + 60 * CALL) + min(factored, iterated) * (
        1 if isinstance(loss, RowLoss) else 4
    )


def _passes_worth_trying(rows: Rows, loss: RowLoss | JointLoss, newton_time: float) -> float:
    """How long to try descent, before Newton's method takes over from where it has got."""
    if rows.width > LARGEST_FACTOR:
        return _WIDE_PASSES
    if rows.width <= NARROW and rows.entries * loss.zeros().size <= _SMALL * rows.count:
        return 0
    # How many times over one multiplier could move its own row's score. Descent's steps shrink in proportion.
    leverage = rows.mean_squares.sum() * loss.cost.mean() / loss.scale
    passes = newton_time / (rows.count * rows.visit_time)
    if rows.width <= NARROW:
        needed = 8 + leverage * (4 if _is_squared(loss) else 1)
        return passes if needed < passes else 0
    return passes if leverage < 1e4 else 0


Method = Callable[[Sequence[RowLoss | JointLoss]], list[Solution]]


def _side_by_side(rows: Rows, solve: Callable[[int], Solution], count: int, watch: Watch) -> list[Solution]:
    """Two at once, or more if there is memory. Each spreads its own products over the threads that are left."""
    scratch = 6 * rows.entries + 40 * min(rows.width, LARGEST_FACTOR) ** 2
    threads = min(rows.threads, max(int(_SCRATCH_BYTES / scratch), 2)) if rows.entries > _THREAD_ENTRIES else 1

    def counted(k: int) -> Solution:
        with np.errstate(all="ignore"):
            solution = solve(k)
        watch.finish(1)
        return solution

    return parallel_map(counted, range(count), threads)


def _by_newton(rows: Rows, loss: RowLoss | JointLoss, start: Solution, limits: Limits) -> Solution:
    """With many rows for each column, a sample's optimum saves the first steps, which are the dearest."""
    if isinstance(loss, JointLoss):
        return newton(rows, loss, JointHessian(rows, limits.watch), start, limits)
    if loss.is_squared and not start.iterations and rows.count > max(_ROWS_PER_COLUMN * rows.width, _FEW_ROWS):
        index, sample = rows.sample
        part, rough = loss.sampled(index), limits._replace(tol=0.01, goal=0.01, max_iter=min(limits.max_iter, 20))
        w = _by_newton(sample, part, origin(part, rows.width), rough).w
        start = start.improved(w, float(w @ w) / 2 + loss.value(rows.times(w)), start.multipliers, start.dual)
    return newton(rows, loss, Hessian(rows, limits.watch), start, limits)


def _ridge(rows: Rows, limits: Limits, passes: float) -> Method:
    if passes:
        from separatrix.linear.descent import Descent

        descent = Descent(rows)

    def method(losses: Sequence[RowLoss | JointLoss]) -> list[Solution]:
        starts = descent.solve(losses, passes, limits) if passes else [origin(loss, rows.width) for loss in losses]

        def finished(k: int) -> Solution:
            if starts[k].gap <= limits.goal or starts[k].iterations >= limits.max_iter:
                return starts[k]
            return _by_newton(rows, losses[k], starts[k], limits)

        return _side_by_side(rows, finished, len(losses), limits.watch)

    return method


def _lasso(rows: Rows, limits: Limits, compiles: bool) -> Method:
    return lambda losses: _side_by_side(
        rows,
        lambda k: proximal_newton(rows, cast(RowLoss, losses[k]), limits, compiles=compiles),
        len(losses),
        limits.watch,
    )
