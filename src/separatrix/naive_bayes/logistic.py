"""Naive Bayes as the logistic regression that it is."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from separatrix._types import Array, Floats
from separatrix._wording import quoted
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.families.base import Likelihood, Terms, missing_names
from separatrix.naive_bayes.posterior import Answer, posterior
from separatrix.tables.names import Key

Reader = Callable[[Any], tuple[int, Sequence[Cells]]]


@dataclass(frozen=True, eq=False)
class LogisticForm:
    """P(classes[1] | x) = 1 / (1 + exp(-(intercept + the sum of weight times term))).

    With more than two classes, the intercept and each weight are arrays over the classes, and P is their softmax.
    The terms of a Gaussian column are powers of x - ``centers[column]``. Those of a missing cell are all 0, but for
    "column is missing". The weights follow the columns, and those for missing cells come last.
    """

    classes: Array
    intercept: Any
    weights: Mapping[str, Any]
    centers: Mapping[Key, float]
    _read: Reader = field(repr=False)
    _blocks: tuple[tuple[Likelihood, list[str]], ...] = field(repr=False)  # Each with the names of its terms.

    def predict_proba(self, X: Any) -> Floats:
        """From the weights alone. Shape (rows, classes)."""
        return self._posterior(X, "proba")

    def predict(self, X: Any) -> Array:
        return self.classes[self._posterior(X, "class")]

    def _by_class(self, weights: list[Any]) -> Floats:
        table = np.array(weights, dtype=np.float64).reshape(len(weights), -1)
        return np.pad(table, [(0, 0), (1, 0)]) if len(self.classes) == 2 else table

    def _posterior(self, X: Any, answer: Answer) -> Array:
        rows, blocks = self._read(X)
        tables = [self._by_class([self.weights[name] for name in names]) for _, names in self._blocks]

        def add_scores(chunk: slice, scores: Floats) -> None:
            for (likelihood, _), cells, table in zip(self._blocks, blocks, tables, strict=True):
                scores += likelihood.design(cells, chunk) @ table

        sizes = [c.chunk_rows(as_sparse=b.reads_sparse) for (b, _), c in zip(self._blocks, blocks, strict=True)]
        return posterior(add_scores, self._by_class([self.intercept])[0], rows, sizes, answer)


def logistic_form(
    classes: Array,
    log_prior: Floats,
    blocks: Sequence[tuple[Likelihood, Sequence[Key]]],
    read: Reader,
    position: Callable[[Key], int],
) -> LogisticForm:
    if np.isinf(log_prior).any():
        raise ValueError(
            f"Class {quoted(classes.tolist()[int(np.argmin(log_prior))])} has a prior of zero, which has no finite "
            "weight. Give every class a positive prior, or some rows."
        )
    intercept, is_binary = log_prior, len(classes) == 2
    weights: dict[str, Any] = {}
    places: dict[str, tuple[bool, int]] = {}
    centers: dict[Key, float] = {}
    named = []
    for likelihood, keys in blocks:
        terms = _finite_terms(likelihood, keys, classes)
        values = (terms.weights[:, 1] - terms.weights[:, 0]).tolist() if is_binary else terms.weights
        names, for_missing = [], set(missing_names(keys))
        # A block of several columns has one term for each column, then another for each, and so on.
        for name, weight, key in zip(terms.names, values, itertools.cycle(keys)):
            place = name in for_missing, position(key)
            while name in weights:  # A column may be called what another's term is, such as "x^2".
                name += "'"
            weights[name], places[name] = weight, place
            names.append(name)
        intercept = intercept + terms.intercept
        centers |= terms.centers
        named.append((likelihood, names))
    weights = {name: weights[name] for name in sorted(weights, key=places.__getitem__)}
    centers = {key: centers[key] for key in sorted(centers, key=position)}
    bias = float(intercept[1] - intercept[0]) if is_binary else intercept
    return LogisticForm(classes, bias, weights, centers, read, tuple(named))


def _finite_terms(likelihood: Likelihood, keys: Sequence[Key], classes: Array) -> Terms:
    with np.errstate(invalid="ignore"):  # A veto is reported next.
        terms = likelihood.terms(keys)
    for term, label in np.argwhere(~np.isfinite(terms.weights))[:1]:
        raise ValueError(
            f"The term {quoted(terms.names[term])} has no finite weight, as a value has probability zero in "
            f"class {quoted(classes.tolist()[label])}. Give every value a positive pseudo-count, as with alpha=1."
        )
    return terms
