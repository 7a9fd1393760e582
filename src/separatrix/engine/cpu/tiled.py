"""Evaluators for the kernels that are a formula of a product or a distance, each with its rounding-error bound.

Rows are shifted and scaled as they are copied, so that gamma never appears in a loop.
"""

import math
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._vectors import EXP2_ROUNDINGS
from separatrix.engine.certificate import noise_share
from separatrix.engine.cpu.evaluator import (
    EMPTY_BLOCK,
    Evaluator,
    Side,
    new_block,
)
from separatrix.engine.cpu.layout import DenseLayout, Layout, SparseLayout
from separatrix.engine.cpu.loops import tiles
from separatrix.engine.cpu.loops.batches import dense_square
from separatrix.engine.cpu.loops.kernel_rows import RowSource, sweep_for
from separatrix.engine.cpu.loops.operands import Operand
from separatrix.engine.cpu.loops.sweeps import NO_SUMS, SUM_ROUNDINGS, Sums, sweep, sweep_outputs
from separatrix.engine.problem import ROUNDOFF, UNBOUNDED, Precision
from separatrix.engine.rows import is_mostly_zeros, may_densify
from separatrix.kernels.forms import LINEAR, Curve, ScalarForm
from separatrix.kernels.geometry import Geometry

_LOG2E = math.log2(math.e)
SAFE_SQUARE = 512.0  # Past this squared length, in units of the exponent, x·z - |x|²/2 - |z|²/2 cancels badly.
_SAFE_IN_FLOAT64 = 1e6  # Up to this one, float64 still keeps ten digits.
LEAST_TYPICAL = 0.1  # Of a squared length, in the same units.
_FAR = 16.0  # Values below exp(-_FAR) share one absolute error bound.
_OPERAND_ROUNDINGS = 8  # In the argument, beside one for each term of its sum.
_LAST_ROUNDINGS = EXP2_ROUNDINGS + SUM_ROUNDINGS
_METHODS = "{} products", "{} differences", "{} differences", "integer products"  # By geometry.
_NOWHERE = np.empty(0, np.int64)


def _checked_scale(scale: float, gamma: float) -> float:
    if scale > 1e152:  # Its square must not overflow.
        raise ValueError(f"gamma={gamma:g} is too large for float64 to work with. Scale the columns, and lower it.")
    return scale


class _Rows(NamedTuple):
    data: Any  # As the layout reads it.
    offsets: Floats
    diagonal: Floats
    source_error: Floats
    target_roundings: Floats  # The target's error factor, in units of roundoff.


class Tiled(Evaluator):
    rows_on_demand = True

    def __init__(self, layout: Layout, scale: float, formula: tiles.Formula) -> None:
        self.layout, self.scale, self.formula = layout, scale, formula
        self.method = _METHODS[formula.geometry].format("sparse" if isinstance(layout, SparseLayout) else "dense")
        self.cost = 20.0 + layout.width
        self.worth_caching = layout.width > 56  # Narrower rows are computed about as fast as memory is read.
        self.swaps_sides = not isinstance(layout, SparseLayout)
        self.serves_pools = isinstance(layout, DenseLayout)

    def prepare(self, X: Matrix) -> _Rows:
        data: Any = self.layout.prepare(X)
        return self.prepared(data, self.layout.squares(data))

    @np.errstate(over="ignore", invalid="ignore")
    def prepared(self, data: Any, squares: Floats) -> _Rows:
        return self._describe(data, squares * self.scale**2, self.layout.terms(data) + _OPERAND_ROUNDINGS)

    @abstractmethod
    def _describe(self, data: Any, squares: Floats, roundings: Any) -> _Rows: ...

    def _operand(self, rows: _Rows, index: Ints, as_targets: bool, precision: Precision) -> Operand:
        values, starts, columns, panels, width = self.layout.pack(rows.data, index, self.scale, as_targets, precision)
        return Operand(
            values, starts, columns, panels, rows.offsets.take(index).astype(precision, copy=False), index.size, width
        )

    def sources(self, data: _Rows, index: Ints, precision: Precision) -> Side:
        return Side(self._operand(data, index, False, precision), data.source_error[index], precision)

    def targets(self, data: _Rows, index: Ints, precision: Precision) -> Side:
        return Side(self._operand(data, index, True, precision), self.target_error(data, index, precision), precision)

    def source_error(self, data: _Rows, index: Ints) -> Floats:
        return data.source_error[index]

    def target_error(self, data: _Rows, index: Ints, precision: Precision) -> Floats:
        return data.target_roundings.take(index) * ROUNDOFF[precision]

    def row_source(self, data: _Rows, index: Ints, targets: Side) -> tuple[RowSource, Floats]:
        # A tile is six kernel rows tall. Wide targets come from a slow cache, so each pass over them must do more.
        batch = 12 if self.cost > 100 else 6
        source = RowSource(self.formula, targets.rows, sweep_for(np.dtype(targets.precision)), batch)
        return source, data.diagonal[index]

    def pool_row_source(self, data: _Rows, index: Ints, precision: Precision) -> tuple[RowSource, Floats]:
        return self.row_source(data, index, self.sources(data, index, precision))

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        sweep(self.formula, sources.rows, np.arange(at.size), targets.rows, NO_SUMS, out, at)

    def whole(self, data: _Rows, everyone: Ints) -> Floats:
        if not isinstance(self.layout, DenseLayout):
            return super().whole(data, everyone)
        return dense_square(
            self.formula, sweep_for(np.dtype(np.float64)), data.data, self.layout.centre, self.scale, data.offsets
        )

    def add(self, sources: Side, weights: Floats, targets: Side, values: Floats, error: Floats) -> None:
        sums, chosen = (
            Sums(weights, sources.error_factor, targets.error_factor, self.floor, values, error),
            np.arange(weights.size),
        )
        sweep(self.formula, sources.rows, chosen, targets.rows, sums, EMPTY_BLOCK[sources.precision], _NOWHERE)

    def combine(self, sources: Side, weights: Any, targets: Side) -> Array:
        out = new_block(weights.shape[1], targets.size, sources.precision)
        sweep_outputs(self.formula, sources.rows, targets.rows, weights.indptr, weights.indices, weights.data, out)
        return out


class _Exponential(Tiled):
    """An absolute error in the exponent is a relative error in the value."""

    floor = math.exp(-_FAR)

    def _rows(self, data: Any, offsets: Floats, source_error: Floats, in_exponent: Floats) -> _Rows:
        return _Rows(data, offsets, np.ones(offsets.size), source_error, 1.1 * (in_exponent + _LAST_ROUNDINGS))

    def target_error(self, data: _Rows, index: Ints, precision: Precision) -> Floats:
        # The bound is first-order. Its factor 1.1 covers the rest while it is small; beyond, it vouches for nothing.
        error_factor = super().target_error(data, index, precision)
        error_factor[~(error_factor < 0.022)] = UNBOUNDED * ROUNDOFF[precision]
        return error_factor


class ByProducts(_Exponential):
    """2^(x·z - |x|²/2 - |z|²/2). Its error grows with 2|x||z| <= |x|² + |z|² <= (|x|² + m) max(1, |z|²/m)."""

    def __init__(
        self, layout: Layout, scale: float, squares: Floats, geometry: int = tiles.PRODUCT, factor: float = 1.0
    ) -> None:
        super().__init__(layout, scale, tiles.Formula(geometry, tiles.EXPONENTIAL, 0, factor))
        self.typical = float(squares.mean()) * scale**2 + LEAST_TYPICAL
        self.has_float32 = bool(squares.max() * scale**2 <= 8 * SAFE_SQUARE)

    def _describe(self, data: Any, squares: Floats, roundings: Any) -> _Rows:
        in_exponent = (squares + self.typical) * (roundings / 2 / _LOG2E)
        # A new row too far out for float32 is far from every source, and an infinite offset says just that.
        offsets = np.where(squares < 1e38, squares / -2, -np.inf) if self.has_float32 else squares / -2
        return self._rows(data, offsets, np.maximum(squares / self.typical, 1.0), in_exponent)


class ByDifferences(_Exponential):
    """2^-distance. The exponent's error is relative, but for the rounding of the rows themselves.

    Float32 needs rows that are ``centred``, and their ``squares`` from there. Without those it suits any rows.
    """

    def __init__(
        self, X: Matrix, geometry: Geometry, gamma: float, centred: DenseLayout | None = None, squares: Any = None
    ) -> None:
        power, tile = (2, tiles.SQUARED_DISTANCE) if geometry is Geometry.SQUARED_DISTANCE else (1, tiles.L1_DISTANCE)
        scale = _checked_scale((gamma * _LOG2E) ** (1 / power), gamma)
        # A few rows may lie too far out for float32 to tell apart. Their bounds then leave them to the certificate.
        if centred and squares.max() * scale**2 <= 1e10 and np.mean(squares * scale**2 > 1e7) <= 0.01:
            super().__init__(centred, scale, tiles.Formula(tile, tiles.EXPONENTIAL, 0))
            self.has_float32, self.per_length = True, 8 * math.sqrt(_FAR if power == 2 else centred.width)
        else:
            # No one centre is near all these rows. Unshifted, and scaled by a power of two, they stay exact.
            exact = 2.0 ** math.frexp(scale)[1]
            formula = tiles.Formula(tile, tiles.EXPONENTIAL, 0, gamma * _LOG2E / exact**power)
            super().__init__(DenseLayout(X, centred=False), exact, formula)
            self.per_length = 0.0

    def prepare(self, X: Matrix) -> _Rows:
        if self.per_length:
            return super().prepare(X)
        data: Any = self.layout.prepare(X)
        return self._describe(data, np.zeros(len(data)), self.layout.terms(data) + _OPERAND_ROUNDINGS)

    def _describe(self, data: Any, squares: Floats, roundings: Any) -> _Rows:
        zeros = np.zeros(squares.size)
        in_exponent = roundings * _FAR + (np.sqrt(squares) * self.per_length if self.per_length else zeros)
        return self._rows(data, zeros, zeros + 1.0, in_exponent)


class _OfProduct(Tiled):
    """shape(x·z + c). With N² = |x|² + |c|, the argument is at most N(x) N(z), and its error is relative to that."""

    floor = 1e30  # The sizes already bound the value, so the floor is made to drown it, and divided out again.

    def __init__(self, layout: Layout, form: ScalarForm) -> None:
        # The tiles work in base 2, so their tanh takes its argument in other units.
        shape, unit = (tiles.TANH, 2 * _LOG2E) if form.curve is Curve.TANH else (tiles.POWER, 1.0)
        super().__init__(layout, math.sqrt(unit * form.gamma), tiles.Formula(tiles.PRODUCT, shape, form.degree))
        self.constant, self.typical_share = unit * form.coef0, noise_share(form.degree)
        self._least = 1.0  # Added to N², so that the bound covers underflow and the error of tanh itself.

    def _describe(self, data: Any, squares: Floats, roundings: Any) -> _Rows:
        degree, own = self.formula.degree, squares + self.constant
        diagonal = own**degree if self.formula.shape == tiles.POWER else np.tanh(own / (2 * _LOG2E))
        size = (squares + (abs(self.constant) + self._least)) ** (degree / 2)
        offsets = np.full(squares.size, self.constant / 2)
        roundings = size * (1.1 / self.floor * (degree * roundings + _LAST_ROUNDINGS))
        # A new row may be too long for float32.
        roundings = np.where(size > 1e9, UNBOUNDED, roundings) if self.has_float32 else roundings
        return _Rows(data, offsets, diagonal, size, roundings)

    def summing_error(self, targets: Side, terms: int) -> Floats | float:
        return targets.error_factor * (terms / (self.formula.degree * 8 + _LAST_ROUNDINGS))

    def fitted_to(self, X: Matrix) -> tuple[Evaluator, Any]:
        """Allows float32 if the kernel values among the rows of X are of a moderate size."""
        data: Any = self.layout.prepare(X)
        squares = self.layout.squares(data)
        with np.errstate(over="ignore", invalid="ignore"):
            lengths = squares * self.scale**2 + abs(self.constant)
            mean = lengths.sum() / lengths.size
            typical, largest = mean**self.formula.degree, lengths.max() ** self.formula.degree
        if self.formula.shape == tiles.TANH:
            self.has_float32 = bool(largest < 1e3)
        elif typical > 1e-6 and largest < 1e6:
            self.has_float32, self.size, self._least = True, max(float(typical), 1.0), float(mean) / 100
        elif typical <= 1e-6:  # The bound must shrink with the values, or it would hide a margin as small as they are.
            self._least = float(mean) / 100
        return self, self.prepared(data, squares)


def rbf_scale(gamma: float) -> float:
    """With rows times this, exp(-gamma |x - z|²) is 2^(-|x - z|²/2)."""
    return _checked_scale(math.sqrt(2 * gamma * _LOG2E), gamma)


def _products_suit(squares: Floats) -> bool:
    """Whether cancellation spoils at most a few outliers' own values, which the certificate then mends."""
    return bool(squares.max() <= SAFE_SQUARE or (squares.max() <= 8 * SAFE_SQUARE and squares.mean() <= 16))


def rbf(X: Matrix, gamma: float) -> tuple[Evaluator, Any] | None:
    """The fastest of these evaluators that is accurate on X, if any is, and X prepared for it."""
    scale = rbf_scale(gamma)
    layout: Layout
    evaluator: Tiled
    if is_mostly_zeros(X):
        layout = SparseLayout(X, centred=True)
        squares = layout.squares(nonzeros := layout.prepare(X))
        if _products_suit(squares * scale**2) or not may_densify(X):
            if not float(squares.max()) * scale**2 <= _SAFE_IN_FLOAT64:
                return None
            evaluator = ByProducts(layout, scale, squares)
            return evaluator, evaluator.prepared(nonzeros, squares)
    layout = DenseLayout(X, centred=True)
    squares = layout.squares(data := layout.prepare(X))
    if _products_suit(squares * scale**2):
        evaluator = ByProducts(layout, scale, squares)
    else:
        evaluator = ByDifferences(X, Geometry.SQUARED_DISTANCE, gamma, layout, squares)
    return evaluator, evaluator.prepared(data, squares)


def laplacian(X: Matrix, gamma: float) -> tuple[Evaluator, Any]:
    layout = DenseLayout(X, centred=True)
    squares = layout.squares(data := layout.prepare(X))
    evaluator = ByDifferences(X, Geometry.L1_DISTANCE, gamma, layout, squares)
    return evaluator, evaluator.prepared(data, squares)


def dot_products(layout: Layout) -> _OfProduct:
    return _OfProduct(layout, LINEAR)


def of_product(X: Matrix, form: ScalarForm, *, is_tiny: bool) -> tuple[Evaluator, Any]:
    layout = SparseLayout if not is_tiny and is_mostly_zeros(X) else DenseLayout
    return _OfProduct(layout(X, centred=False), form).fitted_to(X)
