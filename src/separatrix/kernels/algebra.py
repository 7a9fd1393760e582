"""Sums, products and positive multiples of kernels, which are kernels again."""

import operator
from collections.abc import Sequence

from separatrix.kernels.base import BuiltIn, Kernel, Number, checked_number
from separatrix.kernels.feature_map import FeatureMap, by_position
from separatrix.kernels.forms import Combination


class _Pair(BuiltIn):
    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left = left
        self.right = right


class Sum(_Pair):
    """k(x, z) = left(x, z) + right(x, z): both sets of features, side by side."""

    @property
    def form(self) -> Combination:
        return Combination((self.left, self.right), operator.add)

    def __repr__(self) -> str:
        return f"{self.left!r} + {_operand(self.right, Sum)}"


class Product(_Pair):
    """k(x, z) = left(x, z)·right(x, z): each feature of one times each feature of the other."""

    @property
    def form(self) -> Combination:
        return Combination((self.left, self.right), operator.mul)

    def __repr__(self) -> str:
        return f"{_operand(self.left, Sum)} * {_operand(self.right, Sum, Product, Scaled)}"


class Scaled(BuiltIn):
    """k(x, z) = factor·kernel(x, z): the same features, times √factor."""

    def __init__(self, kernel: Kernel, factor: Number) -> None:
        self.kernel = kernel
        self.factor = factor

    @property
    def form(self) -> Combination:
        factor = checked_factor(self)
        return Combination((self.kernel,), lambda values: factor * values)

    def __repr__(self) -> str:
        return f"{self.factor!r} * {_operand(self.kernel, Sum, Product, Scaled)}"


def checked_factor(kernel: Scaled) -> float:
    factor = checked_number(kernel, "factor")
    if kernel.factor <= 0:
        raise ValueError(f"{kernel.factor!r} times a kernel is no usable kernel; multiply by a positive number.")
    return factor


def bound(kernel: Kernel, columns: Sequence[str] | None) -> Kernel:
    """The same kernel with any column names replaced by positions."""
    if isinstance(kernel, _Pair):
        return type(kernel)(bound(kernel.left, columns), bound(kernel.right, columns))
    if isinstance(kernel, Scaled):
        return Scaled(bound(kernel.kernel, columns), kernel.factor)
    return by_position(kernel, columns) if isinstance(kernel, FeatureMap) else kernel


def _operand(kernel: Kernel, *bracketed: type) -> str:
    return f"({kernel!r})" if isinstance(kernel, bracketed) else repr(kernel)
