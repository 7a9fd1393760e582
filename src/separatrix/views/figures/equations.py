"""Boundaries and features as one line of text."""

import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from separatrix.exact.margin import lowest_terms
from separatrix.kernels.symbolic import Poly, Surd
from separatrix.planes.feature_space import evaluated
from separatrix.planes.plane import Plane
from separatrix.views.abridging import abridged
from separatrix.views.text import quantity
from separatrix.views.worked.document import Math
from separatrix.views.worked.notation import indexed, number, polynomial, product, with_decimal
from separatrix.views.worked.plain import math_text

MAX_SHORT_NAME = 6
MAX_OPERAND = 28
MAX_LENGTH = 110
NEGLIGIBLE = 5e-4  # A term that never moves f by more than this is the solver's tolerance, and no part of the answer.


def variable(name: str) -> str:
    """x1 as x₁, and any other name as it is."""
    match = re.fullmatch("([xφ])([1-9][0-9]{0,5})", name)
    return indexed(match[1], int(match[2])) if match else name


def _operands(names: Sequence[str]) -> list[Math]:
    short = abridged(map(variable, names), MAX_OPERAND)
    return [text if name.isidentifier() else f"[{text}]" for name, text in zip(names, short, strict=True)]


def _is_lettered(plane: Plane) -> bool:
    """Whether the equation calls the axes x and y, as their names are too long to repeat in it."""
    is_long = any(len(name) > MAX_SHORT_NAME for name in plane.variables) and not {"x", "y"} & set(plane.variables)
    return plane.decision is not None and plane.variables == plane.names and is_long


def axis_name(plane: Plane, axis: int) -> str:
    name = plane.names[axis]
    if isinstance(name, str):
        return f"{'xy'[axis]} = " * _is_lettered(plane) + variable(name)
    formula = polynomial(name.feature.poly, _operands(name.columns), Surd.root(name.feature.weight))
    return f"{indexed('φ', name.number)} = {math_text(formula)}"


def equation(plane: Plane) -> str | None:
    """f = 0, if it has a formula that is short enough to read."""
    if plane.decision is None or plane.decision.is_constant:
        return None
    names = _operands("xy" if _is_lettered(plane) else plane.variables)
    if plane.is_exact:
        left, right = lowest_terms(plane.decision)
        if len(text := f"{math_text(polynomial(left, names))} = {math_text(number(right))}") <= MAX_LENGTH / 2:
            return text
    kept = [term for term in plane.decision.leading_first() if plane.is_exact or _matters(plane, Poly((term,)))]
    if len(kept) == 1 and kept[0][0]:  # A lone term's coefficient says nothing about where it is 0.
        kept = [(kept[0][0], Fraction(1))]
    terms = [
        f"{'−' if coefficient < 0 else '+'} {_rounded(coefficient, product(monomial, names))}"
        for monomial, coefficient in kept
    ]
    text = re.sub("^− ", "−", " ".join(terms).removeprefix("+ ")) + (" ≈ 0" if plane.is_exact else " = 0")
    return text if terms and len(text) <= MAX_LENGTH else None


def _matters(plane: Plane, term: Poly) -> bool:
    return not np.abs(evaluated(term, plane.points)).max() <= NEGLIGIBLE


def _rounded(coefficient: Fraction, body: Math | None) -> str:
    size = quantity(abs(float(coefficient)))
    return size if body is None else math_text(body) if size == "1" else f"{size}·{math_text(body)}"


def margin_text(margin: float | Surd) -> str:
    return math_text(with_decimal(margin)) if isinstance(margin, Surd) else quantity(margin)
