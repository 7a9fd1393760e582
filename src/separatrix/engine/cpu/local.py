"""A *local* kernel is negligible between most rows, so its matrix is nearly sparse.

With near rows next to each other, bounding boxes prove most tiles negligible. Those are skipped, and the most that they
could hold goes into the error bound.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.cpu.evaluator import Evaluator, Side
from separatrix.engine.cpu.loops.boxes import RUN, boxes_of, sweep_near, tree_order
from separatrix.engine.cpu.loops.kernel_rows import RowSource, sweep_for
from separatrix.engine.cpu.loops.sweeps import Sums
from separatrix.engine.cpu.tiled import Tiled
from separatrix.engine.problem import ROUNDOFF, Precision
from separatrix.engine.rows import dense_rows, may_densify
from separatrix.kernels.forms import ScalarForm
from separatrix.kernels.geometry import Geometry

NEGLIGIBLE_VALUE = {precision: roundoff / 1024 for precision, roundoff in ROUNDOFF.items()}


class _Data:
    def __init__(self, X: Matrix, for_tiles: Any) -> None:
        self.points, self.for_tiles = dense_rows(X), for_tiles

    @functools.cached_property
    def places(self) -> Ints:
        places = np.empty(len(self.points), np.int64)
        places[tree_order(self.points)] = np.arange(places.size)
        return places


class _Boxed(NamedTuple):
    side: Side
    boxes: Floats


class Local(Evaluator):
    rows_on_demand = True
    worth_caching = False

    def __init__(self, tiles: Tiled, form: ScalarForm, near_share: float) -> None:
        self._tiles, self._form, self.near_share = tiles, form, near_share
        self.method, self.cost, self.floor = f"{tiles.method} between near rows", tiles.cost, tiles.floor
        self.has_float32, self.swaps_sides = tiles.has_float32, tiles.swaps_sides

    def prepare(self, X: Matrix) -> _Data:
        return _Data(X, self._tiles.prepare(X))

    def by_values(self, data: _Data) -> tuple[Evaluator, Any]:
        return self._tiles, data.for_tiles

    def sources(self, data: _Data, index: Ints, precision: Precision) -> Side:
        side = self._tiles.sources(data.for_tiles, index, precision)
        return side._replace(rows=_Boxed(side, boxes_of(data.points, index, RUN)))

    def targets(self, data: _Data, index: Ints, precision: Precision) -> Side:
        side = self._tiles.targets(data.for_tiles, index, precision)
        return side._replace(rows=_Boxed(side, boxes_of(data.points, index, 256 // np.dtype(precision).itemsize)))

    def source_error(self, data: _Data, index: Ints) -> Floats:
        return self._tiles.source_error(data.for_tiles, index)

    def target_error(self, data: _Data, index: Ints, precision: Precision) -> Floats:
        return self._tiles.target_error(data.for_tiles, index, precision)

    def row_source(self, data: _Data, index: Ints, targets: Side) -> tuple[RowSource, Floats]:
        return self._tiles.row_source(data.for_tiles, index, targets.rows.side)

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        self._tiles.fill(sources.rows.side, targets.rows.side, out, at)

    def combine(self, sources: Side, weights: Any, targets: Side) -> Array:
        return self._tiles.combine(sources.rows.side, weights, targets.rows.side)

    def add(self, sources: Side, weights: Floats, targets: Side, values: Floats, error: Floats) -> None:
        (near, runs), (panel, panels), cutoff = sources.rows, targets.rows, NEGLIGIBLE_VALUE[sources.precision]
        rows = RowSource(self._tiles.formula, near.rows, sweep_for(np.dtype(sources.precision)), 0)
        # Halving the cutoff covers the roundings in the boxes' distances.
        reach, is_squared = -math.log(cutoff / 2) / self._form.gamma, self._form.geometry is Geometry.SQUARED_DISTANCE
        sums = Sums(weights, sources.error_factor, targets.error_factor, self.floor, values, error)
        sweep_near(rows, runs, panel.rows, panels, reach, is_squared, sums)
        error += cutoff * np.abs(weights).sum()


def if_local(form: ScalarForm, X: Matrix, evaluator: Evaluator, data: Any) -> tuple[Evaluator, Any]:
    """A distance kernel's evaluator and data, made `Local` if a sample shows that few rows are near each other."""
    count, width = X.shape
    if not (isinstance(evaluator, Tiled) and count > costs.LOCAL_ROWS and width <= costs.LOCAL_COLUMNS):
        return evaluator, data
    left, right = np.arange(0, count, count // 48), np.arange(count // 128, count, count // 64)
    precision = np.float32 if evaluator.has_float32 else np.float64
    values = evaluator.block(evaluator.sources(data, left, precision), evaluator.targets(data, right, precision))
    share = float(np.mean(values[:, : right.size] > NEGLIGIBLE_VALUE[np.float32]))
    if share > costs.LOCAL_SHARE or not may_densify(X):
        return evaluator, data
    return Local(evaluator, form, max(2 * share, 0.05)), _Data(X, data)
