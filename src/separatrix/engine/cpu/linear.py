"""The evaluator for explicit features. A weighted sum of sources is one vector w, so sums need no kernel value."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.cpu import tiled
from separatrix.engine.cpu.evaluator import UNBOUNDED, Evaluator, Precision, Side
from separatrix.engine.cpu.layout import DenseLayout, Layout, SparseLayout
from separatrix.engine.cpu.loops.features import Coordinates, FeatureRows, add_rows, coordinate_passes, project
from separatrix.engine.cpu.loops.kernel_rows import RowSource
from separatrix.engine.problem import Variables
from separatrix.engine.progress import Watch
from separatrix.engine.rows import (
    dense_rows,
    far_columns,
    is_mostly_zeros,
    narrowed,
    read_only,
    sample_of,
    shifted,
)
from separatrix.engine.starts.interior import interior_start
from separatrix.kernels.geometry import is_sparse

_FEW_COLUMNS = 600  # The interior-point method pays for their square.
_MANY_ROWS = 1000  # Coordinate descent gains nothing on fewer.
_PASSES = 60  # Coordinate descent's budget, in visits to each variable. By then it has sorted most of them.
_STIFFNESS = 0.03  # Of the mean squared row. More slows every step; less leaves the intercept adrift for longer.
_GOAL = 0.3  # Of tol, on either side of the bias.
_BURST = 1e8  # Multiply-adds in one compiled call.


class _Data(NamedTuple):
    features: Matrix  # As given, not centred.
    rows: FeatureRows
    for_tiles: Any


class Features(Evaluator):
    """Blocks come from the tile loops, as for a polynomial of degree 1."""

    worth_caching = False
    rows_on_demand = True
    keeps_w = is_explicit = True
    floor = 1.0

    def __init__(self, features: Matrix, transform: Callable[[Matrix], Matrix], centre_on: Ints | None) -> None:
        """``centre_on`` are the rows whose centre becomes the origin; None leaves it where it is."""
        self._transform, self.centre = transform, None
        sample = None if centre_on is None else features[sample_of(centre_on)]
        layout: Layout
        if is_mostly_zeros(features):
            layout = SparseLayout(features, centred=False)
            layout.centre = None if sample is None else far_columns(sample)
            self.centre = None if layout.centre is None else layout.centre.toarray()[0]
        else:
            layout = DenseLayout(features if sample is None else sample, centred=sample is not None)
            self.centre = None if sample is None else layout.centre
        self._tiles = tiled.dot_products(layout)
        self.cost = self._tiles.cost

    def prepare(self, X: Matrix) -> _Data:
        return self.prepared(self._transform(X))

    def prepared(self, features: Matrix) -> _Data:
        layout = self._tiles.layout
        for_tiles = self._tiles.prepare(features)
        data = for_tiles.data
        if isinstance(layout, DenseLayout):
            empty = read_only(np.empty(0), np.int64), read_only(np.empty(0), np.int32)
            return _Data(features, FeatureRows(data.reshape(-1), *empty, layout.centre, data.shape[1]), for_tiles)
        return _Data(features, FeatureRows(data.data, data.indptr, data.indices, np.empty(0), data.width), for_tiles)

    def sources(self, data: _Data, index: Ints, precision: Precision) -> Side:
        return Side((data, index), np.ones(index.size), precision)

    def targets(self, data: _Data, index: Ints, precision: Precision) -> Side:
        return Side((data, index), np.full(index.size, UNBOUNDED), precision)  # Recomputing is cheaper than bounding.

    def _for_tiles(self, side: Side, as_targets: bool) -> Side:
        data, index = side.rows
        return (self._tiles.targets if as_targets else self._tiles.sources)(data.for_tiles, index, np.float64)

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        self._tiles.fill(self._for_tiles(sources, False), self._for_tiles(targets, True), out, at)

    def row_source(self, data: _Data, index: Ints, targets: Side) -> tuple[RowSource, Floats]:
        return self._tiles.row_source(data.for_tiles, index, self._for_tiles(targets, True))

    def by_values(self, data: _Data) -> tuple[Evaluator, Any]:
        return self._tiles, data.for_tiles

    def direction(self, data: _Data, index: Ints, weights: Floats) -> Floats:
        w = np.zeros(data.rows.width)
        add_rows(data.rows, index, weights, w)
        return w

    def add(self, sources: Side, weights: Floats, targets: Side, values: Floats, error: Floats) -> None:
        (data, index), (source_data, source_index) = targets.rows, sources.rows
        project(data.rows, index, self.direction(source_data, source_index, weights), values)
        error += UNBOUNDED

    def rebalance(self, data: _Data, row: Ints, v: Variables, negligible: float) -> float:
        largest_square = float(data.for_tiles.diagonal[row].max())
        return 0.0 if self.centre is None else without_drift(v, largest_square, negligible)

    def head_start(self, data: _Data, row: Ints, v: Variables, tol: float, watch: Watch) -> None:
        """Take ``v.coef`` most of the way by a method that needs w. ``v.neg_gradient`` must hold -G at w = 0."""
        before, typical = v.coef.copy(), float(data.for_tiles.diagonal[row].mean())
        if not 0 < typical < np.inf:
            return
        # How far one coefficient can swing -G. Large columns or a large C raise it, and slow every small step.
        leverage = typical * float(np.median(v.upper - v.lower)) / float(np.abs(v.neg_gradient).max())
        width = data.features.shape[1]
        # SMO steps on a problem that fits one block are so cheap that they bear far more of it.
        if (5000 if row.size <= 4 * _MANY_ROWS else max(width / 2, 20)) < leverage < np.inf and width < min(
            _FEW_COLUMNS, row.size / 4
        ):
            features = data.features[row]
            layout = self._tiles.layout
            is_dense = isinstance(layout, DenseLayout)
            features = dense_rows(features) - layout.centre if is_dense else shifted(features, layout.centre)
            with np.errstate(all="ignore"):
                interior_start(features, v, watch)
        elif row.size > _MANY_ROWS:
            self._coordinate_descent(data, row, v, _STIFFNESS * typical, tol, watch)
        _restore_sums(v, before)

    def _coordinate_descent(
        self, data: _Data, row: Ints, v: Variables, stiffness: float, tol: float, watch: Watch
    ) -> None:
        squares, w, (bias, drift) = (
            data.for_tiles.diagonal[row],
            self.direction(data, row, v.coef),
            np.zeros((2, v.group[-1] + 1)),
        )
        state = Coordinates(row, squares, np.arange(row.size), w, bias, drift, stiffness)
        visits, active, worst, goal = _PASSES * row.size, row.size, np.inf, _GOAL * tol
        while visits > 0 and not watch.expired():
            watch.check()
            burst = min(visits, int(_BURST / self.cost))
            active, worst, made = coordinate_passes(data.rows, v, state, active, worst, goal, burst, visits)
            visits -= max(made, 1)
            if worst <= goal or not active:
                if made <= row.size == active:
                    break
                active, worst = row.size, np.inf


def without_drift(v: Variables, largest_square: float, negligible: float) -> float:
    """Take out the rounding drift in centred coefficients' sum. Returns how far the rest could move the violation.

    With any drift, w depends on where the centre is, and a fitted model takes its own from its support vectors.
    """
    reach, drift = 2 * largest_square, math.fsum(v.coef[v.coef != 0].tolist())
    if not abs(drift) * reach > negligible:
        return 0.0
    if (roomy := (np.minimum(v.coef - v.lower, v.upper - v.coef) > 2 * abs(drift)).nonzero()[0]).size:
        v.coef[roomy[np.abs(v.coef[roomy]).argmin()]] -= drift  # The smallest has the finest digits.
        v.error[:] = UNBOUNDED
    return abs(math.fsum(v.coef[v.coef != 0].tolist())) * reach


def _restore_sums(v: Variables, before: Floats) -> None:
    """Undo each group's drift, on free variables first so that those at their bounds can stay there."""
    for group in range(v.group[-1] + 1):
        members = v.group == group
        drift = float((v.coef - before)[members].sum())
        bound = v.lower if drift > 0 else v.upper
        order = np.concatenate([(members & v.free).nonzero()[0], (members & ~v.free).nonzero()[0]])
        room = np.minimum(np.abs(bound - v.coef)[order], abs(drift))
        share = np.clip(abs(drift) - (np.cumsum(room) - room), 0.0, room)
        moved = v.coef[order] - np.sign(drift) * share
        v.coef[order] = np.clip(moved, v.lower[order], v.upper[order])


def directions_of(features: Matrix, weights: Matrix, *, balanced: bool) -> Matrix:
    """weights' @ features with no cancellation error: each output's w as a row, sparse if the features are."""
    by_output = sparse.csc_array(weights)
    if not features.shape[0]:
        return by_output.T @ features
    # Memory must not grow with the columns that sparse rows leave unused.
    used = np.unique(features.indices) if is_sparse(features) else None
    rows = features if used is None else narrowed(features, used)
    # Rounding leaves balanced weights' sum near zero, not at it, and a far origin would magnify that.
    evaluator = Features(rows, np.asarray, np.arange(rows.shape[0]) if balanced else None)
    data, index = evaluator.prepared(rows), by_output.indices.astype(np.int64)
    spans = (slice(*ends) for ends in itertools.pairwise(by_output.indptr))
    each_w = (evaluator.direction(data, index[span], by_output.data[span]) for span in spans)
    if used is None:
        return np.array(list(each_w))
    narrow = sparse.vstack([sparse.csr_array(w[None, : used.size]) for w in each_w], format="csr")
    parts = narrow.data, used[narrow.indices], narrow.indptr
    return sparse.csr_array(parts, shape=(narrow.shape[0], features.shape[1]))
