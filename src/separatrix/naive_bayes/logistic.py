"""Naive Bayes as the logistic regression that it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from separatrix._types import Array, Floats
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.families.base import Likelihood
from separatrix.naive_bayes.posterior import Answer, posterior
from separatrix.tables.names import Key, quoted

Reader = Callable[[Any], tuple[int, Sequence[Cells]]]


@dataclass(frozen=True, eq=False)
class LogisticForm:
    """P(classes[1] | x) = 1 / (1 + exp(-(intercept + the sum of weight times term))).

    With more than two classes, the intercept and each weight are arrays over the classes, and P is their softmax.
    The terms of a Gaussian column are powers of x - ``centers[column]``. Those of a missing cell are all 0, but for
    "column is missing".
    """

    classes: Array
    intercept: Any
    weights: Mapping[str, Any]
    centers: Mapping[Key, float]
    _read: Reader = field(repr=False)
    _blocks: tuple[tuple[Likelihood, list[str]], ...] = field(repr=False)  # Each with the names of its terms.

    @classmethod
    def of(
        cls, classes: Array, log_prior: Floats, blocks: Sequence[tuple[Likelihood, Sequence[Key]]], read: Reader
    ) -> Self:
        if np.isinf(log_prior).any():
            raise ValueError(
                f"Class {quoted(classes.tolist()[int(np.argmin(log_prior))])} has a prior of zero, which has no finite "
                "weight. Give every class a positive prior, or some rows."
            )
        intercept, is_binary = log_prior, len(classes) == 2
        weights: dict[str, Any] = {}
        centers: dict[Key, float] = {}
        named = []
        for likelihood, keys in blocks:
            with np.errstate(invalid="ignore"):  # A veto is reported next.
                terms = likelihood.terms(keys)
            if len(infinite := np.argwhere(~np.isfinite(terms.weights))):
                term, label = infinite[0]
                raise ValueError(
                    f"The term {quoted(terms.names[term])} has no finite weight, as a value has probability zero in "
                    f"class {quoted(classes.tolist()[label])}. Give every value a positive pseudo-count, as with "
                    "alpha=1."
                )
            names = []
            values = (terms.weights[:, 1] - terms.weights[:, 0]).tolist() if is_binary else terms.weights
            for name, weight in zip(terms.names, values, strict=True):
                while name in weights:  # A column may be called what another's term is, such as "x^2".
                    name += "'"
                weights[name] = weight
                names.append(name)
            intercept = intercept + terms.intercept
            centers |= terms.centers
            named.append((likelihood, names))
        bias = float(intercept[1] - intercept[0]) if is_binary else intercept
        return cls(classes, bias, weights, centers, read, tuple(named))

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

        sizes = (c.chunk_rows(as_sparse=b.reads_sparse) for (b, _), c in zip(self._blocks, blocks, strict=True))
        return posterior(add_scores, self._by_class([self.intercept])[0], rows, min(sizes, default=rows), answer)
