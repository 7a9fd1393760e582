"""Cross-validated search for an estimator's parameters."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from separatrix._cluster.partitions import gathered
from separatrix._devices import on_host
from separatrix._rows import row_count
from separatrix._warnings import warn
from separatrix.selection.folds import Folds
from separatrix.selection.grids import Grid, candidates_of, default_grid, prefixed, rising_ends, surface_of, widened
from separatrix.selection.judging import Judge
from separatrix.selection.ledger import Ledger, Parameters, Progress
from separatrix.selection.results import Tuning, unwrapped
from separatrix.selection.search import configured
from separatrix.selection.spreading import searching
from separatrix.svm.ignored_input import IgnoredInputWarning

MOST_WIDENINGS = 3


def tune(
    estimator: Any,
    X: Any,
    y: Any = None,
    grid: Any = None,
    *,
    cv: Any = 5,
    scoring: Any = None,
    progress: Progress | None = None,
) -> Tuning:
    """Score each cell of ``grid`` by cross-validation, and refit the best on all rows, as ``GridSearchCV`` does.

    ``grid`` is a dict of lists or a list of such dicts; without one, it is chosen from the scale of the data. ``cv`` is
    a number of folds, a splitter, or pairs of training and held-out rows. ``scoring`` is any one scikit-learn scorer.
    ``progress`` is told the share of the search that is done. For a `TableModel`, ``y`` may name the target column.
    The workers of an active Dask client share the search.

    Below, a margin this soft lets the larger class outvote the other:

    >>> from separatrix import SVC
    >>> X, y = [[0], [1], [2], [3], [10], [11]], ["low"] * 4 + ["high"] * 2
    >>> found = tune(SVC(kernel="linear"), X, y, {"C": [0.001, 1]}, cv=2)
    >>> found.best_params_, found.cv_results_["mean_test_score"].round(2).tolist()
    ({'C': 1}, [0.67, 1.0])
    """
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        raise ValueError(f"{estimator!r} is not an estimator; tune takes an instance such as SVC() or NaiveBayes().")
    X, y = gathered(on_host(X), on_host(y))
    return tuned(estimator, X, y, grid, cv, scoring, progress, fixed=None)


def tuned(
    estimator: Any,
    X: Any,
    y: Any,
    grid: Any,
    cv: Any,
    scoring: Any,
    progress: Progress | None,
    fixed: Grid | None,
) -> Tuning:
    """``fixed`` replaces some axes of the default grid, by the inner model's names; those never grow."""
    began, judge = time.perf_counter(), Judge(estimator, scoring)
    given = None if grid is None else candidates_of(grid)
    folds = Folds.of(estimator, X, y, cv)

    def searched(cells: list[Parameters], earlier: Ledger | None = None) -> Ledger:
        ledger = Ledger([prefixed(estimator, cell) for cell in cells], len(folds.splits), progress)
        if earlier is not None:
            ledger.take_from(earlier)
        fill(ledger)
        return ledger

    # A grid is meant to reach past the useful settings, so only the refit says if it ignores its input.
    quietly = warnings.catch_warnings(action="ignore", category=IgnoredInputWarning)
    with quietly, searching(estimator, folds, judge, given or []) as fill:
        ledger = _climbed(searched, default_grid(estimator, folds), fixed or {}) if given is None else searched(given)
    _report_failures(ledger)
    best = configured(estimator, ledger.candidates[ledger.best])
    best.fit(X, y)
    if given is not None:
        ledger.candidates = given  # Results are keyed as the grid was.
    return Tuning(
        best_estimator_=best,
        best_params_=ledger.candidates[ledger.best],
        best_score_=float(ledger.means[ledger.best]),
        best_index_=ledger.best,
        cv_results_=ledger.cv_results(),
        n_splits_=len(folds.splits),
        scoring=judge.name,
        rows=row_count(folds.X),
        seconds=time.perf_counter() - began,
        surface=surface_of(ledger),
        at_edge=tuple(unwrapped(name) for name in rising_ends(ledger)),
    )


def _climbed(searched: Callable[..., Ledger], default: Grid, fixed: Grid) -> Ledger:
    """Search the default grid, and widen it while the score is still rising at an end."""
    axes = {name: values for name, values in default.items() if name not in fixed}
    ledger = searched(candidates_of(axes | fixed))
    for _ in range(MOST_WIDENINGS):
        if (wider := widened(axes, ledger)) is None:
            break
        axes, ledger = wider, searched(candidates_of(wider | fixed), ledger)
    return ledger


def _report_failures(ledger: Ledger) -> None:
    failures, cells = [ledger.failures[cell] for cell in sorted(ledger.failures)], ledger.scores.size
    if np.isnan(ledger.means).all():
        cause = failures[0] if failures else "The scorer gave NaN; use larger folds, or another scoring."
        raise ValueError(f"No candidate could be scored on every fold. {cause}") from next(iter(failures), None)
    if failures:
        message = f"{len(failures)} of {cells} fits failed, and score NaN. The first: {failures[0]}"
        warn(message, FitFailedWarning)
