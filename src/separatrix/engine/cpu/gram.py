"""A training set's kernel matrix, never formed: blocks and weighted sums of it, on all threads, in bounded memory."""

import copy
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

from separatrix._rows import cut, row_count
from separatrix._threads import parallel_map
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine import costs, plan
from separatrix.engine.backend import Gram, Traits
from separatrix.engine.cpu.evaluator import Evaluator
from separatrix.engine.cpu.evaluators import evaluator_for
from separatrix.engine.cpu.linear import Features
from separatrix.engine.cpu.local import Local
from separatrix.engine.problem import Precision
from separatrix.kernels.forms import is_definite

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_SOURCES = 2048
_MOST_VALUES = 1 << 21  # In one block, for evaluators that form it.


def target_pieces(targets: int, sources: int, cost: float, threads: int) -> list[slice]:
    """Runs of whole panels: a few for each thread, and none too long to wait for."""
    work = targets * sources * cost
    shares = (
        threads * (1 if work < 8 * costs.THREAD_WORK * threads else 3)
        if threads > 1 and work > costs.THREAD_WORK
        else 1
    )
    count = max(shares, int(work / costs.BURST_WORK), targets * sources // _MOST_VALUES)
    count = -(-count // shares) * shares
    return cut(targets, max(1, -(-targets // (64 * count))) * 64)


def source_chunks(sources: int, evaluator: Evaluator) -> list[slice]:
    most = int(min(_MOST_SOURCES, 2e6 / evaluator.cost) / evaluator.near_share)
    return cut(sources, max(48, sources if evaluator.keeps_w else most))


def merged(index: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Each index once, with the sum of its weights."""
    distinct, place = np.unique(index, return_inverse=True)
    return distinct, np.bincount(place, weights).astype(np.float64, copy=False)


class CpuGram(Gram):
    room: Array | None = None  # For the working sets of one batch.

    def _prepare(self, kernel: Any, X: Any, centre_on: Ints | None) -> None:
        self.count, is_tiny = row_count(X), plan.is_tiny(X)
        self.evaluator, self.data = evaluator, data = evaluator_for(kernel, X, centre_on=centre_on, is_tiny=is_tiny)
        self.threads = self.threads if evaluator.thread_safe else 1
        if isinstance(evaluator, Features):
            self.centre, self.squares = evaluator.centre, data.for_tiles.diagonal
        plain = evaluator.by_values(data)[0]
        self.traits = Traits(
            backend="cpu",
            values=evaluator.method,
            definite=is_definite(kernel),
            noise_share=evaluator.typical_share,
            cost=evaluator.cost,
            size=plain.size,
            columns=data.features.shape[1] if evaluator.keeps_w else 0,
            has_float32=evaluator.has_float32 and not is_tiny,
            stores_float32=plain.has_float32 and plain.serves_pools and not is_tiny,
            rows_on_demand=evaluator.rows_on_demand,
            dense_tiles=plain.serves_pools,
            worth_caching=evaluator.worth_caching,
            is_tiny=is_tiny,
        )

    def features(self) -> Matrix:
        return self.data.features

    def places(self) -> Ints | None:
        """For a local kernel: each row's place in an order that has near rows next to each other."""
        return self.data.places if isinstance(self.evaluator, Local) else None

    def by_values(self) -> Self:
        """See `Evaluator.by_values`."""
        view = copy.copy(self)
        view.evaluator, view.data = self.evaluator.by_values(self.data)
        return view

    def map(self, function: Callable[[Item], Result], items: list[Item], work: float) -> list[Result]:
        """Uses only the threads that other batches have no use for."""
        alone = work < costs.THREAD_WORK or self.watch.batches >= self.threads
        return parallel_map(function, items, 1 if alone else self.threads)

    def among(self, rows: Ints) -> Floats:
        """The kernel values among a few rows, in float64."""
        evaluator = self.evaluator
        sides = evaluator.sources(self.data, rows, np.float64), evaluator.targets(self.data, rows, np.float64)
        return evaluator.block(*sides)[:, : rows.size]

    def sums(self, targets: Ints, sources: Ints, weights: Floats, precision: Precision) -> tuple[Floats, Floats]:
        """sum_s weights[s] k(s, t) for each target row, and a bound on each one's rounding error."""
        if (places := self.places()) is None:
            return self._sums(targets, sources, weights, precision)
        by_target, by_source, found = places[targets].argsort(), places[sources].argsort(), np.empty((2, targets.size))
        found[:, by_target] = self._sums(targets[by_target], sources[by_source], weights[by_source], precision)
        return found[0], found[1]

    def _sums(self, targets: Ints, sources: Ints, weights: Floats, precision: Precision) -> tuple[Floats, Floats]:
        evaluator = self.evaluator
        values, error = np.zeros(targets.size), np.zeros(targets.size)
        if not targets.size:
            return values, error
        for chunk in source_chunks(sources.size, evaluator):
            side = evaluator.sources(self.data, sources[chunk], precision)

            def add(piece: slice, side: Any = side, weights: Floats = weights[chunk]) -> None:
                self.watch.check()
                packed = evaluator.targets(self.data, targets[piece], precision)
                evaluator.add(side, weights, packed, values[piece], error[piece])

            passes = evaluator.passes(side.size)
            pieces = target_pieces(targets.size, passes, evaluator.cost, self.threads)
            self.map(add, pieces, targets.size * passes * evaluator.cost)
        return values, error
