"""Columns that are either on or off."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix._types import Bools, Floats, Ints, Matrix
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import Cells, frozen, map_shares
from separatrix.naive_bayes.explanation import Evidence
from separatrix.naive_bayes.families.base import (
    Family,
    Likelihood,
    Terms,
    added,
    term_names,
    with_missing_flags,
    without_unseen,
)
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.loops.forms import ABOVE_THRESHOLD, ZERO_OR_ONE, SparseRows
from separatrix.naive_bayes.smoothing import Smoothing, log_shares
from separatrix.tables.names import Key


@dataclass(frozen=True, eq=False)
class Bernoulli(Family):
    on: Floats
    off: Floats
    other_values: float = 0.0  # The weight of the cells that held neither 0 nor 1.

    tallies = ("on", "off")

    @classmethod
    def count(cls, cells: Cells, labels: Labels, rule: int = ABOVE_THRESHOLD, threshold: float = 0.0) -> Self:
        def count_dense(chunks: Iterator[slice]) -> Any:
            on, off = np.zeros((2, len(labels.classes), cells.width))
            others = sum(
                loops.count_presences(cells.dense(r), labels.codes[r], labels.weights[r], rule, threshold, on, off)
                for r in chunks
            )
            return cls(on, off, others)

        def count_sparse(chunks: Iterator[slice]) -> Any:
            on, not_off = np.zeros((2, len(labels.classes), cells.width))
            class_count, others = np.zeros(len(labels.classes)), 0.0
            for rows in chunks:
                stored, codes, weights = cells.sparse(rows), labels.codes[rows], labels.weights[rows]
                for amounts, totals in zip(_departures(stored, rule, threshold), (on, not_off), strict=True):
                    loops.count_sparse_totals(amounts, codes, weights, totals)
                class_count += np.bincount(codes, weights, len(class_count))
                is_other = (np.abs(stored.values) > 0) & (stored.values != 1)
                others += float(np.repeat(weights, np.diff(stored.starts))[is_other].sum())
            return cls(on, added(class_count[:, np.newaxis], not_off, -1), others)

        count_share = count_sparse if cells.is_sparse else count_dense
        return cls.total(map_shares(count_share, len(cells), cells.chunk_rows(as_sparse=True)))

    def combine(self, other: Self, sign: int) -> Self:
        others = added(np.array(self.other_values), np.array(other.other_values), sign)
        return replace(super().combine(other, sign), other_values=float(others))

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "BernoulliLikelihood":
        per_column = isinstance(smoothing.alpha, np.ndarray)
        pseudo_counts = smoothing.alpha[:, np.newaxis] if per_column else smoothing.pseudo_counts([0, 1])
        log_off, log_on = log_shares(np.stack([self.off, self.on], axis=-1), pseudo_counts).T.copy()
        # After training on nothing but 0 and 1, a 2 is an unseen value. After training on counts, it is a presence.
        return BernoulliLikelihood(log_on, log_off, ABOVE_THRESHOLD if self.other_values else ZERO_OR_ONE)


def _departures(stored: SparseRows, rule: int, threshold: float) -> tuple[SparseRows, SparseRows]:
    """How far each stored cell is on, and how far it is not off. The two differ where it is missing."""
    on = loops.presences(stored.values, rule, threshold)
    return stored._replace(values=frozen(on)), stored._replace(values=frozen(np.where(np.isnan(on), 1.0, on)))


@dataclass(frozen=True, eq=False)
class BernoulliLikelihood(Likelihood):
    """log P(x | class) = x log_on + (1 - x) log_off."""

    log_on: Floats
    log_off: Floats
    rule: int
    threshold: float = 0.0

    family = "bernoulli"
    reads_sparse = True

    @functools.cached_property
    def seen_on(self) -> tuple[Floats, Bools]:
        return without_unseen(self.log_on)

    @functools.cached_property
    def seen_off(self) -> tuple[Floats, Bools]:
        return without_unseen(self.log_off)

    @functools.cached_property
    def _all_off(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Minus each finite log_off and their total; then the same for the vetoes, as -inf cannot be taken back."""
        vetoes = np.isinf(self.seen_off[0]).astype(np.float64)
        finite = np.where(vetoes, 0.0, self.seen_off[0])
        return -finite, finite.sum(axis=0), -vetoes, vetoes.sum(axis=0)

    def add_scores(self, cells: Cells, rows: slice, scores: Floats) -> None:
        if not cells.is_sparse:
            loops.score_presences(
                cells.dense(rows), self.rule, self.threshold, self.seen_on[0], self.seen_off[0], scores
            )
            return
        # Start from a row that is all off, and correct it for the cells that are stored.
        on, not_off = _departures(cells.sparse(rows), self.rule, self.threshold)
        minus_off, all_off, minus_veto, all_vetoes = self._all_off
        scores += all_off
        loops.score_sparse_linear(not_off, minus_off, scores)
        loops.score_sparse_linear(on, self.seen_on[0], scores)
        if all_vetoes.any():
            vetoes = np.tile(all_vetoes, (len(scores), 1))
            loops.score_sparse_linear(not_off, minus_veto, vetoes)
            scores[vetoes > 0] = -np.inf

    def _presences(self, numbers: Floats) -> Floats:
        return loops.presences(numbers.reshape(-1), self.rule, self.threshold).reshape(numbers.shape)

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        numbers = cells.row(row)
        for j, on in enumerate(self._presences(numbers)):
            sides = [(share, *side) for share, side in ((on, self.seen_on), (1 - on, self.seen_off)) if share != 0]
            unseen = np.isnan(on) or all(never[j] for _, _, never in sides)
            scores = np.sum([share * table[j] for share, table, _ in sides], axis=0)
            yield self._evidence(cells, row, j, numbers[j], scores, "unseen" if unseen else None)

    def terms(self, keys: Sequence[Key]) -> Terms:
        log_on, log_off = self.seen_on[0], self.seen_off[0]
        weights = np.vstack([log_on - log_off, -log_off])
        return Terms(term_names(keys), weights, log_off.sum(axis=0))

    def design(self, cells: Cells, rows: slice) -> Matrix:
        return with_missing_flags(cells, rows, self._presences)

    def sample(self, labels: Ints, rng: np.random.Generator) -> Matrix:
        # Drawing which rows are on, rather than every cell, keeps a large vocabulary sparse.
        rows, columns = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for label, log_on in enumerate(self.log_on.T):
            members = np.flatnonzero(labels == label)
            times = rng.binomial(len(members), np.exp(log_on))
            rows += [rng.choice(members, size, replace=False) for size in times[times > 0]]
            columns.append(np.repeat(np.arange(len(times)), times))
        where = np.concatenate(rows), np.concatenate(columns)
        value = 1.0 if self.threshold < 1 else self.threshold + 1
        return sparse.csr_array((np.full(len(where[0]), value), where), shape=(len(labels), len(self.log_on)))
