"""Rows dealt into folds, for calibrating and for scoring."""

import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import _safe_indexing, get_tags

from separatrix._types import Array, Ints
from separatrix.tables.table import Table


def shuffled_splits(labels: Array, folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Stratified folds that put up with rare classes, and number no more than the rows of the commonest."""
    folds = min(folds, np.unique(labels, return_counts=True)[1].max())
    with warnings.catch_warnings(action="ignore"):
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels)) if folds > 1 else []


def fold_rows(estimator: Any, X: Any, rows: Ints, train: Ints) -> Any:
    """Some rows of X as ``estimator`` takes them: a precomputed kernel keeps the training rows' columns."""
    if get_tags(estimator).input_tags.pairwise:
        return (X if hasattr(X, "tocsr") else np.asarray(X))[np.ix_(rows, train)]
    return X[rows] if isinstance(X, Table) else _safe_indexing(X, rows)
