"""``separatrix fit``."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix._batches import InPasses
from separatrix.cli.cluster import Scheduler, on_cluster, passes_over
from separatrix.cli.console import note, show
from separatrix.cli.data import open_data
from separatrix.cli.device import check_device
from separatrix.cli.estimators import Model, ModelFlag, NbFlags, SvmFlags, Task, TaskFlag, parameters_for, svm_class
from separatrix.cli.flags import with_groups
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.scoring import note_if_guessing, novel_rows, score
from separatrix.cli.solving import watched_solver
from separatrix.cli.target import Target, for_target, require_two_classes, target_of, with_named_columns
from separatrix.cli.visuals import PlotColumns, PlotFile, Visuals, typed_columns

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.tables.reader import TableFile


@with_groups
def fit(
    data: Data,
    target: Target = None,
    model: ModelFlag = Model.svm,
    task: TaskFlag = Task.classification,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")] = None,
    plot: PlotFile = None,
    plot_columns: PlotColumns = None,
    scheduler: Scheduler = None,
    *,
    svm: SvmFlags,
    nb: NbFlags,
    reading: Reading,
) -> None:
    """Train a model on a file, and report how it read each column and how well it fits."""
    parameters = parameters_for(model, svm, nb, task)
    check_device(svm.device, scheduler)
    if task is Task.novelty and target is not None:
        raise ValueError("--task novelty learns without a --target; to leave that column out, use --ignore.")
    if task is Task.novelty and plot:
        raise ValueError("--plot draws classes or predicted numbers, and --task novelty has neither; leave it out.")
    visuals = Visuals(plot, inputs=[data], output=output)
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as saving:
        stream = saving.enter_context(output_file(output, [data])) if output else None
        stack.enter_context(on_cluster(scheduler))
        stack.enter_context(announcing_compilation())
        file = stack.enter_context(open_data(data, reading, target=target))
        features = [name for name in file.names if name != file.origin.target]
        columns = typed_columns(plot_columns, features, is_drawn=bool(plot))

        from separatrix.formats.model_file import write_model
        from separatrix.views.fit_report import Scores, fit_report

        if model is Model.svm:
            with _drawing_witness(visuals, file, columns):
                fitted = _fit_svm(file, task, parameters)
        else:
            fitted = _fit_naive_bayes(file, target_of(file), parameters)
        scores: Scores
        if task is Task.novelty:
            scores = novel_rows(fitted, file)
        else:
            scores = score(fitted, file)
            note_if_guessing(scores, fitted, file)
        report = fit_report(fitted, file.origin, file.summary(), scores, output)
        if stream:
            write_model(fitted, stream)
        saving.close()  # A figure that fails must not cost the model.
        show(report)
        if plot:
            from separatrix.cli.drawings import fit_panels

            visuals.write(fit_panels(fitted, file, scores, columns))


@contextlib.contextmanager
def _drawing_witness(visuals: Visuals, file: "TableFile", columns: list[str] | None) -> Iterator[None]:
    """A hard margin that does not exist is an error, but one with a picture."""
    from separatrix.planes.plane import NoPlaneError
    from separatrix.svm.errors import NotSeparableError

    try:
        yield
    except NotSeparableError as error:
        if visuals:
            from separatrix.cli.drawings import witness_panel

            with contextlib.suppress(NoPlaneError):
                visuals.write([witness_panel(error, file, columns)])
                note(f"{visuals.plot} shows where the classes overlap.")
        raise


def _fit_svm(file: "TableFile", task: Task, parameters: dict[str, Any]) -> "TableModel":
    from separatrix.models import TableModel

    target = None if task is Task.novelty else target_of(file)
    with progress_bar("Loading") as progress:
        table = file.read(progress)
    if target is not None:
        parameters = for_target(parameters, task, file, table)
    with watched_solver("Fitting"):
        model = TableModel(svm_class(task, parameters)(**parameters)).fit(table, target)
    if model.estimator_.certificate_.stop != "converged":
        note("the fit stopped short of the optimum; its certificate says why.")
    return model


def _fit_naive_bayes(file: "TableFile", target: str, parameters: dict[str, Any]) -> "TableModel":
    from separatrix.models import TableModel
    from separatrix.naive_bayes import NaiveBayes

    numbers = itertools.count(1)
    passes = passes_over(file, lambda: f"Fitting, pass {next(numbers)}")
    model = TableModel(NaiveBayes(**with_named_columns(parameters, file)))
    model.fit(InPasses(next(file.batches())[:1], passes), target)
    require_two_classes(model.classes_.tolist(), file, target)
    return model
