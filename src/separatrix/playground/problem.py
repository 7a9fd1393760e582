"""Turns what was typed in the page into the library's numbers and kernels."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice
from typing import SupportsFloat

from separatrix._wording import quoted
from separatrix.exact.inputs import as_fraction, plain
from separatrix.kernels import RBF, FeatureMap, Kernel, Laplacian, Linear, Polynomial
from separatrix.kernels.base import validate
from separatrix.playground.messages import Model, Plane, Point

NEGLIGIBLE = 1e-9
ENOUGH_SPELLINGS = 10  # To tell whether a column varies: reading every fraction would slow a drag.


def typed_number(name: str, text: str) -> Fraction:
    number = as_fraction(text)
    if number is None:
        raise ValueError(f"{name} is {quoted(text) if text.strip() else 'empty'}; type a number such as 2, 0.5 or 1/3.")
    return number


def coordinate(row: int, text: str) -> Fraction:
    return typed_number(f"A coordinate of point {row + 1}", text)


def cost_of(model: Model) -> Fraction | float:
    if model.kind == "hard":
        return math.inf
    cost = typed_number("C", model.C)
    if cost <= 0:
        raise ValueError(f"C is {quoted(model.C)}; type a number above 0.")
    return cost


def kernel_of(model: Model) -> Kernel:
    if model.kernel == "linear":
        return Linear()
    if model.kernel == "map":
        return FeatureMap(model.features)
    kind, names = {
        "poly": (Polynomial, ("degree", "gamma", "coef0")),
        "rbf": (RBF, ("gamma",)),
        "laplacian": (Laplacian, ("gamma",)),
    }[model.kernel]
    kernel: Kernel = kind(*(plain(typed_number(name, getattr(model, name))) for name in names))
    validate(kernel)
    return kernel


def has_both_classes(points: Sequence[Point]) -> bool:
    return len({point.side for point in points}) == 2


def missing_variance(plane: Plane, points: Sequence[Point]) -> str | None:
    """Why Gaussian Naive Bayes has no density for these points, if so. A column that never varies is ignored."""
    is_pooled = plane.model.variance == "pooled"
    faults = []
    for axis, column in enumerate(plane.columns):
        spelt = [{point.at[axis] for point in points if point.side == side} for side in (0, 1)]
        values = [set(map(as_fraction, islice(texts, ENOUGH_SPELLINGS))) for texts in spelt]
        flat = [label for label, own in zip(plane.classes, values, strict=True) if len(own) == 1]
        if len(flat) == 2 and values[0] != values[1]:
            return (
                f"Both classes have variance 0 in {quoted(column)}, so neither has a normal density. "
                f"Add a point with another value of {quoted(column)}."
            )
        if len(flat) == 1 and not is_pooled:
            faults.append(
                f"Class {quoted(flat[0])} has variance 0 in {quoted(column)}, so it has no normal density. Choose "
                f"variances shared by the classes, or give it a point with another value of {quoted(column)}."
            )
    return faults[0] if faults else None


def other_points(plane: Plane) -> list[Point]:
    """The points that the last edit did not touch."""
    assert plane.edit is not None
    return [point for i, point in enumerate(plane.points) if i != plane.edit.row or plane.edit.new is None]


def witness_of(weights: Iterable[SupportsFloat]) -> list[tuple[int, float]]:
    """The rows that prove the classes inseparable, each with its weight in its class's mean."""
    return [(row, weight) for row, weight in enumerate(map(float, weights)) if weight > NEGLIGIBLE]
