"""Small problems in batches. One at a time, each would spend most of its time in Python."""

import bisect
import functools

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix._vectors import MOST_TAGGED
from separatrix.engine import costs
from separatrix.engine.backend import Outcome
from separatrix.engine.cpu.evaluator import EMPTY_BLOCK, new_block, padded, row_starts
from separatrix.engine.cpu.gram import CpuGram
from separatrix.engine.cpu.loops.batches import Aims, Pool, descend_each, expand_each, steppers_for
from separatrix.engine.cpu.loops.kernel_rows import no_row_source
from separatrix.engine.cpu.loops.sweeps import mirror
from separatrix.engine.cpu.symmetry import square
from separatrix.engine.plan import Plan
from separatrix.engine.problem import ROUNDOFF, Dual, Precision, Variables

_NO_GAP = np.array([np.inf])


class Pools:
    """The rows of one band or two, or all of a tiny fit, from which a batch's problems take their kernel values.

    If ``is_stored``, every value is computed once, in the precision that is asked for first. Otherwise, and in the
    other precision, each problem computes the rows that it needs.
    """

    def __init__(self, gram: CpuGram, *, is_stored: bool) -> None:
        self._evaluator, self._data = gram.evaluator.by_values(gram.data)
        self._pools: dict[Precision, Pool] = {}
        self._gram = gram.by_values() if is_stored and not gram.traits.is_tiny else None
        if gram.traits.is_tiny:
            self._rows = self.place = np.arange(gram.count)  # The place of each row of the data, in the pools.
            self._pools[np.float64] = self._pool(np.float64, self._evaluator.whole(self._data, self._rows))
            return
        *others, last = (band.rows for band in gram.bands)
        # A stored band starts on a whole panel. The padding is never read.
        self._rows = np.concatenate([*(np.resize(rows, padded(rows.size)) for rows in others), last])
        self.place = np.empty(self._rows.max() + 1, np.int64)
        self.place[self._rows[::-1]] = np.arange(self._rows.size)[::-1]

    def _stored(self, gram: CpuGram, precision: Precision) -> Array:
        """The values within a band serve all its batches."""
        own = [band.values(precision, functools.partial(square, gram)) for band in gram.bands]
        if len(own) == 1:
            return own[0]
        (first, second), (count, shift) = (band.rows for band in gram.bands), own[0].shape
        matrix = new_block(self._rows.size, self._rows.size, precision)
        np.fill_diagonal(matrix[count:shift, count:shift], 0.0)  # Only the diagonal of the padding is copied.
        matrix[:count, :shift], matrix[shift:, shift:] = own
        sides = (
            self._evaluator.sources(self._data, first, precision),
            self._evaluator.targets(self._data, second, precision),
        )
        self._evaluator.fill(*sides, matrix, row_starts(matrix)[:count] + shift)
        mirror(matrix, 0, shift, shift, self._rows.size)
        return matrix

    def _pool(self, precision: Precision, matrix: Array | None) -> Pool:
        evaluator, data, rows = self._evaluator, self._data, self._rows
        if matrix is None:
            values = EMPTY_BLOCK[precision], np.full(rows.size, -1), *evaluator.pool_row_source(data, rows, precision)
        else:
            values = (
                matrix,
                row_starts(matrix),
                no_row_source(np.dtype(precision)),
                matrix.diagonal().astype(np.float64),
            )
        errors = evaluator.source_error(data, rows), evaluator.target_error(data, rows, precision)
        return Pool(*values, *errors, evaluator.floor, ROUNDOFF[precision])

    def __getitem__(self, precision: Precision) -> Pool:
        if precision not in self._pools:
            self._pools[precision] = self._pool(
                precision, None if self._gram is None else self._stored(self._gram, precision)
            )
            self._gram = None
        return self._pools[precision]

    @property
    def stores_float64(self) -> bool:
        return self._gram is not None or (np.float64 in self._pools and self._pools[np.float64].matrix.size > 0)

    def among(self, rows: Ints) -> Floats:
        return self[np.float64].matrix.take(self.place[rows], axis=0).take(self.place[rows], axis=1)

    def expansion(self, dual: Dual, weights: Floats, at: Ints) -> tuple[Floats, Floats]:
        return expand_each(self[np.float64], self.place[dual.row], dual.problems.stops, weights, at)


class Batched:
    def __init__(self, dual: Dual, v: Variables, gram: CpuGram, plan: Plan, pools: Pools) -> None:
        assert dual.problems.longest <= MOST_TAGGED
        self._problems, self._v, self._gram = dual.problems, v, gram
        self._loops = steppers_for(np.dtype(plan.precision)), pools[plan.precision]
        self._place = pools.place[dual.row]
        # The solver would resume a problem with twice this gap for each unit of the goal.
        minds_gap = plan.minds_gap and dual.upper.max() < np.inf
        self._gap = costs.WIDE_GAP / costs.HEADROOM / 2 / dual.scale() if minds_gap else None
        self._at_zero = dual.neg_gradient_at_zero() if minds_gap else dual.linear  # Only the gap reads it.

    def run(self, goal: Floats, max_steps: Ints) -> Outcome:
        problems, watch = self._problems, self._gram.watch
        gap = _NO_GAP.repeat(goal.size) if self._gap is None else self._gap * goal
        aims = Aims(goal, gap, np.minimum(max_steps, costs.BATCH_STEPS), self._gram.traits.noise_share)
        outcome, noise, first, first_late = Outcome.idle(goal.size), np.empty(goal.size), 0, goal.size
        found, starts = (outcome.steps, outcome.violation, noise), problems.starts.tolist()
        while first < goal.size:
            last = bisect.bisect_left(starts, starts[first] + costs.VARIABLES_AT_ONCE)
            if first < first_late and watch.expired():  # A few steps, so that each model means something.
                first_late, aims.steps[first:] = first, np.minimum(aims.steps, 2 * problems.sizes)[first:]
            descend_each(*self._loops, self._place, problems.stops, self._v, self._at_zero, aims, first, last, found)
            watch.advance(0.0, outcome.violation.item(last - 1))
            first = last
        if np.count_nonzero(is_met := outcome.violation <= goal) < goal.size:
            causes = outcome.steps >= max_steps, np.arange(goal.size) >= first_late, outcome.violation <= noise
            outcome.stop[~is_met] = np.select(causes, ("max_iter", "max_time", "precision"), "slow")[~is_met]
        return outcome
