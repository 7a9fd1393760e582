"""Solves the pairs of small classes in batches: all the pairs between two bands of classes at once."""

import dataclasses
import math

import numpy as np

from separatrix._threads import parallel_map
from separatrix._types import Ints
from separatrix.engine.bands import Band, StoredBand
from separatrix.engine.batch import solve_batch
from separatrix.engine.evaluator import Precision
from separatrix.engine.gram import THREAD_WORK
from separatrix.engine.problem import Solution
from separatrix.svm.formulations import soft_margin
from separatrix.svm.pairs import Pairing
from separatrix.svm.training import Training

Task = tuple[int, int]

_WIDE = 90.0  # The cost of a kernel value, above which it pays to compute them all, but only once.
_LARGEST_CLASS = {Band: 768, StoredBand: 512}  # In larger pairs float32 and shrinking gain more than Python loses.
_FLOAT32_C, _FLOAT32_TOL = 100.0, 5e-4  # Beyond these, float32's errors would often fail a pair's one certificate.
_FEW_ROWS = 1000  # So few make one band, whatever their classes.
_SPARE_BYTES = 16 << 20  # What stored bands may take however small the cache is.


def _band_numbers(sizes: Ints, kind: type[Band], budget: float) -> Ints:
    """Each class's band, which is a run of classes, or -1 if the class is too large for one."""
    numbers, total = np.full(sizes.size, -1), int(sizes.sum())
    if total <= _FEW_ROWS:
        return np.zeros(sizes.size, np.int64)
    # Bands of a sixth of the rows make enough batches to keep the threads evenly busy.
    most, band, rows = _LARGEST_CLASS[kind] if kind is StoredBand else min(max(total // 6, 384), 2560), -1, total
    for at, size in enumerate(sizes.tolist() if sizes.size > 2 else ()):
        if size <= _LARGEST_CLASS[kind] and (kind is Band or (budget := budget - 8 * size * (most + 64)) > 0):
            band, rows = (band + 1, size) if rows + size > most else (band, rows + size)
            numbers[at] = band
    return numbers


def _runs(first: Ints, sizes: Ints) -> Ints:
    """Runs of consecutive numbers, end to end.

    >>> _runs(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    ends = sizes.cumsum()
    return np.asarray(np.arange(ends[-1]) + (first - ends + sizes).repeat(sizes))


def solve_small_pairs(pairing: Pairing, C: float, training: Training, *, whole: bool) -> dict[Task, Solution]:
    """Soft-margin solutions for those of the pairs that are small, with their coefficients recorded.

    They are summaries, unless they have not converged or are wanted ``whole``.
    """
    evaluator, data = training.gram.evaluator.by_values(training.gram.data)
    gram = dataclasses.replace(training.gram, evaluator=evaluator, data=data)
    sizes = np.array([members.size for members in pairing.members])
    kind = Band if evaluator.supplies_pools and evaluator.cost < _WIDE else StoredBand
    band_of = _band_numbers(sizes, kind, max(gram.cache_bytes, _SPARE_BYTES))
    is_mild = C * pairing.weights.max() * evaluator.size <= _FLOAT32_C and training.limits.tol >= _FLOAT32_TOL
    is_fast = evaluator.has_float32 and is_mild and not training.limits.polish
    precision: Precision = np.float32 if is_fast else np.float64
    batches: dict[Task, list[Task]] = {}
    numbers = band_of.tolist()
    for task in pairing.pairs:
        if min(key := (numbers[task[0]], numbers[task[1]])) >= 0:
            batches.setdefault(key, []).append(task)
    # Counted over all the classes, so that a worker with only some of the pairs takes the same route.
    if not batches or 2 * math.comb(np.count_nonzero(band_of >= 0), 2) < math.comb(sizes.size, 2):
        return {}  # The time saved would never repay that of compiling the batches' loops.
    place = np.zeros(sizes.size, np.int64)  # Of each class's first row, in its band.

    def new_band(number: int) -> Band:
        classes = (band_of == number).nonzero()[0]
        place[classes] = sizes[classes].cumsum() - sizes[classes]
        rows = np.concatenate([pairing.members[each] for each in classes])
        return StoredBand(gram, rows) if kind is StoredBand else Band(gram, rows, precision)

    def solve(key: Task) -> list[Solution]:
        gram.watch.check()
        pools = bands[key[0]].pools(bands[key[1]])
        rows = pools.rows
        shift = rows.size - bands[key[1]].rows.size
        classes = np.array(batches[key])
        counts = sizes[classes].ravel()
        places = _runs((place[classes] + (0, shift)).ravel(), counts)
        sign = np.resize([1.0, -1.0], counts.size).repeat(counts)
        duals = soft_margin(places, sign, C * pairing.weights[rows[places]])
        starts = np.concatenate([[0], counts.cumsum()[1::2]])
        coef, solutions = solve_batch(duals, starts, pools, gram, training.limits, whole=whole)
        pairing.record_many(rows[places], classes[:, ::-1].ravel().repeat(counts), coef)
        gram.watch.finish(sum(not solution.coef.size for solution in solutions))
        return solutions

    used = sorted({number for key in batches for number in key})
    work = float(sizes[band_of >= 0].sum()) ** 2 * evaluator.cost
    bands = dict(zip(used, gram.map(new_band, used, work / max(len(used), 1)), strict=True))
    with training.counting(len(pairing.pairs)):
        found = parallel_map(solve, batches, gram.threads if work > THREAD_WORK else 1)
    return {
        task: each
        for key, some in zip(batches, found, strict=True)
        for task, each in zip(batches[key], some, strict=True)
    }
