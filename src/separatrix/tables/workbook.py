"""Excel and OpenDocument workbooks, through calamine."""

import datetime
import itertools
import zipfile
from collections.abc import Iterator
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.tables.filler import repeatable_header, without_filler
from separatrix.tables.grid import BLOCK_CELLS, HEAD_ROWS, Block, Grid, find_start
from separatrix.tables.names import Key, folded
from separatrix.tables.options import MAX_WORKBOOK_BYTES, ReadOptions
from separatrix.tables.orange import orange_header
from separatrix.tables.source import Source

MAX_SHEET_CELLS = 100_000_000  # Calamine enforces this. It holds every cell between the filled corners.


def workbook_grid(source: Source, options: ReadOptions) -> Grid:
    sheet = _sheet(source, options.sheet)

    def rows(skip: int) -> Iterator[list[str]]:
        cells = sheet.iter_rows() if sheet.start is not None else ()
        # One stray cell far below the table can add a million empty rows.
        return (
            row if row.count("") == len(row) else list(map(_spelt, row)) for row in itertools.islice(cells, skip, None)
        )

    skip = options.skip or 0
    head = list(itertools.islice(rows(skip), HEAD_ROWS))
    orange = None if options.header is False else orange_header(head, source.suffix)
    start, named = (orange.rows - 1, True) if orange else find_start(head, options, source.name, source.notes)
    width = len(head[start])

    def blocks() -> Iterator[Block]:
        data, done = rows(skip + start + named), 0
        while block := list(itertools.islice(data, max(1, BLOCK_CELLS // width))):
            done += len(block)
            source.fraction = done / sheet.height
            yield block

    header = head[0 if orange else start] if named else None
    repeatable = repeatable_header(header, head[start + 1 :])
    grid = Grid(header, width, lambda: without_filler(blocks(), source, options, repeatable), decimal=".")
    return orange.applied_to(grid, source) if orange else grid


def _sheet(source: Source, wanted: Key | None) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    path = source.unpacked_path()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                limit = MAX_WORKBOOK_BYTES // 2**30
                raise ValueError(f"{source.name} unpacks to over {limit} GiB, the limit; save the table as CSV.")
    try:
        with path.open("rb") as stream:  # Given a path, calamine would go by its suffix.
            book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if wanted is not None:
            return book.get_sheet_by_name(_sheet_name(wanted, names, source.name), load_merged_cells=False)
        name = next((sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible), book.sheet_names[0])
        if others := [other for other in names if other != name]:
            source.notes.append(f"Read sheet {quoted(name)} of {source.name}; --sheet can choose {listed(others, 20)}.")
        return book.get_sheet_by_name(name, load_merged_cells=False)
    except PasswordError as error:
        raise ValueError(f"{source.name} is protected by a password; save a copy without one.") from error
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise ValueError(
                f"A sheet of {source.name} spans over {MAX_SHEET_CELLS:,} cells, the limit. Delete any stray cell far "
                "from the table (Ctrl+End goes to the last one), or save the table as CSV."
            ) from error
        raise ValueError(f"{source.name} cannot be read as a workbook ({error}); save it again, or as CSV.") from error


def _sheet_name(wanted: Key, names: list[str], source: str) -> str:
    if isinstance(wanted, int):
        name = dict(enumerate(names)).get(wanted)
    else:
        by_position = {str(position): name for position, name in enumerate(names, start=1)}
        name = (by_position | {folded(name): name for name in names}).get(folded(wanted))
    if name is None:
        raise ValueError(f"{source} has no sheet {quoted(wanted)}; choose from {listed(names, 20)}.")
    return name


def _spelt(cell: Any) -> str:
    """A cell as CSV would hold it, so that both take one path from here."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        digits = repr(cell).removesuffix(".0")
        return digits + "0" * (digits[-4:-3] == ".")  # Unlike 1.234, 1.2340 cannot be taken for thousands.
    return repr(cell.total_seconds()) if isinstance(cell, datetime.timedelta) else str(cell)
