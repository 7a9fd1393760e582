"""What Naive Bayes learns from each column: counts of values, or means and variances."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from separatrix._wording import quoted
from separatrix.exact.inputs import Label, as_fraction, is_missing, number_in, plain, require_small
from separatrix.exact.logarithm import Log
from separatrix.tables.names import folded
from separatrix.tables.words import meaning_of, truth_of

MAX_VALUES = 200
ROOT_TWO_PI = Decimal(math.tau).sqrt()

Alpha = Fraction | Mapping[Any, Fraction]


class Share(NamedTuple):
    """(count + added)/(total + all_added), kept unreduced so that the counting stays visible."""

    seen: Fraction
    added: Fraction
    total: Fraction
    all_added: Fraction

    @property
    def value(self) -> Fraction:
        return (self.seen + self.added) / (self.total + self.all_added)


class Stated(Share):
    """A probability that was given. It keeps the form in which it was written: 3/9, or 0.4 over a total of 1."""

    @classmethod
    def of(cls, top: Fraction, bottom: Fraction = Fraction(1)) -> Self:
        return cls(top, Fraction(0), bottom, Fraction(0))


class Remainder(Stated):
    """A probability that was left out, and so is 1 minus the rest."""


class Density(NamedTuple):
    """The normal density at x."""

    x: Fraction
    mean: Fraction
    variance: Fraction

    @property
    def log(self) -> Log:
        """Its logarithm, without the -ln(2π)/2 that every class shares."""
        return Log(-((self.x - self.mean) ** 2) / (2 * self.variance), 1 / self.variance)

    @property
    def decimal(self) -> Decimal:
        return self.log.approximate().exp() / ROOT_TWO_PI

    @property
    def value(self) -> Any:
        import sympy

        return sympy.exp(sympy.Rational(self.log.rational)) / sympy.sqrt(2 * sympy.pi * sympy.Rational(self.variance))


@dataclass(frozen=True)
class Tally:
    """How often each class shows each value. For the family "counts", the values are the columns that it joins."""

    name: str
    family: Literal["categorical", "bernoulli", "counts"]
    values: tuple[Any, ...]
    counts: tuple[tuple[Fraction, ...], ...]  # By class, then by value.
    added: tuple[Fraction, ...] = ()

    def smoothed(self, alpha: Alpha) -> "Tally":
        if not isinstance(alpha, Mapping):
            return replace(self, added=(alpha,) * len(self.values))
        added = {self.find(value): count for value, count in alpha.items()}
        return replace(self, added=tuple(added.get(v, Fraction(0)) for v in range(len(self.values))))

    def share(self, k: int, v: int) -> Share:
        *totals, all_added = self._totals
        lenders = range(len(totals)) if self.borrows(k) else [k]
        seen, total = sum(self.counts[c][v] for c in lenders), sum(totals[c] for c in lenders)
        return Share(Fraction(seen), self.added[v], Fraction(total), all_added)

    @cached_property
    def _totals(self) -> list[Fraction]:
        return [sum(row, Fraction(0)) for row in (*self.counts, self.added)]

    def borrows(self, k: int) -> bool:
        """Whether class k would get 0/0, and so takes the counts of all classes together."""
        return not self._totals[k] and not self._totals[-1]

    def is_possible(self, v: int) -> bool:
        return bool(self.added[v]) or any(counts[v] for counts in self.counts)

    def find(self, value: object) -> int | None:
        """Where a value is among ``values``, however its number, truth or letter case is spelt."""
        for key in (plain, _number_or_meaning, lambda cell: folded(str(cell))):
            alike = [v for v, known in enumerate(self.values) if key(known) == key(value)]
            if len(alike) == 1:
                return alike[0]
        return None

    @property
    def truths(self) -> tuple[int, int] | None:
        """Where false and true are among the values, if the column is Boolean."""
        truths = [truth_of(value) for value in self.values]
        if self.family == "counts" or len(truths) != 2 or set(truths) != {False, True}:
            return None
        return truths.index(False), truths.index(True)


@dataclass(frozen=True)
class GivenTally(Tally):
    """A column whose probabilities were given. There are no counts, so nothing can be smoothed."""

    shares: tuple[tuple[Stated, ...], ...] = ()

    @classmethod
    def of(cls, name: str, family: Any, values: tuple[Any, ...], shares: tuple[tuple[Stated, ...], ...]) -> Self:
        return cls(name, family, values, tuple(tuple(share.value for share in row) for row in shares), shares=shares)

    def share(self, k: int, v: int) -> Share:
        return self.shares[k][v]

    def borrows(self, k: int) -> bool:
        return False

    def is_possible(self, v: int) -> bool:
        return True


@dataclass(frozen=True)
class Bell:
    """A Gaussian column. Each field but the name runs over the classes."""

    name: str
    sizes: tuple[int, ...]
    sums: tuple[Fraction, ...]
    scatters: tuple[Fraction, ...]  # Sums of squared distances from the class's mean.
    ddof: int
    pooled: bool

    def mean(self, k: int) -> Fraction:
        return self.sums[k] / self.sizes[k]

    def spread(self, k: int) -> tuple[Fraction, int]:
        """The variance's numerator and denominator."""
        classes = range(len(self.sizes)) if self.pooled else [k]
        return sum((self.scatters[c] for c in classes), Fraction(0)), sum(self.sizes[c] - self.ddof for c in classes)

    def density(self, k: int, x: Fraction) -> Density:
        scatter, freedom = self.spread(k)
        return Density(x, self.mean(k), scatter / freedom)


class Labelled(NamedTuple):
    """The classes, and the index among them of each row's label."""

    classes: tuple[Label, ...]
    codes: list[int]

    def split(self, cells: Sequence[Any]) -> list[list[Any]]:
        """Each class's cells, without the missing ones."""
        groups: list[list[Any]] = [[] for _ in self.classes]
        for code, cell in zip(self.codes, cells, strict=True):
            if cell is not None:
                groups[code].append(cell)
        return groups


def count_values(name: str, cells: Sequence[Any], labelled: Labelled) -> Tally:
    spellings = {cell for cell in cells if not is_missing(cell)}
    require_small(len(spellings), MAX_VALUES, f"values in a categorical column such as {quoted(name)}")
    value_of = {cell: plain(as_fraction(cell)) for cell in spellings}
    if None in value_of.values():
        value_of = {cell: str(cell).strip() for cell in spellings}
    values = tuple(sorted(set(value_of.values())))
    return _tally(name, "categorical", values, labelled.split([value_of.get(cell) for cell in cells]))


def count_presences(name: str, cells: Sequence[Any], labelled: Labelled) -> Tally:
    presences = [None if is_missing(cell) else presence(cell, name) for cell in cells]
    return _tally(name, "bernoulli", (0, 1), labelled.split(presences))


def presence(cell: object, name: str) -> int:
    number, truth = as_fraction(cell), truth_of(cell)
    if number is None and truth is None:
        raise ValueError(f"Column {quoted(name)} is Bernoulli, so {quoted(cell)} cannot be its value; use 0 or 1.")
    return int(bool(truth) if number is None else number > 0)


def count_occurrences(columns: Mapping[str, Sequence[Any]], labelled: Labelled) -> Tally:
    """One multinomial over all the columns."""
    totals = []
    for name, cells in columns.items():
        numbers = _numbers(name, cells)
        if any(number is not None and number < 0 for number in numbers):
            raise ValueError(f"Column {quoted(name)} has a negative count; make it categorical or Gaussian.")
        totals.append([sum(group, Fraction(0)) for group in labelled.split(numbers)])
    return Tally("counts", "counts", tuple(columns), tuple(zip(*totals, strict=True)))


def measure(name: str, cells: Sequence[Any], labelled: Labelled, ddof: int, pooled: bool) -> Bell | None:
    """A Gaussian per class; None if the column is the same everywhere, and so says nothing."""
    numbers = _numbers(name, cells)
    if len(set(numbers) - {None}) < 2:
        return None
    groups = labelled.split(numbers)
    for label, group in zip(labelled.classes, groups, strict=True):
        if not group:
            raise ValueError(f"Class {quoted(label)} has no value in column {quoted(name)}; leave the column out.")
    sums = tuple(sum(group, Fraction(0)) for group in groups)
    scatters = tuple(
        sum(x * x for x in group) - total**2 / len(group) for group, total in zip(groups, sums, strict=True)
    )
    bell = Bell(name, tuple(map(len, groups)), sums, scatters, ddof, pooled)
    for k, label in enumerate(labelled.classes):
        if not bell.spread(k)[0]:
            pooling = "" if pooled else 'pool the variance (variance="pooled", --variance pooled) or '
            raise ValueError(
                f"Column {quoted(name)} has variance 0 in class {quoted(label)}, so it has no normal density; "
                f"{pooling}keep the column categorical."
            )
    return bell


def _tally(name: str, family: Any, values: tuple[Any, ...], groups: list[list[Any]]) -> Tally:
    counts = tuple(tuple(Fraction(counter[value]) for value in values) for counter in map(Counter, groups))
    return Tally(name, family, values, counts)


def _numbers(name: str, cells: Sequence[Any]) -> list[Fraction | None]:
    return [None if is_missing(cell) else number_in(cell, i, name) for i, cell in enumerate(cells)]


def _number_or_meaning(value: object) -> object:
    number = as_fraction(value)
    return meaning_of(value) if number is None else number
