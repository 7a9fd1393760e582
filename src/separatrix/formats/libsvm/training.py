"""Training and cross-validation with LIBSVM's options, by our estimators."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Floats, Matrix
from separatrix._warnings import warn
from separatrix.formats.libsvm.estimators import model_of
from separatrix.formats.libsvm.folds import class_order, splits
from separatrix.formats.libsvm.model import CLASSIFIERS, KERNEL_PARAMETERS, KERNEL_TYPES, REGRESSIONS, SVM_TYPES, Model
from separatrix.formats.libsvm.optima import Optimum, optima_of
from separatrix.formats.libsvm.prediction import Predictor
from separatrix.formats.libsvm.probability import density_marks, noise_scale
from separatrix.formats.registry import class_named

_NOISE_FOLDS = 5


@dataclass(frozen=True)
class Settings:
    svm_type: str
    kernel_type: str
    parameters: Mapping[str, Any]  # By the estimators' names. Each type of SVM takes those that it has.
    class_weights: Mapping[int, float]
    probability: bool

    @property
    def kernel_parameters(self) -> dict[str, float]:
        return {name: self.parameters[name] for name in KERNEL_PARAMETERS.get(self.kernel_type, ())}

    def estimator(self, labels: Floats) -> Any:
        kind = class_named(SVM_TYPES[self.svm_type])
        given = {name: value for name, value in self.parameters.items() if name not in ("degree", "gamma", "coef0")}
        given |= {"kernel": KERNEL_TYPES[self.kernel_type], "probability": self.probability, **self.kernel_parameters}
        if self.svm_type == "c_svc":
            given["class_weight"] = {label: weight for label, weight in self.class_weights.items() if label in labels}
        return kind(**{name: value for name, value in given.items() if name in inspect.signature(kind).parameters})


@dataclass(frozen=True)
class Trained:
    model: Model
    optima: tuple[Optimum, ...]  # Of each problem, in the model's order.
    converged: bool = True


def train(settings: Settings, rows: Matrix, labels: Floats) -> Trained:
    """Column j of ``rows`` is index j. For a precomputed kernel they are dense, with serial numbers in column 0."""
    classifies, precomputed = settings.svm_type in CLASSIFIERS, settings.kernel_type == "precomputed"
    if classifies and not np.ptp(labels):
        return Trained(_constant(settings, int(labels[0])), ())
    X = rows[:, rows[:, 0].astype(np.int64)] if precomputed else rows
    estimator = settings.estimator(labels).fit(X, labels.astype(np.int64) if classifies else labels)
    model = model_of(estimator, first_index=0)
    if precomputed:
        model = dataclasses.replace(model, vectors=sparse.csr_array(rows[estimator.support_, :1]))
    order = np.searchsorted(model.label, class_order(labels)) if classifies else np.arange(2)
    if classifies:
        model = model.in_order(order)
    elif settings.probability:
        model = _calibrated(model, settings, rows, labels)
    return Trained(model, optima_of(estimator, model, order, labels), estimator.certificate_.stop == "converged")


def _constant(settings: Settings, label: int) -> Model:
    kind = settings.svm_type, settings.kernel_type, settings.kernel_parameters
    nothing = np.empty(0), np.empty((0, 0)), sparse.csr_array((0, 1))
    return Model(*kind, *nothing, label=np.array([label]), nr_sv=np.array([0]))


def _calibrated(model: Model, settings: Settings, rows: Matrix, labels: Floats) -> Model:
    if settings.svm_type in REGRESSIONS:
        residuals = labels - cross_validate(settings, rows, labels, _NOISE_FOLDS, lambda trained: None)
        return dataclasses.replace(model, probA=np.array([noise_scale(residuals)]))
    marks = density_marks(Predictor(model).scores(rows))
    if not marks.size:
        warn("the model has no probabilities: they need five rows on each side of the boundary.")
    return dataclasses.replace(model, prob_density_marks=marks)


def cross_validate(
    settings: Settings, rows: Matrix, labels: Floats, count: int, on_fold: Callable[[Trained], None]
) -> Floats:
    """Each row's prediction by the model that did not see it."""
    classifies = settings.svm_type in CLASSIFIERS
    settings = dataclasses.replace(settings, probability=settings.probability and classifies)
    predictions = np.empty(labels.size)
    for kept, held in splits(labels, count, by_class=classifies):
        on_fold(trained := train(settings, rows[kept], labels[kept]))
        predictor = Predictor(trained.model)
        if settings.probability:
            predictions[held] = predictor.predict_with_probabilities(rows[held])[0]
        else:
            predictions[held] = predictor.predict(rows[held])
    return predictions
