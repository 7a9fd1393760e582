"""Rows with what a model said of them, and every score that can be taken from that."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn import metrics

from separatrix._rows import row_count
from separatrix._types import Array, Bools, Floats
from separatrix.selection.evaluation import Evaluation, Ranking, Threshold, positive_class
from separatrix.selection.ranking import class_scores
from separatrix.selection.residuals import Residuals

LEAST_PROBABILITY = 1e-15  # Or one row that a model rules out would make its log loss infinite.
THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)


@dataclass(frozen=True, eq=False)
class Predictions:
    """``scores`` has a column for each of ``classes``, and is NaN where unknown. A regression has neither."""

    truth: Array
    predicted: Array
    classes: Array | None = None
    scores: Floats | None = None

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        def stacked(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            is_mixed = len({getattr(each, "dtype", np.dtype(object)).kind for each in arrays}) > 1
            return None if arrays[0] is None else np.concatenate(arrays, dtype=object if is_mixed else None)

        return cls(stacked("truth"), stacked("predicted"), parts[0].classes, stacked("scores"))

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Any) -> Self:
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, truth=self.truth[rows], predicted=self.predicted[rows], scores=scores)

    @property
    def right(self) -> Bools:
        return np.asarray(self.truth == self.predicted)

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation.empty(self.classes) + Evaluation.of(self.truth, self.predicted)

    @property
    def residuals(self) -> Residuals:
        return Residuals.of(self.truth, self.predicted)

    def against_rest(self, k: int) -> tuple[Bools, Floats]:
        """Which rows are of class number k, and each row's score for it."""
        assert self.classes is not None
        assert self.scores is not None
        return self.truth.astype(object) == self.classes.tolist()[k], self.scores[:, k]

    @property
    def positive(self) -> int:
        """Of two classes, the number of the one that is looked for."""
        return positive_class([int(self.against_rest(k)[0].sum()) for k in (0, 1)])


def scores_by_class(model: Any, X: Any, classes: Array) -> Floats:
    """`class_scores`, with a column for each of ``classes``. One that ``model`` never saw gets its lowest score."""
    if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        return np.full((row_count(X), len(classes)), np.nan)
    own, place = class_scores(model, X), {label: k for k, label in enumerate(classes.tolist())}
    scores = np.full((len(own), len(classes)), own.min(initial=0))
    scores[:, [place[label] for label in model.classes_.tolist()]] = own
    return scores


def _area(measure: Callable[[Bools, Floats], float], rows: Predictions, k: int) -> float:
    belongs, scores = rows.against_rest(k)
    is_defined = belongs.any() and not belongs.all() and np.isfinite(scores).all()
    return float(measure(belongs, scores)) if is_defined else math.nan


def roc_auc(rows: Predictions) -> float:
    """The chance that a row of a class scores above one outside it, averaged over the classes that have rows."""
    assert rows.classes is not None
    numbers = range(len(rows.classes))
    areas = [_area(metrics.roc_auc_score, rows, k) for k in ([rows.positive] if len(numbers) == 2 else numbers)]
    return math.nan if np.isnan(areas).all() else float(np.nanmean(areas))


def average_precision(rows: Predictions, positive: int | None = None) -> float:
    return _area(metrics.average_precision_score, rows, rows.positive if positive is None else positive)


def f1(rows: Predictions, positive: int | None = None) -> float:
    return float(rows.evaluation.f1[rows.positive if positive is None else positive])


def log_loss(rows: Predictions) -> float:
    """The scores must be probabilities."""
    given = (rows.scores * (rows.truth[:, None] == rows.classes)).sum(axis=1)
    return float(-np.log(np.maximum(given, LEAST_PROBABILITY)).mean())


# By the names of scikit-learn's scorers, in all of which higher is better.
CLASS_SCORES: dict[str, Callable[..., float]] = {
    "accuracy": lambda rows: rows.evaluation.accuracy,
    "balanced_accuracy": lambda rows: float(np.nanmean(rows.evaluation.recall)),
    "f1": f1,
    "f1_macro": lambda rows: rows.evaluation.f1_macro,
    "matthews_corrcoef": lambda rows: float(metrics.matthews_corrcoef(rows.truth, rows.predicted)),
    "roc_auc": roc_auc,
    "average_precision": average_precision,
    "neg_log_loss": lambda rows: -log_loss(rows),
}
NUMBER_SCORES: dict[str, Callable[..., float]] = {
    "r2": lambda rows: rows.residuals.r2,
    "neg_mean_absolute_error": lambda rows: -rows.residuals.mae,
    "neg_root_mean_squared_error": lambda rows: -rows.residuals.rmse,
}
OF_TWO_CLASSES = ("f1", "average_precision")


def score_function(name: str, labels: Array, place: str) -> Callable[[Predictions], float]:
    """The score of that name. All of ``labels`` settle the positive class, so that every fold has the same."""
    if name not in OF_TWO_CLASSES:
        return (CLASS_SCORES | NUMBER_SCORES)[name]
    positive = _positive_of(name, np.unique(labels, return_counts=True)[1].tolist(), place)
    return lambda rows: CLASS_SCORES[name](rows, positive)


def _positive_of(name: str, sizes: list[int], place: str) -> int:
    if len(sizes) != 2:
        raise ValueError(
            f"The score {name} needs two classes, but {place} has {len(sizes):,}; use f1_macro or roc_auc."
        )
    return positive_class(sizes)


def assessed(counts: Evaluation, rows: Predictions, costs: Floats | None) -> Evaluation:
    """``counts`` with what only scores can tell. ``rows`` may be a sample of the rows that were counted."""
    assert rows.classes is not None
    if len(rows.classes) != 2:
        return replace(counts, ranking=Ranking(len(rows), roc_auc(rows)), costs=costs)
    positive = positive_class(counts.support[:2].tolist())
    thresholds = () if costs is None else _thresholds(rows, positive, costs)
    ranking = Ranking(len(rows), roc_auc(rows), positive, average_precision(rows, positive), thresholds)
    return replace(counts, ranking=ranking, costs=costs)


def _thresholds(rows: Predictions, positive: int, costs: Floats) -> tuple[Threshold, ...]:
    """What comes of choosing the positive class above each of some probabilities, the costs' own among them."""
    belongs, proba = rows.against_rest(positive)
    ordered = costs[np.ix_(*[[1 - positive, positive]] * 2)]
    false_alarm, miss = ordered[0, 1] - ordered[0, 0], ordered[1, 0] - ordered[1, 1]
    own = float(false_alarm / (false_alarm + miss)) if false_alarm + miss > 0 else math.nan
    found = []
    for level in sorted({*(each for each in THRESHOLDS if not abs(each - own) < 1e-3), *[own] * (0 <= own <= 1)}):
        confusion = np.bincount(2 * belongs + (proba > level), minlength=4).reshape(2, 2)
        counts = Evaluation((False, True), confusion, costs=ordered)
        chosen = int(confusion[:, 1].sum())
        found.append(Threshold(level, chosen, counts.precision[1], counts.recall[1], counts.cost, level == own))
    return tuple(found)


def scorer_for(name: str, labels: Array, place: str, *, by_probability: bool) -> Any:
    """For `tune`: ``name`` itself, or a scorer where scikit-learn's of that name would not take these labels."""
    classes, sizes = np.unique(labels, return_counts=True)
    methods = ("predict_proba",) if by_probability else ("decision_function",)
    if name in OF_TWO_CLASSES:
        positive = classes.tolist()[_positive_of(name, sizes.tolist(), place)]
        if name == "f1":
            return metrics.make_scorer(metrics.f1_score, pos_label=positive, zero_division=0)
        return metrics.make_scorer(metrics.average_precision_score, response_method=methods, pos_label=positive)
    if name == "roc_auc" and len(classes) > 2:
        return metrics.make_scorer(_roc_auc_of_many, response_method=methods, classes=classes)
    return name


def _roc_auc_of_many(truth: Array, scores: Floats, classes: Array) -> float:
    if scores.shape[1:] != classes.shape:
        raise ValueError("A fold's training rows lack a class, so it has no ROC AUC; use f1_macro.")
    return roc_auc(Predictions(truth, truth, classes, scores))
