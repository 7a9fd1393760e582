"""How a delimited file parts and quotes its cells, and how its first lines show that.

CleverCSV 0.8.5 was tried in place of ``dialect_of``, on the first 64 KB of the reader's test files and of the public
data sets. It was right on most, but took spaces for the delimiter in a column of phrases and among padded quotes.
It also needs 50 to 500 ms a file, against 2 to 13 ms here, which every command and each file of a folder would pay.
"""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from separatrix.tables.grid import HEAD_ROWS, Row, is_blank, is_value, usual_width
from separatrix.tables.names import folded
from separatrix.tables.options import MAX_LINE_BYTES, ReadOptions

ONE_COLUMN = "\x1f"  # A delimiter that text does not hold.
_FENCE = re.compile(r"\s*(?:```+|~~~+) ?\w*\s*")
_QUOTED_WORDS = re.compile(r'"[^"\n]*"(?: "[^"\n]*")+\n')  # The header that R writes by default.
_SPLIT_NUMBER = re.compile(r"(?:^|,)[-+$€£]?\d+,(?:\d+|\d{3}\.\d+)(?:,|$)")
_RULE = re.compile(r"[ |:+]*-[ |:+-]*")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str | None = '"'
    escape: str | None = None

    def reader(self, text: str) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        return csv.reader(
            io.StringIO(re.sub(r"(?m) +$", "", text) if self.delimiter == " " else text),
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
        )

    def sound_length(self, text: str) -> int:
        """How much of ``text`` comes before the first record with a quoted cell that does not close properly."""
        if self.quote is None or self.quote not in text:
            return len(text)
        match = self._sound.match(text)
        return match.end() if match else 0

    @property
    def _inside(self) -> str:
        quote = self.quote
        return (
            rf"(?:[^{quote}\\]++|\\[\s\S]|{quote}{quote})*+" if self.escape else rf"(?:[^{quote}]++|{quote}{quote})*+"
        )

    @cached_property
    def _sound(self) -> re.Pattern[str]:
        quote, edge = self.quote, re.escape(self.delimiter) + r"\n"
        padding = "" if self.delimiter == " " else " *+"
        quoted_cell = rf" *+{quote}{self._inside}{quote}{padding}"
        cell = rf"(?:{quoted_cell}|(?! *{quote})[^{edge}]*+)"
        record = rf"{cell}(?:{re.escape(self.delimiter)}{cell})*+\n"
        return re.compile(rf"(?:[^{quote}\n]*+\n|{record})*+")

    def is_open(self, record: str) -> bool:
        """Whether a record only lacks the end of its last quoted cell."""
        closed = f"{record}{self.quote}\n"
        return self.sound_length(closed) == len(closed)


def dialect_of(head: str, delimiter: str | None, options: ReadOptions, suffix: str) -> Dialect:
    """The dialect under which most of the first rows have one width. A title or a ragged row only loses its vote."""
    quote = {None: '"', "none": None}.get(options.quote, options.quote)

    def agreement(mark: str) -> tuple[float, int, bool]:
        dialect = _quoting(head, Dialect(mark, quote), options)
        rows = list(itertools.islice(dialect.reader(head), HEAD_ROWS))
        if lacks_row_names_heading(rows, head, dialect):
            return 1.0, len(rows[0]) + 1, False
        split = [row for row in rows if not (is_blank(row) or is_fence(row) or (len(row) == 1 and row[0][0] == "#"))]
        wide = [row for row in split if len(row) > 1]
        if has_title := len(wide) > 1 and len(wide) == len(split) - 1 and len(split[0]) == 1:
            split = wide
        width = usual_width(wide) if wide else 1
        share = (len(wide) + sum(len(row) == width for row in wide)) / (2 * len(split) or 1)
        return share, width, has_title

    needed = () if options.like is None else options.like.needed
    if delimiter is None and len(needed) == 1 and folded(head.partition("\n")[0]) == folded(needed[0]):
        delimiter = ONE_COLUMN  # The header is just the model's one column, so spaces and commas are part of its cells.
    if delimiter is None and _QUOTED_WORDS.match(head) and agreement(" ")[0] > 0.95:
        delimiter = " "
    if delimiter is None:
        scores = {mark: agreement(mark) for mark in "\t;,|" if mark in head}
        # Commas and bars occur inside cells far more often than tabs and semicolons, so they lose ties.
        # A decimal comma in every row makes the header look like a title, which is less likely than a few ragged rows.
        ranks = {
            mark: (share - 0.1 * title, mark == "\t", mark == ";", width)
            for mark, (share, width, title) in scores.items()
        }
        delimiter = max(ranks, key=ranks.__getitem__, default=ONE_COLUMN)
        share = scores.get(delimiter, (0, 0))[0]
        if options.like is not None and len(options.like.names) == 1:
            delimiter = ONE_COLUMN if share < 0.9 or (suffix in (".tsv", ".txt") and delimiter == ",") else delimiter
        elif share < 0.3:
            delimiter = " " if agreement(" ")[0] > 0.95 else ONE_COLUMN
    return _quoting(head, Dialect(delimiter, quote), options)


def _quoting(head: str, dialect: Dialect, options: ReadOptions) -> Dialect:
    def is_sound(candidate: Dialect) -> bool:
        return candidate.sound_length(head) == len(head) or candidate.is_open(head)

    if options.quote is None and '"' not in head and "'" in head:
        single = replace(dialect, quote="'")
        if re.search(rf"(?m)(?:^|{re.escape(dialect.delimiter)} ?)'", head) and single.sound_length(head) == len(head):
            return single
    escaped = replace(dialect, escape="\\")
    if f"\\{dialect.quote}" in head and not is_sound(dialect) and is_sound(escaped):
        return escaped
    return dialect


def is_fence(row: Row) -> bool:
    """A line such as ```csv, round a table that was pasted from Markdown."""
    return len(row) == 1 and _FENCE.fullmatch(row[0]) is not None


def header_rule(rows: Sequence[Row], dialect: Dialect) -> int | None:
    """Where a table that is drawn with bars has a line such as |---|:-:| under its header."""
    header = next((index for index, row in enumerate(rows[:-1]) if len(row) > 1), None)
    if dialect.delimiter != "|" or header is None:
        return None
    return header + 1 if _RULE.fullmatch("|".join(rows[header + 1])) else None


def lacks_row_names_heading(first_rows: Sequence[Row], head: str, dialect: Dialect) -> bool:
    """Whether R wrote the table with row names, for which it leaves no cell in the header.

    A header that is one cell short may as well lack another name, or stand above a comma that is part of a cell. So the
    first cells must never repeat and, unless they are quoted, must be all words or all whole numbers.
    """
    header, *below = first_rows or [[]]
    rows = [row for row in below if row]
    if not header or {len(row) for row in rows} != {len(header) + 1} or all(is_blank(row[-1:]) for row in rows):
        return False
    names = [row[0] for row in rows]
    counts_up, is_quoted = names == [str(number + 1) for number in range(len(names))], re.match(r'".*"\n"', head)
    if len(header) == 1:  # Otherwise it is a title.
        return bool(is_quoted) and counts_up
    if len(set(names)) < len(names):
        return False
    if is_quoted or (counts_up and dialect.delimiter != ","):
        return True
    if dialect.delimiter == "," and (", " in head or any(_SPLIT_NUMBER.search(",".join(row)) for row in rows)):
        return False
    are_names = all(map(str.isdecimal, names)) or not any(map(is_value, names))
    return are_names and len(rows) > 1 and not any(map(is_value, header))
