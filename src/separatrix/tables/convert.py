"""Any table in memory as a Table, and any column as another kind."""

import datetime
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa
from scipy import sparse

from separatrix._sparse import require_well_formed
from separatrix._types import Array
from separatrix._wording import quoted
from separatrix.tables.column import MISSING_CODE, Column, Kind, objects
from separatrix.tables.documents import are_records, as_strings, record_columns, zero_if_absent
from separatrix.tables.names import default_names, require_distinct
from separatrix.tables.reading import Reading, boolean_column, holds_strings, normalised, temporal_column, typed_column
from separatrix.tables.spelling import DATE_ORDERS, DECIMALS
from separatrix.tables.survey import FEW_LEVELS, Survey, agreed
from separatrix.tables.table import Origin, Table
from separatrix.tables.vectors import as_lists, common_length, components, lengths_of, spread_names
from separatrix.tables.words import MISSING, meaning_of

if TYPE_CHECKING:
    from separatrix.tables.schema import Schema

UNNAMED = Origin("X", named=False)


def as_table(X: Any, like: "Schema | None" = None) -> Table:
    """A Table, data frame, 2-D array, sparse matrix, mapping of columns, or list of rows, records or texts.

    Numeric arrays are not copied. With ``like``, strings are read as the kinds that a model knows.

    >>> [column.kind for column in as_table([[1.5, "red", True], [None, "blue", False]]).columns]
    ['number', 'category', 'boolean']
    """
    if are_records(X):
        return _of_records(X, like)
    if (like is None or len(like.names) == 1) and (texts := _documents(X, like)) is not None:
        if like is None or like.kinds == ("text",):
            return Table([Reading("text").column(default_names(1)[0], texts, UNNAMED)], UNNAMED)
        return _table(None, [texts], like)
    parts = taken_apart(X)
    return parts if isinstance(parts, Table) else _table(*parts, like)


def _documents(X: Any, like: "Schema | None") -> Any:
    """A plain list of strings is a column of text, unless they spell numbers: those may as well be one row."""
    if not (cells := as_strings(X)):
        return None
    expects_text = like is not None and like.kinds == ("text",)
    has_words = expects_text or any(isinstance(meaning_of(cell), str) for cell in cells)
    return pa.array(cells, pa.string()) if has_words else None


def _of_records(rows: Sequence[Mapping[Any, Any]], like: "Schema | None") -> Table:
    if like is None:
        zeros = zero_if_absent(rows)
    else:
        kinds = dict(zip(like.names, like.kinds, strict=True))
        zeros = {name: bool if kinds[name] == "boolean" else float for name in like.zero_if_absent}
    table = as_table(record_columns(rows, zeros), like)
    table.origin = replace(table.origin, zero_if_absent=frozenset(zeros))
    return table


def taken_apart(X: Any) -> Table | tuple[list[Any] | None, list[Any]]:
    """A Table if there are no kinds to find out, as in a matrix of numbers; else the names, if any, and the columns."""
    if isinstance(X, Table):
        return X
    if sparse.issparse(X):
        require_well_formed(X)
        return Table((), UNNAMED, sparse=sparse.csr_matrix(cast(Any, X)))
    if isinstance(X, str | bytes) or hasattr(X, "__fspath__"):
        raise ValueError(f"X is {quoted(str(X))}, not a table; read a file with read_table first.")
    by_name = _named_cells(X)
    if by_name is not None:
        names = [name for name, _ in by_name]
        named = any(isinstance(name, str) for name in names)
        return names if named else None, [cells for _, cells in by_name]
    array = _two_dimensional(X)
    if array.dtype.kind not in "iuf":
        return None, list(array.T)
    views = zip(default_names(array.shape[1]), array.T, strict=True)
    return Table((Column(name, "number", values) for name, values in views), UNNAMED, dense=array)


def _named_cells(X: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(X, np.ndarray):
        return [(name, X[name]) for name in X.dtype.names] if X.dtype.names else None
    if isinstance(X, list | tuple):
        return None
    if isinstance(X, Mapping):
        if not all(isinstance(cells, Sequence | np.ndarray) and not isinstance(cells, str) for cells in X.values()):
            raise ValueError("X maps names to single values; for one row, pass a list that holds the mapping.")
        return [(name, cells if isinstance(cells, np.ndarray) else objects(cells)) for name, cells in X.items()]
    import narwhals as nw

    if isinstance(X, pa.RecordBatch):
        X = pa.Table.from_batches([X])
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    return [(series.name, _series_cells(series)) for series in frame.iter_columns()]


def _series_cells(series: Any) -> Any:
    import narwhals as nw

    native_type = getattr(series.to_native(), "dtype", None)
    if isinstance(native_type, np.dtype):
        return np.asarray(series.to_native())
    if series.dtype in (nw.Object, nw.Unknown):
        return objects(series.to_list())
    return normalised(series.to_arrow())


def _two_dimensional(X: Any) -> Array:
    if isinstance(X, list | tuple):
        widths = [len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in X]
        for row, width in enumerate(widths):
            if width != widths[0]:
                raise ValueError(f"X, row {row + 1} has {width or 1} cells, but the first row has {widths[0] or 1}.")
        array = np.array(X, dtype=object)  # Left to itself, NumPy would make strings of a mixed row.
    elif np.ma.isMaskedArray(X):
        array = np.where(np.ma.getmaskarray(X), np.nan if X.dtype.kind in "iuf" else None, X.data)  # type: ignore[arg-type]
    else:
        array = np.asarray(X)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported; give the real and imaginary parts as two columns.")
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D array or a table, got {array.ndim}D data of shape {array.shape}. Reshape your data: "
            "[[a], [b]] is one column, and [[a, b]] is one row."
        )
    return array


def laid_out(
    given_names: list[Any] | None, cells: list[Any], like: "Schema | None" = None
) -> tuple[tuple[str, ...], list[Any], Origin]:
    """The names and cells of the columns, with each vector spread over its components."""
    names = default_names(len(cells)) if given_names is None else tuple(map(str, given_names))
    if len({len(column) for column in cells}) > 1:
        raise ValueError(f"The columns of X differ in length: {sorted({len(column) for column in cells})}.")
    spread, vectors = list[Any](), dict[str, int]()
    for name, column in zip(names, cells, strict=True):
        lists = as_lists(column) if like is None or like.may_need_vector(name) else None
        is_spelt = like is None and lists is not None and _holds_any_string(column)
        if length := common_length(lengths_of(lists), name, UNNAMED, is_spelt=is_spelt):
            vectors[name] = length
        spread.extend(components(lists, length) if length else [column])
    names = spread_names(names, vectors)
    require_distinct(names, "X")
    return names, spread, replace(UNNAMED, named=given_names is not None, vectors=vectors)


def _holds_any_string(cells: Any) -> bool:
    if isinstance(cells, np.ndarray):
        return any(isinstance(cell, str) and "[" in cell for cell in cells)
    return holds_strings(cells)


def _table(given_names: list[Any] | None, cells: list[Any], like: "Schema | None") -> Table:
    names, cells, origin = laid_out(given_names, cells, like)
    kinds = {} if like is None else like.kinds_at(names, origin.named)
    order, surveys = None if like is None else like.date_order, list[Survey]()

    def column(position: int) -> Column:
        try:
            return _column(names[position], cells[position], origin, kinds.get(position), order, surveys)
        except (ValueError, TypeError):
            if like is None or position in kinds or position == like.target_at(names, origin.named):
                raise
            return Column(names[position], "number", np.full(len(cells[position]), np.nan))  # The model ignores it.

    columns = [column(position) for position in range(len(names))]
    # A model remembers the order that its dates prove, since a few later rows may not.
    return Table(columns, replace(origin, date_order=agreed(surveys, DATE_ORDERS)) if surveys else origin)


def _column(
    name: str, cells: Any, origin: Origin, kind: Kind | None, date_order: str | None, surveys: list[Survey]
) -> Column:
    """A column of strings adds its survey to ``surveys``."""
    cells = typed_or_strings(name, cells, origin)
    if isinstance(cells, Column):
        return cells
    survey = surveyed(name, cells, origin)
    surveys.append(survey)
    return survey.reading(kind or kind_in_memory(survey), ".", date_order).column(name, cells, origin)


def typed_or_strings(name: str, cells: Any, origin: Origin) -> Any:
    """A Column if the cells' type says what they hold, else Arrow strings."""
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "iuf":
            return Column(name, "number", cells)
        if cells.dtype.kind in "mM":
            return temporal_column(name, cells)
        cells = _arrow(cells, origin.where(column=name))
    return cells if holds_strings(cells) else typed_column(name, cells, origin)


def surveyed(name: str, strings: Any, origin: Origin) -> Survey:
    survey = Survey(name, origin, MISSING)
    survey.add(strings)
    if survey.fitting(DECIMALS):
        survey.count_few_levels(strings)
    return survey


def kind_in_memory(survey: Survey) -> Kind:
    """In memory, a few whole numbers kept as strings are meant as categories."""
    kind = survey.kind(strict=False)
    few_codes = survey.present and not survey.has_fractions and len(survey.levels) <= FEW_LEVELS
    return "category" if kind == "number" and few_codes else kind


def _arrow(cells: Array, place: str) -> Any:
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {place}; give the real and imaginary parts as two columns.")
    if cells.dtype.kind in "SUT":
        cells = np.char.decode(cells) if cells.dtype.kind == "S" else cells
        return normalised(pa.array(cells.astype(object), pa.string()))
    try:
        array = normalised(pa.array(cells, from_pandas=True))
        if not pa.types.is_binary(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    scalars = [_scalar(cell, place) for cell in cells]
    if any(isinstance(cell, str) for cell in scalars):
        return pa.array([None if cell is None else str(cell) for cell in scalars], pa.string())
    return pa.array([None if cell is None else float(cell) for cell in scalars], pa.float64())


def _scalar(cell: Any, place: str) -> Any:
    if isinstance(cell, str | None):
        return cell
    if isinstance(cell, numbers.Real | Decimal | np.bool_):
        return None if cell != cell else cell
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, datetime.date | datetime.time) or str(cell).lower() in MISSING:
        return str(cell)
    raise TypeError(f"{place} holds a {type(cell).__name__}; each argument must be a string or a number.")


def as_kind(column: Column, kind: Kind, origin: Origin, date_order: str | None = None) -> Column:
    """The column as the kind that a model knows it by."""
    if column.kind == kind:
        return column
    name = column.name
    if column.missing.all():
        if kind in ("number", "date"):
            return Column(name, kind, np.full(len(column), np.nan))
        column = Column(name, "category", np.full(len(column), MISSING_CODE, dtype=np.int32))
    if kind == "number" and column.kind == "boolean":
        return Column(name, kind, column.numbers)
    coded = column.as_category()
    if kind == "category":
        return coded
    if kind == "boolean":
        return boolean_column(name, coded.values, coded.levels)
    spelt = [str(level) for level in coded.levels]
    if kind == "text":
        return Column.coded(name, kind, coded.values, spelt)
    cells = pa.array(spelt, pa.string()).take(pa.array(coded.values, mask=coded.missing))
    return _column(name, cells, origin, kind, date_order, [])
