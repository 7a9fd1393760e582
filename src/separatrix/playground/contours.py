"""The regions and level lines of f, as SVG paths."""

import math
from typing import Any

import contourpy
import numpy as np

from separatrix._types import Floats, Ints

SIDE = 10_000  # Paths are in whole numbers, in a square of this size that stands for the view.
_STRAIGHT = 1e-7  # Radians.
_UNSEEN = 4  # In the paths' units: about a quarter of a pixel.
# The regions do not overlap, so that a browser fills each pixel once and blends none.
_REGIONS = {"negative": (-math.inf, -1), "negative_band": (-1, 0), "positive_band": (0, 1), "positive": (1, math.inf)}
_SIDES = {"negative": (-math.inf, 0), "positive": (0, math.inf)}
_LINES = {"negative_margin": -1, "boundary": 0, "positive_margin": 1}


def paths(values: Floats, *, rough: bool = False) -> dict[str, str]:
    """``values`` are those of f on a lattice over the view, in rows from the top.

    A ``rough`` picture leaves out a margin so thin that the boundary's line would cover it.
    """
    down, across = (np.linspace(0, SIDE, count) for count in values.shape)
    contours: Any = contourpy.contour_generator(
        across, down, values, line_type="ChunkCombinedOffset", fill_type="ChunkCombinedOffset"
    )
    regions, lines = (_SIDES, {"boundary": 0}) if rough and _is_hairline(values) else (_REGIONS, _LINES)
    shapes = {name: contours.filled(*levels) for name, levels in regions.items()}
    shapes |= {name: contours.lines(level) for name, level in lines.items()}
    return {name: _path(corners, starts) for name, ([corners], [starts]) in shapes.items()}


def _is_hairline(values: Floats) -> bool:
    """Whether the band is on average under a fifth of a cell wide, where the boundary crosses the lattice."""
    rises = np.concatenate([np.diff(v, axis=0)[v[1:] * v[:-1] < 0] for v in (values, values.T)])
    return bool(rises.size and np.mean(np.minimum(2 / np.abs(rises), 1)) < 0.2)


def _path(corners: Floats | None, starts: Ints) -> str:
    """Each line runs from one of ``starts`` to the next. A browser's work grows with the corners, so few are kept."""
    if corners is None:
        return ""
    spots, kept = corners @ [1, 1j], np.arange(len(corners))
    is_end = np.zeros(len(corners), bool)
    is_end[starts[:-1]] = is_end[starts[1:] - 1] = True
    for thinning in range(3):
        sides = np.diff(spots[kept])
        turns = sides[1:] * sides[:-1].conj()
        if thinning == 0:
            needless = np.abs(turns.imag) < _STRAIGHT * turns.real
        else:
            needless = (np.abs(turns.imag) < _UNSEEN * np.abs(sides[1:] + sides[:-1])) & (turns.real >= 0)
            needless[1::2] = False  # So that each corner is measured against neighbours that stay.
        kept = np.delete(kept, 1 + np.flatnonzero(needless & ~is_end[kept[1:-1]]))
    numbers = list(map(str, corners[kept].round().astype(int).ravel().tolist()))
    for first in np.searchsorted(kept, starts[:-1]).tolist():
        numbers[2 * first] = "M" + numbers[2 * first]
    return " ".join(numbers)
