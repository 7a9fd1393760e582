"""``separatrix tune``."""

import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix.cli.cluster import Scheduler, on_cluster
from separatrix.cli.console import note, show
from separatrix.cli.data import open_data
from separatrix.cli.device import check_device
from separatrix.cli.estimators import (
    Model,
    ModelFlag,
    NbFlags,
    SvmFlags,
    Task,
    TaskFlag,
    parameters_for,
    replaced_by_nu,
    svm_class,
)
from separatrix.cli.flags import AsJson, given, with_groups
from separatrix.cli.folding import FoldCount, Seed
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.scoring import note_if_guessing, score
from separatrix.cli.solving import without_python_advice
from separatrix.cli.target import Target, for_target, target_of, with_named_columns
from separatrix.cli.visuals import PlotFile, ReportFile, Visuals, file_name

if TYPE_CHECKING:
    from separatrix.selection.results import Tuning
    from separatrix.tables.reader import TableFile

MOST_SETTINGS = 10_000
# How each parameter that --grid may name is read; its own flag's checks then apply.
SEARCHABLE = {"C": float, "gamma": str, "nu": float, "epsilon": float, "degree": int, "coef0": float, "alpha": str}
SCORINGS = {
    Task.classification: ("accuracy", "balanced_accuracy", "f1_macro", "matthews_corrcoef", "roc_auc", "neg_log_loss"),
    Task.regression: ("r2", "neg_mean_absolute_error", "neg_root_mean_squared_error"),
}


@with_groups
def tune(
    data: Data,
    target: Target = None,
    model: ModelFlag = Model.svm,
    task: TaskFlag = Task.classification,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the best model here.")
    ] = None,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="NAME=X,Y,...", help="The values to try, as in C=1,10,100. Repeatable.")
    ] = None,
    scoring: Annotated[
        str | None, typer.Option(metavar="NAME", help="accuracy or r2 (default), balanced_accuracy, roc_auc, ...")
    ] = None,
    folds: FoldCount = 5,
    seed: Seed = 0,
    as_json: AsJson = False,
    plot: PlotFile = None,
    report: ReportFile = None,
    scheduler: Scheduler = None,
    *,
    svm: SvmFlags,
    nb: NbFlags,
    reading: Reading,
) -> None:
    """Search for the best C and gamma, or alpha, by cross-validation. A parameter given by its own flag stays fixed."""
    if task not in SCORINGS:
        raise ValueError(f"--task {task} has no labels to score a setting by; use fit, and choose --nu yourself.")
    if scoring is not None and scoring not in SCORINGS[task]:
        raise ValueError(f"There is no --scoring {scoring!r} for {task}; use one of {', '.join(SCORINGS[task])}.")
    parameters, axes = _settings(grid or [], model, svm, nb, task)
    check_device(svm.device, scheduler)
    if scoring == "neg_log_loss" and model is Model.svm:
        parameters["probability"] = True
    visuals = Visuals(plot, report, inputs=[data], output=output)
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(output_file(output, [data])) if output else None
        stack.enter_context(on_cluster(scheduler))
        stack.enter_context(announcing_compilation())
        file = stack.enter_context(open_data(data, reading, target=target))

        from separatrix.formats.model_file import write_model
        from separatrix.selection.folds import Shuffled
        from separatrix.views.tuning import tuning_json, tuning_text

        tuning = _search(file, model, task, parameters, axes, Shuffled(folds, seed), scoring)
        if stream:
            write_model(tuning.best_estimator_, stream)
    if as_json:
        print(tuning_json(tuning))
    else:
        show(tuning_text(tuning, output))
    if visuals:
        from separatrix.views.figures.tuning import tuning_panel
        from separatrix.views.html.searches import tuning_page

        panels = [tuning_panel(tuning)] if plot or tuning.surface else []
        title = f"Tuning {'an SVM' if model is Model.svm else 'Naive Bayes'} on {file_name(file.origin.name)}"
        visuals.write(panels, lambda: tuning_page(tuning, title, panels))


def _settings(
    words: list[str], model: Model, svm: SvmFlags, nb: NbFlags, task: Task
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The estimator's parameters, and the values of each one that the user has listed or fixed."""
    flags, axes, count = given(svm) | given(nb), {}, 1

    def parameters_with(name: str, value: Any) -> dict[str, Any]:
        groups: list[Any] = [dataclasses.replace(g, **{name: value}) if hasattr(g, name) else g for g in (svm, nb)]
        return parameters_for(model, groups[0], groups[1], task)

    parameters = parameters_for(model, svm, nb, task)
    for word in words:
        typed, _, texts = word.partition("=")
        name = next((name for name in SEARCHABLE if name.lower() == typed.strip().lower()), None)
        if name is None:
            raise ValueError(f"--grid {word!r} must start with one of {', '.join(SEARCHABLE)}, as in --grid C=1,10.")
        if name in flags or name in axes:
            raise ValueError(f"{name} is given twice; list all its values in one --grid, or fix it with its own flag.")
        try:
            values = [SEARCHABLE[name](text.strip()) for text in texts.split(",")]
        except ValueError:
            raise ValueError(f"--grid {word!r} needs numbers parted by commas, as in --grid {name}=1,2,3.") from None
        if (count := count * len(values)) > MOST_SETTINGS:
            raise ValueError(f"--grid lists over {MOST_SETTINGS:,} settings; try fewer values, further apart.")
        axes[name] = list(dict.fromkeys(parameters_with(name, value)[name] for value in values))
        parameters[name] = axes[name][0]
    if {"nu", replaced := replaced_by_nu(task)} <= parameters.keys():
        raise ValueError(f"nu takes the place of {replaced} in {task}; search only one of them.")
    return parameters, {name: [parameters[name]] for name in flags if name in SEARCHABLE} | axes


def _search(
    file: "TableFile",
    model: Model,
    task: Task,
    parameters: dict[str, Any],
    axes: dict[str, list[Any]],
    cv: Any,
    scoring: str | None,
) -> "Tuning":
    from separatrix.models import TableModel
    from separatrix.naive_bayes import NaiveBayes
    from separatrix.selection.tuning import tuned

    target = target_of(file)
    with progress_bar("Loading") as progress:
        table = file.read(progress)
    parameters = with_named_columns(for_target(parameters, task, file, table), file)
    epsilons = {
        for_target({"epsilon": typed}, task, file, table)["epsilon"]: typed for typed in axes.get("epsilon", ())
    }
    axes = axes | ({"epsilon": list(epsilons)} if epsilons else {})
    if scoring == "roc_auc" and len(set(table[target].tolist())) > 2:
        raise ValueError(
            f"--scoring roc_auc needs two classes, but {table.where(column=target)} has more; use f1_macro."
        )
    estimator = (svm_class(task, parameters) if model is Model.svm else NaiveBayes)(**parameters)
    with progress_bar("Searching") as progress, without_python_advice():
        tuning = tuned(TableModel(estimator), table, target, None, cv, scoring, progress, fixed=axes)
    if model is Model.svm and tuning.best_estimator_.estimator_.certificate_.stop != "converged":
        note("the best model's fit stopped short of the optimum; raise --max-time, or lower C.")
    note_if_guessing(score(tuning.best_estimator_, file), tuning.best_estimator_, file)
    return _in_typed_units(tuning, epsilons) if epsilons else tuning


def _in_typed_units(tuning: "Tuning", typed: dict[float, float]) -> "Tuning":
    """The estimator's epsilon counts the target's standard deviations; ``typed`` has what the user wrote for each."""
    key, surface = "estimator__epsilon", tuning.surface
    candidates = [each | {key: typed[each[key]]} for each in tuning.cv_results_["params"]]
    if surface is not None:
        axes = zip(surface.names, surface.values, strict=True)
        values = tuple(tuple(typed[value] for value in axis) if name == "epsilon" else axis for name, axis in axes)
        surface = dataclasses.replace(surface, values=values)
    results = tuning.cv_results_ | {"params": candidates}
    return dataclasses.replace(
        tuning, best_params_=candidates[tuning.best_index_], cv_results_=results, surface=surface
    )
