"""Batches of a table as the features and labels that an estimator reads in passes."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from separatrix._batches import Batches, merged
from separatrix.tables.column import Column
from separatrix.tables.labels import check_class_sizes, class_labels, require_no_measurements
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table

# Counting more labels than this in a stream would only use memory: they cannot be classes.
MAX_STREAMED_CLASSES = 100_000

Tallied = tuple[Counter[Any], Any]  # The rows of each class, and what was measured.


class LabelledBatches:
    """`Batches` of (X, y, weights). Only a whole pass shows whether a target column holds classes, so each checks."""

    def __init__(self, tables: Batches, schema: Schema, example: Table) -> None:
        self._tables, self._schema, self._origin = tables, schema, example.origin
        self._column = (
            None if schema.target is None else Column(schema.target, example.column(schema.target).kind, np.empty(0))
        )

    def total(self, measure: Callable[..., Any], merge: Callable[[Any, Any], Any]) -> Any:
        schema, column, origin = self._schema, self._column, self._origin  # Workers are sent these, and not self.

        def checked(sizes: Counter[Any], *, is_whole: bool = False) -> Counter[Any]:
            if column is not None and (is_whole or len(sizes) > MAX_STREAMED_CLASSES):
                check_class_sizes(sizes, column, origin)
            return sizes

        def tally(table: Table, y: Any = None, weights: Any = None) -> Tallied:
            sizes: Counter[Any] = Counter()
            if schema.target is not None:
                y = class_labels(table, schema.target, whole_file=False)
                sizes = checked(Counter(y.tolist()))
            features, weights = schema.match(table), table.weights if weights is None else weights
            return sizes, measure(features if features.sparse is None else features.sparse, y, weights)

        def add(earlier: Tallied, later: Tallied) -> Tallied:
            return checked(earlier[0] + later[0]), merged((earlier[1], later[1]), merge)

        sizes, whole = self._tables.total(tally, add)
        if column is not None and column.kind == "category" and column.name not in origin.stated:
            require_no_measurements(sizes, column, origin, self._first_row_of)
        checked(sizes, is_whole=True)
        return whole

    def _first_row_of(self, label: str) -> int | None:
        target = self._schema.target
        if target is None or self._origin.format is None:  # A partition does not know how many rows come before it.
            return None

        def rows_in(table: Table, *_: Any) -> list[int]:
            return [table.origin.first_row + int(row) for row in np.flatnonzero(table[target] == label)[:1]]

        return int(min(self._tables.total(rows_in, list.__add__)))
