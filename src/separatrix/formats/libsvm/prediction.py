"""A model's answers for the rows of a data file, and how good they are."""

import dataclasses
import math

import numpy as np

from separatrix._types import Floats, Matrix
from separatrix.formats.libsvm.estimators import estimator_of
from separatrix.formats.libsvm.model import CLASSIFIERS, Model
from separatrix.formats.libsvm.probability import class_probabilities, normal_probabilities
from separatrix.svm.imported import checked_at_any_width


class Predictor:
    """Takes rows whose column j is index j."""

    def __init__(self, model: Model) -> None:
        self.model = model
        # With their places as labels, the classes and their pairs stay in the file's order.
        numbered = dataclasses.replace(model, label=np.arange(model.label.size))
        self._estimator = estimator_of(numbered, first_index=0) if model.nr_class > 1 else None

    def _features(self, rows: Matrix) -> Matrix:
        return rows[:, 1:] if self.model.kernel_type == "precomputed" else rows

    def predict(self, rows: Matrix) -> Floats:
        if self._estimator is None:
            return np.full(rows.shape[0], float(self.model.label[0]))
        answers = self._estimator.predict(self._features(rows))
        return np.asarray(self.model.label[answers] if self.model.svm_type in CLASSIFIERS else answers, np.float64)

    def scores(self, rows: Matrix) -> Floats:
        """A one-class model's decision values."""
        assert self._estimator is not None
        return np.asarray(self._estimator.decision_function(self._features(rows)))

    def predict_with_probabilities(self, rows: Matrix) -> tuple[Floats, Floats]:
        """A classifier now answers with its likeliest class, whatever the votes say."""
        model, estimator = self.model, self._estimator
        if estimator is None:
            return self.predict(rows), np.ones((rows.shape[0], 1))
        if model.svm_type == "one_class":
            scores = self.scores(rows)
            return np.where(scores > 0, 1.0, -1.0), normal_probabilities(model.prob_density_marks, scores)
        X, record = checked_at_any_width(estimator, self._features(rows)), estimator.record
        shares = record.values(X, lambda values: class_probabilities(model, record.orientation * values))
        return model.label[shares.argmax(axis=1)].astype(np.float64), shares


def regression_scores(predictions: Floats, targets: Floats) -> tuple[float, float]:
    """The mean squared error, and the squared correlation, which is NaN if either side is constant."""
    error = float(np.mean((predictions - targets) ** 2))
    if not (np.ptp(predictions) and np.ptp(targets)):
        return error, math.nan
    return error, float(np.corrcoef(predictions, targets)[0, 1] ** 2)
