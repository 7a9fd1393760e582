"""Batches of a table as matrices, for an estimator that reads numbers in passes. A sample settles the encoding."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from separatrix._batches import Batches
from separatrix._types import Array, Floats
from separatrix._weights import checked_weights
from separatrix.tables.column import Column
from separatrix.tables.encoder import Encoder
from separatrix.tables.fingerprint import scrambled
from separatrix.tables.reader import stacked
from separatrix.tables.table import Table

MOST_ROWS, MOST_TEXTS, MOST_CELLS = 200_000, 30_000, 4_000_000
_FEWEST_ROWS = 2000


class _Sample(NamedTuple):
    """The rows whose numbers have the lowest hashes, in their order."""

    table: Table
    weights: Floats
    keys: Array
    rows: int  # That it was drawn from.

    @classmethod
    def of(cls, table: Table, y: Any, weights: Any) -> Self:
        keys = scrambled(scrambled(np.arange(len(table), dtype=np.uint64) + np.uint64(table.origin.first_row)))
        return cls(table, checked_weights(weights, len(table), may_all_be_zero=True), keys, len(table)).bounded()

    def merge(self, later: Self) -> Self:
        table = stacked([self.table, later.table], self.table.origin)
        weights, keys = np.append(self.weights, later.weights), np.append(self.keys, later.keys)
        return type(self)(table, weights, keys, self.rows + later.rows).bounded()

    def bounded(self) -> Self:
        columns = self.table.columns
        most = MOST_TEXTS if any(column.kind == "text" for column in columns) else MOST_ROWS
        if len(self.table) <= (most := min(most, max(MOST_CELLS // len(columns), _FEWEST_ROWS))):
            return self
        kept = np.sort(self.keys.argpartition(most)[:most])
        table = Table((_without_unused_levels(column.take(kept)) for column in columns), self.table.origin)
        return type(self)(table, self.weights[kept], self.keys[kept], self.rows)


def _without_unused_levels(column: Column) -> Column:
    if column.kind not in ("category", "text"):
        return column
    used, codes = np.unique(column.values, return_inverse=True)
    return Column.coded(column.name, column.kind, codes, (column.levels[at] if at >= 0 else None for at in used))


def sampled_encoder(batches: Batches, text: Any) -> Encoder:
    """For batches of (Table, y, weights). It takes a pass."""
    sample: _Sample = batches.total(_Sample.of, _Sample.merge)
    weights = checked_weights(sample.weights, len(sample.table))
    return Encoder.fit(sample.table, weights, text, thinning=sample.rows / len(sample.table))


@dataclass(frozen=True)
class EncodedBatches:
    """`Batches` of (matrix, y, weights)."""

    tables: Batches
    encoder: Encoder

    def total(self, measure: Callable[..., Any], merge: Callable[[Any, Any], Any]) -> Any:
        return self.tables.total(functools.partial(_measured, self.encoder, measure), merge)


def _measured(encoder: Encoder, measure: Callable[..., Any], table: Table, *others: Any) -> Any:
    return measure(encoder.transform(table), *others)
