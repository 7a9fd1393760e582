"""The first pass: the classes and their weights, the spread of the cells, and a uniform sample of each class."""

import functools
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from separatrix._labels import united_classes
from separatrix._types import Array, Floats, Matrix
from separatrix._wording import listed
from separatrix.budget.batch import Batch, Source
from separatrix.budget.sample import Ceilings, Sample, keys_of
from separatrix.engine.rows import row_moments

_SKETCH = 100  # As a budget.


class Moments(NamedTuple):
    """Of all the cells, for ``gamma="scale"``."""

    weight: float
    mean: float
    variance: float

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, X: Matrix, weights: Floats) -> "Moments":
        if not (used := weights > 0).any():
            return cls(0.0, 0.0, 0.0)
        share = weights[used] / weights.sum() / X.shape[1]
        mean = float(share @ row_moments(X, 0.0)[0][used])
        slip, square = (float(share @ moment[used]) for moment in row_moments(X, mean))
        return cls(float(weights.sum()), mean + slip, square - slip * slip)

    def merge(self, later: "Moments") -> "Moments":
        share, shift = later.weight / (self.weight + later.weight or 1.0), later.mean - self.mean
        variance = (1 - share) * (self.variance + share * shift * shift) + share * later.variance
        return Moments(self.weight + later.weight, self.mean + share * shift, variance)


class Survey(NamedTuple):
    labels: Array
    totals: Counter[Any]  # Each label's weight.
    sample: Sample
    moments: Moments
    columns: int
    names: tuple[str, ...] | None
    checksum: int

    @classmethod
    def of(cls, batch: Batch, budget: int, seed: int, ceilings: Ceilings) -> "Survey":
        sample, moments = Sample.of(batch, keys_of(batch.X, seed), budget, ceilings), Moments.of(batch.X, batch.weights)
        totals = {k: batch.weights[rows].sum() for k, rows in zip(batch.labels.tolist(), batch.members, strict=True)}
        return cls(batch.labels, Counter(totals), sample, moments, batch.X.shape[1], batch.names, batch.checksum())

    def merge(self, later: "Survey") -> "Survey":
        if (self.columns, self.names) != (later.columns, later.names):
            one, other = (listed(each.names) if each.names else each.columns for each in (self, later))
            raise ValueError(f"The partitions of X differ in their columns ({one}, and then {other}). Make them alike.")
        return self._replace(
            labels=united_classes(self.labels, later.labels),
            totals=self.totals + later.totals,
            sample=self.sample.merge(later.sample),
            moments=self.moments.merge(later.moments),
            checksum=self.checksum + later.checksum,
        )


def survey_of(source: Source, budget: int, seed: int) -> Survey:
    """Where the rows would travel, a pass with a small sample first finds which of them the real one can need."""

    def taken(budget: int, ceilings: Ceilings) -> Survey:
        survey: Survey | None = source.total(
            functools.partial(Survey.of, budget=budget, seed=seed, ceilings=ceilings), Survey.merge
        )
        if survey is None or not survey.moments.weight:
            raise ValueError("There are no rows, or every sample weight is zero, so there is nothing to learn from.")
        return survey

    ceilings = taken(_SKETCH, {}).sample.ceilings_for(budget) if source.is_remote and budget > _SKETCH else {}
    survey = taken(budget, ceilings)
    falls_short = any(each.is_whole and label in ceilings for label, each in survey.sample.drawn.items())
    return taken(budget, {}) if falls_short else survey
