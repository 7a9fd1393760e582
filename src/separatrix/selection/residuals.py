"""How predicted numbers compare with the true ones."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import norm

from separatrix._types import Floats


@dataclass(frozen=True)
class Residuals:
    """A regression's errors. Adding two gives those of both sets of rows.

    >>> scores = Residuals.of([0, 2], [1, 2]) + Residuals.of([4, 6], [4, 6])
    >>> scores.rmse, scores.mae, round(scores.r2, 6)
    (0.5, 0.25, 0.95)
    """

    rows: int = 0
    absolute: float = 0.0  # The errors' sum.
    # Lengths stand in for sums of squares, which would overflow or vanish in extreme units.
    error_length: float = 0.0
    mean: float = 0.0  # Of the true values.
    scatter_length: float = 0.0  # Of the true values about their mean.

    @classmethod
    def of(cls, actual: Floats, predicted: Floats) -> Self:
        """Measure one batch of rows."""
        actual = np.asarray(actual, np.float64)
        if not actual.size:
            return cls()
        errors, mean = actual - predicted, float(actual[0] + np.mean(actual - actual[0]))  # Exact if all are equal.
        return cls(actual.size, float(np.abs(errors).sum()), float(norm(errors)), mean, float(norm(actual - mean)))

    def __add__(self, other: Self) -> Self:
        share, shift = other.rows / max(self.rows + other.rows, 1), other.mean - self.mean
        return type(self)(
            self.rows + other.rows,
            self.absolute + other.absolute,
            math.hypot(self.error_length, other.error_length),
            self.mean + share * shift,
            math.hypot(self.scatter_length, other.scatter_length, shift * math.sqrt(self.rows * share)),
        )

    @property
    def rmse(self) -> float:
        return self.error_length / math.sqrt(self.rows)

    @property
    def mae(self) -> float:
        return self.absolute / self.rows

    @property
    def baseline(self) -> float:
        """The RMSE of always guessing the mean."""
        return self.scatter_length / math.sqrt(self.rows)

    @property
    def r2(self) -> float:
        """The share of the true values' variance that the predictions account for; NaN if they do not vary."""
        ratio = self.error_length / self.scatter_length if self.scatter_length else math.nan
        return 1 - ratio * ratio
