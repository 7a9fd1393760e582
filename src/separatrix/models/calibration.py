"""Probabilities for any classifier, from what rows that it has not seen say about its scores."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from separatrix._types import Bools, Floats

# With this many rows on the rarer side, the isotonic curve and the sigmoid count alike. With fewer, the first is noisy.
_EVEN_ROWS = 200
_CERTAIN = 30.0  # The log odds that stand for a probability of exactly 1.
_LINEAR_UP_TO = 5.0


def decision_values(model: Any, X: Any) -> Floats:
    """``decision_function`` with a column for each class, whatever shape the model gives it."""
    estimator = getattr(model, "estimator_", model)
    if getattr(estimator, "decision_function_shape", None) == "ovo":
        by_class = copy.copy(estimator).set_params(decision_function_shape="ovr")
        return decision_values(by_class, X if estimator is model else model.prepare(X))
    values = np.asarray(model.decision_function(X))
    return np.column_stack([-values, values]) if values.ndim == 1 else values


def raw_scores(model: Any, X: Any) -> Floats:
    """For each class, a number that rises with its chance. Shape (rows, classes)."""
    if hasattr(model, "decision_function") and (len(model.classes_) == 2 or not hasattr(model, "predict_proba")):
        scores = decision_values(model, X)
    else:
        with np.errstate(divide="ignore"):
            has_logs = hasattr(model, "predict_log_proba")  # They tell apart probabilities that round to 1.
            logs = np.asarray(model.predict_log_proba(X) if has_logs else np.log(model.predict_proba(X)))
        others = [np.logaddexp.reduce(np.delete(logs, k, axis=1), axis=1) for k in range(logs.shape[1])]
        scores = np.nan_to_num(logs - np.transpose(others), posinf=_CERTAIN, neginf=-_CERTAIN)
    # Naive Bayes gives log odds in the thousands, and a few of those that are wrong would flatten a sigmoid.
    return np.asarray(_LINEAR_UP_TO * np.arcsinh(scores / _LINEAR_UP_TO), np.float64)


@dataclass(frozen=True, eq=False)
class Calibrator:
    """A strictly rising map from a score to the probability of one class.

    Platt's sigmoid 1 / (1 + exp(A score + B)) comes first. A line through the points (``claimed``, ``observed``) then
    corrects its shape. Those are the centres of the steps of an isotonic regression, whose flat steps would tie rows.
    """

    A: float
    B: float
    claimed: Floats
    observed: Floats

    @classmethod
    def fit(cls, scores: Floats, belongs: Bools, weight: Floats) -> Self:
        from sklearn.isotonic import IsotonicRegression

        from separatrix.svm.probability import fit_sigmoid

        A, B = fit_sigmoid(scores, np.where(belongs, 1.0, -1.0), weight)
        p = expit(-(A * scores + B))
        rates, step = np.unique(
            IsotonicRegression().fit_transform(p, belongs, sample_weight=weight), return_inverse=True
        )
        centres = np.maximum.accumulate(np.bincount(step, weight * p) / np.bincount(step, weight))
        trust = 1 - _EVEN_ROWS / (_EVEN_ROWS + min(weight[belongs].sum(), weight[~belongs].sum()))
        return cls(A, B, np.r_[0, centres, 1], np.r_[0, trust * rates + (1 - trust) * centres, 1])

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(np.interp(expit(-(self.A * scores + self.B)), self.claimed, self.observed))

    @property
    def is_valid(self) -> bool:
        """For one that comes from a file."""
        points = np.array([self.claimed, self.observed], np.float64)
        return bool(np.isfinite([self.A, self.B]).all() and points.ndim == 2 and (abs(points - 0.5) <= 0.5).all())


def fit_calibrators(scores: Floats, codes: Any, weight: Floats) -> list[Calibrator]:
    """One for each class against the rest; of two classes, only for the second."""
    classes = range(scores.shape[1])
    return [Calibrator.fit(scores[:, k], codes == k, weight) for k in classes[len(classes) == 2 :]]


def probabilities(calibrators: list[Calibrator], scores: Floats) -> Floats:
    if len(calibrators) == 1:
        second = calibrators[0](scores[:, 1])
        return np.column_stack([1 - second, second])
    shares = np.column_stack([each(column) for each, column in zip(calibrators, scores.T, strict=True)])
    shares += np.finfo(np.float64).tiny  # Where all underflow, the classes share alike.
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
