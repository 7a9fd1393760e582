"""What models that differ only in C would say of held-out rows, found without building those models."""

import copy
import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from separatrix._rows import row_count
from separatrix._types import Array, Floats, Ints
from separatrix.engine.cpu.evaluator import FLOAT32_COEF
from separatrix.engine.cpu.stored import StoredDescent, StoredMatrix
from separatrix.engine.problem import Dual, Solution
from separatrix.engine.progress import Watch
from separatrix.engine.solver import Limits, solve
from separatrix.svm.formulations import soft_margin
from separatrix.svm.labels import classes_of
from separatrix.svm.pairs import Pairing
from separatrix.svm.parameters import check_parameters
from separatrix.svm.regression import SVR, centred_targets
from separatrix.svm.svc import SVC
from separatrix.svm.training import Training
from separatrix.svm.voting import class_scores, orientation_of, winners

_MOST_VALUES = 1 << 25
_MOST_STORED_PAIRS = 45  # A stored line spans all classes, so with many of them most of it is of no use to a pair.
_BOUND_SHARE = 0.15  # Bounded variables per free one, above which a solution grows in step with C.


class HeldOut(NamedTuple):
    """One model's answers for the held-out rows."""

    predicted: Array
    decision: Floats | None  # As ``decision_function`` gives it; None for regression.
    classes: Array | None
    seconds: float


def has_path(model: Any) -> bool:
    """Whether `held_out_path` answers as ``model`` would. One that is cut short depends on where it started."""
    if type(model) not in (SVC, SVR):
        return False
    try:
        check_parameters(model)
    except ValueError:
        return False
    is_cut_short = model.max_iter != -1 or model.max_time is not None
    is_contradictory = isinstance(model, SVC) and model.break_ties and model.decision_function_shape == "ovo"
    is_plain = model.device == "cpu" and not (model._is_function or model.verbose)
    return is_plain and math.isfinite(model.C) and not (is_cut_short or is_contradictory)


def held_out_path(
    model: SVC | SVR,
    X: Any,
    y: Any,
    split: tuple[Ints, Ints],
    Cs: Sequence[float],
    stored: Callable[[int], StoredMatrix],
    watch: Watch,
) -> list[HeldOut]:
    """``model`` trained on the first rows of ``split`` and asked about the second, at each of the rising ``Cs``.

    ``stored(rows)`` gives the matrix to share with other paths over the same X and kernel. After a ``ValueError``,
    only separate fits can tell which values of C are at fault, if any.
    """
    model, (train, test) = copy.copy(model), split
    X = model._checked(X, reset=True)
    weights = np.bincount(train, minlength=row_count(X)).astype(np.float64)
    duals: Iterator[Dual]
    if isinstance(model, SVC):
        classes = classes_of(y, weights, model.class_weight)
        model.classes_, weights = classes.labels, np.where(classes.codes >= 0, weights, 0.0)
        pairing = Pairing(classes.codes, classes.labels.tolist(), weights * classes.factors[classes.codes])
        duals = (soft_margin(pair.row, pair.sign, pair.weight) for pair in (pairing.pair(*p) for p in pairing.pairs))
        functions, middle, unit = len(pairing.pairs), 0.0, 1.0
    else:
        row, target, middle, unit = centred_targets(y, weights)
        duals, functions = iter([model._dual(row, target, weights[row], None)]), 1

    if len(Cs) * test.size * functions > _MOST_VALUES:
        raise ValueError("The held-out values of so many classes would not fit in memory.")
    training = model._begin(X, weights)
    gram, limits = training.gram, training.limits._replace(tol=training.limits.tol * unit)
    gram.watch = watch
    is_float32 = gram.evaluator.has_float32 and gram.evaluator.size == 1 and not limits.polish
    stores = is_float32 and len(Cs) > 1 and functions <= _MOST_STORED_PAIRS
    matrix = stored(weights.size).values(gram) if stores and StoredMatrix.fits(weights.size, gram.cache_bytes) else None
    values, seconds = np.empty((len(Cs), test.size, functions)), np.zeros(len(Cs))
    for function, dual in enumerate(duals):
        began = time.perf_counter()
        for step, found in enumerate(_values_along(dual, Cs, test, training, limits, matrix)):
            values[step, :, function] = found + middle
            now = time.perf_counter()
            seconds[step], began = seconds[step] + now - began, now
    return [_answers(model, found, float(spent)) for found, spent in zip(values, seconds, strict=True)]


def _values_along(
    dual: Dual, Cs: Sequence[float], test: Ints, training: Training, limits: Limits, matrix: Array | None
) -> Iterator[Floats]:
    """``dual`` is the problem at C = 1."""
    gram, done = training.gram, 0
    if matrix is not None:
        descent = StoredDescent(dual, matrix, gram.watch)
        while done < len(Cs) and (bias := descent.run(Cs[done] * dual.upper, limits.tol)) is not None:
            yield descent.expansion[test] + bias
            done += 1
    near: Solution | None = None
    for step in range(done, len(Cs)):
        problem = dual._replace(upper=Cs[step] * dual.upper)
        if near is not None:
            near = _grown(near, Cs[step - 1] * dual.upper, Cs[step] / Cs[step - 1])
            problem = problem._replace(start=_within(np.abs(near.coef), problem.upper))
            near = dataclasses.replace(near, coef=dual.sign * problem.start)
        is_mild = (
            problem.upper.max() <= FLOAT32_COEF / gram.evaluator.size * np.abs(dual.linear).max() and not limits.polish
        )
        near = solve(problem, gram, limits._replace(certify=not (is_mild and gram.evaluator.has_float32)), near)
        training.report(near.certificate, near.steps)
        support = near.coef.nonzero()[0]
        yield gram.sums(test, dual.row[support], near.coef[support], np.float64)[0] + near.bias[0]


def _grown(solution: Solution, upper: Floats, ratio: float) -> Solution:
    """The likelier start once C has grown by ``ratio``: a soft margin scales with C, and a nearly hard one stays."""
    bounded = np.count_nonzero(np.abs(solution.coef) >= upper)
    is_soft = bounded > _BOUND_SHARE * (np.count_nonzero(solution.coef) - bounded)
    return solution.scaled(ratio) if is_soft else solution


def _within(alpha: Floats, upper: Floats) -> Floats:
    # A variable a rounding short of its bound would count as free, and so skew the intercept.
    return np.where(alpha >= upper * (1 - 1e-14), upper, alpha)


def _answers(model: SVC | SVR, values: Floats, seconds: float) -> HeldOut:
    if not np.isfinite(values).all():
        raise ValueError("The kernel overflows on some held-out rows.")
    if not isinstance(model, SVC):
        return HeldOut(values[:, 0], None, None, seconds)
    values, count = orientation_of(model.classes_.size) * values, model.classes_.size
    if count == 2:
        decision = values[:, 0]
    else:
        decision = class_scores(values, count) if model.decision_function_shape == "ovr" else values
    return HeldOut(model.classes_[winners(values, count, model.break_ties)], decision, model.classes_, seconds)
