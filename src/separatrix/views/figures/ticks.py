"""The numbers along an axis: each written in full, and no more of them than fit."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, MaxNLocator

from separatrix.views.figures.measures import inches
from separatrix.views.text import quantity

GAP = 0.12  # Inches between labels.
LEAST_GROUPED = 10_000  # Smaller numbers may be years, which take no comma.


def tick_texts(values: Sequence[float]) -> list[str]:
    """Evenly spaced values, with the digits in which they differ. Matplotlib would put a factor above the axes.

    >>> tick_texts([0, 5e5, 1e6]), tick_texts([1999.5, 2000]), tick_texts([-2e-9, 0, 2e-9])
    (['0', '500,000', '1,000,000'], ['1999.5', '2000'], ['−2e−09', '0', '2e−09'])
    """
    step = min((abs(b - a) for a, b in itertools.pairwise(values)), default=0)
    largest = max(map(abs, values), default=0)
    digits = min(math.floor(math.log10(largest / step)) + 4, 15) if step else 6
    exact = (value if abs(value) > step / 1000 else 0 for value in values)
    return [quantity(value, digits, grouped=bool(largest >= LEAST_GROUPED)).replace("-", "−") for value in exact]


class _InFull(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return tick_texts([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        return tick_texts(values)


class _AsManyAsFit(MaxNLocator):
    def __init__(self, most: int, *, integer: bool) -> None:
        super().__init__(most, integer=integer, steps=[1, 2, 5, 10])
        self._most = most

    def tick_values(self, vmin: float, vmax: float) -> Any:
        assert isinstance(self.axis, Axis)
        ax = self.axis.axes
        length = ax.bbox.width / ax.figure.dpi
        tried = []
        for bins in range(self._most, 1, -1):
            self.set_params(nbins=bins)
            ticks = list(super().tick_values(vmin, vmax))
            if self.axis is not ax.xaxis or len(ticks) < 2:
                return ticks
            widest = max(map(inches, self.axis.get_major_formatter().format_ticks(ticks)))
            if (widest + GAP) * abs(vmax - vmin) <= (ticks[1] - ticks[0]) * length:
                return ticks
            tried += [tick for tick in ticks if min(vmin, vmax) <= tick <= max(vmin, vmax)]
        return sorted({min(tried, default=vmin), max(tried, default=vmax)})  # Two far apart still give the scale.


def round_ticks(axis: Axis, most: int, *, integer: bool = False) -> None:
    axis.set_major_locator(_AsManyAsFit(most, integer=integer))
    axis.set_major_formatter(_InFull())


def percent_ticks(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
