"""``separatrix explain``."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._wording import counted
from separatrix.cli.console import show
from separatrix.cli.data import ModelFile, load_model, open_for
from separatrix.cli.flags import with_groups
from separatrix.cli.progress import announcing_compilation
from separatrix.cli.reading import Data, Reading
from separatrix.cli.visuals import PlotFile, ReportFile, Visuals, file_name

if TYPE_CHECKING:
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

LISTED_TERMS = 20
LISTED_PULLS = 5


@with_groups
def explain(
    model: ModelFile,
    data: Data,
    row: Annotated[int, typer.Option(metavar="N", min=1, help="Counted from 1, not counting the header.")] = 1,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="List N columns or words (default 20), or training rows (default 5)."),
    ] = None,
    plot: PlotFile = None,
    report: ReportFile = None,
    *,
    reading: Reading,
) -> None:
    """Show why one row gets its prediction."""
    from separatrix.naive_bayes.explanation import Explanation as BayesExplanation
    from separatrix.views.explanation import naive_bayes_text, svm_text

    visuals = Visuals(plot, report, inputs=[model, data])
    fitted = load_model(model)
    if not hasattr(fitted, "explain"):
        raise ValueError(f"{model} holds a {type(fitted.estimator_).__name__}, which has no explanation; use predict.")
    with announcing_compilation(), open_for(fitted, data, reading) as (fitted, file):
        (explanation,) = fitted.explain(_row_of(file, row), top=top or LISTED_PULLS)
    if visuals:
        from separatrix.views.figures.panels import explanation_panels
        from separatrix.views.html.explanation import explanation_page

        subject, panels = f"Row {row:,} of {file_name(file.origin.name)}", explanation_panels(explanation, top)
        visuals.write(panels, lambda: explanation_page(explanation, subject, top or LISTED_TERMS, panels))
    view = naive_bayes_text if isinstance(explanation, BayesExplanation) else svm_text
    show(view(explanation, f"Row {row:,} of {file.origin.name}", top or LISTED_TERMS))


def _row_of(file: "TableFile", row: int) -> "Table":
    for batch in file.batches() if row <= file.rows else ():
        position = row - 1 - batch.origin.first_row
        if position < len(batch):
            table: Table = batch[position : position + 1]
            table.origin = replace(table.origin, first_row=row - 1)
            return table
    raise ValueError(f"{file.origin.name} has {counted(file.rows, 'row')}, so no row {row}; use 1 to {file.rows}.")
