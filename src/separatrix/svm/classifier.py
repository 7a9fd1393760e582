"""Classification into any number of classes, by one two-class problem for each pair."""

import warnings
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from separatrix._threads import thread_count
from separatrix._types import Array, Floats, Ints
from separatrix.engine.evaluator import Precision
from separatrix.engine.plain import take_rows
from separatrix.engine.problem import Solution
from separatrix.svm.base import KernelMachine
from separatrix.svm.training import Training
from separatrix.svm.voting import UNSURE, class_scores, pairs_of, winners

MOST_CLASSES = 2000


class Pair(NamedTuple):
    """Two classes' rows, with the first class positive."""

    labels: tuple[Any, Any]
    row: Ints
    sign: Floats
    weight: Floats
    earlier: Floats | None  # The last fit's multipliers, for a warm start.


def _checked_labels(y: Any, count: int) -> Array:
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubU"):
        y = column_or_1d(y, warn=True)
        if y.dtype.kind in "fO" and (
            missing := [row for row, label in enumerate(y.tolist()) if label is None or (label != label) is not False]
        ):
            raise ValueError(
                f"Input y contains NaN or None in row {missing[0]} (counting from 0); label or drop that row."
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            check_classification_targets(y)
    if len(y) != count:
        raise ValueError(f"X has {count} rows and y has {len(y)} labels: inconsistent numbers of samples.")
    return np.asarray(y)


class PairwiseClassifier(ClassifierMixin, KernelMachine):  # type: ignore[misc]
    _saved = (*KernelMachine._saved, "classes_", "class_weight_")

    class_weight: Any
    decision_function_shape: str
    break_ties: bool
    warm_start: bool

    @abstractmethod
    def _solve(self, pair: Pair, training: Training) -> Solution: ...

    def _encode(self, y: Any, weights: Floats) -> Ints:
        """Sets ``classes_`` and ``class_weight_``. Returns each row's class, or -1 for a row of no weight."""
        y = _checked_labels(y, weights.size)
        classes, codes = np.unique(y, return_inverse=True)
        totals = np.bincount(codes, weights)
        if self.class_weight is None:
            factors = np.ones(classes.size)
        elif isinstance(self.class_weight, str):
            factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1.0)
        else:
            factors = compute_class_weight(dict(self.class_weight), classes=classes, y=y)
        present = totals * factors > 0
        self.classes_, self.class_weight_ = classes[present], factors[present]
        if self.classes_.size < 2:
            found = f"{self.classes_.tolist()}" + (" with any weight" if classes.size > 1 else "")
            raise ValueError(
                f"The number of classes has to be greater than one; got {self.classes_.size} class: {found}. "
                "Give rows of at least two classes."
            )
        if self.classes_.size > MOST_CLASSES:
            raise ValueError(
                f"y has {self.classes_.size:,} classes, and the limit is {MOST_CLASSES:,}, as each pair needs its own "
                "model. Check that y holds labels rather than measurements or identifiers."
            )
        return np.where(present[codes] & (weights > 0), np.cumsum(present)[codes] - 1, -1)

    def _fit(self, X: Any, y: Any, weights: Floats) -> None:
        earlier = self._earlier_multipliers(weights.size)
        codes = self._encode(y, weights)
        weights = np.where(codes >= 0, weights, 0.0)
        training, labels = self._begin(X, weights), self.classes_.tolist()
        weights *= self.class_weight_[codes]
        order = np.argsort(codes, kind="stable")
        members = np.split(order, np.searchsorted(codes[order], np.arange(len(labels))))[1:]
        signs = [np.ones(rows.size) for rows in members]
        tasks = list(zip(*(side.tolist() for side in pairs_of(len(labels))), strict=True))

        def pair_of(i: int, j: int) -> Pair:
            row, names = np.concatenate((members[i], members[j])), (labels[i], labels[j])
            start = None
            if names in earlier:
                start = np.zeros(weights.size)
                start[earlier[names][0]] = earlier[names][1]
            return Pair(
                names, row, np.concatenate((signs[i], -signs[j])), weights[row], None if start is None else start[row]
            )

        # Row j - 1 holds class i's coefficients against class j, and row i holds class j's against class i.
        table = np.zeros((len(labels) - 1, weights.size))

        def solve(task: tuple[int, int]) -> Solution:
            i, j = task
            solution = self._solve(pair_of(i, j), training)
            table[j - 1, members[i]], table[i, members[j]] = (
                solution.coef[: members[i].size],
                solution.coef[members[i].size :],
            )
            return solution.summary()

        solutions = training.each(solve, tasks, [members[i].size + members[j].size for i, j in tasks])
        support = order[table.any(axis=0)[order]]
        self.n_support_ = np.bincount(codes[support], minlength=len(labels)).astype(np.int32)
        self.n_iter_ = np.array([solution.steps for solution in solutions], np.int32)
        intercept = self._orientation * np.array([solution.level[0] for solution in solutions])
        self._conclude(training, X, support, self._orientation * table[:, support] + 0.0, intercept + 0.0, solutions)

    def _earlier_multipliers(self, count: int) -> dict[tuple[Any, Any], tuple[Array, Floats]]:
        """For a warm start: by pair of labels, the last fit's support rows that still exist, and their multipliers."""
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return {}
        weights, labels, earlier = self._expansion.weights.tocsc(), self.classes_.tolist(), {}
        for pair, (i, j) in enumerate(zip(*pairs_of(len(labels)), strict=True)):
            span = slice(*weights.indptr[pair : pair + 2])
            rows = self.support_[weights.indices[span]]
            earlier[labels[i], labels[j]] = rows[rows < count], np.abs(weights.data[span][rows < count])
        return earlier

    @property
    def _orientation(self) -> float:
        """With two classes, scikit-learn makes the second one positive; with more, the first of each pair."""
        return -1.0 if self.classes_.size == 2 else 1.0

    def _weights(self, dual_coef: Floats) -> sparse.csr_array:
        count = self.classes_.size
        vector, line = dual_coef.T.nonzero()
        own = np.repeat(np.arange(count), self.n_support_)[vector]
        other = line + (line >= own)
        first, second = np.minimum(own, other), np.maximum(own, other)
        pair = first * (2 * count - first - 3) // 2 + second - 1
        starts = np.searchsorted(vector, np.arange(dual_coef.shape[1] + 1))
        return sparse.csr_array((dual_coef[line, vector], pair, starts), (dual_coef.shape[1], count * (count - 1) // 2))

    def _is_consistent(self, dual_coef: Floats) -> bool:
        count = self.classes_.size
        shapes = (self.classes_.shape, self.n_support_.shape, len(dual_coef), self.intercept_.shape)
        return count > 1 and shapes == ((count,), (count,), count - 1, (count * (count - 1) // 2,))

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

    def predict(self, X: Any) -> Array:
        """The class of each row. It is always the one that float64 arithmetic gives."""
        return np.asarray(self.classes_[self._predicted(self._checked(X))])

    def _predicted(self, X: Any) -> Ints:
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        count = self.classes_.size
        if self.break_ties and count > 2:
            return np.asarray(self._values(X, lambda values: class_scores(values, count)).argmax(axis=1))
        if not self._expansion.has_float32:
            return self._voted(X, np.float64)
        codes = self._voted(X, np.float32)
        if (close := (codes == UNSURE).nonzero()[0]).size:
            codes[close] = self._voted(take_rows(X, close), np.float64)
        return codes

    def _voted(self, X: Any, precision: Precision) -> Ints:
        def finish(values: Array, error: Floats) -> Ints:
            if precision is np.float64:
                self._refuse_overflow(values[:, : error.size])
                error = np.zeros(error.size)
            return winners(values, self.intercept_, error, self.classes_.size, self._orientation)

        return self._expansion.map(X, finish, thread_count(self.n_jobs), precision)

    def boundary(self) -> Any:
        """The boundary f(x) = 0 as a SymPy equation in the original columns; for many classes, a dict by pair of labels.

        The kernel must have a finite feature map: linear, polynomial, `FeatureMap`, or a combination of them.
        """
        equations, labels = self._equations(), self.classes_.tolist()
        pairs = [(labels[i], labels[j]) for i, j in zip(*pairs_of(len(labels)), strict=True)]
        return equations[0] if len(labels) == 2 else dict(zip(pairs, equations, strict=True))
