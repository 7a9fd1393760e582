"""Columns that count the draws from one distribution, as words do."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix._types import Bools, Floats, Ints, Matrix
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import Cells, densified, map_shares
from separatrix.naive_bayes.explanation import Evidence
from separatrix.naive_bayes.families.base import (
    Family,
    Likelihood,
    Terms,
    draw,
    ratio,
    term_names,
    with_missing_flags,
    without_unseen,
)
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing, log_shares
from separatrix.tables.names import Key

MAX_TOTALS = 2**27  # Classes times columns: 1 GB of counts, and twice that in probabilities.
CACHE_LINE = 64  # Bytes.


def class_totals(cells: Cells, labels: Labels) -> Floats:
    """The weighted sum of each column within each class."""

    def count_share(chunks: Iterator[slice]) -> Floats:
        totals = np.zeros((len(labels.classes), cells.width))
        for rows in chunks:
            if cells.is_sparse:
                loops.count_sparse_totals(cells.sparse(rows), labels.codes[rows], labels.weights[rows], totals)
            else:
                loops.count_totals(cells.dense(rows), labels.codes[rows], labels.weights[rows], totals)
        return totals

    totals, *others = map_shares(count_share, len(cells), cells.chunk_rows(as_sparse=True))
    for other in others:
        totals += other
    return totals


def check_size(classes: int, columns: int) -> None:
    """For sparse input, where a few bytes can name a column far to the right."""
    if classes * columns > MAX_TOTALS:
        raise ValueError(
            f"{columns:,} columns in {classes:,} classes need more than {MAX_TOTALS:,} counts, as every column has "
            "one in every class, even if it is empty. Number the features with no gaps, or fit an SVM."
        )


def _aligned(table: Floats) -> Floats:
    """A copy that starts on a cache line, so that a word's row straddles as few lines as it can."""
    room = np.empty(table.size + CACHE_LINE // 8)
    start = -room.ctypes.data % CACHE_LINE // 8
    copy = room[start : start + table.size].reshape(table.shape)
    copy[:] = table
    return copy


@dataclass(frozen=True, eq=False)
class Multinomial(Family):
    counts: Floats

    tallies = ("counts",)

    @classmethod
    def count(cls, cells: Cells, labels: Labels) -> Self:
        return cls(class_totals(cells, labels))

    def state(self) -> dict[str, Any]:
        is_mostly_empty = 4 * np.count_nonzero(self.counts) < self.counts.size <= MAX_TOTALS
        return {"counts": sparse.csr_matrix(self.counts) if is_mostly_empty else self.counts}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], classes: int, columns: int) -> Self:
        if not isinstance(state["counts"], np.ndarray):
            check_size(*state["counts"].shape)
        return super().from_state({**state, "counts": densified(state["counts"])}, classes, columns)

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "MultinomialLikelihood":
        log_prob = log_shares(self.counts, smoothing.pseudo_counts(keys))
        return MultinomialLikelihood(_aligned(log_prob.T), ratio(self.counts.sum(axis=1), class_count))


@dataclass(frozen=True, eq=False)
class MultinomialLikelihood(Likelihood):
    """log P(x | class) = sum of x_j log_prob_j, leaving out the number of orderings, which no class changes."""

    log_prob: Floats
    mean_length: Floats  # Of a row, in each class. Only sampling needs it.

    family = "counts"
    reads_sparse = True

    @functools.cached_property
    def seen(self) -> tuple[Floats, Bools]:
        return without_unseen(self.log_prob)

    def add_scores(self, cells: Cells, rows: slice, scores: Floats) -> None:
        if cells.is_sparse:
            loops.score_sparse_linear(cells.sparse(rows), self.seen[0], scores)
        else:
            loops.score_linear(cells.dense(rows), self.seen[0], scores)

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        (table, unseen), counts = self.seen, cells.row(row)
        for j in np.flatnonzero(counts).tolist():
            yield self._evidence(cells, row, j, counts[j], counts[j] * table[j], "unseen" if unseen[j] else None)

    def terms(self, keys: Sequence[Key]) -> Terms:
        table = self.seen[0]
        return Terms(term_names(keys), np.vstack([table, np.zeros_like(table)]))

    def design(self, cells: Cells, rows: slice) -> Matrix:
        return with_missing_flags(cells, rows)

    def sample(self, labels: Ints, rng: np.random.Generator) -> Matrix:
        """The model says nothing of a row's total, so it is drawn as a Poisson with the class's mean."""
        rows = np.repeat(np.arange(len(labels)), rng.poisson(self.mean_length[labels]))
        columns, label_of_draw = np.empty(len(rows), dtype=np.int64), labels[rows]
        for label in np.unique(label_of_draw):
            own = label_of_draw == label
            columns[own] = draw(self.log_prob[:, label], int(own.sum()), rng)
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(labels), len(self.log_prob)))
