"""Classification into any number of classes, by one two-class problem for each pair."""

import dataclasses
from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._labels import accuracy
from separatrix._rows import row_count, take_rows
from separatrix._threads import thread_count
from separatrix._types import Array, Bools, Floats, Ints, Matrix
from separatrix.engine.problem import Solution
from separatrix.svm.base import KernelMachine
from separatrix.svm.errors import NotSeparableError
from separatrix.svm.explanation import Explanation, terms
from separatrix.svm.fitted import FittedSVM, Optima
from separatrix.svm.labels import classes_of
from separatrix.svm.pairs import Pair, Pairing, pair_number, pairs_of
from separatrix.svm.parameters import ClassifierParameters
from separatrix.svm.probability import class_probabilities, fit_sigmoid, fold_numbers, held_out_values
from separatrix.svm.spread_pairs import solved_on_workers
from separatrix.svm.training import Training
from separatrix.svm.voting import class_scores, winners

Solved = tuple[Solution | NotSeparableError, tuple[float, ...]]  # A pair's solution, and its sigmoid if it has one.


def _gives_probabilities(estimator: Any) -> bool:
    if not estimator._wants_probabilities:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class PairwiseClassifier(ClassifierMixin, KernelMachine, ClassifierParameters):  # type: ignore[misc]
    _saved = (*KernelMachine._saved, "classes_", "class_weight_", "probA_", "probB_")

    classes_: Array

    score = scoring_dask(ClassifierMixin.score, accuracy)

    @abstractmethod
    def _solve(self, pair: Pair, training: Training) -> Solution: ...

    @abstractmethod
    def _solve_fold(self, pair: Pair, kept: Bools, whole: Solution, training: Training) -> Solution:
        """The same problem on the kept rows alone. The others stay in it, unable to move, to get their values."""

    def _solve_small(self, pairing: Pairing, training: Training, *, whole: bool) -> dict[tuple[int, int], Solution]:
        """A first go at the small pairs, all together; see `solve_small_pairs`."""
        return {}

    def _check_pairs(self, pairing: Pairing) -> None:
        """Refuse, before any work, classes for which the problem has no solution."""

    def _fit(self, X: Any, y: Any, weights: Floats) -> None:
        classes = classes_of(y, weights, self.class_weight)
        weights = np.where(classes.codes >= 0, weights, 0.0)
        pairing = Pairing(classes.codes, classes.labels.tolist(), weights * classes.factors[classes.codes])
        self._check_pairs(pairing)
        if self.warm_start and self.__sklearn_is_fitted__():
            pairing.remember(self.classes_.tolist(), self.support_, self.record.weights)
        self.classes_, self.class_weight_ = classes.labels, classes.factors
        training = self._begin(X, weights)
        # Unseeded folds would break the promise that the same call gives the same model.
        random = check_random_state(self.random_state or 0) if self._wants_probabilities else None
        folds = None if random is None else fold_numbers(classes.codes, random)
        results = solved_on_workers(self, X, weights, pairing, folds, training)
        solutions, sigmoids = [], list[float]()
        for result, sigmoid in results or self._solve_pairs(pairing, folds, training):
            if isinstance(result, NotSeparableError):
                raise result
            solutions.append(result)
            sigmoids.extend(sigmoid)
        support, dual_coef = pairing.support()
        self.probA_, self.probB_ = np.array(sigmoids).reshape(-1, 2).T.copy()
        self.n_support_ = np.bincount(classes.codes[support], minlength=self.classes_.size).astype(np.int32)
        self.n_iter_ = np.array([solution.steps for solution in solutions], np.int32)
        optima = Optima.of(solutions, np.array([solution.bias[0] for solution in solutions]))
        self._store(X, support, dual_coef, optima, training.centre)
        training.report(optima.certificate, int(self.n_iter_.sum()))

    def _solve_pairs(self, pairing: Pairing, folds: Ints | None, training: Training) -> list[Solved]:
        """Solve ``pairing.pairs``, which on a cluster are only some of the fit's, and record their coefficients."""
        begun = self._solve_small(pairing, training, whole=folds is not None)

        def finished(pair: Pair, start: Solution | None) -> Solution:
            if start is None:
                return self._solve(pair, training)
            if start.certificate.stop == "converged":
                return start
            if training.gram.watch.expired() and training.limits.tol < start.certificate.violation < np.inf:
                return dataclasses.replace(start, certificate=dataclasses.replace(start.certificate, stop="max_time"))
            whole = self._solve(pair._replace(earlier=np.abs(start.coef)), training)
            return dataclasses.replace(whole, steps=start.steps + whole.steps)

        def solve(task: tuple[int, int]) -> Solved:
            pair = pairing.pair(*task)
            try:
                whole = finished(pair, begun.get(task))
            except NotSeparableError as error:
                return error, ()  # The fit raises that of the first such pair, whichever is found soonest.
            pairing.record(*task, whole.coef)
            if folds is None:
                return whole.summary(), ()
            values = held_out_values(pair, whole, folds, lambda kept: self._solve_fold(pair, kept, whole, training))
            return whole.summary(), fit_sigmoid(values, pair.sign, pair.weight)

        solved: dict[tuple[int, int], Solved] = {task: (each, ()) for task, each in begun.items() if not each.coef.size}
        sizes = {task: size for task, size in zip(pairing.pairs, pairing.sizes, strict=True) if task not in solved}
        if sizes:
            solved |= zip(sizes, training.each(solve, list(sizes), list(sizes.values())), strict=True)
        return [solved[task] for task in pairing.pairs]

    @lazy_on_dask
    def decision_function(self, X: Any) -> Floats:
        """f at each row, in float64.

        Two classes give shape (rows,), positive for the second. More give (rows, classes), or (rows, pairs) with
        ``decision_function_shape="ovo"``.
        """
        X = self._checked(X)
        if self.classes_.size > 2 and self.decision_function_shape == "ovr":
            return self._values(X, lambda values: class_scores(values, self.classes_.size))
        values = self._values(X)
        return values.ravel() if self.classes_.size == 2 else values

    @lazy_on_dask
    def predict(self, X: Any) -> Array:
        """The class of each row. It is always the one that float64 arithmetic gives."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        codes = self._predicted(self._checked(X))
        return np.asarray(self.classes_[codes])

    def _decided(self, values: Floats) -> Ints:
        """The class numbers for decision values in float64, a column per pair."""
        return winners(values, self.classes_.size, self.break_ties, self.record.imported.class_order)

    def _predicted(self, X: Any) -> Ints:
        """Where float32 is quicker it goes first, and only the close calls are redone in float64."""
        record, count = self.record.suited_to(X), self.classes_.size
        needs_values = self.device == "cuda" or (self.break_ties and count > 2)
        if needs_values or not record.expansion.gains_from_float32(row_count(X)):
            return record.values(X, self._decided, self.device, self.n_jobs)
        from separatrix.engine.cpu.loops.votes import UNSURE, sure_winners

        order = np.array(record.imported.class_order or range(count), np.int64)

        def vote(values: Array, error: Floats) -> Ints:
            return sure_winners(values, record.intercept, error, order, record.orientation)

        codes = record.expansion.map(X, vote, thread_count(self.n_jobs), np.float32)
        if (close := (codes == UNSURE).nonzero()[0]).size:
            codes[close] = record.values(take_rows(X, close), self._decided, self.device, self.n_jobs)
        return codes

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, shape (rows, classes). The likeliest is always the class that `predict` gives."""
        X, count = self._checked(X), self.classes_.size
        if not self.probA_.size:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")

        def probabilities(values: Floats) -> Floats:
            return class_probabilities(
                self.record.orientation * values, self.probA_, self.probB_, self._decided(values), count
            )

        return self._values(X, probabilities)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of ``predict_proba``, shape (rows, classes)."""
        return np.asarray(np.log(self.predict_proba(X)))

    def _explained(self, record: FittedSVM, x: Any, values: Floats, weights: Matrix, top: int) -> Explanation:
        winner, count = self._decided(values)[0], self.classes_.size
        rivals = np.delete(np.arange(count), winner)
        pairs, signs = pair_number(winner, rivals, count), np.where(winner < rivals, 1, -1) * record.orientation
        closest = (signs * values[0, pairs]).argmin()
        pair, labels = pairs[closest], np.repeat(self.classes_, self.n_support_)
        prediction, rival = self.classes_[[winner, rivals[closest]]].tolist()
        return Explanation(prediction, rival, *terms(record, x, values, weights, pair, signs[closest], labels, top))

    def boundary(self) -> Any:
        """f(x) = 0 as a SymPy equation in the original columns; for more than two classes, a dict by pair of labels.

        The kernel must have a finite feature map: linear, polynomial, `FeatureMap`, or a combination of them.
        """
        equations, labels = self.record.equations(getattr(self, "feature_names_in_", None)), self.classes_.tolist()
        pairs = [(labels[i], labels[j]) for i, j in zip(*pairs_of(len(labels)), strict=True)]
        return equations[0] if len(labels) == 2 else dict(zip(pairs, equations, strict=True))
