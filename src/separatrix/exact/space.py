"""The rows' images in feature space, in exact arithmetic and in a floating-point sketch of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from separatrix._types import Array, Floats
from separatrix.kernels.features import Feature
from separatrix.kernels.symbolic import Surd

Point = tuple[Fraction, ...]

# Below this share of the largest curvature, floating point cannot tell a direction from a flat one.
FLAT = 1e-13
MAX_POWER_BITS = 1_000


def image_of(point: Point, features: Sequence[Feature]) -> Point:
    """Each feature's polynomial at a point. The roots of the weights stay apart."""
    return tuple(
        sum(poly.evaluate(point.__getitem__, call_on_fractions, Fraction), Fraction(0)) for _, poly in features
    )


def call_on_fractions(function: str, argument: Fraction, other: Fraction = Fraction(0)) -> Fraction:
    """Raises ValueError unless the value is a fraction."""
    if function in ("min", "max"):
        return min(argument, other) if function == "min" else max(argument, other)
    if function == "pow":
        size = abs(other) * max(abs(argument.numerator), argument.denominator).bit_length()
        if other.denominator == 1 and size <= MAX_POWER_BITS:
            return argument**other.numerator
        raise ValueError(f"needs a power of {argument} that is not a short fraction")
    if function == "abs":
        return abs(argument)
    if function == "reciprocal":
        if argument == 0:
            raise ValueError("divides by zero")
        return 1 / argument
    if function == "sqrt" and argument >= 0 and (root := Surd.root(argument)).radicand == 1:
        return root.coefficient
    if argument == (1 if function == "log" else 0):
        return Fraction(function in ("exp", "cos", "cosh"))
    raise ValueError(f"needs {function}({argument}), which is not a fraction")


@dataclass(frozen=True, eq=False)
class ExactSpace:
    """K = whole·diag(weights)·whole' / scale, all in integers, whose arithmetic needs no gcd at each step."""

    whole: Array
    weights: Array
    scale: int

    tolerance = 0

    @classmethod
    def of(cls, images: Sequence[Point], features: Sequence[Feature]) -> "ExactSpace":
        columns = [over_one_denominator(column) for column in zip(*images, strict=True)]
        weights, scale = over_one_denominator(
            [f.weight / unit**2 for f, (_, unit) in zip(features, columns, strict=True)]
        )
        return cls(np.stack([column for column, _ in columns], axis=1), weights, scale)

    def take(self, rows: Sequence[int]) -> "ExactSpace":
        return ExactSpace(self.whole[list(rows)], self.weights, self.scale)

    @property
    def digits(self) -> int:
        """How long the kernel's values are, over their common denominator."""
        largest = max((self.whole**2) @ self.weights)
        return math.ceil(max(largest, self.scale).bit_length() * math.log10(2))

    def residuals(self, beta: Array, target: Array) -> tuple[Array, int]:
        """target - K·beta, as numerators and their denominator."""
        used = np.flatnonzero(beta)
        numerators, denominator = over_one_denominator(beta[used])
        w = self.weights * (numerators @ self.whole[used])
        return target * (denominator * self.scale) - self.whole @ w, denominator * self.scale

    def direction(self, rows: list[int], slopes: Array, denominator: int) -> tuple[Array, bool]:
        """Newton's step for rows[1:] against rows[0], or else a flat direction, by Bareiss's elimination."""
        edges = self.whole[rows[1:]] - self.whole[rows[0]]
        system = np.column_stack([(edges * self.weights) @ edges.T, slopes])
        size, pivot = len(edges), 1
        for k in range(size):
            # The matrix is positive semi-definite, so a zero pivot means that this edge depends on those before it.
            if system[k, k] == 0:
                flat = [*-_substitute(system[:k, :k], system[:k, k], pivot), pivot] + [0] * (size - k - 1)
                return np.array(flat, dtype=object) * Fraction(1, pivot), True
            rest = slice(k + 1, None)
            system[rest, rest] = (
                system[rest, rest] * system[k, k] - np.outer(system[rest, k], system[k, rest])
            ) // pivot
            pivot = system[k, k]
        return _substitute(system[:, :-1], system[:, -1], pivot) * Fraction(self.scale, pivot * denominator), False


def _substitute(triangle: Array, right: Array, determinant: int) -> Array:
    """The solution of an eliminated system times its determinant, which Cramer's rule makes whole."""
    solution = np.zeros(len(right), dtype=object)
    for k in reversed(range(len(right))):
        solution[k] = (right[k] * determinant - triangle[k, k + 1 :] @ solution[k + 1 :]) // triangle[k, k]
    return solution


@dataclass(frozen=True, eq=False)
class FloatSpace:
    """The same space, centred and rounded, for guessing which rows matter."""

    images: Floats

    tolerance = 1e-9

    @classmethod
    def of(cls, space: ExactSpace) -> "FloatSpace":
        # Shifting before rounding keeps the digits of data far from the origin.
        shifted = space.whole - space.whole[0]
        images = shifted.astype(np.float64) * np.sqrt((space.weights / space.scale).astype(np.float64))
        return cls(images - images.mean(axis=0))

    def residuals(self, beta: Array, target: Array) -> tuple[Array, int]:
        return target - self.images @ (beta @ self.images), 1

    def direction(self, rows: list[int], slopes: Array, denominator: int) -> tuple[Array, bool]:
        edges = self.images[rows[1:]] - self.images[rows[0]]
        # The edges' own singular values keep twice the digits of their Gram matrix's eigenvalues.
        vectors, lengths, _ = np.linalg.svd(edges, full_matrices=len(edges) > edges.shape[1])
        if len(lengths) < len(edges) or lengths[-1] <= FLAT * lengths[0]:
            return np.where(abs(vectors[:, -1]) > FLAT, vectors[:, -1], 0), True
        return vectors @ (slopes @ vectors / lengths**2), False


def over_one_denominator(values: Sequence[Fraction] | Array) -> tuple[Array, int]:
    denominator = math.lcm(*(value.denominator for value in values))
    return np.array([value.numerator * (denominator // value.denominator) for value in values], object), denominator
