"""Tuning and comparing: the heat map of a search, the ranking of models and their learning curves."""

import functools
import numbers
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from separatrix._wording import counted
from separatrix.selection.results import Comparison, ModelResult, Surface, Tuning
from separatrix.views.figures.canvas import (
    SMALL,
    Entry,
    Panel,
    heading,
    label_inches,
    legend,
    mark,
    number_at_right,
    plain,
    room,
)
from separatrix.views.figures.heat import SHADES, ink_on, name_cells
from separatrix.views.palette import BLUE, INK, MUTED, ORANGE, VERMILION, look
from separatrix.views.text import percent
from separatrix.views.tuning import score_name, score_text, value_text

MAX_CONTRAST = 20


def _percentage(share: float, _position: float) -> str:
    return f"{100 * share:g}%"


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
    ticks = np.asarray(norm.inverse(np.linspace(0, 1, 5))).tolist()
    bar.set_ticks(ticks, labels=[f"{tick:.1%}" if is_share else f"{tick:.3g}" for tick in ticks])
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
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(_percentage if is_share else StrMethodFormatter("{x:g}"))
    ax.grid(True)


def comparison_panels(comparison: Comparison) -> list[Panel]:
    return [ranking_panel(comparison), *([learning_panel(comparison)] if has_curves(comparison) else [])]


def _contenders(comparison: Comparison) -> tuple[list[ModelResult], str]:
    """The results, less a baseline so far behind that it would squeeze the others together, and a word on that."""
    models = [result for result in comparison.results if result.kind != "baseline"]
    for baseline in (result for result in comparison.results if result.kind == "baseline" and models):
        low, high = min(model.interval[0] for model in models), max(model.interval[1] for model in models)
        if low - baseline.accuracy > high - low:
            return models, f"Guessing the commonest class gets {percent(baseline.accuracy)}."
    return list(comparison.results), ""


def ranking_panel(comparison: Comparison) -> Panel:
    height = max(3.0, 1.6 + 0.34 * len(comparison))
    return Panel(functools.partial(draw_ranking, comparison), "The accuracy of each model", 6.2, height)


def draw_ranking(comparison: Comparison, ax: Axes) -> None:
    results, remark = _contenders(comparison)
    for line, result in enumerate(results):
        colour, marker = (BLUE, "o") if result.ties_with_best else (VERMILION, "s")
        ax.plot(result.interval, [line, line], color=colour, linewidth=2.5, alpha=0.45)
        ax.plot(result.accuracy, line, marker, color=colour, clip_on=False)
        number_at_right(ax, line, percent(result.accuracy), 44)
    labels = [plain(result.name, 28) for result in results]
    ax.set_yticks(range(len(labels)), labels)
    ax.set(ylim=(len(labels) - 0.5, -0.5), xlabel="accuracy on held-out rows")
    ax.set_xlim(max(ax.get_xlim()[0], 0), min(ax.get_xlim()[1], 1.005))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(_percentage)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")
    heading(ax, "Accuracy", "Lines are 95% intervals.", remark, indent=label_inches(labels))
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
    for k, result in enumerate(sorted(results, key=lambda result: result.kind == "baseline")):
        if (curve := result.curve) is None:
            continue
        colour, marker = (MUTED, "") if result.kind == "baseline" else look(k)[:2]
        dash = {"baseline": ":", "generative": "--"}.get(result.kind, "-")
        ax.fill_between(curve.sizes, curve.low, curve.high, color=colour, alpha=0.08, linewidth=0)
        (line,) = ax.plot(curve.sizes, curve.accuracy, color=colour, marker=marker, linestyle=dash, markersize=5.5)
        entries.append((line, plain(result.name, 28)))
    ax.set(xscale="log", xlabel="training rows", ylabel="accuracy on held-out rows")
    ax.set_ylim(max(ax.get_ylim()[0], 0), min(ax.get_ylim()[1], 1.01))
    wide = ax.get_xlim()[1] > 500 * ax.get_xlim()[0]
    ax.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_formatter(_percentage)
    ax.grid(True)
    dashed = "Dashed models are generative." * any(result.kind == "generative" for result in results)
    heading(ax, "Learning curves", "Bands are 95% intervals.", dashed, remark)
    legend(ax, entries)
