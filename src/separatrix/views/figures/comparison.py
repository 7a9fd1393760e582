"""A comparison of models: their ranking and their learning curves."""

import functools
import math

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from separatrix.selection.results import Comparison, ModelResult
from separatrix.views.comparison import guess_text
from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.labels import (
    Entry,
    axis_titles,
    fitted,
    heading,
    legend,
    legend_names,
    mark,
    numbers_at_right,
)
from separatrix.views.figures.measures import inches, room
from separatrix.views.figures.ticks import percent_ticks, round_ticks
from separatrix.views.palette import BLUE, MUTED, VERMILION, look
from separatrix.views.tuning import score_name, score_sign, score_text


def comparison_panels(comparison: Comparison) -> list[Panel]:
    return [ranking_panel(comparison), *([learning_panel(comparison)] if has_curves(comparison) else [])]


def _contenders(comparison: Comparison, scoring: str = "accuracy") -> tuple[list[ModelResult], str]:
    """The results, less a baseline so far behind that it would squeeze the others together, and a word on that."""
    models, is_ranked = [result for result in comparison.results if result.kind != "baseline"], scoring != "accuracy"
    for baseline in (result for result in comparison.results if result.kind == "baseline" and models):
        ends = [end for model in models for end in (model.score_interval if is_ranked else model.interval)]
        if min(ends) - (score := baseline.score if is_ranked else baseline.accuracy) > max(ends) - min(ends):
            return models, f"Guessing {guess_text(comparison)} gets {score_text(score, scoring)}."
    return list(comparison.results), ""


def ranking_panel(comparison: Comparison) -> Panel:
    height, title = max(3.0, 1.6 + 0.34 * len(comparison)), f"The {score_name(comparison.scoring)} of each model"
    return Panel(functools.partial(draw_ranking, comparison), title, 6.2, height)


def draw_ranking(comparison: Comparison, ax: Axes) -> None:
    scoring, measure = comparison.scoring, score_name(comparison.scoring)
    (results, remark), sign = _contenders(comparison, scoring), score_sign(scoring)
    for line, result in enumerate(results):
        colour, marker = (BLUE, "o") if result.ties_with_best else (VERMILION, "s")
        ax.plot([sign * end for end in result.score_interval], [line, line], color=colour, linewidth=2.5, alpha=0.45)
        ax.plot(sign * result.score, line, marker, color=colour, clip_on=False)
    numbers_at_right(ax, [score_text(result.score, scoring) for result in results])
    ax.set_yticks(range(len(results)), fitted((result.name for result in results), 0.38 * room(ax)))
    ax.set_ylim(len(results) - 0.5, -0.5)
    axis_titles(ax, f"{measure} on held-out rows")
    round_ticks(ax.xaxis, 5)
    if scoring.endswith("accuracy"):
        ax.set_xlim(max(ax.get_xlim()[0], 0), min(ax.get_xlim()[1], 1.005))
        percent_ticks(ax.xaxis)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")
    heading(ax, measure[0].upper() + measure[1:], "Lower is better." * (sign < 0), "Lines are 95% intervals.", remark)
    if not all(result.ties_with_best for result in results):
        legend(ax, [(mark(marker="o", color=BLUE), "best, or tied"), (mark(marker="s", color=VERMILION), "behind")])


def learning_panel(comparison: Comparison) -> Panel:
    if not has_curves(comparison):
        raise ValueError("This comparison has no learning curves; run it again with curves=True.")
    return Panel(functools.partial(draw_learning_curves, comparison), "Learning curves", 6.2, 5.2)


def has_curves(comparison: Comparison) -> bool:
    return any(result.curve is not None for result in comparison.results)


def draw_learning_curves(comparison: Comparison, ax: Axes) -> None:
    entries: list[Entry] = []
    results, remark = _contenders(comparison)
    results.sort(key=lambda result: result.kind == "baseline")
    names = legend_names(ax, [result.name for result in results])
    for k, result in enumerate(results):
        if (curve := result.curve) is None:
            continue
        colour, marker = (MUTED, "") if result.kind == "baseline" else look(k)[:2]
        dash = {"baseline": ":", "generative": "--"}.get(result.kind, "-")
        ax.fill_between(curve.sizes, curve.low, curve.high, color=colour, alpha=0.08, linewidth=0)
        (line,) = ax.plot(curve.sizes, curve.accuracy, color=colour, marker=marker, linestyle=dash, markersize=5.5)
        entries.append((line, names[k]))
    ax.set(xscale="log", xlabel="training rows", ylabel="accuracy on held-out rows")
    ax.set_ylim(max(ax.get_ylim()[0], 0), min(ax.get_ylim()[1], 1.01))
    least, most = ax.get_xlim()
    # The closest ticks are a factor of 2 apart.
    wide = (room(ax) - 1) / math.log2(most / least) < inches(f"{most:,.0f}") + 0.05
    ax.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    percent_ticks(ax.yaxis)
    ax.grid(True)
    dashed = "Dashed models are generative." * any(result.kind == "generative" for result in results)
    heading(ax, "Learning curves", "Bands are 95% intervals.", dashed, remark)
    legend(ax, entries)
