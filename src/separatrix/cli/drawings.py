"""The figures of ``fit`` and ``evaluate``. Files are sampled, so that drawing needs no more memory than scoring."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from separatrix._types import Array
from separatrix.cli.console import note
from separatrix.cli.progress import progress_bar
from separatrix.cli.scoring import truth_of
from separatrix.models.table_model import TableModel
from separatrix.planes.plane import NoPlaneError
from separatrix.selection import ranking
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.residuals import Residuals
from separatrix.tables.labels import known_labels, target_numbers, target_values
from separatrix.views.figures import panels, scores
from separatrix.views.figures.canvas import Panel

if TYPE_CHECKING:
    from separatrix.tables.column import Column
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

MAX_CURVE_SCORES = 2_000_000  # Rows times classes.
MAX_SCATTERED = 3000


def fit_panels(model: TableModel, file: "TableFile", result: Any, columns: Sequence[str] | None) -> list[Panel]:
    """Naive Bayes shows its distributions, an SVM its boundary, and a regression its predictions."""
    if isinstance(result, Residuals):
        return evaluation_panels(model, file, None, result)[0]
    if not hasattr(model.estimator_, "support_"):
        return panels.bayes_panels(model, columns)
    table = file.read()
    is_plain = model.estimator_.kernel == "linear" and len(model.schema_.names) in (1, 2)
    features = [panels.feature_panel(model, table, None)] if len(model.classes_) == 2 and not is_plain else []
    try:
        return [panels.boundary_panel(model, table, None, columns, "Original space" * bool(features)), *features]
    except NoPlaneError as error:
        if columns is not None:
            raise
        if len(model.classes_) == 2:
            return features or [panels.feature_panel(model, table, None)]
        note(f"the figure is the confusion matrix of the training rows. {error}")
        return [scores.confusion_panel(result)]


def witness_panel(error: Any, file: "TableFile", columns: Sequence[str] | None) -> Panel:
    from separatrix.tables.labels import class_labels

    table, target = file.read(), str(file.origin.target)
    return panels.boundary_panel(error, table.drop(target), class_labels(table, target), columns)


def evaluation_panels(
    model: TableModel, file: "TableFile", target: str | None, result: Evaluation | Residuals
) -> tuple[list[Panel], list[str]]:
    """The panels, and what a reader should know of them."""
    if isinstance(result, Residuals):
        parts = [
            (target_numbers(c, rows.origin), model.predict(rows))
            for rows, c in _sample(model, file, target, MAX_SCATTERED)
        ]
        return [scores.predictions_panel(*_joined(parts), result, target or str(model.schema_.target))], []
    classes = model.classes_
    parts = [
        (known_labels(target_values(column, rows.origin), classes).astype(object), ranking.class_scores(model, rows))
        for rows, column in _sample(model, file, target, MAX_CURVE_SCORES // len(classes))
    ]
    truth, values = _joined(parts)
    drawn, notes = [scores.confusion_panel(result)], []
    if rocs := ranking.roc_curves(truth, classes, values):
        drawn.append(scores.roc_panel(rocs))
    if ranking.gives_probabilities(model):
        drawn.append(scores.calibration_panel(ranking.calibration(truth, classes, values)))
    else:
        notes.append("This model gives no probabilities, so there is no calibration to check; fit with --probability.")
    if len(truth) < result.rows:
        notes.append(f"The curves come from a random sample of {len(truth):,} rows.")
    return drawn, notes


def _sample(model: TableModel, file: "TableFile", target: str | None, most: int) -> Iterator[tuple["Table", "Column"]]:
    """About ``most`` rows, or all, a batch at a time, each with its true values."""
    rng = np.random.default_rng(0)
    with progress_bar("Drawing") as progress:
        for batch in file.batches(progress):
            rows = batch if file.rows <= most else batch[rng.random(len(batch)) < most / file.rows]
            if len(rows):
                yield rows, truth_of(model, rows, target)


def _joined(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    first, second = zip(*parts, strict=True)
    return np.concatenate(first), np.concatenate(second)
