"""Shares a search out among a Dask client's workers, each of which runs the usual search on a block of the ledger."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from separatrix._cluster.connection import active_client
from separatrix._cluster.workers import JOBS_PER_WORKER, Workers
from separatrix.engine.plan import backend_on
from separatrix.selection.bayes_search import can_resmooth, counting_parameters
from separatrix.selection.folds import Folds
from separatrix.selection.judging import Judge
from separatrix.selection.ledger import Ledger, Parameters, grouped, short_name
from separatrix.selection.search import configured, search
from separatrix.selection.svm_paths import has_path
from separatrix.selection.svm_search import without_cost
from separatrix.selection.wrappers import Wrapper
from separatrix.svm.parameters import DEVICES


class _Search(NamedTuple):
    estimator: Any
    folds: Folds
    judge: Judge


def client_for(settings: Iterable[Parameters]) -> Any:
    """The active Dask client, unless a model with one of these settings is to run on this machine's GPU."""
    if (client := active_client()) is None:
        return None
    devices = (value for each in settings for name, value in each.items() if short_name(name) == "device")
    return None if any(name in DEVICES and not backend_on(name).travels for name in devices) else client


@contextlib.contextmanager
def searching(
    estimator: Any, folds: Folds, judge: Judge, given: list[Parameters]
) -> Iterator[Callable[[Ledger], None]]:
    """Yield what fills a ledger's empty rows. However often the grid grows, workers are sent the data once."""
    if (client := client_for([estimator.get_params(), *given])) is None:
        yield functools.partial(search, estimator, folds, judge)
        return

    def fill(ledger: Ledger) -> None:
        blocks = _blocks(_sharing_work(estimator, ledger), len(folds.splits), JOBS_PER_WORKER * workers.count)
        jobs = (([ledger.candidates[place] for place in places], chosen) for places, chosen in blocks)
        for block, part in zip(blocks, workers.map(_search_block, jobs), strict=True):
            ledger.take_block(part, *block)

    with Workers(client, _Search(estimator, folds, judge)) as workers:
        yield fill


def _sharing_work(estimator: Any, ledger: Ledger) -> list[list[int]]:
    """The waiting candidates, in the groups that one path or one count serves. The slowest tend to come first."""
    waiting = ledger.waiting
    models = [Wrapper.of(configured(estimator, ledger.candidates[place])).inner for place in waiting]
    if any(map(has_path, models)):
        return grouped(ledger.candidates, waiting, without_cost)[::-1]
    if all(map(can_resmooth, models)):
        return grouped(ledger.candidates, waiting, counting_parameters)
    return [[place] for place in waiting]


def _blocks(groups: list[list[int]], folds: int, wanted: int) -> list[tuple[list[int], list[int]]]:
    """About ``wanted`` blocks of candidates and folds. Folds share a kernel matrix, so they are parted last.

    >>> _blocks([[0, 1], [2, 3]], folds=3, wanted=4)
    [([0, 1], [0, 1]), ([0, 1], [2]), ([2, 3], [0, 1]), ([2, 3], [2])]
    """
    by_group = np.array_split(np.arange(len(groups)), min(len(groups), wanted))
    by_fold = np.array_split(np.arange(folds), min(folds, -(-wanted // len(groups))))
    return [(sorted(p for at in run for p in groups[at]), chosen.tolist()) for run in by_group for chosen in by_fold]


def _search_block(whole: _Search, job: tuple[list[Parameters], list[int]]) -> Ledger:
    candidates, chosen = job
    folds = Folds(whole.folds.X, whole.folds.y, [whole.folds.splits[fold] for fold in chosen])
    ledger = Ledger(candidates, len(chosen))
    search(whole.estimator, folds, whole.judge, ledger)
    return ledger
