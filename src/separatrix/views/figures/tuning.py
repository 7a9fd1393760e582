"""The scores of a search: a heat map over two parameters, or a line over one."""

import functools
import numbers
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle

from separatrix._wording import counted
from separatrix.selection.results import Surface, Tuning
from separatrix.views.figures.canvas import SMALL, Panel
from separatrix.views.figures.heat import SHADES, ink_on, name_cells
from separatrix.views.figures.labels import (
    heading,
    label_inches,
    percent_ticks,
    plain,
    room,
    round_ticks,
)
from separatrix.views.palette import BLUE, INK, ORANGE
from separatrix.views.tuning import score_name, score_text, value_text

MAX_CONTRAST = 20


def tuning_panel(tuning: Tuning) -> Panel:
    if tuning.surface is None:
        raise ValueError("No parameter varies in this search, so there is nothing to draw; give the grid more values.")
    return Panel(functools.partial(draw_tuning, tuning), "The score of each setting", 7.2, 5.2)


def draw_tuning(tuning: Tuning, ax: Axes) -> None:
    surface = tuning.surface
    assert surface is not None
    is_share, measure = score_text(0.5, tuning.scoring).endswith("%"), score_name(tuning.scoring)
    (_heat_map if len(surface.names) == 2 else _profile)(ax, surface, measure, is_share)
    best = zip(surface.names, surface.values, surface.best, strict=True)
    settings = ", ".join(f"{name} = {value_text(values[at])}" for name, values, at in best)
    score = score_text(tuning.best_score_, tuning.scoring)
    blank = "Blank cells were not scored." * bool(len(surface.names) == 2 and np.isnan(surface.scores).any())
    heading(
        ax, f"Best: {settings}", f"Mean {measure} {score} over {counted(tuning.n_splits_, 'fold')}.", blank, indent=1.6
    )


def _contrast(scores: Any) -> float:
    """The power that puts the median at the middle shade, so that a few bad settings do not hide the choice."""
    middle = (np.median(scores.compressed()) - scores.min()) / (np.ptp(scores.compressed()) or 1.0)
    return float(np.clip(np.log(0.5) / np.log(np.clip(middle, 0.01, 0.999)), 1, MAX_CONTRAST))


def _heat_map(ax: Axes, surface: Surface, measure: str, is_share: bool) -> None:
    scores = np.ma.masked_invalid(surface.scores.T)
    low, high = scores.min(), scores.max()
    norm = PowerNorm(_contrast(scores), low if low < high else high - 0.01, high)
    mesh = ax.pcolormesh(scores, cmap=SHADES, norm=norm, edgecolors="white", linewidth=1)
    across, down = ([plain(value_text(value)) for value in values] for values in surface.values)
    cell = (room(ax) - label_inches(down) - 1.25) / len(across)
    size = min(SMALL, 72 * cell / (3.2 if is_share else 4.4))
    if size >= 5.5 and len(down) <= 20:
        for (i, j), score in np.ndenumerate(surface.scores.T):
            if np.isnan(score):
                continue
            text = f"{100 * score:.1f}".replace("100.0", "100") if is_share else f"{score:.3g}"
            ax.text(j + 0.5, i + 0.5, text, ha="center", va="center", fontsize=size, color=ink_on(norm(score)))
    corner = (surface.best[0], surface.best[1])
    ax.add_patch(
        Rectangle(corner, 1, 1, fill=False, edgecolor=ORANGE, linewidth=3, clip_on=False, zorder=3, gid="best")
    )
    name_cells(ax, across, down, cell)
    ax.set(xlabel=plain(surface.names[0]), ylabel=plain(surface.names[1]))
    bar = ax.figure.colorbar(mesh, ax=ax, label=plain(measure, 40), aspect=28, pad=0.03)
    # Scores that are all but equal would give several ticks the same label.
    ticks = {f"{tick:.1%}" if is_share else f"{tick:.3g}": tick for tick in norm.inverse(np.linspace(0, 1, 5))}
    bar.set_ticks(list(ticks.values()), labels=list(ticks))
    bar.outline.set_visible(False)


def _profile(ax: Axes, surface: Surface, measure: str, is_share: bool) -> None:
    (values,), (best,) = surface.values, surface.best
    places, ordered = np.arange(len(values)) + 0.5, all(isinstance(value, numbers.Real) for value in values)
    ax.plot(places, surface.scores, "o-" if ordered else "o", color=BLUE)
    ax.plot(places[best], surface.scores[best], "o", markersize=15, markerfacecolor="none", color=INK, gid="best")
    name_cells(ax, [plain(value_text(value)) for value in values], [""], (room(ax) - 1) / len(values))
    ax.set(xlim=(0, len(values)), xlabel=plain(surface.names[0]), ylabel=plain(measure, 40))
    low, high = np.nanmin(surface.scores), np.nanmax(surface.scores)
    ax.set_ylim(low - (0.1 * (high - low) or 0.01), high + (0.1 * (high - low) or 0.01))
    round_ticks(ax.yaxis, 6)
    if is_share:
        percent_ticks(ax.yaxis)
    else:
        ax.yaxis.set_major_formatter("{x:g}")
    ax.grid(True)
