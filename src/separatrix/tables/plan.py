"""Survey all of a file's cells, then settle how each column is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from separatrix._threads import parallel_map, thread_count
from separatrix._wording import counted, quoted
from separatrix.tables.column import Column, Kind
from separatrix.tables.convert import as_kind
from separatrix.tables.grid import Block, Grid, no_rows
from separatrix.tables.names import component_names, default_names, position_of, positions_of, require_distinct
from separatrix.tables.options import MAX_CELL_BYTES, ReadOptions
from separatrix.tables.reading import Reading, holds_strings, normalised, row_weights, typed_column, without_missing
from separatrix.tables.spelling import DATE_ORDERS, DECIMALS
from separatrix.tables.survey import Survey, agreed
from separatrix.tables.table import ColumnSummary, Origin, Table
from separatrix.tables.vectors import as_lists, common_length, components, spread_names
from separatrix.tables.words import lookalikes, numbers_among

PARALLEL_FROM_ROWS = 5000


@dataclass(frozen=True)
class CellBlock:
    columns: list[Any]  # Arrow arrays.
    weights: Any = None  # Strings.

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns)

    @property
    def threads(self) -> int:
        return thread_count(None) if len(self) >= PARALLEL_FROM_ROWS else 1


def cell_blocks(grid: Grid) -> Iterator[CellBlock]:
    for columns in (_arrow_columns(block) for block in grid.blocks() if len(block)):
        weights = None if grid.weights is None else columns[grid.weights]
        yield CellBlock(columns, None if weights is None or weights.null_count == len(weights) else weights)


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
    length: int | None = None  # Of its cells, if they are vectors.

    @property
    def names(self) -> list[str]:
        return [self.name] if self.length is None else component_names(self.name, self.length)

    def columns(self, block: CellBlock, origin: Origin) -> list[Column]:
        cells, missing = block.columns[self.position], self.reading.missing
        if self.length is not None:
            values = components(as_lists(cells, missing), self.length)
            values[np.isin(values, numbers_among(missing))] = np.nan
            return [Column(name, "number", each) for name, each in zip(self.names, values, strict=True)]
        if holds_strings(cells):
            return [self.reading.column(self.name, cells, origin)]
        return [as_kind(typed_column(self.name, without_missing(cells, missing), origin), self.reading.kind, origin)]


@dataclass(frozen=True)
class Plan:
    origin: Origin
    columns: tuple[PlannedColumn, ...]
    verbatim: tuple[int, ...] = ()  # The positions of the columns whose cells a table is to keep.

    def table(self, block: CellBlock, first_row: int) -> Table:
        origin = replace(self.origin, first_row=first_row)
        groups = parallel_map(lambda column: column.columns(block, origin), self.columns, block.threads)
        weights = None if block.weights is None else row_weights(block.weights, origin)
        table = Table((column for group in groups for column in group), origin, weights=weights)
        table.cells = [block.columns[position] for position in self.verbatim]
        return table

    def summary(self) -> tuple[ColumnSummary, ...]:
        return tuple(
            ColumnSummary(name, c.reading.kind, c.reading.detail, c.missing) for c in self.columns for name in c.names
        )


class Planner:
    def __init__(self, grid: Grid, origin: Origin, options: ReadOptions) -> None:
        self.grid, self.origin, self.options = grid, origin, options
        self.surveys = [Survey(name, origin, options.missing_words) for name in grid.names(origin.name)]
        self.samples: dict[int, Any] = {}  # Of the columns that the file has typed itself.
        self.rows = 0

    def add(self, block: CellBlock) -> None:
        def add_column(position: int) -> None:
            cells, survey = block.columns[position], self.surveys[position]
            survey.measure_vectors(cells, self.rows)
            if holds_strings(cells):
                self._check_size(cells, survey.name)
                survey.add(cells)
            else:
                self.samples.setdefault(position, cells.take(pa.array([], pa.int32())))
                gaps = without_missing(cells, survey.base.missing).is_null(nan_is_null=True)
                survey.absent += int(pc.sum(gaps).as_py() or 0)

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
        ignored = set(positions_of(options.ignore, layout, source))
        if target in ignored and options.target is not None:
            raise ValueError(f"{quoted(layout[target or 0])} is the target; take it out of --ignore.")
        if grid.has_row_names and len(self.origin.files) > 1:
            ignored |= {0} - {target}  # Each file counts from 1 again, so they would not pass for identifiers.
        stated = {
            at: kind for key, kind in options.kinds.items() for at in positions_of([key], layout, source, named=named)
        }
        kinds: dict[int, Kind] = {} if like is None else like.kinds_at(layout, named)
        ignored |= grid.ignored(layout, {layout[index] for index in (*stated, *kinds, target) if index is not None})
        unsettled = set(range(len(layout))) - {target, *ignored, *kinds, *(i for i in stated if stated[i] != "number")}
        lengths = {i: length for i in sorted(unsettled) if (length := self._vector_length(used[i], layout[i]))}
        if like is not None:
            # Columns that the model does not use are kept as typed, so that nothing in them can stop a prediction.
            extras = set(range(len(layout))) - {target, *kinds, *lengths}
            ignored |= {i for i in extras if used[i] in self.samples and pa.types.is_nested(self.samples[used[i]].type)}
            kinds |= {i: "category" for i in extras if used[i] not in self.samples}
        kinds |= stated | dict.fromkeys(lengths, "number")
        kept = {index: position for index, position in enumerate(used) if index not in ignored}
        for index, position in kept.items():
            self.surveys[position].name = layout[index]
            if index not in kinds:
                kinds[index] = self._kind(position, is_target=index == target and layout[index] != grid.target)
        of_kind = {kind: [self.surveys[kept[i]] for i in kept if kinds[i] == kind] for kind in ("number", "date")}
        decimal = options.decimal or agreed(of_kind["number"], DECIMALS)
        order = options.date_order or agreed(of_kind["date"], DATE_ORDERS) or (like and like.date_order) or None
        columns = tuple(
            self._column(at, kinds[index], decimal, order, lengths.get(index)) for index, at in kept.items()
        )
        vectors = {layout[index]: length for index, length in lengths.items()}
        require_distinct(spread_names(layout, vectors), source)
        # A target that the file itself calls a category is taken at its word, as if the user had.
        declared = [target] if target is not None and grid.kinds.get(layout[target]) == "category" else []
        origin = replace(
            self.origin,
            named=named,
            layout=spread_names(layout, vectors),
            vectors=vectors,
            target=None if target is None or target in ignored else layout[target],
            readings={name: column.reading.detail for column in columns for name in column.names},
            stated=frozenset(layout[index] for index in (*stated, *declared)),
            date_order=order,
            notes=tuple(filter(None, (self._lookalikes(column) for column in columns if like is None))),
        )
        return Plan(origin, columns, tuple(used) if options.verbatim else ())

    def _vector_length(self, position: int, name: str) -> int | None:
        like = self.options.like
        if like is not None and not like.may_need_vector(name):
            return None
        is_spelt = like is None and position not in self.samples
        lengths = self.surveys[position].lengths
        if is_spelt and self.origin.format == "jsonl" and len(lengths) == 1:  # JSON's arrays are never names.
            is_spelt = False
        return common_length(lengths, name, self.origin, is_spelt=is_spelt)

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

    def _column(
        self, position: int, kind: Kind, decimal: str | None, order: str | None, length: int | None
    ) -> PlannedColumn:
        survey = self.surveys[position]
        if length is not None or position in self.samples:
            detail = kind if length is None else f"vector of {counted(length, 'number')}"
            reading = replace(survey.base, kind=kind, detail=detail)
            return PlannedColumn(position, survey.name, reading, survey.absent, length)
        if decimal is None and "," not in survey.twofold.get("number", (0, ","))[1]:
            decimal = self.grid.decimal
        forced = filter(None, (self.options.decimal, self.options.date_order))
        reading = survey.reading(kind, decimal, order, forced=tuple(forced))
        gaps = 0 if kind in ("category", "text") else survey.gaps
        gaps += survey.masked[{"number": reading.decimal, "date": reading.date_order}.get(kind, "")]
        return PlannedColumn(position, survey.name, reading, survey.absent + gaps)
