"""Points and yes/no tables as CSV, for a script. The page writes the same text itself, so that it needs no server."""

from collections.abc import Iterable, Sequence

from separatrix.playground.messages import Points, Rows
from separatrix.views.predictions import csv_cell

_WORDS = {True: "yes", False: "no", None: "?"}


def points_to_csv(data: Points) -> dict[str, str]:
    return _csv([*data.columns, data.target], ([*point.at, data.classes[point.side]] for point in data.points))


def rows_to_csv(data: Rows) -> dict[str, str]:
    lines = [[*(_WORDS[cell] for cell in row.cells), data.classes[row.side]] for row in data.rows]
    if data.query is not None:
        lines.append([*("" if cell is None else _WORDS[cell] for cell in data.query), "?"])
    return _csv([*data.columns, data.target], lines)


def _csv(header: Sequence[str], rows: Iterable[Sequence[str]]) -> dict[str, str]:
    return {"csv": "".join(",".join(cell and csv_cell(cell) for cell in row) + "\n" for row in (header, *rows))}
