"""``separatrix tune``."""

import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix.cli.advice import note_if_guessing, note_missed_class
from separatrix.cli.cluster import Scheduler, on_cluster
from separatrix.cli.console import note, show
from separatrix.cli.costs import Costs, typed_costs
from separatrix.cli.data import open_data
from separatrix.cli.device import check_device
from separatrix.cli.estimators import (
    NAMES,
    Model,
    ModelFlag,
    NbFlags,
    SvmFlags,
    Task,
    TaskFlag,
    parameters_for,
    replaced_by_nu,
)
from separatrix.cli.flags import AsJson, given, with_groups
from separatrix.cli.folding import FoldCount, Folding, Scoring, Seed, check_scoring
from separatrix.cli.job import Job
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading
from separatrix.cli.scoring import score
from separatrix.cli.solving import without_python_advice
from separatrix.cli.target import Target, for_target
from separatrix.cli.text import TextFlags
from separatrix.cli.visuals import PlotFile, ReportFile, Visuals, file_name

if TYPE_CHECKING:
    from separatrix.selection.results import Tuning

MOST_SETTINGS = 10_000
# How each parameter that --grid may name is read; its own flag's checks then apply.
SEARCHABLE = {"C": float, "gamma": str, "nu": float, "epsilon": float, "degree": int, "coef0": float, "alpha": str}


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
    scoring: Scoring = None,
    cost: Costs = None,
    folds: FoldCount = 5,
    seed: Seed = 0,
    as_json: AsJson = False,
    plot: PlotFile = None,
    report: ReportFile = None,
    scheduler: Scheduler = None,
    *,
    folding: Folding,
    svm: SvmFlags,
    nb: NbFlags,
    text: TextFlags,
    reading: Reading,
) -> None:
    """Search for the best C and gamma, or alpha, by cross-validation. A parameter given by its own flag stays fixed."""
    check_scoring(scoring, task)
    if costs := typed_costs(cost, task):
        scoring = scoring or "roc_auc"  # Costs set the threshold, which leaves the model only to order the rows.
    parameters, axes = _settings(grid or [], model, svm, nb, task)
    text_options = text.options(model)
    if scoring == "neg_log_loss" and svm.penalty:
        raise ValueError("--scoring neg_log_loss needs probabilities, which --penalty does not give; use another.")
    check_device(svm.device, scheduler)
    visuals = Visuals(plot, report, inputs=data, output=output)
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(output_file(output, data)) if output else None
        stack.enter_context(on_cluster(scheduler))
        stack.enter_context(announcing_compilation())
        file = stack.enter_context(open_data(data, folding.reading(reading), target=target))

        from separatrix.formats.model_file import write_model
        from separatrix.views.tuning import tuning_json, tuning_text

        with progress_bar("Loading") as progress:
            table, cv = folding.deal(file.read(progress), reading, folds, seed)
        job = Job.of(model, task, parameters, costs, file, table, cv, text_options)
        if scoring == "neg_log_loss" and model is Model.svm:
            job.estimator.set_params(probability="calibrated")
        elif scoring == "neg_log_loss" and model is Model.text:
            job.estimator.set_params(probability=True)
        tuning = _search(job, axes, scoring)
        best = (
            dataclasses.replace(job, estimator=tuning.best_estimator_.estimator).fit()
            if costs
            else tuning.best_estimator_
        )
        scored = score(best, file)
        note_if_guessing(scored.scores, best, file)
        if stream:
            best.schema_ = dataclasses.replace(best.schema_, fingerprint=scored.fingerprint)
            write_model(best, stream)
    if as_json:
        print(tuning_json(tuning))
    else:
        show(tuning_text(tuning, output))
    note_missed_class(scored.scores)
    if visuals:
        from separatrix.views.figures.tuning import tuning_panel
        from separatrix.views.html.searches import tuning_page

        panels = [tuning_panel(tuning)] if plot or tuning.surface else []
        title = f"Tuning {NAMES[model]} on {file_name(file.origin.name)}"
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


def _search(job: Job, axes: dict[str, list[Any]], scoring: str | None) -> "Tuning":
    from separatrix.models import TableModel
    from separatrix.selection.metrics import scorer_for
    from separatrix.selection.tuning import tuned

    table, is_svm = job.table, any(hasattr(job.estimator, name) for name in ("kernel", "loss", "top_phrases"))
    epsilons = {
        for_target({"epsilon": typed}, job.task, job.file, table)["epsilon"]: typed for typed in axes.get("epsilon", ())
    }
    axes = axes | ({"epsilon": list(epsilons)} if epsilons else {})
    scorer = scoring and scorer_for(scoring, job.truth, table.where(column=job.target), by_probability=not is_svm)
    with progress_bar("Searching") as progress, without_python_advice():
        model = TableModel(job.estimator, text=job.text)
        tuning = tuned(model, table, job.target, None, job.cv, scorer, progress, fixed=axes)
    tuning = dataclasses.replace(tuning, scoring=scoring or tuning.scoring)
    if is_svm and tuning.best_estimator_.estimator_.certificate_.stop != "converged":
        note("the best model's fit stopped short of the optimum; raise --max-time, or lower C.")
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
