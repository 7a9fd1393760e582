"""Score a model on all of a file, a batch at a time."""

import operator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from separatrix.cli.cluster import passes_over
from separatrix.cli.estimators import Task, task_of

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Evaluation, Novelties
    from separatrix.selection.metrics import Predictions
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.fingerprint import Fingerprint
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

MAX_UNKNOWN_LABELS = 1000  # The confusion table grows with their square.
# Curves and scatter plots need each row's own numbers, so a longer file is sampled for them.
MAX_CURVE_SCORES = 2_000_000  # Rows times classes.
MAX_SCATTERED = 3000


class Scored(NamedTuple):
    scores: "Evaluation | Residuals"
    fingerprint: "Fingerprint"
    samples: "list[Predictions]"  # One for each batch.

    @property
    def sample(self) -> "Predictions":
        return self.samples[0].joined(self.samples)


def score(model: "TableModel", file: "TableFile", target: str | None = None, *, ranks: bool = False) -> Scored:
    """``target`` names the true labels, if they are not where training had them.

    With ``ranks``, a classifier is also asked for its scores, from which come ROC AUC and the like.
    """
    from separatrix.selection.evaluation import Evaluation
    from separatrix.selection.metrics import Predictions, assessed, scores_by_class
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.fingerprint import combined, fingerprint_of

    classes = None if task_of(model) is Task.regression else model.classes_
    share = (MAX_SCATTERED if classes is None else MAX_CURVE_SCORES // len(classes)) / file.rows
    place = file.origin.where(column=target or file.origin.target)

    def require_few_strangers(labels: set[object]) -> None:
        if len(labels.difference(model.classes_.tolist())) > MAX_UNKNOWN_LABELS:
            raise ValueError(
                f"{place} has over {MAX_UNKNOWN_LABELS:,} labels that the model never saw. "
                "Name the column of true classes with --target."
            )

    def measure(batch: "Table") -> Scored:
        truth = truth_of(model, batch, target)
        if classes is not None:
            require_few_strangers(set(truth.tolist()))
        predicted, samples = model.predict(batch), []
        if (classes is None or ranks) and len(rows := batch[kept := sampled(batch, share)]):
            by_class = None if classes is None else scores_by_class(model, rows, classes)
            samples.append(Predictions(truth[kept], predicted[kept], classes, by_class))
        counted = Residuals.of(truth, predicted) if classes is None else Evaluation.of(truth, predicted)
        return Scored(counted, fingerprint_of(batch, model.schema_), samples)

    def add(earlier: Any, later: Any) -> Scored:
        if classes is not None:
            require_few_strangers({*earlier.scores.labels, *later.scores.labels})
        fingerprint = combined(earlier.fingerprint, later.fingerprint)
        return Scored(earlier.scores + later.scores, fingerprint, earlier.samples + later.samples)

    whole: Scored = passes_over(file, lambda: "Scoring").total(measure, add)
    if not isinstance(whole.scores, Evaluation):
        return whole
    counts, costs = Evaluation.empty(classes) + whole.scores, getattr(model.estimator_, "costs_", None)
    return whole._replace(scores=assessed(counts, whole.sample, costs) if ranks else replace(counts, costs=costs))


def novel_rows(model: "TableModel", file: "TableFile") -> "Novelties":
    from separatrix.selection.evaluation import Novelties

    novel = passes_over(file, lambda: "Scoring").total(lambda batch: (model.predict(batch) < 0).sum(), operator.add)
    return Novelties(file.rows, int(novel))


def truth_of(model: "TableModel", batch: "Table", target: str | None = None) -> Any:
    """The true numbers, or the true labels as the model spells them."""
    from separatrix.tables.labels import known_labels, target_numbers, target_values

    column = model.schema_.target_of(batch) if target is None else batch.column(target)
    if task_of(model) is Task.regression:
        return target_numbers(column, batch.origin)
    return known_labels(target_values(column, batch.origin), model.classes_)


def sampled(batch: "Table", share: float) -> Any:
    """An index of about that share of the rows, which is the same on whichever machine the batch is."""
    import numpy as np

    return slice(None) if share >= 1 else np.random.default_rng(batch.origin.first_row).random(len(batch)) < share
