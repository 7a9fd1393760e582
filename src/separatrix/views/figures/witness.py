"""Why no hard margin exists: the classes' convex hulls, and a point that lies in both."""

from collections import defaultdict
from fractions import Fraction

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from separatrix._types import Floats
from separatrix.planes.plane import Plane
from separatrix.views.figures.canvas import SMALL, dots
from separatrix.views.figures.labels import Entry, mark
from separatrix.views.figures.measures import inches
from separatrix.views.palette import INK, MUTED, look

MAX_LABELLED = 10
LEAST_SIDE = 3.0  # Inches, of the axes.
RISE = 18  # Points from a row to the middle of its label.
MAX_DENOMINATOR = 200


def draw_witness(ax: Axes, plane: Plane, area: float) -> list[Entry]:
    assert plane.witness is not None
    used = np.flatnonzero(plane.witness > 0)
    dots(ax, plane.points[used], 3.8 * area, marker="h", facecolors="none", edgecolors=INK, zorder=5, gid="witness")
    entries: list[Entry] = [(mark(marker="h", markersize=11, markerfacecolor="none"), "weighted row")]
    if len(used) <= MAX_LABELLED:
        _label_weights(ax, plane, used.tolist())
    if not plane.is_flat:
        return entries
    for k in np.unique(plane.codes):
        colour = look(k).colour
        ax.fill(*_hull(plane.points[plane.codes == k]).T, facecolor=to_rgba(colour, 0.14), edgecolor=colour, zorder=1)
    for row in used:
        ends = np.array([plane.points[row], plane.meeting])
        ax.plot(*ends.T, color=look(plane.codes[row]).colour, linewidth=1.6, linestyle=":", zorder=2)
    # Large and below the rows, since it often lies on one.
    ax.plot(*plane.meeting, marker="x", markersize=15, markeredgewidth=2, color=INK, zorder=3, gid="meeting")
    hull = Patch(facecolor=to_rgba(MUTED, 0.14), edgecolor=MUTED)
    return [(hull, "convex hull"), *entries, (mark(marker="x", markeredgewidth=2), "mean of both")]


def _label_weights(ax: Axes, plane: Plane, rows: list[int]) -> None:
    """Each label points away from the middle, unless another is there. Rows that nearly coincide share one."""
    assert plane.witness is not None
    span = np.array([np.ptp(plane.window.xs), np.ptp(plane.window.ys)])
    groups: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        near = (first for first in groups if np.abs((plane.points[first] - plane.points[row]) / span).max() < 0.06)
        groups[next(near, row)].append(_weight(plane.witness[row]))
    taken: list[Bbox] = []
    for row, weights in groups.items():
        text, (x, y) = ", ".join(weights), LEAST_SIDE * plane.points[row] / span
        half = inches(text) / 2 + 0.02
        outward = 1 if len(plane.names) == 1 or (plane.points[row] - plane.meeting)[1] / span[1] >= -1e-9 else -1
        for rise in (side * lines * RISE for lines in (1, 1.7, 2.4) for side in (outward, -outward)):
            box = Bbox.from_bounds(x - half, y + (rise - SMALL * 0.65) / 72, 2 * half, SMALL * 1.3 / 72)
            if not box.count_overlaps(taken):
                break
        taken.append(box)
        ax.annotate(
            text,
            tuple(plane.points[row]),
            (0, rise),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=SMALL,
            path_effects=[patheffects.withStroke(linewidth=2.5, foreground="white")],
            zorder=7,
        )


def _weight(weight: float) -> str:
    simple = Fraction(weight).limit_denominator(MAX_DENOMINATOR)
    return str(simple) if abs(simple - weight) < 1e-12 * weight else f"{weight:.2g}"


def _hull(points: Floats) -> Floats:
    """Andrew's monotone chain. Unlike Qhull it takes points on one line, as small examples often are."""

    def half(ordered: list[list[float]]) -> list[list[float]]:
        chain: list[list[float]] = []
        for x, y in ordered:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append([x, y])
        return chain

    ordered = sorted(points.tolist())
    return np.array(half(ordered) + half(ordered[::-1]))
