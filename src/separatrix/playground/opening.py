"""Points and yes/no tables from a file."""

from typing import Any

from separatrix._wording import counted, listed, quoted
from separatrix.exact.inputs import MAX_DIGITS
from separatrix.playground.messages import MAX_COLUMNS, MAX_POINTS, MAX_ROWS, Upload
from separatrix.playground.sheet import Sheet, number_of, truth_words
from separatrix.tables.words import truth_of


def open_points(upload: Upload) -> dict[str, Any]:
    """The file's columns, those chosen, and either their points or why they make none."""
    sheet = Sheet.of(upload, MAX_POINTS)
    if len(sheet.columns) < 3:
        raise ValueError(f"{upload.name} has only {listed(sheet.columns)}; points need two coordinates and a class.")
    target = upload.target or sheet.likely_class_of_points()
    guesses = iter(sheet.likely_axes(target, *filter(None, [upload.across, upload.up])))
    across, up = upload.across or next(guesses), upload.up or next(guesses)
    choice = {"names": list(sheet.columns), "chosen": {"across": across, "up": up, "target": target}}
    try:
        return choice | _points(sheet, (across, up), target)
    except ValueError as error:
        return choice | {"message": str(error)}


def _points(sheet: Sheet, axes: tuple[str, str], target: str) -> dict[str, Any]:
    columns = sheet.columns
    if len({*axes, target} & set(columns)) < 3:
        raise ValueError(f"Choose three different columns from {listed(columns)}.")
    classes = sheet.classes(target, columns[target])
    for name in axes:
        for i, cell in enumerate(columns[name]):
            if cell is not None and number_of(cell) is None:
                raise ValueError(
                    f"{sheet.cells.origin.where(i, name)} holds {quoted(cell)}; "
                    f"write a number of up to {MAX_DIGITS} digits, or choose another column."
                )
    rows = list(zip(columns[axes[0]], columns[axes[1]], columns[target], strict=True))
    points = {i: {"at": [x, y], "side": classes.side_of[c]} for i, (x, y, c) in enumerate(rows) if x and y and c}
    notes = [*sheet.notes, *classes.notes, *_left_out(len(rows) - len(points), "an empty cell")]
    data = {"columns": axes, "target": target, "classes": classes.labels, "points": list(points.values())}
    return {"data": data, "notes": notes, "source": sheet.record(axes, target, list(points))}


def open_rows(upload: Upload) -> dict[str, Any]:
    sheet = Sheet.of(upload, MAX_ROWS, may_ask=True)
    target = upload.target or sheet.likely_class_of_rows()
    choice = {"names": list(sheet.columns), "chosen": {"target": target}}
    try:
        if target not in sheet.columns:
            raise ValueError(f"Choose the class from {listed(sheet.columns)}.")
        # The page's own table always ends in its query, whichever column is then chosen as the class.
        return choice | _rows(sheet, target, upload.from_page or sheet.cells.asks_for(sheet.position(target)))
    except ValueError as error:
        return choice | {"message": str(error)}


def _rows(sheet: Sheet, target: str, has_query: bool) -> dict[str, Any]:
    columns, origin = sheet.columns, sheet.cells.origin
    names = [name for name in columns if name != target and sheet.mostly(truth_of, name)]
    if not 1 <= len(names) <= MAX_COLUMNS:
        raise ValueError(
            f"{origin.name} has {counted(len(names), 'yes/no column')} besides the class; "
            f"the table takes 1 to {MAX_COLUMNS}. For columns of other words, use `separatrix solve nb`."
        )
    labels = columns[target][: -1 if has_query else None]
    classes = sheet.classes(target, labels)
    for name in names:
        for i, cell in enumerate(columns[name]):
            if cell is not None and truth_of(cell) is None:
                raise ValueError(
                    f"{origin.where(i, name)} holds {quoted(cell)}; write yes or no, true or false, or 1 or 0."
                )

    def truths(row: int) -> list[bool | None]:
        return [truth_of(columns[name][row]) for name in names]

    rows = {i: {"cells": truths(i), "side": classes.side_of[label]} for i, label in enumerate(labels) if label}
    data: dict[str, Any] = {"columns": names, "target": target, "classes": classes.labels, "rows": list(rows.values())}
    notes = [*sheet.notes, *classes.notes, *_left_out(len(labels) - len(rows), "no class")]
    if unused := [name for name in columns if name not in (target, *names)]:
        notes.append(f"Left out what is not yes or no: {listed(unused)}.")
    source = sheet.record(names, target, list(rows))
    source["words"] = {sheet.position(name): truth_words(columns[name]) for name in names}
    if has_query:
        data["query"], source["query"] = truths(-1), source["rows"].pop()
    return {"data": data, "notes": notes, "source": source}


def _left_out(count: int, fault: str) -> list[str]:
    return [f"Left out {counted(count, 'row')} with {fault}."] if count else []
