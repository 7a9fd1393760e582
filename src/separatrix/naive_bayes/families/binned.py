"""One column of numbers of any shape, as a histogram."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import Cells, chunks, frozen
from separatrix.naive_bayes.families.base import Family, ratio
from separatrix.naive_bayes.families.codes import CodesLikelihood
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing, log_shares
from separatrix.tables.names import Key

_PASSES = 8  # What NumPy spends on a cell, against a plain count.


@dataclass(frozen=True, eq=False)
class Binned(Family):
    """Bin i holds edges[i - 1] <= x < edges[i]. The first and the last are open, so every number has a bin."""

    edges: Floats
    counts: Floats
    means: Floats  # Of the numbers in each bin, for sampling.

    tallies = ("counts", "means")

    @classmethod
    def count(cls, cells: Cells, labels: Labels, edges: Sequence[float] = ()) -> Self:
        cuts = frozen(np.array(edges), np.float64)
        counts, means = np.zeros((2, len(labels.classes), len(cuts) + 1))
        loops.choose(len(cells) * _PASSES)
        for rows in chunks(slice(0, len(cells)), cells.chunk_rows()):
            loops.count_bins(cells.dense(rows)[:, 0], labels.codes[rows], labels.weights[rows], cuts, counts, means)
        return cls(cuts, counts, means)

    def encode(self, cells: Cells) -> Cells:
        bins = loops.find_bins(cells.dense(slice(0, len(cells)))[:, 0], frozen(self.edges, np.float64))
        return replace(cells, source=bins[:, np.newaxis])

    def combine(self, other: Self, sign: int) -> Self:
        counts = super().combine(other, sign).counts
        means = self.means + ratio(sign * other.counts, counts) * (other.means - self.means)
        return type(self)(self.edges, counts, np.where(counts > 0, means, 0.0))

    def tally_width(self, columns: int) -> int:
        if columns != 1 or self.edges.ndim != 1 or not (np.diff(self.edges) > 0).all():
            raise ValueError("its bin edges do not rise")
        return len(self.edges) + 1

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "BinnedLikelihood":
        bins = len(self.edges) + 1
        log_prob = log_shares(self.counts, smoothing.pseudo_counts(range(bins)))
        mean = (ratio(self.counts, self.counts.sum(axis=0)) * self.means).sum(axis=0)
        inside = np.clip(mean, [-np.inf, *self.edges], np.nextafter([*self.edges, np.inf], -np.inf))
        return BinnedLikelihood(log_prob.T, np.array([bins]), self.edges, inside)


@dataclass(frozen=True, eq=False)
class BinnedLikelihood(CodesLikelihood):
    edges: Floats
    typical: Floats  # A number for each bin.

    family = "binned"

    def _level_names(self, name: str, size: int) -> list[str]:
        ends = ["-inf", *(f"{edge:.15g}" for edge in self.edges), "inf"]
        return [f"{name} in [{low}, {high})" for low, high in itertools.pairwise(ends)]

    def sample(self, labels: Ints, rng: np.random.Generator) -> Floats:
        return np.asarray(np.append(self.typical, np.nan)[super().sample(labels, rng)])
