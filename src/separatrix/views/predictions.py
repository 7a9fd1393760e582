"""Predictions as CSV that is safe to open in a spreadsheet or print to a terminal."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Array, Floats
from separatrix.tables.words import is_formula
from separatrix.views.text import printable

_NEEDS_QUOTES = re.compile(r'[",;\n]|^$')  # Where ; parts cells, an unquoted one could start a formula.
_PLAINLY_SAFE = r"^(-?\d+(\.\d+)?|[\w<>][\w<>=@ .:/+-]*)?$"  # For Arrow, whose \w is ASCII.


def csv_cell(value: object) -> str:
    """One cell. An apostrophe goes before text that a spreadsheet would run; numbers stay numbers.

    >>> [csv_cell(value) for value in ("=1+1", "-1", -2.5, "<=50K", "a,b")]
    ["'=1+1", '-1', '-2.5', '<=50K', '"a,b"']
    """
    text = "\n".join(map(printable, str(value).split("\n")))
    if is_formula(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def as_text(cells: Any) -> Any:
    """An Arrow column of any type as strings."""
    if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type) or pa.types.is_duration(cells.type):
        return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())
    return cells.cast(pa.string())


def csv_header(names: Sequence[str]) -> str:
    return ",".join(map(csv_cell, names)) + "\n"


def csv_rows(predictions: Array, extras: Floats | None, copied: Sequence[Any] = ()) -> str:
    """A line for each row. The numbers in ``extras`` have the fewest digits that read back to the same float."""
    labels = predictions.tolist()
    cell_of = {label: csv_cell(label) for label in set(labels)}
    rows = [cell_of[label] for label in labels]
    if extras is not None or copied:
        numbers = (as_text(pa.array(column)) for column in (() if extras is None else extras.T))
        columns = *map(_csv_cells, copied), pa.array(rows, pa.string()), *numbers
        rows = pc.binary_join_element_wise(*columns, ",").to_pylist()
    return "\n".join([*rows, ""])


def _csv_cells(cells: Any) -> Any:
    """`csv_cell` of each, for which Python is needed only where a cell is not plainly safe."""
    text = as_text(cells).fill_null("")
    needs_care = pc.invert(pc.match_substring_regex(text, _PLAINLY_SAFE))
    if not pc.any(needs_care).as_py():
        return text
    doubtful = text.filter(needs_care).dictionary_encode()
    written = pa.array(map(csv_cell, doubtful.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(text, needs_care, written.take(doubtful.indices))
