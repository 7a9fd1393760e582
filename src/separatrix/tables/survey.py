"""Decide what a column of strings holds, from evidence that adds up over batches in bounded memory."""

import copy
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc

from separatrix._types import Array
from separatrix._wording import counted, quoted
from separatrix.tables import spelling
from separatrix.tables.column import Kind
from separatrix.tables.names import tidy
from separatrix.tables.prose import are_phrases, word_counts
from separatrix.tables.reading import Reading, distinct_cells, is_among, not_a
from separatrix.tables.spelling import DATE_ORDERS, DECIMALS, Strings, as_numpy
from separatrix.tables.table import Origin
from separatrix.tables.vectors import NO_VECTOR, Lengths, as_lists, lengths_of
from separatrix.tables.words import GAPS, TRUTH, TRUTH_PAIRS

MAX_COUNTED_LEVELS = 1000
FEW_LEVELS = 10  # Numbers mixed with words are categories if there are this few, as in 1, 2, 3+.
STRAY_SHARE = 0.05  # Up to this share of words among numbers or dates are mistakes, not categories.
MIN_TEXT_WORDS = 2  # Text averages more words a cell than this; a person's name does not.
MIN_PHRASE_WORDS = 1.5
MOST_PHRASE_REPEATS = 25  # Rows for each distinct cell. With more, a model can learn every cell as a category.
_CODE = r"^0\d+$|^\d{16,}$"  # Leading zeros, or more digits than a float holds.
_NOT_THOUSANDS = r"^[-+]?0*[.,]|[.,]\d{0,2}$|[.,]\d{4}|\d{4}[.,]|[.,].*[eE]"
_MIXABLE_TRUTHS = {"yes", "no", "y", "n", "true", "false"}


@dataclass
class Misses:
    """The cells that one way of reading cannot parse."""

    count: int = 0
    row: int = 0
    cell: str = ""


class Survey:
    def __init__(self, name: str, origin: Origin, missing: frozenset[str]) -> None:
        self.name, self.origin = name, origin
        self.base = Reading("number", missing=missing)
        self.rows = self.absent = self.gaps = self.words = 0
        self.levels: dict[str, None] = {}  # In order of appearance.
        self.units: set[str] = set()
        self.misses = {style: Misses() for style in (*DECIMALS, *DATE_ORDERS)}
        self.twofold: dict[Kind, tuple[int, str]] = {}  # The first cell that parses in two ways, to different values.
        self.masked: Counter[str] = Counter()  # By style, the cells that only it reads as a missing value.
        self.lengths: Lengths = {}
        self.infinite: tuple[int, str] | None = None
        self.has_codes = self.has_fractions = False

    @property
    def present(self) -> int:
        return self.rows - self.absent - self.gaps

    def add(self, cells: Strings) -> None:
        if not self._add_plain_numbers(cells):
            self._add_any(cells)
        self.rows += len(cells)

    def merge(self, later: Self) -> Self:
        """The survey of these cells followed by those of ``later``."""
        whole: Self = copy.copy(self)
        whole.levels = self.levels | (later.levels if len(self.levels) <= MAX_COUNTED_LEVELS else {})
        whole.units, whole.masked = self.units | later.units, self.masked + later.masked
        whole.misses = {style: replace(miss) for style, miss in self.misses.items()}
        for style, miss in later.misses.items():
            whole._miss(style, miss.count, miss.row, miss.cell)
        for tally in ("rows", "absent", "gaps", "words"):
            setattr(whole, tally, getattr(self, tally) + getattr(later, tally))
        whole.twofold = {kind: (self.rows + row, cell) for kind, (row, cell) in later.twofold.items()} | self.twofold
        whole.lengths = {length: self.rows + row for length, row in later.lengths.items()} | self.lengths
        whole.infinite = self.infinite or (later.infinite and (self.rows + later.infinite[0], later.infinite[1]))
        whole.has_codes, whole.has_fractions = (
            self.has_codes | later.has_codes,
            self.has_fractions | later.has_fractions,
        )
        return whole

    def measure_vectors(self, cells: Any, first_row: int) -> None:
        """Unlike ``add``, this also takes cells that are not strings."""
        if NO_VECTOR not in self.lengths:
            lengths = lengths_of(as_lists(cells, self.base.missing))
            self.lengths = {length: first_row + row for length, row in lengths.items()} | self.lengths

    def count_few_levels(self, cells: Strings) -> None:
        """``add`` looks for the levels of numbers only among the first cells, and sorted ones may start with few."""
        if len(self.levels) <= FEW_LEVELS and len(cells) > MAX_COUNTED_LEVELS:
            self._count_levels(distinct_cells(cells, self.base.missing)[1].drop_null())

    def _add_plain_numbers(self, cells: Strings) -> bool:
        text = spelling.characters(cells)
        mark, other = (",", ".") if b"," in text else (".", ",")
        values = None if self.base.hides_numbers else spelling.plain_numbers(cells, mark)
        if values is None or np.isinf(values).any():
            return False
        cells = pc.ascii_trim_whitespace(cells) if b" " in text else cells
        absent = np.isnan(values)
        present = len(cells) - int(np.count_nonzero(absent))
        dotted = mark.encode() in text
        if dotted and not self.misses[other].count:
            # Only three digits after every mark could be thousands; the general path weighs that.
            row = pc.index(pc.match_substring_regex(cells, _NOT_THOUSANDS), True).as_py()
            if row < 0:
                return False
            self._miss(other, present, row, cells[row].as_py())
        elif dotted:
            self.misses[other].count += present
        for order in DATE_ORDERS if present else ():
            row = int(np.argmin(absent))
            self._miss(order, present, row, cells[row].as_py())
        if not dotted and not self.has_codes:
            suspects = (as_numpy(pc.binary_length(cells).fill_null(0)) > 1) & as_numpy(
                pc.starts_with(cells, "0").fill_null(False)
            )
            self.has_codes = _has_codes(cells.filter(suspects | (values >= 1e15)))
        self.has_fractions = self.has_fractions or (dotted and bool(np.any(values > np.floor(values))))
        if len(self.levels) <= FEW_LEVELS:
            self._count_levels(cells[:MAX_COUNTED_LEVELS].filter(~absent[:MAX_COUNTED_LEVELS]).unique())
        self.absent += len(cells) - present
        self.words += present
        return True

    def _add_any(self, cells: Strings) -> None:
        codes, distinct = distinct_cells(cells, self.base.missing)
        counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:] * as_numpy(distinct.is_valid())
        gaps = as_numpy(is_among(distinct, GAPS))
        self.absent += len(cells) - int(counts.sum())
        self.gaps += int(counts[gaps].sum())
        self._count_levels(distinct.drop_null())
        self.words += int(word_counts(distinct) @ counts)
        self.has_codes = self.has_codes or _has_codes(distinct)
        counts[gaps] = 0

        def first(which: Array) -> tuple[int, str]:
            code = int(np.argmax(which))  # Codes are in order of appearance.
            return int(np.argmax(codes == code)), distinct[code].as_py()

        parsed = {order: spelling.dates(distinct, order) for order in DATE_ORDERS}
        for decimal in DECIMALS:
            parsed[decimal], units = spelling.numbers(distinct, decimal)
            self.units |= units if len(self.units) < 2 else set()
            self.has_fractions = self.has_fractions or bool(np.any(parsed[decimal] > np.floor(parsed[decimal])))
        for style, values in parsed.items():
            missed = np.isnan(values) & (counts > 0)
            if missed.any():
                self._miss(style, int(counts[missed].sum()), *first(missed))
        if self.infinite is None and np.isinf(parsed["."]).any():
            row, cell = first(np.isinf(parsed["."]))
            self.infinite = self.rows + row, cell
        pairs: dict[Kind, tuple[str, str]] = {"number": DECIMALS, "date": DATE_ORDERS}
        for kind, (one, other) in pairs.items():
            if marks := replace(self.base, kind=kind).missing_values:
                self.masked.update({style: int(counts[np.isin(parsed[style], marks)].sum()) for style in (one, other)})
            differ = (parsed[one] < parsed[other]) | (parsed[one] > parsed[other])
            if kind not in self.twofold and differ.any():
                row, cell = first(differ)
                self.twofold[kind] = self.rows + row, cell

    def _miss(self, style: str, count: int, row: int, cell: str) -> None:
        if not self.misses[style].count:
            self.misses[style] = Misses(0, self.rows + row, cell)
        self.misses[style].count += count

    def _count_levels(self, distinct: Strings) -> None:
        if len(self.levels) <= MAX_COUNTED_LEVELS:
            self.levels |= dict.fromkeys(map(tidy, distinct[: 2 * MAX_COUNTED_LEVELS].to_pylist()))

    def fitting(self, styles: Iterable[str]) -> list[str]:
        """The decimal marks, or date orders, under which every cell parses."""
        return [style for style in styles if not self.misses[style].count]

    def kind(self, *, strict: bool = True) -> Kind:
        """With ``strict``, a stray word among numbers or dates is an error rather than a reason for categories."""
        if not self.present:
            return "category" if self.gaps or not self.rows - self.gaps else "number"
        if self.fitting(DECIMALS) and len(self.units) <= 1:
            return "category" if self.has_codes and not self.has_fractions else "number"
        if self.fitting(DATE_ORDERS):
            return "date"
        if self._truths():
            return "boolean"
        if strict and len(self.units) <= 1:
            self._refuse_strays("number", DECIMALS, self.has_fractions or len(self.levels) > FEW_LEVELS)
            self._refuse_strays("date", DATE_ORDERS, True)
        return "text" if self._is_text() else "category"

    def _is_text(self) -> bool:
        words, levels = self.words / (self.present + self.gaps), len(self.levels)
        varied, many = levels > min(MAX_COUNTED_LEVELS, self.present / 2), levels > 2 * FEW_LEVELS
        if (words > MIN_TEXT_WORDS and varied) or (words > 4 * MIN_TEXT_WORDS and many):
            return True
        are_rare = (varied and levels >= FEW_LEVELS) or (many and self.present <= MOST_PHRASE_REPEATS * levels)
        return words > MIN_PHRASE_WORDS and are_rare and are_phrases(list(self.levels)[:MAX_COUNTED_LEVELS])

    def _refuse_strays(self, kind: Kind, styles: tuple[str, str], measured: bool) -> None:
        miss = min((self.misses[style] for style in styles), key=lambda miss: miss.count)
        if measured and miss.count <= max(1, STRAY_SHARE * self.present) and miss.count < self.present / 2:
            other_way = f", or --kind {quoted(self.name + '=category')} if the column holds categories"
            raise self._refusal(kind, miss, other_way)

    def _refusal(self, kind: Kind, miss: Misses, other_way: str) -> ValueError:
        if kind == "date" and miss.cell.replace(".", "").isdecimal():
            other_way += "; if it is a spreadsheet's count of days, format the column as dates"
        elif miss.row == 0 and not any(map(str.isdigit, miss.cell)):
            other_way += "; if this row holds units, remove it"
        return not_a(kind, miss.cell, self.origin.where(miss.row, self.name), other_way)

    def _truths(self) -> tuple[str, str] | None:
        """The column's own spellings of false and true, if it holds nothing else."""
        said = {level.lower() for level in self.levels} - GAPS
        pair = next((pair for pair in TRUTH_PAIRS if said <= set(pair)), None)
        if not said or (pair is None and not said <= _MIXABLE_TRUTHS):
            return None
        first_seen = {TRUTH[level.lower()]: level for level in reversed(self.levels) if level.lower() in said}
        usual = pair or ("no", "yes")
        return first_seen.get(False, usual[0]), first_seen.get(True, usual[1])

    def reading(
        self, kind: Kind, decimal: str | None, date_order: str | None, *, forced: Iterable[str] = ()
    ) -> Reading:
        """How to read the column as ``kind``. ``decimal`` and ``date_order`` settle what the cells leave open."""
        reading = replace(self.base, kind=kind, detail=kind)
        if kind == "number":
            if self.infinite:
                raise not_a(kind, self.infinite[1], self.origin.where(self.infinite[0], self.name))
            mark = self._style(kind, DECIMALS, decimal, forced, "--decimal . or --decimal ,")
            comma = ["decimal comma"] if mark == "," and self.has_fractions and "." not in self.fitting(".") else []
            units = [f"in {unit}" if unit != "%" else "per cent as a fraction" for unit in sorted(self.units)]
            return replace(reading, decimal=mark, detail=", ".join([kind, *comma, *units]))
        if kind == "date":
            order = self._style(kind, DATE_ORDERS, date_order, forced, "--date-order dmy or --date-order mdy")
            stated = "date" in self.twofold or len(self.fitting(DATE_ORDERS)) == 1
            detail = {"dmy": "date, day first", "mdy": "date, month first"}[order] if stated else kind
            return replace(reading, date_order=order, detail=detail)
        if kind == "boolean":
            truths = self._truths() or ("false", "true")
            return replace(reading, truths=truths, detail=f"boolean, {truths[0]} or {truths[1]}")
        if kind == "category":
            if len(self.levels) > MAX_COUNTED_LEVELS:
                return replace(reading, detail=f"{kind}, over {MAX_COUNTED_LEVELS:,} values")
            if not self.fitting(DECIMALS):  # The levels of numbers are not all counted.
                return replace(reading, detail=f"{kind}, {counted(len(self.levels), 'value')}")
        return reading

    def _style(self, kind: Kind, styles: tuple[str, str], hint: str | None, forced: Iterable[str], flags: str) -> str:
        allowed = [style for style in styles if style in forced] or styles
        fitting = self.fitting(allowed)
        if not fitting:
            miss = min((self.misses[style] for style in allowed), key=lambda miss: miss.count)
            other_way = f", or check {flags.split()[0]}" if self.fitting(styles) else ""
            raise self._refusal(kind, miss, other_way)
        if len(fitting) == 1 or kind not in self.twofold:
            return fitting[0]
        if hint is None:
            row, cell = self.twofold[kind]
            raise ValueError(f"{self.origin.where(row, self.name)}: {quoted(cell)} can be read two ways; pass {flags}.")
        return hint


def agreed(surveys: Iterable[Survey], styles: tuple[str, str]) -> str | None:
    """The one decimal mark, or date order, that these columns prove."""
    proven = {fitting[0] for survey in surveys if len(fitting := survey.fitting(styles)) == 1}
    return proven.pop() if len(proven) == 1 else None


def _has_codes(cells: Strings) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, _CODE)).as_py())
