"""Scores Naive Bayes without counting twice: subtracts a fold's statistics, and smooths them for each candidate."""

import time
from typing import Any

from sklearn.base import clone

from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.families.gaussian import Gaussian
from separatrix.naive_bayes.fitted import FittedBayes, ReadRows
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.naive_bayes.planning import Plan, holds_negative
from separatrix.selection.judging import Judge
from separatrix.selection.ledger import Exam, Ledger, Parameters, grouped, short_name
from separatrix.tables.convert import as_table

_COUNTING = ("columns", "binarize")  # Every other parameter only smooths.


def can_resmooth(model: Any) -> bool:
    """A user's subclass may fit in its own way."""
    return isinstance(model, BaseNaiveBayes) and type(model).__module__.startswith("separatrix.")


def counting_parameters(parameters: Parameters) -> Parameters:
    return {name: value for name, value in parameters.items() if short_name(name) in _COUNTING}


def _subtracts_exactly(whole: Any, X: Any) -> bool:
    # Subtraction leaves a constant column a rounding error of variance, which then outvotes every other column.
    if any(isinstance(family, Gaussian) for family in whole.record.statistics.families):
        return False
    if not isinstance(whole, NaiveBayes):
        return True
    # Families and bin edges chosen on all rows would have seen the held-out labels. Text is text whatever they are.
    table = as_table(X)
    plan = Plan.of(table, whole.columns, has_negative=holds_negative(table))
    return all(whole.columns_[plan.keys[position]] == "text" for position in plan.open_positions)


class BayesSearch:
    """``models`` holds an unfitted model for some of the ledger's candidates. A refusal leaves its cell empty."""

    def __init__(self, models: dict[int, Any], judge: Judge, ledger: Ledger) -> None:
        self._models, self._judge, self._ledger = models, judge, ledger
        self._groups = grouped(ledger.candidates, list(models), counting_parameters)
        self._wholes: dict[int, FittedBayes] = {}

    def count_all(self, X: Any, y: Any) -> None:
        """For folds that each train on all of these rows but their own."""
        for first, *_ in self._groups:
            try:
                whole = clone(self._models[first]).fit(X, y)
            except ValueError:  # That is a plain fit. Each fold is now counted on its own, and may meet the same.
                continue
            if _subtracts_exactly(whole, X):
                self._wholes[first] = whole.record

    def score(self, fold: int, X_train: Any, y_train: Any, X_test: Any, y_test: Any) -> None:
        for places in self._groups:
            with self._ledger.shortcut(places, fold):
                began = time.perf_counter()
                if (whole := self._wholes.get(places[0])) is not None:
                    counted = whole.smooth(whole.statistics.subtract(whole.count(X_test, y_test))).record
                else:
                    counted = clone(self._models[places[0]]).fit(X_train, y_train).record
                # Splitting text into words takes longer than scoring them, and no candidate changes how it is done.
                rows = X_test if counted.layout is None else ReadRows(*counted.read(X_test))
                self._resmooth(counted, places, fold, self._judge.exam(rows, y_test), time.perf_counter() - began)

    def _resmooth(self, counted: FittedBayes, places: list[int], fold: int, exam: Exam, shared_time: float) -> None:
        for place in places:
            with self._ledger.shortcut([place], fold):
                began = time.perf_counter()
                model = counted.smooth(counted.statistics, **self._models[place].get_params())
                self._ledger.record(place, fold, shared_time / len(places) + time.perf_counter() - began, model, exam)
