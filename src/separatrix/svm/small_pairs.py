"""Solves the pairs of small classes in batches, which share each class's own kernel values."""

import dataclasses

import numpy as np

from separatrix._threads import parallel_map
from separatrix._types import Ints
from separatrix.engine.batch import Band, solve_batch
from separatrix.engine.gram import THREAD_WORK
from separatrix.engine.problem import Solution
from separatrix.svm.formulations import soft_margin
from separatrix.svm.pairs import Pairing
from separatrix.svm.training import Training

Task = tuple[int, int]

# Rows in a pair. A batch computes every kernel value, which in larger pairs costs more than sharing them saves.
_NARROW_PAIR, _WIDE_PAIR, _WIDE = 640, 1024, 100.0
_BAND_ROWS = 512
_SPARE_BYTES = 16 << 20  # What the bands may take however small the cache is.


def _band_numbers(sizes: Ints, pair_rows: int, budget: float) -> Ints:
    """Each class's band, or -1 if it is too large for one. A band is a run of classes of a few hundred rows."""
    if sizes.sum() <= pair_rows:
        return np.zeros(sizes.size, np.int64)
    numbers, band, rows = np.full(sizes.size, -1), 0, 0
    for at, size in enumerate(sizes.tolist()):
        if 2 * size <= pair_rows and (budget := budget - 8 * size * (_BAND_ROWS + 64)) > 0:
            band, rows = (band + 1, size) if rows + size > _BAND_ROWS else (band, rows + size)
            numbers[at] = band
    return numbers


def _runs(first: Ints, sizes: Ints) -> Ints:
    """Runs of consecutive numbers, end to end.

    >>> _runs(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    ends = sizes.cumsum()
    return np.arange(ends[-1]) + (first - ends + sizes).repeat(sizes)


def solve_small_pairs(pairing: Pairing, C: float, training: Training, *, whole: bool) -> dict[Task, Solution]:
    """Soft-margin solutions for those of the pairs that are small, with their coefficients recorded.

    They are summaries, unless they have not converged or are wanted ``whole``.
    """
    evaluator, data = training.gram.evaluator.by_values(training.gram.data)
    gram = dataclasses.replace(training.gram, evaluator=evaluator, data=data)
    sizes = np.array([members.size for members in pairing.members])
    band_of = _band_numbers(
        sizes, _WIDE_PAIR if evaluator.cost > _WIDE else _NARROW_PAIR, max(gram.cache_bytes, _SPARE_BYTES)
    )
    batches: dict[Task, list[Task]] = {}
    numbers = band_of.tolist()
    for task in pairing.pairs:
        if min(key := (numbers[task[0]], numbers[task[1]])) >= 0:
            batches.setdefault(key, []).append(task)
    place = np.zeros(sizes.size, np.int64)  # Of each class's first row, in its band.

    def new_band(number: int) -> Band:
        classes = (band_of == number).nonzero()[0]
        place[classes] = sizes[classes].cumsum() - sizes[classes]
        return Band(gram, np.concatenate([pairing.members[each] for each in classes]))

    def solve(key: Task) -> list[Solution]:
        gram.watch.check()
        first, second = bands[key[0]], bands[key[1]]
        square, shift = (first.square, 0) if first is second else first.joined(second)
        rows = np.zeros(shift + second.rows.size, np.int64)
        rows[: first.rows.size], rows[shift:] = first.rows, second.rows
        classes = np.array(batches[key])
        counts = sizes[classes].ravel()
        places = _runs((place[classes] + (0, shift)).ravel(), counts)
        sign = np.resize([1.0, -1.0], counts.size).repeat(counts)
        duals = soft_margin(places, sign, C * pairing.weights[rows[places]])
        starts = np.concatenate([[0], counts.cumsum()[1::2]])
        coef, solutions = solve_batch(duals, starts, square, training.limits, definite=evaluator.definite, whole=whole)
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
