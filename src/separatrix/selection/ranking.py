"""How well a classifier ranks rows, and how far its probabilities can be taken at their word."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from separatrix._types import Array, Bools, Floats, Ints
from separatrix.models.calibration import decision_values
from separatrix.selection.uncertainty import share

BINS = 10


@dataclass(frozen=True, eq=False)
class Roc:
    """One class against all the others, as the threshold falls."""

    index: int  # Among the model's classes.
    label: Any
    false_positives: Floats
    true_positives: Floats
    area: float


@dataclass(frozen=True, eq=False)
class PrecisionRecall:
    """One class against the other, as the threshold rises."""

    label: Any
    precision: Floats
    recall: Floats
    share: float  # Of the rows that belong to the class, which is the precision of a guess.

    @classmethod
    def of(cls, label: Any, belongs: Bools, scores: Floats) -> "PrecisionRecall":
        precision, recall, _ = precision_recall_curve(belongs, scores, drop_intermediate=True)
        return cls(label, precision, recall, float(belongs.mean()))


@dataclass(frozen=True, eq=False)
class Calibration:
    """Rows binned by probability: of the second of two classes, or else of the class predicted. No bin is empty."""

    label: Any  # None with more than two classes.
    claimed: Floats
    observed: Floats
    low: Floats  # The ends of a 95% interval around ``observed``.
    high: Floats
    rows: Ints

    @property
    def error(self) -> float:
        """The mean distance between claimed and observed, over rows."""
        return float(np.average(np.abs(self.claimed - self.observed), weights=self.rows))


def gives_probabilities(model: Any) -> bool:
    return hasattr(model, "predict_proba")


def class_scores(model: Any, X: Any) -> Floats:
    """Shape (rows, classes): probabilities if the model has them, else decision values."""
    if gives_probabilities(model):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        raise ValueError(f"{type(model).__name__} gives neither probabilities nor decision values, so it has no curve.")
    return decision_values(model, X)


def roc_curves(truth: Array, classes: Array, scores: Floats) -> tuple[Roc, ...]:
    """A curve for each class that some rows have and some lack; of two classes, only the second."""
    curves = []
    for index, label in list(enumerate(classes.tolist()))[len(classes) == 2 :]:
        belongs = truth.astype(object) == label
        if belongs.any() and not belongs.all():
            false, true, _ = roc_curve(belongs, scores[:, index])
            curves.append(Roc(index, label, false, true, float(auc(false, true))))
    return tuple(curves)


def calibration(truth: Array, classes: Array, proba: Floats) -> Calibration:
    """Bin the rows by the probability that is claimed for them.

    >>> curve = calibration(np.array([0, 1, 1, 1]), np.array([0, 1]), np.array([[0.25, 0.75]] * 4))
    >>> curve.claimed.tolist(), curve.observed.tolist(), curve.error
    ([0.75], [0.75], 0.0)
    """
    is_binary = len(classes) == 2
    named = np.ones(len(truth), np.int64) if is_binary else proba.argmax(axis=1)
    claimed = proba[np.arange(len(truth)), named]
    happened = (truth.astype(object) == classes.astype(object)[named]).astype(np.float64)
    _, bins, rows = np.unique(np.minimum(claimed * BINS, BINS - 1).astype(int), return_inverse=True, return_counts=True)
    estimates = [share(happened[bins == k]) for k in range(len(rows))]
    observed, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    label = classes.tolist()[1] if is_binary else None
    return Calibration(label, np.bincount(bins, claimed) / rows, observed, low, high, rows)
