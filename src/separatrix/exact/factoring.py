"""From a sum of terms f(x)·g(z) to a feature map, or to the reason that there is none."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from separatrix._wording import quoted
from separatrix.exact.kernel_formula import DOT, FIRST_COORDINATE, MAX_WIDTH, KernelFormula
from separatrix.kernels.feature_map import FeatureMap
from separatrix.kernels.features import Feature, source
from separatrix.kernels.symbolic import ONE, Atom, Monomial, Poly, rank

MAX_MONOMIALS = 60
X, Z = frozenset("x"), frozenset("z")

_NAMES = [f"x{(column - FIRST_COORDINATE) // 2 + 1}" for column in range(FIRST_COORDINATE + 2 * MAX_WIDTH)]

Form = dict[Monomial, dict[Monomial, Fraction]]  # k(x, z) = Σ form[m][n]·m(x)·n(z)


class NoFeatureMapError(ValueError):
    """The formula has no finite feature map that can be written out."""


class NotAKernelError(NoFeatureMapError):
    """It has none at all. That is so on every interval, since monomials are independent on each."""


class Factored(FeatureMap):
    """A feature map that was found from its kernel, so that its solution runs in that direction."""


def factored(formula: KernelFormula) -> Factored:
    """The formula must be a polynomial in the coordinates."""
    text, form = formula.text, form_of(formula.poly)
    if not 0 < len(form) <= MAX_MONOMIALS:
        raise NoFeatureMapError(
            f"{quoted(text)} has {len(form)} products of coordinates of x; use 1 to {MAX_MONOMIALS}."
        )
    return Factored(", ".join(feature.written(_NAMES) for feature in squares(form, text)))


def points_in(atom: Atom) -> frozenset[str]:
    """Which of x and z it depends on."""
    if atom.argument is None:
        return X | Z if atom.column == DOT else Z if atom.column % 2 else X
    return frozenset().union(*(points_of(monomial) for poly in atom.arguments for monomial, _ in poly.terms))


def points_of(monomial: Monomial) -> frozenset[str]:
    return frozenset().union(*(points_in(atom) for atom, _ in monomial))


def swapped(poly: Poly) -> Poly:
    """With x and z exchanged."""
    return poly.substituted(lambda column: Poly.atom(Atom(column=column if column == DOT else column ^ 1)))


def form_of(poly: Poly) -> Form:
    """Each atom of ``poly`` must depend on one point only."""
    form: Form = defaultdict(dict)
    for monomial, coefficient in poly.terms:
        m, n = (tuple(factor for factor in monomial if points_in(factor[0]) == side) for side in (X, Z))
        form[m][swapped(Poly(((n, ONE),))).terms[0][0]] = coefficient
    return form


def squares(form: Form, text: str = "") -> Iterator[Feature]:
    """Complete the square on each monomial in turn. If they are independent, any failure rules out every map."""
    if any(form[n].get(m) != coefficient for m in list(form) for n, coefficient in form[m].items()):
        raise NotAKernelError(f"{quoted(text)} changes when x and z are swapped, so it is not a kernel.")
    for m in sorted(form, key=rank):
        row = {n: coefficient for n, coefficient in form[m].items() if coefficient}
        if not row:
            continue
        if (pivot := row.get(m, Fraction(0))) <= 0:
            raise NotAKernelError(
                f"{quoted(text)} is not positive semi-definite, so it is not a kernel: completing the square on "
                f"{source(Poly(((m, ONE),)), _NAMES)} leaves it the coefficient {pivot}."
            )
        yield Feature(pivot, Poly.of((n, coefficient / pivot) for n, coefficient in row.items()))
        for a, left in row.items():
            for b, right in row.items():
                form[a][b] = form[a].get(b, Fraction(0)) - left * right / pivot
