"""Scorers, and what they are shown."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.metrics import check_scoring

from separatrix._types import Array
from separatrix.selection.ledger import Exam
from separatrix.tables.labels import TargetScale


class Answers(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a fitted regressor before a scorer, which asks only about the held-out rows."""

    def __init__(self, predicted: Array) -> None:
        self.predicted = predicted

    def predict(self, X: Any) -> Array:
        return self.predicted


class ClassAnswers(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The same for a classifier."""

    def __init__(self, predicted: Array, decision: Any, classes: Any) -> None:
        self.predicted, self.decision, self.classes = predicted, decision, classes
        self.classes_ = classes

    def predict(self, X: Any) -> Array:
        return self.predicted

    def decision_function(self, X: Any) -> Any:
        return self.decision


class Judge:
    """A scorer, and what can be known of its needs."""

    def __init__(self, estimator: Any, scoring: Any) -> None:
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring={scoring!r} is not valid; give one scorer, as a name or a function.")
        if scoring is None and not hasattr(estimator, "score"):
            raise ValueError(f"{type(estimator).__name__} has no score of its own; give scoring, a name or a function.")
        self.scorer = check_scoring(estimator, scoring)
        usual = "accuracy" if is_classifier(estimator) else "r2" if is_regressor(estimator) else "score"
        self._is_default = scoring is None
        self.name = usual if scoring is None else scoring if isinstance(scoring, str) else "score"
        # The methods that a scorer of scikit-learn's tries, in order. Any other may look at anything.
        methods = "predict" if scoring is None else getattr(self.scorer, "_response_method", ())
        self.methods = (methods,) if isinstance(methods, str) else tuple(methods)

    def exam(self, X: Any, y: Any, scale: TargetScale | None = None) -> Exam:
        """``scale`` is for a model taken out of a wrapper that standardises its target."""
        return lambda model: self._score(model, X, y, scale)

    def _score(self, model: Any, X: Any, y: Any, scale: TargetScale | None) -> float:
        if scale is not None:
            model = Answers(scale.unscaled(model.predict(X)))
        plain = inspect.unwrap(type(model).score) if self._is_default else None
        if self.name == "accuracy" and plain in (None, ClassifierMixin.score) and np.ndim(y) == 1:
            return float(np.mean(model.predict(X) == y))  # scikit-learn's checks take longer than some fits.
        return float(self.scorer(model, X) if y is None else self.scorer(model, X, y))
