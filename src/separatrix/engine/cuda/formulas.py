"""The `Formula` for each kernel, suited to a data set."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._types import Floats, Ints, Matrix
from separatrix.engine.cuda.device import Budget, DeviceArray, cupy, launch, launch_over
from separatrix.engine.cuda.formula import Formula, Rows, Shape
from separatrix.engine.cuda.rows import Dense, Resident, Sparse
from separatrix.engine.rows import centre_of, far_columns, sample_of, shifted
from separatrix.kernels.forms import PRECOMPUTED, Combination, Curve, FeatureForm, ScalarForm, form_of
from separatrix.kernels.geometry import Geometry

_WIDEST_DENSE = 4096  # Sparse rows up to this wide are made dense, for the tensor cores, if they are few enough.
_NARROW = 16  # So few differences cost no more than storing their sum does.
_SAFE_SQUARE = 512.0  # Past this squared length, in units of the exponent, |x|² + |z|² - 2x·z cancels badly.
_IN_PLACE: dict[Any, Any] = {operator.add: operator.iadd, operator.mul: operator.imul}  # Each saves a tile.


class OfRows(Formula):
    """A formula of the product or the distance between two rows. As it stands, the linear kernel."""

    geometry = Geometry.PRODUCT

    def __init__(self, X: Resident, budget: Budget) -> None:
        count, self.width = X.shape
        self.keeps_sparse = X.is_sparse and (self.width > _WIDEST_DENSE or count * self.width > budget.stored / 4)
        self._far: Matrix | None = None
        self.roundings += X.host.nnz / count if self.keeps_sparse else self.width

    def centre_on(self, sample: Matrix) -> None:
        if not self.keeps_sparse:
            self.centre = centre_of(sample)
        elif (far := far_columns(sample)) is not None:
            self._far, self.centre = far, far.toarray()[0]

    def prepare(self, X: Resident) -> Rows:
        if self.keeps_sparse:
            return X.sparse if self._far is None else Sparse.of(shifted(X.host, self._far))
        return Dense.of(X.dense if self.centre is None else X.dense - cupy().asarray(self.centre))

    def raw(self, sources: Rows, targets: Rows) -> DeviceArray:
        if not self.keeps_sparse and self.geometry == Geometry.PRODUCT:
            return sources.cells @ targets.cells.T
        height, length = len(sources), len(targets)
        tile = cupy().empty((height, length), np.float64)
        if self.keeps_sparse:
            arguments = *sources.arrays, *targets.arrays, length, self.geometry, tile
            launch_over("sparse_geometry", length, *arguments, times=height)
        else:
            grid, sides = (-(-length // 64), -(-height // 64)), (sources.cells, height, targets.cells, length)
            launch("dense_distances", grid, (16, 16), *sides, self.width, self.geometry, tile)
        return tile

    def sizes(self, rows: Rows) -> Floats:
        return np.asarray(np.sqrt(rows.squares.get()))

    def add(self, sources: Rows, weights: DeviceArray, targets: Rows, sums: DeviceArray, budget: Budget) -> None:
        if self.shape == Shape.AS_IT_IS and not self.keeps_sparse:
            sums += targets.cells @ (weights @ sources.cells)  # Through w, with no kernel value.
        else:
            super().add(sources, weights, targets, sums, budget)


class _OfProduct(OfRows):
    def __init__(self, X: Resident, budget: Budget, form: ScalarForm) -> None:
        super().__init__(X, budget)
        self.shape = Shape.POWER if form.curve is Curve.POWER else Shape.TANH
        self.gamma, self.coef0, self.degree = form.gamma, form.coef0, form.degree
        self.roundings *= max(self.degree, 1)

    def sizes(self, rows: Rows) -> Floats:
        return np.asarray((self.gamma * rows.squares.get() + abs(self.coef0)) ** (self.degree / 2))


class _OfDistance(OfRows):
    shape = Shape.DECAY

    def __init__(self, X: Resident, budget: Budget, form: ScalarForm) -> None:
        super().__init__(X, budget)
        self.geometry, self.gamma = form.geometry, form.gamma

    def sizes(self, rows: Rows) -> Floats:
        return np.ones(len(rows))


def _rbf(X: Resident, budget: Budget, form: ScalarForm) -> tuple[Formula, Rows]:
    """By products of centred rows where that is accurate, and else by differences."""
    if X.shape[1] > _NARROW:
        formula = _OfDistance(X, budget, form)
        formula.geometry, formula.shape = Geometry.PRODUCT, Shape.DECAY_FROM_PRODUCT
        formula.centre_on(sample_of(X))
        rows = formula.prepare(X)
        if (largest := formula.gamma * float(rows.squares.get().max())) <= _SAFE_SQUARE:
            formula.roundings *= 1 + largest
            return formula, rows
    formula = _OfDistance(X, budget, form)
    return formula, formula.prepare(X)


class _Mapped(OfRows):
    """Products of features, which the host works out."""

    def __init__(self, features: Resident, budget: Budget, form: FeatureForm) -> None:
        super().__init__(features, budget)
        self._transform = form.transform

    def prepare(self, X: Resident) -> Rows:
        return super().prepare(Resident(self._transform(X.host)))


@dataclass(frozen=True)
class Numbered:
    """Rows of a precomputed matrix. As sources they are only column numbers."""

    index: DeviceArray
    matrix: DeviceArray = None
    squares = None

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, index: slice | DeviceArray) -> "Numbered":
        return Numbered(self.index[index], self.matrix)


class Lookup(Formula):
    def prepare(self, X: Resident) -> Rows:
        return Numbered(cupy().asarray(np.arange(X.shape[0], dtype=np.int64)), X.dense)

    def raw(self, sources: Rows, targets: Rows) -> DeviceArray:
        tile, matrix = cupy().empty((len(sources), len(targets)), np.float64), targets.matrix
        arguments = matrix, matrix.shape[1], sources.index, targets.index, len(targets), tile
        launch_over("look_up", len(targets), *arguments, times=len(sources))
        return tile

    def sizes(self, rows: Rows) -> Floats:
        return np.asarray(np.sqrt(np.abs(rows.matrix.diagonal().get())))


@dataclass(frozen=True)
class _Parts:
    parts: tuple[Rows, ...]
    squares = None

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, index: slice | DeviceArray) -> "_Parts":
        return _Parts(tuple(part[index] for part in self.parts))


class _Combined(Formula):
    """``combine`` may overwrite its first argument. It must rise with each, as it also combines their sizes."""

    def __init__(self, combine: Callable[..., Any], parts: tuple[Formula, ...]) -> None:
        self._combine, self._parts = combine, parts
        self.keeps_sparse = all(part.keeps_sparse for part in parts)
        self.roundings = sum(part.roundings for part in parts)

    def prepare(self, X: Resident) -> Rows:
        return _Parts(tuple(part.prepare(X) for part in self._parts))

    def raw(self, sources: Rows, targets: Rows) -> DeviceArray:
        sides = zip(self._parts, sources.parts, targets.parts, strict=True)
        return self._combine(*[part.values(*pair) for part, *pair in sides])

    def sizes(self, rows: Rows) -> Floats:
        squares = (part.sizes(own) ** 2 for part, own in zip(self._parts, rows.parts, strict=True))
        return np.asarray(np.sqrt(self._combine(*squares)))


def refusal_of(kernel: Any) -> ValueError:
    return ValueError(
        f"The kernel {getattr(kernel, '__name__', kernel)} is Python code, which the card cannot run. Build it from "
        "the objects of separatrix.kernels, pass its values with kernel='precomputed', or use device='cpu'."
    )


def formula_for(kernel: Any, X: Resident, budget: Budget, centre_on: Ints | None = None) -> tuple[Formula, Rows]:
    """What `evaluator_for` gives on the CPU: a formula suited to X, and X prepared for it."""
    formula: Formula
    match form := form_of(kernel):
        case FeatureForm() | ScalarForm(curve=Curve.IDENTITY):
            features = Resident(form.transform(X.host)) if isinstance(form, FeatureForm) else X
            formula = _Mapped(features, budget, form) if isinstance(form, FeatureForm) else OfRows(X, budget)
            if centre_on is not None:
                formula.centre_on(features[sample_of(centre_on)])
            return formula, OfRows.prepare(formula, features)
        case ScalarForm(Geometry.PRODUCT):
            formula = _OfProduct(X, budget, form)
        case ScalarForm(Geometry.SQUARED_DISTANCE):
            return _rbf(X, budget, form)
        case ScalarForm(Geometry.L1_DISTANCE):
            formula = _OfDistance(X, budget, form)
        case Combination(parts, combine):
            formulas, rows = zip(*(formula_for(part, X, budget) for part in parts), strict=True)
            return _Combined(_IN_PLACE.get(combine, combine), formulas), _Parts(rows)
        case _ if kernel == PRECOMPUTED:
            formula = Lookup()
        case _:
            raise refusal_of(kernel)
    return formula, formula.prepare(X)
