"""Columns that each count events of their own."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaln, xlogy

from separatrix._types import Floats, Ints, Matrix
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import Cells, frozen
from separatrix.naive_bayes.explanation import Evidence
from separatrix.naive_bayes.families.base import (
    Family,
    Likelihood,
    Terms,
    ratio,
    term_names,
    with_missing_flags,
    without_unseen,
)
from separatrix.naive_bayes.families.gaussian import Gaussian
from separatrix.naive_bayes.families.multinomial import class_totals
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing, log
from separatrix.tables.names import Key


@dataclass(frozen=True, eq=False)
class Poisson(Family):
    counts: Floats  # Of the cells that are not missing.
    totals: Floats

    tallies = ("counts", "totals")

    @classmethod
    def count(cls, cells: Cells, labels: Labels) -> Self:
        return cls(Gaussian.count(cells, labels).counts, class_totals(cells, labels))

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "PoissonLikelihood":
        """Smoothing gives each class alpha more rows, at the column's overall mean."""
        alpha, overall = smoothing.pseudo_counts(keys), ratio(self.totals.sum(axis=0), self.counts.sum(axis=0))
        return PoissonLikelihood(ratio(self.totals + alpha * overall, self.counts + alpha, overall).T.copy())


@dataclass(frozen=True, eq=False)
class PoissonLikelihood(Likelihood):
    """log P(x | class) = x log(rate) - rate - log(x!), for the columns that were not always 0."""

    rate: Floats

    family = "poisson"

    @functools.cached_property
    def log_rate(self) -> Floats:
        return without_unseen(log(self.rate))[0]

    def add_scores(self, cells: Cells, rows: slice, scores: Floats) -> None:
        counts = cells.dense(rows)
        loops.score_linear(counts, self.log_rate, scores)
        loops.score_linear(frozen(~np.isnan(counts), np.float64), -self.rate, scores)
        scores -= np.nansum(gammaln(counts[:, self.rate.any(axis=1)] + 1), axis=1, keepdims=True)

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        for j, (count, rate) in enumerate(zip(cells.row(row), self.rate, strict=True)):
            scores = xlogy(count, rate) - rate - gammaln(count + 1)
            yield self._evidence(cells, row, j, count, scores, None if rate.any() else "constant")

    def terms(self, keys: Sequence[Key]) -> Terms:
        return Terms(term_names(keys), np.vstack([self.log_rate, self.rate]), -self.rate.sum(axis=0))

    def design(self, cells: Cells, rows: slice) -> Matrix:
        return with_missing_flags(cells, rows)

    def sample(self, labels: Ints, rng: np.random.Generator) -> Ints:
        return rng.poisson(self.rate.T[labels])
