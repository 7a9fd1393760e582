"""An evaluation, for the terminal and as JSON."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.text import Text

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent

MAX_CONFUSION_CLASSES = 30  # With more, the table gives way to a list of its largest errors.
LISTED_CONFUSIONS = 20


def accuracy_text(scores: Evaluation) -> Text:
    return Text.assemble((percent(scores.accuracy), "bold"), f" ({scores.correct:,} of {counted(scores.rows, 'row')})")


def _by_class(scores: Evaluation) -> Iterator[tuple[Any, int, float, float]]:
    return zip(scores.labels, scores.support, scores.precision, scores.recall, strict=True)


def evaluation_text(scores: Evaluation) -> Text:
    per_class = (
        (name(label), f"{rows:,}", percent(precision), percent(recall))
        for label, rows, precision, recall in _by_class(scores)
    )
    return lines(
        Text.assemble("Accuracy: ", accuracy_text(scores)),
        "",
        grid(("Class", "Rows", "Precision", "Recall"), per_class, "<>>>"),
        "",
        _confusion_table(scores) if len(scores.labels) <= MAX_CONFUSION_CLASSES else _largest_confusions(scores),
    )


def _confusion_table(scores: Evaluation) -> Text:
    rows = (
        [name(label), *(Text(f"{n:,}", "bold" if i == j else "" if n else "dim") for j, n in enumerate(counts))]
        for i, (label, counts) in enumerate(zip(scores.labels, scores.confusion, strict=True))
    )
    table = grid(["", *map(name, scores.labels)], rows, "<" + ">" * len(scores.labels))
    return lines("Confusion table (true class down, predicted class across):", table)


def _largest_confusions(scores: Evaluation) -> Text:
    errors = [(i, j) for i, j in np.argwhere(scores.confusion).tolist() if i != j]
    if not errors:
        return Text("No class was confused with another.")
    largest = sorted(errors, key=lambda cell: -scores.confusion[cell])[:LISTED_CONFUSIONS]
    rows = ((name(scores.labels[i]), name(scores.labels[j]), f"{scores.confusion[i, j]:,}") for i, j in largest)
    return lines("Commonest confusions (--json has the whole table):", grid(("True", "Predicted", "Rows"), rows, "<<>"))


def evaluation_json(scores: Evaluation) -> str:
    keys = "label", "rows", "precision", "recall"
    classes = [dict(zip(keys, values, strict=True)) for values in _by_class(scores)]
    totals = {"accuracy": scores.accuracy, "rows": scores.rows, "correct": scores.correct}
    return to_json(totals | {"classes": classes, "confusion": scores.confusion})


def r2_text(scores: Residuals) -> str:
    return "undefined, as the target does not vary" if math.isnan(scores.r2) else f"{scores.r2:.4f}"


def residuals_text(scores: Residuals) -> Text:
    return lines(
        Text.assemble("RMSE: ", (f"{scores.rmse:.5g}", "bold"), f" ({counted(scores.rows, 'row')})"),
        f"MAE:  {scores.mae:.5g}",
        f"R²:   {r2_text(scores)}",
    )


def residuals_json(scores: Residuals) -> str:
    return to_json({"rmse": scores.rmse, "mae": scores.mae, "r2": scores.r2, "rows": scores.rows})
