"""One column of categories, of any type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.families.codes import Codes, CodesLikelihood
from separatrix.naive_bayes.families.vocabulary import Vocabulary
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing, log_shares
from separatrix.tables.column import objects
from separatrix.tables.names import Key


@dataclass(frozen=True, eq=False)
class Categorical(Vocabulary):
    @classmethod
    def count(cls, cells: Cells, labels: Labels) -> Self:
        column = cells.columns[0].as_category()
        counts = Codes.count(replace(cells, source=column.values[:, np.newaxis]), labels).counts
        return cls.of_seen(column.levels, counts)

    def encode(self, cells: Cells) -> Cells:
        codes = cells.columns[0].spelt_as(self.values).codes_in(self.values)
        return replace(cells, source=codes[:, np.newaxis])

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "CategoricalLikelihood":
        log_prob = log_shares(self.counts, smoothing.pseudo_counts(self.values.tolist()))
        return CategoricalLikelihood(log_prob.T, np.array([len(self.values)]), self.values)


@dataclass(frozen=True, eq=False)
class CategoricalLikelihood(CodesLikelihood):
    values: Array

    def _level_names(self, name: str, size: int) -> list[str]:
        return [f"{name}={value}" for value in self.values]

    def sample(self, labels: Ints, rng: np.random.Generator) -> Array:
        return np.asarray(objects([*self.values, None])[super().sample(labels, rng)])
