"""Several models on the same folds."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe
from sklearn.base import is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from separatrix._cluster.partitions import gathered
from separatrix._devices import on_host
from separatrix._types import Floats, Ints
from separatrix.models.table_model import TableModel
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.selection.contenders import Contender, named, own_contenders, usual_contenders, usual_regressors
from separatrix.selection.curves import crossing, curve_sizes
from separatrix.selection.folds import Folds, Shuffled
from separatrix.selection.ledger import Progress
from separatrix.selection.metrics import CLASS_SCORES, NUMBER_SCORES, Predictions, log_loss, score_function
from separatrix.selection.results import Comparison, Estimate, LearningCurve, ModelResult
from separatrix.selection.trials import Trial, Trials, run_trials
from separatrix.selection.uncertainty import across_folds, jackknife, lead, share, without_each_fold
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table


def compare(
    X: Any,
    y: Any = None,
    models: Any = None,
    *,
    cv: Any = 5,
    curves: bool = True,
    scoring: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Cross-validate several models on the same folds, and draw their learning curves.

    - ``y``: the labels, or the name of their column.
    - ``models``: a list of classifiers or of regressors, or a dict of them by name. By default they are the majority
      class, Naive Bayes, logistic regression, and linear and RBF SVMs, with the columns encoded inside each fold.
    - ``cv``: a number of stratified folds, shuffled with seed 0; a splitter; or pairs of training and held-out rows.
    - ``scoring``: the name of what to rank by, such as "roc_auc"; by default "accuracy". With "r2" or another score of
      numbers, the default models are regressors, and there are no curves.
    - ``progress``: a function that is told the share of the work that is done.

    The workers of an active Dask client share the work. The result maps each name to that model's scores, and
    ``items()`` starts with the ``best``. ``failures`` says why any model could not be fitted, and ``crossings``
    compares the curves. A model's scores are:

    - ``name``; ``score`` and ``score_interval``: what it is ranked by, with a 95% interval.
    - ``behind``: the best model's lead on the same rows, as a ``value`` with a paired 95% interval from ``low`` to
      ``high``. ``ties_with_best`` says whether that includes zero.
    - ``accuracy`` and its ``interval``; ``fold_accuracies``; ``balanced_accuracy``, the mean of the classes' recalls.
    - ``log_loss``: the mean of −log P(true class), with P at least 1e-15. It is NaN without ``predict_proba``.
    - ``rmse``, ``mae``: a regressor's errors. Its scores of classes are NaN.
    - ``seconds``, ``training_rows``: the median time to encode, fit, calibrate and predict a fold, and its size.
    - ``curve``: the learning curve's ``sizes``, ``accuracy``, ``low`` and ``high``.

    >>> sky = ["clear"] * 12 + ["rain"] * 8
    >>> result = compare({"sky": sky, "go": [each == "clear" for each in sky]}, "go", cv=4)
    >>> result["Naive Bayes"].accuracy, result["Majority class"].accuracy
    (1.0, 0.6)
    """
    X, y = gathered(on_host(X), on_host(y))
    own = None if models is None else named(models)
    # Pipelines read X in their own way, so for them alone it need not be a table: it may be a list of texts.
    is_piped = own is not None and np.ndim(y) > 0 and all(isinstance(model, Pipeline) for model in own.values())
    scoring = _checked_scoring(scoring, own)
    classifies = scoring in CLASS_SCORES
    reader = NaiveBayes() if classifies else DummyRegressor()
    cv = Shuffled(int(cv)) if isinstance(cv, int | np.integer) else cv
    folds = Folds.of(reader if is_piped else TableModel(reader), X, y, cv)
    score = score_function(scoring, folds.y, folds.place)
    if own is None:
        contenders = usual_contenders(as_table(folds.X)) if classifies else usual_regressors()
    else:
        contenders = own_contenders(own, folds.X)
    if any(isinstance(contender.model, Pipeline) for contender in contenders):
        folds = _in_own_frame(folds, X)
    classes, curves = tuple(np.unique(folds.y).tolist()) if classifies else (), curves and classifies
    training_rows = round(np.mean([train.size for train, _ in folds.splits]))
    sizes = curve_sizes(min(train.size for train, _ in folds.splits), len(classes)) if curves else []
    trials, errors = run_trials(contenders, folds, sizes, progress)
    scored = [contender for contender in contenders if contender.name not in errors]
    if errors and all(contender.kind == "baseline" for contender in scored):
        raise next(iter(errors.values()))
    results = [_result(each, trials[each.name], sizes if curves else None, training_rows) for each in scored]
    main = {each.name: trials[each.name][None] for each in scored}
    hits = {name: _hits(each)[1] for name, each in main.items()}
    results = _by_accuracy(results, hits) if scoring == "accuracy" else _by_score(results, main, scoring, score)
    crossings = tuple(
        crossing(generative, result, lead(hits[result.name], hits[generative.name]))
        for generative in [result for result in results if result.kind == "generative"][:1]
        for result in results
        if curves and result.kind == "discriminative"
    )
    failures = {name: str(error) for name, error in errors.items()}
    shape = len(folds.y), classes, len(folds.splits), training_rows
    return Comparison(tuple(results), *shape, crossings, failures, scoring)


def _checked_scoring(scoring: Any, own: dict[str, Any] | None) -> str:
    kinds = [CLASS_SCORES, NUMBER_SCORES]
    names = [
        name for kind in (kinds if own is None else [kinds[not all(map(is_classifier, own.values()))]]) for name in kind
    ]
    if scoring is not None and scoring not in names:
        raise ValueError(f"scoring={scoring!r} is not valid for these models; use one of {', '.join(names)}.")
    return names[0] if scoring is None else str(scoring)


def _by_accuracy(results: list[ModelResult], hits: dict[str, Floats]) -> list[ModelResult]:
    results = sorted(results, key=lambda result: -result.accuracy)
    return [dataclasses.replace(each, behind=lead(hits[results[0].name], hits[each.name])) for each in results]


def _by_score(
    results: list[ModelResult], main: dict[str, list[Trial]], scoring: str, score: Callable[[Predictions], float]
) -> list[ModelResult]:
    """Most scores are no mean over rows, so their intervals come from the folds."""

    def measured(trials: list[Trial]) -> tuple[float, Floats]:
        if scoring == "neg_log_loss" and not trials[0].has_probabilities:
            return math.nan, np.full(len(trials) * (len(trials) > 1), np.nan)
        return without_each_fold(score, [trial.found for trial in trials])

    found = {name: measured(trials) for name, trials in main.items()}
    results = sorted(results, key=lambda result: np.nan_to_num(-found[result.name][0], nan=np.inf))
    best, best_without = found[results[0].name]
    ranked = []
    for result in results:
        value, without = found[result.name]
        own = jackknife(value, without, most=0 if scoring.startswith("neg_") else 1)
        behind = jackknife(best - value, best_without - without)
        ranked.append(dataclasses.replace(result, score=value, score_interval=(own.low, own.high), behind=behind))
    return ranked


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


def _result(contender: Contender, trials: Trials, sizes: list[int] | None, rows: int) -> ModelResult:
    main, rows = trials[None], min(rows, contender.most_rows or rows)
    whole = Predictions.joined([trial.found for trial in main])
    classifies, unknown, curve = whole.classes is not None, Estimate(math.nan, math.nan, math.nan), None
    accuracy = share(_hits(main)[1]) if classifies else unknown
    if sizes is not None:
        sizes = [size for size in sizes if size < rows]
        points = [
            across_folds(_hits(point)[1], _fold_accuracies(point)) if len(point) == len(main) else unknown
            for point in (*(trials[size] for size in sizes), main)
        ]
        curve = LearningCurve(np.array([*sizes, rows]), *np.array([dataclasses.astuple(point) for point in points]).T)
    return ModelResult(
        name=contender.name,
        kind=contender.kind,
        accuracy=accuracy.value,
        interval=(accuracy.low, accuracy.high),
        balanced_accuracy=CLASS_SCORES["balanced_accuracy"](whole) if classifies else math.nan,
        log_loss=log_loss(whole) if classifies and main[0].has_probabilities else math.nan,
        seconds=float(np.median([trial.seconds for trial in main])),
        training_rows=rows,
        fold_accuracies=_fold_accuracies(main) if classifies else np.full(len(main), np.nan),
        behind=Estimate(0.0, 0.0, 0.0),
        curve=curve,
        score=accuracy.value,
        score_interval=(accuracy.low, accuracy.high),
        rmse=math.nan if classifies else whole.residuals.rmse,
        mae=math.nan if classifies else whole.residuals.mae,
    )
