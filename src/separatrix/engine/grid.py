"""The RBF kernel on rows that lie on an even grid, such as pixels and counts, however they were shifted or scaled.

Their products are sums of whole numbers. A register holds twice as many 16-bit integers as float32 values and four
times as many as float64, and multiplies them with no rounding at all.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.cpu import tiles
from separatrix.engine.cpu.lines import Supplier
from separatrix.engine.cpu.vectors import HAS_WHOLE_PRODUCTS
from separatrix.engine.evaluator import ROUNDOFF, Evaluator, Precision, Side
from separatrix.engine.layout import MOST_SLIP, DenseLayout, GridLayout, grid_step, is_mostly_zeros
from separatrix.engine.tiled import LEAST_TYPICAL, SAFE_SQUARE, ByProducts, Tiled, rbf_scale

_LEAST_COLUMNS = 48  # With fewer, the exponential takes as long as the product.


class _Both:
    """Some rows as each of the two evaluators reads them. The plain form is made only if it is needed."""

    def __init__(self, X: Matrix, whole: Any, plain: Tiled) -> None:
        self.whole, self._X, self._plain = whole, X, plain

    @functools.cached_property
    def plain(self) -> Any:
        return self._plain.prepare(self._X)


class _Picked(NamedTuple):
    data: _Both
    rows: Ints
    packed: dict[bool, Side]  # By whether it is the form for whole numbers.


class Grid(Evaluator):
    """Uses whole numbers wherever both sides lie on the grid to within the working precision.

    Rows rounded to float32 are iterated on as whole numbers but certified as they are. New rows may lie anywhere.
    """

    lines_on_demand = True
    has_float32 = True
    swaps_sides = True

    def __init__(self, whole: Tiled, plain: Tiled, slip: float) -> None:
        self._whole, self._plain, self._slip = whole, plain, slip
        self.cost, self.floor, self.worth_caching = whole.cost, whole.floor, whole.worth_caching

    def prepare(self, X: Matrix) -> _Both:
        return _Both(X, self._whole.prepare(X), self._plain)

    def _fits(self, data: _Both, precision: Precision) -> bool:
        return bool(max(data.whole.data.slip, self._slip) <= MOST_SLIP * ROUNDOFF[precision])

    def _form(self, data: _Both, is_whole: bool) -> tuple[Tiled, Any]:
        return (self._whole, data.whole) if is_whole else (self._plain, data.plain)

    def _packed(self, picked: _Picked, is_whole: bool, as_targets: bool, precision: Precision) -> Side:
        if is_whole not in picked.packed:
            evaluator, data = self._form(picked.data, is_whole)
            pack = evaluator.targets if as_targets else evaluator.sources
            picked.packed[is_whole] = pack(data, picked.rows, precision)
        return picked.packed[is_whole]

    def _side(self, data: _Both, index: Ints, as_targets: bool, precision: Precision) -> Side:
        picked = _Picked(data, index, {})
        return Side(picked, self._packed(picked, self._fits(data, precision), as_targets, precision).doubt, precision)

    def _matched(self, sources: Side, targets: Side) -> tuple[Tiled, Side, Side]:
        precision = sources.precision
        is_whole = self._fits(sources.rows.data, precision) and self._fits(targets.rows.data, precision)
        sides = (
            self._packed(sources.rows, is_whole, False, precision),
            self._packed(targets.rows, is_whole, True, precision),
        )
        return self._whole if is_whole else self._plain, *sides

    def sources(self, data: _Both, index: Ints, precision: Precision) -> Side:
        return self._side(data, index, False, precision)

    def targets(self, data: _Both, index: Ints, precision: Precision) -> Side:
        return self._side(data, index, True, precision)

    def source_doubt(self, data: _Both, index: Ints) -> Floats:
        return self._whole.source_doubt(data.whole, index)

    def target_doubt(self, data: _Both, index: Ints, precision: Precision) -> Floats:
        evaluator, rows = self._form(data, self._fits(data, precision))
        return evaluator.target_doubt(rows, index, precision)

    def supplier(self, data: _Both, index: Ints, targets: Side) -> tuple[Supplier, Floats]:
        is_whole = self._fits(data, targets.precision)
        evaluator, rows = self._form(data, is_whole)
        return evaluator.supplier(rows, index, targets.rows.packed[is_whole])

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
    is_suited = HAS_WHOLE_PRODUCTS and gamma > 0 and X.shape[1] >= _LEAST_COLUMNS and not is_mostly_zeros(X)
    if not is_suited or (step := grid_step(X)) is None:
        return None
    scale = rbf_scale(gamma)
    if not (1e-15 < step * scale < 1e3 and 1e-100 < step < 1e100):
        return None
    layout = GridLayout(X, step, LEAST_TYPICAL / scale**2)
    cells = layout.prepare(X)
    if not (cells.slip <= MOST_SLIP * ROUNDOFF[np.float32] and cells.squares.max() * scale**2 <= SAFE_SQUARE):
        return None
    whole = ByProducts(layout, scale, cells.squares, tiles.WHOLE_PRODUCT, (step * scale) ** 2)
    as_given = DenseLayout(X, centred=False)
    as_given.centre = layout.centre  # With one centre and one typical length, a source has one doubt in both forms.
    plain = ByProducts(as_given, scale, cells.squares)
    return Grid(whole, plain, cells.slip), _Both(X, whole.prepared(cells, cells.squares), plain)
