"""Which columns a model leans on: how far its score falls when one of them is shuffled."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.inspection import permutation_importance

from separatrix._types import Array, Ints
from separatrix.models.costs import without_costs
from separatrix.models.explanation import sparse_name
from separatrix.models.table_model import TableModel
from separatrix.selection.metrics import Predictions, roc_auc, scores_by_class
from separatrix.tables.names import gathered_names, vector_of
from separatrix.tables.table import Table
from separatrix.text.classifier import TextClassifier

MOST_COLUMNS = 1000
_PREDICTIONS = 150_000  # Rows times columns times shuffles, where the limits below allow it.
_ROWS, _SHUFFLES = (200, 3000), (2, 5)


@dataclass(frozen=True)
class ColumnImportance:
    column: str
    drop: float  # The mean fall of the score.
    spread: float  # Its standard deviation over the shuffles.


@dataclass(frozen=True)
class Importance:
    columns: tuple[ColumnImportance, ...]  # The weightiest first.
    scoring: str  # "roc_auc" or "r2".
    score: float  # With nothing shuffled.
    rows: int
    has_labels: bool  # Without them, the model is scored against its own answers.
    untried: int  # Columns past the limit.
    phrases: Mapping[Any, Mapping[str, float]]  # Each class's most telling ones, for a model of text.


def rows_wanted(model: TableModel) -> int:
    """How many rows to sample."""
    return int(np.clip(_PREDICTIONS // (_SHUFFLES[1] * min(model.n_features_in_, MOST_COLUMNS)), *_ROWS))


def importance(
    model: TableModel, features: Table, truth: Array | None, progress: Callable[[float], None], top: int = 10
) -> Importance:
    """``features`` are matched to the model's columns. A column that is encoded as many is shuffled as one.

    ``top`` is the number of phrases for each class.
    """
    names, shuffled, untried = (_of_columns if features.sparse is None else _of_features)(model, features)
    answer = model.decision_function if is_outlier_detector(model) else model.predict
    if not names:
        raise ValueError("The model uses no column, so there are none to rank; fit it on columns that vary.")
    values = set() if truth is None else set(truth.tolist())
    has_labels = len(values.intersection(model.classes_.tolist()) if is_classifier(model) else values) > 1
    if truth is None or not has_labels:
        truth = answer(features)
    if len(set(truth.tolist())) < 2:
        raise ValueError(
            f"Every row of {features.where()} gets the same prediction, so no column stands out; give more varied rows "
            "with their labels, or explain one with --row."
        )
    shuffles, done = int(np.clip(_PREDICTIONS // (len(features) * max(len(names), 1)), *_SHUFFLES)), []

    def score(_: Any, order: Ints, __: Any) -> float:
        rows = shuffled(order)
        if is_classifier(model):
            done.append(
                roc_auc(Predictions(truth, truth, model.classes_, scores_by_class(model, rows, model.classes_)))
            )
        else:
            done.append(Predictions(truth, answer(rows)).residuals.r2)
        progress(len(done) / (1 + shuffles * len(names)))
        return done[-1]

    # scikit-learn shuffles the columns of an array, so it is given the rows' numbers in place of the cells.
    order = np.tile(np.arange(len(features))[:, None], len(names))
    with warnings.catch_warnings(action="ignore"):  # Shuffled rows are not the user's, so no warning is about those.
        found = permutation_importance(model, order, truth, scoring=score, n_repeats=shuffles, random_state=0)
    columns = map(ColumnImportance, names, found.importances_mean.tolist(), found.importances_std.tolist())
    ranked = tuple(sorted(columns, key=lambda each: -each.drop))
    learner, scoring = without_costs(model.estimator_), "roc_auc" if is_classifier(model) else "r2"
    phrases = learner.top_phrases(top) if isinstance(learner, TextClassifier) else {}
    return Importance(ranked, scoring, done[0], len(features), has_labels, untried, phrases)


Shuffler = tuple[
    list[str], Callable[[Ints], Any], int
]  # The names, the rows in given orders, and how many are untried.


def _of_columns(model: TableModel, features: Table) -> Shuffler:
    vector = vector_of(dict(model.schema_.vectors))
    used = gathered_names(model.schema_.needed, dict(model.schema_.vectors))
    names = list(used[:MOST_COLUMNS])

    def shuffled(order: Ints) -> Table:
        orders = dict(zip(names, order.T, strict=True))
        columns = (each.take(orders.get(vector.get(each.name, each.name), slice(None))) for each in features.columns)
        return Table(columns, features.origin)

    return names, shuffled, len(used) - len(names)


def _of_features(model: TableModel, features: Table) -> Shuffler:
    """Of sparse features, those that are most often nonzero."""
    rows: Any = features.sparse
    X = sparse.csc_array(rows)
    counts = np.diff(X.indptr)
    tried = np.argsort(-counts, kind="stable")[: np.clip(np.count_nonzero(counts), 1, MOST_COLUMNS)]
    cells = X[:, tried].toarray()

    def shuffled(order: Ints) -> Any:
        change = sparse.coo_array(np.take_along_axis(cells, order, axis=0) - cells)
        return rows + sparse.csr_matrix((change.data, (change.row, tried[change.col])), X.shape)

    return [sparse_name(model.schema_, index) for index in tried.tolist()], shuffled, X.shape[1] - tried.size
