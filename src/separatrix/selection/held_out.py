"""One model's score on rows that it has not seen."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.folds import Folds
from separatrix.selection.metrics import NUMBER_SCORES, Predictions, assessed, scores_by_class
from separatrix.selection.residuals import Residuals
from separatrix.selection.results import Estimate
from separatrix.selection.uncertainty import across_folds, jackknife, without_each_fold


@dataclass(frozen=True, eq=False)
class HeldOut:
    """All the folds' predictions, scored together."""

    scores: Evaluation | Residuals
    estimate: Estimate  # Of the accuracy, or of R².
    folds: int


def held_out(
    model_for: Callable[[Ints], Any],
    folds: Folds,
    classes: Array | None,
    costs: Floats | None,
    progress: Callable[[float], None],
) -> HeldOut:
    """``model_for`` gives the unfitted model for some training rows. A regression has no ``classes``."""
    parts = []
    for number, (train, test) in enumerate(folds.splits, start=1):
        with warnings.catch_warnings(action="ignore"):  # The fit on all rows says what there is to say.
            try:
                model, rows = model_for(train).fit(folds.take(train), folds.labels(train)), folds.take(test)
            except ValueError as error:
                raise ValueError(f"Fold {number} of {len(folds.splits)} could not be fitted: {error}") from error
            scores = None if classes is None else scores_by_class(model, rows, classes)
            parts.append(Predictions(folds.labels(test), model.predict(rows), classes, scores))
        progress(number / len(folds.splits))
    whole = Predictions.joined(parts)
    if classes is None:
        return HeldOut(whole.residuals, jackknife(*without_each_fold(NUMBER_SCORES["r2"], parts), most=1), len(parts))
    estimate = across_folds(whole.right.astype(np.float64), np.array([part.right.mean() for part in parts]))
    return HeldOut(assessed(whole.evaluation, whole, costs), estimate, len(parts))
