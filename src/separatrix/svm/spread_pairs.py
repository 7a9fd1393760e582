"""Solves the batches of a many-class fit on a Dask client's workers, each of which is sent the rows once."""

import heapq
import time
from collections.abc import Callable, Iterator
from typing import Any

from separatrix._cluster.workers import JOBS_PER_WORKER, Workers
from separatrix.svm.training import Batch, Training, again_if_outgrown


def solved_on_workers(
    client: Any,
    start: Callable[[], Training],
    solve: Callable[[Batch, Training], Any],
    batches: list[Batch],
    own: Training,
) -> Iterator[Any]:
    """``solve`` of each batch, in no set order. On a worker, ``start`` makes what ``own`` is here."""
    watch = own.gram.watch
    with Workers(client, (start, solve)) as workers:
        hands = [
            [batches[at] for at in hand] for hand in _dealt([b.rows for b in batches], JOBS_PER_WORKER * workers.count)
        ]
        watch.expect(len(hands), sum(batch.problems for batch in batches))
        jobs = ((hand, watch.deadline - time.monotonic()) for hand in hands)
        for hand, (results, diagnoses) in zip(hands, workers.map(_solve_hand, jobs), strict=True):
            own.diagnoses |= diagnoses
            watch.finish(sum(batch.problems for batch in hand))
            yield from results


def _dealt(sizes: list[int], count: int) -> list[list[int]]:
    """The batches' positions in up to ``count`` hands of about equal work, which grows with the square of the rows.

    >>> _dealt([3, 5, 4], 2)
    [[1], [0, 2]]
    """
    hands: list[tuple[int, int, list[int]]] = [(0, number, []) for number in range(min(count, len(sizes)))]
    for position in sorted(range(len(sizes)), key=lambda at: -sizes[at]):
        work, number, hand = hands[0]
        hand.append(position)
        heapq.heapreplace(hands, (work + sizes[position] ** 2, number, hand))
    return [sorted(hand) for _, _, hand in sorted(hands, key=lambda each: (-each[0], each[1]))]


def _solve_hand(fit: tuple[Any, Any], job: tuple[list[Batch], float]) -> tuple[list[Any], dict[Any, str]]:
    (start, solve), (batches, seconds_left) = fit, job

    def attempt() -> tuple[list[Any], dict[Any, str]]:
        training = start()
        training.gram.watch.deadline = time.monotonic() + seconds_left
        return training.each(solve, batches), training.diagnoses

    return again_if_outgrown(attempt)
