"""Scores SVMs a path at a time: each fold and kernel is solved for all its values of C, in rising order."""

import contextlib
import threading
from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._threads import parallel_map, single_threaded_blas, thread_count
from separatrix._types import Array
from separatrix.engine.cpu.stored import StoredMatrix
from separatrix.engine.progress import Watch
from separatrix.kernels.geometry import is_sparse
from separatrix.selection.card_search import score_on_card
from separatrix.selection.folds import Split
from separatrix.selection.judging import Answers, ClassAnswers
from separatrix.selection.ledger import Exam, Ledger, Parameters, grouped, short_name
from separatrix.svm.paths import held_out_path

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


class _Shelf:
    """Keeps each kernel matrix until the last path that needs it has ended."""

    def __init__(self, keys: list[Hashable]) -> None:
        self._users, self._lock = Counter(keys), threading.Lock()
        self._matrices: dict[Hashable, StoredMatrix] = {}

    def take(self, key: Hashable, rows: int) -> StoredMatrix:
        with self._lock:
            return self._matrices.get(key) or self._matrices.setdefault(key, StoredMatrix(rows))

    def release(self, key: Hashable) -> None:
        with self._lock:
            self._users[key] -= 1
            if not self._users[key]:
                self._matrices.pop(key, None)


def without_cost(parameters: Parameters) -> Parameters:
    return {name: value for name, value in parameters.items() if short_name(name) != "C"}


def score_paths(models: dict[int, Any], folds: list[Rows], ledger: Ledger) -> None:
    """``models`` holds an unfitted SVM for some of the ledger's candidates. A failure leaves its cells empty."""
    score_on_card({place: model for place, model in models.items() if model.device == "cuda"}, folds, ledger)
    if not (models := {place: model for place, model in models.items() if model.device != "cuda"}):
        return
    paths = []
    # The largest gamma, usually the last, is the slowest; starting with it lets the threads finish together.
    for places in reversed(grouped(ledger.candidates, list(models), without_cost)):
        places.sort(key=lambda place: float(models[place].C))
        model = models[places[0]]
        varies_by_fold = isinstance(model.kernel, str) and model.gamma == "scale"
        paths += [(places, rows, (places[0], id(rows.X), rows.fold if varies_by_fold else None)) for rows in folds]
    shelf, watch = _Shelf([key for _, _, key in paths]), Watch()
    watch.problems = len(paths)

    def follow(path: tuple[list[int], Rows, Hashable]) -> None:
        places, rows, key = path
        Cs = [float(models[place].C) for place in places]
        with contextlib.suppress(ValueError):  # Plain fits will meet the fault again, each for its own cell.
            found = held_out_path(
                models[places[0]], rows.X, rows.y, rows.split, Cs, lambda n: shelf.take(key, n), watch
            )
            for place, (predicted, decision, classes, seconds) in zip(places, found, strict=True):
                is_regression = decision is None or classes is None
                answers = Answers(predicted) if is_regression else ClassAnswers(predicted, decision, classes)
                ledger.record(place, rows.fold, seconds, answers, rows.exam)
        shelf.release(key)
        watch.finish()

    threads = min(thread_count(model.n_jobs) for model in models.values())
    with single_threaded_blas():
        try:
            parallel_map(follow, paths, threads if len(folds[0].y) > _THREADED_ROWS else 1, caller_works=False)
        except BaseException:
            watch.abandoned = True
            raise
