"""One coordinate of a feature space, multiplied out from its formula."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from separatrix.kernels.symbolic import ONE, Atom, Poly, Surd, digits_of
from separatrix.kernels.syntax import Node


class Feature(NamedTuple):
    """φ(x) = √weight·poly(x), which adds weight·poly(x)·poly(z) to the kernel.

    Holding the root apart keeps the kernel of (x1², √2·x1·x2, x2²) rational.
    """

    weight: Fraction
    poly: Poly

    def times(self, other: "Feature") -> "Feature":
        return Feature(self.weight * other.weight, self.poly * other.poly)

    def reduced(self) -> "Feature":
        """The same feature with the smallest whole weight."""
        root = Surd.root(self.weight)
        return Feature(Fraction(root.radicand), self.poly * root.coefficient)

    def written(self, names: Sequence[str]) -> str:
        """In the grammar of ``FeatureMap``."""
        return source(self.unweighted(), names)

    def unweighted(self) -> Poly:
        weight, poly = self.reduced()
        return poly if weight == 1 else poly * Poly.atom(Atom("sqrt", argument=Poly.constant(weight)))


def expand(node: Node, position: Callable[[str], int]) -> Feature:
    """Multiply a formula out. ``position`` gives each variable's column."""
    if node.kind == "number":
        return _constant(node.value)
    if node.kind == "variable":
        return Feature(ONE, Poly.atom(Atom(column=position(node.value))))
    parts = [expand(part, position) for part in node.parts]
    if node.kind == "sum":
        return _add(parts)
    if node.kind == "product":
        return _multiply(parts)
    if node.kind == "power":
        return _multiply([parts[0] if node.value >= 0 else _reciprocal(parts[0])] * abs(node.value))
    return _call(node.value, *(part.unweighted() for part in parts))


def _constant(value: Fraction) -> Feature:
    return Feature(ONE, Poly.constant(value))


def _add(parts: list[Feature]) -> Feature:
    parts = [part.reduced() for part in parts]
    if len({part.weight for part in parts}) == 1:
        return Feature(parts[0].weight, Poly.sum(part.poly for part in parts))
    return Feature(ONE, Poly.sum(part.unweighted() for part in parts))


def _multiply(parts: list[Feature]) -> Feature:
    return reduce(Feature.times, sorted(parts, key=lambda part: len(part.poly.terms)), _constant(ONE))


def _reciprocal(feature: Feature) -> Feature:
    weight, poly = feature
    if not poly.terms:
        raise ValueError("The formula divides by zero; remove that term.")
    inverse = Poly.constant(1 / poly.offset) if poly.is_constant else Poly.atom(Atom("reciprocal", argument=poly))
    return Feature(1 / weight, inverse)


def _call(function: str, argument: Poly, other: Poly | None = None) -> Feature:
    if argument.is_constant and function == "sqrt":
        if argument.offset < 0:
            raise ValueError(f"The formula takes the square root of {argument.offset}; its values must be real.")
        return Feature(argument.offset, Poly.constant(ONE)) if argument.offset else _constant(Fraction(0))
    return Feature(ONE, Poly.atom(Atom(function, argument=argument, other=other)))


def source(poly: Poly, names: Sequence[str]) -> str:
    """A polynomial in the grammar of ``FeatureMap``."""

    def of_atom(atom: Atom) -> str:
        if atom.argument is None:
            return names[atom.column] if names[atom.column].isidentifier() else f"`{names[atom.column]}`"
        inner = ", ".join(source(argument, names) for argument in atom.arguments)
        if atom.function == "pi":
            return "pi"
        return f"(1/({inner}))" if atom.function == "reciprocal" else f"{atom.function}({inner})"

    text = ""
    for monomial, coefficient in poly.leading_first():
        constants_first = sorted(monomial, key=lambda factor: not (factor[0].argument or poly).is_constant)
        factors = [of_atom(atom) + (f"^{power}" if power > 1 else "") for atom, power in constants_first]
        sign = (" - " if text else "-") if coefficient < 0 else (" + " if text else "")
        text += sign + "*".join(
            factors if factors and abs(coefficient) == 1 else [digits_of(abs(coefficient)), *factors]
        )
    return text or "0"


def as_written(value: float | Fraction) -> Fraction:
    """A float as the decimal that it prints as: 0.1 is 1/10."""
    return value if isinstance(value, Fraction) else Fraction(str(value))
