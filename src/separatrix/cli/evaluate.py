"""``separatrix evaluate``."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._wording import listed
from separatrix.cli.console import note, show
from separatrix.cli.data import ModelFile, load_model, open_for
from separatrix.cli.estimators import Task, task_of
from separatrix.cli.flags import with_groups
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.visuals import PlotFile, ReportFile, Visuals, file_name

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Evaluation
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.column import Column
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

MAX_UNKNOWN_LABELS = 1000  # The confusion table grows with their square.

Truth = Annotated[
    str | None, typer.Option("--target", "-t", metavar="COL", help="The true labels, if not where training had them.")
]


@with_groups
def evaluate(
    model: ModelFile,
    data: Data,
    target: Truth = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    plot: PlotFile = None,
    report: ReportFile = None,
    *,
    reading: Reading,
) -> None:
    """Score a model on labelled rows: accuracy, precision, recall and a confusion table, or RMSE, MAE and R²."""
    from separatrix.selection.residuals import Residuals
    from separatrix.views.evaluation import evaluation_json, evaluation_text, residuals_json, residuals_text

    visuals = Visuals(plot, report, inputs=[model, data])
    fitted = load_model(model)
    if task_of(fitted) is Task.novelty:
        raise ValueError(f"{model} detects novelty, which has no true labels to be scored on; use predict.")
    with announcing_compilation(), open_for(fitted, data, reading, target) as (fitted, file):
        if target is None and fitted.schema_.target is None:
            raise ValueError(f"{model} was fitted on labels kept apart from its table; name them with --target.")
        truth = file.origin.target if target else None
        scores = score(fitted, file, truth)
        if not isinstance(scores, Residuals):
            _check_labels(scores, fitted, file.origin.name)
        if visuals:
            from separatrix.cli.drawings import evaluation_panels
            from separatrix.views.html.evaluation import evaluation_page

            panels, notes = evaluation_panels(fitted, file, truth, scores)
            title = f"{model.name} on {file_name(file.origin.name)}"
            visuals.write(panels, lambda: evaluation_page(scores, title, panels, notes))
    if isinstance(scores, Residuals):
        as_text, for_programs = residuals_text(scores), residuals_json(scores)
    else:
        as_text, for_programs = evaluation_text(scores), evaluation_json(scores)
    if as_json:
        print(for_programs)
    else:
        show(as_text)


def _check_labels(scores: "Evaluation", model: "TableModel", place: str) -> None:
    import numpy as np

    from separatrix.tables.labels import require_shared_labels

    require_shared_labels(np.array(scores.labels, dtype=object)[scores.support > 0], model.classes_, place)
    if strangers := scores.labels[len(model.classes_) :]:
        note(f"the model was never trained on {listed(strangers)}, so rows with such labels count as wrong.")


def score(model: "TableModel", file: "TableFile", target: str | None = None) -> "Evaluation | Residuals":
    """Evaluate ``model`` on all of ``file``, a batch at a time."""
    measure = _residuals if task_of(model) is Task.regression else _confusions
    with progress_bar("Scoring") as progress:
        truth_of = model.schema_.target_of if target is None else lambda batch: batch.column(target)
        return measure(model, ((batch, truth_of(batch)) for batch in file.batches(progress)))


def _residuals(model: "TableModel", batches: Iterable[tuple["Table", "Column"]]) -> "Residuals":
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.labels import target_numbers

    parts = (Residuals.of(target_numbers(column, batch.origin), model.predict(batch)) for batch, column in batches)
    return sum(parts, Residuals())


def _confusions(model: "TableModel", batches: Iterable[tuple["Table", "Column"]]) -> "Evaluation":
    from separatrix.selection.evaluation import Evaluation
    from separatrix.tables.labels import known_labels, target_values

    scores = Evaluation.empty(model.classes_)
    for batch, column in batches:
        truth = known_labels(target_values(column, batch.origin), model.classes_)
        strangers = set(scores.labels).union(truth.tolist()).difference(model.classes_.tolist())
        if len(strangers) > MAX_UNKNOWN_LABELS:
            raise ValueError(
                f"{batch.where(column=column.name)} has over {MAX_UNKNOWN_LABELS:,} labels that the model never "
                "saw. Name the column of true classes with --target."
            )
        scores += Evaluation.of(truth, model.predict(batch))
    return scores
