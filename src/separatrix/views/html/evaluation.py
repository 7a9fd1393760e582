"""An evaluation as a report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.views.evaluation import r2_text
from separatrix.views.html.page import Grid, Page, Section
from separatrix.views.text import named, percent

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel

TERMS = (
    "Precision is the share of the rows predicted as a class that belong to it. Recall is the share of a class's rows "
    "that are found."
)


def evaluation_page(
    scores: Evaluation | Residuals, title: str, panels: Sequence["Panel"], notes: Sequence[str]
) -> Page:
    if isinstance(scores, Residuals):
        answer = [
            f"The predictions are off by {scores.mae:.4g} on average, over {counted(scores.rows, 'row')}.",
            f"The root mean squared error is {scores.rmse:.4g}, against {scores.baseline:.4g} for always guessing the "
            f"mean. R² is {r2_text(scores)}.",
        ]
        return Page(title, Section(text=answer), [Section(panels=panels)])
    answer = [
        f"The model labels {percent(scores.accuracy)} of the rows correctly: {scores.correct:,} of {scores.rows:,}.",
        f"Always guessing the commonest class would get {percent(scores.baseline)}. {_commonest_error(scores)}",
    ]
    rows = [
        (label, f"{count:,}", percent(precision), percent(recall))
        for label, count, precision, recall in zip(
            scores.labels, scores.support, scores.precision, scores.recall, strict=True
        )
    ]
    by_class = Section("By class", [TERMS], grid=Grid(("Class", "Rows", "Precision", "Recall"), rows, "<>>>"))
    return Page(title, Section(text=answer), [Section("Right and wrong", notes, panels), by_class])


def _commonest_error(scores: Evaluation) -> str:
    errors = scores.confusion - np.diag(scores.confusion.diagonal())
    if not errors.any():
        return "No class is confused with another."
    i, j = divmod(int(errors.argmax()), len(errors))
    true, predicted = (named(scores.labels[k]) for k in (i, j))
    return f"The commonest mistake is to take {true} for {predicted}, in {counted(errors[i, j], 'row')}."
