"""CSV and TSV. Arrow parses the regular blocks; ``csv`` takes the rest, and can name the line of a fault."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from separatrix._wording import counted
from separatrix.tables.filler import without_filler
from separatrix.tables.grid import HEAD_ROWS, Block, Grid, Row, find_start, is_blank, usual_width
from separatrix.tables.options import MAX_LINE_BYTES, ReadOptions
from separatrix.tables.source import Source

BLOCK_BYTES = 8 * 2**20
ARROW_FROM_BYTES = 2**14  # Below this, importing Arrow costs more than it saves.
ONE_COLUMN = "\x1f"  # A delimiter that text does not hold.
_USUAL_MISSING = ("", "NA", "?", "N/A", "n/a", "null", "NULL")
_SEPARATOR_LINE = re.compile(r'"?sep=([ -~\t])"?\n', re.IGNORECASE)


class QuoteError(ValueError):
    """Quote marks that do not pair up, which may mean that they are only text."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str | None = '"'
    escape: str | None = None

    def reader(self, text: str) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        return csv.reader(
            io.StringIO(text),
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


def delimited_grid(source: Source, options: ReadOptions) -> Grid:
    skip, delimiter = options.skip or 0, options.delimiter
    head = source.first_lines(skip)
    if declared := _SEPARATOR_LINE.match(head):
        skip, delimiter, head = skip + 1, delimiter or declared[1], head[declared.end() :]
    if delimiter is None and options.format == "tsv":
        delimiter = "\t"
    dialect = _dialect(head, delimiter, options, source.suffix)
    reader = dialect.reader(_trimmed(head, dialect))
    rows, ends = [], [0]
    for row in itertools.islice(reader, HEAD_ROWS):
        rows.append(row)
        ends.append(reader.line_num)
    start, named = find_start(rows, options, source.name, source.notes)
    first = rows[start]
    if named:
        _check_header_quotes(source, dialect, head, ends[start : start + 2], skip)
    usual = usual_width([row for row in rows[start:] if not is_blank(row)])
    width = usual if len(first) > usual and is_blank(first[usual:]) else len(first)
    parser = _Parser(source, options, dialect, width, skip + ends[start + named])
    decimal = None if dialect.delimiter == ";" else "."
    return Grid(
        first[:width] if named else None, width, lambda: without_filler(parser.blocks(), source, options), decimal
    )


def _check_header_quotes(source: Source, dialect: Dialect, head: str, lines: list[int], skip: int) -> None:
    record = "\n".join(head.split("\n")[lines[0] : lines[1]]) + "\n"
    if dialect.sound_length(record) < len(record):
        raise _unpaired(f"{source.name}, line {skip + lines[0] + 1}")


def _unpaired(place: str) -> QuoteError:
    return QuoteError(
        f"{place}: a quoted cell does not close properly. Double each quote mark inside it, "
        "or pass --quote none if quote marks are only text."
    )


def _trimmed(text: str, dialect: Dialect) -> str:
    return re.sub(r"(?m) +$", "", text) if dialect.delimiter == " " else text


def _dialect(head: str, delimiter: str | None, options: ReadOptions, suffix: str) -> Dialect:
    """The dialect under which most of the first rows have one width. A title or a ragged row only loses its vote."""
    quote = {None: '"', "none": None}.get(options.quote, options.quote)

    def agreement(mark: str) -> tuple[float, int]:
        dialect = _quoting(head, Dialect(mark, quote), options)
        rows = itertools.islice(dialect.reader(_trimmed(head, dialect)), HEAD_ROWS)
        split = [row for row in rows if not is_blank(row) and not (len(row) == 1 and row[0].startswith("#"))]
        wide = [row for row in split if len(row) > 1]
        if len(wide) > 1 and len(wide) == len(split) - 1 and len(split[0]) == 1:
            split = wide  # A title.
        width = usual_width(wide) if wide else 1
        share = (len(wide) + sum(len(row) == width for row in wide)) / (2 * len(split) or 1)
        return share, width

    if delimiter is None:
        scores = {mark: agreement(mark) for mark in "\t;,|" if mark in head}
        # Commas and bars occur inside cells far more often than tabs and semicolons, so they lose ties.
        delimiter = max(
            scores, key=lambda mark: (scores[mark][0], mark == "\t", mark == ";", scores[mark][1]), default=ONE_COLUMN
        )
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


def _has_bare_row(block: Block) -> bool:
    import pyarrow.compute as pc

    for position in range(block.num_columns):
        lengths = pc.binary_length(pc.utf8_trim_whitespace(block.column(position)))
        block = block.filter(pc.or_kleene(lengths.is_null(), pc.invert(pc.cast(lengths, "bool"))))
        if not len(block):
            return False
    return True


@dataclass(frozen=True)
class _Parser:
    source: Source
    options: ReadOptions
    dialect: Dialect
    width: int
    skip: int

    def blocks(self) -> Iterator[Block]:
        rows_before = 0
        for line, text in self._whole_records():
            block = self._with_arrow(text)
            if block is None:
                block = list(self._with_csv(text, line, rows_before))
            self._check_not_merged(text, line, len(block))
            rows_before += len(block) - (sum(map(is_blank, block)) if isinstance(block, list) else 0)
            yield block

    def _whole_records(self) -> Iterator[tuple[int, str]]:
        size = min(max(BLOCK_BYTES, 4096 * self.width), 4 * BLOCK_BYTES)  # Each column of a block has a fixed cost.
        rest, rest_line = "", 0
        for line, text in self.source.blocks(size, self.skip):
            line, text = (rest_line, rest + text) if rest else (line, text)
            length = self.dialect.sound_length(text)
            rest, text = text[length:], text[:length]
            if rest:
                rest_line = line + text.count("\n")
                if len(rest) > MAX_LINE_BYTES or not self.dialect.is_open(rest):
                    break
            if text:
                yield line, text
        if rest:
            raise _unpaired(f"{self.source.name}, line {rest_line}")

    def _with_arrow(self, text: str) -> Block | None:
        dialect = self.dialect
        has_quotes = dialect.quote is not None and dialect.quote in text
        padded = has_quotes and any(f"{edge} {dialect.quote}" in text for edge in (dialect.delimiter, " ", "\n"))
        if len(text) < ARROW_FROM_BYTES or padded or dialect.delimiter == " ":
            return None
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        names, data, missing = [str(i) for i in range(self.width)], text.encode(), self.options.missing_words
        try:
            block = arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                arrow_csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote or False,
                    escape_char=dialect.escape or False,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=self.width > 1,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[word for word in _USUAL_MISSING if word.lower() in missing],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow has made nulls of NA and of nothing alike, and only a row of nothing is skipped.
        return None if _has_bare_row(block) else block

    def _with_csv(self, text: str, line: int, rows_before: int) -> Iterator[Row]:
        reader, width, number = self.dialect.reader(_trimmed(text, self.dialect)), self.width, rows_before
        for row in reader:
            if is_blank(row):
                if len(row) > 1 or width == 1:  # Unlike a blank line between rows, it could stand for a row.
                    yield [""] * width
                continue
            number += 1
            if len(row) < width or not is_blank(row[width:]):
                raise ValueError(
                    f"{self.source.name}, row {number} (line {line + reader.line_num - 1}) has "
                    f"{counted(len(row), 'cell')}, but the table has {width} columns. Mend the row, quoting any "
                    "cell that holds the delimiter; or check --delimiter, --quote and --skip."
                )
            yield row[:width]

    def _check_not_merged(self, text: str, line: int, rows: int) -> None:
        """Two stray quote marks can pair up across lines that are each a whole row."""
        quote, mark = self.dialect.quote, self.dialect.delimiter
        if self.options.quote or quote is None or self.width == 1 or quote not in text or text.count("\n") == rows:
            return
        lines = text.split("\n")
        if not all(each.count(mark) == self.width - 1 for each in lines if each):
            return
        reader, end = self.dialect.reader(text), 0
        for _ in reader:
            if reader.line_num > end + 1:
                raise ValueError(
                    f"{self.source.name}, lines {line + end} to {line + reader.line_num - 1} could be one row with a "
                    f"quoted line break, or several rows. Pass --quote none for several, or --quote {quote!r} for one."
                )
            end = reader.line_num
