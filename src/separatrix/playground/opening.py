"""Points and yes/no tables from a file."""

import io
from collections.abc import Callable
from typing import Any

from separatrix._wording import counted, listed, quoted
from separatrix.exact.inputs import MAX_DIGITS, as_fraction
from separatrix.playground.messages import MAX_COLUMNS, MAX_NAME, MAX_POINTS, MAX_ROWS, Upload
from separatrix.tables.cells import Cells, read_cells
from separatrix.tables.names import folded
from separatrix.tables.words import gist_of, truth_of
from separatrix.views.predictions import csv_cell
from separatrix.views.text import printable

_TARGET_NAMES = ("label", "class", "target", "y")

Columns = dict[str, list[str | None]]


def open_points(upload: Upload) -> dict[str, Any]:
    """The file's columns, those chosen, and either their points or why they make none."""
    cells, columns = _read(upload, MAX_POINTS)
    if len(columns) < 3:
        raise ValueError(f"{upload.name} has only {listed(columns)}; points need two coordinates and a class.")
    target = upload.target or _likely_target(columns, list(columns)[::-1])
    numeric_first = sorted(
        (name for name in columns if name != target), key=lambda name: not _mostly(as_fraction, columns[name])
    )
    across = upload.across or next(name for name in numeric_first if name != upload.up)
    up = upload.up or next(name for name in numeric_first if name != across)
    choice = {"names": list(columns), "chosen": {"across": across, "up": up, "target": target}}
    try:
        return choice | _points(cells, columns, (across, up), target)
    except ValueError as error:
        return choice | {"message": str(error)}


def _points(cells: Cells, columns: Columns, axes: tuple[str, str], target: str) -> dict[str, Any]:
    if len({*axes, target} & set(columns)) < 3:
        raise ValueError(f"Choose three different columns from {listed(columns)}.")
    classes, sides = _classes(cells, target, columns[target])
    points = []
    for i, side in enumerate(sides):
        at = [columns[name][i] for name in axes]
        for name, cell in zip(axes, at, strict=True):
            if cell is not None and as_fraction(cell) is None:
                raise ValueError(
                    f"{cells.origin.where(i, name)} holds {quoted(cell)}; write a number, or choose another column."
                )
        if side is not None and None not in at:
            points.append({"at": at, "side": side})
    data = {"columns": axes, "target": target, "classes": classes, "points": points}
    return {"data": data, "notes": _notes(cells, len(points), "an empty cell")}


def open_rows(upload: Upload) -> dict[str, Any]:
    cells, columns = _read(upload, MAX_ROWS)
    # A column of two other words can only be the class.
    order = sorted(columns, key=lambda name: _mostly(truth_of, columns[name]))
    target = upload.target or _likely_target(columns, order)
    choice = {"names": list(columns), "chosen": {"target": target}}
    try:
        return choice | _rows(cells, columns, target)
    except ValueError as error:
        return choice | {"message": str(error)}


def _rows(cells: Cells, columns: Columns, target: str) -> dict[str, Any]:
    if target not in columns:
        raise ValueError(f"Choose the class from {listed(columns)}.")
    names = [name for name in columns if name != target and _mostly(truth_of, columns[name])]
    if not 1 <= len(names) <= MAX_COLUMNS:
        raise ValueError(
            f"{cells.origin.name} has {counted(len(names), 'yes/no column')} besides the class; "
            f"the table takes 1 to {MAX_COLUMNS}."
        )
    classes, sides = _classes(cells, target, columns[target])
    for name in names:
        for i, cell in enumerate(columns[name]):
            if cell is not None and truth_of(cell) is None:
                raise ValueError(
                    f"{cells.origin.where(i, name)} holds {quoted(cell)}; write yes or no, true or false, or 1 or 0."
                )
    rows = [
        {"cells": [truth_of(columns[name][i]) for name in names], "side": side}
        for i, side in enumerate(sides)
        if side is not None
    ]
    data = {"columns": names, "target": target, "classes": classes, "rows": rows}
    unused = [name for name in columns if name not in (target, *names)]
    notes = [f"Left out what is not yes or no: {listed(unused)}."] if unused else []
    return {"data": data, "notes": _notes(cells, len(rows), "no class") + notes}


def _read(upload: Upload, max_rows: int) -> tuple[Cells, Columns]:
    stream = io.BytesIO(upload.content)
    stream.name = upload.name
    try:
        cells = read_cells(stream, max_rows=max_rows + 1)
    except ValueError as error:
        flags = " The playground has no such flags, so save the file as plain CSV." if " --" in str(error) else ""
        raise ValueError(f"{error}{flags}") from None
    if len(cells.rows) > max_rows:
        raise ValueError(f"{upload.name} has over {max_rows} rows; keep fewer, or use `separatrix fit`.")
    columns = {
        printable(_unguarded(name), MAX_NAME): [cell and _unguarded(cell) for cell in column]
        for name, column in zip(cells.names, zip(*cells.rows, strict=True), strict=True)
    }
    return cells, columns


def _unguarded(cell: str) -> str:
    """Without the apostrophe that `csv_cell` puts before what looks like a formula, such as -1/3."""
    return cell[1:] if cell.startswith("'") and csv_cell(cell[1:]) == csv_cell(cell) else cell


def _mostly(read: Callable[[str], object], column: list[str | None]) -> bool:
    """Whether most cells can be read. If so the others are mistakes, and if not the column is of another kind."""
    filled = [cell for cell in column if cell]
    return 2 * sum(len(cell) <= MAX_DIGITS and read(cell) is not None for cell in filled) > len(filled)


def _likely_target(columns: Columns, order: list[str]) -> str:
    two_valued = [name for name in order if len({gist_of(cell) for cell in columns[name] if cell}) == 2]
    named = [name for name in two_valued if folded(name) in _TARGET_NAMES]
    # In a file headed x, y and colour, y is a coordinate even if it has two values.
    return (named if "x" not in map(folded, columns) and named else two_valued or order)[0]


def _classes(cells: Cells, target: str, column: list[str | None]) -> tuple[list[str], list[int | None]]:
    """The negative and the positive label, and each row's side. Spellings of one label, as Yes and yes, are one."""
    spellings: dict[object, str] = {}
    for cell in filter(None, column):
        spellings.setdefault(gist_of(cell), cell)
    if len(spellings) != 2:
        raise ValueError(
            f"{cells.origin.where(column=target)} holds {listed(spellings.values()) or 'nothing'}; "
            "the playground needs exactly two classes."
        )
    numeric = all(isinstance(gist, int | float) for gist in spellings)
    order = sorted(spellings, key=lambda gist: gist if numeric else (gist == "+", spellings[gist]))  # type: ignore[arg-type,return-value]
    sides = [order.index(gist_of(cell)) if cell else None for cell in column]
    return [printable(spellings[gist], MAX_NAME) for gist in order], sides


def _notes(cells: Cells, kept: int, fault: str) -> list[str]:
    lost = len(cells.rows) - kept
    return [*cells.origin.notes, *([f"Left out {counted(lost, 'row')} with {fault}."] if lost else [])]
