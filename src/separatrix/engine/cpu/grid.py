"""The RBF kernel on rows that lie on an even grid, such as pixels and counts, however they were shifted or scaled.

Their products are sums of integers. A register holds twice as many 16-bit integers as float32 values and four
times as many as float64, and multiplies them with no rounding at all.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._vectors import HAS_INTEGER_PRODUCTS
from separatrix.engine import costs
from separatrix.engine.cpu.evaluator import Evaluator, Side
from separatrix.engine.cpu.layout import MOST_SLIP, DenseLayout, GridLayout, grid_step
from separatrix.engine.cpu.loops import tiles
from separatrix.engine.cpu.loops.kernel_rows import RowSource
from separatrix.engine.cpu.tiled import LEAST_TYPICAL, SAFE_SQUARE, ByProducts, Tiled, rbf_scale
from separatrix.engine.problem import ROUNDOFF, Precision
from separatrix.engine.rows import is_mostly_zeros


class _Both:
    """Some rows as each of the two evaluators reads them. The floating-point form is made only if it is needed."""

    def __init__(self, X: Matrix, integer: Any, floating: Tiled) -> None:
        self.integer, self._X, self._floating = integer, X, floating

    @functools.cached_property
    def floating(self) -> Any:
        return self._floating.prepare(self._X)


class _Picked(NamedTuple):
    data: _Both
    rows: Ints
    packed: dict[bool, Side]  # By whether it is the form for integers.


class Grid(Evaluator):
    """Uses integers wherever both sides lie on the grid to within the working precision.

    Rows rounded to float32 are iterated on as integers but certified as they are. New rows may lie anywhere.
    """

    method = "integer products"
    rows_on_demand = True
    has_float32 = True
    swaps_sides = True

    def __init__(self, integer: Tiled, floating: Tiled, slip: float) -> None:
        self._integer, self._floating, self._slip = integer, floating, slip
        self.cost, self.floor, self.worth_caching = integer.cost, integer.floor, integer.worth_caching

    def prepare(self, X: Matrix) -> _Both:
        return _Both(X, self._integer.prepare(X), self._floating)

    def _fits(self, data: _Both, precision: Precision) -> bool:
        return bool(max(data.integer.data.slip, self._slip) <= MOST_SLIP * ROUNDOFF[precision])

    def _form(self, data: _Both, is_integer: bool) -> tuple[Tiled, Any]:
        return (self._integer, data.integer) if is_integer else (self._floating, data.floating)

    def _packed(self, picked: _Picked, is_integer: bool, as_targets: bool, precision: Precision) -> Side:
        if is_integer not in picked.packed:
            evaluator, data = self._form(picked.data, is_integer)
            pack = evaluator.targets if as_targets else evaluator.sources
            picked.packed[is_integer] = pack(data, picked.rows, precision)
        return picked.packed[is_integer]

    def _side(self, data: _Both, index: Ints, as_targets: bool, precision: Precision) -> Side:
        picked = _Picked(data, index, {})
        return Side(
            picked, self._packed(picked, self._fits(data, precision), as_targets, precision).error_factor, precision
        )

    def _matched(self, sources: Side, targets: Side) -> tuple[Tiled, Side, Side]:
        precision = sources.precision
        is_integer = self._fits(sources.rows.data, precision) and self._fits(targets.rows.data, precision)
        sides = (
            self._packed(sources.rows, is_integer, False, precision),
            self._packed(targets.rows, is_integer, True, precision),
        )
        return self._integer if is_integer else self._floating, *sides

    def sources(self, data: _Both, index: Ints, precision: Precision) -> Side:
        return self._side(data, index, False, precision)

    def targets(self, data: _Both, index: Ints, precision: Precision) -> Side:
        return self._side(data, index, True, precision)

    def source_error(self, data: _Both, index: Ints) -> Floats:
        return self._integer.source_error(data.integer, index)

    def target_error(self, data: _Both, index: Ints, precision: Precision) -> Floats:
        evaluator, rows = self._form(data, self._fits(data, precision))
        return evaluator.target_error(rows, index, precision)

    def row_source(self, data: _Both, index: Ints, targets: Side) -> tuple[RowSource, Floats]:
        is_integer = self._fits(data, targets.precision)
        evaluator, rows = self._form(data, is_integer)
        return evaluator.row_source(rows, index, targets.rows.packed[is_integer])

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        evaluator, sources, targets = self._matched(sources, targets)
        evaluator.fill(sources, targets, out, at)

    def add(self, sources: Side, weights: Floats, targets: Side, values: Floats, error: Floats) -> None:
        evaluator, sources, targets = self._matched(sources, targets)
        evaluator.add(sources, weights, targets, values, error)

    def combine(self, sources: Side, weights: Any, targets: Side) -> Array:
        evaluator, sources, targets = self._matched(sources, targets)
        return evaluator.combine(sources, weights, targets)


def rbf(X: Matrix, gamma: float) -> tuple[Evaluator, Any] | None:
    """An evaluator and X prepared for it, if X lies on a grid and is well filled."""
    is_suited = HAS_INTEGER_PRODUCTS and gamma > 0 and X.shape[1] >= costs.GRID_COLUMNS and not is_mostly_zeros(X)
    if not is_suited or (step := grid_step(X)) is None:
        return None
    scale = rbf_scale(gamma)
    if not (1e-15 < step * scale < 1e3 and 1e-100 < step < 1e100):
        return None
    layout = GridLayout(X, step, LEAST_TYPICAL / scale**2)
    cells = layout.prepare(X)
    if not (cells.slip <= MOST_SLIP * ROUNDOFF[np.float32] and cells.squares.max() * scale**2 <= SAFE_SQUARE):
        return None
    integer = ByProducts(layout, scale, cells.squares, tiles.INTEGER_PRODUCT, (step * scale) ** 2)
    as_given = DenseLayout(X, centred=False)
    # With one centre and one typical length, a source has one error factor in both forms.
    as_given.centre = layout.centre
    floating = ByProducts(as_given, scale, cells.squares)
    return Grid(integer, floating, cells.slip), _Both(X, integer.prepared(cells, cells.squares), floating)
