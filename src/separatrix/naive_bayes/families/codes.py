"""Columns of category codes 0, 1, 2, ..., on which named categories and bins are built."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix._types import Array, Bools, Floats, Ints, Matrix
from separatrix._wording import quoted
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import Cells, map_shares
from separatrix.naive_bayes.explanation import Evidence
from separatrix.naive_bayes.families.base import (
    Family,
    Likelihood,
    Terms,
    added,
    draw,
    missing_names,
    without_unseen,
)
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.loops.on_numpy import levels_of
from separatrix.naive_bayes.smoothing import Smoothing, log_shares
from separatrix.tables.names import Key, column_name

MAX_TABLE_CELLS = 2**28  # Classes times levels: 2 GB of counts.


def starts_of(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Codes(Family):
    sizes: Ints  # Each column's highest code, plus 1.
    counts: Floats  # The levels of all columns, side by side.

    tallies = ("counts",)

    @classmethod
    def count(cls, cells: Cells, labels: Labels) -> Self:
        def count_share(chunks: Iterator[slice]) -> Any:
            # The table grows as higher codes turn up, which saves a pass to find the highest.
            sizes, starts = np.zeros(cells.width, np.int64), np.zeros(cells.width + 1)
            counts = np.zeros((len(labels.classes), 1))
            for rows in chunks:
                block, weights = cells.dense(rows), labels.weights[rows]
                highest = loops.highest_codes(block, weights)
                if (highest >= sizes).any():
                    needed = np.maximum(sizes, np.floor(highest) + 1)
                    check_table_size(needed, len(labels.classes), cells.keys)
                    grown = cls(sizes, counts[:, :-1]).resized(needed.astype(np.int64))
                    sizes, starts = grown.sizes, starts_of(grown.sizes).astype(np.float64)
                    counts = np.pad(grown.counts, [(0, 0), (0, 1)])
                loops.count_codes(block, labels.codes[rows], weights, starts, counts)
            return cls(sizes, counts[:, :-1].copy())

        return cls.total(map_shares(count_share, len(cells), cells.chunk_rows()))

    def by_column(self) -> list[Floats]:
        return [self.counts[:, start:stop] for start, stop in itertools.pairwise(starts_of(self.sizes))]

    def resized(self, sizes: Ints) -> Self:
        if np.array_equal(sizes, self.sizes):
            return self
        resized = type(self)(sizes, np.zeros((len(self.counts), int(sizes.sum()))))
        for old, new in zip(self.by_column(), resized.by_column(), strict=True):
            new[:, : old.shape[1]] = old[:, : new.shape[1]]
        return resized

    def combine(self, other: Self, sign: int) -> Self:
        sizes = np.maximum(self.sizes, other.sizes)
        result = type(self)(sizes, added(self.resized(sizes).counts, other.resized(sizes).counts, sign))
        if sign > 0:
            return result
        return result.resized(np.array([len(np.trim_zeros(c.sum(axis=0), "b")) for c in result.by_column()]))

    def tally_width(self, columns: int) -> int:
        if self.sizes.dtype.kind != "i" or self.sizes.shape != (columns,) or self.sizes.min() < 0:
            raise ValueError("its numbers of categories do not fit its columns")
        return sum(self.sizes.tolist())

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "CodesLikelihood":
        tables = [log_shares(counts, smoothing.pseudo_counts(range(counts.shape[1]))) for counts in self.by_column()]
        return CodesLikelihood(np.hstack(tables).T, self.sizes)


def check_table_size(sizes: Array, classes: int, keys: Sequence[Key]) -> None:
    if sizes.sum(dtype=np.float64) * classes > MAX_TABLE_CELLS:
        raise ValueError(
            f"Column {quoted(keys[int(sizes.argmax())])} would need {sizes.max():,.0f} categories. Number them from 0 "
            "with no gaps, as OrdinalEncoder does, or use NaiveBayes, which takes any values."
        )


@dataclass(frozen=True, eq=False)
class CodesLikelihood(Likelihood):
    """log P(x | class) is looked up. A code past the column's last was never seen, and says nothing."""

    log_prob: Floats
    sizes: Ints

    family = "categorical"

    @functools.cached_property
    def starts(self) -> Floats:
        return starts_of(self.sizes).astype(np.float64)

    @functools.cached_property
    def seen(self) -> tuple[Floats, Bools]:
        return without_unseen(np.vstack([self.log_prob, np.full(self.log_prob.shape[1], -np.inf)]))

    def _level_names(self, name: str, size: int) -> list[str]:
        return [f"{name}={code}" for code in range(size)]

    def add_scores(self, cells: Cells, rows: slice, scores: Floats) -> None:
        loops.score_codes(cells.dense(rows), self.starts, self.seen[0], scores)

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        (table, unseen), codes = self.seen, cells.row(row)
        for j, level in enumerate(levels_of(codes, self.starts)):
            yield self._evidence(cells, row, j, codes[j], table[level].copy(), "unseen" if unseen[level] else None)

    def terms(self, keys: Sequence[Key]) -> Terms:
        names = [
            n for key, size in zip(keys, self.sizes, strict=True) for n in self._level_names(column_name(key), size)
        ]
        return Terms(names + missing_names(keys), np.pad(self.seen[0][:-1], [(0, len(keys)), (0, 0)]))

    def design(self, cells: Cells, rows: slice) -> Matrix:
        levels, total = levels_of(cells.dense(rows), self.starts), len(self.log_prob)
        terms = np.where(levels < total, levels, total + np.arange(cells.width))
        entries = np.ones(terms.size), terms.reshape(-1), np.arange(len(terms) + 1) * cells.width
        return sparse.csr_array(entries, shape=(len(terms), total + cells.width))

    def sample(self, labels: Ints, rng: np.random.Generator) -> Any:
        """Codes, with -1 in a column that has no category to draw."""
        codes = np.full((len(labels), len(self.sizes)), -1)
        for label in np.unique(labels):
            own = np.flatnonzero(labels == label)
            for j, log_prob in enumerate(np.split(self.log_prob[:, label], np.cumsum(self.sizes)[:-1])):
                if np.isfinite(log_prob).any():
                    codes[own, j] = draw(log_prob, len(own), rng)
        return codes
