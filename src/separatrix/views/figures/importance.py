"""A bar for each column that a model leans on."""

import functools
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.evidence import MAX_BARS, THICKNESS
from separatrix.views.figures.labels import heading, label_inches, number_at_right, plain, round_ticks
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
    labels = [plain(each.column, 28) for each in columns]
    ax.set_yticks(range(shown), labels)
    for line, drop in enumerate(drops):
        number_at_right(ax, line, f"{drop:z.3f}".replace("-", "−"), 44)
    ax.set(ylim=(shown - 0.4, -0.6), xlabel=f"fall in {score_name(found.scoring)} when the column is shuffled")
    round_ticks(ax.xaxis, 6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
    part = f"The first {shown} of {len(found.columns):,} columns." * (shown < len(found.columns))
    heading(
        ax, "What the model leans on", "Lines show the spread over the shuffles.", part, indent=label_inches(labels)
    )
