"""Survey all of a file's cells, then settle how each column is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from separatrix._threads import parallel_map, thread_count
from separatrix._wording import quoted
from separatrix.tables.column import Column, Kind
from separatrix.tables.convert import as_kind
from separatrix.tables.grid import Block, Grid, no_rows
from separatrix.tables.names import default_names, position_of, positions_of
from separatrix.tables.options import MAX_CELL_BYTES, ReadOptions
from separatrix.tables.reading import Reading, holds_strings, normalised, typed_column
from separatrix.tables.survey import DATE_ORDERS, DECIMALS, Survey, agreed
from separatrix.tables.table import ColumnSummary, Origin, Table
from separatrix.tables.words import lookalikes

PARALLEL_FROM_ROWS = 5000


@dataclass(frozen=True)
class CellBlock:
    columns: list[Any]  # Arrow arrays.

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns)

    @property
    def threads(self) -> int:
        return thread_count(None) if len(self) >= PARALLEL_FROM_ROWS else 1


def cell_blocks(grid: Grid) -> Iterator[CellBlock]:
    return (CellBlock(_arrow_columns(block)) for block in grid.blocks() if len(block))


def _arrow_columns(block: Block) -> list[Any]:
    if not isinstance(block, list):
        return [normalised(column) for column in block.columns]
    columns = (pa.array(cells, pa.string()) for cells in zip(*block, strict=True))
    return [pc.if_else(pc.equal(cells, ""), None, cells) for cells in columns]


@dataclass(frozen=True)
class PlannedColumn:
    position: int  # In the file.
    name: str
    reading: Reading
    missing: int

    def column(self, block: CellBlock, origin: Origin) -> Column:
        cells = block.columns[self.position]
        if holds_strings(cells):
            return self.reading.column(self.name, cells, origin)
        return as_kind(typed_column(self.name, cells, origin), self.reading.kind, origin)


@dataclass(frozen=True)
class Plan:
    origin: Origin
    columns: tuple[PlannedColumn, ...]

    def table(self, block: CellBlock, first_row: int) -> Table:
        origin = replace(self.origin, first_row=first_row)
        return Table(parallel_map(lambda column: column.column(block, origin), self.columns, block.threads), origin)

    def summary(self) -> tuple[ColumnSummary, ...]:
        return tuple(ColumnSummary(c.name, c.reading.kind, c.reading.detail, c.missing) for c in self.columns)


class Planner:
    def __init__(self, grid: Grid, origin: Origin, options: ReadOptions) -> None:
        self.grid, self.origin, self.options = grid, origin, options
        self.surveys = [Survey(name, origin, options.missing_words) for name in grid.names(origin.name)]
        self.samples: dict[int, Any] = {}  # Of the columns that the file has typed itself.
        self.rows = 0

    def add(self, block: CellBlock) -> None:
        def add_column(position: int) -> None:
            cells, survey = block.columns[position], self.surveys[position]
            if holds_strings(cells):
                self._check_size(cells, survey.name)
                survey.add(cells)
            else:
                self.samples.setdefault(position, cells.take(pa.array([], pa.int32())))
                survey.absent += int(pc.sum(cells.is_null(nan_is_null=True)).as_py() or 0)

        parallel_map(add_column, range(len(self.surveys)), block.threads)
        self.rows += len(block)

    def _check_size(self, cells: Any, name: str) -> None:
        if cells.nbytes > MAX_CELL_BYTES:
            row = pc.index(pc.greater(pc.binary_length(cells), MAX_CELL_BYTES), True).as_py()
            if row >= 0:
                raise ValueError(
                    f"{self.origin.where(self.rows + row, name)} holds over {MAX_CELL_BYTES // 2**20} MiB, "
                    "the limit for a cell; shorten it, or look for a stray quote mark."
                )

    def plan(self) -> Plan:
        grid, options, source, like = self.grid, self.options, self.origin.name, self.options.like
        used = grid.used(lambda position: self.surveys[position].absent == self.rows, options)
        if not self.rows or not used:
            raise no_rows(source)
        named = grid.header is not None
        layout = tuple(self.surveys[position].name for position in used) if named else default_names(len(used))
        target = self._target(layout, named)
        ignored = positions_of(options.ignore, layout, source)
        if target in ignored and options.target is not None:
            raise ValueError(f"{quoted(layout[target or 0])} is the target; take it out of --ignore.")
        kinds: dict[int, Kind] = {}
        if like is not None:
            # Columns that the model does not use are kept as typed, so that nothing in them can stop a prediction.
            kinds = like.kinds_at(layout, named)
            extras = set(range(len(layout))) - {target, *kinds}
            ignored |= {i for i in extras if used[i] in self.samples and pa.types.is_nested(self.samples[used[i]].type)}
            kinds |= {i: "category" for i in extras if used[i] not in self.samples}
        stated = {position_of(key, layout, source, named=named): kind for key, kind in options.kinds.items()}
        kinds |= stated
        kept = {index: position for index, position in enumerate(used) if index not in ignored}
        for index, position in kept.items():
            self.surveys[position].name = layout[index]
            if index not in kinds:
                kinds[index] = self._kind(position, is_target=index == target and layout[index] != grid.target)
        of_kind = {kind: [self.surveys[kept[i]] for i in kept if kinds[i] == kind] for kind in ("number", "date")}
        decimal = options.decimal or agreed(of_kind["number"], DECIMALS)
        order = options.date_order or agreed(of_kind["date"], DATE_ORDERS) or (like and like.date_order) or None
        columns = tuple(self._column(position, kinds[index], decimal, order) for index, position in kept.items())
        origin = replace(
            self.origin,
            named=named,
            layout=layout,
            target=None if target is None or target in ignored else layout[target],
            readings={column.name: column.reading.detail for column in columns},
            stated=frozenset(layout[index] for index in stated),
            date_order=order,
            notes=tuple(filter(None, (self._lookalikes(column) for column in columns if like is None))),
        )
        return Plan(origin, columns)

    def _lookalikes(self, column: PlannedColumn) -> str | None:
        levels = self.surveys[column.position].levels if column.reading.kind == "category" else ()
        for one, other in lookalikes(level for level in levels if len(level) > 1):
            place = self.origin.where(column=column.name)
            return f"{place} has both {quoted(one)} and {quoted(other)}, which count as different values."
        return None

    def _target(self, layout: tuple[str, ...], named: bool) -> int | None:
        options = self.options
        if options.target is not None:
            return position_of(options.target, layout, self.origin.name, named=named)
        if options.like is not None:
            return options.like.target_at(layout, named)
        return layout.index(self.grid.target) if self.grid.target in layout else None

    def _kind(self, position: int, *, is_target: bool) -> Kind:
        survey = self.surveys[position]
        if position in self.samples:
            return typed_column(survey.name, self.samples[position], self.origin).kind
        declared = self.grid.kinds.get(survey.name)
        if declared is not None:
            return (
                "boolean"
                if declared == "category" and survey.kind(strict=False) == "boolean" and not survey.gaps
                else declared
            )
        kind = survey.kind(strict=not is_target)
        # Labels keep their spelling, and "none" or "unknown" may be one.
        return "category" if is_target and (kind in ("date", "text") or survey.gaps or survey.units) else kind

    def _column(self, position: int, kind: Kind, decimal: str | None, order: str | None) -> PlannedColumn:
        survey = self.surveys[position]
        if position in self.samples:
            return PlannedColumn(position, survey.name, Reading(kind, kind), survey.absent)
        if decimal is None and "," not in survey.twofold.get("number", (0, ","))[1]:
            decimal = self.grid.decimal
        forced = filter(None, (self.options.decimal, self.options.date_order))
        reading = survey.reading(kind, decimal, order, forced=tuple(forced))
        gaps = 0 if kind in ("category", "text") else survey.gaps
        return PlannedColumn(position, survey.name, reading, survey.absent + gaps)
