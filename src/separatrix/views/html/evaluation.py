"""An evaluation as a report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.views.evaluation import (
    CLASS_HEADING,
    THRESHOLD_HEADING,
    class_rows,
    cost_text,
    r2_text,
    ranking_text,
    threshold_rows,
)
from separatrix.views.html.page import Grid, Page, Section
from separatrix.views.text import named, percent

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel

TERMS = (
    "Precision is the share of the rows predicted as a class that belong to it. Recall is the share of a class's rows "
    "that are found. F1 is their harmonic mean."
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
        return Page(title, Section(text=answer), [Section(text=notes, panels=panels)])
    answer = [
        f"The model labels {percent(scores.accuracy)} of the rows correctly: {scores.correct:,} of {scores.rows:,}.",
        f"Always guessing the commonest class would get {percent(scores.baseline)}. {_commonest_error(scores)}",
        ranking_text(scores),
        *([] if scores.costs is None else [f"Its mistakes cost {cost_text(scores)}"]),
    ]
    sections = [
        Section("Right and wrong", notes, panels),
        Section("By class", [TERMS], grid=Grid(CLASS_HEADING, class_rows(scores), "<>>>>")),
    ]
    what, rows = threshold_rows(scores)
    if rows:
        marked = next((at for at, row in enumerate(rows) if row[0].startswith("*")), None)
        sections.append(Section("By threshold", [what], grid=Grid(THRESHOLD_HEADING, rows, ">>>>>", marked)))
    return Page(title, Section(text=answer), sections)


def _commonest_error(scores: Evaluation) -> str:
    errors = scores.confusion - np.diag(scores.confusion.diagonal())
    if not errors.any():
        return "No class is confused with another."
    i, j = divmod(int(errors.argmax()), len(errors))
    true, predicted = (named(scores.labels[k]) for k in (i, j))
    return f"The commonest mistake is to take {true} for {predicted}, in {counted(errors[i, j], 'row')}."
