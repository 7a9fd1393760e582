"""A waterfall of the terms that add up to a prediction."""

import functools
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from separatrix.views.abridging import abridged
from separatrix.views.contest import Contest
from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.labels import axis_titles, fitted, heading, legend, legend_names, numbers_at_right
from separatrix.views.figures.measures import inches, room
from separatrix.views.figures.ticks import round_ticks
from separatrix.views.palette import BLUE, INK, MUTED, VERMILION

FOR: dict[str, Any] = {"facecolor": BLUE, "edgecolor": "white", "linewidth": 0}
AGAINST: dict[str, Any] = {"facecolor": VERMILION, "edgecolor": "white", "linewidth": 0, "hatch": "////"}
THICKNESS = 0.62
MAX_BARS = 110
TITLE_NAME = 44  # Characters.
LABEL_SHARE = 0.42  # Of the panel's width.


def evidence_panel(contest: Contest, most: int = MAX_BARS) -> Panel:
    contest = contest.within(most)
    sides = "Evidence for {} over {}".format(*abridged(map(contest.side, (contest.best, contest.rival)), TITLE_NAME))
    title = f"How the {contest.outcome} adds up" if contest.any_units else sides
    title += ", by training row" * (contest.heading[0] == "Training row")
    height = 2.0 + 0.33 * (len(contest.terms) + 1) + 0.25 * (inches(title + contest.remark) // 3.5)
    return Panel(functools.partial(draw_evidence, contest, title), title, 7.2, height, is_wide=True)


def draw_evidence(contest: Contest, title: str, ax: Axes) -> None:
    weights = np.array([term.weight for term in contest.terms])
    levels = np.append(0, np.cumsum(np.nan_to_num(weights, nan=0, posinf=0, neginf=0)))
    if contest.any_units:  # The intercept is then a base line, whose bar would dwarf the others.
        levels[0] = levels[1]
    reach = float(np.ptp(levels)) or 1.0
    left = levels.min() - reach * (0.4 if -np.inf in weights else 0.06)
    right = levels.max() + reach * (0.4 if np.inf in weights else 0.06)
    for line, weight in enumerate(weights):
        if math.isfinite(weight):
            ax.barh(line, levels[line + 1] - levels[line], THICKNESS, levels[line], **(FOR if weight >= 0 else AGAINST))
        elif not math.isnan(weight):
            _arrow(ax, line, levels[line], right if weight > 0 else left, BLUE if weight > 0 else VERMILION)
        if line + 1 < len(weights) or math.isfinite(contest.total):
            ax.plot(
                [levels[line + 1]] * 2, [line - THICKNESS / 2, line + 1 + THICKNESS / 2], color=MUTED, linewidth=0.7
            )
    if math.isfinite(contest.total):
        ax.barh(len(weights), contest.total - levels[0], THICKNESS, levels[0], color=INK)
    elif not math.isnan(contest.total):
        _arrow(ax, len(weights), 0, right if contest.total > 0 else left, INK)
    ax.axvline(levels[0], color=INK, linewidth=0.9)

    labels = [*_term_labels(contest, LABEL_SHARE * room(ax)), contest.outcome]
    ax.set_yticks(range(len(labels)), labels)
    ax.get_yticklabels()[-1].set_fontweight("bold")
    numbers_at_right(ax, [contest.written(weight) for weight in (*weights, contest.total)], is_sum=True)
    ax.set(xlim=(left, right), ylim=(len(labels) - 0.4, -0.6))
    axis_titles(ax, contest.unit)
    round_ticks(ax.xaxis, 6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
    heading(ax, title, contest.remark)
    against, towards = legend_names(ax, [f"for {contest.side(label)}" for label in (contest.rival, contest.best)])
    legend(ax, [(Patch(**AGAINST), against), (Patch(**FOR), towards)])


def _term_labels(contest: Contest, width: float) -> list[str]:
    """Sources and details share the width, and either may take what the other leaves."""
    sources, details = [str(term.source) for term in contest.terms], [term.detail for term in contest.terms]
    paired = [source for source, detail in zip(sources, details, strict=True) if detail]
    details = fitted(details, max(width - max(map(inches, paired), default=0), 0.4 * width))
    sources = fitted(sources, max(width - max(map(inches, details)), min(1.2, width)))
    return [f"{source}: {detail}" if detail else source for source, detail in zip(sources, details, strict=True)]


def _arrow(ax: Axes, line: int, start: float, end: float, colour: str) -> None:
    """A veto is infinite evidence, so it runs off the scale."""
    shape = {"facecolor": colour, "edgecolor": "none", "width": 9, "headwidth": 17, "headlength": 11}
    ax.annotate("", (end, line), (start, line), arrowprops=shape, annotation_clip=False)
