"""Sums, products and positive multiples of kernels, which are kernels again."""

from collections.abc import Sequence

from separatrix._types import Floats, Matrix
from separatrix.kernels.base import Kernel, Number, require_number


class _Pair(Kernel):
    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left = left
        self.right = right

    def _validate(self) -> None:
        _validate_part(self.left)
        _validate_part(self.right)

    def _bound(self, columns: Sequence[str] | None) -> Kernel:
        return type(self)(self.left._bound(columns), self.right._bound(columns))


class Sum(_Pair):
    """k(x, z) = left(x, z) + right(x, z): both sets of features, side by side."""

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return self.left._matrix(X, Z) + self.right._matrix(X, Z)

    def __repr__(self) -> str:
        return f"{self.left!r} + {_operand(self.right, Sum)}"


class Product(_Pair):
    """k(x, z) = left(x, z)·right(x, z): each feature of one times each feature of the other."""

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return self.left._matrix(X, Z) * self.right._matrix(X, Z)

    def __repr__(self) -> str:
        return f"{_operand(self.left, Sum)} * {_operand(self.right, Sum, Product, Scaled)}"


class Scaled(Kernel):
    """k(x, z) = factor·kernel(x, z): the same features, times √factor."""

    def __init__(self, kernel: Kernel, factor: Number) -> None:
        self.kernel = kernel
        self.factor = factor

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return float(self.factor) * self.kernel._matrix(X, Z)

    def _validate(self) -> None:
        self._validate_factor()
        _validate_part(self.kernel)

    def _validate_factor(self) -> None:
        require_number(self, "factor")
        if self.factor <= 0:
            raise ValueError(f"{self.factor!r} times a kernel is no usable kernel; multiply by a positive number.")

    def _bound(self, columns: Sequence[str] | None) -> Kernel:
        return Scaled(self.kernel._bound(columns), self.factor)

    def __repr__(self) -> str:
        return f"{self.factor!r} * {_operand(self.kernel, Sum, Product, Scaled)}"


def _validate_part(part: object) -> None:
    if not isinstance(part, Kernel):
        raise ValueError(f"{part!r} is not a kernel object; combine the classes of separatrix.kernels.")
    part._validate()


def _operand(kernel: Kernel, *bracketed: type) -> str:
    return f"({kernel!r})" if isinstance(kernel, bracketed) else repr(kernel)
