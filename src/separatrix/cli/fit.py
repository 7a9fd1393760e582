"""``separatrix fit``."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix.cli.advice import note_if_guessing, note_leaks, note_missed_class
from separatrix.cli.cluster import Scheduler, on_cluster
from separatrix.cli.console import note, show
from separatrix.cli.costs import Costs, typed_costs
from separatrix.cli.data import open_data
from separatrix.cli.device import check_device
from separatrix.cli.estimators import Model, ModelFlag, NbFlags, SvmFlags, Task, TaskFlag, parameters_for
from separatrix.cli.flags import AsJson, with_groups
from separatrix.cli.folding import FOLDS, Folding
from separatrix.cli.held_out import HeldOutFlags
from separatrix.cli.job import Job
from separatrix.cli.long_fits import note_if_long
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.scoring import novel_rows, score
from separatrix.cli.target import Target
from separatrix.cli.text import TextFlags, note_if_mostly_text
from separatrix.cli.visuals import PlotColumns, PlotFile, Visuals, typed_columns

if TYPE_CHECKING:
    from separatrix.tables.reader import TableFile


@with_groups
def fit(
    data: Data,
    target: Target = None,
    model: ModelFlag = Model.svm,
    task: TaskFlag = Task.classification,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")] = None,
    cost: Costs = None,
    as_json: AsJson = False,
    plot: PlotFile = None,
    plot_columns: PlotColumns = None,
    scheduler: Scheduler = None,
    *,
    scoring: HeldOutFlags,
    folding: Folding,
    svm: SvmFlags,
    nb: NbFlags,
    text: TextFlags,
    reading: Reading,
) -> None:
    """Train a model on a file, and report how well it does on rows held out and how it read each column."""
    parameters, costs = parameters_for(model, svm, nb, task), typed_costs(cost, task)
    text_options = text.options(model)
    check_device(svm.device, scheduler)
    is_asked = scoring.is_asked(folding, has_labels=task is not Task.novelty)
    if task is Task.novelty and target is not None:
        raise ValueError("--task novelty learns without a --target; to leave that column out, use --ignore.")
    if task is Task.novelty and plot:
        raise ValueError("--plot draws classes or predicted numbers, and --task novelty has neither; leave it out.")
    visuals = Visuals(plot, inputs=data, output=output)
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as saving:
        stream = saving.enter_context(output_file(output, data)) if output else None
        stack.enter_context(on_cluster(scheduler))
        stack.enter_context(announcing_compilation())
        file = stack.enter_context(open_data(data, folding.reading(reading), target=target))
        features = [name for name in file.names if name != file.origin.target]
        columns = typed_columns(plot_columns, features, is_drawn=bool(plot))

        from separatrix.formats.model_file import write_model
        from separatrix.views.fit_report import Findings, fit_json, fit_report

        # Where a model streams, a first batch stands for the file.
        streams = (model is Model.nb or svm.budget is not None) and not (costs or is_asked)
        with progress_bar("Loading") as progress:
            table = next(file.batches()) if streams else file.read(progress)
        skipped = None if is_asked else scoring.reason_to_skip(file.rows, table, model, svm, has_costs=bool(costs))
        if streams and skipped is None and len(table) < file.rows:
            table = file.read()
        table, cv = folding.deal(table, reading, scoring.cv or FOLDS, scoring.seed)
        job = Job.of(model, task, parameters, costs, file, table, cv, text_options)
        folds = job.folds(is_strict=True) if is_asked else None  # Before the fit, so that a mistake is found soon.
        if task is Task.classification and model is not Model.text:
            note_if_mostly_text(table)
        note_if_long(job)
        with _drawing_witness(visuals, file, columns):
            fitted = job.fit_in_passes() if streams else job.fit()
        if task is Task.novelty:
            scored, found = None, Findings(novel_rows(fitted, file))
        else:
            scored = score(fitted, file)
            note_if_guessing(scored.scores, fitted, file)
            fitted.schema_ = dataclasses.replace(fitted.schema_, fingerprint=scored.fingerprint)
            try:
                held = None if skipped else job.held_out(fitted, folds or job.folds(is_strict=False))
            except ValueError as error:
                if is_asked:
                    raise
                held, skipped = None, f"these rows do not suit {FOLDS} folds. {str(error).splitlines()[0]}"
            found = Findings(scored.scores, held, skipped or folding.description, job.leaks(fitted))
        if stream:
            write_model(fitted, stream)
        saving.close()  # A figure that fails must not cost the model.
        if as_json:
            print(fit_json(found))
        else:
            show(fit_report(fitted, file.origin, file.summary(), found, output))
        note_missed_class((found.held_out or found).scores)
        note_leaks(found.leaks, str(file.origin.target), are_classes=task is Task.classification)
        if plot and scored:
            from separatrix.cli.drawings import fit_panels, held_out_panels

            visuals.write([*fit_panels(fitted, file, scored, columns), *held_out_panels(found.held_out)])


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
