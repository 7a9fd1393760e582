"""``separatrix compare``."""

import contextlib
from typing import Annotated

import typer

from separatrix.cli.cluster import Scheduler, on_cluster
from separatrix.cli.console import show
from separatrix.cli.data import open_data
from separatrix.cli.estimators import Task, TaskFlag
from separatrix.cli.flags import AsJson, with_groups
from separatrix.cli.folding import SCORINGS, FoldCount, Folding, Scoring, Seed, check_scoring
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.target import Target, for_target, target_of
from separatrix.cli.visuals import PlotFile, ReportAsOutput, Visuals, file_name


@with_groups
def compare(
    data: Data,
    target: Target = None,
    task: TaskFlag = Task.classification,
    scoring: Scoring = None,
    folds: FoldCount = 5,
    seed: Seed = 0,
    curves: Annotated[bool, typer.Option(help="Also train on fewer rows, to see which model learns sooner.")] = True,
    as_json: AsJson = False,
    plot: PlotFile = None,
    report: ReportAsOutput = None,
    scheduler: Scheduler = None,
    *,
    folding: Folding,
    reading: Reading,
) -> None:
    """Find which kind of model suits a file: Naive Bayes, logistic regression, or a linear or RBF SVM."""
    check_scoring(scoring, task)
    visuals = Visuals(plot, report, inputs=data)
    with contextlib.ExitStack() as stack:
        stack.enter_context(on_cluster(scheduler))
        stack.enter_context(announcing_compilation())
        file = stack.enter_context(open_data(data, folding.reading(reading), target=target))
        column = target_of(file)

        from separatrix import selection
        from separatrix.views.comparison import comparison_json, comparison_text

        table, cv = folding.deal(file.read(), reading, folds, seed)
        for_target({}, task, file, table)
        with progress_bar("Comparing") as progress:
            comparison = selection.compare(
                table, column, cv=cv, curves=curves, scoring=scoring or SCORINGS[task][0], progress=progress
            )
    if as_json:
        print(comparison_json(comparison))
    else:
        show(comparison_text(comparison))
    if visuals:
        from separatrix.views.figures.comparison import comparison_panels
        from separatrix.views.html.searches import comparison_page

        panels, title = comparison_panels(comparison), f"Predicting {column} in {file_name(file.origin.name)}"
        visuals.write(panels, lambda: comparison_page(comparison, title, panels))
