"""Fits each contender on each fold, at each training size, and keeps what it got right."""

import functools
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.selection.contenders import Contender
from separatrix.selection.curves import dealt
from separatrix.selection.folds import Folds
from separatrix.selection.wrappers import encoded
from separatrix.tables.table import Table

_LEAST_PROBABILITY = 1e-15  # Or one row that a model rules out would make its log loss infinite.


class Trial(NamedTuple):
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
        began = time.perf_counter()
        X_train, transform = encoded(self._folds.take(self._train))
        return X_train, transform(self._folds.take(self._test)), time.perf_counter() - began

    def trial(self, contender: Contender, *, is_main: bool) -> Trial:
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
        return Trial(self._test, right, loss, seconds)


Trials = dict[int | None, list[Trial]]  # One for each fold, by training size. None is the main score.


def run_trials(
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
