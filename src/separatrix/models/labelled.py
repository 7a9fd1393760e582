"""A fitted classifier, bare or in a TableModel, together with rows whose labels are known."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from separatrix._labels import label_array
from separatrix._types import Array
from separatrix.models.table_model import TableModel, labels_in
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.conditionals import distributions_of
from separatrix.naive_bayes.distribution import Distribution
from separatrix.tables.convert import as_table
from separatrix.tables.labels import known_labels, require_shared_labels, target_values


def estimator_of(model: Any) -> Any:
    """The fitted classifier itself."""
    if not isinstance(model, BaseEstimator) or not is_classifier(model):
        raise ValueError(f"This figure is of a fitted classifier, such as SVC, and not of a {type(model).__name__}.")
    check_is_fitted(model)
    return model.estimator_ if isinstance(model, TableModel) else model


def class_distributions(model: Any) -> list[Distribution]:
    """What a Naive Bayes model has learnt of each column, under the names that its user knows."""
    estimator, encoder = estimator_of(model), getattr(model, "encoder_", None)
    if not isinstance(estimator, BaseNaiveBayes):
        raise ValueError(f"Only Naive Bayes has a distribution in each class, and this is {type(estimator).__name__}.")
    return distributions_of(estimator, encoder.feature_names if encoder else None)


def true_labels(model: Any, X: Any, y: Any) -> Array:
    """Each row's label, spelt as in ``classes_``. A TableModel can find them in X, under its target or the name y."""
    estimator_of(model)
    is_table_model = isinstance(model, TableModel)
    if X is None or (y is None and not is_table_model):
        raise ValueError("Give the rows X and their labels y, after the model.")
    table = as_table(X, like=model.schema_ if is_table_model else None)
    if y is None:
        labels = labels_in(model, table)
    elif is_table_model and isinstance(y, str | int):
        labels = target_values(table.column(y), table.origin)
    else:
        labels = label_array(y)
    if len(labels) != len(table) or not len(table):
        raise ValueError(f"There are {len(table):,} rows and {len(labels):,} labels; give rows with one label each.")
    labels = known_labels(labels, np.asarray(model.classes_))
    require_shared_labels(labels, model.classes_, table.where())
    return labels
