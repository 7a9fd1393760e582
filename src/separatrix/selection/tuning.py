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

    - ``y``: the labels or, for a `TableModel`, the name of their column.
    - ``grid``: a dict of lists, or a list of such dicts; by default, chosen from the scale of the data. For a
      `TableModel` or a ``Pipeline``'s last step, keys may omit their prefix, and results are keyed as the grid was.
    - ``cv``: a number of folds, which are not shuffled; a splitter; or pairs of training and held-out rows, such as
      ``splitter.split(X, y, groups)``. A number refuses a class with fewer rows than folds.
    - ``scoring``: one scorer, as a name, a ``make_scorer`` object or a function.
    - ``progress``: a function that is told the share of the search that is done.

    A fit that fails scores NaN and ranks last, with one ``FitFailedWarning``. If all fail, ``ValueError`` gives the
    first cause. The workers of an active Dask client share the search. The result has:

    - ``best_estimator_``, ``best_params_``, ``best_score_``, ``best_index_``, ``cv_results_``, ``n_splits_``: as in
      ``GridSearchCV``. A tie goes to the earliest candidate, and fit times reflect the shared work.
    - ``surface``: the mean ``scores`` over the one or two parameters with the most values, each the best over any
      others. It also has their ``names`` and ``values``, and the place of the ``best``.
    - ``at_edge``: the parameters whose best value ends the grid and beats its neighbour by over 0.1% of the score.
    - ``scoring``, ``rows``, ``seconds``: what was measured, on how many rows, and how long it took.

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
