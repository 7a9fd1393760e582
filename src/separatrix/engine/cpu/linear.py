"""The evaluator for explicit features. A weighted sum of sources is one vector w, so sums need no kernel value."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from separatrix._progress import Watch
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.cpu import tiled
from separatrix.engine.cpu.evaluator import Evaluator, Side
from separatrix.engine.cpu.layout import DenseLayout, Layout, SparseLayout
from separatrix.engine.cpu.loops.features import Coordinates, FeatureRows, add_rows, coordinate_passes, project
from separatrix.engine.cpu.loops.kernel_rows import RowSource
from separatrix.engine.problem import UNBOUNDED, Precision, Variables
from separatrix.engine.rows import (
    far_columns,
    is_mostly_zeros,
    read_only,
    sample_of,
)

_NOT_SPARSE = read_only(np.empty(0), np.int64), read_only(np.empty(0), np.int32)


def feature_rows(X: Any, centre: Floats) -> FeatureRows:
    """Of dense rows, or of anything that has the three arrays of CSR."""
    if isinstance(X, np.ndarray):
        return FeatureRows(read_only(X, np.float64).reshape(-1), *_NOT_SPARSE, centre, X.shape[1])
    parts = read_only(X.data, np.float64), read_only(X.indptr, np.int64), read_only(X.indices, np.int32)
    return FeatureRows(*parts, centre, X.shape[1])


class _Data(NamedTuple):
    features: Matrix  # As given, not centred.
    rows: FeatureRows
    for_tiles: Any


class Features(Evaluator):
    """Blocks come from the tile loops, as for a polynomial of degree 1."""

    worth_caching = False
    rows_on_demand = True
    keeps_w = True
    floor = 1.0

    def __init__(
        self, features: Matrix, transform: Callable[[Matrix], Matrix], centre_on: Ints | None, *, is_tiny: bool
    ) -> None:
        """``centre_on`` are the rows whose centre becomes the origin; None leaves it where it is."""
        self._transform, self.centre = transform, None
        sample = None if centre_on is None else features[sample_of(centre_on)]
        layout: Layout
        if not is_tiny and is_mostly_zeros(features):
            layout = SparseLayout(features, centred=False)
            layout.centre = None if sample is None else far_columns(sample)
            self.centre = None if layout.centre is None else layout.centre.toarray()[0]
        else:
            layout = DenseLayout(features if sample is None else sample, centred=sample is not None)
            self.centre = None if sample is None else layout.centre
        self._tiles = tiled.dot_products(layout)
        self.method, self.cost = f"{self._tiles.method} with w", self._tiles.cost

    def prepare(self, X: Matrix) -> _Data:
        return self.prepared(self._transform(X))

    def prepared(self, features: Matrix, *, for_batches: bool = False) -> _Data:
        """Only a batch may take single values in float32, so only then are the rows measured for that."""
        layout = self._tiles.layout
        for_tiles = self._tiles.fitted_to(features)[1] if for_batches else self._tiles.prepare(features)
        centre = layout.centre if isinstance(layout, DenseLayout) else np.empty(0)
        return _Data(features, feature_rows(for_tiles.data, centre), for_tiles)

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

    def coordinate_descent(self, data: _Data, row: Ints, v: Variables, tol: float, watch: Watch) -> None:
        squares, (bias, drift) = data.for_tiles.diagonal[row], np.zeros((2, v.group[-1] + 1))
        w, stiffness = self.direction(data, row, v.coef), costs.COORDINATE_STIFFNESS * float(squares.mean())
        state = Coordinates(row, squares, np.arange(row.size), w, bias, drift, stiffness)
        visits, active, worst, goal = costs.COORDINATE_PASSES * row.size, row.size, np.inf, costs.COORDINATE_GOAL * tol
        while visits > 0 and not watch.expired():
            watch.check()
            burst = min(visits, int(costs.BURST_WORK / 10 / self.cost))
            active, worst, made = coordinate_passes(data.rows, v, state, active, worst, goal, burst, visits)
            visits -= max(made, 1)
            if worst <= goal or not active:
                if made <= row.size == active:
                    break
                active, worst = row.size, np.inf
