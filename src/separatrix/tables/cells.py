"""A small table's cells as they were typed, for exact arithmetic. Nothing here is slow to import."""

import re
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from separatrix._wording import quoted
from separatrix.tables.detect import format_of, with_grid
from separatrix.tables.grid import Grid, no_rows, rows_of
from separatrix.tables.names import Key, default_names, position_of, positions_of, tidy
from separatrix.tables.options import ReadOptions
from separatrix.tables.source import Source
from separatrix.tables.table import Origin

_NUMBER = {
    ".": re.compile(r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?"),
}


@dataclass(frozen=True)
class Cells:
    names: tuple[str, ...]
    rows: list[list[str | None]]  # None where missing.
    origin: Origin

    def position(self, key: Key) -> int:
        return position_of(key, self.names, self.origin.name, named=self.origin.named)


def read_cells(source: Any, *, max_rows: int | None = None, **given: Any) -> Cells:
    """Takes the options of ``read_table``. Cells are trimmed, and numbers get a decimal point and no grouping.

    Reading stops after ``max_rows`` rows, so that a caller can refuse a large file at once.
    """
    options = ReadOptions.of(given)
    with closing(Source(source, options.encoding)) as file:
        name = format_of(file, options)
        if name == "libsvm":
            raise ValueError(f"{file.name} holds LIBSVM data; give a table with a cell for every value, such as CSV.")
        grid, rows = with_grid(file, name, options, lambda grid, _: (grid, _rows(grid, max_rows)))
    if not rows:
        raise no_rows(file.name)
    used = grid.used(lambda position: not any(row[position] for row in rows), options)
    named, all_names = grid.header is not None, grid.names(file.name)
    layout = tuple(all_names[position] for position in used) if named else default_names(len(used))
    given_target = options.target
    target = grid.target if given_target is None else layout[position_of(given_target, layout, file.name, named=named)]
    ignored = positions_of(options.ignore, layout, file.name)
    kept = {layout[index]: position for index, position in enumerate(used) if index not in ignored}
    origin = Origin(file.name, name, named, layout, target, tuple(file.notes))
    missing = options.missing_words
    cells = [[None if row[i].lower() in missing else row[i] for i in kept.values()] for row in rows]
    return Cells(tuple(kept), _with_points(cells, tuple(kept), options.decimal, grid.decimal, origin), origin)


def _rows(grid: Grid, max_rows: int | None) -> list[list[str]]:
    rows = (row for block in grid.blocks() for row in rows_of(block))
    return [[tidy(cell.strip()) for cell in row] for row in islice(rows, max_rows)]


def _with_points(
    rows: list[list[str | None]], names: tuple[str, ...], stated: str | None, usual: str | None, origin: Origin
) -> list[list[str | None]]:
    def marks_of(cell: str | None) -> list[str]:
        return [mark for mark, number in _NUMBER.items() if cell and number.fullmatch(cell.replace("−", "-"))]

    proven = {marks[0] for row in rows for cell in row if len(marks := marks_of(cell)) == 1}
    agreed = stated or (proven.pop() if len(proven) == 1 else None)

    def plain(cell: str | None, row: int, name: str) -> str | None:
        marks = marks_of(cell)
        if cell is None or not marks:
            return cell
        mark = marks[0] if len(marks) == 1 else agreed or (usual if "," not in cell else None)
        if mark is None and ("," in cell or "." in cell):
            raise ValueError(
                f"{origin.where(row, name)}: {quoted(cell)} can be read two ways; pass --decimal . or --decimal ,."
            )
        return cell.replace("−", "-").replace("." if mark == "," else ",", "").replace(",", ".")

    return [[plain(cell, i, name) for cell, name in zip(row, names, strict=True)] for i, row in enumerate(rows)]
