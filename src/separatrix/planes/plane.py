"""A classifier seen in two coordinates, as numbers that are ready to draw. It needs only NumPy."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix._wording import listed
from separatrix.kernels.features import Feature
from separatrix.kernels.symbolic import Poly
from separatrix.tables.names import Key, position_of

GRID = 240
BORDER = 0.16  # Around the points, as a share of their extent.
MAX_UNEQUAL = 3  # Axes whose extents differ by less than this factor get one scale, so that right angles look right.
PAIRED_CANDIDATES = 12
LARGEST = 1e150


class NoPlaneError(ValueError):
    """The data have no column of numbers to put on an axis."""


class Window(NamedTuple):
    """The grid lines of a picture."""

    xs: Floats
    ys: Floats
    to_scale: bool

    @classmethod
    def around(cls, points: Floats) -> "Window":
        if not (np.abs(points) < LARGEST).all():
            raise ValueError(f"Numbers beyond {LARGEST:g} are too large to draw; scale the columns down.")
        low, high = points.min(axis=0), points.max(axis=0)
        spans = np.where(high > low, high - low, (high - low).max() or 1.0)
        to_scale = bool(spans.max() <= MAX_UNEQUAL * spans.min())
        reach = np.maximum((0.5 + BORDER) * (spans.max() if to_scale else spans), 1e-12 * np.abs(high))
        xs, ys = np.linspace((low + high) / 2 - reach, (low + high) / 2 + reach, GRID).T
        return cls(xs, ys, to_scale)

    @property
    def nodes(self) -> Floats:
        """Every crossing, a line of ``xs`` at a time."""
        return np.stack(np.meshgrid(self.xs, self.ys), axis=-1).reshape(-1, 2)


class Coordinate(NamedTuple):
    """An axis of feature space."""

    number: int  # From 1.
    feature: Feature
    columns: tuple[str, ...]  # The variables of its formula.


@dataclass(frozen=True, eq=False)
class Plane:
    """Rows as points, and what a model says around them. With one name, every point has height 0."""

    names: tuple[str | Coordinate, ...]
    points: Floats  # (rows, 2)
    codes: Ints  # Each row's place among ``classes``.
    classes: tuple[Any, ...]
    window: Window
    total_rows: int  # More than are drawn, if the points are a sample.
    values: Floats | None = None  # f over the window, positive for the second of two classes.
    regions: Ints | None = None  # The predicted class over the window, where there is no single f.
    support: Bools | None = None
    has_margin: bool = False  # Whether f = ±1 means anything.
    margin: Any = None  # 1/‖w‖ as a float or Surd, where it is in the units of the axes or of the features.
    decision: Poly | None = None  # f as a formula in ``variables``.
    variables: tuple[str, ...] = ()
    is_exact: bool = False
    witness: Floats | None = None  # A weight for each point, if there is no hard margin.
    is_flat: bool = True  # Whether the axes are linear in the features, so that hulls, means and widths are true.
    held: int = 0  # Columns that are not shown, and are fixed at a typical value,
    left_out: int = 0  # or are marginalised out.
    is_encoded: bool = False  # Whether the features are of a table's standardised or one-hot columns.
    projected_from: float = 0  # The dimension of the feature space, if more than is shown. It may be infinite.
    new: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # Points that were added later.
    queries: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # Points with no label, to be classified.

    def with_values(self, f: Callable[[Floats], Floats]) -> "Plane":
        with np.errstate(all="ignore"):
            return replace(self, values=np.asarray(f(self.window.nodes), np.float64).reshape(GRID, GRID))

    @property
    def meeting(self) -> Floats:
        """The mean that the witness gives to both classes."""
        assert self.witness is not None
        return np.asarray(self.witness @ self.points / self.witness.sum())


def two_wide(coordinates: Floats) -> Floats:
    return np.pad(coordinates, [(0, 0), (0, 2 - coordinates.shape[1])])


def chosen_columns(columns: Sequence[Key], names: Sequence[str], where: str) -> list[int]:
    keys = [columns] if isinstance(columns, str | int) else list(columns)
    positions = [position_of(key, tuple(names), where) for key in keys]
    if len(set(positions)) != len(positions) or len(positions) not in (1, 2):
        raise ValueError(f"A boundary is drawn over one or two different columns, not {listed(keys) or 'none'}.")
    return positions


def telling_pair(numbers: Floats, codes: Ints) -> list[int]:
    """The two columns in which rows most often lie nearest to their own class's mean."""
    if numbers.shape[1] <= 2:
        return list(range(numbers.shape[1]))
    numbers = numbers / np.maximum(np.nanmax(np.abs(numbers), axis=0), 1e-300)
    centred = np.nan_to_num(numbers - np.nanmean(numbers, axis=0))
    scaled = centred / np.maximum(centred.std(axis=0), 1e-12)
    present, group = np.unique(codes, return_inverse=True)
    means = np.array([scaled[group == k].mean(axis=0) for k in range(len(present))])
    within = scaled - means[group]

    def separation(pair: tuple[int, int]) -> tuple[float, float]:
        scatter, centres = within[:, pair].T @ within[:, pair] / len(within) + 0.01 * np.eye(2), means[:, pair]
        directions = np.linalg.solve(scatter, centres.T)  # Distances are in units of the scatter within classes.
        lengths = (centres.T * directions).sum(axis=0)
        return float(((scaled[:, pair] @ directions - lengths / 2).argmax(axis=1) == group).mean()), lengths.sum()

    strength = means[group].var(axis=0) - (scaled.std(axis=0) < 0.5)  # Constant columns come last.
    candidates = sorted(np.argsort(-strength, kind="stable")[:PAIRED_CANDIDATES].tolist())
    return list(max(itertools.combinations(candidates, 2), key=separation))
