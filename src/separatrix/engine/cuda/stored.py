"""Kernel matrices held whole on the device, and the rounds and sums that read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from separatrix._progress import Watch
from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints
from separatrix.engine.backend import Sum
from separatrix.engine.bursts import Burst, Taken
from separatrix.engine.cuda.batch import Batch, joined, new_problems, parted, sent, slots_for
from separatrix.engine.cuda.device import Budget, DeviceArray, cupy, launch, launch_over, paced
from separatrix.engine.cuda.formula import MOST_SOURCES, Formula, Rows

_ROUNDS_BETWEEN_LOOKS = 4  # A round of retired problems costs about as much as a look does.
_ROWS_PER_BLOCK = 8  # Of a working set's values, for one block of threads to gather.


class Place(NamedTuple):
    """Where a problem's matrix lies in the stored values."""

    base: int
    stride: int
    places: Ints  # For each variable.


def stride_of(rows: int) -> int:
    return -(-rows // 16) * 16  # Every kernel row starts on a cache line.


def values_for(rows: int) -> int:
    return rows * stride_of(rows)


def store(formula: Formula, rows: Rows, matrix: DeviceArray, budget: Budget) -> None:
    """Fill ``matrix`` with the values among ``rows``, computing little more than half of them."""
    count = len(rows)
    height = min(MOST_SOURCES, max(256, count // 16), int(budget.tile**0.5))
    spans = (
        (run, slice(run.start + span.start, run.start + span.stop))
        for run in cut(count, height)
        for span in cut(count - run.start, budget.tile // height // 32 * 32)
    )
    for run, span in paced(spans):
        grid = -(-(span.stop - span.start) // 32), -(-(run.stop - run.start) // 32)
        where = run.start, span.start, matrix, stride_of(count)
        launch("store_tile", grid, (32, 8), *formula.unfinished(rows[run], rows[span]), *where)


def _problems_at(places: Sequence[Place]) -> tuple[Array, DeviceArray]:
    problems = new_problems([place.places.size for place in places])
    problems["base"], problems["stride"] = [place.base for place in places], [place.stride for place in places]
    return problems, joined([place.places for place in places])


def descend(
    bursts: Sequence[Burst], stored: DeviceArray, places: Sequence[Place], budget: Budget, watch: Watch
) -> list[Taken]:
    slots = slots_for(bursts, budget)
    waves = cut(len(bursts), budget.tile // slots**2)
    return [outcome for wave in waves for outcome in _descend(bursts[wave], stored, places[wave], slots, watch)]


def _descend(
    bursts: Sequence[Burst], stored: DeviceArray, places: Sequence[Place], slots: int, watch: Watch
) -> list[Taken]:
    batch, blocks = Batch(bursts, *_problems_at(places), slots), cupy().empty(len(bursts) * slots**2, np.float64)
    reading, longest = (batch.problems, stored, batch.places), max(burst.row.size for burst in bursts)

    def advance() -> None:
        for _ in range(_ROUNDS_BETWEEN_LOOKS):
            batch.choose()
            grid = slots // _ROWS_PER_BLOCK, batch.size
            launch("gather_blocks", grid, (slots,), *reading, batch.working_sets, blocks)
            batch.smo_steps(blocks)
            launch_over(
                "add_moves", longest, *reading, batch.moved_rows, batch.drops, batch.neg_gradient, times=batch.size
            )
        batch.look()

    return batch.run(advance, watch)


def sums(requests: Sequence[Sum], stored: DeviceArray, row_of: Ints) -> list[Floats]:
    """From one matrix, in which ``row_of`` gives each row's place."""
    problems, places = _problems_at([Place(0, stride_of(row_of.size), row_of[each.targets]) for each in requests])
    problems["moved"] = [each.sources.size for each in requests]
    problems["first_moved"] = np.cumsum(problems["moved"]) - problems["moved"]
    moves = joined([row_of[each.sources] for each in requests]), joined([each.weights for each in requests])
    values, longest = cupy().zeros(len(places), np.float64), int(problems["count"].max())
    launch_over("add_moves", longest, sent(problems), stored, places, *moves, values, times=len(requests))
    return parted(values, problems)
