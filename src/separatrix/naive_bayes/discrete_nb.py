"""The drop-ins for scikit-learn's BernoulliNB, MultinomialNB, ComplementNB and CategoricalNB."""

import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from separatrix._types import Floats
from separatrix._warnings import warn
from separatrix.naive_bayes.cells import Cells, without_duplicates
from separatrix.naive_bayes.drop_in import DropIn
from separatrix.naive_bayes.families.base import Family, Likelihood, ratio
from separatrix.naive_bayes.families.bernoulli import Bernoulli, BernoulliLikelihood
from separatrix.naive_bayes.families.codes import Codes, CodesLikelihood, check_table_size
from separatrix.naive_bayes.families.multinomial import Multinomial, MultinomialLikelihood
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.loops.forms import ABOVE_THRESHOLD, AS_GIVEN
from separatrix.naive_bayes.smoothing import Smoothing, check_amount, check_flag, checked_priors, log, log_shares
from separatrix.naive_bayes.statistics import Statistics

SMALLEST_UNFORCED_ALPHA = 1e-10


class DiscreteDropIn(DropIn):
    def __init__(
        self, *, alpha: Any = 1.0, force_alpha: bool = True, fit_prior: bool = True, class_prior: Any = None
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _check_parameters(self) -> None:
        check_flag("force_alpha", self.force_alpha)
        check_flag("fit_prior", self.fit_prior)
        for alpha in np.ravel(self.alpha).tolist():
            check_amount("alpha", alpha)

    def _check_alpha(self) -> Any:
        alpha: Any = self.alpha if isinstance(self.alpha, numbers.Real) else np.asarray(self.alpha, dtype=np.float64)
        if np.ndim(alpha) and np.shape(alpha) != (self.n_features_in_,):
            raise ValueError(f"alpha has {np.size(alpha)} values for {self.n_features_in_} columns; give one for each.")
        if self.force_alpha or np.min(alpha) >= SMALLEST_UNFORCED_ALPHA:
            return alpha
        warn(
            f"alpha too small will result in numeric errors, setting alpha = {SMALLEST_UNFORCED_ALPHA:.1e} as "
            "force_alpha=False asks. With force_alpha=True, even 0 is safe here."
        )
        return np.maximum(alpha, SMALLEST_UNFORCED_ALPHA)

    def _smooth(self, statistics: Statistics) -> None:
        count = statistics.class_count
        if self.class_prior is not None:
            prior = checked_priors(self.class_prior, len(count))
        else:
            prior = count / count.sum() if self.fit_prior else np.full(len(count), 1 / len(count))
        self.class_log_prior_ = log(prior)
        self._smooth_family(statistics.families[0], Smoothing(self._check_alpha()))

    def _smooth_family(self, family: Any, smoothing: Smoothing) -> None:
        raise NotImplementedError

    def _log_prior(self) -> Floats:
        return self._table("class_log_prior_", self.classes_.shape)

    def _log_prob(self) -> Floats:
        return self._table("feature_log_prob_", (len(self.classes_), self.n_features_in_)).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags


class MultinomialNB(DiscreteDropIn):
    """Naive Bayes for counts, as of words: P(j | class) = (count_j + alpha) / the sum of those over the columns.

    ``alpha`` is a number or one per column; with ``force_alpha=False`` it is at least 1e-10. The prior is
    ``class_prior`` if given, the classes' shares if ``fit_prior``, and otherwise uniform.

    Attributes: ``classes_``, ``class_count_`` and ``class_log_prior_`` of shape (classes,); ``feature_count_`` and
    ``feature_log_prob_`` of shape (classes, columns).

    >>> MultinomialNB().fit([[2, 0], [0, 2]], [0, 1]).predict_proba([[0, 1]]).round(9)
    array([[0.25, 0.75]])
    """

    _family = Multinomial

    def _smooth_family(self, family: Multinomial, smoothing: Smoothing) -> None:
        likelihood = family.likelihood(self._keys(), self.class_count_, smoothing)
        self.feature_count_, self.feature_log_prob_ = family.counts, likelihood.log_prob.T
        self._mean_length = likelihood.mean_length

    def _likelihoods(self) -> Sequence[Likelihood]:
        return [MultinomialLikelihood(self._log_prob(), self._mean_length)]

    def _scores_negative_values(self) -> bool:
        # A scaler fitted on the training rows can take new rows a little below zero. Only a veto cannot be reversed.
        return bool(np.min(self.alpha) > 0 or not self.force_alpha)


class ComplementNB(MultinomialNB):
    """Naive Bayes for counts in unbalanced classes: a class scores -sum of x_j log P(j | any other class).

    ``norm`` scales each class's weights to sum to 1. The prior is not used. The other parameters and attributes are
    those of ``MultinomialNB``, with ``feature_all_`` holding each column's total.

    >>> ComplementNB().fit([[2, 0], [0, 2]], [0, 1]).predict_proba([[0, 1]]).round(9)
    array([[0.25, 0.75]])
    """

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.norm = norm

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_flag("norm", self.norm)

    def _smooth_family(self, family: Multinomial, smoothing: Smoothing) -> None:
        self.feature_count_, self.feature_all_ = family.counts, family.counts.sum(axis=0)
        weights = -log_shares(self.feature_all_ - family.counts, smoothing.pseudo_counts(self._keys()))
        if self.norm:
            # Unsmoothed, the infinite weights share the sum, as they do in the limit of a small alpha.
            infinite = np.isinf(weights)
            weights = np.where(infinite.any(axis=1, keepdims=True), infinite, weights)
            weights = ratio(weights, weights.sum(axis=1, keepdims=True))
        self.feature_log_prob_, self._mean_length = np.asfortranarray(weights), np.zeros(len(weights))

    def _log_prior(self) -> Floats:
        return np.zeros(len(self.classes_))

    def sample(self, n: int = 1, random_state: Any = None) -> NoReturn:
        """Refused: the weights are not the probabilities of any distribution."""
        raise ValueError("ComplementNB is not a generative model, so it cannot be sampled; use MultinomialNB.")


class BernoulliNB(DiscreteDropIn):
    """Naive Bayes for columns that are on or off: P(on | class) = (count + alpha) / (rows + 2 alpha).

    A number above ``binarize`` is on; with None, the numbers are taken as they are. The other parameters and the
    attributes are those of ``MultinomialNB``.

    >>> BernoulliNB().fit([[1], [0]], ["on", "off"]).predict_proba([[1]]).round(3)
    array([[0.333, 0.667]])
    """

    _family = Bernoulli

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.binarize = binarize

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.binarize is not None:
            check_amount("binarize", self.binarize)

    def _reading(self) -> tuple[int, float]:
        return (AS_GIVEN, 0.0) if self.binarize is None else (ABOVE_THRESHOLD, float(self.binarize))

    def _cells(self, X: Any, *, reset: bool, fitting: bool) -> Cells:
        cells = super()._cells(X, reset=reset, fitting=fitting)
        return replace(cells, source=without_duplicates(cells.source)) if cells.is_sparse else cells

    def _count_family(self, cells: Cells, labels: Labels) -> Family:
        return Bernoulli.count(cells, labels, *self._reading())

    def _smooth_family(self, family: Bernoulli, smoothing: Smoothing) -> None:
        if min(family.on.min(), family.off.min()) < 0:
            raise ValueError("With binarize=None, X must lie between 0 and 1; scale it, or give a threshold.")
        likelihood = family.likelihood(self._keys(), self.class_count_, smoothing)
        self.feature_count_, self.feature_log_prob_ = family.on, likelihood.log_on.T
        self._log_on, self._log_off = likelihood.log_on.copy(), likelihood.log_off

    def _likelihoods(self) -> Sequence[Likelihood]:
        log_on = self._log_prob()
        # 1 - P(on) loses the digits of a small P(off), so it serves only where the attribute has been edited.
        log_off = self._log_off if np.array_equal(log_on, self._log_on) else log(-np.expm1(log_on))
        return [BernoulliLikelihood(log_on, log_off, *self._reading())]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = False
        return tags


class CategoricalNB(DiscreteDropIn):
    """Naive Bayes for codes 0, 1, 2, ...: P(code | class) = (count + alpha) / (rows + alpha times the categories).

    ``min_categories``, a number or one per column, makes room for codes that training lacks. A higher code is left out
    of its row's score. The other parameters are those of ``MultinomialNB``.

    Attributes: ``n_categories_`` of shape (columns,); ``category_count_`` and ``feature_log_prob_``, lists of one array
    of shape (classes, categories) per column; ``classes_``, ``class_count_`` and ``class_log_prior_``.

    >>> model = CategoricalNB().fit([[0, 0], [0, 1], [1, 1], [1, 1]], [0, 0, 1, 1])
    >>> model.predict_proba([[0, 2]]).round(9)
    array([[0.75, 0.25]])
    """

    _family = Codes

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.min_categories = min_categories

    def _check_parameters(self) -> None:
        check_amount("alpha", self.alpha)
        super()._check_parameters()
        least = np.asarray(1 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu" or (least < (0 if least.ndim else 1)).any():
            raise ValueError(f"min_categories={self.min_categories!r} is not valid; use whole numbers from 1 up.")

    def _smooth_family(self, family: Codes, smoothing: Smoothing) -> None:
        least = np.asarray(0 if self.min_categories is None else self.min_categories, dtype=np.int64)
        if least.shape not in ((), (1,), family.sizes.shape):
            raise ValueError(f"'min_categories' should have shape {family.sizes.shape}, not {least.shape}.")
        self.n_categories_ = np.maximum(family.sizes, least)
        check_table_size(self.n_categories_, len(self.classes_), self._keys())
        family = family.resized(self.n_categories_)
        log_prob = family.likelihood(self._keys(), self.class_count_, smoothing).log_prob.T
        self.category_count_ = family.by_column()
        self.feature_log_prob_ = np.split(log_prob, np.cumsum(family.sizes)[:-1], axis=1)

    def _likelihoods(self) -> Sequence[Likelihood]:
        tables = self.feature_log_prob_
        if [len(table) for table in tables] != [len(self.classes_)] * self.n_features_in_:
            raise ValueError("feature_log_prob_ must hold a table for each column, with a row for each class.")
        return [CodesLikelihood(np.hstack(tables).T, np.array([table.shape[1] for table in tables]))]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.categorical = False, True
        return tags
