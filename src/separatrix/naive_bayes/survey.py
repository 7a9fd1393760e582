"""What the choice of a family needs to know of each column, in bounded memory.

Each summary is a function of the set of rows alone. So batches, in any order, merge into the summary of the whole.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from separatrix._labels import united_classes
from separatrix._types import Array, Floats, Ints
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import map_columns
from separatrix.naive_bayes.columns import Block
from separatrix.naive_bayes.families.base import take_or_zero
from separatrix.naive_bayes.families.gaussian import Gaussian
from separatrix.naive_bayes.labels import Labels, positions_in
from separatrix.tables.column import Column, Kind, are_whole
from separatrix.tables.names import Key
from separatrix.tables.table import Table

MAX_BUCKETS = 1024
SAMPLE_SIZE = 4096
_PASSES = 40  # What NumPy spends on a cell of a histogram, against a plain count.


def _copies(labels: Labels) -> Floats:
    """The rows that each row stands for. Weights scaled to sum to 1 must not make every value look unique."""
    return np.maximum(np.floor(labels.weights), labels.weights > 0)


def _scrambled(keys: Ints) -> Array:
    """A one-to-one hash (SplitMix64's)."""
    bits = keys.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


@dataclass(frozen=True, eq=False)
class DistinctSample:
    """The distinct values with the lowest hashes, which are a fair sample of them, and the rows that hold each."""

    keys: Ints
    rows: Floats
    total_rows: float

    @classmethod
    def of(cls, keys: Ints, rows: Array, total_rows: float) -> Self:
        distinct, inverse = np.unique(keys, return_inverse=True)
        return cls.of_distinct(distinct, np.bincount(inverse, rows, len(distinct)), total_rows)

    @classmethod
    def of_rows(cls, keys: Ints, copies: Floats) -> Self:
        if (copies == 1).all():  # Counting needs only a sort, which is much quicker than a sort of positions.
            return cls.of_distinct(*np.unique(keys, return_counts=True), float(len(keys)))
        return cls.of(keys, copies, float(copies.sum()))

    @classmethod
    def of_distinct(cls, keys: Ints, rows: Array, total_rows: float) -> Self:
        if len(keys) <= SAMPLE_SIZE:
            return cls(keys, rows, total_rows)
        kept = np.argpartition(_scrambled(keys), SAMPLE_SIZE)[:SAMPLE_SIZE]
        return cls(keys[kept], rows[kept], total_rows)

    def merge(self, other: Self) -> Self:
        keys, rows = np.concatenate([self.keys, other.keys]), np.concatenate([self.rows, other.rows])
        return self.of(keys, rows, self.total_rows + other.total_rows)

    @property
    def distinct(self) -> float:
        """Exact below the sample size, and within a few percent above it."""
        if len(self.keys) < SAMPLE_SIZE:
            return len(self.keys)
        return (SAMPLE_SIZE - 1) * 2.0**64 / float(_scrambled(self.keys).max())

    @property
    def share_of_unique_rows(self) -> float:
        return float(np.mean(self.rows == 1)) * self.distinct / self.total_rows


@dataclass(frozen=True, eq=False)
class Histogram:
    """Rising buckets of the numbers that agree but for their last ``shift`` bits, the fewest that leave few enough."""

    shift: int
    lowest: Floats
    highest: Floats
    rows: Floats
    counts: Floats  # (classes, buckets)

    @classmethod
    def of(cls, values: Floats, labels: Labels) -> Self:
        counts, extents = np.empty((MAX_BUCKETS, len(labels.classes))), np.empty((MAX_BUCKETS, 3))
        shift = 0
        loops.choose(len(values) * _PASSES)
        while (used := loops.fill_buckets(values, labels.codes, labels.weights, shift, counts, extents)) < 0:
            shift += 1
        order = np.argsort(extents[:used, 0])
        lowest, highest, rows = extents[order].T
        return cls(shift, lowest, highest, rows, counts[order].T)

    def merge(self, other: Self) -> Self:
        order = np.argsort(np.concatenate([self.lowest, other.lowest]))
        lowest, highest, rows, counts = (
            np.concatenate([getattr(self, name), getattr(other, name)], axis=-1)[..., order]
            for name in ("lowest", "highest", "rows", "counts")
        )
        if not len(order):
            return self
        shift, bits = max(self.shift, other.shift), lowest.view(np.int64)
        while len(starts := np.flatnonzero(np.r_[True, bits[1:] >> shift != bits[:-1] >> shift])) > MAX_BUCKETS:
            shift += 1
        sums = np.add.reduceat(rows, starts), np.add.reduceat(counts, starts, axis=1)
        return type(self)(shift, lowest[starts], np.maximum.reduceat(highest, starts), *sums)


@dataclass(frozen=True, eq=False)
class NumberSummary:
    kind: Kind
    histogram: Histogram
    moments: Gaussian
    whole_numbers: DistinctSample | None  # None once a fraction has turned up.

    @classmethod
    def of(cls, table: Table, key: Key, position: int, labels: Labels, moments: Gaussian) -> Self:
        cells = Block("binned", [key], [position]).cells(table)
        values = cells.dense(slice(0, len(cells))).reshape(-1)
        histogram = Histogram.of(values, labels)
        sample = None
        if are_whole(histogram.lowest):
            if histogram.shift == 0 and labels.weights.max(initial=0) < 2:  # Then the buckets are the answer.
                sample = DistinctSample(histogram.lowest.astype(np.int64), histogram.rows, float(histogram.rows.sum()))
            elif are_whole(values[present := ~np.isnan(values) & (labels.weights > 0)]):
                sample = DistinctSample.of_rows(values[present].astype(np.int64), _copies(labels)[present])
        kind = table.columns[position].kind if table.columns else "number"
        return cls(kind, histogram, moments, sample)

    def for_classes(self, positions: Ints) -> Self:
        histogram = replace(self.histogram, counts=take_or_zero(self.histogram.counts, positions))
        return replace(self, histogram=histogram, moments=self.moments.for_classes(positions))

    def merge(self, other: Self) -> Self:
        ours, theirs = self.whole_numbers, other.whole_numbers
        sample = None if ours is None or theirs is None else ours.merge(theirs)
        return type(self)(
            self.kind, self.histogram.merge(other.histogram), self.moments.combine(other.moments, 1), sample
        )


@dataclass(frozen=True, eq=False)
class WordSummary:
    kind: Kind
    values: DistinctSample

    @classmethod
    def of(cls, column: Column, labels: Labels) -> Self:
        present = column.values >= 0
        rows = np.bincount(column.values[present], _copies(labels)[present], len(column.levels))
        # Python's own hash differs from one process to the next.
        spellings = (str(level).encode(errors="replace") for level in column.levels[rows > 0])
        keys = np.fromiter(map(zlib.crc32, spellings), dtype=np.int64)
        return cls(column.kind, DistinctSample.of(keys, rows[rows > 0], float(rows.sum())))

    def for_classes(self, positions: Ints) -> Self:
        return self

    def merge(self, other: Self) -> Self:
        return type(self)(self.kind, self.values.merge(other.values))


Summary = NumberSummary | WordSummary


@dataclass(frozen=True, eq=False)
class Survey:
    classes: Array
    summaries: Mapping[int, Summary]  # By position.

    @classmethod
    def of(cls, table: Table, keys: Sequence[Key], positions: Sequence[int], labels: Labels) -> Self:
        numeric = [p for p in positions if not table.columns or table.columns[p].kind not in ("category", "text")]
        moments: dict[int, Gaussian] = {}
        if numeric:  # All at once, since the loop runs along the rows.
            cells = Block("gaussian", [keys[position] for position in numeric], numeric).cells(table)
            moments |= zip(numeric, Gaussian.count(cells, labels).by_column(), strict=True)
        if table.sparse is not None and positions:
            table = Table((), table.origin, sparse=table.sparse.tocsc())

        def summarise(position: int) -> Summary:
            if position not in moments:
                return WordSummary.of(table.columns[position], labels)
            return NumberSummary.of(table, keys[position], position, labels, moments[position])

        return cls(labels.classes, dict(zip(positions, map_columns(summarise, positions, len(table)), strict=True)))

    def merge(self, other: Self) -> Self:
        classes = united_classes(self.classes, other.classes)
        ours, theirs = positions_in(self.classes, classes), positions_in(other.classes, classes)
        summaries = {
            position: summary.for_classes(ours).merge(other.summaries[position].for_classes(theirs))  # type: ignore[arg-type]
            for position, summary in self.summaries.items()
        }
        return type(self)(classes, summaries)
