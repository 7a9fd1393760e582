"""Numbers that are normal within each class."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix._wording import quoted
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import Cells, frozen, map_shares
from separatrix.naive_bayes.explanation import Evidence
from separatrix.naive_bayes.families.base import (
    ROUNDING,
    Family,
    Likelihood,
    Terms,
    added,
    ratio,
    term_names,
)
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import VARIANCE_GUARD, Smoothing
from separatrix.tables.names import Key, column_name

# Where a class never varies the guard is its whole variance, and so must be wider: otherwise every column that is
# nearly constant, like a pixel at the edge of an image, outvotes the informative ones.
CONSTANT_CLASS_WIDENING = 1e3
SMALLEST_GUARD = 1e-30


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    counts: Floats
    means: Floats
    scatters: Floats  # Sums of squared deviations from the means.

    tallies = ("counts", "means", "scatters")

    @classmethod
    def count(cls, cells: Cells, labels: Labels) -> Self:
        def count_share(chunks: Iterator[slice]) -> Any:
            tallies = np.zeros((len(labels.classes), 4, cells.width))
            for rows in chunks:
                loops.count_moments(cells.dense(rows), labels.codes[rows], labels.weights[rows], tallies)
            counts, origins, means, scatters = tallies.transpose(1, 0, 2).copy()
            return cls(counts, origins + means, scatters)

        return cls.total(map_shares(count_share, len(cells), cells.chunk_rows()))

    def combine(self, other: Self, sign: int) -> Self:
        """Chan's formula, which with a negative count undoes itself."""
        counts = added(self.counts, other.counts, sign)
        share = ratio(sign * other.counts, counts)
        with np.errstate(over="ignore", invalid="ignore"):  # Overflow is reported, by column, on smoothing.
            gap = np.where((self.counts > 0) & (other.counts > 0), other.means - self.means, 0.0)
            means = np.where(self.counts > 0, self.means + share * gap, other.means)
            scatters = self.scatters + sign * other.scatters + self.counts * share * gap**2
        if sign < 0:
            scatters = np.where(scatters > ROUNDING * self.scatters, scatters, 0.0)
        return type(self)(counts, np.where(counts > 0, means, 0.0), np.where(counts > 0, scatters, 0.0))

    def by_column(self) -> list[Self]:
        tallies = self.counts, self.means, self.scatters
        return [type(self)(*(tally[:, [j]] for tally in tallies)) for j in range(self.counts.shape[1])]

    def overall(self) -> tuple[Floats, Floats]:
        """Each column's mean and variance over all classes. That of a constant column is exactly 0."""
        total = self.counts.sum(axis=0)
        reference = np.take_along_axis(self.means, self.counts.argmax(axis=0)[np.newaxis], axis=0)[0]
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.where(self.counts > 0, self.means - reference, 0.0)
            shift = ratio((self.counts * gaps).sum(axis=0), total)
            return reference + shift, ratio((self.scatters + self.counts * (gaps - shift) ** 2).sum(axis=0), total)

    def check_learnt(self, keys: Sequence[Key]) -> None:
        # Below this, squares of deviations lose their digits and then vanish, so that the column would seem constant.
        mean, spread = self.overall()
        if not (underflows := spread < np.finfo(np.float64).tiny).any():
            return
        means = np.where(self.counts > 0, self.means, mean)
        if (lost := underflows & ((spread > 0) | (means != mean).any(axis=0))).any():
            key = keys[int(lost.argmax())]
            raise ValueError(f"The variance of column {quoted(key)} is too small for a float; scale the column up.")

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "GaussianLikelihood":
        mean, spread = self.overall()
        if not np.isfinite(spread).all():
            key = keys[int(np.argmin(np.isfinite(spread)))]
            raise ValueError(f"The variance of column {quoted(key)} is too large for a float; scale the column down.")
        freedom = np.maximum(self.counts - smoothing.ddof, 0)
        pooled = ratio(self.scatters.sum(axis=0), freedom.sum(axis=0), spread)
        if smoothing.pooled:
            variances = np.broadcast_to(pooled, self.means.shape)
        else:
            variances = ratio(self.scatters, freedom, np.where(self.counts > 0, pooled, spread))
        # The guard follows each column's own units. Smoothing that was asked for beyond it is shared by all columns.
        guard = min(max(smoothing.var_smoothing, SMALLEST_GUARD), VARIANCE_GUARD)
        own = guard * np.where(variances > 0, 1.0, CONSTANT_CLASS_WIDENING) * spread
        variances = variances + own + max(smoothing.var_smoothing - guard, 0) * spread.max()
        varies = (spread > 0) & (variances > 0).all(axis=0)
        variances = np.where(varies, variances, smoothing.var_smoothing * spread.max())
        return GaussianLikelihood(np.where(self.counts > 0, self.means, mean).T, variances.T, varies, smoothing.pooled)


@dataclass(frozen=True, eq=False)
class GaussianLikelihood(Likelihood):
    """log P(x | class) = -log(2 pi variance) / 2 - (x - mean)^2 / (2 variance), for the columns that vary."""

    mean: Floats
    variance: Floats
    varies: Bools
    pooled: bool = False

    family = "gaussian"

    @functools.cached_property
    def tables(self) -> tuple[Floats, Floats, Floats]:
        """mean, scale and log_peak in log P = log_peak - (scale (x - mean))^2."""
        varies = self.varies[:, np.newaxis]
        variance = np.where(varies, self.variance, 1.0).astype(np.float64)
        tables = self.mean, varies / np.sqrt(2 * variance), varies * -0.5 * np.log(2 * np.pi * variance)
        mean, scale, log_peak = (frozen(table, np.float64) for table in tables)
        return mean, scale, log_peak

    @functools.cached_property
    def _centers(self) -> Floats:
        # Near the mean of the tightest class, whose large weights would otherwise cancel and lose digits.
        mean, scale, _ = self.tables
        pull = ratio(scale, scale.max(axis=1, keepdims=True), 1.0) ** 2
        return np.asarray(np.average(mean, axis=1, weights=pull))

    def add_scores(self, cells: Cells, rows: slice, scores: Floats) -> None:
        loops.score_gaussian(cells.dense(rows), *self.tables, scores)

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        mean, scale, log_peak = self.tables
        numbers = cells.row(row)
        with np.errstate(over="ignore"):
            scores = log_peak - (scale * (numbers[:, np.newaxis] - mean)) ** 2
        for j, number in enumerate(numbers):
            yield self._evidence(cells, row, j, number, scores[j], None if self.varies[j] else "constant")

    def terms(self, keys: Sequence[Key]) -> Terms:
        mean, scale, log_peak = self.tables
        offset = mean - self._centers[:, np.newaxis]
        at_center = log_peak - (scale * offset) ** 2
        names = term_names(keys)
        weights = [2 * scale**2 * offset, -at_center]
        if not self.pooled:  # A shared variance gives every class the same squared term.
            names += [f"{column_name(key)}^2" for key in keys]
            weights.append(-(scale**2))
        centers = dict(zip(keys, self._centers.tolist(), strict=True))
        return Terms(names, np.vstack(weights), at_center.sum(axis=0), centers)

    def design(self, cells: Cells, rows: slice) -> Floats:
        centered = cells.dense(rows) - self._centers
        missing = np.isnan(centered)
        centered[missing | ~self.varies] = 0.0
        return np.hstack([centered, missing] if self.pooled else [centered, missing, centered**2])

    def sample(self, labels: Ints, rng: np.random.Generator) -> Floats:
        return rng.normal(self.mean.T[labels], (np.sqrt(self.variance.T) * self.varies)[labels])
