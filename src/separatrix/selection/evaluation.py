"""How predictions compare with the true labels."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from separatrix._types import Floats, Ints

RARE = 2 / 3  # A class is rare if it has less than this part of an even share of the rows.
_FEWEST_TO_JUDGE = 10  # Rows of a class.


def positive_class(sizes: Sequence[int]) -> int:
    """Of two classes, the one that is looked for: the second, as in scikit-learn, unless the first is rare."""
    return 0 if 0 < sizes[0] < RARE * sum(sizes) / 2 else 1


@dataclass(frozen=True)
class Threshold:
    """What comes of predicting the positive class for the rows whose probability is above ``threshold``."""

    threshold: float
    rows: int
    precision: float
    recall: float
    cost: float  # For each row.
    chosen: bool  # Whether it is the one that the costs call for.


@dataclass(frozen=True)
class Ranking:
    """How well the model's scores order the rows. The fields from ``positive`` on are for two classes."""

    rows: int
    roc_auc: float
    positive: int | None = None  # Among the labels.
    average_precision: float = math.nan
    thresholds: tuple[Threshold, ...] = ()  # Only with costs.


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A confusion table and the scores that follow from it. Adding two gives the evaluation of both sets of rows.

    ``confusion[i, j]`` counts the rows of class ``labels[i]`` that were predicted as ``labels[j]``.

    >>> scores = Evaluation.of(["a", "a", "b"], ["a", "b", "b"]) + Evaluation.of(["b"], ["b"])
    >>> scores.accuracy, scores.recall.tolist()
    (0.75, [0.5, 1.0])
    """

    labels: tuple[Hashable, ...] = ()
    confusion: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int64))
    # These two are not counts, so a sum has neither.
    ranking: Ranking | None = None
    costs: Floats | None = None  # Laid out as ``confusion``, for the model's classes, which come first.

    @classmethod
    def of(cls, actual: Any, predicted: Any) -> Self:
        """Count one batch of rows."""
        if len(actual) != len(predicted):
            raise ValueError(
                f"There are {len(actual)} labels but {len(predicted)} predictions; give one of each a row."
            )
        position: dict[Hashable, int] = {}
        rows, columns = (
            np.array([position.setdefault(label, len(position)) for label in _plain(labels)], np.int64)
            for labels in (actual, predicted)
        )
        size = len(position)
        return cls(tuple(position), np.bincount(rows * size + columns, minlength=size * size).reshape(size, size))

    @classmethod
    def empty(cls, labels: Any) -> Self:
        """No rows yet. Sums that start from this list ``labels`` first, in their order."""
        return cls(tuple(_plain(labels)), np.zeros((len(labels), len(labels)), np.int64))

    def __add__(self, other: Self) -> Self:
        position = {label: index for index, label in enumerate(dict.fromkeys(self.labels + other.labels))}
        confusion = np.zeros((len(position), len(position)), np.int64)
        for part in (self, other):
            places = np.array([position[label] for label in part.labels], np.int64)
            confusion[np.ix_(places, places)] += part.confusion
        return type(self)(tuple(position), confusion)

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def correct(self) -> int:
        return int(self.confusion.trace())

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows if self.rows else float("nan")

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return int(self.support.max()) / self.rows if self.rows else float("nan")

    @property
    def support(self) -> Ints:
        """The number of rows that truly belong to each class."""
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def precision(self) -> Floats:
        """Of the rows predicted as each class, the share that belong to it; NaN for a class never predicted."""
        return self._hits_among(self.confusion.sum(axis=0))

    @property
    def recall(self) -> Floats:
        """Of the rows of each class, the share predicted as it; NaN for a class with no rows."""
        return self._hits_among(self.support)

    @property
    def f1(self) -> Floats:
        """The harmonic mean of precision and recall; NaN for a class that has no rows and is never predicted."""
        return 2 * self._hits_among(self.support + self.confusion.sum(axis=0))

    @property
    def f1_macro(self) -> float:
        return float(np.nanmean(self.f1)) if self.rows else math.nan

    @property
    def cost(self) -> float:
        """For each row. A row with a label that the model never saw costs 1."""
        return float((self.confusion[:, : self._all_costs.shape[1]] * self._all_costs).sum() / self.rows)

    @property
    def baseline_cost(self) -> float:
        """The cost for each row of always guessing the one label that is cheapest."""
        return float((self.support @ self._all_costs).min() / self.rows)

    @property
    def _all_costs(self) -> Floats:
        assert self.costs is not None
        return np.pad(self.costs, ((0, len(self.labels) - len(self.costs)), (0, 0)), constant_values=1)

    @property
    def mostly_missed(self) -> list[int]:
        """The rare classes of which under half is found, the least found first."""
        is_rare = self.support < RARE * self.rows / max(int(np.count_nonzero(self.support)), 1)
        found = np.flatnonzero(is_rare & (self.support >= _FEWEST_TO_JUDGE) & (self.recall < 0.5))
        return sorted(found.tolist(), key=self.recall.__getitem__)

    def _hits_among(self, totals: Ints) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.confusion.diagonal() / totals)


@dataclass(frozen=True)
class Novelties:
    """Novelty detection has no true labels, so all that can be counted is how many rows it calls novel."""

    rows: int
    novel: int


def _plain(labels: Any) -> list[Hashable]:
    return list(labels.tolist() if isinstance(labels, np.ndarray) else labels)
