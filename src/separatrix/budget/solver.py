"""Solves all the pairs of classes together, so that each pass over the rows serves them all."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from separatrix._progress import Watch
from separatrix._rows import cut
from separatrix._threads import parallel_map, thread_count
from separatrix._types import Floats, Ints, Matrix
from separatrix.budget.basis import Basis, Features, orthonormalised
from separatrix.budget.batch import Batch
from separatrix.budget.descent import MEMORY, Descent
from separatrix.budget.hessian import Hessian, curved_rows
from separatrix.budget.passes import Contests, Pass, Side, Sums, piece_rows, slopes
from separatrix.budget.room import require_room_for_features
from separatrix.budget.sample import keys_of
from separatrix.engine.certificate import KernelOverflow
from separatrix.engine.problem import Precision, Stop
from separatrix.svm.pairs import pair_number, pairs_of

MATRIX_CELLS = 2**25  # With explicit features, the pairs' Hessians are diagonal if together they would have more.
_THREADED_FUNCTIONS = 500  # A pair with fewer factorises on one thread.
_MOST_OWN_SHARE = 0.999  # Of the curvature at a row. Only an estimate's error takes it to 1.
_FLOAT32_ERROR = 3e-6  # A kernel value's, typically.
_MOST_SETBACKS = 12
_HISTORY_CELLS = 2**24  # Of all the pairs' remembered steps, with explicit features.
_LOTS_SEED = 2**32  # Above any that draws the sample.
_HESSIAN_PASSES = 1.0  # As much work as so many passes is worth spending on the Hessians.
_MATRIX_WORK = 40  # A Hessian's multiply-adds that take as long as a kernel value in a pass.


class StandIn(NamedTuple):
    """A sample, weighted to stand for all the rows."""

    rows: Batch
    own: Floats  # The share of each weight that is one row's own.


class LeftOut(NamedTuple):
    margins: Floats
    held_out: Floats  # What each y f would be if its row were left out of the fit.
    weights: Floats


class Stage(NamedTuple):
    """Some rows to descend on."""

    total: Callable[[Pass], Sums]
    classes: dict[Any, tuple[int, float]]  # By label: the class's number and weight.
    rows: int
    stand_in: StandIn
    total_and_draw: Callable[[Pass, list[Contests]], tuple[Sums, StandIn]] | None  # Given `Draw.before`.


class Settings(NamedTuple):
    C: float
    smoothing: float
    tol: float
    n_jobs: int | None
    watch: Watch


class Solver:
    def __init__(self, basis: Basis, owners: Ints, sample: Batch, settings: Settings) -> None:
        """``owners`` has the class of each centre. A pair uses only those of its own two classes."""
        self.basis, self.settings, self.count = basis, settings, sample.labels.size
        self._stand_in = StandIn(sample, np.ones(sample.weights.size))
        self.sides = list(zip(*(side.tolist() for side in pairs_of(self.count)), strict=True))
        self.precision: Precision = np.float64
        self.passes = 0  # Of the last stage.
        self._hessians: dict[int, Hessian] = {}
        if isinstance(basis, Features):
            everything, cells = np.arange(basis.count), len(self.sides) * basis.count
            memory = int(np.clip(_HISTORY_CELLS // cells, 3, MEMORY))
            require_room_for_features(basis.count, len(self.sides), 2 * memory + 12)
            self.pairs = [Descent(everything, None, settings.smoothing, memory) for _ in self.sides]
            return
        with self._blas_threads():
            chosen = (np.flatnonzero((owners == i) | (owners == j)) for i, j in self.sides)
            self.pairs = [Descent(*orthonormalised(basis, which), settings.smoothing) for which in chosen]
        # L⁻¹ magnifies the rounding of each kernel value, and the square of that, times C, goes into the gap.
        growth = max(np.linalg.norm(pair.inverse_root) ** 2 for pair in self.pairs)  # type: ignore[arg-type]
        if basis.has_float32 and _FLOAT32_ERROR**2 * growth * settings.C * sample.weights.mean() < settings.tol / 4:
            self.precision = np.float32

    @property
    def gap(self) -> float:
        return max(pair.best.gap for pair in self.pairs)

    def _blas_threads(self) -> contextlib.AbstractContextManager[Any]:
        is_large = 2 * self.basis.count > _THREADED_FUNCTIONS * self.count
        return threadpool_limits(thread_count(self.settings.n_jobs), "blas") if is_large else contextlib.nullcontext()

    def _pairs_with(self, code: int) -> list[int]:
        return list(pair_number(code, np.delete(np.arange(self.count), code), self.count).tolist())

    def _rows_of(self, at: int) -> Ints:
        """A pair's rows in the sample."""
        return np.concatenate([self._stand_in.rows.members[code] for code in self.sides[at]])

    def contests(self, points: dict[int, Floats]) -> list[Contests]:
        """The functions at a point for each of some pairs. The other pairs take no part."""
        nothing = np.empty(0, np.int64), np.empty(0), 0.0
        functions = {at: (self.pairs[at].used, self.pairs[at].coef(x), x[-1]) for at, x in points.items()}

        def of_class(code: int) -> Contests:
            own = self._pairs_with(code)
            signs = np.where(np.arange(len(own)) >= code, 1.0, -1.0) * [at in points for at in own]
            return Contests.of(self.basis.count, [functions.get(at, nothing) for at in own], signs)

        return list(map(of_class, range(self.count)))

    def _by_pair(self, contests: list[Contests], by_class: list[Side], which: list[int]) -> Iterator[tuple[Side, Side]]:
        """Some pairs' parts in the sums of their first class and of their second."""
        for i, j in map(self.sides.__getitem__, which):
            yield contests[i].part(by_class[i], j - 1), contests[j].part(by_class[j], i)

    def start_from(self, vectors: list[tuple[Matrix, Floats]], intercepts: Floats) -> None:
        """The projection of another SVM's w, given each class's support vectors and their multipliers."""
        everyone, nothing, sides = list(range(len(self.pairs))), np.zeros(self.count - 1), []
        contests = self.contests({at: self.pairs[at].trial for at in everyone})
        for own, (X, multipliers) in zip(contests, vectors, strict=True):
            pieces = cut(X.shape[0], self.basis.piece_rows)
            pulls = (own.pull(self.basis, X[some], multipliers[:, some], np.float64) for some in pieces)
            sides.append(Side(sum(pulls, np.zeros(own.entries[0].size)), nothing, nothing, nothing))
        for pair, sums, intercept in zip(self.pairs, self._by_pair(contests, sides, everyone), intercepts, strict=True):
            pair.restart(np.append(pair.whitened(sums[0].pull - sums[1].pull), intercept))

    def _on_sample(self, points: dict[int, Floats]) -> Iterator[tuple[int, Floats]]:
        """For each of some pairs: y f at its rows of the sample, for the f of its point."""
        if not points:
            return
        contests, sample, members = self.contests(points), self._stand_in.rows, self._stand_in.rows.members
        threads = thread_count(self.settings.n_jobs) if self.basis.thread_safe else 1
        margins, needed = np.empty((self.count - 1, sample.X.shape[0])), {c for at in points for c in self.sides[at]}

        def fill(piece: tuple[int, Ints]) -> None:
            if (code := piece[0]) in needed:
                margins[:, piece[1]] = contests[code].margins(self.basis, sample.X[piece[1]], self.precision)

        parallel_map(fill, sample.pieces(piece_rows(self.basis, self.count)), threads)
        for at in points:
            i, j = self.sides[at]
            yield at, np.append(margins[j - 1, members[i]], margins[i, members[j]])

    def _costs(self, at: int) -> Floats:
        return self.settings.C * self._stand_in.rows.weights[self._rows_of(at)]

    def _estimate_hessians(self, which: list[int], roughness: int, pass_work: float = 0.0) -> float:
        """At these pairs' best points; the others' are dropped. Returns the work that it took, in kernel values."""
        basis, work, lots = self.basis, 0.0, keys_of(self._stand_in.rows.X, _LOTS_SEED + roughness)
        self._hessians.clear()
        for at, margins in self._on_sample({at: self.pairs[at].best.x for at in which}):
            self.pairs[at].margins = margins
        for at, rates in self._on_sample({at: self.pairs[at].direction for at in which if self.pairs[at].length}):
            self.pairs[at].rates = rates
        with self._blas_threads():
            for at in which:
                pair, rows = self.pairs[at], self._rows_of(at)
                affordable = _HESSIAN_PASSES * pass_work * _MATRIX_WORK / len(which) / (pair.used.size + 1) ** 2
                near, curvatures = curved_rows(pair, lots[rows], roughness, affordable)
                X, curvatures = self._stand_in.rows.X[rows[near]], curvatures * self._costs(at)[near]
                if isinstance(basis, Features) and len(self.pairs) * basis.count**2 > MATRIX_CELLS:
                    self._hessians[at] = Hessian.diagonal(basis, X, curvatures)
                    work += 1e9
                else:
                    self._hessians[at] = Hessian.of(basis, pair, X, curvatures, self.precision)
                    work += (near.size + pair.used.size / 3) * pair.used.size**2 / _MATRIX_WORK
                    pair.forget()
        return work

    def _measure(self, stage: Stage, which: list[int], *, redraws: bool) -> None:
        """One pass, at these pairs' trial points."""
        contests, settings = self.contests({at: self.pairs[at].trial for at in which}), self.settings
        classes = {label: (code, settings.C * factor) for label, (code, factor) in stage.classes.items()}
        one = Pass(self.basis, contests, classes, settings.smoothing, self.precision, settings.n_jobs)
        if redraws and stage.total_and_draw is not None:
            before = self.contests({at: self.pairs[at].best.x for at in which})
            sums, self._stand_in = stage.total_and_draw(one, before)
        else:
            sums = stage.total(one)
        sides = self._by_pair(contests, [sums.sides[code] for code in range(self.count)], which)
        for at, both in zip(which, sides, strict=True):
            self.pairs[at].take(self.pairs[at].measured(*both), settings.tol)
        self.passes += 1

    def _advance(self, which: list[int]) -> None:
        """Set the next trial point of each of these pairs, unless a setback has."""
        if aiming := [at for at in which if not self.pairs[at].length]:
            for at in aiming:
                self.pairs[at].aim(self._hessians[at].solve)
            for at, rates in self._on_sample({at: self.pairs[at].direction for at in aiming}):
                self.pairs[at].search_line(rates, self._costs(at))

    def _needs_float64(self) -> bool:
        overflows = not all(np.isfinite(pair.best.objective + pair.best.gradient.sum()) for pair in self.pairs)
        if overflows and self.precision is np.float64:
            raise KernelOverflow
        return self.precision is np.float32 and (overflows or any(pair.setbacks > 3 for pair in self.pairs))

    def _switch_to_float64(self) -> None:
        self.precision = np.float64
        for pair in self.pairs:
            pair.best = pair.best._replace(gap=np.inf)  # Only a gap from float64 counts.

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def descend(self, stage: Stage, goal: float, most: int, *, certify: bool) -> Stop:
        """To a gap of ``goal``, in up to ``most`` passes. To ``certify`` is to end with every gap from float64."""
        tol, watch, everyone = goal, self.settings.watch, list(range(len(self.pairs)))
        for pair in self.pairs:
            pair.restart(pair.best.x)
        self.passes, self._stand_in, self._hessians = 0, stage.stand_in, {}
        moving, gaps, due, estimates, seconds = everyone, list[float](), 0, 0, 0.0
        while True:
            is_late = time.monotonic() + 2 * seconds > watch.deadline
            is_last = is_late or self.passes + 1 >= most
            is_near = len(gaps) > 1 and gaps[-1] ** 2 < gaps[-2] * tol
            if self.precision is np.float32 and certify and (is_last or is_near or not moving):
                self._switch_to_float64()
                moving = everyone
            for pair in self.pairs:
                if pair.best.gap == np.inf and (is_last or pair.setbacks or not gaps):
                    pair.restart(pair.best.x)
            # A new Hessian waits until the passes have cost more than the last, and until they gain slowly.
            renews = len(gaps) > 2 and self.passes >= due and gaps[-1] > gaps[-3] / 4
            renews = renews and set(moving) <= set(self._hessians)
            began = time.monotonic()
            self._measure(stage, moving, redraws=renews)
            seconds = time.monotonic() - began
            if self._needs_float64():
                self._switch_to_float64()
                moving, gaps, self._hessians = everyone, [], {}
                continue
            gaps.append(self.gap)
            watch.advance(np.interp(-np.log(gaps[-1]), (0.0, -np.log(tol)), (0.2, 1.0)) if certify else 0.1, gaps[-1])
            moving = [at for at in moving if self.pairs[at].best.gap > tol and self.pairs[at].setbacks < _MOST_SETBACKS]
            if is_last or not (moving or (certify and self.precision is np.float32)):
                break
            if moving and time.monotonic() + seconds <= watch.deadline:
                if renews or not set(moving) <= set(self._hessians):
                    pass_work = stage.rows * max(self.basis.count, 1)
                    work = self._estimate_hessians(moving, estimates, pass_work) / pass_work
                    due, estimates = self.passes + int(min(2 * work + estimates / 10, 30)), estimates + 1
                self._advance(moving)
        return "converged" if self.gap <= tol else "precision" if not moving else "max_time" if is_late else "max_iter"

    def left_out(self, uniform: StandIn, most: int) -> Iterator[list[LeftOut]]:
        """For each pair, and each of its classes: up to ``most`` rows of the sample.

        One Newton step estimates what leaving a row out of the fit would do (Rahnama Rad and Maleki, 2020).
        """
        self._stand_in = uniform
        for pair in self.pairs:
            pair.damping = 1e-6  # The Hessian itself is wanted now.
        self._estimate_hessians(list(range(len(self.pairs))), 0)

        def of_class(at: int, rows: Ints, margins: Floats) -> LeftOut:
            pair, weights = self.pairs[at], uniform.rows.weights[rows]
            with self._blas_threads():
                leverages = self._hessians[at].leverages(self.basis, pair, uniform.rows.X[rows])
            influence, a = self.settings.C * weights * uniform.own[rows] * leverages, slopes(margins, pair.smoothing)
            own_share = np.minimum(influence / pair.smoothing * ((a > 0) & (a < 1)), _MOST_OWN_SHARE)
            return LeftOut(margins, margins - a * influence / (1 - own_share), weights)

        for at, (i, j) in enumerate(self.sides):
            # Each class's rows are in the order of their keys, so its first ones are a sample too.
            members = uniform.rows.members[i], uniform.rows.members[j]
            margins = np.split(self.pairs[at].margins, [members[0].size])
            yield [of_class(at, rows[:most], own[:most]) for rows, own in zip(members, margins, strict=True)]

    def histograms(self, stage: Stage) -> Iterator[list[Floats]]:
        """For each pair, and each of its classes: the weight of all its rows in each of the `bins` of y f."""
        everyone = list(range(len(self.pairs)))
        contests = self.contests({at: self.pairs[at].best.x for at in everyone})
        settings = self.settings.smoothing, self.precision, self.settings.n_jobs
        sides = stage.total(Pass(self.basis, contests, stage.classes, *settings, only_counts=True)).sides
        return ([sides[i].loss[j - 1], sides[j].loss[i]] for i, j in self.sides)
