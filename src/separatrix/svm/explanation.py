"""Why a row got its label: the terms of its decision value, as data that add up to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._types import Array, Floats


@dataclass(frozen=True)
class Pull:
    """One training row's term in the decision value."""

    row: int  # From 0.
    label: Any
    weight: float  # Its multiplier, signed toward the prediction.
    similarity: float  # The kernel value between it and the explained row.
    value: float


@dataclass(frozen=True)
class Explanation:
    """The contest between the predicted class and its closest rival, signed toward the prediction.

    ``decision`` is ``intercept + rest`` plus the values of all the pulls. With explicit features it is also
    ``intercept + shares.sum()``.
    """

    prediction: Any
    rival: Any
    decision: float
    intercept: float
    toward: tuple[Pull, ...]  # The hardest first.
    against: tuple[Pull, ...]
    rest: float
    shares: Floats | None  # w_j x_j for each feature.


def hardest_pulls(
    rows: Array, labels: Array, weights: Floats, similarities: Floats, top: int
) -> tuple[tuple[Pull, ...], tuple[Pull, ...]]:
    """Up to ``top`` pulls each way."""
    values = weights * similarities

    def hardest(direction: float) -> tuple[Pull, ...]:
        order = [k for k in np.argsort(-direction * values, kind="stable")[:top] if direction * values[k] > 0]
        fields = (column[order].tolist() for column in (rows, labels, weights, similarities, values))
        return tuple(Pull(*pull) for pull in zip(*fields, strict=True))

    return hardest(1.0), hardest(-1.0)
