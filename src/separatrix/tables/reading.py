"""Turn one column of Arrow cells into a typed column, once its kind is settled."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Array, Floats
from separatrix._wording import quoted
from separatrix.tables import spelling
from separatrix.tables.column import MISSING_CODE, SECONDS_PER_DAY, Column, Kind, objects
from separatrix.tables.names import tidy
from separatrix.tables.spelling import DATE_ORDERS, DECIMALS, Strings, as_numpy
from separatrix.tables.table import Origin
from separatrix.tables.words import GAPS, MISSING, numbers_among, truth_of


def is_among(cells: Strings, words: frozenset[str]) -> Any:
    may_be = pc.less_equal(pc.binary_length(cells), 4 * max(map(len, words), default=0))  # Spares long texts.
    return pc.is_in(pc.utf8_lower(pc.if_else(may_be, cells, None)), pa.array(words, pa.string()))


def distinct_cells(cells: Strings, missing: frozenset[str]) -> tuple[Array, Strings]:
    """Codes, -1 where null, into the distinct cells. Those are trimmed, and null if they spell a missing value."""
    encoded = cells.dictionary_encode()
    distinct = pc.utf8_trim_whitespace(encoded.dictionary)
    codes = as_numpy(encoded.indices.fill_null(MISSING_CODE))
    return codes, pc.if_else(_is_missing(distinct, missing), None, distinct)


def _is_missing(cells: Strings, missing: frozenset[str]) -> Any:
    """A number or date matches by its value. A cell such as 1.000, which has two, waits for its column's reading."""
    found = is_among(cells, missing)
    for parse, styles, marks in (
        (spelling.numbers_only, DECIMALS, numbers_among(missing)),
        (spelling.dates, DATE_ORDERS, _dates_among(missing)),
    ):
        if marks:
            one, other = (parse(cells, style) for style in styles)
            found = pc.or_(found, np.isin(np.fmin(one, other), marks) & (np.fmin(one, other) == np.fmax(one, other)))
    return found


@functools.lru_cache
def _dates_among(words: frozenset[str]) -> tuple[float, ...]:
    if words <= MISSING:
        return ()
    one, other = (spelling.dates(pa.array(words), order) for order in DATE_ORDERS)
    return tuple(np.fmin(one, other)[np.fmin(one, other) == np.fmax(one, other)].tolist())


def without_missing(cells: Any, missing: frozenset[str]) -> Any:
    """Cells that the file has typed itself, made null where the user says that a value stands for a missing one."""
    added = missing - MISSING
    if not added or pa.types.is_boolean(cells.type):
        return cells
    try:
        column = typed_column("", cells, Origin())
    except ValueError:  # It is refused later, unless it is ignored.
        return cells
    if column.is_numeric:
        marks = np.array(_dates_among(added) if column.kind == "date" else numbers_among(added))
        # -999.9 is another number in 32 bits than in 64.
        found = np.isin(column.values, marks.astype(column.values.dtype) if column.values.dtype.kind == "f" else marks)
    else:
        levels = pa.array([str(level).strip() for level in column.levels], pa.string())
        found = np.append(as_numpy(_is_missing(levels, added)), False)[column.values]
    return cells.take(pa.array(np.arange(len(cells)), mask=found))


@dataclass(frozen=True)
class Reading:
    kind: Kind
    detail: str = ""
    decimal: str = "."
    date_order: str = "dmy"
    truths: tuple[Any, Any] = (False, True)
    missing: frozenset[str] = MISSING

    def column(self, name: str, cells: Strings, origin: Origin) -> Column:
        if self.kind == "number" and not self.hides_numbers:
            plain = spelling.plain_numbers(cells, self.decimal)
            if plain is not None and not np.isinf(plain).any():
                return Column(name, "number", plain)
        codes, distinct = distinct_cells(cells, self.missing)
        if self.kind in ("number", "date"):
            return Column(name, self.kind, self._values(name, codes, distinct, origin))
        levels = distinct.to_pylist()
        if self.kind == "boolean":
            return boolean_column(name, codes, levels, self.truths)
        return Column.coded(name, self.kind, codes, (level and tidy(level) for level in levels))

    @property
    def hides_numbers(self) -> bool:
        """Whether a number, such as -999, stands for a missing value."""
        return bool(self.missing_values) or any(word[-1:].isdigit() or "inf" in word for word in self.missing)

    @property
    def missing_values(self) -> tuple[float, ...]:
        return _dates_among(self.missing) if self.kind == "date" else numbers_among(self.missing)

    def _values(self, name: str, codes: Array, distinct: Strings, origin: Origin) -> Floats:
        if self.kind == "date":
            values = spelling.dates(distinct, self.date_order)
        else:
            values = spelling.numbers_only(distinct, self.decimal)
        wrong = ~np.isfinite(values) & as_numpy(distinct.is_valid()) & ~as_numpy(is_among(distinct, GAPS))
        rows = np.flatnonzero(np.append(wrong, False)[codes])
        if len(rows):
            raise not_a(self.kind, distinct[codes[rows[0]]].as_py(), origin.where(int(rows[0]), name))
        values[np.isin(values, self.missing_values)] = np.nan
        return np.asarray(np.append(values, np.nan)[codes])


def row_weights(cells: Strings, origin: Origin) -> Floats:
    """An empty cell is a weight of 1."""
    cells = pc.utf8_trim_whitespace(cells).fill_null("1")
    weights = spelling.numbers_only(cells, "," if b"," in spelling.characters(cells) else ".")
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1].tolist():
        raise ValueError(f"{origin.where(row)} has the weight {quoted(cells[row].as_py())}; give a number from 0 up.")
    return weights


def not_a(kind: Kind, cell: str, place: str, other_way: str = "") -> ValueError:
    what = "finite number" if kind == "number" else kind
    return ValueError(
        f"{place}: {quoted(cell)} is not a {what}. Correct it, or pass --missing {quoted(cell)}{other_way}."
    )


def boolean_column(name: str, codes: Array, levels: Any, truths: tuple[Any, Any] = (False, True)) -> Column:
    """A level that is neither true nor false is an unseen value, which counts as missing."""
    said = (truth_of(level) for level in levels)
    recode = np.array([*(MISSING_CODE if truth is None else truth for truth in said), MISSING_CODE], dtype=np.int32)
    return Column(name, "boolean", recode[codes], objects(truths))


def holds_strings(cells: Any) -> bool:
    return bool(pa.types.is_string(cells.type))


def normalised(cells: Any) -> Any:
    """One plain Arrow array, in which every kind of string is ``string``."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    types = pa.types
    like_string = (types.is_large_string, types.is_string_view, types.is_null)
    return cells.cast(pa.string()) if any(test(cells.type) for test in like_string) else cells


def typed_column(name: str, cells: Any, origin: Origin) -> Column:
    """A column whose Arrow type already says what it holds."""
    types, arrow_type = pa.types, cells.type
    if types.is_dictionary(arrow_type):
        levels = (
            level if isinstance(level, str | int | float | None) else str(level)
            for level in cells.dictionary.to_pylist()
        )
        return Column.coded(name, "category", as_numpy(cells.indices.cast(pa.int32()).fill_null(MISSING_CODE)), levels)
    if types.is_boolean(arrow_type):
        return boolean_column(name, as_numpy(cells.cast(pa.int32()).fill_null(MISSING_CODE)), (False, True))
    if types.is_integer(arrow_type) or types.is_floating(arrow_type):
        return Column(name, "number", as_numpy(cells))
    if types.is_decimal(arrow_type):
        return Column(name, "number", as_numpy(cells.cast(pa.string()).cast(pa.float64())))
    if types.is_time(arrow_type):
        microseconds = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
        return Column(name, "number", as_numpy(microseconds) / 1e6)
    if types.is_temporal(arrow_type) and not types.is_interval(arrow_type):
        return temporal_column(name, as_numpy(cells))
    raise ValueError(
        f"{origin.where(column=name)} holds values of type {arrow_type}, not numbers, vectors, dates or words; "
        "flatten it, or leave it out with --ignore."
    )


def temporal_column(name: str, values: Array) -> Column:
    """Moments as days since 1970; durations as seconds."""
    if values.dtype.kind == "m":
        return Column(name, "number", values / np.timedelta64(1, "s"))
    return Column(name, "date", (values - np.datetime64(0, "D")) / np.timedelta64(SECONDS_PER_DAY, "s"))
