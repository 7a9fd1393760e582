"""Dual coordinate descent, for rows that are short or nearly at right angles, as those of texts and embeddings are.

It goes in rounds. One product of the rows with every class's w gives the certificates, and shows which rows each class
can leave out of its next round. Importing this module loads Numba.
"""

import math
from collections.abc import Sequence

import numpy as np

from separatrix._threads import parallel_map
from separatrix._types import Floats, Ints
from separatrix.engine.cpu.loops.features import FeatureRows
from separatrix.engine.rows import read_only
from separatrix.linear.joint import JointLoss
from separatrix.linear.loops import dual_passes, joint_passes, row_squares
from separatrix.linear.losses import RowLoss
from separatrix.linear.problem import Limits, Loss, Solution, origin
from separatrix.linear.rows import Rows

_ROUND_GAIN = 0.01  # A round aims at this share of the gap that it starts with.
_ROUND_TIME = 3e8  # Nanoseconds, so that Ctrl-C is soon heard.
_FIRST_PASSES = 12  # Later rounds may double the work done.
_GIVE = 0.12  # What the constant column may add to a step's curvature, as a share of a typical row's square.
_CRAWLING = 1.6  # A dual that grows this much when the work doubles is nowhere near its top.


class Descent:
    """The rows as the compiled loops read them."""

    def __init__(self, rows: Rows) -> None:
        X, none = rows.matrix, np.empty(0)
        values, starts, columns = (X.data, X.indptr, X.indices) if rows.is_sparse else (X.reshape(-1), none, none)
        centre = none if rows.is_sparse else np.zeros(X.shape[1])
        self.rows, self.squares = rows, np.empty(rows.count)
        self.features = FeatureRows(
            read_only(values, values.dtype),
            read_only(starts, np.int64),
            read_only(columns, np.int32),
            centre,
            X.shape[1],
        )

        def measure(span: slice) -> None:
            row_squares(self.features, np.zeros(rows.width), span.start, self.squares[span])

        parallel_map(measure, rows.spans, rows.threads)
        if not np.isfinite(self.squares).all():
            raise OverflowError
        self._give = min(_GIVE * float(self.squares.mean()) / (rows.constant**2 or 1.0), 1.0) or 1.0

    def passes(
        self,
        loss: RowLoss,
        multipliers: Floats,
        w: Floats,
        order: Ints,
        dual: float,
        goal: float,
        visits: int,
        seed: int,
    ) -> int:
        """`dual_passes`."""
        state = multipliers, w, order, float(dual), float(goal), visits, seed
        return dual_passes(self.features, self.rows.constant, self._give, self.squares, loss, *state)

    def solve(self, losses: Sequence[RowLoss | JointLoss], passes: float, limits: Limits) -> list[Solution]:
        """Each problem, as far as that many passes over all the rows take it."""
        budget = math.ceil(min(passes, limits.max_iter) * self.rows.count)
        runs = [_Run(self, loss, budget, limits) for loss in losses]
        going, scores = runs, [loss.zeros() for loss in losses]
        while True:
            rounds = zip(going, scores, strict=True)
            moved = parallel_map(lambda each: each[0].advance(each[1]), rounds, self.rows.threads)
            if not (going := [run for run, has_moved in zip(going, moved, strict=True) if has_moved]):
                return [run.best for run in runs]
            product = self.rows.times(going[0].w if len(going) == 1 else np.array([run.w for run in going]))
            scores = [product] if len(going) == 1 else list(product)


class _Run:
    """One problem's descent. ``w`` is the rows' sum, weighted by ``multipliers``, but its last entry may lag."""

    def __init__(self, descent: Descent, loss: RowLoss | JointLoss, budget: int, limits: Limits) -> None:
        self.descent, self.loss, self.budget, self.limits = descent, loss, budget, limits
        self.best = origin(loss, descent.rows.width)
        self.w, self.multipliers = self.best.w, self.best.multipliers
        self.visits, self.rounds, self.milestone = 0, 0, (0, 0.0)

    def advance(self, scores: Floats) -> bool:
        """Certify w, whose scores these are, and go one more round. False if there is no call for one."""
        rows, loss, limits = self.descent.rows, self.loss, self.limits
        limits.report(self.best.gap)
        square = np.vdot(self.w, self.w)
        last, total = self.w[..., -1], rows.constant * self.multipliers.sum(axis=-1)
        primal = square / 2 + loss.value(scores)
        dual = loss.dual(self.multipliers) - (square - np.vdot(last, last) + np.vdot(total, total)) / 2
        best = self.best.improved(self.w, primal, self.multipliers, dual)
        self.best = best._replace(iterations=min(math.ceil(self.visits / rows.count), limits.max_iter))
        if best.gap <= limits.goal or self.visits >= self.budget or self._is_crawling(dual):
            return False
        doubt = math.sqrt(best.gap) / 2
        order = _unsettled(loss, self.multipliers, scores, doubt)
        goal = max(_ROUND_GAIN * best.gap, limits.goal / 2)
        visit_time = rows.visit_time * (self.w.size // rows.width)
        visits = min(max(self.visits, _FIRST_PASSES * rows.count), self.budget - self.visits, _ROUND_TIME / visit_time)
        self.w, self.rounds = self.w.copy(), self.rounds + 1  # The best solution may hold the old arrays.
        if isinstance(loss, RowLoss):
            self.multipliers = self.multipliers.copy()
            made = self.descent.passes(loss, self.multipliers, self.w, order, dual, goal, int(visits) + 1, self.rounds)
        else:
            shares, codes = np.ascontiguousarray(loss.shares(self.multipliers).T), loss.is_own.argmax(axis=0)
            state = codes, loss.cost, shares, self.w, order, float(dual), goal, int(visits) + 1, self.rounds, doubt
            made = joint_passes(self.descent.features, rows.constant, self.descent.squares, *state)
            self.multipliers = loss.of_shares(shares.T)
        self.visits += made + rows.count // 4  # The certificate takes time too.
        return True

    def _is_crawling(self, dual: float) -> bool:
        """Steps are as short as the largest column makes them, so unscaled columns leave the dual rising steadily."""
        visits, earlier = self.milestone
        if self.visits < max(2 * visits, _FIRST_PASSES * self.descent.rows.count):
            return False
        self.milestone = self.visits, dual
        return bool(visits and dual > _CRAWLING * earlier)


def _unsettled(loss: Loss, multipliers: Floats, scores: Floats, doubt: float) -> Ints:
    """The rows whose multipliers would want to move if their scores were off by ``doubt`` times the loss's scale."""
    if scores.ndim > 1 or not multipliers.any():
        return np.arange(scores.shape[-1])
    smooth, shift = loss.smoothed(multipliers, 1 / loss.scale), doubt * loss.scale
    is_unsettled = (smooth.multipliers(scores - shift) != multipliers) | (
        smooth.multipliers(scores + shift) != multipliers
    )
    return np.flatnonzero(is_unsettled)
