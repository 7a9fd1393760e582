"""P(value | class) for one column, as numbers that are ready to draw. It needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from separatrix._types import Array, Floats
from separatrix.tables.names import Key, position_of

CURVES = ("gaussian", "poisson", "binned")
DEVIATIONS = np.linspace(-3.6, 3.6, 97)


@dataclass(frozen=True, eq=False)
class Distribution:
    """For the families in ``CURVES`` the values are rising numbers; for the others they are names."""

    column: str
    family: str
    classes: tuple[Any, ...]
    values: Array
    heights: Floats  # (classes, values): densities for "gaussian" and "binned", else probabilities.
    asked: Any = None  # The value in the row that is being classified.
    omitted: int = 0  # Values that were dropped as less telling.

    @classmethod
    def normal(
        cls, column: str, classes: tuple[Any, ...], means: Floats, variances: Floats, asked: float | None = None
    ) -> "Distribution":
        deviations = np.sqrt(variances)[:, np.newaxis]
        # Each class has its own grid, so that a narrow bell beside a wide one keeps its shape.
        xs = np.unique(np.append(means[:, np.newaxis] + deviations * DEVIATIONS, [] if asked is None else asked))
        heights = np.exp(-(((xs - means[:, np.newaxis]) / deviations) ** 2) / 2) / (deviations * np.sqrt(2 * np.pi))
        return cls(column, "gaussian", classes, xs, heights, asked)

    @property
    def contrast(self) -> float:
        """How far the classes differ: the mean total variation from their average."""
        widths = np.gradient(self.values) if self.family in CURVES and len(self.values) > 1 else 1.0
        return float((np.abs(self.heights - self.heights.mean(axis=0)) * widths).sum(axis=1).mean() / 2)

    def most_telling(self, count: int) -> "Distribution":
        """Only the values that are common in some class and rarer on average, and the one asked about."""
        if self.family in CURVES or len(self.values) <= count:
            return self
        heights = np.maximum(self.heights, 1e-300)
        telling = (np.sqrt(heights) * np.log(heights / heights.mean(axis=0))).max(axis=0)
        kept = np.argsort(-np.where(self.values == self.asked, np.inf, telling), kind="stable")[:count]
        return replace(self, values=self.values[kept], heights=self.heights[:, kept], omitted=len(self.values) - count)


def chosen(distributions: Sequence[Distribution], columns: Sequence[Key] | None, most: int) -> list[Distribution]:
    """Those of the named columns; by default all, or the ``most`` that differ most between the classes."""
    if columns is not None:
        names, keys = tuple(each.column for each in distributions), [columns] if isinstance(columns, str) else columns
        distributions = [distributions[position_of(key, names, "the model")] for key in keys]
    elif len(distributions) > most:
        kept = np.argsort([-each.contrast for each in distributions], kind="stable")[:most]
        distributions = [distributions[j] for j in sorted(kept)]
    if not distributions:
        raise ValueError("There is no column whose distribution can be drawn; the model needs one that varies.")
    return list(distributions)
