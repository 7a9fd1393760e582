"""What models that differ only in C would say of held-out rows, found without building those models."""

import copy
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._progress import Watch
from separatrix._rows import row_count, take_rows
from separatrix._types import Array, Floats, Ints
from separatrix.engine import costs, plan
from separatrix.engine.backend import Band
from separatrix.engine.certificate import KernelOverflow
from separatrix.engine.expansion import Expansion
from separatrix.engine.problem import Dual, Solutions
from separatrix.engine.solver import solve_all
from separatrix.kernels.base import is_function
from separatrix.kernels.forms import PRECOMPUTED
from separatrix.svm.formulations import fixed_tube, soft_margin
from separatrix.svm.inputs import rows_for
from separatrix.svm.labels import classes_of
from separatrix.svm.pairing import Pairing
from separatrix.svm.parameters import check_parameters
from separatrix.svm.regression import SVR, centred_targets
from separatrix.svm.svc import SVC
from separatrix.svm.training import Batch, Training, again_if_outgrown
from separatrix.svm.voting import class_scores, orientation_of, winners

_MOST_VALUES = 1 << 25  # Of one fold's held-out rows, over all its functions and values of C.
_BOUND_SHARE = 0.15  # Bounded variables per free one, above which a solution grows in step with C.


class HeldOut(NamedTuple):
    """One model's answers for the held-out rows."""

    predicted: Array
    decision: Floats | None  # As ``decision_function`` gives it; None for regression.
    classes: Array | None
    seconds: float


class _CutShort(Exception):
    """A fit that ``max_iter`` stops depends on where it started, so only an ordinary fit can answer for it."""


def has_path(model: Any) -> bool:
    """Whether `held_out_paths` answers as ``model`` would."""
    if type(model) not in (SVC, SVR):
        return False
    try:
        check_parameters(model)
    except ValueError:
        return False
    is_contradictory = isinstance(model, SVC) and model.break_ties and model.decision_function_shape == "ovo"
    is_watched = model.max_time is not None or model.verbose
    return math.isfinite(model.C) and not (is_watched or is_contradictory or is_function(model.kernel))


class _Fold:
    """One split's problems at C = 1, and their functions. Function f at the sth C is output s·count + f."""

    def __init__(self, model: SVC | SVR, y: Any, rows: int, split: tuple[Ints, Ints], steps: int) -> None:
        self._model, self._test, self.weights = model, split[1], np.bincount(split[0], minlength=rows).astype(float)
        if isinstance(model, SVC):
            self.classes = classes_of(y, self.weights, model.class_weight)
            self._pairing, self.weights = Pairing(self.classes, self.weights), self.weights * (self.classes.codes >= 0)
            self.sides, self._middle, self.unit = self.classes.labels.size, 0.0, 1.0
        else:
            self._row, self._target, self._middle, self.unit = centred_targets(y, self.weights)
            self.sides = 2
        self.count = math.comb(self.sides, 2)
        self._intercept, self._seconds = np.empty((steps, self.count)), np.zeros(steps)
        self._terms: dict[int, tuple[Floats, Ints, Ints]] = {}
        self.values = steps * self.count * self._test.size

    def batches(self, training: Training) -> list[Batch]:
        is_classifier = isinstance(self._model, SVC)
        batches = self._pairing.batches(training.gram) if is_classifier else [training.lone_batch(self._row)]
        return [batch._replace(task=[(self, batch)]) for batch in batches]

    def problems(self, batch: Batch) -> tuple[Dual, Ints]:
        """With the number of each one's function."""
        if isinstance(self._model, SVR):
            row, epsilon = self._row, float(self._model.epsilon)
            return fixed_tube(row, self._target, self.weights[row], epsilon, None), np.zeros(1, np.int64)
        pairs = self._pairing.pairs(batch)
        return soft_margin(pairs.row, pairs.sign, pairs.weight, pairs.problems), pairs.numbers

    def keep(self, step: int, dual: Dual, functions: Ints, coef: Floats, bias: Floats, seconds: float) -> None:
        used, outputs = coef != 0, step * self.count + functions
        self._terms[int(outputs[0])] = coef[used], dual.row[used], dual.problems.spread(outputs)[used]
        self._intercept[step, functions] = bias + self._middle
        self._seconds[step] += seconds

    def answers(self, X: Any, training: Training) -> list[HeldOut]:
        coef, row, output = map(np.concatenate, zip(*self._terms.values(), strict=True))
        support, place = np.unique(row, return_inverse=True)
        weights = sparse.csr_array((coef, (place, output)), (support.size, self._intercept.size))
        sources = support if training.kernel == PRECOMPUTED else take_rows(X, support)
        expansion, intercept = Expansion(training.kernel, sources, weights, balanced=True), self._intercept.ravel()
        if training.gram.centre is not None:
            intercept = intercept - training.narrowed(expansion.directions) @ training.gram.centre
        predictor = expansion.predictor(self._model.device, self._test.size)
        values = predictor.map(take_rows(X, self._test), lambda f, error: f[:, : error.shape[1]].T + intercept, 1)
        if not np.isfinite(values).all():
            raise KernelOverflow
        return list(map(self._answers, np.hsplit(values, self._seconds.size), self._seconds.tolist()))

    def _answers(self, values: Floats, seconds: float) -> HeldOut:
        model, labels = self._model, self.classes.labels if isinstance(self._model, SVC) else None
        if labels is None:
            return HeldOut(values[:, 0], None, None, seconds)
        decision = values = orientation_of(labels.size) * values
        if labels.size == 2 or model.decision_function_shape == "ovr":
            decision = values[:, 0] if labels.size == 2 else class_scores(values, labels.size)
        return HeldOut(labels[winners(values, labels.size, model.break_ties)], decision, labels, seconds)


def held_out_paths(
    model: SVC | SVR, X: Any, y: Any, splits: Sequence[tuple[Ints, Ints]], Cs: Sequence[float], watch: Watch
) -> list[list[HeldOut]] | None:
    """For each split, ``model`` trained on its first rows and asked about its second, at each of the rising ``Cs``.

    The splits share one kernel, so with gamma="scale" there must be only one. With None, ordinary fits must answer:
    to refuse the input, to be cut short, or to take less memory.
    """

    def attempt() -> list[list[HeldOut]] | None:
        try:  # These are the checks of an ordinary fit.
            rows = rows_for(copy.copy(model), X, reset=True)
            folds = [_Fold(model, y, row_count(rows), split, len(Cs)) for split in splits]
            largest = max(folds, key=lambda fold: np.count_nonzero(fold.weights))
            solves = len(Cs) * len(folds)
            training = Training(model, rows, largest.weights, classes=largest.sides, solves=solves, watch=watch)
        except ValueError:
            return None
        if max(fold.values for fold in folds) > _MOST_VALUES:
            return None
        gram, batches = training.gram, [batch for fold in folds for batch in fold.batches(training)]
        if plan.stores_matrix(row_count(rows), largest.count, len(Cs), gram, training.limits):
            gram.matrix = Band(np.arange(row_count(rows)))
        if plan.joins_folds(gram) and len(batches) == len(folds):
            batches = [Batch([b.task[0] for b in batches], sum(b.problems for b in batches), row_count(rows))]
        try:
            training.each(lambda batch, own: _follow(batch.task, Cs, own), batches)
            return [fold.answers(rows, training) for fold in folds]
        except (KernelOverflow, _CutShort):
            return None

    return again_if_outgrown(attempt)


def _follow(parts: list[tuple[_Fold, Batch]], Cs: Sequence[float], training: Training) -> None:
    """Solve some folds' problems at each C in turn, each time from the last solution."""
    duals, functions = zip(*(fold.problems(batch) for fold, batch in parts), strict=True)
    dual, gram, counts = Dual.joined(duals), training.gram, [numbers.size for numbers in functions]
    limits = training.limits._replace(tol=training.limits.tol * np.repeat([fold.unit for fold, _ in parts], counts))
    near, steps = None, np.zeros(sum(counts), np.int64)
    largest_bound = costs.FLOAT32_COEF / gram.traits.size * dual.scale().min()
    for step, C in enumerate(Cs):
        began, problem = time.perf_counter(), dual._replace(upper=C * dual.upper)
        if near is not None:
            near = _grown(near, Cs[step - 1] * dual.upper, problem.upper, C / Cs[step - 1])
            problem = problem._replace(start=np.abs(near.coef))
        is_mild = gram.traits.has_float32 and not limits.polish and problem.upper.max() <= largest_bound
        near = solve_all(problem, gram, limits._replace(certify=not is_mild), near)
        if limits.max_steps is not None and np.max(steps := steps + near.steps) >= limits.max_steps:
            raise _CutShort
        training.report(near.worst(), int(near.steps.sum()))
        coefs = np.split(near.coef, np.cumsum([own.row.size for own in duals[:-1]], dtype=int))
        biases, seconds = np.split(near.bias[:, 0], np.cumsum(counts[:-1], dtype=int)), time.perf_counter() - began
        for (fold, _), own, numbers, coef, bias in zip(parts, duals, functions, coefs, biases, strict=True):
            fold.keep(step, own, numbers, coef, bias, seconds / len(parts))


def _grown(near: Solutions, before: Floats, after: Floats, ratio: float) -> Solutions:
    """The likelier start once the bounds have grown: a soft margin scales with C, and a nearly hard one stays."""
    problems = near.problems
    bounded = problems.sum(np.abs(near.coef) >= before)
    factor = problems.spread(np.where(bounded > _BOUND_SHARE * (problems.sum(near.coef != 0) - bounded), ratio, 1.0))
    coef = near.coef * factor
    # A variable a rounding short of its bound would count as free, and so skew the intercept.
    coef = np.where(np.abs(coef) >= after * (1 - 1e-14), np.sign(coef) * after, coef)
    return near._replace(coef=coef, expansion=near.expansion * factor, error=near.error * factor)
