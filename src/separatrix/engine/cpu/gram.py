"""A training set's kernel matrix, never formed: blocks and weighted sums of it, on all threads, in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from separatrix._rows import cut
from separatrix._threads import parallel_map
from separatrix._types import Floats, Ints
from separatrix.engine.cpu.evaluator import Evaluator, Precision
from separatrix.engine.progress import Watch

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in multiply-adds, of which a core does some 30 billion a second.
THREAD_WORK = 6e6  # Less is done before another thread wakes.
_BURST_WORK = 1e9  # One compiled call, during which Ctrl-C waits.
_SPARE_BYTES = 16 << 20
_MOST_SOURCES = 2048
_MOST_VALUES = 1 << 21  # In one block, for evaluators that form it.


def target_pieces(targets: int, sources: int, cost: float, threads: int) -> list[slice]:
    """Runs of whole panels: a few for each thread, and none too long to wait for."""
    work = targets * sources * cost
    shares = threads * (1 if work < 8 * THREAD_WORK * threads else 3) if threads > 1 and work > THREAD_WORK else 1
    count = max(shares, int(work / _BURST_WORK), targets * sources // _MOST_VALUES)
    count = -(-count // shares) * shares
    return cut(targets, max(1, -(-targets // (64 * count))) * 64)


def source_chunks(sources: int, evaluator: Evaluator) -> list[slice]:
    return cut(sources, max(48, sources if evaluator.keeps_w else min(_MOST_SOURCES, int(2e6 / evaluator.cost))))


def merged(index: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Each index once, with the sum of its weights."""
    distinct, place = np.unique(index, return_inverse=True)
    return distinct, np.bincount(place, weights).astype(np.float64, copy=False)


@dataclass
class Gram:
    evaluator: Evaluator
    data: Any  # The training rows, prepared by the evaluator.
    threads: int
    cache_bytes: float  # For each problem.
    watch: Watch
    repeats: bool = False  # Whether a row may stand behind several variables, which then share its kernel values.
    descent: ClassVar[Any] = None  # A back end's own class to take the place of `Descent`.

    @property
    def block_bytes(self) -> float:
        """What whole blocks of values may take, however small the cache is."""
        return max(self.cache_bytes, _SPARE_BYTES)

    def map(self, function: Callable[[Item], Result], items: list[Item], work: float) -> list[Result]:
        """Uses only the threads that other problems have no use for."""
        alone = work < THREAD_WORK or self.watch.problems - self.watch.solved >= self.threads
        return parallel_map(function, items, 1 if alone else self.threads)

    def among(self, rows: Ints) -> Floats:
        """The kernel values among a few rows, in float64."""
        evaluator = self.evaluator
        sides = evaluator.sources(self.data, rows, np.float64), evaluator.targets(self.data, rows, np.float64)
        return evaluator.block(*sides)[:, : rows.size]

    def sample(self, rows: Ints) -> tuple[Ints, Floats]:
        """A hundred or two of the rows, evenly spread, and the kernel values among them."""
        rows = rows[:: max(1, rows.size // 100)].copy()
        return rows, self.among(rows)

    def sums(self, targets: Ints, sources: Ints, weights: Floats, precision: Precision) -> tuple[Floats, Floats]:
        """sum_s weights[s] k(s, t) for each target row, and a bound on each one's rounding error."""
        if not self.repeats:
            return self._sums(targets, sources, weights, precision)
        targets, place = np.unique(targets, return_inverse=True)
        values, error = self._sums(targets, *merged(sources, weights), precision)
        return values[place], error[place]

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
