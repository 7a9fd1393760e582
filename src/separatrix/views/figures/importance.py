"""A bar for each column that a model leans on."""

import functools
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.evidence import LABEL_SHARE, MAX_BARS, THICKNESS
from separatrix.views.figures.labels import axis_titles, fitted, heading, numbers_at_right
from separatrix.views.figures.measures import room
from separatrix.views.figures.ticks import round_ticks
from separatrix.views.palette import BLUE, INK
from separatrix.views.tuning import score_name

if TYPE_CHECKING:
    from separatrix.selection.importance import Importance


def importance_panel(found: "Importance", top: int) -> Panel:
    shown = min(top, MAX_BARS, len(found.columns))
    draw = functools.partial(draw_importance, found, shown)
    return Panel(draw, "The columns that the model leans on", 7.2, 1.8 + 0.3 * shown, is_wide=True)


def draw_importance(found: "Importance", shown: int, ax: Axes) -> None:
    columns = found.columns[:shown]
    drops, spreads = [each.drop for each in columns], [each.spread for each in columns]
    ax.barh(range(shown), drops, THICKNESS, xerr=spreads, color=BLUE, ecolor=INK)
    ax.axvline(0, color=INK, linewidth=0.9)
    ax.set_yticks(range(shown), fitted((each.column for each in columns), LABEL_SHARE * room(ax)))
    numbers_at_right(ax, [f"{drop:z.3f}" for drop in drops])
    ax.set_ylim(shown - 0.4, -0.6)
    axis_titles(ax, f"fall in {score_name(found.scoring)} when the column is shuffled")
    round_ticks(ax.xaxis, 6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
    part = f"The first {shown} of {len(found.columns):,} columns." * (shown < len(found.columns))
    heading(ax, "What the model leans on", "Lines show the spread over the shuffles.", part)
