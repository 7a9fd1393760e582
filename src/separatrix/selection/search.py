"""Fills a ledger, each candidate by the fastest route that gives the score a plain fit would."""

import contextlib
import time
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from separatrix.kernels.geometry import is_sparse
from separatrix.selection.bayes_search import BayesSearch, are_complements, can_resmooth
from separatrix.selection.card_search import shares_card
from separatrix.selection.folds import Folds
from separatrix.selection.judging import Judge
from separatrix.selection.ledger import Exam, Ledger, Parameters
from separatrix.selection.svm_search import Rows, score_paths
from separatrix.selection.wrappers import Wrapper
from separatrix.svm.labels import checked_targets
from separatrix.svm.paths import has_path
from separatrix.tables.labels import TargetScale

_PREPARED_BYTES = 1 << 28  # Of prepared folds held at once, so that threads have paths to share out.


def configured(estimator: Any, parameters: Parameters) -> Any:
    return clone(estimator).set_params(**clone(parameters, safe=False))


def search(estimator: Any, folds: Folds, judge: Judge, ledger: Ledger) -> None:
    whole = {place: configured(estimator, ledger.candidates[place]) for place in ledger.waiting}
    wrapper = Wrapper.of(estimator)
    if judge.methods:  # Otherwise the scorer must see the very estimator and rows that it was written for.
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


def _search_inner(
    estimator: Any, wrapper: Wrapper, inner: dict[int, Any], folds: Folds, judge: Judge, ledger: Ledger
) -> None:
    """Each fold is prepared once for all the candidates that change only the inner model."""
    if wrapper.prefix:
        inner = {place: model for place, model in inner.items() if not get_tags(model).input_tags.pairwise}
    has_values = judge.methods[0] in ("predict", "decision_function")
    svms = {place: model for place, model in inner.items() if has_values and (has_path(model) or shares_card(model))}
    counters = {place: model for place, model in inner.items() if can_resmooth(model)}
    others = [place for place in inner if place not in svms and place not in counters] if wrapper.prepare else []
    bayes, prepared = BayesSearch(counters, judge, ledger), list[Rows]()
    if svms and wrapper.prepare is None:
        exams = (judge.exam(test, folds.labels(test)) for _, test in folds.splits)
        score_paths(svms, [Rows(k, folds.X, folds.y, folds.splits[k], exam) for k, exam in enumerate(exams)], ledger)
        svms = {}
    if counters and wrapper.prepare is None and are_complements(folds.splits, len(folds.y)):
        bayes.count_all(folds.X, folds.y)
    for fold, (train, test) in enumerate(folds.splits if svms or counters or others else ()):
        X_train, X_test = (folds.rows(estimator, rows, train) for rows in (train, test))
        y_train, y_test, scale = folds.labels(train), folds.labels(test), None
        with contextlib.suppress(ValueError):  # Plain fits will meet the fault again, each for its own cell.
            if wrapper.prepare is not None:
                X_train, transform = wrapper.prepare(X_train, y_train)
                X_test = transform(X_test)
            if wrapper.scales_target:
                scale = TargetScale.of(y_train := checked_targets(y_train, train.size))
                y_train = scale.scaled(y_train)
            bayes.score(fold, X_train, y_train, X_test, y_test)
            exam = judge.exam(X_test, y_test, scale)
            for place in others:
                _fit_and_score(inner[place], X_train, y_train, exam, (place, fold), ledger)
            if svms:
                prepared.append(Rows.stacked(fold, X_train, y_train, X_test, exam))
        size = sum((rows.X.data if is_sparse(rows.X) else rows.X).nbytes for rows in prepared)
        if prepared and (size > _PREPARED_BYTES or fold == len(folds.splits) - 1):
            score_paths(svms, prepared, ledger)
            prepared = []


def _fit_and_score(model: Any, X: Any, y: Any, exam: Exam, cell: tuple[int, int], ledger: Ledger) -> None:
    began, fitted = time.perf_counter(), clone(model)
    try:
        fitted.fit(X, y)
        ledger.record(*cell, time.perf_counter() - began, fitted, exam)
    except Exception as error:  # As in GridSearchCV, one bad candidate does not end the search.
        ledger.fail(*cell, error)
