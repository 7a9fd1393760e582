"""``separatrix explain``."""

from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._wording import counted
from separatrix.cli.advice import on_training_rows
from separatrix.cli.console import note, show
from separatrix.cli.data import ModelFile, load_model, open_for
from separatrix.cli.estimators import Task, task_of
from separatrix.cli.flags import AsJson, with_groups
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.scoring import sampled, truth_of
from separatrix.cli.visuals import PlotFile, ReportFile, Visuals, file_name

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

LISTED_TERMS = 20
LISTED_PULLS = 5
BARS_ON_A_PAGE = 30  # In a report's figure, which must fit a printed page. Its table lists them all.
MEMORISED = "a column may rank high only because the model memorised it. Other labelled rows give a truer ranking."
FEWEST_TO_SHUFFLE = 4  # A shorter file holds rows to be explained, and not a sample.


@with_groups
def explain(
    context: typer.Context,
    model: ModelFile,
    data: Data,
    row: Annotated[
        int,
        typer.Option(metavar="N", min=1, show_default=False, help="Explain this row, counted from 1 below the header."),
    ] = 1,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="List N columns or words (default 20), or training rows (default 5)."),
    ] = None,
    as_json: AsJson = False,
    plot: PlotFile = None,
    report: ReportFile = None,
    *,
    reading: Reading,
) -> None:
    """Show which columns a model leans on or, with --row, why one row gets its prediction."""
    visuals = Visuals(plot, report, inputs=[model, *data])
    source = context.get_parameter_source("row")
    has_row = source is not None and source.name != "DEFAULT"
    with announcing_compilation(), open_for(load_model(model), data, reading, needs_labels=False) as (fitted, file):
        if not has_row and file.rows >= FEWEST_TO_SHUFFLE:
            return _explain_model(fitted, file, f"{model.name} on {file_name(file.origin.name)}", top, visuals, as_json)
        if not hasattr(fitted, "explain"):
            raise ValueError(f"{model} holds a {type(fitted.estimator_).__name__}, which cannot explain one row.")
        if not has_row and file.rows > 1:
            note(f"{file.origin.name} has too few rows to rank the columns by, so this is its first row; see --row.")
        return _explain_row(fitted, file, row, top, visuals, as_json)


def _explain_model(
    model: "TableModel", file: "TableFile", title: str, top: int | None, visuals: Visuals, as_json: bool
) -> None:
    from separatrix.selection.importance import importance, rows_wanted
    from separatrix.tables.fingerprint import combined, fingerprint_of
    from separatrix.tables.labels import require_shared_labels
    from separatrix.tables.reader import stacked
    from separatrix.views.importance import importance_json, importance_text

    share, truth, top = rows_wanted(model) / file.rows, None, top or LISTED_TERMS
    with progress_bar("Sampling") as progress:
        parts = [(each[sampled(each, share)], fingerprint_of(each, model.schema_)) for each in file.batches(progress)]
    rows, fingerprint = stacked([part for part, _ in parts], file.origin), reduce(combined, (mark for _, mark in parts))
    target, task = file.origin.target, task_of(model)
    if (
        task is not Task.novelty
        and target is not None
        and (known := ~rows.column(target).missing).sum() >= FEWEST_TO_SHUFFLE
    ):
        truth = truth_of(model, rows := rows[known], target)
        if task is Task.classification:
            require_shared_labels(truth, model.classes_, file.origin.name)
    with progress_bar("Shuffling") as progress:
        found = importance(model, model.schema_.match(rows), truth, progress, top)
    if as_json:
        print(importance_json(found))
    else:
        show(importance_text(found, top))
    for remark in on_training_rows(fingerprint, model, file.origin.name, MEMORISED):
        note(remark)
    if visuals:
        from separatrix.views.figures.importance import importance_panel
        from separatrix.views.html.explanation import importance_page

        paged = [importance_panel(found, min(top, BARS_ON_A_PAGE))]
        visuals.write([importance_panel(found, top)], lambda: importance_page(found, title, top, paged))


def _explain_row(
    model: "TableModel", file: "TableFile", row: int, top: int | None, visuals: Visuals, as_json: bool
) -> None:
    from separatrix.models.costs import CostExplanation
    from separatrix.models.explanation import with_moves
    from separatrix.naive_bayes.explanation import Explanation as BayesExplanation
    from separatrix.views.explanation import WITHOUT_COSTS, costs_text, explanation_json, naive_bayes_text, svm_text

    (found,), terms = model.explain(cells := _row_of(file, row), top=top or LISTED_PULLS), top or LISTED_TERMS
    costs = found if isinstance(found, CostExplanation) else None
    explanation = with_moves(model, found if costs is None else costs.reasons, cells)
    if visuals:
        from separatrix.views.figures.panels import explanation_panels
        from separatrix.views.html.explanation import explanation_page

        subject, panels = f"Row {row:,} of {file_name(file.origin.name)}", explanation_panels(explanation, top)
        paged = explanation_panels(explanation, top, BARS_ON_A_PAGE)
        visuals.write(panels, lambda: explanation_page(explanation, subject, terms, paged, costs))
    if as_json:
        print(explanation_json(explanation, costs, row, terms))
        return
    title = f"Row {row:,} of {file.origin.name}"
    if costs is not None:
        show(costs_text(costs, title))
    view = naive_bayes_text if isinstance(explanation, BayesExplanation) else svm_text
    show(view(explanation, title if costs is None else WITHOUT_COSTS, terms))


def _row_of(file: "TableFile", row: int) -> "Table":
    for batch in file.batches() if row <= file.rows else ():
        position = row - 1 - batch.origin.first_row
        if position < len(batch):
            table: Table = batch[position : position + 1]
            table.origin = replace(table.origin, first_row=row - 1)
            return table
    raise ValueError(f"{file.origin.name} has {counted(file.rows, 'row')}, so no row {row}; use 1 to {file.rows}.")
