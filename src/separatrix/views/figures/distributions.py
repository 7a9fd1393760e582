"""What Naive Bayes believes of each column within each class."""

import functools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from rich.cells import cell_len

from separatrix._wording import counted
from separatrix.naive_bayes.distribution import CURVES, Distribution
from separatrix.views.abridging import abridged
from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.labels import LISTED_CLASSES, axis_titles, class_entries, fitted, heading, legend
from separatrix.views.figures.measures import room
from separatrix.views.figures.ticks import round_ticks
from separatrix.views.palette import INK, RULE, look
from separatrix.views.text import printable, quantity

MAX_PANELS = 9
MAX_VALUES = 10
MAX_TITLE = 44  # Characters.
MAX_FILLED = 5  # With more classes, shading and stems hide more than they show.
MAX_PEAK = 12  # Times the median class's peak. A class with no spread would flatten all the others.
FAMILIES = {"gaussian": "Gaussian", "poisson": "Poisson", "bernoulli": "Bernoulli"}


def distribution_panels(distributions: Sequence[Distribution], total: int = 0) -> list[Panel]:
    """``total`` is the number of columns from which these were picked for differing most."""
    picked = f"One of the {len(distributions)} most telling of {total:,} columns." * (total > len(distributions))
    shown = [each.most_telling(MAX_VALUES) for each in distributions]
    tall = any(each.family not in CURVES and len(each.values) > 5 for each in shown)
    crowd = min(len(shown[0].classes), LISTED_CLASSES) // 2 * 0.18
    titles = abridged((each.column for each in shown), MAX_TITLE * (1 if len(shown) > 1 else 2))
    crowd += 0.5 * (max(map(cell_len, titles)) > MAX_TITLE // 2)
    return [
        Panel(
            functools.partial(draw_distribution, each, titles[index], picked * (index == 0)),
            f"The distribution of {printable(each.column)} in each class",
            4.4 if len(shown) > 1 else 5.6,
            (4.4 if tall or len(shown) == 1 else 3.3) + crowd,
        )
        for index, each in enumerate(shown)
    ]


def draw_distribution(distribution: Distribution, title: str, remark: str, ax: Axes) -> None:
    notes = [f"{FAMILIES.get(distribution.family, distribution.family.capitalize())}.", remark]
    if distribution.family in CURVES:
        notes.append(_curves(ax, distribution))
        axis_titles(ax, title, "probability" if distribution.family == "poisson" else "density")
    else:
        _dots(ax, distribution)
        more = counted(distribution.omitted, "less telling value")
        notes.append(f"Not shown: {more}." * bool(distribution.omitted))
    if distribution.asked is not None:
        asked = quantity(distribution.asked, 10) if isinstance(distribution.asked, float) else distribution.asked
        notes.append(f"The query has {printable(asked)}.")
    heading(ax, title, *notes)
    legend(ax, class_entries(ax, distribution.classes, lines=distribution.family in CURVES))


def _curves(ax: Axes, distribution: Distribution) -> str:
    xs, peaks = distribution.values, distribution.heights.max(axis=1)
    is_discrete = distribution.family == "poisson"
    for k, heights in enumerate(distribution.heights):
        colour, marker, dash = look(k)
        marked = None if is_discrete and len(xs) <= 30 else [int(heights.argmax())]
        ax.plot(xs, heights, color=colour, linestyle=dash, marker=marker, markevery=marked, markersize=6, linewidth=1.6)
        if len(peaks) <= MAX_FILLED:
            ax.fill_between(xs, heights, color=colour, alpha=0.12, linewidth=0)
    if distribution.asked is not None:
        ax.axvline(distribution.asked, color=INK, linewidth=1)
    top = min(peaks.max(), MAX_PEAK * np.sort(peaks)[(len(peaks) - 1) // 2]) or 1.0
    ax.set_ylim(0, 1.08 * top)
    round_ticks(ax.yaxis, 5)
    round_ticks(ax.xaxis, 5, integer=is_discrete)
    return "A narrow peak is cut off." if top < peaks.max() else ""


def _dots(ax: Axes, distribution: Distribution) -> None:
    count, lines = len(distribution.classes), np.arange(len(distribution.values))
    step = min(0.7 / count, 0.24) * (count <= MAX_FILLED)
    for k, shares in enumerate(distribution.heights):
        places, style = lines + (k - (count - 1) / 2) * step, look(k)
        if step:
            ax.hlines(places, 0, shares, color=style.colour, linewidth=2, alpha=0.55)
        ax.plot(shares, places, style.marker, color=style.colour, markersize=6, clip_on=False, zorder=3)
    for line in lines[distribution.values == distribution.asked]:
        ax.axhspan(line - 0.46, line + 0.46, color=RULE, alpha=0.55, linewidth=0, zorder=0)
    values = (f"{value:.10g}" if isinstance(value, float) else value for value in distribution.values)
    ax.set_yticks(lines, fitted(values, 0.33 * room(ax)))
    ax.tick_params(axis="y", length=0, pad=6)
    right = min(1.0, 1.08 * distribution.heights.max(initial=0)) or 1.0
    ax.set(xlim=(0, right), ylim=(max(len(lines), 1) - 0.5, -0.5), xlabel="probability within the class")
    round_ticks(ax.xaxis, 5)
    ax.grid(axis="x" if step else "both")
