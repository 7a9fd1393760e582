"""An evaluation as a report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.views.evaluation import (
    CLASS_HEADING,
    CONFUSION_HEADING,
    THRESHOLD_HEADING,
    class_rows,
    confusion_rows,
    cost_text,
    r2_text,
    ranking_text,
    threshold_rows,
)
from separatrix.views.html.page import Grid, Page, Section
from separatrix.views.text import named, percent, quantity

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel

MAX_TABLED_CLASSES = 12
TERMS = (
    "Precision is the share of the rows predicted as a class that belong to it. Recall is the share of a class's rows "
    "that are found. F1 is their harmonic mean."
)


def evaluation_page(
    scores: Evaluation | Residuals, title: str, panels: Sequence["Panel"], notes: Sequence[str]
) -> Page:
    if isinstance(scores, Residuals):
        answer = [
            f"The predictions are off by {quantity(scores.mae)} on average, over {counted(scores.rows, 'row')}.",
            f"The root mean squared error is {quantity(scores.rmse)}, against {quantity(scores.baseline)} for always "
            f"guessing the mean. R² is {r2_text(scores)}.",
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
        *_confusions(scores),
    ]
    what, rows = threshold_rows(scores)
    if rows:
        marked = next((at for at, row in enumerate(rows) if row[0].startswith("*")), None)
        sections.append(Section("By threshold", [what], grid=Grid(THRESHOLD_HEADING, rows, ">>>>>", marked)))
    return Page(title, Section(text=answer), sections)


def _confusions(scores: Evaluation) -> list[Section]:
    if len(scores.labels) > MAX_TABLED_CLASSES:
        listed = confusion_rows(scores)
        return [Section("The commonest mistakes", grid=Grid(CONFUSION_HEADING, listed, "<<>"))] if listed else []
    rows = [[label, *(f"{n:,}" for n in counts)] for label, counts in zip(scores.labels, scores.confusion, strict=True)]
    grid = Grid(["True class", *scores.labels], rows, "<" + ">" * len(rows))
    return [Section("Confusion table", ["Each column counts the rows that were predicted as that class."], grid=grid)]


def _commonest_error(scores: Evaluation) -> str:
    errors = scores.confusion - np.diag(scores.confusion.diagonal())
    if not errors.any():
        return "No class is confused with another."
    i, j = divmod(int(errors.argmax()), len(errors))
    true, predicted = (named(scores.labels[k]) for k in (i, j))
    return f"The commonest mistake is to take {true} for {predicted}, in {counted(errors[i, j], 'row')}."
