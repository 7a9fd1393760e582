"""States a support vector problem in fractions, and refuses one that cannot be worked out or is too large."""

import copy
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Self

from separatrix._wording import listed, quoted
from separatrix.exact.decimal_space import decayed
from separatrix.exact.inputs import (
    Grid,
    Label,
    as_fraction,
    number_in,
    read_grid,
    read_labels,
    read_queries,
    require_small,
    sorted_classes,
)
from separatrix.exact.space import ExactSpace, Point, image_of
from separatrix.kernels.base import Kernel, validate
from separatrix.kernels.expansion import real_features_of
from separatrix.kernels.features import Feature, as_written
from separatrix.kernels.standard import RBF, Laplacian, Linear
from separatrix.kernels.symbolic import Atom, Poly, Surd

MAX_ROWS = 1_000
MAX_COLUMNS = 100
MAX_VALUES = 40_000
# The answer solves a system of up to min(rows, features) equations, and its fractions grow with each one.
MAX_EQUATIONS = 70
MAX_ANSWER_DIGITS = 1_500
MAX_DECIMAL_ROWS = 60
MAX_QUERIES = 20

_NAMED_KERNELS: dict[str, type[Kernel]] = {"linear": Linear, "rbf": RBF, "laplacian": Laplacian}


@dataclass(frozen=True)
class MarginProblem:
    columns: tuple[str, ...]
    points: tuple[Point, ...]
    labels: tuple[Label, ...]
    classes: tuple[Label, Label]  # Negative, then positive.
    kernel: Kernel
    features: tuple[Feature, ...]
    C: Fraction | None  # None for a hard margin.
    named: bool = False

    is_exact: ClassVar[bool] = True

    @cached_property
    def signs(self) -> tuple[int, ...]:
        return tuple(1 if label == self.classes[1] else -1 for label in self.labels)

    @cached_property
    def clash(self) -> tuple[int, int] | None:
        """Two rows that are one point under both labels, which no feature map can separate."""
        return self.first_clash(self.points)

    def first_clash(self, keys: Iterable[Hashable]) -> tuple[int, int] | None:
        first: dict[Hashable, int] = {}
        for i, key in enumerate(keys):
            if self.signs[i] != self.signs[j := first.setdefault(key, i)]:
                return j, i
        return None

    @cached_property
    def images(self) -> tuple[Point, ...]:
        """φ of each row, without the roots of the features' weights."""
        require_small(len(self.points) * sum(len(poly.terms) for _, poly in self.features), MAX_VALUES, "rows × terms")
        return tuple(self._image(point, f"row {i + 1} (counting from 1)") for i, point in enumerate(self.points))

    def _image(self, point: Point, place: str) -> Point:
        try:
            return image_of(point, self.features)
        except ValueError as error:
            raise ValueError(
                f"The feature map has no exact value at {place}: it {error}. "
                "Change the formula, or fit SVC in floating point."
            ) from None

    @cached_property
    def space(self) -> ExactSpace:
        equations = min(len(self.points), len(self.features))
        require_small(equations, MAX_EQUATIONS, "rows or else features")
        for column in zip(*self.images, strict=True):
            # Many different denominators have a common one so long that even finding the kernel's values is slow.
            unit = 1
            for denominator in {value.denominator for value in column}:
                unit = math.lcm(unit, denominator)
                require_small(int(unit.bit_length() * math.log10(2)), MAX_ANSWER_DIGITS, "digits in its fractions")
        space = ExactSpace.of(self.images, self.features)
        require_small(equations * space.digits, MAX_ANSWER_DIGITS, "digits in its fractions")
        return space

    def inner(self, left: Point, right: Point) -> Fraction:
        """The dot product of two images, which is the kernel's value."""
        return sum((f.weight * a * b for f, a, b in zip(self.features, left, right, strict=True)), Fraction(0))

    def similarity(self, i: int, j: int) -> Fraction:
        return self.inner(self.images[i], self.images[j])

    def kernel_at(self, x: Point, z: Point) -> Fraction:
        return self.inner(image_of(x, self.features), image_of(z, self.features))

    def reported(self, value: Fraction | Surd) -> Any:
        """A number of the answer as the caller gets it: a Fraction, or a surd in SymPy."""
        return value.simplest() if isinstance(value, Surd) else value

    def with_roots(self, image: Point) -> tuple[Surd, ...]:
        """The coordinates of an image in feature space."""
        return tuple(Surd.root(feature.weight) * value for feature, value in zip(self.features, image, strict=True))

    def combination(self, coefficients: Any) -> Point:
        """Σ coefficients[i]·images[i]."""
        used = [(c, image) for c, image in zip(coefficients, self.images, strict=True) if c]
        return tuple(sum((c * image[j] for c, image in used), Fraction(0)) for j in range(len(self.features)))

    def queried(self, query: Any) -> tuple[Point, ...]:
        """The points of a query: one or several, each a row or a mapping by column."""
        points = []
        for cells in read_queries(query, self.columns, MAX_QUERIES):
            for name in self.columns:
                if as_fraction(cells.get(name)) is None:
                    found = quoted(cells[name]) if cells.get(name) not in (None, "") else "no value"
                    raise ValueError(
                        f"The query gives {found} for column {quoted(name)}; a point needs a number such as 2, 0.5 or "
                        f"1/3 for each of {listed(self.columns)}."
                    )
            points.append(tuple(number_in(cells[name], 0, name) for name in self.columns))
            self._image(points[-1], "the query")
        return tuple(points)

    def without(self, i: int) -> Self:
        return replace(
            self, points=self.points[:i] + self.points[i + 1 :], labels=self.labels[:i] + self.labels[i + 1 :]
        )

    def extended(self, X: Any, y: Any) -> Self:
        """The problem with more rows, whose columns are matched by name where both have names."""
        grid = read_grid(X, max_rows=MAX_ROWS, max_columns=MAX_COLUMNS)
        if len(grid.names) != len(self.columns):
            raise ValueError(f"The new points have {len(grid.names)} columns; they need {listed(self.columns)}.")
        if grid.named and self.named:
            order = [grid.position(name) for name in self.columns]
            grid = Grid(self.columns, [[row[j] for j in order] for row in grid.rows], named=True)
        labels = read_labels(y, len(grid.rows))
        for label in labels:
            if label not in self.classes:
                raise ValueError(f"A new point has the label {quoted(label)}; the classes are {listed(self.classes)}.")
        require_small(len(self.points) + len(labels), MAX_ROWS, "rows")
        return replace(self, points=self.points + _points(grid), labels=self.labels + labels)


@dataclass(frozen=True)
class DecimalProblem(MarginProblem):
    """The kernel is exp(-gamma·distance), which has no finite feature map, so ``features`` is empty."""

    kernel: RBF | Laplacian

    is_exact: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require_small(len(self.points), MAX_DECIMAL_ROWS, "rows with a kernel in decimals")
        validate(self.kernel)
        if not self.gamma:
            raise ValueError("With gamma = 0 the kernel is 1 everywhere and tells no rows apart; use a positive gamma.")

    @cached_property
    def gamma(self) -> Fraction:
        return as_written(self.kernel.gamma)

    @property
    def is_squared(self) -> bool:
        """Whether the distance is ‖x - z‖², and not the sum of absolute differences."""
        return isinstance(self.kernel, RBF)

    def distance(self, x: Point, z: Point) -> Fraction:
        return sum((abs(a - b) ** (1 + self.is_squared) for a, b in zip(x, z, strict=True)), Fraction(0))

    def exponent_around(self, z: Point) -> Poly:
        """-gamma·distance(x, z), as a formula in x."""
        gaps = (Poly.sum([Poly.atom(Atom(column=j)), Poly.constant(-value)]) for j, value in enumerate(z))
        return (
            Poly.sum(gap * gap if self.is_squared else Poly.atom(Atom("abs", argument=gap)) for gap in gaps)
            * -self.gamma
        )

    def kernel_at(self, x: Point, z: Point) -> Fraction:
        return decayed(self.gamma * self.distance(x, z))

    def similarity(self, i: int, j: int) -> Fraction:
        return self.kernel_at(self.points[i], self.points[j])

    def reported(self, value: Fraction | Surd) -> float:
        return float(value)


def state_problem(X: Any, y: Any, kernel: object, C: object, positive: Label | None) -> MarginProblem:
    grid = read_grid(X, max_rows=MAX_ROWS, max_columns=MAX_COLUMNS)
    labels = read_labels(y, len(grid.rows))
    classes = sorted_classes(labels)
    if len(classes) != 2:
        advice = "add a row of the other class" if len(classes) == 1 else "for more, use `separatrix fit` or SVC"
        raise ValueError(f"A worked SVM needs two classes, and the labels are {listed(classes)}; {advice}.")
    if positive is not None and positive not in classes:
        raise ValueError(f"The positive class {quoted(positive)} is not one of the labels {listed(classes)}.")
    pair = (classes[1], classes[0]) if positive == classes[0] else (classes[0], classes[1])
    if isinstance(kernel, str) and kernel in _NAMED_KERNELS:
        kernel = _NAMED_KERNELS[kernel]()
    if isinstance(kernel, RBF | Laplacian) and type(kernel) in (RBF, Laplacian):
        return DecimalProblem(grid.names, _points(grid), labels, pair, copy.copy(kernel), (), _cost(C), grid.named)
    if not isinstance(kernel, Kernel):
        is_vague = isinstance(kernel, str) and kernel.startswith("poly")
        fault = "does not state its degree and constants" if is_vague else "cannot be worked out"
        raise ValueError(
            f'kernel={kernel!r} {fault}; use "linear", "rbf", or an object of separatrix.kernels '
            'such as Polynomial(degree=2) or FeatureMap("x1, x1*x2").'
        )
    features = real_features_of(kernel, len(grid.names), grid.names if grid.named else None)
    return MarginProblem(
        grid.names, _points(grid), labels, pair, copy.deepcopy(kernel), tuple(features), _cost(C), grid.named
    )


def _points(grid: Grid) -> tuple[Point, ...]:
    return tuple(
        tuple(number_in(cell, i, name) for cell, name in zip(row, grid.names, strict=True))
        for i, row in enumerate(grid.rows)
    )


def _cost(C: object) -> Fraction | None:
    if str(C).strip().lower() in ("inf", "infinity", "oo", "∞"):
        return None
    cost = as_fraction(C)
    if cost is None or cost <= 0:
        raise ValueError(f"C is {quoted(C)}; use a positive number such as 1, 0.5 or 1/3, or inf for a hard margin.")
    return cost
