"""From a polynomial in the coordinates of two points to a feature map, or to the reason that there is none."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from separatrix._wording import quoted
from separatrix.kernels.feature_map import FeatureMap
from separatrix.kernels.features import Feature, expand, source
from separatrix.kernels.symbolic import ONE, Atom, Monomial, Poly, rank
from separatrix.kernels.syntax import Node
from separatrix.tables.names import default_names

MAX_MONOMIALS = 60
COORDINATE = re.compile("[xz][1-9][0-9]?")
_NAMES = default_names(99)

Form = dict[Monomial, dict[Monomial, Fraction]]  # k(x, z) = Σ form[m][n]·m(x)·n(z)


class Factored(FeatureMap):
    """A feature map that was found from its kernel, so that its solution runs in that direction."""


def factored(tree: Node, text: str) -> Factored:
    """``tree`` is the parsed ``text``, and each of its variables matches ``COORDINATE``."""
    form = _form(tree, text)
    if any(form[n].get(m) != coefficient for m in list(form) for n, coefficient in form[m].items()):
        raise ValueError(f"{quoted(text)} changes when x and z are swapped, so it is not a kernel.")
    if not 0 < len(form) <= MAX_MONOMIALS:
        raise ValueError(f"{quoted(text)} has {len(form)} products of coordinates of x; use 1 to {MAX_MONOMIALS}.")
    return Factored(", ".join(feature.written(_NAMES) for feature in _squares(form, text)))


def _form(tree: Node, text: str) -> Form:
    form: Form = defaultdict(dict)
    # Coordinates of x take the even columns, and those of z the odd.
    terms = expand(tree, lambda name: 2 * (int(name[1:]) - 1) + (name[0] == "z")).unweighted().terms
    for monomial, coefficient in terms:
        if any(atom.function for atom, _ in monomial):
            raise ValueError(f"The kernel {quoted(text)} has no exact form; use a polynomial, with no functions.")
        m, n = (tuple((Atom(column=a.column // 2), p) for a, p in monomial if a.column % 2 == side) for side in (0, 1))
        form[m][n] = coefficient
    return form


def _squares(form: Form, text: str) -> Iterator[Feature]:
    """Complete the square on each monomial in turn. They are independent, so any failure rules out every map."""
    for m in sorted(form, key=rank):
        row = {n: coefficient for n, coefficient in form[m].items() if coefficient}
        if not row:
            continue
        if (pivot := row.get(m, Fraction(0))) <= 0:
            raise ValueError(
                f"{quoted(text)} is not positive semi-definite, so it is not a kernel: completing the square on "
                f"{source(Poly(((m, ONE),)), _NAMES)} leaves it the coefficient {pivot}."
            )
        yield Feature(pivot, Poly.of((n, coefficient / pivot) for n, coefficient in row.items()))
        for a, left in row.items():
            for b, right in row.items():
                form[a][b] = form[a].get(b, Fraction(0)) - left * right / pivot
