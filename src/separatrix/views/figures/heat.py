"""What the heat maps share: one hue from light to dark, which reads the same to every eye and in grey."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from separatrix.views.figures.canvas import SMALL
from separatrix.views.figures.measures import inches
from separatrix.views.palette import BLUE, INK

SHADES = LinearSegmentedColormap.from_list("separatrix", ["#f4f7fa", "#9ccbe8", BLUE, "#04395e"])
MAX_TICKS = 30


def ink_on(shade: float) -> str:
    return "white" if shade > 0.5 else INK


def is_turned(names: Sequence[str], cell: float) -> bool:
    return max(map(inches, names)) + 0.08 > cell


def cell_size(texts: Iterable[str], cell: float, largest: float) -> float:
    """The size of type, in points, at which every text fits across a cell of ``cell`` inches."""
    return min(largest, cell / (max((inches(text, 1) for text in texts), default=0) + 0.5 / 72))


def name_cells(ax: Axes, across: Sequence[str], down: Sequence[str], cell: float) -> None:
    """Label the columns and rows, turning those that are wider than a cell of ``cell`` inches."""
    skip_x, skip_y = (-(-len(names) // MAX_TICKS) for names in (across, down))
    turned = is_turned(across, cell * skip_x)
    style: dict[str, Any] = {
        "rotation": 45 if cell * skip_x > 0.24 else 90,
        "ha": "right",
        "va": "center",
        "rotation_mode": "anchor",
    }
    ax.set_xticks(np.arange(len(across))[::skip_x] + 0.5, across[::skip_x], **(style if turned else {}))
    ax.set_yticks(np.arange(len(down))[::skip_y] + 0.5, down[::skip_y])
    ax.tick_params(length=0, pad=6, labelsize=min(SMALL, 54 * cell * skip_x))
    ax.spines[:].set_visible(False)
