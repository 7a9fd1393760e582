"""The regions and level lines of f, as SVG paths."""

import math
from typing import Any

import contourpy
import numpy as np

from separatrix._types import Floats

SIDE = 10_000  # Paths are in whole numbers, in a square of this size that stands for the view.
_STRAIGHT = 1e-7  # Radians.
# The regions do not overlap, so that a browser fills each pixel once and blends none.
_REGIONS = {"negative": (-math.inf, -1), "negative_band": (-1, 0), "positive_band": (0, 1), "positive": (1, math.inf)}
_LINES = {"negative_margin": -1, "boundary": 0, "positive_margin": 1}


def paths(values: Floats) -> dict[str, str]:
    """``values`` are those of f on a lattice over the view, in rows from the top."""
    down, across = (np.linspace(0, SIDE, count) for count in values.shape)
    contours: Any = contourpy.contour_generator(
        across, down, values, line_type="ChunkCombinedOffset", fill_type="ChunkCombinedOffset"
    )
    shapes = {name: contours.filled(*levels) for name, levels in _REGIONS.items()}
    shapes |= {name: contours.lines(level) for name, level in _LINES.items()}
    return {name: _path(corners, starts) for name, ([corners], [starts]) in shapes.items()}


def _path(corners: Floats | None, starts: Any) -> str:
    """Each line runs from one of ``starts`` to the next. Corners that do not turn it are left out."""
    if corners is None:
        return ""
    sides = np.diff(corners @ [1, 1j])
    turns = sides[1:] * sides[:-1].conj()
    kept = np.ones(len(corners), bool)
    kept[1:-1] = np.abs(turns.imag) >= _STRAIGHT * turns.real
    kept[starts[:-1]] = kept[starts[1:] - 1] = True
    numbers = list(map(str, corners[kept].round().astype(int).ravel().tolist()))
    for first in np.cumsum(kept)[starts[:-1]] - 1:
        numbers[2 * first] = "M" + numbers[2 * first]
    return " ".join(numbers)
