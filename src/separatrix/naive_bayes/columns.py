"""Which family models which column, and each family's cells in a table."""

import functools
import numbers
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from separatrix._types import Matrix
from separatrix.naive_bayes.cells import Cells, map_columns, without_duplicates
from separatrix.naive_bayes.families.base import Family
from separatrix.naive_bayes.families.bernoulli import Bernoulli
from separatrix.naive_bayes.families.binned import Binned
from separatrix.naive_bayes.families.categorical import Categorical
from separatrix.naive_bayes.families.gaussian import Gaussian
from separatrix.naive_bayes.families.multinomial import Multinomial
from separatrix.naive_bayes.families.poisson import Poisson
from separatrix.naive_bayes.families.text import Text
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.statistics import Statistics
from separatrix.tables.column import Column
from separatrix.tables.convert import as_kind
from separatrix.tables.names import Key, default_names, listed, position_of, quoted
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table

Choice = str | tuple[str, tuple[float, ...]]  # A family's name, or ("binned", edges).

# Model files hold the blocks in this order.
SHARED: dict[str, type[Family]] = {
    "bernoulli": Bernoulli,
    "gaussian": Gaussian,
    "poisson": Poisson,
    "counts": Multinomial,
}
SINGLE: dict[str, type[Family]] = {"categorical": Categorical, "binned": Binned, "text": Text}
FAMILIES = (*SHARED, *SINGLE, "ignore")


def checked_choice(key: Key, choice: Any) -> Choice:
    if isinstance(choice, str) and choice in FAMILIES:
        return str(choice)
    if not (isinstance(choice, tuple | list) and len(choice) == 2 and str(choice[0]) == "binned"):
        raise ValueError(
            f"Unknown family {quoted(choice)} for column {quoted(key)}; use {listed(FAMILIES)}, or ('binned', edges)."
        )
    try:
        edges = np.array(choice[1], dtype=np.float64)
    except (TypeError, ValueError):
        edges = np.array(np.nan)
    if edges.ndim != 1 or np.isnan(edges).any() or not (edges[1:] > edges[:-1]).all():
        raise ValueError(
            f"The edges {choice[1]!r} for column {quoted(key)} are not valid; give a list of rising numbers."
        )
    return "binned", tuple(edges[np.isfinite(edges)].tolist())


def given_choices(columns: Any, schema: Schema) -> dict[int, Choice]:
    """The ``columns`` parameter, checked, by position."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise ValueError(f"columns={columns!r} is not valid; map columns to families, as in {{'age': 'gaussian'}}.")
    names = schema.names or default_names(schema.sparse_width or 0)
    exact = {name: position for position, name in enumerate(names)}
    choices: dict[int, Choice] = {}
    for key, choice in columns.items():
        if not isinstance(key, str | numbers.Integral):
            raise ValueError(f"{key!r} in columns is neither a column's name nor its position.")
        position = exact[key] if key in exact else position_of(key, names, "X")  # type: ignore[arg-type,index]
        if position in choices:
            raise ValueError(f"columns gives a family for {quoted(names[position])} twice; keep one.")
        choices[position] = checked_choice(key, choice)  # type: ignore[arg-type]
    return choices


@dataclass(frozen=True, eq=False)
class Block:
    """The columns that one family object models."""

    name: str
    keys: Sequence[Key]
    positions: Sequence[int]
    edges: tuple[float, ...] = ()

    @property
    def family(self) -> type[Family]:
        return SHARED.get(self.name) or SINGLE[self.name]

    def cells(self, table: Table) -> Cells:
        refuse_negative = f"the {self.name} family" if self.name in ("poisson", "counts") else None
        cells = Cells(None, self.keys, table.origin, refuse_negative)
        if table.sparse is not None and self.name in SHARED:
            return replace(cells, source=self._sparse_source(table.sparse))
        columns = [column_at(table, position) for position in self.positions]
        if self.name in ("categorical", "text"):
            return replace(cells, source=columns[0].values[:, np.newaxis], columns=columns)
        whole = table._dense  # Rows of one array are read in place, where separate columns would be gathered.
        if whole is not None and list(self.positions) == list(range(whole.shape[1])):
            return replace(cells, source=whole)
        return replace(cells, source=tuple(self._numbers(column, table) for column in columns), columns=columns)

    def count(self, table: Table, labels: Labels) -> Family:
        cells = self.cells(table)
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
    return Column(f"x{position + 1}", "number", table.sparse[:, [position]].toarray()[:, 0])


@dataclass(frozen=True, eq=False)
class Layout:
    schema: Schema
    choices: Mapping[Key, Choice]  # For every column, in order.

    @functools.cached_property
    def positions(self) -> dict[Key, int]:
        return {key: position for position, key in enumerate(self.choices)}

    @functools.cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Sorted by key, so that models of the same columns in another order have statistics that merge."""
        keys_of: dict[str, list[Key]] = defaultdict(list)
        singles = []
        for key in sorted(self.choices):
            choice = self.choices[key]
            name, edges = (choice, ()) if isinstance(choice, str) else choice
            if name in SINGLE:
                singles.append(Block(name, [key], [self.positions[key]], edges))
            else:
                keys_of[name].append(key)
        shared = (Block(n, keys_of[n], [self.positions[k] for k in keys_of[n]]) for n in SHARED if n in keys_of)
        return *shared, *singles

    def match(self, table: Table) -> Table:
        """The training columns of ``table``. Where names can tell, the ignored ones need not be there."""
        schema = self.schema
        if not (schema.named and table.origin.named and "ignore" in self.choices.values()):
            return schema.match(table)
        used = {n: kind for n, kind in zip(schema.names, schema.kinds, strict=True) if self.choices[n] != "ignore"}
        found = replace(schema, names=tuple(used), kinds=tuple(used.values())).match(table)
        columns, blank = {c.name: c for c in found.columns}, np.broadcast_to(np.nan, len(table))
        return Table((columns.get(name, Column(name, "number", blank)) for name in schema.names), found.origin)

    def count(self, table: Table, labels: Labels) -> Statistics:
        families = map_columns(lambda block: block.count(table, labels), self.blocks, len(table))
        return Statistics(labels.classes, labels.class_count, tuple(families))
