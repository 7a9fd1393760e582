"""Points and yes/no tables as CSV."""

from collections.abc import Iterable, Sequence

from separatrix.playground.messages import Points, Rows
from separatrix.views.predictions import csv_cell


def points_to_csv(data: Points) -> dict[str, str]:
    return _csv([*data.columns, data.target], ([*point.at, data.classes[point.side]] for point in data.points))


def rows_to_csv(data: Rows) -> dict[str, str]:
    words = {True: "yes", False: "no", None: "?"}
    lines = ([data.classes[row.side], *(words[cell] for cell in row.cells)] for row in data.rows)
    return _csv([data.target, *data.columns], lines)


def _csv(header: Sequence[str], rows: Iterable[Sequence[str]]) -> dict[str, str]:
    return {"csv": "".join(",".join(map(csv_cell, row)) + "\n" for row in (header, *rows))}
