"""A plane: its rows, the boundary, the margin band and the support vectors."""

import functools
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from separatrix._types import Array, Floats
from separatrix._wording import counted
from separatrix.planes.plane import Plane
from separatrix.views.figures.canvas import Panel, dots
from separatrix.views.figures.equations import axis_name, equation, margin_text
from separatrix.views.figures.labels import LISTED_CLASSES, Entry, axis_titles, class_entries, heading, legend, mark
from separatrix.views.figures.ticks import round_ticks
from separatrix.views.figures.witness import draw_witness
from separatrix.views.palette import INK, MUTED, look

WASH, BAND = 0.13, 0.045  # The opacity of a class's side, beyond the margin and within it.
DASHED = (0, (5, 3))


def plane_panel(plane: Plane, topic: str = "", remark: str = "") -> Panel:
    title = _title(plane, topic)
    height = (5.9 if len(plane.names) == 2 else 3.2) + 0.1 * (min(len(plane.classes), LISTED_CLASSES) - 2)
    return Panel(functools.partial(draw_plane, plane, title, remark), title, 5.4, height)


def draw_plane(plane: Plane, title: str, remark: str, ax: Axes) -> None:
    entries = _sides(ax, plane) if plane.values is not None else _regions(ax, plane)
    area = float(np.clip(3600 / len(plane.points) ** 0.85, 12, 75))
    for k in np.argsort(-np.bincount(plane.codes), kind="stable"):  # Rare classes go on top.
        style, own = look(k), plane.points[plane.codes == k]
        dots(
            ax, own, area, color=style.colour, marker=style.marker, edgecolors="white", linewidths=area / 110, zorder=4
        )
    if plane.support is not None and plane.support.any():
        ring = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.35 + area / 70, "zorder": 5}
        faded = float(np.clip(60 / plane.support.sum(), 0.25, 1))  # Hundreds of black rings would hide the classes.
        dots(ax, plane.points[plane.support], 3.8 * area, alpha=faded, gid="support", **ring)
        entries.append((mark(marker="o", markersize=11, markerfacecolor="none"), "support vector"))
    if plane.new.size:
        dots(ax, plane.points[plane.new], 6.5 * area, marker="s", facecolors="none", edgecolors=MUTED, zorder=5)
        entries.append((mark(marker="s", markersize=11, markerfacecolor="none", color=MUTED), "new point"))
    if plane.queries.size:
        dots(
            ax,
            plane.queries,
            2.2 * area,
            marker="*",
            color=INK,
            edgecolors="white",
            linewidths=0.5,
            zorder=6,
            gid="query",
        )
        entries.append((mark(marker="*", markersize=11, color=INK), "query"))
    if plane.witness is not None:
        entries += draw_witness(ax, plane, area)
    _frame(ax, plane)
    heading(ax, title, remark, *_notes(plane))
    legend(ax, [*class_entries(ax, plane.classes), *entries])


def draw_former_boundary(before: Plane, ax: Axes) -> None:
    if before.values is not None and _crosses(before.values, 0):
        ax.contour(*before.window[:2], before.values, [0], colors=MUTED, linewidths=1.4, linestyles="dotted", zorder=2)


def _crosses(values: Floats, level: float) -> bool:
    finite = values[np.isfinite(values)]
    return bool(finite.size and finite.min() < level < finite.max())


def _sides(ax: Axes, plane: Plane) -> list[Entry]:
    assert plane.values is not None
    grid: tuple[Any, ...] = (*plane.window[:2], np.ma.masked_invalid(plane.values))
    if grid[2].count() == 0:
        return []
    far, band = 2 + float(np.abs(grid[2]).max()) * 2, BAND if plane.has_margin else WASH
    washes = [to_rgba(look(k).colour, alpha) for k, alpha in ((0, WASH), (0, band), (1, band), (1, WASH))]
    if grid[2].any():
        ax.contourf(*grid, [-far, -1, 0, 1, far], colors=washes, zorder=0)
    entries: list[Entry] = []
    if _crosses(plane.values, 0):
        ax.contour(*grid, [0], colors=INK, linewidths=2, zorder=3).set_gid("boundary")
        entries.append((mark(linestyle="-", linewidth=2), "boundary"))
    if plane.has_margin and (edges := [level for level in (-1, 1) if _crosses(plane.values, level)]):
        ax.contour(*grid, edges, colors=INK, linewidths=0.9, linestyles=[DASHED], zorder=3).set_gid("margin")
        entries.append((mark(linestyle=DASHED, linewidth=0.9), "margin"))
    return entries


def _regions(ax: Axes, plane: Plane) -> list[Entry]:
    if plane.regions is None:
        return []
    present = np.unique(plane.regions)
    for k in present:
        grid = (*plane.window[:2], _softened(plane.regions == k))
        ax.contourf(*grid, [0.5, 2], colors=[to_rgba(look(k).colour, WASH)], zorder=0)
        if _crosses(grid[2], 0.5):
            ax.contour(*grid, [0.5], colors=INK, linewidths=1.2, zorder=3).set_gid("boundary")
    return [(mark(linestyle="-", linewidth=1.2), "boundary")] if len(present) > 1 else []


def _softened(inside: Array) -> Floats:
    """A slight blur, without which an outline would show the steps of the grid."""
    values = np.pad(inside.astype(np.float64), 3, mode="edge")
    for _ in range(3):
        values = (values[:-2] + values[1:-1] + values[2:]) / 3
        values = (values[:, :-2] + values[:, 1:-1] + values[:, 2:]) / 3
    return values


def _frame(ax: Axes, plane: Plane) -> None:
    xs, ys, to_scale = plane.window
    ax.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    for axis in (ax.xaxis, ax.yaxis):
        round_ticks(axis, 6)
    if len(plane.names) == 1:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
        ax.axhline(0, color=MUTED, linewidth=0.6, zorder=1)
    elif to_scale:
        ax.set_aspect("equal")
    else:
        ax.set_box_aspect(1)
    axis_titles(ax, *(axis_name(plane, axis) for axis in range(len(plane.names))))


def _title(plane: Plane, topic: str) -> str:
    if plane.witness is not None:
        claim = "no hard margin exists"
    elif plane.values is not None and plane.decision is not None and plane.decision.is_constant:
        claim = "no boundary, as f is constant"
    else:
        claim = equation(plane) or ""
    if topic:
        return f"{topic}: {claim}" if claim else topic
    return claim.capitalize() if claim.startswith("no ") else f"Boundary: {claim}" if claim else "Decision boundary"


def _notes(plane: Plane) -> list[str]:
    notes, where = [], "" if plane.is_flat else " in feature space"
    if plane.witness is not None:
        notes.append(f"With these weights, both classes have the same mean{where}.")
    if plane.margin is not None and plane.margin != math.inf:
        notes.append(f"Margin {margin_text(plane.margin)}{where}.")
    if plane.projected_from:
        size = "infinitely many" if math.isinf(plane.projected_from) else f"{plane.projected_from:,}"
        notes.append(f"Two of {size} dimensions.")
    if plane.is_encoded:
        notes.append("The columns are standardised.")
    if plane.held:
        notes.append(f"A slice, with {counted(plane.held, 'other column')} fixed: rows off it may seem misplaced.")
    if plane.left_out:
        notes.append(f"With {counted(plane.left_out, 'other column')} left out.")
    if len(plane.points) < plane.total_rows:
        notes.append(f"{len(plane.points):,} of {plane.total_rows:,} rows shown.")
    return notes
