"""Scores SVMs on the card: all the fits that share a kernel run side by side, over one matrix of its values.

Each is a plain, certified fit on all the rows, in which the held-out ones weigh nothing.
"""

import contextlib
import copy
import time
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from separatrix.engine.cuda.crew import side_by_side
from separatrix.engine.cuda.rows import Resident
from separatrix.selection.judging import Answers, ClassAnswers
from separatrix.selection.ledger import Ledger, Parameters, grouped, short_name
from separatrix.svm.classifier import PairwiseClassifier
from separatrix.svm.on_card import shared_rows
from separatrix.svm.regression import TubeRegressor

if TYPE_CHECKING:
    from separatrix.selection.svm_search import Rows

_BEYOND_THE_KERNEL = ("C", "nu", "epsilon", "class_weight", "tol")
_MOST_FITS, _MOST_CELLS = 64, 1 << 30  # At once. Each fit may copy all the cells of X, as its support vectors.


class _Fold(NamedTuple):
    rows: "Rows"
    X: Resident
    held_out: Resident


def shares_card(model: Any) -> bool:
    """Whether `score_on_card` takes the model. One with a time limit must have the card to itself."""
    if not isinstance(model, PairwiseClassifier | TubeRegressor) or not type(model).__module__.startswith("separatrix"):
        return False
    return model.device == "cuda" and model.max_time is None and not (model._is_function or model.verbose)


def _of_kernel(parameters: Parameters) -> Parameters:
    return {name: value for name, value in parameters.items() if short_name(name) not in _BEYOND_THE_KERNEL}


def score_on_card(models: dict[int, Any], folds: list["Rows"], ledger: Ledger) -> None:
    """As `score_paths`. Plain fits will meet a fault again, each for its own cell."""
    for X in {id(rows.X): rows.X for rows in folds}.values() if models else ():
        with contextlib.suppress(ValueError):
            shared = shared_rows(next(iter(models.values())), X)
            own = [_Fold(rows, shared, shared.subset(rows.split[1])) for rows in folds if rows.X is X]
            for places in grouped(ledger.candidates, list(models), _of_kernel):
                varies_by_fold = isinstance(models[places[0]].kernel, str) and models[places[0]].gamma == "scale"
                for alike in [[fold] for fold in own] if varies_by_fold else [own]:
                    _score([(place, fold) for place in places for fold in alike], models, ledger)


def _score(cells: list[tuple[int, _Fold]], models: dict[int, Any], ledger: Ledger) -> None:
    began, X = time.perf_counter(), cells[0][1].X
    most = min(_MOST_FITS, _MOST_CELLS // (X.host.nnz + 1 if X.is_sparse else X.shape[0] * X.shape[1]))
    found = side_by_side(lambda cell: _answers(models[cell[0]], cell[1]), cells, most)
    seconds = (time.perf_counter() - began) / len(cells)
    for (place, fold), answers in zip(cells, found, strict=True):
        if answers is not None:
            ledger.record(place, fold.rows.fold, seconds, answers, fold.rows.exam)


def _answers(model: Any, fold: _Fold) -> Answers | ClassAnswers | None:
    model, weights = copy.copy(model), np.bincount(fold.rows.split[0], minlength=fold.X.shape[0])
    try:
        if isinstance(model, TubeRegressor):
            return Answers(model.fit(fold.X, fold.rows.y, weights).predict(fold.held_out))
        model.set_params(probability=False).fit(fold.X, fold.rows.y, weights)  # It changes no prediction.
        return ClassAnswers(model.predict(fold.held_out), model.decision_function(fold.held_out), model.classes_)
    except ValueError:
        return None
