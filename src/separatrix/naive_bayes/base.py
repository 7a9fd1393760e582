"""What every Naive Bayes estimator does with its families, once it has said how to read its input."""

import contextlib
import copy
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._cluster.partitions import gathered
from separatrix._labels import accuracy
from separatrix._types import Array, Floats, Matrix
from separatrix._wording import quoted
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.explanation import Explanation
from separatrix.naive_bayes.families.base import Family, Likelihood, draw
from separatrix.naive_bayes.fitted import FittedBayes, FittedBlock, ReadRows
from separatrix.naive_bayes.logistic import LogisticForm, logistic_form
from separatrix.naive_bayes.posterior import Answer, posterior
from separatrix.naive_bayes.statistics import Statistics
from separatrix.tables.names import Key


class BaseNaiveBayes(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """``_count`` turns rows into statistics, and ``_adopt`` smooths statistics into a fitted model."""

    _statistics: Statistics
    _layout: Any = None  # Only a model that reads tables has one.

    score = scoring_dask(ClassifierMixin.score, accuracy)

    @abstractmethod
    def _count(self, X: Any, y: Any, sample_weight: Any = None) -> Statistics:
        """The statistics of these rows, over the columns that the model already has."""

    @abstractmethod
    def _smooth(self, statistics: Statistics) -> None:
        """Set the fitted attributes."""

    @abstractmethod
    def _read(self, X: Any) -> tuple[int, Sequence[Cells]]:
        """The number of rows, and the cells for each likelihood."""

    @abstractmethod
    def _likelihoods(self) -> Sequence[Likelihood]: ...

    @abstractmethod
    def _log_prior(self) -> Floats: ...

    @abstractmethod
    def _blocks(self) -> Sequence[tuple[type[Family], Sequence[Key]]]:
        """Each family, with its columns."""

    @abstractmethod
    def _places(self) -> Sequence[tuple[Sequence[int], bool]]:
        """The positions of each family's columns, and whether predicting refuses a negative cell there."""

    @abstractmethod
    def _as_input(self, blocks: Sequence[Matrix], rows: int) -> Any:
        """Sampled blocks of cells, as one X."""

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _check_same_columns(self, other: Self) -> None: ...

    @abstractmethod
    def _columns_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore_columns(self, state: Mapping[str, Any]) -> None: ...

    @property
    def record(self) -> FittedBayes:
        """The model as it is now, for the other packages to read."""
        check_is_fitted(self)
        parts = zip(self._likelihoods(), self._blocks(), self._places(), strict=True)
        blocks = tuple(FittedBlock(likelihood, keys, *place) for likelihood, (_, keys), place in parts)
        now: Self = copy.copy(self)  # Fitting only rebinds attributes, so this goes on reading X as the model does now.
        return FittedBayes(now._log_prior(), blocks, now._layout, now._statistics, now._read, now._count, now._with)

    @lazy_on_dask
    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        positions = self._posterior(X, "class")
        return np.asarray(self.classes_[positions])

    @lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """P(class | row), of shape (rows, classes). A row that vetoes every class gets the prior, with a warning."""
        return self._posterior(X, "proba")

    @lazy_on_dask
    def predict_log_proba(self, X: Any) -> Floats:
        """log P(class | row), of shape (rows, classes)."""
        return self._posterior(X, "log_proba")

    @lazy_on_dask
    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(class) + log P(row | class), of shape (rows, classes). A veto is -inf."""
        return self._posterior(X, "joint")

    def explain(self, X: Any) -> tuple[Explanation, ...]:
        """For each row, the prior and each cell's evidence. The arrays in an explanation run over its ``classes``.

        - ``log_prior``: log P(class).
        - ``evidence``: for each cell, its ``column``, ``family``, ``value`` and ``log_likelihood``. ``skipped`` is
          "missing", "unseen", "constant" or None. A text has ``words``, each with its ``word``, ``count`` and
          ``log_likelihood``. Ignored columns, unknown words and zero counts are not listed.
        - ``joint_log_proba``: the prior plus the evidence, which equals ``predict_joint_log_proba``.
        - ``proba``, ``prediction``: the posterior, and its best label.
        - ``vetoes``: each with its ``column``, ``value``, ``label``, ``reason`` and ``cure``. ``every_class_vetoed``
          says whether no class is left.
        """
        check_is_fitted(self)
        rows, blocks = self._read(*gathered(X))
        parts, log_prior = list(zip(self._likelihoods(), blocks, strict=True)), self._log_prior()
        explanations = []
        for row in range(rows):
            evidence = [item for likelihood, cells in parts for item in likelihood.evidence(cells, row)]
            evidence.sort(key=lambda item: self._position(item.column))
            explanations.append(Explanation(self.classes_, log_prior.copy(), tuple(evidence)))
        return tuple(explanations)

    def to_logistic(self) -> LogisticForm:
        """The logistic regression that gives the same probabilities.

        It has an ``intercept``, ``weights`` by term, and the ``centers`` of Gaussian columns. Its ``predict`` and
        ``predict_proba`` use those alone, and the latter has a column for each of its ``classes``.
        """
        record = self.record
        blocks = [(block.likelihood, block.keys) for block in record.blocks]
        return logistic_form(self.classes_, record.log_prior, blocks, record.read, self._position)

    def sample(self, n: int = 1, random_state: Any = None) -> tuple[Any, Array]:
        """Draw ``n`` rows and their labels, as (X, y). ``random_state`` is a seed or a NumPy generator.

        X is the kind of table that the model was fitted on. A binned column gives its bin's mean, and an ignored one is
        empty. The length of a text or a row of counts is Poisson, with the class's mean.
        """
        check_is_fitted(self)
        if not isinstance(n, numbers.Integral) or n < 0:
            raise ValueError(f"n={quoted(n)} is not valid; give a whole number of rows.")
        if isinstance(random_state, np.random.RandomState):
            random_state = random_state.randint(2**31, size=4)
        rng = np.random.default_rng(random_state)
        labels = draw(self._log_prior(), n, rng)
        blocks = [likelihood.sample(labels, rng) for likelihood in self._likelihoods()]
        return self._as_input(blocks, n), self.classes_[labels]

    def merge(self, other: Self) -> Self:
        """Add to this model the rows that ``other`` was fitted on, and return it. ``other`` is not changed.

        ``other`` may bring new values and classes, but must have the same families, bin edges and parameters.
        """
        if type(other) is not type(self):
            raise ValueError(f"Cannot merge a {type(other).__name__} into a {type(self).__name__}; fit two of a kind.")
        check_is_fitted(self)
        check_is_fitted(other)
        self._check_same_columns(other)
        theirs = other.get_params()
        for name, value in self.get_params().items():
            if name != "columns" and not np.array_equal(value, theirs[name]):
                raise ValueError(f"Cannot merge models with {name}={value!r} and {theirs[name]!r}; make them agree.")
        with self._all_or_nothing():
            return self._adopt(self._statistics.merge(other._statistics))

    def _with(self, statistics: Statistics, **parameters: Any) -> Self:
        """A model of the same columns, with other statistics or smoothing."""
        model: Self = copy.copy(self).set_params(**parameters)
        model._check_parameters()
        return model._adopt(statistics)

    def _adopt(self, statistics: Statistics) -> Self:
        if not statistics.class_count.any():
            raise ValueError("Every sample weight is zero, so there is nothing to learn from.")
        for family, (_, keys) in zip(statistics.families, self._blocks(), strict=True):
            family.check_learnt(keys)
        return self._take(statistics)

    def _take(self, statistics: Statistics) -> Self:
        self._statistics = statistics
        self.classes_, self.class_count_ = statistics.classes, statistics.class_count
        self._smooth(statistics)
        return self

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Leave the model as it was if fitting fails or is interrupted."""
        self._check_parameters()
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _posterior(self, X: Any, answer: Answer) -> Array:
        check_is_fitted(self)
        rows, blocks = X if isinstance(X, ReadRows) else self._read(X)
        parts = list(zip(self._likelihoods(), blocks, strict=True))

        def add_scores(chunk: slice, scores: Floats) -> None:
            for likelihood, cells in parts:
                likelihood.add_scores(cells, chunk, scores)

        sizes = [cells.chunk_rows(as_sparse=likelihood.reads_sparse) for likelihood, cells in parts]
        first_row = blocks[0].origin.first_row if blocks else 0
        return posterior(add_scores, self._log_prior(), rows, sizes, answer, first_row)

    def _position(self, key: Key) -> int:
        """Where a column stands in X, if the blocks do not keep that order."""
        return 0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_statistics")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _state(self) -> dict[str, Any]:
        parameters = {name: _plain(value) for name, value in self.get_params().items()}
        return {"parameters": parameters, **self._columns_state(), **self._statistics.state()}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        try:
            model = cls(**state["parameters"])
            model._check_parameters()
            model._restore_columns(state)
            return model._take(Statistics.from_state(state, [(kind, len(keys)) for kind, keys in model._blocks()]))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"The saved {cls.__name__} is not consistent: {error}") from error


def _plain(value: Any) -> Any:
    """A parameter in the types that a model file holds: a Fraction as a float, and a Series or range as a list."""
    if isinstance(value, str | bool | int | np.generic | np.ndarray | None):
        return value
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
