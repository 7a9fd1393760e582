"""Classification into any number of classes, by the votes of one function for each pair."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._labels import accuracy
from separatrix._rows import row_count, take_rows
from separatrix._threads import thread_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.svm.base import KernelMachine
from separatrix.svm.explanation import Explanation, terms
from separatrix.svm.fitted import FittedSVM
from separatrix.svm.pairs import pair_number, pairs_of
from separatrix.svm.parameters import CALIBRATED, ClassifierParameters
from separatrix.svm.probability import class_probabilities
from separatrix.svm.voting import class_scores, winners


def _gives_probabilities(estimator: Any) -> bool:
    if not estimator.wants_probabilities:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class PairwiseClassifier(ClassifierMixin, KernelMachine, ClassifierParameters):  # type: ignore[misc]
    _saved: ClassVar[tuple[str, ...]] = ("classes_", "class_weight_", "probA_", "probB_")

    classes_: Array

    score = scoring_dask(ClassifierMixin.score, accuracy)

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
        """Where the back end has a quicker way it goes first, and only the close calls are redone in float64."""
        record, count, codes = self.record.suited_to(X), self.classes_.size, None
        predictor = record.expansion.predictor(self.device, row_count(X))
        if not (self.break_ties and count > 2):
            order = np.array(record.imported.class_order or range(count), np.int64)
            codes = predictor.quick_winners(X, record.intercept, order, record.orientation, thread_count(self.n_jobs))
        if codes is None:
            return record.values_by(predictor, X, self._decided, self.n_jobs)
        if (close := (codes < 0).nonzero()[0]).size:
            codes[close] = record.values_by(predictor, take_rows(X, close), self._decided, self.n_jobs)
        return codes

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, shape (rows, classes). With ``probability=True``, `predict` gives the likeliest."""
        X, count = self._checked(X), self.classes_.size
        if not self.probA_.size:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")

        def probabilities(values: Floats) -> Floats:
            for_first = self.record.orientation * values
            agree_with = None if self.probability == CALIBRATED else self._decided(values)
            return class_probabilities(for_first, self.probA_, self.probB_, count, agree_with, self.record.lead)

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
