"""Proves that a formula is a kernel, by building it from simpler ones with the closure rules.

Each rule holds on any set of points where its formula is defined. Some pass through a function ψ of *negative type*:
one for which exp(-t·ψ) is a kernel for every t > 0. Finding no proof says nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any, Literal, NamedTuple

from separatrix.exact.domain import Domain, call_on_intervals, interval_of
from separatrix.exact.factoring import (
    MAX_MONOMIALS,
    NotAKernelError,
    X,
    Z,
    form_of,
    points_in,
    points_of,
    squares,
    swapped,
)
from separatrix.exact.kernel_formula import DOT, FIRST_COORDINATE, NORM
from separatrix.kernels.features import Feature
from separatrix.kernels.symbolic import ONE, Atom, Monomial, Poly

Known = Literal["constant", "dot", "features", "one_feature", "cosine", "min"]
Closure = Literal["sum", "product", "series", "exponential", "reciprocal"]
Rule = Known | Closure | Literal["gap", "schoenberg", "negative_type"]
NEGATIVE_TYPE_RULES = ("gap", "schoenberg", "negative_type")


class Step(NamedTuple):
    """``poly`` is a kernel by ``rule``, given ``parts``. Under NEGATIVE_TYPE_RULES it is of negative type instead."""

    rule: Rule
    poly: Poly
    parts: tuple["Step", ...] = ()
    features: tuple[Feature, ...] = ()  # The functions of x that the rule speaks of.

    def in_order(self) -> Iterator["Step"]:
        """Each step after those that it rests on."""
        for part in self.parts:
            yield from part.in_order()
        yield self


class Prover:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        # Both ask about the same nested formulas many times over.
        self.kernel = cache(self._kernel)
        self.negative_type = cache(self._negative_type)

    def _kernel(self, poly: Poly) -> Step | None:
        """Gather the terms by their factors in both points. What multiplies each must have a feature map."""
        terms = []
        for shared, own in (_by_shared_factors(poly) or {(): Poly()}).items():
            factors = [self._factor(atom) for atom, _ in shared]
            if not shared or own != Poly.constant(ONE):
                factors.insert(0, _with_features(own))
            is_bare = len(factors) == 1 and all(power == 1 for _, power in shared)
            terms.append(factors[0] if is_bare else _step("product", own * _term(shared), factors))
        return terms[0] if len(terms) == 1 else _step("sum", poly, terms)

    def _factor(self, atom: Atom) -> Step | None:
        poly, inner = Poly.atom(atom), atom.argument
        if inner is None:
            return Step("dot", poly)
        if not points_in(atom):
            return Step("constant", poly) if self._bounds(poly).a >= 0 else None
        if _has_one_feature(poly):
            return Step("one_feature", poly)
        match atom.function:
            case "exp":
                return self._exponential(poly, inner)
            case "cosh" | "sinh":
                return _step("series", poly, [self.kernel(inner)])
            case "cos" if (f := _differenced(inner)) is not None:
                return Step("cosine", poly, features=(Feature(ONE, f),))
            case "min" if (f := _paired(atom)) is not None and self._bounds(f).a >= 0:
                return Step("min", poly, features=(Feature(ONE, f),))
            # A function of negative type is at least the mean of its values at (x, x) and (z, z).
            case "reciprocal" if self._bounds(_on_diagonal(inner)).a >= 0:
                return _step("reciprocal", poly, [self.negative_type(inner)])
        return None

    def _exponential(self, poly: Poly, exponent: Poly) -> Step | None:
        if inner := self.kernel(exponent):
            return Step("series", poly, (inner,))
        x, z, constant, mixed = _split(exponent)
        if swapped(x) != z:
            return None
        if mixed == exponent or (mixed.terms and not self.kernel(mixed)):
            return _step("exponential", poly, [self.negative_type(exponent * -ONE)])
        factors = [Step("constant", _exp(constant))] if constant.terms else []
        factors += [Step("features", _exp(x) * _exp(z), features=(Feature(ONE, _exp(x)),))] if x.terms else []
        if len(factors) == 1 and not mixed.terms:
            return factors[0]._replace(poly=poly)
        return _step("product", poly, [*factors, *([self.kernel(_exp(mixed))] if mixed.terms else [])])

    def _negative_type(self, poly: Poly) -> Step | None:
        """f(x) + f(z) + a constant, plus multiples of known functions of negative type, minus a kernel."""
        x, z, _, mixed = _split(poly)
        if swapped(x) != z:
            return None
        known, rest = [], []
        for monomial, coefficient in mixed.terms:
            constants = tuple(factor for factor in monomial if not points_in(factor[0]))
            (atom, power), *more = (factor for factor in monomial if factor not in constants)
            sign = -ONE if atom.function == "min" else ONE
            is_multiple = power == 1 and not more and self._bounds(_term(constants) * (sign * coefficient)).a >= 0
            if is_multiple and (step := self._known_negative_type(atom, Poly.atom(atom) * sign)):
                known.append(step)
            else:
                rest.append((monomial, -coefficient))
        if len(known) == 1 and known[0].poly == poly:
            return known[0]
        return _step("negative_type", poly, [*known, *([self.kernel(Poly.of(rest))] if rest else [])])

    def _known_negative_type(self, atom: Atom, poly: Poly) -> Step | None:
        if atom.argument is None:
            return None
        if atom.function in ("sqrt", "log"):  # Where these are defined, their argument is not negative.
            return _step("schoenberg", poly, [self.negative_type(atom.argument)])
        f = _differenced(atom.argument) if atom.function == "abs" else _paired(atom)
        return None if f is None else Step("gap", poly, features=(Feature(ONE, f),))

    def _bounds(self, poly: Poly) -> Any:
        """An interval that holds each value of a formula in one point."""

        def column(at: int) -> Any:
            return self.domain.interval if at >= FIRST_COORDINATE else abs(Domain().interval)

        return sum(poly.evaluate(column, call_on_intervals, interval_of), interval_of(Fraction(0)))


def _step(rule: Rule, poly: Poly, parts: Iterable[Step | None]) -> Step | None:
    """None unless each part has a proof."""
    parts = list(parts)
    return None if None in parts else Step(rule, poly, tuple(filter(None, parts)))


def _term(monomial: Monomial) -> Poly:
    return Poly(((monomial, ONE),))


def _exp(poly: Poly) -> Poly:
    return Poly.atom(Atom("exp", argument=poly))


def _by_shared_factors(poly: Poly) -> dict[Monomial, Poly]:
    """For each product of factors that depend on both points or on neither, what it multiplies."""
    groups = defaultdict(list)
    for monomial, coefficient in poly.terms:
        own = tuple(factor for factor in monomial if points_in(factor[0]) in (X, Z))
        groups[tuple(factor for factor in monomial if factor not in own)].append((own, coefficient))
    return {shared: Poly.of(terms) for shared, terms in groups.items()}


def _with_features(poly: Poly) -> Step | None:
    """For a formula whose atoms each depend on one point."""
    if poly.is_constant:
        return Step("constant", poly) if poly.offset >= 0 else None
    form = form_of(poly)
    try:
        return Step("features", poly, features=tuple(squares(form))) if len(form) <= MAX_MONOMIALS else None
    except NotAKernelError:
        return None


def _has_one_feature(poly: Poly) -> bool:
    """Whether it is f(x)·f(z), as a root, a size or a reciprocal of such a product is."""
    groups = _by_shared_factors(poly)
    if len(groups) != 1:
        return False
    ((shared, own),) = groups.items()
    step = _with_features(own)
    return (step is not None and len(step.features) <= 1) and all(
        atom.function in ("sqrt", "abs", "reciprocal") and _has_one_feature(atom.arguments[0]) for atom, _ in shared
    )


def _split(poly: Poly) -> tuple[Poly, ...]:
    """The terms in x alone, in z alone, in neither, and in both."""
    sides = (X, Z, frozenset[str](), X | Z)
    return tuple(Poly(tuple(term for term in poly.terms if points_of(term[0]) == side)) for side in sides)


def _differenced(poly: Poly) -> Poly | None:
    """f, if the formula is f(x) - f(z)."""
    x, z, constant, mixed = _split(poly)
    return x if not constant.terms and not mixed.terms and swapped(x) * -ONE == z else None


def _paired(atom: Atom) -> Poly | None:
    """f, if the atom is the minimum or the maximum of f(x) and f(z)."""
    for f, other in (atom.arguments, atom.arguments[::-1]) if atom.other is not None else ():
        if all(points_of(monomial) <= X for monomial, _ in f.terms) and swapped(f) == other:
            return f
    return None


def _on_diagonal(poly: Poly) -> Poly:
    """With z = x."""
    length = Poly.atom(Atom(column=NORM))
    return poly.substituted(lambda column: length * length if column == DOT else Poly.atom(Atom(column=column & ~1)))
