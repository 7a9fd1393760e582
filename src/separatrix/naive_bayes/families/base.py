"""What every family and every likelihood provides."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from separatrix._types import Bools, Floats, Ints, Matrix
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.explanation import Evidence, Skipped
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing
from separatrix.tables.names import Key, column_name

# What a subtraction leaves below this share of the whole is rounding error.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Terms:
    """A log-likelihood as ``intercept + design @ weights``, up to an amount that is the same for every class."""

    names: list[str]
    weights: Floats  # (terms, classes)
    intercept: Floats | float = 0.0
    centers: Mapping[Key, float] = field(default_factory=dict)


class Likelihood(ABC):
    """P(cells | class) for a block of columns. Its tables have a row per column or value, and a column per class."""

    family: ClassVar[str]
    reads_sparse: ClassVar[bool] = False

    @abstractmethod
    def add_scores(self, cells: Cells, rows: slice, scores: Floats) -> None:
        """Add the log-likelihood of each of ``rows`` to ``scores``."""

    @abstractmethod
    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        """The same for one row, cell by cell."""

    @abstractmethod
    def terms(self, keys: Sequence[Key]) -> Terms:
        """The same as weights of a logistic regression."""

    @abstractmethod
    def design(self, cells: Cells, rows: slice) -> Matrix:
        """The value of each of the terms in each of ``rows``."""

    @abstractmethod
    def sample(self, labels: Ints, rng: np.random.Generator) -> Matrix:
        """A row of cells for each of the class codes ``labels``."""

    def _evidence(
        self, cells: Cells, row: int, position: int, number: float, scores: Floats, skipped: Skipped | None = None
    ) -> Evidence:
        value = cells.shown(row, position, number)
        skipped = "missing" if value is None else skipped
        return Evidence(cells.keys[position], self.family, value, np.zeros_like(scores) if skipped else scores, skipped)


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The sufficient statistics of a block of columns. They know nothing of smoothing, and never change."""

    tallies: ClassVar[tuple[str, ...]]  # The fields that are arrays with a row per class, all of one shape.

    @abstractmethod
    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> Likelihood: ...

    @classmethod
    @abstractmethod
    def count(cls, cells: Cells, labels: Labels) -> Self: ...

    def check_learnt(self, keys: Sequence[Key]) -> None:  # noqa: B027
        """Refuse new statistics that cannot give a true model. Those of a saved model are not asked."""

    def encode(self, cells: Cells) -> Cells:
        """The cells as the likelihood reads them."""
        return cells

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return functools.reduce(lambda whole, part: whole.combine(part, +1), parts)

    def combine(self, other: Self, sign: int) -> Self:
        """The statistics with the rows behind ``other`` added (+1) or taken away (-1)."""
        return replace(self, **{name: added(getattr(self, name), getattr(other, name), sign) for name in self.tallies})

    def for_classes(self, positions: Ints) -> Self:
        """The statistics of the classes at ``positions``, where -1 is a new class with no rows."""
        return replace(self, **{name: take_or_zero(getattr(self, name), positions) for name in self.tallies})

    def tally_width(self, columns: int) -> int:
        return columns

    def state(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], classes: int, columns: int) -> Self:
        tallies = {name: np.asarray(state[name], dtype=np.float64) for name in cls.tallies}
        family = cls(**{**state, **tallies})
        for name, tally in tallies.items():
            if tally.shape != (classes, family.tally_width(columns)) or not np.isfinite(tally).all():
                raise ValueError(f"the {name} of its {cls.__name__} columns do not fit its classes and columns")
            if name != "means" and tally.min(initial=0) < 0:
                raise ValueError(f"the {name} of its {cls.__name__} columns are negative")
        return family


def added(whole: Floats, part: Floats, sign: int) -> Floats:
    if sign > 0:
        return whole + part
    rest = whole - part
    return np.where(np.abs(rest) > ROUNDING * np.abs(whole), rest, 0.0)


def take_or_zero(tally: Floats, positions: Ints) -> Floats:
    taken = np.zeros((len(positions), *tally.shape[1:]))
    taken[positions >= 0] = tally[positions[positions >= 0]]
    return taken


def ratio(top: Floats, bottom: Floats, otherwise: Floats | float = 0.0) -> Floats:
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1.0), otherwise)


def without_unseen(log_prob: Floats) -> tuple[Floats, Bools]:
    """The table with 0 for the values that no class has seen, and which those are. They veto nobody."""
    table = np.ascontiguousarray(log_prob, dtype=np.float64)
    infinite = np.isinf(table)
    if not infinite.any():
        return table, np.zeros(len(table), dtype=bool)
    unseen = np.asarray(infinite.all(axis=1))
    return np.where(unseen[:, np.newaxis], 0.0, table), unseen


def term_names(keys: Sequence[Key]) -> list[str]:
    """A term for each column, then one for its being missing, as in `with_missing_flags`."""
    return [*map(column_name, keys), *missing_names(keys)]


def with_missing_flags(cells: Cells, rows: slice, read: Callable[[Floats], Floats] = np.asarray) -> Matrix:
    """What ``read`` makes of each cell, with 0 for NaN, and then a flag for each NaN."""
    if not cells.is_sparse:
        values = read(cells.dense(rows))
        return np.hstack([np.nan_to_num(values), np.isnan(values)])
    stored, columns, starts = cells.sparse(rows)
    values = read(stored)
    entries = np.nan_to_num(values, nan=1.0), columns + cells.width * np.isnan(values), starts
    return sparse.csr_array(entries, shape=(len(starts) - 1, 2 * cells.width))


def missing_names(keys: Sequence[Key]) -> list[str]:
    return [f"{column_name(key)} is missing" for key in keys]


def draw(log_prob: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Positions in one class's log-probabilities."""
    cumulative = np.cumsum(np.exp(log_prob))
    return np.asarray(np.searchsorted(cumulative, rng.random(size) * cumulative[-1], side="right"))
