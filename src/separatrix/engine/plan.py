"""Chooses every route, from the shapes, the kernel's traits and the parameters. Nothing here reads a clock."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from separatrix._rows import row_count
from separatrix._types import Floats, Ints, Matrix
from separatrix._warmup import should_compile
from separatrix.engine import costs
from separatrix.engine.backend import Backend, Gram, backend_named
from separatrix.engine.problem import Dual, Limits, Precision
from separatrix.kernels.forms import LINEAR, PRECOMPUTED, Combination, ScalarForm, explicit_features, form_of
from separatrix.kernels.geometry import Geometry, dense, is_sparse

Start = Literal["given", "interior point", "coordinate descent", "nearest points"]
Method = Literal["bursts", "batched", "working sets"]
KernelRows = Literal["stored", "on demand", "cached", "recomputed", "as memory allows"]

_forced: dict[str, Any] = {}


class Plan(NamedTuple):
    """The route by which a list of problems is solved. docs/engine.md describes each choice."""

    backend: str
    values: str
    start: Start
    descent: Method
    kernel_rows: KernelRows
    precision: Precision
    shrinking: bool
    polish: bool
    certify: bool  # False for models that only score held-out rows.
    minds_gap: bool  # Whether a wide duality gap calls for going below tol.

    def __str__(self) -> str:
        return (
            f"{self.backend} back end; values by {self.values}, in {self.precision.__name__}; start: {self.start}; "
            f"descent: {self.descent}; kernel rows: {self.kernel_rows}" + "; polished" * self.polish
        )


@contextlib.contextmanager
def forcing(**choices: Any) -> Iterator[None]:
    """For tests and benchmarks: every first plan made in the block, on any thread, has these fields."""
    _forced.update(choices)
    try:
        yield
    finally:
        _forced.clear()


def backend_on(device: str, numpy_seconds: Callable[[], float] | None = None) -> Backend:
    """For a job that would take so long on NumPy, or with None for work that needs no compiled loop."""
    if device != "cpu":
        return backend_named(device)
    # Loops that even a job of no time would use need no estimate.
    compiles = numpy_seconds and (should_compile("svm", 0.0) or should_compile("svm", numpy_seconds()))
    return backend_named("cpu" if compiles else "reference")


def is_small(rows: int, *, in_search: bool) -> bool:
    """Whether a fit is polished to the exact optimum. Its model is then the same by any route, so NumPy may serve."""
    return rows <= costs.SMALL_SEARCH if in_search else rows < costs.SMALL_FIT


def is_tiny(X: Any) -> bool:
    """Whether the compiled loops take the whole kernel matrix of these rows at once, by the plainest method."""
    if not (is_sparse(X) or isinstance(X, np.ndarray)) or X.ndim != 2 or (rows := X.shape[0]) > costs.TINY_ROWS:
        return False
    return bool(rows * max(rows, 32) * X.shape[1] <= costs.TINY_WORK["sparse" if is_sparse(X) else "dense"])


@np.errstate(over="ignore")
def needs_centre(X: Matrix, weights: Floats, C: float, tol: float) -> bool:
    """For the linear kernel. Moving the intercept back from a centre would take a fifth of a tiny fit."""
    if not is_tiny(X) or np.count_nonzero(weights) < weights.size:
        return True
    sample = np.sort(dense(X)[:: max(1, weights.size // 16)], axis=0)
    low, high = sample[len(sample) // 4], sample[3 * len(sample) // 4]
    size, spread = float(np.maximum(high, -low).max()), float((high / 2 - low / 2).max()) * 2
    terms = C * float(weights.sum()) * X.shape[1] * size * size
    return not (size <= costs.NEAR_ORIGIN * spread and terms <= costs.SPARE_DIGITS * tol)


def value_seconds(kernel: Any, X: Any) -> float:
    """What NumPy takes for one kernel value between rows like those of X."""
    form = form_of(kernel)
    if isinstance(form, Combination):
        return sum(value_seconds(part, X) for part in form.parts)
    if not isinstance(form, ScalarForm) or not hasattr(X, "shape"):
        return costs.NUMPY_VALUE
    kind = "difference" if form.geometry is Geometry.L1_DISTANCE else "product"
    if is_sparse(X):
        return float(costs.NUMPY_VALUE + costs.NUMPY_ENTRY[kind] * X.nnz / X.shape[0])
    return float(costs.NUMPY_VALUE + costs.NUMPY_COLUMN[kind] * X.shape[1])


def fit_seconds(kernel: Any, X: Any, used: int, classes: int, solves: int) -> float:
    """What NumPy takes to solve a fit's problems so many times."""
    problems, variables, steps = math.comb(classes, 2), (classes - 1) * used, 2 * used / classes
    solving = steps * (costs.NUMPY_STEP + costs.NUMPY_VARIABLE * variables) + problems * costs.NUMPY_PROBLEM
    return row_count(X) ** 2 * value_seconds(kernel, X) + solves * solving


def prediction_seconds(kernel: Any, sources: Any, weights: Matrix) -> float | None:
    """What NumPy takes for a new row; None where that is one matrix product, which no loop of ours would beat."""
    if form_of(kernel) == LINEAR and is_sparse(sources) and weights.nnz and weights.shape[1] >= costs.KNOCKOUT_PAIRS:
        return float(weights.shape[1] * costs.NUMPY_VALUE)
    if explicit_features(kernel) is not None or kernel == PRECOMPUTED or not weights.shape[0]:
        return None
    return float(weights.shape[0] * value_seconds(kernel, sources) + weights.nnz * costs.NUMPY_ENTRY["product"])


def spreads_over_workers(X: Any, batches: int, gram: Gram) -> bool:
    """Whether a fit is long enough for a cluster. The solver's own work on a value is that of about 20 columns."""
    return (
        gram.traits.backend == "cpu"
        and batches > 1
        and X.shape[0] * (int(X.size) + 20 * X.shape[0]) > costs.CLUSTER_WORK
    )


def _is_narrow(gram: Gram) -> bool:
    return gram.traits.dense_tiles and gram.traits.cost < costs.WIDE_COST


def _block_bytes(gram: Gram) -> float:
    return max(gram.cache_bytes, costs.SPARE_BYTES)


def band_numbers(sizes: Ints, gram: Gram, precision: Precision = np.float64) -> Ints:
    """For classes of these sizes, each one's band, which is a run of classes; or -1 if its pairs are solved alone.

    All the pairs between two bands make a batch: one list for the solver.
    """
    is_small, most_rows, value_bytes = np.ones(sizes.size, bool), math.inf, np.dtype(precision).itemsize
    if gram.traits.backend == "cpu" and sizes.sum() > costs.ONE_BAND:
        # b bands make about b²/2 batches, of which each thread should have a few.
        most_rows = max(sizes.sum() / math.sqrt(2 * costs.BATCHES_PER_THREAD * gram.threads), costs.LEAST_BAND)
        is_small = sizes <= (costs.NARROW_CLASS if _is_narrow(gram) else costs.STORED_CLASS)
        if not _is_narrow(gram) or sizes.max() <= costs.TINY_CLASS:
            # Half of the cache holds the values within each band, and half those of each thread's two bands.
            values = _block_bytes(gram) / 2 / value_bytes
            most_rows = min(most_rows, values / sizes.sum(), math.sqrt(values / gram.threads) / 2)
            most_rows = float(np.clip(most_rows, costs.LEAST_BAND, math.sqrt(costs.BATCH_BYTES / value_bytes) / 2))
        if not _is_narrow(gram):
            is_small &= (sizes * is_small).cumsum() * value_bytes * (most_rows + 64) < _block_bytes(gram)
        # Saving time on one pair, or on under half of them, would never repay compiling the batches' loops.
        is_small &= sizes.size > 2 and 2 * math.comb(np.count_nonzero(is_small), 2) >= math.comb(sizes.size, 2)
    numbers, band, rows, classes = np.full(sizes.size, -1), -1, math.inf, 0
    for at, size in zip(is_small.nonzero()[0], sizes[is_small].tolist(), strict=True):
        rows, classes = rows + size, classes + 1
        if band < 0 or rows - size / 2 > most_rows or 2 * rows * classes > costs.BATCH_VARIABLES[gram.traits.backend]:
            band, rows, classes = band + 1, size, 1
        numbers[at] = band
    return numbers


def _is_mild(upper: Floats, scale: Any, gram: Gram, limits: Limits) -> bool:
    """Whether few problems of a batch would have to resume after a descent in float32."""
    is_loose = np.all(limits.tol >= costs.BATCH_FLOAT32_TOL * scale)
    return bool(is_loose and upper.max() * gram.traits.size <= costs.BATCH_FLOAT32_COEF * np.min(scale))


def may_store_float32(upper: Floats, gram: Gram, limits: Limits) -> bool:
    """Whether batches of soft margins would gain from float32, if their certificates proved cheap."""
    is_suited = gram.traits.stores_float32 and not _is_narrow(gram) and not limits.polish
    return is_suited and _is_mild(upper, 1.0, gram, limits)


def threads_for(rows: int, batches: int, gram: Gram) -> int:
    """For batches of up to so many rows. Smaller ones spend their time in Python, where threads take turns."""
    return gram.threads if batches > 1 and rows**2 * gram.traits.cost > costs.THREAD_WORK / 3 else 1


def joins_folds(gram: Gram) -> bool:
    """Whether a search's folds go into one list. Where there are threads, they are better off on one each."""
    return gram.traits.backend != "cpu"


def stores_matrix(rows: int, problems: int, values_of_c: int, gram: Gram, limits: Limits) -> bool:
    """Whether the paths of a search, with so many problems in each fold, share one whole matrix in float32."""
    is_float32 = gram.traits.has_float32 and gram.traits.size == 1 and not limits.polish
    return (
        is_float32 and values_of_c > 1 and problems <= costs.STORED_PAIRS and 4 * rows * (rows + 64) <= gram.cache_bytes
    )


def steps_before_wolfe(rows: int) -> float:
    """The SMO steps that a hard margin gets before it switches to Wolfe's method, which costs several times as much."""
    return 500 + rows**3 // 4000 if rows <= costs.WOLFE_ROWS else math.inf


def batch_rows_for(gram: Gram) -> KernelRows:
    """Narrow rows are cheap to compute for each problem. Other values are computed once, for all that use them."""
    if gram.traits.is_tiny:
        return "stored"
    are_tiny = all(b.rows.size <= min(costs.TINY_CLASS * b.classes, costs.ONE_BAND) for b in gram.bands)
    are_many = sum(band.classes for band in gram.bands) > 3
    return "on demand" if _is_narrow(gram) and not (are_tiny and are_many) else "stored"


def kernel_rows_for(variables: int, gram: Gram, precision: Precision) -> KernelRows:
    """Where working sets get their kernel rows. A descent asks again whenever it has shrunk."""
    if gram.matrix is not None and precision is np.float32:
        return "stored"
    row_bytes = variables * np.dtype(precision).itemsize
    one_block = costs.WHOLE_ON_DEMAND if gram.traits.rows_on_demand else costs.WHOLE_AT_ONCE
    if variables <= one_block and variables * row_bytes <= _block_bytes(gram):
        return "on demand"
    has_room = gram.cache_bytes >= costs.LEAST_CACHED_ROWS * row_bytes
    return "cached" if gram.traits.worth_caching and has_room else "recomputed"


def _start_for(dual: Dual, gram: Gram, longest: int) -> Start:
    if gram.squares is None or longest <= costs.HEAD_START_VARIABLES or not dual.linear.any():
        return "given"
    # How far one coefficient can swing the gradient. Large columns or a large C raise it, and slow every small step.
    with np.errstate(over="ignore", invalid="ignore"):
        typical = gram.squares[dual.row].mean()
        leverage = typical * np.median(dual.upper) / np.abs(dual.linear).max()
    columns = gram.traits.columns
    bearable = costs.SMALL_LEVERAGE if longest <= costs.WHOLE_ON_DEMAND else max(columns / 2, costs.LEAST_LEVERAGE)
    if bearable < leverage < np.inf and columns < min(costs.INTERIOR_COLUMNS, longest / 4):
        return "interior point"
    is_suited = gram.traits.backend == "cpu" and not gram.bands and longest > costs.COORDINATE_VARIABLES
    return "coordinate descent" if is_suited and 0 < typical < np.inf else "given"


def plan_for(dual: Dual, gram: Gram, limits: Limits, scale: Floats, *, is_near: bool) -> Plan:
    """``scale`` is `Dual.scale`, and ``is_near`` says that a nearby solution is at hand."""
    traits, longest = gram.traits, dual.problems.longest
    float32 = (traits.has_float32 or traits.stores_float32) and limits.allow_float32 and not limits.polish
    float32 = float32 and bool(((scale > 1e-12) & (scale < 1e12) & (limits.tol > 1e-12 * scale)).all())
    start = "nearest points" if limits.is_thin else "given" if is_near else _start_for(dual, gram, longest)
    descent: Method
    kernel_rows: KernelRows
    if traits.backend != "cpu":
        descent, kernel_rows = "bursts", "as memory allows"
    elif gram.is_batched and start == "given":  # A problem that needs a head start will need long Newton steps too.
        descent, kernel_rows = "batched", batch_rows_for(gram)
        is_offered = traits.has_float32 if kernel_rows == "on demand" else any(b.has_few_vectors for b in gram.bands)
        float32 = float32 and is_offered and _is_mild(dual.upper, scale, gram, limits)
    else:
        float32 = float32 and traits.has_float32 and longest**2 * traits.cost > costs.FLOAT32_WORK
        descent, kernel_rows = "working sets", kernel_rows_for(longest, gram, np.float32 if float32 else np.float64)
    plan = Plan(
        backend=traits.backend,
        values=traits.values,
        start=start,
        descent=descent,
        kernel_rows=kernel_rows,
        precision=np.float32 if float32 else np.float64,
        shrinking=limits.shrinking,
        polish=limits.polish,
        certify=limits.certify,
        minds_gap=limits.certify and not limits.polish and bool(dual.linear.any()),
    )
    return plan._replace(**_forced) if _forced else plan


def plan_after_setback(plan: Plan, dual: Dual, gram: Gram, *, is_inexact: bool) -> Plan:
    """The general route, for problems that a batch found slow or, if ``is_inexact``, that rounding held back."""
    if plan.descent == "bursts":
        return plan
    precision = np.float64 if is_inexact or not gram.traits.has_float32 else plan.precision
    if plan.descent == "working sets" and precision is plan.precision:
        return plan
    kernel_rows = kernel_rows_for(dual.problems.longest, gram, precision)
    return plan._replace(start="given", descent="working sets", kernel_rows=kernel_rows, precision=precision)
