"""A small table's cells as they were typed, for exact arithmetic. Nothing here is slow to import."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any

from separatrix._wording import quoted
from separatrix.tables.detect import format_of, with_grid
from separatrix.tables.grid import Grid, Row, no_rows, rows_of
from separatrix.tables.names import Key, default_names, position_of, positions_of, tidy
from separatrix.tables.options import ReadOptions
from separatrix.tables.source import Source
from separatrix.tables.table import Origin
from separatrix.tables.words import numbers_among, unguarded

_NUMBER = {
    ".": re.compile(r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?"),
}
_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d*)?")


@dataclass(frozen=True)
class Cells:
    names: tuple[str, ...]
    rows: list[list[str | None]]  # None where missing.
    origin: Origin
    typed: list[list[str]]  # The same rows before any word was taken as missing, or any number respelt.

    def asks_for(self, column: int) -> bool:
        """Whether the last row is a query, as homework writes one: with a question mark for its class."""
        return self.rows[-1][column] is None and self.typed[-1][column] == "?"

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
        grid, rows = with_grid(file, name, options, lambda grid, _: (grid, _rows(grid, file.name, max_rows)))
    if not rows:
        raise no_rows(file.name)
    used = grid.used(lambda position: not any(row[position] for row in rows), options)
    named, all_names = grid.header is not None, list(map(unguarded, grid.names(file.name)))
    layout = tuple(all_names[position] for position in used) if named else default_names(len(used))
    given_target = options.target
    target = grid.target if given_target is None else layout[position_of(given_target, layout, file.name, named=named)]
    ignored = set(positions_of(options.ignore, layout, file.name))
    ignored |= grid.ignored(layout, {target})
    if grid.has_row_names and target != layout[0]:
        ignored.add(0)
    kept = {layout[index]: position for index, position in enumerate(used) if index not in ignored}
    origin = Origin(file.name, name, named, layout, target, tuple(file.notes))
    missing = options.missing_words
    typed = [[row[i] for i in kept.values()] for row in rows]
    cells = [[None if cell.lower() in missing else cell for cell in row] for row in typed]
    columns = [_bare_numbers(column) for column in zip(*cells, strict=True)]
    cells = [list(row) for row in zip(*columns, strict=True)] or cells
    cells = _with_points(cells, tuple(kept), options.decimal, grid.decimal, origin)
    if marks := numbers_among(missing):
        cells = [[None if _is_among(cell, marks) else cell for cell in row] for row in cells]
    return Cells(tuple(kept), cells, origin, typed)


def _bare_numbers(column: Sequence[str | None]) -> Sequence[str | None]:
    """A column of numbers without full-width digits, spaces between thousands, or a minus written as (2) or 2-."""

    def bare(cell: str) -> str:
        cell = _NEGATIVE.sub(r"-\1\2", unicodedata.normalize("NFKC", cell).replace("−", "-"))
        return re.sub("[ '’]", "", cell) if _SPACED.fullmatch(cell) else cell

    spelt = {cell: bare(cell) for cell in column if cell is not None}
    are_numbers = all(any(number.fullmatch(cell) for number in _NUMBER.values()) for cell in spelt.values())
    are_names = all(cell.startswith("(") for cell in spelt)  # Such as the answers (1), (2) and (3).
    return [cell and spelt[cell] for cell in column] if are_numbers and not are_names else column


def _is_among(cell: str | None, numbers: tuple[float, ...]) -> bool:
    return cell is not None and _NUMBER["."].fullmatch(cell) is not None and float(cell) in numbers


def _rows(grid: Grid, source: str, max_rows: int | None) -> list[list[str]]:
    """A row of weight k stands k times."""

    def copies(row: Row, number: int) -> int:
        weight = "1" if grid.weights is None else row[grid.weights].strip() or "1"
        if not (whole := re.fullmatch(r"(\d{1,18})(?:[.,]0*)?", weight)):
            raise ValueError(
                f"{source}, row {number} has the weight {quoted(weight)}. Here a weight counts copies of its row, so "
                "it must be a whole number; `separatrix fit` takes any."
            )
        return int(whole[1])

    given = enumerate((row for block in grid.blocks() for row in rows_of(block)), start=1)
    rows = (copy for number, row in given for copy in repeat(row, copies(row, number)))
    return [[unguarded(tidy(cell.strip())) for cell in row] for row in islice(rows, max_rows)]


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
