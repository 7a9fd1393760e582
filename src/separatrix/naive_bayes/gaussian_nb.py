"""The drop-in for scikit-learn's GaussianNB."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from separatrix._types import Array, Floats
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.drop_in import DropIn
from separatrix.naive_bayes.families.base import Likelihood
from separatrix.naive_bayes.families.gaussian import Gaussian, GaussianLikelihood
from separatrix.naive_bayes.posterior import Answer
from separatrix.naive_bayes.smoothing import Smoothing, check_amount, checked_priors, log
from separatrix.naive_bayes.statistics import Statistics


class GaussianNB(DropIn):
    """Naive Bayes for numbers that are normal within each class: x_j | class ~ N(theta_, var_).

    ``priors`` replaces the classes' observed shares. ``var_smoothing`` adds a share of a variance to every variance:
    up to the default, of the column's own; beyond it, of the widest column's.

    Attributes: ``classes_``, ``class_count_`` and ``class_prior_`` of shape (classes,); ``theta_`` and ``var_`` of
    shape (classes, columns); ``epsilon_``, which is what the widest column had added.

    >>> model = GaussianNB().fit([[0], [2], [4], [6]], ["low", "low", "high", "high"])
    >>> model.theta_.tolist(), model.predict_proba([[3]]).tolist()
    ([[5.0], [1.0]], [[0.5, 0.5]])
    """

    _family = Gaussian

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _check_parameters(self) -> None:
        check_amount("var_smoothing", self.var_smoothing)

    def _cells(self, X: Any, *, reset: bool, fitting: bool) -> Cells:
        cells = super()._cells(X, reset=reset, fitting=fitting)
        if reset:
            self._single_precision = bool(cells.source.dtype == np.float32)
        return cells

    def _smooth(self, statistics: Statistics) -> None:
        family, count = cast(Gaussian, statistics.families[0]), statistics.class_count
        likelihood = family.likelihood(self._keys(), count, Smoothing(var_smoothing=self.var_smoothing))
        prior = count / count.sum() if self.priors is None else checked_priors(self.priors, len(count))
        single, variances = np.finfo(np.float32), likelihood.variance[likelihood.varies]
        is_single = self._single_precision and bool(((single.tiny < variances) & (variances < single.max)).all())
        dtype = np.float32 if is_single else np.float64
        self.theta_, self.var_ = likelihood.mean.T.astype(dtype), likelihood.variance.T.astype(dtype)
        self.class_prior_, self.class_count_ = prior.astype(dtype), count.astype(dtype)
        self.epsilon_ = dtype(self.var_smoothing * family.overall()[1].max())
        self._varies = likelihood.varies

    def _likelihoods(self) -> Sequence[Likelihood]:
        shape = len(self.classes_), self.n_features_in_
        return [GaussianLikelihood(self._table("theta_", shape).T, self._table("var_", shape).T, self._varies)]

    def _log_prior(self) -> Floats:
        return log(self._table("class_prior_", self.classes_.shape))

    def _posterior(self, X: Any, answer: Answer) -> Array:
        result = super()._posterior(X, answer)
        return result if answer == "class" else result.astype(self._score_dtype(X), copy=False)

    def _score_dtype(self, X: Any) -> type:
        return np.float32 if self.theta_.dtype == np.float32 and getattr(X, "dtype", None) == np.float32 else np.float64

    def _columns_state(self) -> dict[str, Any]:
        return {**super()._columns_state(), "single_precision": self._single_precision}

    def _restore_columns(self, state: Mapping[str, Any]) -> None:
        super()._restore_columns(state)
        self._single_precision = bool(state["single_precision"])
