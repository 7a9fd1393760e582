"""A kernel matrix held whole in float32, for many problems over the same rows, and a descent that reads it.

With every kernel row at hand, a working set can hold all the variables that matter. A few rounds then finish a problem
whose thousands of free variables would make small working sets zigzag. Nothing here is certified.
"""

import threading

import numpy as np

from separatrix._rows import cut
from separatrix._types import Array, Bools, Floats, Ints
from separatrix.engine.certificate import violation_of
from separatrix.engine.cpu.block import Block
from separatrix.engine.cpu.blockwise import Precomputed
from separatrix.engine.cpu.evaluator import FLOAT32_COEF, new_block
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.loops.kkt import objective_and_gap
from separatrix.engine.cpu.loops.sweeps import Sums, sweep_stored
from separatrix.engine.cpu.loops.vectors import TAG_BITS
from separatrix.engine.cpu.subproblem import Stepper
from separatrix.engine.problem import Dual, Variables
from separatrix.engine.progress import Watch

_ROWS_AT_ONCE = 384
_LARGEST_SET = 2**TAG_BITS - 64
_SPARE_SHARE = 0.25  # Of a working set: resting variables close to waking, so that it need not be gathered again.
_SHRUNK_SHARE = 0.55  # Of a working set, below which its wanted variables are worth a smaller one.
_ROUND_GOAL = 0.01  # Of the violation.
_MOST_ROUNDS = 60


class StoredMatrix:
    """Computed on first use, by all the threads that ask for it meanwhile."""

    def __init__(self, rows: int) -> None:
        self._values = new_block(rows, rows, np.float32)
        self._pieces = [(piece, threading.Lock()) for piece in cut(rows, _ROWS_AT_ONCE)]
        self._done: set[int] = set()

    @staticmethod
    def fits(rows: int, budget: float) -> bool:
        return 4 * rows * (rows + 64) <= budget

    def values(self, gram: Gram) -> Array:
        """Every caller's ``gram`` must have the same rows and kernel."""
        evaluator, everyone = gram.evaluator, np.arange(len(self._values))
        if len(self._done) < len(self._pieces):
            targets = evaluator.targets(gram.data, everyone, np.float32)
            for wait in (False, True):
                for piece, lock in self._pieces:
                    if lock.acquire(wait):
                        try:
                            if piece.start not in self._done:
                                gram.watch.check()
                                sources = evaluator.sources(gram.data, everyone[piece], np.float32)
                                evaluator.fill(sources, targets, self._values, everyone[piece] * self._values.shape[1])
                                self._done.add(piece.start)
                        finally:
                            lock.release()
        return self._values


class StoredDescent:
    """Solves a problem of one group again and again as its bounds widen, each time from where it stands."""

    def __init__(self, dual: Dual, matrix: Array, watch: Watch) -> None:
        self._dual, self._matrix = dual, matrix
        self._gram = Gram(Precomputed(), matrix, 1, 0.0, watch)
        self._base = -dual.sign * dual.linear
        self.coef = np.zeros(dual.row.size)
        self.expansion = np.zeros(len(matrix))  # At every row of the matrix, in the problem or not.
        self._ones, self._error = np.ones(max(len(matrix), dual.row.size)), np.zeros(len(matrix))
        self._chosen = np.zeros(dual.row.size, bool)
        self._block: Block | None = None

    def run(self, upper: Floats, tol: float) -> float | None:
        """The bias at the optimum within these bounds, or None if this descent cannot reach it."""
        dual, extremes = self._dual, np.empty((1, 2))
        if upper.max() > FLOAT32_COEF * np.abs(self._base).max():
            return None
        signed, neg_gradient = dual.sign * upper, self._base - self.expansion[dual.row]
        v = Variables(
            self.coef,
            np.minimum(signed, 0),
            np.maximum(signed, 0),
            neg_gradient,
            np.zeros(neg_gradient.size),
            dual.group,
        )
        stepper, bias = Stepper(10**7), np.empty(1)
        for _ in range(_MOST_ROUNDS):
            self._gram.watch.check()
            violation = violation_of(v, extremes)
            objective_and_gap(v, self._base, extremes, bias)
            if violation <= tol:
                return float(bias[0])
            block, chosen = self._working_set(v, bias[0])
            part = v.take(chosen)
            stepper.improve(block, part, max(0.8 * tol, _ROUND_GOAL * violation))
            moved = np.flatnonzero(part.coef != v.coef[chosen])
            self._move(chosen[moved], part.coef[moved])
            neg_gradient[:] = self._base - self.expansion[dual.row]
        return None

    def _working_set(self, v: Variables, bias: float) -> tuple[Block, Ints]:
        rising = np.where(v.coef < v.upper, v.neg_gradient - bias, -np.inf)
        falling = np.where(v.coef > v.lower, bias - v.neg_gradient, -np.inf)
        urge = np.maximum(rising, falling)
        urge[[rising.argmax(), falling.argmax()]] = np.inf  # Without both ends, the violation could not fall.
        wanted: Bools = urge >= 0
        count = int(np.count_nonzero(wanted))
        size = min(int(count * (1 + _SPARE_SHARE)) + 32, _LARGEST_SET, urge.size)
        if self._block is None or not self._chosen[wanted].all() or size < _SHRUNK_SHARE * self._block.rows.size:
            self._chosen[:] = False
            self._chosen[np.argpartition(-urge, size - 1)[:size]] = True
            self._block = None  # Frees its memory for the next one.
            self._block = Block(self._gram, self._dual.row[self._chosen], np.float32)
        return self._block, np.flatnonzero(self._chosen)

    def _move(self, moved: Ints, coef: Floats) -> None:
        change, ones = coef - self.coef[moved], self._ones
        sums = Sums(change, ones[: moved.size], ones[: len(self._matrix)], 0.0, self.expansion, self._error)
        sweep_stored(self._matrix, self._dual.row[moved] * self._matrix.shape[1], sums)
        self.coef[moved] = coef
