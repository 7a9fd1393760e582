"""An evaluation, for the terminal and as JSON."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.text import Text

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import named, percent, quantity

MAX_CONFUSION_CLASSES = 30  # With more, the table gives way to a list of its largest errors.
LISTED_CONFUSIONS = 20
CLASS_HEADING = "Class", "Rows", "Precision", "Recall", "F1"
CONFUSION_HEADING = "True", "Predicted", "Rows"
THRESHOLD_HEADING = "Threshold", "Rows", "Precision", "Recall", "Cost a row"


def accuracy_text(scores: Evaluation) -> Text:
    return Text.assemble((percent(scores.accuracy), "bold"), f" ({scores.correct:,} of {counted(scores.rows, 'row')})")


def _by_class(scores: Evaluation) -> Iterator[tuple[Any, int, float, float, float]]:
    return zip(scores.labels, scores.support, scores.precision, scores.recall, scores.f1, strict=True)


def class_rows(scores: Evaluation) -> list[tuple[Any, ...]]:
    """The cells under ``CLASS_HEADING``."""
    return [
        (label, f"{rows:,}", percent(precision), percent(recall), _ratio(f1))
        for label, rows, precision, recall, f1 in _by_class(scores)
    ]


def _ratio(score: float) -> str:
    return "-" if math.isnan(score) else f"{score:.3f}"


def ranking_text(scores: Evaluation) -> str:
    """The scores that a large class does not sway."""
    parts, ranking = [f"Macro F1 {_ratio(scores.f1_macro)}"], scores.ranking
    if ranking is not None and not math.isnan(ranking.roc_auc):
        parts.append(f"ROC AUC {ranking.roc_auc:.3f}")
        if ranking.positive is not None:
            parts.append(
                f"average precision {ranking.average_precision:.3f} for {named(scores.labels[ranking.positive])}"
            )
        if ranking.rows < scores.rows:
            parts[-1] += f" (on a sample of {ranking.rows:,} rows)"
    return ", ".join(parts) + "."


def cost_text(scores: Evaluation) -> str:
    cost, baseline = quantity(scores.cost), quantity(scores.baseline_cost)
    return f"{cost} a row, against {baseline} for always guessing the cheapest label."


def threshold_rows(scores: Evaluation) -> tuple[str, list[tuple[str, ...]]]:
    """What the table under ``THRESHOLD_HEADING`` shows, and its cells. It has none without costs and two classes."""
    ranking = scores.ranking
    if ranking is None or ranking.positive is None:
        return "", []
    title = (
        f"Predicting {named(scores.labels[ranking.positive])} above each probability (* is what the costs call for):"
    )
    return title, [
        (
            "*" * each.chosen + percent(each.threshold),
            f"{each.rows:,}",
            percent(each.precision),
            percent(each.recall),
            quantity(each.cost, padded=True),
        )
        for each in ranking.thresholds
    ]


def thresholds_text(scores: Evaluation) -> list[Text | str]:
    title, rows = threshold_rows(scores)
    marked = ([Text(cell, "bold" * row[0].startswith("*")) for cell in row] for row in rows)
    return ["", title, grid(THRESHOLD_HEADING, marked, ">>>>>")] if rows else []


def evaluation_text(scores: Evaluation) -> Text:
    return lines(
        Text.assemble("Accuracy: ", accuracy_text(scores)),
        ranking_text(scores),
        *([] if scores.costs is None else [f"Cost: {cost_text(scores)}"]),
        "",
        grid(CLASS_HEADING, ([name(label), *cells] for label, *cells in class_rows(scores)), "<>>>>"),
        "",
        _confusion_table(scores) if len(scores.labels) <= MAX_CONFUSION_CLASSES else _largest_confusions(scores),
        *thresholds_text(scores),
    )


def _confusion_table(scores: Evaluation) -> Text:
    rows = (
        [name(label), *(Text(f"{n:,}", "bold" if i == j else "" if n else "dim") for j, n in enumerate(counts))]
        for i, (label, counts) in enumerate(zip(scores.labels, scores.confusion, strict=True))
    )
    table = grid(["", *map(name, scores.labels)], rows, "<" + ">" * len(scores.labels))
    return lines("Confusion table (true class down, predicted class across):", table)


def confusion_rows(scores: Evaluation) -> list[tuple[Any, Any, str]]:
    """The cells under ``CONFUSION_HEADING``, the commonest mistake first."""
    errors = [(i, j) for i, j in np.argwhere(scores.confusion).tolist() if i != j]
    largest = sorted(errors, key=lambda cell: -scores.confusion[cell])[:LISTED_CONFUSIONS]
    return [(scores.labels[i], scores.labels[j], f"{scores.confusion[i, j]:,}") for i, j in largest]


def _largest_confusions(scores: Evaluation) -> Text:
    if not (rows := [(name(true), name(predicted), count) for true, predicted, count in confusion_rows(scores)]):
        return Text("No class was confused with another.")
    return lines("Commonest confusions (--json has the whole table):", grid(CONFUSION_HEADING, rows, "<<>"))


def scores_document(scores: Evaluation | Residuals) -> dict[str, Any]:
    """What ``evaluate --json`` prints."""
    if isinstance(scores, Residuals):
        return {"rmse": scores.rmse, "mae": scores.mae, "r2": scores.r2, "rows": scores.rows}
    keys, ranking = ("label", "rows", "precision", "recall", "f1"), scores.ranking
    document: dict[str, Any] = {"accuracy": scores.accuracy, "rows": scores.rows, "correct": scores.correct}
    document |= {"f1_macro": scores.f1_macro, "roc_auc": None if ranking is None else ranking.roc_auc}
    if ranking is not None and ranking.positive is not None:
        document |= {"average_precision": ranking.average_precision, "positive": scores.labels[ranking.positive]}
    if scores.costs is not None:
        thresholds = [dataclasses.asdict(each) for each in (ranking.thresholds if ranking else ())]
        document |= {"cost": scores.cost, "thresholds": thresholds}
    classes = [dict(zip(keys, values, strict=True)) for values in _by_class(scores)]
    return document | {"classes": classes, "confusion": scores.confusion}


def r2_text(scores: Residuals) -> str:
    return "undefined, as the target does not vary" if math.isnan(scores.r2) else f"{scores.r2:.4f}"


def residuals_text(scores: Residuals) -> Text:
    rmse, mae = (quantity(error, 5, grouped=False) for error in (scores.rmse, scores.mae))  # Scripts read these lines.
    return lines(
        Text.assemble("RMSE: ", (rmse, "bold"), f" ({counted(scores.rows, 'row')})"),
        f"MAE:  {mae}",
        f"R²:   {r2_text(scores)}",
    )
