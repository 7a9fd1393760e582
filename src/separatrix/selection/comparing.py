"""Several classifiers on the same folds."""

import dataclasses
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from separatrix._cluster.partitions import gathered
from separatrix._devices import on_host
from separatrix._types import Array, Floats, Ints
from separatrix.models.table_model import TableModel
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.selection.contenders import Contender, named, own_contenders, usual_contenders
from separatrix.selection.curves import crossing, curve_sizes
from separatrix.selection.folds import Folds, Shuffled
from separatrix.selection.ledger import Progress
from separatrix.selection.results import Comparison, Estimate, LearningCurve, ModelResult
from separatrix.selection.trials import Trial, Trials, run_trials
from separatrix.selection.uncertainty import across_folds, lead, share
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table


def compare(
    X: Any,
    y: Any = None,
    models: Any = None,
    *,
    cv: Any = 5,
    curves: bool = True,
    progress: Progress | None = None,
) -> Comparison:
    """Cross-validate classifiers on the same folds, and draw their learning curves.

    By default they are the majority class, Naive Bayes, logistic regression, and linear and RBF SVMs, each with its
    usual parameters and with the columns encoded inside each fold. ``models`` is a list of others, or a dict by name.
    ``y`` holds the labels or names their column. ``cv`` is a number of stratified, shuffled folds, a splitter, or pairs
    of training and held-out rows. ``progress`` is told the share of the work that is done. The workers of an active
    Dask client share it.

    >>> sky = ["clear"] * 12 + ["rain"] * 8
    >>> result = compare({"sky": sky, "go": [each == "clear" for each in sky]}, "go", cv=4)
    >>> result["Naive Bayes"].accuracy, result["Majority class"].accuracy
    (1.0, 0.6)
    """
    X, y = gathered(on_host(X), on_host(y))
    own = None if models is None else named(models)
    # Pipelines read X in their own way, so for them alone it need not be a table: it may be a list of texts.
    is_piped = own is not None and np.ndim(y) > 0 and all(isinstance(model, Pipeline) for model in own.values())
    reader = NaiveBayes() if is_piped else TableModel(NaiveBayes())
    folds = Folds.of(reader, X, y, Shuffled(int(cv)) if isinstance(cv, int | np.integer) else cv)
    contenders = usual_contenders() if own is None else own_contenders(own, folds.X)
    if any(isinstance(contender.model, Pipeline) for contender in contenders):
        folds = _in_own_frame(folds, X)
    classes, training_rows = np.unique(folds.y), round(np.mean([train.size for train, _ in folds.splits]))
    sizes = curve_sizes(min(train.size for train, _ in folds.splits), classes.size) if curves else []
    trials, errors = run_trials(contenders, folds, sizes, progress)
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


def _in_own_frame(folds: Folds, X: Any) -> Folds:
    """Taking out a named target leaves a `Table`, but a pipeline may pick its columns from the user's kind of frame."""
    if not isinstance(folds.X, Table) or not is_into_dataframe(X):
        return folds
    features = [place for place, name in enumerate(as_table(X).names) if name in folds.X.names]
    return dataclasses.replace(folds, X=_safe_indexing(X, features, axis=1))


def _hits(trials: list[Trial]) -> tuple[Ints, Floats]:
    """The rows that were held out, and how often each was right. One held out twice still counts as one row."""
    rows = np.concatenate([trial.rows for trial in trials])
    times, right = np.bincount(rows), np.bincount(rows, np.concatenate([trial.right for trial in trials]))
    seen = times.nonzero()[0]
    return seen, right[seen] / times[seen]


def _fold_accuracies(trials: list[Trial]) -> Floats:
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
