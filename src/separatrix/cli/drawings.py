"""The figures of ``fit`` and ``evaluate``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from separatrix.cli.console import note
from separatrix.cli.scoring import Scored
from separatrix.models.table_model import TableModel
from separatrix.planes.plane import NoPlaneError
from separatrix.selection import ranking
from separatrix.selection.residuals import Residuals
from separatrix.views.figures import panels, scores
from separatrix.views.figures.canvas import Panel

if TYPE_CHECKING:
    from separatrix.selection.held_out import HeldOut
    from separatrix.tables.reader import TableFile


def fit_panels(model: TableModel, file: "TableFile", scored: Scored, columns: Sequence[str] | None) -> list[Panel]:
    """Naive Bayes shows its distributions, a regression its predictions, and any other model its boundary."""
    if isinstance(result := scored.scores, Residuals):
        return evaluation_panels(model, scored, None)[0]
    if hasattr(model.estimator_, "columns_"):
        return panels.bayes_panels(model, columns)
    table = file.read()
    has_space = hasattr(model.estimator_, "support_") and len(model.classes_) == 2
    is_plain = has_space and model.estimator_.kernel == "linear" and len(model.schema_.names) in (1, 2)
    features = [panels.feature_panel(model, table, None)] if has_space and not is_plain else []
    try:
        return [panels.boundary_panel(model, table, None, columns, "Original space" * bool(features)), *features]
    except NoPlaneError as error:
        if columns is not None:
            raise
        if has_space:
            return features or [panels.feature_panel(model, table, None)]
        note(f"the figure is the confusion matrix of the training rows. {error}")
        return [scores.confusion_panel(result)]


def held_out_panels(held: "HeldOut | None") -> list[Panel]:
    """With costs, what each threshold would cost."""
    found: Any = held and held.scores
    return [scores.threshold_panel(found)] if getattr(found, "ranking", None) and found.ranking.thresholds else []


def witness_panel(error: Any, file: "TableFile", columns: Sequence[str] | None) -> Panel:
    from separatrix.tables.labels import class_labels

    table, target = file.read(), str(file.origin.target)
    return panels.boundary_panel(error, table.drop(target), class_labels(table, target), columns)


def evaluation_panels(model: TableModel, scored: Scored, target: str | None) -> tuple[list[Panel], list[str]]:
    """The panels, and what a reader should know of them."""
    result, rows = scored.scores, scored.sample
    if isinstance(result, Residuals):
        return [scores.predictions_panel(rows.truth, rows.predicted, result, target or str(model.schema_.target))], []
    assert rows.scores is not None
    assert result.ranking is not None
    classes, drawn, notes = model.classes_, [scores.confusion_panel(result)], []
    if rocs := ranking.roc_curves(rows.truth, classes, rows.scores):
        drawn.append(scores.roc_panel(rocs))
    if rocs and (k := result.ranking.positive) is not None:
        curve = ranking.PrecisionRecall.of(result.labels[k], *rows.against_rest(k))
        drawn.append(scores.precision_recall_panel(curve, result))
    if ranking.gives_probabilities(model):
        drawn.append(scores.calibration_panel(ranking.calibration(rows.truth, classes, rows.scores)))
    else:
        notes.append("This model gives no probabilities, so there is no calibration to check; fit with --probability.")
    if result.ranking.thresholds:
        drawn.append(scores.threshold_panel(result))
    if len(rows) < result.rows:
        notes.append(f"The curves come from a random sample of {len(rows):,} rows.")
    return drawn, notes
