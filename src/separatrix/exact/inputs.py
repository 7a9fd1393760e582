"""Takes tables, numbers and labels as they were written: 0.1 is 1/10."""

import re
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from separatrix._sparse import require_well_formed
from separatrix._wording import listed, quoted
from separatrix.kernels.base import column_names
from separatrix.kernels.geometry import is_sparse
from separatrix.tables.names import default_names, position_of
from separatrix.tables.table import Table

MAX_DIGITS = 60

Label = Any
_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<power>[+-]?[0-9]+))?|[0-9]+/0*[1-9][0-9]*)")


class Grid(NamedTuple):
    """Rows of cells, all equally long. Columns without names are called x1, x2, ..."""

    names: tuple[str, ...]
    rows: list[list[Any]]
    named: bool

    def position(self, key: str | int) -> int:
        return position_of(key, self.names, "The table")

    def column(self, name: str) -> list[Any]:
        j = self.names.index(name)
        return [row[j] for row in self.rows]


def read_grid(X: Any, *, max_rows: int, max_columns: int) -> Grid:
    """Any table: a list of rows or of dicts, a dict of columns, an array, a data frame or a ``Table``."""
    if not hasattr(X, "shape") and (isinstance(X, str) or not hasattr(X, "__len__")):
        raise ValueError(f"X must be a table, such as [[0, 1], [1, 1]], not {quoted(X)}.")
    if not isinstance(X, Mapping | Grid):
        # Measured first, so that a large table is refused before it is copied.
        shape = getattr(X, "shape", None) or (len(X),)
        require_small(shape[0], max_rows, "rows")
        require_small(shape[-1] if len(shape) > 1 else 1, max_columns, "columns")
    names, rows = _names_and_rows(X)
    if not rows:
        raise ValueError("The table has no rows.")
    if not all(isinstance(row, Sequence | np.ndarray) and not isinstance(row, str) for row in rows):
        raise ValueError("X needs one row per example; write a single column as [[1], [2], [3]].")
    require_small(len(rows), max_rows, "rows")
    width = len(rows[0] if names is None else names)
    require_small(width, max_columns, "columns")
    if width == 0:
        raise ValueError("The table has no columns besides the labels.")
    for i, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"Row {i + 1} (counting from 1) has {len(row)} cells where {width} are expected.")
    if names and len(set(names)) < width:
        raise ValueError(f"The columns {listed(names)} repeat a name; give each its own.")
    return Grid(tuple(names or default_names(width)), [list(row) for row in rows], names is not None)


def _names_and_rows(X: Any) -> tuple[Sequence[str] | None, list[Any]]:
    if isinstance(X, Grid):
        return X.names if X.named else None, X.rows
    if isinstance(X, Table) and X.sparse is None:
        return X.names if X.origin.named else None, list(zip(*(c.to_numpy() for c in X.columns), strict=True))
    if isinstance(X, Table) or is_sparse(X):
        require_well_formed(X)
        return None, list(np.asarray(X) if isinstance(X, Table) else X.toarray())
    if isinstance(X, Mapping):
        if len({len(column) for column in X.values()}) > 1:
            raise ValueError(f"The columns {listed(X)} differ in length.")
        return list(map(str, X)), list(zip(*X.values(), strict=True))
    if hasattr(X, "columns"):
        import narwhals

        return column_names(X), narwhals.from_native(X, eager_only=True).rows()
    rows = list(np.asarray(X) if isinstance(X, np.ndarray) else X)
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return list(map(str, keys)), [[row.get(key) for key in keys] for row in rows]
    return None, rows


def read_queries(query: Any, names: Sequence[str], limit: int) -> list[dict[str, Any]]:
    """The cells of each row of a query, by column. It is a row, a mapping by column, or up to ``limit`` of them."""
    rows = [query]
    is_nested = isinstance(query, list | tuple | np.ndarray) and len(query) and all(map(_is_row, query))
    if is_nested or hasattr(query, "columns"):
        if len(query) > limit:
            raise ValueError(f"The query has {len(query):,} rows; ask about {limit if limit > 1 else 'one'} at a time.")
        asked = read_grid(query, max_rows=limit, max_columns=max(len(names), 1_000))
        rows = [dict(zip(asked.names, row, strict=True)) if asked.named else row for row in asked.rows]
    return [_by_column(row, names) for row in rows]


def _is_row(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _by_column(row: Any, names: Sequence[str]) -> dict[str, Any]:
    if hasattr(row, "items"):
        cells = {names[position_of(key, names, "The table")]: value for key, value in row.items()}
        if len(cells) < len(row):
            raise ValueError(f"The query names a column twice, among {listed(row.keys())}; give each one value.")
        return cells
    if not _is_row(row) or len(row) != len(names):
        raise ValueError(f"The query needs one value for each of {listed(names)}, or a mapping by column.")
    return dict(zip(names, row, strict=True))


def require_small(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(
            f"A worked solution takes at most {limit:,} {what}, and this problem has {size:,}. "
            "For larger ones use `separatrix fit`, or the fit method of SVC or NaiveBayes."
        )


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_fraction(value: object) -> Fraction | None:
    """The number that a cell spells, or None if it spells none.

    >>> as_fraction(0.1), as_fraction("-3/4"), as_fraction("cat")
    (Fraction(1, 10), Fraction(-3, 4), None)
    """
    if isinstance(value, Fraction):
        return value
    if isinstance(value, int | np.integer | np.bool_):
        return Fraction(int(value))
    text = str(value).strip().replace("−", "-")
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    if len(text) > MAX_DIGITS or abs(int(match["power"] or 0)) > MAX_DIGITS:
        raise ValueError(f"{quoted(text)} has over {MAX_DIGITS} digits; round or rescale it, or use `separatrix fit`.")
    return Fraction(text)


def number_in(value: object, row: int, column: str) -> Fraction:
    number = as_fraction(value)
    if number is None:
        found = "is empty" if is_missing(value) else f"holds {quoted(value)}"
        raise ValueError(
            f"Row {row + 1} (counting from 1), column {quoted(column)} {found}; "
            "write a number such as 2, 0.5 or 1/3, or leave the column out."
        )
    return number


def plain(value: Any) -> Any:
    """A cell as an ordinary Python value, with whole numbers as int."""
    if isinstance(value, np.floating):
        return float(str(value))  # Widening a float32 directly would add digits that nobody wrote.
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


def read_labels(y: Any, rows: int) -> tuple[Label, ...]:
    y = y.to_pylist() if hasattr(y, "to_pylist") else y
    if isinstance(y, str) or not hasattr(y, "__len__") or len(y) != rows or len(getattr(y, "shape", "1")) != 1:
        raise ValueError(f"y must be a flat list with one label for each of the {rows} rows.")
    labels = tuple(map(plain, y))
    for i, label in enumerate(labels):
        if not isinstance(label, Hashable) or is_missing(label):
            raise ValueError(f"Row {i + 1} (counting from 1) has no label; give it one or remove the row.")
    return labels


def sorted_classes(labels: Sequence[Label]) -> tuple[Label, ...]:
    try:
        return tuple(sorted(set(labels)))
    except TypeError:
        raise ValueError(f"The labels {listed(dict.fromkeys(labels))} mix text and numbers; use one kind.") from None
