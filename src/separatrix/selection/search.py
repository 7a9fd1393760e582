"""Fills a ledger, each candidate by the fastest route that gives the score a plain fit would."""

import time
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from separatrix.kernels.geometry import is_sparse
from separatrix.selection.bayes_search import BayesSearch, can_resmooth
from separatrix.selection.folds import Folds
from separatrix.selection.judging import Judge
from separatrix.selection.ledger import Exam, Ledger, Parameters
from separatrix.selection.svm_paths import has_path
from separatrix.selection.svm_search import Rows, score_paths
from separatrix.selection.wrappers import Wrapper
from separatrix.svm.labels import checked_targets
from separatrix.tables.labels import TargetScale

_PREPARED_BYTES = 1 << 28  # Of prepared folds held at once, so that threads have paths to share out.


def configured(estimator: Any, parameters: Parameters) -> Any:
    return clone(estimator).set_params(**clone(parameters, safe=False))


def search(estimator: Any, folds: Folds, judge: Judge, ledger: Ledger) -> None:
    whole = {place: configured(estimator, ledger.candidates[place]) for place in ledger.waiting}
    wrapper = Wrapper.of(estimator)
    # Otherwise the scorer must see the very estimator and rows that it was written for, or each fit its rows' weights.
    if judge.methods and folds.weights is None:
        inner = {
            place: Wrapper.of(model).inner
            for place, model in whole.items()
            if all(name.startswith(wrapper.prefix) for name in ledger.candidates[place])
        }
        _search_inner(estimator, wrapper, inner, folds, judge, ledger)
    for fold, (train, test) in enumerate(folds.splits):
        for place in np.flatnonzero(~ledger.filled[:, fold]).tolist():
            X_train, X_test = (folds.rows(whole[place], rows, train) for rows in (train, test))
            exam = judge.exam(X_test, folds.labels(test))
            _fit_and_score(whole[place], X_train, folds.labels(train), exam, (place, fold), ledger)
    ledger.confirm_refusals()


def _search_inner(
    estimator: Any, wrapper: Wrapper, inner: dict[int, Any], folds: Folds, judge: Judge, ledger: Ledger
) -> None:
    """Each fold is prepared once for all the candidates that change only the inner model."""
    if wrapper.prefix:
        inner = {place: model for place, model in inner.items() if not get_tags(model).input_tags.pairwise}
    has_values = judge.methods[0] in ("predict", "decision_function")
    svms = {place: model for place, model in inner.items() if has_values and has_path(model)}
    counters = {place: model for place, model in inner.items() if can_resmooth(model)}
    others = [place for place in inner if place not in svms and place not in counters] if wrapper.prepare else []
    if svms and wrapper.prepare is None:
        score_paths(svms, _sharing_rows(folds, judge), ledger)
        svms = {}
    if not (svms or counters or others):
        return
    bayes, held = BayesSearch(counters, judge, ledger), list[Rows]()
    if counters and wrapper.prepare is None and folds.are_complements:
        bayes.count_all(folds.X, folds.y)
    for fold in range(len(folds.splits)):
        with ledger.shortcut([*svms, *counters, *others], fold):
            X_train, y_train, X_test, y_test, scale = _prepared(estimator, wrapper, folds, fold)
            bayes.score(fold, X_train, y_train, X_test, y_test)
            exam = judge.exam(X_test, y_test, scale)
            for place in others:
                _fit_and_score(inner[place], X_train, y_train, exam, (place, fold), ledger)
            if svms:
                held.append(Rows.stacked(fold, X_train, y_train, X_test, exam))
        if sum((rows.X.data if is_sparse(rows.X) else rows.X).nbytes for rows in held) > _PREPARED_BYTES:
            score_paths(svms, held, ledger)
            held = []
    if held:
        score_paths(svms, held, ledger)


def _sharing_rows(folds: Folds, judge: Judge) -> list[Rows]:
    """Folds that need no preparing all point into the same X. A path answers without being shown the held-out rows."""
    exams = [judge.exam(test, folds.labels(test)) for _, test in folds.splits]
    return [Rows(fold, folds.X, folds.y, split, exams[fold]) for fold, split in enumerate(folds.splits)]


def _prepared(
    estimator: Any, wrapper: Wrapper, folds: Folds, fold: int
) -> tuple[Any, Any, Any, Any, TargetScale | None]:
    """A fold's training rows and labels and its held-out ones, as the inner model gets them, and the target's scale."""
    train, test = folds.splits[fold]
    X_train, X_test = (folds.rows(estimator, rows, train) for rows in (train, test))
    y_train, scale = folds.labels(train), None
    if wrapper.prepare is not None:
        X_train, transform = wrapper.prepare(X_train, y_train)
        X_test = transform(X_test)
    if wrapper.scales_target:
        targets = checked_targets(y_train, train.size)
        scale = TargetScale.of(targets)
        y_train = scale.scaled(targets)
    return X_train, y_train, X_test, folds.labels(test), scale


def _fit_and_score(model: Any, X: Any, y: Any, exam: Exam, cell: tuple[int, int], ledger: Ledger) -> None:
    began, fitted = time.perf_counter(), clone(model)
    try:
        fitted.fit(X, y)
        ledger.record(*cell, time.perf_counter() - began, fitted, exam)
    except Exception as error:  # As in GridSearchCV, one bad candidate does not end the search.
        ledger.fail(*cell, error)
