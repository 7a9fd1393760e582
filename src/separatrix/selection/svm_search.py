"""Scores SVMs a path at a time: each fold and kernel is solved for all its values of C, in rising order."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._progress import Watch
from separatrix._threads import parallel_map, single_threaded_blas, thread_count
from separatrix._types import Array
from separatrix.engine.plan import backend_on
from separatrix.kernels.geometry import is_sparse
from separatrix.selection.folds import Split
from separatrix.selection.judging import Answers, ClassAnswers
from separatrix.selection.ledger import Exam, Ledger, Parameters, grouped, short_name
from separatrix.selection.svm_paths import held_out_paths

_THREADED_ROWS = 500  # Smaller problems spend their time in Python, where threads take turns.


class Rows(NamedTuple):
    """One fold. Folds that share X can share its kernel matrix."""

    fold: int
    X: Any
    y: Array
    split: Split
    exam: Exam

    @classmethod
    def stacked(cls, fold: int, X_train: Any, y_train: Array, X_test: Any, exam: Exam) -> "Rows":
        X = sparse.vstack([X_train, X_test], format="csr") if is_sparse(X_train) else np.vstack([X_train, X_test])
        train, test = np.split(np.arange(X.shape[0]), [len(y_train)])
        # The held-out rows' labels are never read, so any will do.
        return cls(fold, X, np.resize(y_train, X.shape[0]), (train, test), exam)


def without_cost(parameters: Parameters) -> Parameters:
    return {name: value for name, value in parameters.items() if short_name(name) != "C"}


def score_paths(models: dict[int, Any], folds: list[Rows], ledger: Ledger) -> None:
    """``models`` holds an unfitted SVM for some of the ledger's candidates. Cells left empty need plain fits."""
    kernels, watch = list[tuple[list[int], list[Rows]]](), Watch()
    # The largest gamma, usually the last, is the slowest; starting with it lets the threads finish together.
    for places in reversed(grouped(ledger.candidates, list(models), without_cost)):
        places.sort(key=lambda place: float(models[place].C))
        model, sharing = models[places[0]], dict[int, list[Rows]]()
        varies_by_fold = model.kernel not in ("linear", "precomputed") and isinstance(model.kernel, str)
        for rows in folds:
            sharing.setdefault(rows.fold if varies_by_fold and model.gamma == "scale" else id(rows.X), []).append(rows)
        kernels += [(places, alike) for alike in sharing.values()]

    def follow(kernel: tuple[list[int], list[Rows]]) -> None:
        (places, alike), Cs = kernel, [float(models[place].C) for place in kernel[0]]
        found = held_out_paths(models[places[0]], alike[0].X, alike[0].y, [rows.split for rows in alike], Cs, watch)
        for rows, path in zip(alike, found or (), strict=False):
            for place, (predicted, decision, classes, seconds) in zip(places, path, strict=True):
                is_regression = decision is None or classes is None
                answers = Answers(predicted) if is_regression else ClassAnswers(predicted, decision, classes)
                with ledger.shortcut([place], rows.fold):  # The scorer may refuse the fold.
                    ledger.record(place, rows.fold, seconds, answers, rows.exam)

    threads = min(thread_count(model.n_jobs) if backend_on(model.device).travels else 1 for model in models.values())
    with single_threaded_blas():
        try:
            parallel_map(follow, kernels, threads if len(folds[0].y) > _THREADED_ROWS else 1, caller_works=False)
        except BaseException:
            watch.abandoned = True
            raise
