"""Each family's cells in a table."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from separatrix._types import Matrix
from separatrix._wording import listed, quoted
from separatrix.naive_bayes.cells import Cells, map_columns, without_duplicates
from separatrix.naive_bayes.choices import SHARED, SINGLE, AllCounts, Choice
from separatrix.naive_bayes.families.base import Family
from separatrix.naive_bayes.families.binned import Binned
from separatrix.naive_bayes.families.multinomial import check_size
from separatrix.naive_bayes.families.text import Text
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.statistics import Statistics
from separatrix.tables.column import Column
from separatrix.tables.convert import as_kind
from separatrix.tables.names import Key, column_name
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table
from separatrix.tables.terms import no_words
from separatrix.tables.tokeniser import DEFAULT_TOKENISER, Tokeniser


@dataclass(frozen=True, eq=False)
class Block:
    """The columns that one family object models."""

    name: str
    keys: Sequence[Key]
    positions: Sequence[int]
    edges: tuple[float, ...] = ()
    tokeniser: Tokeniser = DEFAULT_TOKENISER

    @property
    def family(self) -> type[Family]:
        return SHARED.get(self.name) or SINGLE[self.name]

    @property
    def refuses_negative(self) -> bool:
        return self.name in ("poisson", "counts")

    def cells(self, table: Table) -> Cells:
        refuse_negative = f"the {self.name} family" if self.refuses_negative else None
        cells = Cells(None, self.keys, table.origin, refuse_negative)
        if table.sparse is not None and self.name in SHARED:
            return replace(cells, source=self._sparse_source(table.sparse))
        columns = [column_at(table, position) for position in self.positions]
        if self.name in ("categorical", "text"):
            return replace(cells, source=columns[0].values[:, np.newaxis], columns=columns)
        whole = table.base_array  # Rows of one array are read in place, where separate columns would be gathered.
        if whole is not None and list(self.positions) == list(range(whole.shape[1])):
            return replace(cells, source=whole)
        return replace(cells, source=tuple(self._numbers(column, table) for column in columns), columns=columns)

    def count(self, table: Table, labels: Labels) -> Family:
        cells = self.cells(table)
        if self.name == "text":
            return Text.count(cells, labels, self.tokeniser)
        return Binned.count(cells, labels, self.edges) if self.name == "binned" else self.family.count(cells, labels)

    def _sparse_source(self, matrix: Matrix) -> Matrix:
        matrix = matrix if len(self.positions) == matrix.shape[1] else matrix[:, self.positions]
        return without_duplicates(matrix) if self.name == "bernoulli" else matrix

    def _numbers(self, column: Column, table: Table) -> Matrix:
        if column.is_numeric:
            return column.values
        try:
            return as_kind(column, "number", table.origin).values
        except ValueError:
            raise ValueError(
                f"{table.where(column=column.name)} holds words, such as {listed(column.levels, 3)}, but the "
                f"{self.name} family needs numbers. Use 'categorical' or 'text' for it."
            ) from None


def column_at(table: Table, position: int) -> Column:
    if table.sparse is None:
        return table.columns[position]
    return Column(column_name(position), "number", table.sparse[:, [position]].toarray()[:, 0])


@dataclass(frozen=True, eq=False)
class Layout:
    schema: Schema
    choices: Mapping[Key, Choice]  # For every column, in order.
    saved_tokenisers: Mapping[Key, Tokeniser] = field(default_factory=dict)  # Those of a model from a file.

    @functools.cached_property
    def _named_positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.schema.names)}

    def position(self, key: Key) -> int:
        return self._named_positions[key] if isinstance(key, str) else key

    @functools.cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Sorted by key, so that models of the same columns in another order have statistics that merge."""
        if isinstance(self.choices, AllCounts):
            return (Block("counts", range(len(self.choices)), range(len(self.choices))),)
        keys_of: dict[str, list[Key]] = defaultdict(list)
        singles = []
        for key in sorted(self.choices):
            choice = self.choices[key]
            name, options = (choice, ()) if isinstance(choice, str) else choice
            if name == "text":
                tokeniser = self.saved_tokenisers.get(key) or Tokeniser.of(options or {})
                singles.append(Block(name, [key], [self.position(key)], tokeniser=tokeniser))
            elif name in SINGLE:
                singles.append(Block(name, [key], [self.position(key)], options))
            else:
                keys_of[name].append(key)
        shared = (Block(n, keys_of[n], [self.position(k) for k in keys_of[n]]) for n in SHARED if n in keys_of)
        return *shared, *singles

    @functools.cached_property
    def needs(self) -> Schema:
        """The schema for later tables, in which an ignored column may be absent or hold anything."""
        choices = zip(self.schema.names, self.choices.values(), strict=False)  # Sparse data have no names.
        return replace(self.schema, unused=frozenset(name for name, choice in choices if choice == "ignore"))

    def count(self, table: Table, labels: Labels) -> Statistics:
        if isinstance(self.choices, AllCounts):
            check_size(len(labels.classes), len(self.choices))
        families = map_columns(lambda block: block.count(table, labels), self.blocks, len(table))
        return Statistics(labels.classes, labels.class_count, tuple(families))

    def with_words(self, statistics: Statistics) -> Statistics:
        """The statistics of all the rows, unless a text column has turned out to hold no word."""
        for block, family in zip(self.blocks, statistics.families, strict=True):
            if isinstance(family, Text) and not len(family.values):
                raise no_words(f"Column {quoted(block.keys[0])}")
        return statistics

    def with_saved_tokenisers(self, families: Sequence[Mapping[str, Any]]) -> "Layout":
        """So that a loaded model counts more rows as it counted the first."""
        pairs = zip(self.blocks, families, strict=False)
        saved = {block.keys[0]: Text.saved_tokeniser(state) for block, state in pairs if block.name == "text"}
        return replace(self, saved_tokenisers=saved)
