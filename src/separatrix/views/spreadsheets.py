"""Predictions as a Parquet file or an Excel workbook, written a batch at a time."""

import contextlib
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa

from separatrix._types import Array, Floats
from separatrix._wording import quoted
from separatrix.views.predictions import as_text

# Excel's limits. The header takes a row.
MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_LARGEST_SHOWN = 10**15  # Excel keeps 15 digits, which would change a longer identifier.
OTHER_WAY = "write .csv or .parquet instead."

Write = Callable[[Any], object]  # It takes an Arrow table.


def arrow_rows(names: Sequence[str], predictions: Array, extras: Floats | None, copied: Sequence[Any]) -> Any:
    plain = (cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells for cells in copied)
    return pa.table([*plain, pa.array(predictions.tolist()), *(() if extras is None else extras.T)], names=list(names))


@contextlib.contextmanager
def parquet_writer(stream: BinaryIO) -> Iterator[Write]:
    from pyarrow import parquet

    with contextlib.ExitStack() as stack:
        opened: list[Any] = []

        def write(rows: Any) -> None:
            if not opened:
                opened.append(stack.enter_context(parquet.ParquetWriter(stream, rows.schema)))
            opened[0].write_table(rows.cast(opened[0].schema))

        yield write


@contextlib.contextmanager
def workbook_writer(stream: BinaryIO) -> Iterator[Write]:
    """Text is written as text, so that nothing becomes a formula, a link or a number."""
    from xlsxwriter import Workbook

    with tempfile.TemporaryDirectory() as scratch:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, done = book.add_worksheet("Predictions"), 0
        sheet.freeze_panes(1, 0)

        def write(rows: Any) -> None:
            nonlocal done
            names = rows.column_names
            if len(names) > MAX_SHEET_COLUMNS:
                raise ValueError(f"A sheet holds {MAX_SHEET_COLUMNS:,} columns, not {len(names):,}; {OTHER_WAY}")
            if not done:
                for at, name in enumerate(names):
                    sheet.set_column(at, at, min(max(len(name) + 2, 12), 40))
                    _write_cell(sheet, 0, at, name, name)
            for cells in zip(*map(_values, rows.columns), strict=True):
                done += 1
                for at, cell in enumerate(cells):
                    _write_cell(sheet, done, at, cell, names[at])
            sheet.autofilter(0, 0, done, len(names) - 1)

        try:
            yield write
        finally:
            book.close()


def _values(column: Any) -> Any:
    is_plain = any(test(column.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean))
    return (column if is_plain else as_text(column)).to_pylist()


def _write_cell(sheet: Any, row: int, at: int, cell: Any, name: str) -> None:
    if cell is None or cell == "":
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, at, cell)
    elif math.isfinite(cell) if isinstance(cell, float) else isinstance(cell, int) and abs(cell) < _LARGEST_SHOWN:
        sheet.write_number(row, at, cell)
    elif len(text := str(cell)) > MAX_CELL_CHARACTERS:
        raise ValueError(
            f"Row {row:,} of column {quoted(name)} is longer than the {MAX_CELL_CHARACTERS:,} characters that a cell "
            f"holds; {OTHER_WAY}"
        )
    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, at, text)
