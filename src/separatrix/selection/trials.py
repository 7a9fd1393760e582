"""Fits each contender on each fold, at each training size, and keeps what it predicted."""

import contextlib
import functools
import itertools
import time
import warnings
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from separatrix._cluster.workers import Workers
from separatrix._threads import single_threaded_blas
from separatrix._types import Bools, Ints
from separatrix._warnings import warn
from separatrix.selection.contenders import Contender
from separatrix.selection.curves import dealt
from separatrix.selection.folds import Folds
from separatrix.selection.ledger import Progress
from separatrix.selection.metrics import Predictions, scores_by_class
from separatrix.selection.spreading import client_for
from separatrix.selection.wrappers import encoded
from separatrix.tables.table import Table


class Trial(NamedTuple):
    """One model on one fold's held-out rows."""

    rows: Ints
    found: Predictions  # With scores only at the full training size.
    has_probabilities: bool
    seconds: float

    @property
    def right(self) -> Bools:
        return self.found.right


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
        weights = self._folds.weights if has_fit_parameter(model, "sample_weight") else None
        weighted = {} if weights is None else {"sample_weight": weights[self._train]}
        model.fit(X_train, self._folds.y[self._train], **weighted)
        predicted = model.predict(X_test)
        seconds += time.perf_counter() - began
        classes = np.unique(self._folds.y) if is_classifier(model) else None
        scores = scores_by_class(model, X_test, classes) if is_main and classes is not None else None
        return Trial(
            self._test, Predictions(truth, predicted, classes, scores), hasattr(model, "predict_proba"), seconds
        )


Trials = dict[int | None, list[Trial]]  # One for each fold, by training size. None is the main score.


class _Round(NamedTuple):
    """One fold at one training size, for the contenders that have not failed."""

    fold: int
    size: int | None
    names: list[str]


@dataclass(frozen=True)
class _Contest:
    contenders: list[Contender]
    folds: Folds
    orders: list[Ints]  # Each fold's training rows, in the order in which they join its samples.

    def play(self, turn: _Round) -> dict[str, Trial | ValueError]:
        (train, test), size = self.folds.splits[turn.fold], turn.size
        samples: dict[int, _Sample] = {}
        outcomes: dict[str, Trial | ValueError] = {}
        for contender in self.contenders:
            most = min(contender.most_rows or train.size, train.size)
            if contender.name not in turn.names or (size is not None and size >= most):
                continue
            rows = most if size is None else size
            chosen = train if rows == train.size else self.orders[turn.fold][:rows]
            sample = samples.setdefault(rows, _Sample(self.folds, chosen, test))
            try:
                # Logistic regression's products are too small to gain from threads.
                with single_threaded_blas(), warnings.catch_warnings(record=True, action="always") as said:
                    outcomes[contender.name] = sample.trial(contender, is_main=size is None)
                for each in said if size is None else ():
                    warn(f"{contender.name}: {each.message}", each.category)
            except ValueError as error:
                outcomes[contender.name] = error
        return outcomes


def run_trials(
    contenders: list[Contender], folds: Folds, sizes: list[int], progress: Progress | None
) -> tuple[dict[str, Trials], dict[str, ValueError]]:
    trials: dict[str, Trials] = {contender.name: defaultdict(list) for contender in contenders}
    errors: dict[str, ValueError] = {}
    rng = np.random.default_rng(0)
    strata = folds.y if is_classifier(contenders[0].model) else np.zeros(len(folds.y))
    contest = _Contest(contenders, folds, [dealt(train, strata, rng) for train, _ in folds.splits])
    # Small sizes go first, so that loading compiled code is not timed as fitting.
    schedule = list(itertools.product(range(len(folds.splits)), (*sizes, None)))
    rounds = (_Round(fold, size, [name for name in trials if name not in errors]) for fold, size in schedule)
    # Calibration makes a main score some three times the work of a point on a curve.
    work = np.cumsum([size or 3 * folds.splits[fold][0].size for fold, size in schedule])
    client = client_for(contender.model.get_params() for contender in contenders)
    with contextlib.nullcontext() if client is None else Workers(client, contest) as workers:
        played = map(contest.play, rounds) if workers is None else workers.map(_Contest.play, rounds)
        for (_, size), done, outcomes in zip(schedule, work, played, strict=True):
            for name, outcome in outcomes.items():
                if isinstance(outcome, Trial):
                    trials[name][size].append(outcome)
                elif size is None:  # A few rows may be too few for a model; that is only a gap in its curve.
                    errors.setdefault(name, outcome)
            if progress is not None:
                progress(float(done / work[-1]))
    return trials, errors
