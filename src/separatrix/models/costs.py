"""Any classifier, made to choose the label whose expected cost is least."""

import copy
import dataclasses
import numbers
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._cluster.partitions import gathered
from separatrix._labels import accuracy, label_array
from separatrix._types import Array, Floats, Ints
from separatrix._weights import checked_weights
from separatrix._wording import listed, quoted
from separatrix.models.calibration import Calibrator, fit_calibrators, probabilities, raw_scores
from separatrix.models.labelled import true_labels
from separatrix.models.splits import fold_rows, shuffled_splits
from separatrix.models.table_model import TableModel, estimator_has
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table

FOLDS = 5


@dataclass(frozen=True, eq=False)
class CostExplanation:
    """Why one label was the cheapest. ``reasons`` is the estimator's own explanation, which knows nothing of costs."""

    prediction: Any
    classes: Array
    proba: Floats
    expected_costs: Floats
    reasons: Any


class CostSensitive(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the label j with the least expected cost, Σᵢ P(i | row) · cost[i, j].

    - ``estimator``: any classifier with ``decision_function`` or ``predict_proba``. `tune` takes its parameters by
      their own names, and the whole can be saved if it can.
    - ``costs``: a dict from a label to the cost of missing it, where any other label costs 1. Or a matrix, with the
      true class down and the predicted class across, in the order of ``classes_``.
    - ``cv``: the folds to calibrate on, as a number of shuffled ones, a splitter, or pairs of training and held-out
      rows. A model file keeps only a number.

    Platt's sigmoid turns held-out scores into probabilities, each class against the rest. Isotonic regression then
    corrects its shape, and counts for more the more rows there are. The map rises strictly, so with two classes rows
    keep their order. ``score`` is still accuracy.

    Attributes: ``estimator_`` (a clone fitted on all rows), ``classes_`` and ``costs_`` (the matrix).

    One day in five is wet whatever the forecast, and that is enough if missing a wet day costs 9:

    >>> from separatrix import NaiveBayes
    >>> days, weather = {"forecast": ["fair", "foul"] * 50}, ["wet"] * 20 + ["dry"] * 80
    >>> model = CostSensitive(NaiveBayes(), {"wet": 9}).fit(days, weather)
    >>> model.predict({"forecast": ["fair"]}).tolist(), model.predict_proba({"forecast": ["fair"]}).round(1).tolist()
    (['wet'], [[0.8, 0.2]])
    """

    score = scoring_dask(ClassifierMixin.score, accuracy)

    def __init__(self, estimator: Any, costs: Any, *, cv: Any = FOLDS) -> None:
        self.estimator = estimator
        self.costs = costs
        self.cv = cv

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on all rows, and once more for each fold. Around a `TableModel`, ``y`` may name the target column."""
        _require_scores(self.estimator)
        X, y, sample_weight = gathered(X, y, sample_weight)
        is_named = isinstance(self.estimator, TableModel) and isinstance(y, str | int | None)
        X = as_table(X) if is_named or (isinstance(X, Mapping) and not hasattr(X, "shape")) else X
        whole = _fitted(self.estimator, X, y, sample_weight)
        labels = true_labels(whole, X, y) if is_named else label_array(y)
        costs, weight = cost_matrix(self.costs, whole.classes_), checked_weights(sample_weight, len(labels))
        code_of = {label: code for code, label in enumerate(whole.classes_.tolist())}
        codes = np.where(weight > 0, [code_of.get(label, -1) for label in labels.tolist()], -1)
        (X,) = (X,) if isinstance(X, Table) else indexable(X)

        rows, scores = [], []
        for train, test in self._splits(X, codes):
            # A fold that lacks a class cannot score it.
            if np.isin(range(len(costs)), codes[train]).all() and (test := test[codes[test] >= 0]).size:
                known = y if is_named else labels[train], None if sample_weight is None else weight[train]
                with warnings.catch_warnings(action="ignore"):  # The fit on all rows has said what there is to say.
                    model = _fitted(self.estimator, fold_rows(whole, X, train, train), *known)
                rows.append(test)
                scores.append(raw_scores(model, fold_rows(whole, X, test, train)))
        # A class of one row, or of one group, is never held out. Without rows here it would never be predicted.
        scored = [code for part in rows for code in np.unique(codes[part])]
        if (unscored := np.flatnonzero((codes >= 0) & ~np.isin(codes, scored))).size:
            rows.append(unscored)
            scores.append(raw_scores(whole, fold_rows(whole, X, unscored, np.arange(codes.size))))
        held = np.concatenate(rows)
        self._calibrators = fit_calibrators(np.vstack(scores), codes[held], weight[held])
        self.estimator_, self.costs_ = whole, costs
        return self

    def _splits(self, X: Any, codes: Ints) -> Iterable[tuple[Ints, Ints]]:
        everyone, used = np.arange(codes.size), np.flatnonzero(codes >= 0)
        if not isinstance(self.cv, numbers.Number):
            splits = check_cv(self.cv, codes, classifier=True).split(X, codes)
            return [(everyone[train], everyone[test]) for train, test in splits]
        if not isinstance(self.cv, numbers.Integral) or int(self.cv) < 2:
            raise ValueError(f"cv={self.cv!r} is not valid; use 2 or more folds, or a splitter such as KFold.")
        return [(used[train], used[test]) for train, test in shuffled_splits(codes[used], int(self.cv), seed=0)]

    @lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, shape (rows, classes). Neither the costs nor class weights tilt them."""
        check_is_fitted(self)
        return probabilities(self._calibrators, raw_scores(self.estimator_, X))

    @lazy_on_dask
    def predict(self, X: Any) -> Array:
        """The label of least expected cost for each row."""
        expected = self.predict_proba(X) @ self.costs_
        return np.asarray(self.classes_[expected.argmin(axis=1)])

    @available_if(estimator_has("explain"))  # type: ignore[untyped-decorator]
    def explain(self, X: Any, **options: Any) -> tuple[CostExplanation, ...]:
        """For each row, its ``prediction``, and ``proba`` and ``expected_costs`` in the order of ``classes``.

        ``reasons`` is the estimator's own explanation, which takes ``options``.
        """
        (X,) = gathered(X)
        proba, labels = self.predict_proba(X), self.classes_.tolist()
        return tuple(
            CostExplanation(labels[costs.argmin()], self.classes_, shares, costs, reasons)
            for shares, costs, reasons in zip(
                proba, proba @ self.costs_, self.estimator_.explain(X, **options), strict=True
            )
        )

    @property
    def classes_(self) -> Array:
        return np.asarray(self.estimator_.classes_)

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        return np.asarray(self.estimator_.feature_names_in_)

    @property
    def reads_tables(self) -> bool:
        return bool(getattr(self.estimator, "reads_tables", False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _state(self) -> dict[str, Any]:
        costs = {label: float(cost) for label, cost in self.costs.items()} if _is_by_label(self.costs) else self.costs_
        calibrators = [dataclasses.asdict(each) for each in self._calibrators]
        cv = int(self.cv) if isinstance(self.cv, numbers.Integral) else FOLDS  # A splitter is code.
        return {"estimator": self.estimator_, "costs": costs, "cv": cv, "calibrators": calibrators}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        _require_scores(estimator := state["estimator"])
        model = cls(clone(estimator), state["costs"], cv=state["cv"])
        model.estimator_, model.costs_ = estimator, cost_matrix(model.costs, estimator.classes_)
        model._calibrators, classes = [Calibrator(**each) for each in state["calibrators"]], len(model.costs_)
        if len(model._calibrators) != classes - (classes == 2) or not all(c.is_valid for c in model._calibrators):
            raise ValueError("its calibration does not match its classes")
        return model


def without_costs(estimator: Any) -> Any:
    """The estimator that does the learning."""
    if isinstance(estimator, CostSensitive):
        return getattr(estimator, "estimator_", estimator.estimator)
    return estimator


def inside_out(model: CostSensitive) -> TableModel:
    """A fitted CostSensitive(TableModel(e)) as the TableModel(CostSensitive(e)) that predicts the same."""
    outer, inner = copy.copy(model.estimator_), copy.copy(model)
    inner.estimator, inner.estimator_ = outer.estimator, outer.estimator_
    outer.estimator, outer.estimator_ = clone(inner), inner
    return outer  # type: ignore[no-any-return]


def cost_matrix(costs: Any, classes: Array) -> Floats:
    """The cost of each prediction (across) for each true class (down).

    >>> cost_matrix({"b": 5}, np.array(["a", "b"])).tolist()
    [[0.0, 1.0], [5.0, 0.0]]
    """
    labels, count = np.asarray(classes).tolist(), len(classes)
    if count < 2:
        raise ValueError(f"y has only one class, {listed(labels)}, so there is nothing to choose between.")
    if unknown := [label for label in costs.keys() if label not in labels] if _is_by_label(costs) else []:  # noqa: SIM118
        raise ValueError(f"costs names {listed(unknown)}, but the classes are {listed(labels, 20)}.")
    try:
        if _is_by_label(costs):
            given = np.array([costs.get(label, 1) for label in labels], np.float64)[:, None] + np.zeros(count)
            matrix = np.where(np.eye(count, dtype=bool), 0.0, given)
        else:
            matrix = np.array(costs, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (count, count):
        raise ValueError(
            f"costs must map labels to numbers, as in {{{quoted(labels[-1])}: 5}}, or be a {count} × {count} matrix "
            f"for the classes {listed(labels)}."
        )
    for true, predicted in np.argwhere(~(np.isfinite(matrix) & (matrix >= 0)))[:1]:
        raise ValueError(
            f"The cost of taking {quoted(labels[true])} for {quoted(labels[predicted])} is "
            f"{matrix[true, predicted]:g}; costs must be finite and not negative."
        )
    if not np.ptp(matrix, axis=1).any():
        raise ValueError("With these costs no prediction is worse than another; give some mistake a cost above 0.")
    return matrix


def _is_by_label(costs: Any) -> bool:
    """A pandas Series counts as a mapping, and a data frame as a matrix."""
    return hasattr(costs, "keys") and getattr(costs, "ndim", 1) == 1


def _fitted(estimator: Any, X: Any, y: Any, weight: Any) -> Any:
    return clone(estimator).fit(X, y, **({} if weight is None else {"sample_weight": weight}))


def _require_scores(estimator: Any) -> None:
    is_instance = not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__")
    has_scores = hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")
    if not (is_instance and is_classifier(estimator) and has_scores):
        raise ValueError(
            f"CostSensitive needs a classifier with decision_function or predict_proba, not {estimator!r}."
        )
