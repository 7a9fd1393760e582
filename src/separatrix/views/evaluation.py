"""An evaluation, for the terminal and as JSON."""

import json
import math

import numpy as np
from rich.text import Text

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent

MAX_CONFUSION_CLASSES = 30  # With more, the table gives way to a list of its largest errors.
LISTED_CONFUSIONS = 20


def accuracy_text(scores: Evaluation) -> Text:
    return Text.assemble((percent(scores.accuracy), "bold"), f" ({scores.correct:,} of {counted(scores.rows, 'row')})")


def evaluation_text(scores: Evaluation) -> Text:
    per_class = (
        (name(label), f"{rows:,}", percent(precision), percent(recall))
        for label, rows, precision, recall in zip(
            scores.labels, scores.support, scores.precision, scores.recall, strict=True
        )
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
    """Strict JSON in ASCII; an undefined precision or recall is null."""
    classes = [
        {"label": label, "rows": int(rows), "precision": _defined(precision), "recall": _defined(recall)}
        for label, rows, precision, recall in zip(
            scores.labels, scores.support, scores.precision, scores.recall, strict=True
        )
    ]
    totals = {"accuracy": _defined(scores.accuracy), "rows": scores.rows, "correct": scores.correct}
    return json.dumps({**totals, "classes": classes, "confusion": scores.confusion.tolist()}, default=str)


def r2_text(scores: Residuals) -> str:
    return "undefined, as the target does not vary" if math.isnan(scores.r2) else f"{scores.r2:.4f}"


def residuals_text(scores: Residuals) -> Text:
    return lines(
        Text.assemble("RMSE: ", (f"{scores.rmse:.5g}", "bold"), f" ({counted(scores.rows, 'row')})"),
        f"MAE:  {scores.mae:.5g}",
        f"R²:   {r2_text(scores)}",
    )


def residuals_json(scores: Residuals) -> str:
    measures = {"rmse": scores.rmse, "mae": scores.mae, "r2": scores.r2}
    return json.dumps({key: _defined(value) for key, value in measures.items()} | {"rows": scores.rows})


def _defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
