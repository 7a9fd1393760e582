"""``separatrix fit``."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix.cli.console import note, show
from separatrix.cli.data import open_data
from separatrix.cli.estimators import Model, ModelFlag, NbFlags, SvmFlags, Task, TaskFlag, parameters_for, svm_class
from separatrix.cli.evaluate import score
from separatrix.cli.flags import with_groups
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.visuals import PlotColumns, PlotFile, Visuals, typed_columns

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Novelties
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

Target = Annotated[
    str | None,
    typer.Option(
        "--target", "-t", metavar="COL", help="The column to predict: a name, a position from 1, first or last."
    ),
]


@with_groups
def fit(
    data: Data,
    target: Target = None,
    model: ModelFlag = Model.svm,
    task: TaskFlag = Task.classification,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")] = None,
    plot: PlotFile = None,
    plot_columns: PlotColumns = None,
    *,
    svm: SvmFlags,
    nb: NbFlags,
    reading: Reading,
) -> None:
    """Train a model on a file, and report how it read each column and how well it fits."""
    parameters = parameters_for(model, svm, nb, task)
    if task is Task.novelty and target is not None:
        raise ValueError("--task novelty learns without a --target; to leave that column out, use --ignore.")
    if task is Task.novelty and plot:
        raise ValueError("--plot draws classes or predicted numbers, and --task novelty has neither; leave it out.")
    visuals = Visuals(plot, inputs=[data], output=output)
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as saving:
        stream = saving.enter_context(output_file(output, [data])) if output else None
        stack.enter_context(announcing_compilation())
        file = stack.enter_context(open_data(data, reading, target=target))
        features = [name for name in file.names if name != file.origin.target]
        columns = typed_columns(plot_columns, features, is_drawn=bool(plot))

        from separatrix.formats.model_file import write_model
        from separatrix.views.fit_report import fit_report

        if model is Model.svm:
            with _drawing_witness(visuals, file, columns):
                fitted = _fit_svm(file, task, parameters)
        else:
            fitted = _fit_naive_bayes(file, _target_of(file), parameters)
        scores = _novel_rows(fitted, file) if task is Task.novelty else score(fitted, file)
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
    from separatrix.models.plane import NoPlaneError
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


def _target_of(file: "TableFile") -> str:
    from separatrix.tables.names import listed

    if file.origin.target is None:
        raise ValueError(
            f"Say which column of {file.origin.name} to predict with --target: a name, a position from 1, first or "
            f"last.\nIts columns are {listed(file.names, 20)}."
        )
    return file.origin.target


def _require_two(classes: list[Any], file: "TableFile", target: str) -> None:
    from separatrix.tables.names import listed

    if len(classes) < 2:
        raise ValueError(
            f"{file.origin.where(column=target)} has only one class, {listed(classes)}, so there is nothing to tell "
            "apart. Add rows of another class, or choose another --target."
        )


def _fit_svm(file: "TableFile", task: Task, parameters: dict[str, Any]) -> "TableModel":
    from sklearn.exceptions import ConvergenceWarning

    from separatrix.engine.progress import watching
    from separatrix.models import TableModel

    target = None if task is Task.novelty else _target_of(file)
    with progress_bar("Loading") as progress:
        table = file.read(progress)
    if target is not None:
        parameters = (_for_numbers if task is Task.regression else _for_classes)(parameters, file, table, target)
    with (
        progress_bar("Fitting") as progress,
        watching(lambda state: progress(state.fraction)),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Solver", ConvergenceWarning)  # Its advice is for Python.
        model = TableModel(svm_class(task, parameters)(**parameters)).fit(table, target)
    if model.estimator_.certificate_.stop != "converged":
        note("the fit stopped short of the optimum; its certificate says why.")
    return model


def _for_classes(parameters: dict[str, Any], file: "TableFile", table: "Table", target: str) -> dict[str, Any]:
    from separatrix.tables.labels import class_labels

    classes = list(dict.fromkeys(class_labels(table, target).tolist()))
    _require_two(classes, file, target)
    if isinstance(weights := parameters.get("class_weight"), dict):
        return parameters | {"class_weight": _by_class(weights, classes, table.where(column=target))}
    return parameters


def _for_numbers(parameters: dict[str, Any], file: "TableFile", table: "Table", target: str) -> dict[str, Any]:
    """A typed epsilon is in the target's units, while the estimator sees the target standardised."""
    from separatrix.tables.labels import TargetScale, target_numbers

    targets = target_numbers(table.column(target), table.origin)
    if targets.min() == targets.max():
        place = file.origin.where(column=target)
        raise ValueError(
            f"{place} is {targets[0]:g} in every row, so there is nothing to learn. Choose another --target."
        )
    if "epsilon" in parameters:
        return parameters | {"epsilon": parameters["epsilon"] / TargetScale.of(targets).spread}
    return parameters


def _novel_rows(model: "TableModel", file: "TableFile") -> "Novelties":
    from separatrix.selection.evaluation import Novelties

    with progress_bar("Scoring") as progress:
        return Novelties(file.rows, sum(int((model.predict(batch) < 0).sum()) for batch in file.batches(progress)))


def _by_class(weights: dict[str, float], classes: list[Any], place: str) -> dict[Any, float]:
    """Typed labels are text, while the classes may be numbers."""
    import numpy as np

    from separatrix.tables.labels import known_labels
    from separatrix.tables.names import listed, quoted

    by_class = {}
    for typed, weight in weights.items():
        (label,) = known_labels(np.array([typed]), np.array(classes)).tolist()
        if label not in classes:
            raise ValueError(f"--class-weight names {quoted(typed)}, but {place} has only {listed(classes, 20)}.")
        by_class[label] = weight
    return by_class


def _fit_naive_bayes(file: "TableFile", target: str, parameters: dict[str, Any]) -> "TableModel":
    from separatrix.models import TableModel
    from separatrix.naive_bayes import NaiveBayes

    if families := parameters.get("columns"):
        parameters = parameters | {"columns": _by_column(families, file, target)}
    passes = itertools.count(1)

    def batches() -> Iterator["Table"]:
        with progress_bar(f"Fitting, pass {next(passes)}") as progress:
            yield from file.batches(progress)

    model = TableModel(NaiveBayes(**parameters)).fit_batches(batches, target)
    _require_two(model.classes_.tolist(), file, target)
    return model


def _by_column(families: dict[str, str], file: "TableFile", target: str) -> dict[str, str]:
    """A typed position counts the file's columns, the target and ignored ones included."""
    from separatrix.tables.names import position_of, quoted

    layout = file.origin.layout
    by_column = {layout[position_of(key, layout, file.origin.name)]: family for key, family in families.items()}
    for name in by_column:
        if name == target or name not in file.names:
            raise ValueError(f"--family names {quoted(name)}, which is the target or is ignored; name another column.")
    return by_column
