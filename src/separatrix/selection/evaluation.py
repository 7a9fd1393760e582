"""How predictions compare with the true labels."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from separatrix._types import Floats, Ints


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
