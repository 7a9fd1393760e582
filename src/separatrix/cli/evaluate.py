"""``separatrix evaluate``."""

from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._wording import listed
from separatrix.cli.advice import note_missed_class, on_training_rows
from separatrix.cli.cluster import Scheduler, on_cluster
from separatrix.cli.console import note, show
from separatrix.cli.data import ModelFile, load_model, open_for
from separatrix.cli.device import Device, DeviceFlag, moved
from separatrix.cli.estimators import Task, task_of
from separatrix.cli.flags import AsJson, with_groups
from separatrix.cli.progress import announcing_compilation
from separatrix.cli.reading import Data, Reading
from separatrix.cli.scoring import score
from separatrix.cli.visuals import PlotFile, ReportFile, Visuals, file_name

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Evaluation

TOO_GOOD = "these scores are too good. Evaluate on other rows, or go by the held-out score that fit prints."

Truth = Annotated[
    str | None, typer.Option("--target", "-t", metavar="COL", help="The true labels, if not where training had them.")
]


@with_groups
def evaluate(
    model: ModelFile,
    data: Data,
    target: Truth = None,
    as_json: AsJson = False,
    plot: PlotFile = None,
    report: ReportFile = None,
    scheduler: Scheduler = None,
    device: DeviceFlag = Device.cpu,
    *,
    reading: Reading,
) -> None:
    """Score a model on labelled rows: accuracy, F1, ROC AUC and a confusion table, or RMSE, MAE and R²."""
    from separatrix.selection.residuals import Residuals
    from separatrix.views.evaluation import evaluation_text, residuals_text, scores_document
    from separatrix.views.strict_json import to_json

    visuals = Visuals(plot, report, inputs=[model, *data])
    fitted = moved(load_model(model), device, scheduler)
    if task_of(fitted) is Task.novelty:
        raise ValueError(f"{model} detects novelty, which has no true labels to be scored on; use predict.")
    with on_cluster(scheduler), announcing_compilation(), open_for(fitted, data, reading, target) as (fitted, file):
        if target is None and fitted.schema_.target is None:
            raise ValueError(f"{model} was fitted on labels kept apart from its table; name them with --target.")
        truth = file.origin.target if target else None
        scored = score(fitted, file, truth, ranks=True)
        if not isinstance(scores := scored.scores, Residuals):
            _check_labels(scores, fitted, file.origin.name)
    if as_json:
        print(to_json(scores_document(scores)))
    else:
        show(residuals_text(scores) if isinstance(scores, Residuals) else evaluation_text(scores))
    for warning in on_training_rows(scored.fingerprint, fitted, file_name(file.origin.name), TOO_GOOD):
        note(warning, "Warning")
    note_missed_class(scores)
    if visuals:
        from separatrix.cli.drawings import evaluation_panels
        from separatrix.views.html.evaluation import evaluation_page

        panels, remarks = evaluation_panels(fitted, scored, truth)
        title = f"{model.name} on {file_name(file.origin.name)}"
        visuals.write(panels, lambda: evaluation_page(scores, title, panels, remarks))


def _check_labels(scores: "Evaluation", model: "TableModel", place: str) -> None:
    import numpy as np

    from separatrix.tables.labels import require_shared_labels

    require_shared_labels(np.array(scores.labels, dtype=object)[scores.support > 0], model.classes_, place)
    if strangers := scores.labels[len(model.classes_) :]:
        note(f"the model was never trained on {listed(strangers)}, so rows with such labels count as wrong.")
