"""Fits a classifier by solving one dual problem for each pair of classes."""

import functools
from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from separatrix._cluster.connection import active_client
from separatrix._types import Floats, Ints
from separatrix.engine import costs
from separatrix.engine.plan import spreads_over_workers
from separatrix.engine.problem import Solutions
from separatrix.kernels.base import Kernel
from separatrix.svm.classifier import PairwiseClassifier
from separatrix.svm.errors import NotSeparableError
from separatrix.svm.labels import classes_of
from separatrix.svm.pairing import Pairing, Pairs, Solved, Tally
from separatrix.svm.parameters import CALIBRATED
from separatrix.svm.probability import FOLDS, fit_sigmoids, fold_numbers, held_out_values
from separatrix.svm.spread_pairs import solved_on_workers
from separatrix.svm.training import Batch, Training


class DualClassifier(PairwiseClassifier):
    @abstractmethod
    def _solve(self, pairs: Pairs, training: Training) -> Solutions: ...

    @abstractmethod
    def _solve_folds(self, pairs: Pairs, full: Solutions, training: Training) -> Solutions:
        """The same problems with some rows' weights at zero.

        ``full`` is a copy of their solutions with all the rows, and may be overwritten. It matches any ``earlier``.
        """

    def _check_pairs(self, pairing: Pairing) -> None:
        """Refuse, before any work, classes for which the problem has no solution."""

    def _batches(self, pairing: Pairing, training: Training) -> list[Batch]:
        return pairing.batches(training.gram, shares_values=training.is_soft)

    def _fit(self, X: Any, y: Any, weights: Floats) -> None:
        classes = classes_of(y, weights, self.class_weight)
        pairing = Pairing(classes, weights)
        self._check_pairs(pairing)
        if self.warm_start and self.__sklearn_is_fitted__():
            pairing.remember(self.classes_.tolist(), self.support_, self.record.weights)
        self.classes_, self.class_weight_ = classes.labels, classes.factors
        # Unseeded folds would break the promise that the same call gives the same model.
        random = check_random_state(self.random_state or 0) if self.wants_probabilities else None
        folds = None if random is None else fold_numbers(classes.codes, random)
        weights, count, solves = weights * (classes.codes >= 0), classes.labels.size, 1 if folds is None else FOLDS
        training, tally = Training(self, X, weights, classes=count, solves=solves), Tally(pairing, folds is not None)
        batches = self._batches(pairing, training)
        # A precomputed matrix takes longer to send than to solve, and a callable may not work elsewhere.
        travels = isinstance(training.kernel, Kernel)
        if travels and spreads_over_workers(X, len(batches), training.gram) and (client := active_client()) is not None:
            unfitted = clone(self).set_params(verbose=False, kernel=training.kernel)
            start = functools.partial(Training, unfitted, X, weights, classes=count, solves=solves)
            solve = functools.partial(unfitted._solve_batch, pairing, folds)  # noqa: SLF001
            for solved in solved_on_workers(client, start, solve, batches, training):
                tally.add(solved)
        else:
            training.each(lambda batch, own: tally.add(self._solve_batch(pairing, folds, batch, own)), batches)
        support, dual_coef, optima, self.n_iter_, (self.probA_, self.probB_) = tally.result()
        self.n_support_ = np.bincount(classes.codes[support], minlength=count).astype(np.int32)
        self._store(X, support, dual_coef, optima, training)

    def _solve_batch(
        self, pairing: Pairing, folds: Ints | None, batch: Batch, training: Training
    ) -> Solved | NotSeparableError:
        pairs = pairing.pairs(batch)
        try:
            solutions = self._solve(pairs, training)
        except NotSeparableError as error:
            return error
        if folds is None:
            return Solved.of(pairs, solutions)
        solve = functools.partial(self._solve_folds, training=training)
        is_quick = training.gram.traits.is_tiny and training.is_soft and training.limits.polish
        is_quick = is_quick and FOLDS * pairs.row.size <= costs.BATCH_VARIABLES["cpu"]
        values = held_out_values(pairs, solutions, folds, solve, at_once=is_quick)
        weights = pairing.sample_weights[pairs.row] if self.probability == CALIBRATED else pairs.weight
        return Solved.of(pairs, solutions, fit_sigmoids(values, pairs.sign, weights, pairs.problems))
