"""Solves the pairs of small classes in batches: all the pairs between two bands of classes at once."""

import dataclasses
import math
from itertools import chain

import numpy as np

from separatrix._threads import parallel_map
from separatrix._types import Ints
from separatrix.engine.batch import solve_batch
from separatrix.engine.cpu.bands import Band, StoredBand
from separatrix.engine.cpu.gram import THREAD_WORK, Gram
from separatrix.engine.cpu.symmetry import WIDE_COST
from separatrix.engine.problem import Solution
from separatrix.engine.solver import Limits
from separatrix.svm.formulations import soft_margin
from separatrix.svm.pairs import Pairing
from separatrix.svm.training import Training

Task = tuple[int, int]

_NARROW_CLASS, _STORED_CLASS = 768, 512  # Rows. In larger pairs, the descent gains more than Python loses.
_FLOAT32_C, _FLOAT32_TOL = 100.0, 5e-4  # Beyond these, float32's errors would often fail a pair's one certificate.
_FEW_ROWS = 1000  # So few make one band, whatever their classes.


def _is_narrow(gram: Gram) -> bool:
    return gram.evaluator.serves_pools and gram.evaluator.cost < WIDE_COST


def _band_numbers(sizes: Ints, gram: Gram) -> Ints:
    """Each class's band, which is a run of classes, or -1 if the class is left to the descent."""
    if sizes.sum() <= _FEW_ROWS:
        return np.zeros(sizes.size, np.int64)
    if _is_narrow(gram):
        # Bands of a sixth of the rows make enough batches to keep the threads evenly busy.
        is_small, band_rows = sizes <= _NARROW_CLASS, min(max(sizes.sum() // 6, 384), 2560)
    else:
        is_small, band_rows = sizes <= _STORED_CLASS, _STORED_CLASS
        is_small &= (sizes * is_small).cumsum() * 8 * (band_rows + 64) < gram.block_bytes
    numbers, band, rows = np.full(sizes.size, -1), -1, math.inf
    # Saving time on one pair, or on under half of them, would never repay compiling the batches' loops.
    if sizes.size > 2 and 2 * math.comb(np.count_nonzero(is_small), 2) >= math.comb(sizes.size, 2):
        for at in is_small.nonzero()[0]:
            band, rows = (band + 1, sizes[at]) if rows + sizes[at] > band_rows else (band, rows + sizes[at])
            numbers[at] = band
    return numbers


def _new_band(gram: Gram, rows: Ints, limits: Limits, largest_bound: float) -> Band:
    if not _is_narrow(gram):
        return StoredBand(gram, rows)
    is_mild = largest_bound * gram.evaluator.size <= _FLOAT32_C and limits.tol >= _FLOAT32_TOL and not limits.polish
    return Band(gram, rows, np.float32 if is_mild and gram.evaluator.has_float32 else np.float64)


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
    band_of, batches = _band_numbers(sizes, gram), dict[Task, list[Task]]()
    numbers, largest_bound = band_of.tolist(), C * float(pairing.weights.max())
    for task in pairing.pairs:
        if min(key := (numbers[task[0]], numbers[task[1]])) >= 0:
            batches.setdefault(key, []).append(task)
    if not batches:
        return {}
    place = np.zeros(sizes.size, np.int64)  # Of each class's first row, in its band.

    def new_band(number: int) -> Band:
        classes = (band_of == number).nonzero()[0]
        place[classes] = sizes[classes].cumsum() - sizes[classes]
        rows = np.concatenate([pairing.members[each] for each in classes])
        return _new_band(gram, rows, training.limits, largest_bound)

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
    bands = dict(zip(used, gram.map(new_band, used, work / len(used)), strict=True))
    with training.counting(len(pairing.pairs)):
        found = parallel_map(solve, batches, gram.threads if work > THREAD_WORK else 1)
    return dict(zip(chain(*batches.values()), chain(*found), strict=True))
