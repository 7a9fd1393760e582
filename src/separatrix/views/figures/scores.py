"""How well a model does on labelled rows: confusions, curves, costs, or predictions against the truth."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from separatrix._types import Floats
from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.heat import SHADES, cell_size, ink_on, is_turned, name_cells
from separatrix.views.figures.labels import (
    LISTED_CLASSES,
    Entry,
    axis_titles,
    fitted,
    heading,
    legend,
    legend_names,
    mark,
)
from separatrix.views.figures.measures import headroom, inches, room
from separatrix.views.figures.ticks import percent_ticks, round_ticks
from separatrix.views.palette import BLUE, GREEN, INK, MUTED, RULE, VERMILION, look
from separatrix.views.text import named, percent, quantity

if TYPE_CHECKING:
    from separatrix.selection.ranking import Calibration, PrecisionRecall, Roc
    from separatrix.selection.residuals import Residuals

MAX_NAMED = 30  # With more classes, the matrix shows those with the most errors.
NAME_SHARE = 0.31  # Of the matrix's panel, which its names may take.


def confusion_panel(scores: Evaluation) -> Panel:
    names = min(max(inches(str(label)) for label in scores.labels), NAME_SHARE * 5.8)
    side = 4.9 + 0.13 * max(min(len(scores.labels), MAX_NAMED) - 8, 0) + max(names - 1, 0)
    return Panel(functools.partial(draw_confusion, scores), "Confusion matrix", side, side + 0.4)


def draw_confusion(scores: Evaluation, ax: Axes) -> None:
    errors = scores.confusion.sum(axis=0) + scores.support - 2 * scores.confusion.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:MAX_NAMED])
    counts = scores.confusion[np.ix_(shown, shown)]
    labels = fitted((scores.labels[k] for k in shown), NAME_SHARE * min(room(ax), headroom(ax), 5.8))
    shares = counts / np.maximum(scores.support[shown], 1)[:, np.newaxis]
    # The root keeps rare confusions visible beside a full diagonal.
    ax.pcolormesh(shares**0.5, cmap=SHADES, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    longest = max(map(inches, labels))
    cell = min(room(ax) - longest - 0.65, headroom(ax) - 1.4) / len(shown)
    if is_turned(labels, cell):
        cell = min(cell, (headroom(ax) - longest - 1.3) / len(shown))
    size = cell_size([f"{counts.max():,}"], cell, min(12, 50 * cell))
    for (i, j), count in np.ndenumerate(counts):
        if size >= 4.5 and (count or len(shown) <= 8):
            colour = ink_on(shares.item(i, j) ** 0.5) if count else MUTED
            ax.text(j + 0.5, i + 0.5, f"{count:,}", ha="center", va="center", fontsize=size, color=colour)
    name_cells(ax, labels, labels, cell)
    ax.set(xlabel="predicted class", ylabel="true class", ylim=(len(shown), 0), aspect="equal")
    part = f"The {len(shown)} most confused of {len(scores.labels):,} classes." * (len(shown) < len(scores.labels))
    right = f"{percent(scores.accuracy)} of {counted(scores.rows, 'row')} are right."
    heading(ax, "Confusion matrix", right, "Shade is the share of the true class.", part, spare=0.4)


def roc_panel(curves: Sequence["Roc"]) -> Panel:
    if not curves:
        raise ValueError("An ROC curve needs rows both in and outside a class; give rows of at least two classes.")
    height = 5.3 + 0.1 * min(len(curves), LISTED_CLASSES)
    return Panel(functools.partial(draw_roc, curves), "ROC curves", 4.9, height)


def draw_roc(curves: Sequence["Roc"], ax: Axes) -> None:
    crowded = len(curves) > LISTED_CLASSES
    listed = sorted(curves, key=lambda curve: curve.area)[:6] if crowded else curves
    entries: list[Entry] = []
    for curve in curves:
        if curve not in listed:
            ax.plot(curve.false_positives, curve.true_positives, color=RULE, linewidth=1, zorder=1)
    names = legend_names(ax, [named(curve.label) for curve in listed], spare=inches(": 0.000"))
    for place, curve in enumerate(listed):
        colour, marker, dash = look(place if crowded else curve.index)
        corner = [int((curve.true_positives - curve.false_positives).argmax())]
        style: dict[str, Any] = {
            "color": colour,
            "linestyle": dash if len(curves) > 1 else "-",
            "marker": marker,
            "linewidth": 1.8,
        }
        (line,) = ax.plot(curve.false_positives, curve.true_positives, markevery=corner, **style)
        entries.append((line, f"{names[place]}: {curve.area:.3f}"))
    _unit_square(ax, "false positive rate", "true positive rate")
    weakest = f"The {len(listed)} weakest of {len(curves):,} classes are named." * crowded
    against = "Each class against the rest, with the area under its curve."
    heading(ax, "ROC curve" + "s" * (len(curves) > 1), against, weakest, spare=0.15 + 0.04 * len(entries))
    legend(ax, [*entries, (mark(linestyle=":", color=MUTED), "chance: 0.5")])


def precision_recall_panel(curve: "PrecisionRecall", scores: Evaluation) -> Panel:
    return Panel(functools.partial(draw_precision_recall, curve, scores), "Precision against recall", 4.9, 5.4)


def draw_precision_recall(curve: "PrecisionRecall", scores: Evaluation, ax: Axes) -> None:
    assert scores.ranking is not None
    k = scores.labels.index(curve.label)
    ax.plot(curve.recall, curve.precision, color=BLUE, linewidth=1.8, drawstyle="steps-post")
    (own,) = ax.plot(scores.recall[k], scores.precision[k], "s", color=VERMILION, clip_on=False)
    _unit_square(ax, "recall", "precision", chance=(curve.share, curve.share))
    heading(
        ax,
        "Precision and recall",
        f"Of {named(curve.label)}. Average precision is {scores.ranking.average_precision:.3f}.",
    )
    legend(ax, [(own, "as predicted"), (mark(linestyle=":", color=MUTED), f"chance: {percent(curve.share)}")])


def threshold_panel(scores: Evaluation) -> Panel:
    return Panel(functools.partial(draw_thresholds, scores), "Cost, precision and recall by threshold", 4.9, 5.4)


def draw_thresholds(scores: Evaluation, ax: Axes) -> None:
    assert scores.ranking is not None
    assert scores.ranking.positive is not None
    points, label = scores.ranking.thresholds, named(scores.labels[scores.ranking.positive])
    levels, unit = [each.threshold for each in points], max(each.cost for each in points) or 1.0
    curves = {
        "precision": ([each.precision for each in points], BLUE, "o"),
        "recall": ([each.recall for each in points], GREEN, "^"),
        "cost": ([each.cost / unit for each in points], VERMILION, "s"),
    }
    entries: list[Entry] = [
        (ax.plot(levels, values, color=colour, marker=marker, markersize=4)[0], word)
        for word, (values, colour, marker) in curves.items()
    ]
    entries += [(ax.axvline(each.threshold, color=INK, linestyle=":"), "chosen") for each in points if each.chosen]
    ax.set(xlim=(0, 1), ylim=(-0.025, 1.025))
    axis_titles(ax, f"threshold on the probability of {label}")
    costs = ax.secondary_yaxis("right", (lambda at: np.asarray(at) * unit, lambda at: np.asarray(at) / unit))
    costs.set_ylabel("cost a row")
    round_ticks(costs.yaxis, 6)
    for axis in (ax.xaxis, ax.yaxis):
        percent_ticks(axis)
    ax.grid(True)
    heading(ax, "Cost by threshold", f"The model's mistakes cost {quantity(scores.cost)} a row.", spare=0.5)
    legend(ax, entries)


def calibration_panel(curve: "Calibration") -> Panel:
    return Panel(functools.partial(draw_calibration, curve), "Calibration", 4.9, 5.4)


def draw_calibration(curve: "Calibration", ax: Axes) -> None:
    ax.vlines(curve.claimed, curve.low, curve.high, color=BLUE, alpha=0.35, linewidth=2)
    ax.plot(curve.claimed, curve.observed, color=BLUE, linewidth=1.2)
    ax.scatter(curve.claimed, curve.observed, 18 + 130 * (curve.rows / curve.rows.max()), BLUE, zorder=3, clip_on=False)
    if curve.label is None:
        _unit_square(ax, "probability given to the predicted class", "share predicted rightly")
    else:
        label = named(curve.label)
        _unit_square(ax, f"probability given to {label}", f"share that are {label}")
    off = f"Probabilities are off by {100 * curve.error:.1f} points on average."
    heading(ax, "Calibration", off, "Larger dots hold more rows.")
    interval = mark(marker="|", markersize=11, markeredgewidth=2, color=BLUE, alpha=0.35)
    legend(ax, [(interval, "95% interval"), (mark(linestyle=":", color=MUTED), "perfect")])


def predictions_panel(actual: Floats, predicted: Floats, scores: "Residuals", target: str) -> Panel:
    draw = functools.partial(draw_predictions, actual, predicted, scores, target)
    return Panel(draw, "Predicted against true values", 5.2, 5.7)


def draw_predictions(actual: Floats, predicted: Floats, scores: "Residuals", target: str, ax: Axes) -> None:
    ax.scatter(actual, predicted, float(np.clip(3000 / len(actual), 6, 30)), BLUE, alpha=0.6, linewidths=0)
    ends = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(ends, ends, color=MUTED, linestyle=":", linewidth=1.2)
    ax.set(xlim=ends, ylim=ends, aspect="equal")
    for axis in (ax.xaxis, ax.yaxis):
        round_ticks(axis, 5)
    axis_titles(ax, f"true {target}", f"predicted {target}")
    ax.grid(True)
    part = f"{len(actual):,} of {scores.rows:,} rows shown." * (len(actual) < scores.rows)
    heading(ax, "Predicted against true", f"RMSE {quantity(scores.rmse)}, MAE {quantity(scores.mae)}.", part)
    legend(ax, [(mark(linestyle=":", color=MUTED), "perfect")])


def _unit_square(ax: Axes, across: str, up: str, chance: tuple[float, float] = (0, 1)) -> None:
    ax.plot([0, 1], chance, color=MUTED, linestyle=":", linewidth=1.2, zorder=1)
    ax.set(xlim=(-0.025, 1.025), ylim=(-0.025, 1.025), aspect="equal")
    for axis in (ax.xaxis, ax.yaxis):
        percent_ticks(axis)
    axis_titles(ax, across, up)
    ax.grid(True)
