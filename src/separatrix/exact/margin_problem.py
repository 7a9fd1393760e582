"""States a support vector problem in fractions, and refuses one that has no exact form or is too large."""

import copy
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.exact.inputs import (
    Grid,
    Label,
    as_fraction,
    number_in,
    read_grid,
    read_labels,
    require_small,
    sorted_classes,
)
from separatrix.exact.space import ExactSpace, Point, image_of
from separatrix.kernels.base import Kernel
from separatrix.kernels.expansion import real_features_of
from separatrix.kernels.features import Feature
from separatrix.kernels.standard import Linear
from separatrix.kernels.symbolic import Surd

MAX_ROWS = 1_000
MAX_COLUMNS = 100
MAX_VALUES = 40_000
# The answer solves a system of up to min(rows, features) equations, and its fractions grow with each one.
MAX_EQUATIONS = 70
MAX_ANSWER_DIGITS = 1_500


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

    @cached_property
    def signs(self) -> tuple[int, ...]:
        return tuple(1 if label == self.classes[1] else -1 for label in self.labels)

    @cached_property
    def images(self) -> tuple[Point, ...]:
        """φ of each row, without the roots of the features' weights."""
        require_small(len(self.points) * sum(len(poly.terms) for _, poly in self.features), MAX_VALUES, "rows × terms")
        images = []
        for i, point in enumerate(self.points):
            try:
                images.append(image_of(point, self.features))
            except ValueError as error:
                raise ValueError(
                    f"The feature map has no exact value at row {i + 1} (counting from 1): it {error}. "
                    "Change the formula, or fit SVC in floating point."
                ) from None
        return tuple(images)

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

    def with_roots(self, image: Point) -> tuple[Surd, ...]:
        """The coordinates of an image in feature space."""
        return tuple(Surd.root(feature.weight) * value for feature, value in zip(self.features, image, strict=True))

    def combination(self, coefficients: Any) -> Point:
        """Σ coefficients[i]·images[i]."""
        used = [(c, image) for c, image in zip(coefficients, self.images, strict=True) if c]
        return tuple(sum((c * image[j] for c, image in used), Fraction(0)) for j in range(len(self.features)))

    def extended(self, X: Any, y: Any) -> "MarginProblem":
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
    kernel = Linear() if isinstance(kernel, str) and kernel == "linear" else kernel
    if not isinstance(kernel, Kernel):
        is_vague = isinstance(kernel, str) and kernel.startswith("poly")
        fault = "does not state its degree and constants" if is_vague else "has no exact form"
        raise ValueError(
            f'kernel={kernel!r} {fault}; use "linear", or an object of separatrix.kernels '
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
