"""One pass over the rows: the smoothed hinge loss of every pair of classes, and what its gradient and dual need.

With the shortfall u = 1 − y f(x) and the smoothing h, the loss is max over 0 <= a <= 1 of a (u + h/2) − h a²/2. That is
0 up to u = −h/2, the hinge u from h/2 on, and a parabola between. A row's multiplier is its best a times C · weight.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._batches import merged
from separatrix._threads import parallel_map, single_threaded_blas, thread_count
from separatrix._types import Bools, Floats, Ints, Matrix
from separatrix.budget.basis import Basis
from separatrix.budget.batch import Batch
from separatrix.budget.sample import Ceilings, Sample, keys_of
from separatrix.engine import costs
from separatrix.engine.problem import Precision

_PIECES_A_THREAD = 16  # Their sums are held at once.
BIN_EDGES = np.linspace(-4.05, 7.95, 121)  # Of y f.
_LEAST_IMPORTANCE = 1e-4  # Any row may come to the margin later.


def slopes(margins: Floats, smoothing: float) -> Floats:
    """The best a, at each y f(x)."""
    return np.clip((1 - margins) / smoothing + 0.5, 0.0, 1.0)


def bins(margins: Floats) -> Ints:
    return np.searchsorted(BIN_EDGES, margins)


def beyond_parabola(margins: Floats, smoothing: float) -> Floats:
    """How far each y f(x) is from the parabola, in units of its width."""
    return np.maximum(np.abs(1 - margins) / smoothing - 0.5, 0.0)


class Contests(NamedTuple):
    """One class's functions against each other class in turn, signed to be positive for it."""

    weights: sparse.csr_array  # A row for each function of the basis, and a column for each rival.
    intercepts: Floats
    entries: tuple[Ints, Ints]  # The rival and the function of every coefficient, a rival after another.
    starts: Ints  # Of each rival's entries, and their end.
    is_open: Bools  # False for the rivals that take no part in this pass.

    @classmethod
    def of(cls, count: int, functions: list[tuple[Ints, Floats, float]], signs: Floats) -> "Contests":
        """Each function is given as some of the ``count`` in the basis, their coefficients, and an intercept.

        A sign of 0 leaves that rival out.
        """
        used, coefs, intercepts = zip(*functions, strict=True)
        sizes = [each.size for each in used]
        rivals, places = np.repeat(np.arange(signs.size), sizes), np.concatenate(used)
        weights = sparse.csr_array((np.concatenate(coefs) * signs[rivals], (places, rivals)), (count, signs.size))
        return cls(weights, signs * intercepts, (rivals, places), np.cumsum([0, *sizes]), signs != 0)

    def part(self, side: "Side", rival: int) -> "Side":
        return Side(side.pull[self.starts[rival] : self.starts[rival + 1]], *(each[rival] for each in side[1:]))

    def margins(self, basis: Basis, X: Matrix, precision: Precision) -> Floats:
        """y f(x), with a row per rival."""
        return basis.values(X, self.weights, precision) + self.intercepts[:, None]

    def pull(self, basis: Basis, X: Matrix, multipliers: Floats, precision: Precision) -> Floats:
        """Σ multiplier · k(centre, x) for each of `entries`. Rows beyond the margin cost nothing."""
        if not (active := np.flatnonzero(multipliers.any(axis=0))).size:
            return np.zeros(self.entries[0].size)
        return np.asarray(basis.sums(X[active], multipliers[:, active], precision)[self.entries])


class Side(NamedTuple):
    """The sums over the rows of one class, for each rival or for one."""

    pull: Floats
    loss: Any
    multipliers: Any
    squares: Any  # Of multiplier² / (C · weight).

    def plus(self, other: "Side") -> "Side":
        return Side(*map(np.add, self, other))


class Sums(NamedTuple):
    sides: dict[int, Side]  # By class.
    rows: int
    checksum: int
    sample: Sample | None

    def merge(self, later: "Sums") -> "Sums":
        sides, sample = _added(self.sides, later.sides.items()), merged((self.sample, later.sample), Sample.merge)
        return Sums(sides, self.rows + later.rows, self.checksum + later.checksum, sample)


def _added(sides: dict[int, Side], more: Iterable[tuple[int, Side]]) -> dict[int, Side]:
    sides = dict(sides)
    for code, side in more:
        sides[code] = sides[code].plus(side) if code in sides else side
    return sides


def piece_rows(basis: Basis, classes: int) -> int:
    return min(basis.piece_rows, 64 + costs.PIECE_VALUES // classes)


class Draw(NamedTuple):
    """Has a pass also sample the rows that decide the next steps: those near a margin, or heading for one."""

    budget: int
    seed: int
    before: list[Contests]  # Where the step that is being tried began.
    ceilings: Ceilings


def _importance(before: Floats, after: Floats, smoothing: float) -> Floats:
    """1 if twice the step in y f from ``before`` to ``after`` meets the parabola, and less the farther it stays."""
    further = 2 * after - before
    nearest = np.clip(1.0, np.minimum(before, further), np.maximum(before, further))
    return np.asarray(1 / np.square(1 + 20 * beyond_parabola(nearest, smoothing)))


@dataclass(frozen=True)
class Pass:
    """All that is sent to wherever the rows lie."""

    basis: Basis
    contests: list[Contests]
    classes: dict[Any, tuple[int, float]]  # By label: the class's number, and C times its weight.
    smoothing: float
    precision: Precision
    n_jobs: int | None
    draw: Draw | None = None
    # If set, a side's loss is instead, for each rival, the cost of its rows in each of the `bins`.
    only_counts: bool = False

    def over(self, batch: Batch) -> Sums:
        threads = thread_count(self.n_jobs) if self.basis.thread_safe else 1
        pieces = (each for each in batch.pieces(piece_rows(self.basis, len(self.contests))) if each[0] in self.classes)
        sides, importance = dict[int, Side](), np.full(batch.X.shape[0], _LEAST_IMPORTANCE)
        with single_threaded_blas():
            while some := list(itertools.islice(pieces, threads * _PIECES_A_THREAD)):
                sides = _added(sides, parallel_map(lambda piece: self._side(batch, *piece, importance), some, threads))
        draw = self.draw
        sample = draw and Sample.of(batch, keys_of(batch.X, draw.seed) / importance, draw.budget, draw.ceilings)
        return Sums(sides, batch.X.shape[0], batch.checksum(), sample)

    @np.errstate(over="ignore", invalid="ignore")  # Whoever reads the sums looks for an overflow.
    def _side(self, batch: Batch, label: Any, rows: Ints, importance: Floats) -> tuple[int, Side]:
        (code, cost), X, h = self.classes[label], batch.X[rows], self.smoothing
        contests = self.contests[code]
        if not contests.is_open.any():
            return code, Side(np.zeros(0), *np.zeros((3, contests.is_open.size)))
        margins = contests.margins(self.basis, X, self.precision)
        if self.only_counts:
            counts = [np.bincount(each, cost * batch.weights[rows], BIN_EDGES.size + 1) for each in bins(margins)]
            return code, Side(np.zeros(0), np.array(counts), 0.0, 0.0)
        if self.draw is not None:
            each = _importance(self.draw.before[code].margins(self.basis, X, self.precision), margins, h)
            importance[rows] = np.fmax(each[contests.is_open].max(axis=0), _LEAST_IMPORTANCE)
        a = slopes(margins, h) * contests.is_open[:, None]
        multipliers = a * (cost * batch.weights[rows])
        loss = (multipliers * (1 - margins + h / 2 * (1 - a))).sum(axis=1)
        pull = contests.pull(self.basis, X, multipliers, self.precision)
        return code, Side(pull, loss, multipliers.sum(axis=1), (multipliers * a).sum(axis=1))
