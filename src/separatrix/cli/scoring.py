"""Score a model on all of a file, a batch at a time."""

import operator
from typing import TYPE_CHECKING

from separatrix._wording import listed, quoted
from separatrix.cli.cluster import passes_over
from separatrix.cli.console import note
from separatrix.cli.estimators import Task, task_of

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Evaluation, Novelties
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.column import Column
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

MAX_UNKNOWN_LABELS = 1000  # The confusion table grows with their square.
LEAST_GAIN_OVER_GUESSING = 1.2  # As a factor; with two classes, a balanced accuracy of 60%.
LEAST_R2 = 0.05


def score(model: "TableModel", file: "TableFile", target: str | None = None) -> "Evaluation | Residuals":
    """``target`` names the true labels, if they are not where training had them."""
    return (_residuals if task_of(model) is Task.regression else _confusions)(model, file, target)


def novel_rows(model: "TableModel", file: "TableFile") -> "Novelties":
    from separatrix.selection.evaluation import Novelties

    novel = passes_over(file, lambda: "Scoring").total(lambda batch: (model.predict(batch) < 0).sum(), operator.add)
    return Novelties(file.rows, int(novel))


def note_if_guessing(scores: "Evaluation | Residuals", model: "TableModel", file: "TableFile") -> None:
    """A fit can be optimal and still useless. ``scores`` are those of the training rows."""
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.names import gathered_names

    if isinstance(scores, Residuals):
        is_guessing = scores.r2 < LEAST_R2
    else:  # Any guess, even of the commonest class, has recalls that sum to 1.
        is_guessing = scores.recall.sum() < LEAST_GAIN_OVER_GUESSING
    if is_guessing and next(file.batches()).weights is None:  # Scores take no account of weights.
        schema = model.schema_
        columns = listed(gathered_names(schema.needed or schema.names, dict(schema.vectors)), 4) or "Its features"
        note(
            f"the model does little or no better than guessing, even on its training rows. {columns} may tell nothing "
            f"about {quoted(schema.target)}; add other columns, or try another --model or --kernel."
        )


def truth_of(model: "TableModel", batch: "Table", target: str | None) -> "Column":
    return model.schema_.target_of(batch) if target is None else batch.column(target)


def _residuals(model: "TableModel", file: "TableFile", target: str | None) -> "Residuals":
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.labels import target_numbers

    def measure(batch: "Table") -> Residuals:
        return Residuals.of(target_numbers(truth_of(model, batch, target), batch.origin), model.predict(batch))

    whole: Residuals = passes_over(file, lambda: "Scoring").total(measure, operator.add)
    return whole


def _confusions(model: "TableModel", file: "TableFile", target: str | None) -> "Evaluation":
    from separatrix.selection.evaluation import Evaluation
    from separatrix.tables.labels import known_labels, target_values

    place = file.origin.where(column=target or file.origin.target)

    def require_few_strangers(labels: set[object]) -> None:
        if len(labels.difference(model.classes_.tolist())) > MAX_UNKNOWN_LABELS:
            raise ValueError(
                f"{place} has over {MAX_UNKNOWN_LABELS:,} labels that the model never saw. "
                "Name the column of true classes with --target."
            )

    def measure(batch: "Table") -> Evaluation:
        truth = known_labels(target_values(truth_of(model, batch, target), batch.origin), model.classes_)
        require_few_strangers(set(truth.tolist()))
        return Evaluation.of(truth, model.predict(batch))

    def add(earlier: Evaluation, later: Evaluation) -> Evaluation:
        require_few_strangers({*earlier.labels, *later.labels})
        return earlier + later

    whole: Evaluation = passes_over(file, lambda: "Scoring").total(measure, add)
    return Evaluation.empty(model.classes_) + whole
