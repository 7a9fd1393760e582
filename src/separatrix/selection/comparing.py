"""Several classifiers on the same folds."""

import dataclasses
import functools
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from separatrix._threads import single_threaded_blas
from separatrix._types import Array, Bools, Floats, Ints
from separatrix.models.table_model import TableModel
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.selection.contenders import Contender, named, own_contenders, usual_contenders
from separatrix.selection.curves import crossing, curve_sizes, dealt
from separatrix.selection.folds import Folds, Shuffled
from separatrix.selection.results import Comparison, Estimate, LearningCurve, ModelResult
from separatrix.selection.uncertainty import across_folds, lead, share
from separatrix.selection.wrappers import encoded
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table

_LEAST_PROBABILITY = 1e-15  # Or one row that a model rules out would make its log loss infinite.


class _Trial(NamedTuple):
    """One model on one fold's held-out rows."""

    rows: Ints
    right: Bools
    loss: Floats
    seconds: float


class _Sample:
    """Some training rows and a fold's held-out rows. Their encoding is made once, for all the models that need it."""

    def __init__(self, folds: Folds, train: Ints, test: Ints) -> None:
        self._folds, self._train, self._test = folds, train, test

    def _given(self, model: Any) -> tuple[Any, Any, float]:
        X_train, X_test = (self._folds.rows(model, rows, self._train) for rows in (self._train, self._test))
        return X_train, X_test, 0.0

    @functools.cached_property
    def _encoded(self) -> tuple[Any, Any, float]:
        began, (X_train, X_test, _) = time.perf_counter(), self._given(NaiveBayes())
        X_train, transform = encoded(X_train)
        return X_train, transform(X_test), time.perf_counter() - began

    def trial(self, contender: Contender, *, is_main: bool) -> _Trial:
        model, truth = contender.unfitted(needs_probabilities=is_main), self._folds.y[self._test]
        X_train, X_test, seconds = self._encoded if contender.encodes else self._given(model)
        if isinstance(X_train, Table) and contender.needs_matrix:
            X_train, X_test = X_train.to_matrix(), X_test.to_matrix()
        began = time.perf_counter()
        model.fit(X_train, self._folds.y[self._train])
        right = model.predict(X_test) == truth
        seconds += time.perf_counter() - began
        loss = np.full(truth.size, np.nan)
        if is_main and hasattr(model, "predict_proba"):
            given = (model.predict_proba(X_test) * (truth[:, None] == model.classes_)).sum(axis=1)
            loss = -np.log(np.maximum(given, _LEAST_PROBABILITY))
        return _Trial(self._test, right, loss, seconds)


def compare(
    X: Any,
    y: Any = None,
    models: Any = None,
    *,
    cv: Any = 5,
    curves: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Comparison:
    """Cross-validate classifiers on the same folds, and draw their learning curves.

    By default they are the majority class, Naive Bayes, logistic regression, and linear and RBF SVMs, each with its
    usual parameters and with the columns encoded inside each fold. ``models`` is a list of others, or a dict by name.
    ``y`` holds the labels or names their column. ``cv`` is a number of stratified, shuffled folds, a splitter, or pairs
    of training and held-out rows. ``progress`` is told the share of the work that is done.

    >>> sky = ["clear"] * 12 + ["rain"] * 8
    >>> result = compare({"sky": sky, "go": [each == "clear" for each in sky]}, "go", cv=4)
    >>> result["Naive Bayes"].accuracy, result["Majority class"].accuracy
    (1.0, 0.6)
    """
    own = None if models is None else named(models)
    folds = Folds.of(TableModel(NaiveBayes()), X, y, Shuffled(int(cv)) if isinstance(cv, int | np.integer) else cv)
    contenders = usual_contenders() if own is None else own_contenders(own, as_table(folds.X))
    classes, training_rows = np.unique(folds.y), round(np.mean([train.size for train, _ in folds.splits]))
    sizes = curve_sizes(min(train.size for train, _ in folds.splits), classes.size) if curves else []
    with single_threaded_blas():  # Logistic regression's products are too small to gain from threads.
        trials, errors = _run(contenders, folds, sizes, progress)
    scored = [contender for contender in contenders if contender.name not in errors]
    if errors and all(contender.kind == "baseline" for contender in scored):
        raise next(iter(errors.values()))
    results = [
        _result(contender, trials[contender.name], folds, sizes if curves else None, training_rows)
        for contender in scored
    ]
    results.sort(key=lambda result: -result.accuracy)
    hits = {result.name: _hits(trials[result.name][None])[1] for result in results}
    results = [dataclasses.replace(each, behind=lead(hits[results[0].name], hits[each.name])) for each in results]
    crossings = tuple(
        crossing(generative, result, lead(hits[result.name], hits[generative.name]))
        for generative in [result for result in results if result.kind == "generative"][:1]
        for result in results
        if curves and result.kind == "discriminative"
    )
    failures = {name: str(error) for name, error in errors.items()}
    shape = len(folds.y), tuple(classes.tolist()), len(folds.splits), training_rows
    return Comparison(tuple(results), *shape, crossings, failures)


Trials = dict[int | None, list[_Trial]]  # One for each fold, by training size. None is the main score.


def _run(
    contenders: list[Contender], folds: Folds, sizes: list[int], progress: Callable[[float], None] | None
) -> tuple[dict[str, Trials], dict[str, ValueError]]:
    trials: dict[str, Trials] = {contender.name: defaultdict(list) for contender in contenders}
    errors: dict[str, ValueError] = {}
    rng, done = np.random.default_rng(0), 0
    # Calibration makes a main score some three times the work of a point on a curve.
    work = len(contenders) * sum(sum(sizes) + 3 * train.size for train, _ in folds.splits)
    for train, test in folds.splits:
        order = dealt(train, folds.y, rng)
        # Small sizes go first, so that loading compiled code is not timed as fitting.
        for size in (*sizes, None):
            samples: dict[int, _Sample] = {}
            for contender in contenders:
                most = min(contender.most_rows or train.size, train.size)
                rows = most if size is None else size
                if contender.name not in errors and (size is None or size < most):
                    chosen = train if rows == train.size else order[:rows]
                    sample = samples.setdefault(rows, _Sample(folds, chosen, test))
                    try:
                        with warnings.catch_warnings(action=None if size is None else "ignore"):
                            trials[contender.name][size].append(sample.trial(contender, is_main=size is None))
                    except ValueError as error:  # A few rows may be too few for a model; that is a gap in its curve.
                        errors |= {contender.name: error} if size is None else {}
                done += 3 * train.size if size is None else size
                if progress is not None:
                    progress(done / work)
    return trials, errors


def _hits(trials: list[_Trial]) -> tuple[Ints, Floats]:
    """The rows that were held out, and how often each was right. One held out twice still counts as one row."""
    rows = np.concatenate([trial.rows for trial in trials])
    times, right = np.bincount(rows), np.bincount(rows, np.concatenate([trial.right for trial in trials]))
    seen = times.nonzero()[0]
    return seen, right[seen] / times[seen]


def _fold_accuracies(trials: list[_Trial]) -> Floats:
    return np.array([trial.right.mean() for trial in trials])


def _balanced(hits: Floats, labels: Array) -> float:
    codes = np.unique(labels, return_inverse=True)[1]
    return float(np.mean(np.bincount(codes, hits) / np.bincount(codes)))


def _result(contender: Contender, trials: Trials, folds: Folds, sizes: list[int] | None, rows: int) -> ModelResult:
    main, rows = trials[None], min(rows, contender.most_rows or rows)
    seen, hits = _hits(main)
    accuracy, curve = share(hits), None
    if sizes is not None:
        sizes, gap = [size for size in sizes if size < rows], Estimate(np.nan, np.nan, np.nan)
        points = [
            across_folds(_hits(point)[1], _fold_accuracies(point)) if len(point) == len(main) else gap
            for point in (*(trials[size] for size in sizes), main)
        ]
        curve = LearningCurve(np.array([*sizes, rows]), *np.array([dataclasses.astuple(point) for point in points]).T)
    return ModelResult(
        name=contender.name,
        kind=contender.kind,
        accuracy=accuracy.value,
        interval=(accuracy.low, accuracy.high),
        balanced_accuracy=_balanced(hits, folds.y[seen]),
        log_loss=float(np.concatenate([trial.loss for trial in main]).mean()),
        seconds=float(np.median([trial.seconds for trial in main])),
        training_rows=rows,
        fold_accuracies=_fold_accuracies(main),
        behind=Estimate(0.0, 0.0, 0.0),
        curve=curve,
    )
