"""A table of typed columns."""

import bisect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from separatrix._types import Array, Floats, Matrix
from separatrix._wording import quoted
from separatrix.tables.column import Column, Kind
from separatrix.tables.names import Key, component_names, position_of

SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARACTERS = 5, 10, 24


@dataclass(frozen=True)
class Origin:
    """Where a table came from, and how it was read."""

    name: str = "the table"
    format: str | None = None
    named: bool = True  # Without a header, columns are called x1, x2, ... and matched by position.
    layout: tuple[str, ...] = ()  # Every column of the source, those since dropped included.
    target: str | None = None
    notes: tuple[str, ...] = ()
    readings: Mapping[str, str] = field(default_factory=dict)  # By column, such as "number, decimal comma".
    stated: frozenset[str] = frozenset()  # The columns whose kind the user gave.
    zero_if_absent: frozenset[str] = frozenset()  # The keys that records leave out to say False or 0.
    first_row: int = 0  # How many rows came before this batch.
    date_order: str | None = None
    base: int | None = None  # The LIBSVM index of the first sparse feature.
    files: tuple[tuple[int, str], ...] = ()  # Of a table made of several: each one's first row and name.
    vectors: Mapping[str, int] = field(default_factory=dict)  # The length of each, whose columns are name[0], ...
    skipped: tuple[int, ...] = ()  # The source's rows that were left out as bad, in order.

    def where(self, row: int | None = None, column: str | None = None) -> str:
        """The place of a cell, for a message. ``row`` counts from 0 within the batch, and is shown from 1."""
        place = self.name
        if row is not None:
            row += self.first_row
            for gone in self.skipped:
                row += gone <= row
            start, name = self.files[bisect.bisect(self.files, (row + 1,)) - 1] if self.files else (0, self.name)
            place = f"{name}, row {row - start + 1}"
        return place + ("" if column is None else f", column {quoted(column)}")


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Kind
    detail: str
    missing: int


class Table:
    """Rows of typed columns, as ``read_table`` returns them.

    - ``len(table)``, ``shape``, ``names``: its size, and the names of its columns.
    - ``table["name"]`` is a column as a NumPy array, and ``table[["a", "b"]]`` selects columns.
    - A slice, mask or array of indices selects rows, so scikit-learn's cross-validation works.
    - ``np.asarray(table)``: the matrix of a table that has no category or text.
    - ``sparse``: the CSR features of LIBSVM data, whose one column is ``"label"``.
    - ``weights``: each row's weight, or None if the file gives none.
    - ``origin.notes``: what the reader assumed or skipped.

    >>> import io
    >>> from separatrix import read_table
    >>> table = read_table(io.StringIO("fruit,kg\\nplum,2\\npear,5\\n"))
    >>> table.shape, table[table["kg"] > 3]["fruit"].tolist()
    ((2, 2), ['pear'])
    """

    def __init__(
        self,
        columns: Iterable[Column],
        origin: Origin | None = None,
        *,
        sparse: Matrix | None = None,
        dense: Array | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.columns = tuple(columns)
        self.names = tuple(column.name for column in self.columns)
        origin = origin or Origin()
        self.origin = origin if origin.layout else replace(origin, layout=self.names)
        self.sparse, self.weights = sparse, weights
        self.cells: list[Any] = []  # Of a batch read verbatim: each of the file's columns as typed, in Arrow.
        self._dense = dense

    @property
    def base_array(self) -> Array | None:
        """The array of which the columns are views, if there is one."""
        return self._dense

    def __len__(self) -> int:
        if self.sparse is not None:
            return int(self.sparse.shape[0])
        return len(self.columns[0]) if self.columns else 0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns) + (0 if self.sparse is None else self.sparse.shape[1])

    def position(self, key: Key) -> int:
        return position_of(key, self.names, self.origin.name, named=self.origin.named)

    def column(self, key: Key) -> Column:
        return self.columns[self.position(key)]

    def where(self, row: int | None = None, column: str | None = None) -> str:
        return self.origin.where(row, column)

    def drop(self, *keys: Key | list[Key]) -> "Table":
        """The table without these columns."""
        dropped = {at for group in keys for at in self._positions(group if isinstance(group, list) else [group])}
        kept = (column for position, column in enumerate(self.columns) if position not in dropped)
        return Table(kept, self.origin, sparse=self.sparse, weights=self.weights)

    def _positions(self, keys: Iterable[Key]) -> list[int]:
        """The name of a vector stands for all its components."""
        lengths: Mapping[Any, int] = self.origin.vectors
        spread = (component_names(str(key), lengths[key]) if key in lengths else [key] for key in keys)
        return [self.position(key) for group in spread for key in group]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return np.asarray(self[[key]]) if key in self.origin.vectors else self.column(key).to_numpy()
        if isinstance(key, list) and key and all(isinstance(name, str) for name in key):
            return Table((self.columns[at] for at in self._positions(key)), self.origin, weights=self.weights)
        if isinstance(key, tuple):  # scikit-learn asks for table[rows, ...].
            if len(key) != 2 or not (key[1] is Ellipsis or (isinstance(key[1], slice) and key[1] == slice(None))):
                raise ValueError("Select rows and columns in two steps, as in table[rows][['a', 'b']].")
            key = key[0]
        rows = key if isinstance(key, slice) else np.atleast_1d(key if np.size(key) else np.empty(0, dtype=int))
        if self._dense is not None:
            dense = self._dense[rows]
            views = (replace(column, values=values) for column, values in zip(self.columns, dense.T, strict=True))
            return Table(views, self.origin, dense=dense)
        sparse = None if self.sparse is None else self.sparse[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Table((column.take(rows) for column in self.columns), self.origin, sparse=sparse, weights=weights)

    def to_matrix(self) -> Matrix:
        """The numbers of a table that has no categories or text: a CSR matrix for sparse data, else a 2-D array."""
        if self._dense is not None:
            return self._dense
        if self.sparse is not None:
            if self.columns:
                raise ValueError(f"{self.where()} still holds its labels; use table.drop({self.names[0]!r}).")
            return self.sparse
        matrix = np.empty((len(self.columns), len(self)))
        for position, column in enumerate(self.columns):
            matrix[position] = column.numbers
        return matrix.T

    def to_pandas(self) -> Any:
        """The columns as a data frame, with categories as ``category`` and truth values as ``boolean``.

        LIBSVM features are named by their index, and stay sparse.
        """
        try:
            import pandas as pd
        except ImportError as error:
            raise ImportError("to_pandas needs pandas; install it with: pip install pandas") from error

        def typed(column: Column) -> Any:
            if column.kind == "category":
                return pd.Categorical.from_codes(column.values, column.levels.tolist())
            if column.kind == "boolean":
                return pd.arrays.BooleanArray(column.values == 1, column.missing)
            return column.to_numpy()

        frame = pd.DataFrame({column.name: typed(column) for column in self.columns}, index=range(len(self)))
        if self.sparse is None:
            return frame
        indices = np.arange(self.sparse.shape[1]) + (self.origin.base or 0)
        # pandas 3 takes the absent cells for NaN.
        return pd.concat([frame, pd.DataFrame.sparse.from_spmatrix(self.sparse, columns=indices).fillna(0)], axis=1)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        matrix = self.to_matrix()
        return np.array(matrix if self.sparse is None else matrix.toarray(), dtype=dtype, copy=copy or None)

    def summary(self) -> tuple[ColumnSummary, ...]:
        """How each column was read: its ``name``, ``kind``, ``detail``, and count of ``missing`` cells."""
        return tuple(
            ColumnSummary(c.name, c.kind, self.origin.readings.get(c.name, c.kind), int(c.missing.sum()))
            for c in self.columns
        )

    def __repr__(self) -> str:
        title = f"Table of {len(self):,} rows and {len(self.columns):,} columns"
        if self.sparse is not None:
            title += f", with {self.sparse.shape[1]:,} sparse features"
        shown = [_shown(column.take(slice(SHOWN_ROWS))) for column in self.columns[:SHOWN_COLUMNS]]
        more = "  …" if len(self.columns) > SHOWN_COLUMNS else ""
        lines = [("  ".join(cells) + more).rstrip() for cells in zip(*shown, strict=True)]
        return "\n".join([title, *lines, *(["…"] if len(self) > SHOWN_ROWS else [])])


def _shown(column: Column) -> list[str]:
    cells = ["" if gap else str(cell) for cell, gap in zip(column.to_numpy(), column.missing, strict=True)]
    texts = [quoted(text, SHOWN_CHARACTERS)[1:-1] for text in (column.name, column.kind, *cells)]
    width = max(map(len, texts))
    return [text.ljust(width) for text in texts]
