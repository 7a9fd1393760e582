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
from separatrix.views.figures.heat import SHADES, cell_size, ink_on, name_cells
from separatrix.views.figures.labels import fitted, heading, plain
from separatrix.views.figures.measures import inches, room
from separatrix.views.figures.ticks import percent_ticks, round_ticks
from separatrix.views.palette import BLUE, INK, ORANGE
from separatrix.views.text import quantity
from separatrix.views.tuning import score_name, score_sign, score_text, surface_values

MAX_CONTRAST = 20
VALUE_SHARE = 0.22  # Of the panel's width, which the name of a value may take.


def tuning_panel(tuning: Tuning) -> Panel:
    if tuning.surface is None:
        raise ValueError("No parameter varies in this search, so there is nothing to draw; give the grid more values.")
    return Panel(functools.partial(draw_tuning, tuning), "The score of each setting", 7.2, 5.2)


def draw_tuning(tuning: Tuning, ax: Axes) -> None:
    surface = tuning.surface
    assert surface is not None
    (_heat_map if len(surface.names) == 2 else _profile)(ax, surface, tuning.scoring)
    best, measure = zip(surface.names, surface_values(surface), surface.best, strict=True), score_name(tuning.scoring)
    settings = ", ".join(f"{name} = {values[at]}" for name, values, at in best)
    score = score_text(tuning.best_score_, tuning.scoring)
    blank = "Blank cells were not scored." * bool(len(surface.names) == 2 and np.isnan(surface.scores).any())
    heading(
        ax, f"Best: {settings}", f"Mean {measure} {score} over {counted(tuning.n_splits_, 'fold')}.", blank, spare=0.9
    )


def _is_share(scoring: str) -> bool:
    return score_text(0.5, scoring).endswith("%")


def _contrast(scores: Any) -> float:
    """The power that puts the median at the middle shade, so that a few bad settings do not hide the choice."""
    middle = (np.median(scores.compressed()) - scores.min()) / (np.ptp(scores.compressed()) or 1.0)
    return float(np.clip(np.log(0.5) / np.log(np.clip(middle, 0.01, 0.999)), 1, MAX_CONTRAST))


def _heat_map(ax: Axes, surface: Surface, scoring: str) -> None:
    scores = np.ma.masked_invalid(surface.scores.T)
    low, high = scores.min(), scores.max()
    norm = PowerNorm(_contrast(scores), low if low < high else high - 0.01, high)
    mesh = ax.pcolormesh(scores, cmap=SHADES, norm=norm, edgecolors="white", linewidth=1)
    across, down = (fitted(values, VALUE_SHARE * room(ax)) for values in surface_values(surface))

    def written(score: float) -> str:
        text = score_text(score, scoring) if _is_share(scoring) else quantity(score_sign(scoring) * score, 3)
        return text.replace("-", "−")

    texts = {(i, j): written(scores[i, j]).rstrip("%") for i, j in np.argwhere(np.isfinite(scores.data)).tolist()}
    cell = (room(ax) - max(map(inches, down)) - inches(written(low)) - 1.3) / len(across)
    if (size := cell_size(texts.values(), cell, SMALL)) >= 5.5 and len(down) <= 20:
        for (i, j), text in texts.items():
            ax.text(j + 0.5, i + 0.5, text, ha="center", va="center", fontsize=size, color=ink_on(norm(scores[i, j])))
    corner = (surface.best[0], surface.best[1])
    ax.add_patch(
        Rectangle(corner, 1, 1, fill=False, edgecolor=ORANGE, linewidth=3, clip_on=False, zorder=3, gid="best")
    )
    name_cells(ax, across, down, cell)
    ax.set(xlabel=plain(surface.names[0]), ylabel=plain(surface.names[1]))
    bar = ax.figure.colorbar(mesh, ax=ax, label=plain(score_name(scoring)), aspect=28, pad=0.03)
    # Scores that are all but equal would give several ticks the same label.
    ticks = {written(tick): tick for tick in norm.inverse(np.linspace(0, 1, 5))}
    bar.set_ticks(list(ticks.values()), labels=list(ticks))
    bar.outline.set_visible(False)


def _profile(ax: Axes, surface: Surface, scoring: str) -> None:
    (values,), (best,) = surface.values, surface.best
    places, ordered = np.arange(len(values)) + 0.5, all(isinstance(value, numbers.Real) for value in values)
    scores = score_sign(scoring) * surface.scores
    ax.plot(places, scores, "o-" if ordered else "o", color=BLUE)
    ax.plot(places[best], scores[best], "o", markersize=15, markerfacecolor="none", color=INK, gid="best")
    name_cells(ax, fitted(surface_values(surface)[0], VALUE_SHARE * room(ax)), [""], (room(ax) - 1.3) / len(values))
    ax.set(xlim=(0, len(values)), xlabel=plain(surface.names[0]), ylabel=plain(score_name(scoring)))
    low, high = np.nanmin(scores), np.nanmax(scores)
    ax.set_ylim(low - (0.1 * (high - low) or 0.01), high + (0.1 * (high - low) or 0.01))
    round_ticks(ax.yaxis, 6)
    if _is_share(scoring):
        percent_ticks(ax.yaxis)
    ax.grid(True)
