"""Numbers and dates as people write them, parsed a whole Arrow array at a time. What does not parse is NaN."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Array, Floats
from separatrix.tables.column import SECONDS_PER_DAY

Strings: TypeAlias = Any  # An Arrow array.

DECIMALS, DATE_ORDERS = (".", ","), ("dmy", "mdy")

_CURRENCY = r"(?:US|R)?\p{Sc}"
_UNIT = rf" ?{_CURRENCY}| ?%| ?°[CF]?| \p{{L}}[\p{{L}}/23]{{0,7}}"
_NUMBER = (
    rf"^(?P<sign>[-+(]?) ?(?P<currency>(?:{_CURRENCY})?) ?(?P<inner>[-(]?)"
    rf"(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?(?:[eE][-+]?\d+)?)(?P<unit>(?:{_UNIT})?)(?P<end>[-)]?)$"
)
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|GMT|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})(?:UARY|RUARY|CH|IL|E|Y|UST|T|TEMBER|OBER|EMBER)?\.?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_ANY_ORDER = (
    rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_DAY}(?:ST|ND|RD|TH|\.)?[- ]{_MONTH_NAME},?[- ]{_YEAR}",
    rf"{_MONTH_NAME} {_DAY}(?:ST|ND|RD|TH)?,? {_YEAR}",
)
# A two-digit year after dots needs a two-digit day and month, or version numbers would be dates.
_BY_ORDER = {
    "dmy": (
        rf"{_DAY}[-/]{_MONTH}[-/]{_YEAR}",
        rf"{_DAY}\. ?{_MONTH}\. ?(?P<year>\d{{4}})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    ),
    "mdy": (rf"{_MONTH}[-/]{_DAY}[-/]{_YEAR}",),
}
_TRIAL_CELLS = 64
_FIRST_TWO_DIGIT_YEAR = 1969  # As in POSIX.


def as_numpy(array: Any) -> Array:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def characters(cells: Strings) -> bytes:
    """All the cells' bytes, run together."""
    _, offsets, data = cells.buffers()
    if data is None or not len(cells):
        return b""
    ends = np.frombuffer(offsets, np.int32, count=cells.offset + len(cells) + 1)
    return bytes(data[int(ends[cells.offset]) : int(ends[-1])])


def plain_numbers(cells: Strings, decimal: str = ".") -> Floats | None:
    """The cells if all are null or bare numbers, with no grouping or unit. This is the fast path."""

    def cast(some: Strings) -> Floats | None:
        text = characters(some)
        if decimal == "," and b"." in text:
            return None
        some = pc.ascii_trim_whitespace(some) if b" " in text else some
        some = pc.replace_substring(some, ",", ".") if decimal == "," else some
        try:
            return as_numpy(pc.cast(some, pa.float64()))
        except pa.ArrowInvalid:
            return None

    # A cast that fails still visits every cell, slowly, so try a few first.
    return None if len(cells) > _TRIAL_CELLS and cast(cells[:_TRIAL_CELLS]) is None else cast(cells)


def numbers(cells: Strings, decimal: str) -> tuple[Floats, set[str]]:
    """Numbers with this decimal mark, and the units or currencies written beside them.

    >>> numbers(pa.array(["1.234,5", "(2,5)", "50 %", "1.5"]), ",")[0].tolist()
    [1234.5, -2.5, 0.5, nan]
    """
    values = np.full(len(cells), np.nan)
    text = cells
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        is_short = pc.less(pc.binary_length(cells), 200)  # Normalising whole documents would take seconds.
        text = pc.replace_substring_regex(pc.utf8_normalize(pc.if_else(is_short, cells, ""), "NFKC"), "^[−–]", "-")
        text = pc.if_else(is_short, pc.replace_substring(text, "’", "'"), cells)
    infinite = as_numpy(pc.match_substring_regex(text, r"^(?i:[-+]?(?:inf|infinity|∞))$").fill_null(False))
    values[infinite] = np.inf
    # Matching is far cheaper than extracting, and cheaper to compile without Unicode classes.
    possible = as_numpy(
        pc.match_substring_regex(text, r"^\D{0,7}\d[\d.,' ]*(?:[eE][-+]?\d+)?(?:\D[\D23]{0,9})?$").fill_null(False)
    )
    if not possible.any():
        return values, set()
    parts = pc.extract_regex(text.filter(possible), _NUMBER)
    point, group = (r"\.", "[,' ]") if decimal == "." else (",", "[.' ]")
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+" + (r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else "")
    valid = rf"^(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?$"
    fits = pc.match_substring_regex(pc.struct_field(parts, "digits"), valid).fill_null(False)
    parts = parts.filter(fits)
    digits = pc.replace_substring(pc.replace_substring_regex(parts.field("digits"), group, ""), decimal, ".")
    signs = pc.binary_join_element_wise(*(parts.field(name) for name in ("sign", "inner", "end")), "")
    sign = np.array([1, 1, -1, -1, np.nan])[as_numpy(pc.index_in(signs, pa.array(["", "+", "-", "()"])).fill_null(4))]
    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(parts.field("currency"), parts.field("unit"), ""))
    scale = np.where(as_numpy(pc.equal(units, "%")), 100, 1)
    values[np.flatnonzero(possible)[as_numpy(fits)]] = sign * as_numpy(pc.cast(digits, pa.float64())) / scale
    return values, set(pc.unique(units).to_pylist()) - {""}


def numbers_only(cells: Strings, decimal: str) -> Floats:
    return numbers(cells, decimal)[0]


def dates(cells: Strings, order: str) -> Floats:
    """Days since 1970, in UTC where a zone is given. ``order`` settles dates such as 01/02/2024.

    >>> dates(pa.array(["1970-01-02 12:00", "3 Jan 1970", "01/02/1970", "30/02/1970"]), "dmy").tolist()
    [1.5, 2.0, 31.0, nan]
    """
    values = np.full(len(cells), np.nan)
    possible = pc.match_substring_regex(cells, r"^(?:\d{1,4}[-/. a-zA-Z]|[a-zA-Z.]{3,10} \d).{3,40}$").fill_null(False)
    waiting = np.flatnonzero(as_numpy(possible))
    for pattern in (*_ANY_ORDER, *_BY_ORDER[order]):
        if not len(waiting):
            break
        parts = pc.extract_regex(pc.ascii_upper(cells.take(waiting)), "^" + pattern + _TIME)
        fits = as_numpy(parts.is_valid())
        if fits.any():
            values[waiting[fits]] = _days(parts.drop_null())
        waiting = waiting[~fits]
    return values


def _days(parts: Any) -> Floats:
    def field(name: str) -> Floats:
        cells = parts.field(name)
        if name == "month" and cells[0].as_py() in _MONTHS:
            return as_numpy(pc.index_in(cells, pa.array(_MONTHS))) + 1.0
        return as_numpy(pc.cast(pc.if_else(pc.equal(cells, ""), "0", cells), pa.float64()))

    year, month, day, hour, minute, zone = map(field, ("year", "month", "day", "hour", "minute", "zone"))
    short = as_numpy(pc.binary_length(parts.field("year"))) == 2
    year = np.where(short, (year - _FIRST_TWO_DIGIT_YEAR) % 100 + _FIRST_TWO_DIGIT_YEAR, year)
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    first, following = np.array([months, months + 1]).astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first) & (hour <= 24) & (minute < 60)
    half = as_numpy(parts.field("half"))
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "PM"))
    seconds = 3600 * (hour - zone) + 60 * (minute - np.copysign(field("zone_minute"), zone)) + field("second")
    return np.where(real, first + day - 1 + seconds / SECONDS_PER_DAY, np.nan)
