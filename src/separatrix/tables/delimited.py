"""CSV and TSV. Arrow parses the regular blocks; ``csv`` takes the rest, and can name the line of a fault."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from separatrix._wording import counted
from separatrix.tables.dialect import ONE_COLUMN, Dialect, dialect_of, header_rule, is_fence, lacks_row_names_heading
from separatrix.tables.filler import repeatable_header, without_filler
from separatrix.tables.grid import HEAD_ROWS, Block, Grid, Row, find_start, is_blank, usual_width
from separatrix.tables.options import MAX_LINE_BYTES, ReadOptions
from separatrix.tables.orange import orange_header
from separatrix.tables.source import Source

BLOCK_BYTES = 8 * 2**20
ARROW_FROM_BYTES = 2**14  # Below this, importing Arrow costs more than it saves.
_USUAL_MISSING = ("", "NA", "?", "N/A", "n/a", "null", "NULL")
_SEPARATOR_LINE = re.compile(r'"?sep=([ -~\t])"?\n', re.IGNORECASE)


class QuoteError(ValueError):
    """Quote marks that do not pair up, which may mean that they are only text."""


def delimited_grid(source: Source, options: ReadOptions) -> Grid:
    skip, delimiter = options.skip or 0, options.delimiter
    head = source.first_lines(skip)
    if declared := _SEPARATOR_LINE.match(head):
        skip, delimiter, head = skip + 1, delimiter or declared[1], head[declared.end() :]
    if delimiter is None and options.format == "tsv":
        delimiter = "\t"
    dialect = dialect_of(head, delimiter, options, source.suffix)
    rows, ends = _numbered_rows(head, dialect)
    has_row_names = options.header is not False and lacks_row_names_heading(rows, head, dialect)
    orange = None if options.header is False or has_row_names else orange_header(rows, source.suffix)
    if orange:
        del rows[1 : orange.rows], ends[1 : orange.rows]  # They now count as the header's last lines.
        options = replace(options, header=True, skip=0)
    elif has_row_names:
        source.note(f"The header of {source.name} is one cell short, so the first cells were taken for row names.")
        rows[0], options = ["", *rows[0]], replace(options, header=True)
    elif options.header is not False and (rule := header_rule(rows, dialect)) is not None:
        del rows[rule], ends[rule]  # It now counts as the header's last line.
        options = replace(options, header=True)
    start, named = find_start(rows, options, source.name, source.notes)
    first = rows[start]
    if named:
        _check_header_quotes(source, dialect, head, ends[start : start + 2], skip)
    usual = usual_width([row for row in rows[start:] if not is_blank(row)])
    width = usual if not orange and len(first) > usual and is_blank(first[usual:]) else len(first)
    parser = _Parser(source, options, dialect, width, skip + ends[start + named])
    header = first[:width] if named else None
    repeatable = repeatable_header(header, rows[start + 1 :])
    # R calls the copies of a row 7, 7.1, 7.2, which are no measurements.
    are_fractions = has_row_names and any("." in row[0] for row in rows if row)
    grid = Grid(
        header,
        width,
        lambda: without_filler(parser.blocks(), source, options, repeatable),
        decimal=None if dialect.delimiter == ";" else ".",
        kinds={"Unnamed: 0": "category"} if are_fractions else {},
        has_row_names=has_row_names,
    )
    return orange.applied_to(grid, source) if orange else grid


def _numbered_rows(head: str, dialect: Dialect) -> tuple[list[Row], list[int]]:
    """The first rows, and how many lines have been read before the first and after each."""
    reader, rows, ends = dialect.reader(head), list[Row](), [0]
    for row in itertools.islice(reader, HEAD_ROWS):
        rows.append([] if is_fence(row) and dialect.delimiter != ONE_COLUMN else row)
        ends.append(reader.line_num)
    return rows, ends


def _check_header_quotes(source: Source, dialect: Dialect, head: str, lines: list[int], skip: int) -> None:
    record = "\n".join(head.split("\n")[lines[0] : lines[1]]) + "\n"
    if dialect.sound_length(record) < len(record):
        raise _unpaired(f"{source.name}, line {skip + lines[0] + 1}")


def _unpaired(place: str) -> QuoteError:
    return QuoteError(
        f"{place}: a quoted cell does not close properly. Double each quote mark inside it, "
        "or pass --quote none if quote marks are only text."
    )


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
        missing = frozenset([""]) if self.options.verbatim else missing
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
        reader, width, number = self.dialect.reader(text), self.width, rows_before
        for row in reader:
            if width > 1 and is_fence(row):
                continue
            if is_blank(row):
                if len(row) > 1 or width == 1:  # Unlike a blank line between rows, it could stand for a row.
                    yield [""] * width
                continue
            number += 1
            if len(row) < width or not is_blank(row[width:]):
                if not self.options.skip_bad_rows:
                    raise self._ragged(row, number, line + reader.line_num - 1)
                row = [min(self.options.missing_words - {""})] * width  # For `SkippingFile` to leave out.
            yield row[:width]

    def _ragged(self, row: Row, number: int, line: int) -> ValueError:
        may_be_named = number == 1 and len(row) == self.width + 1
        return ValueError(
            f"{self.source.name}, row {number} (line {line}) has {counted(len(row), 'cell')}, but the table has "
            f"{self.width} columns. Mend the row, quoting any cell that holds the delimiter; check --delimiter, "
            "--quote and --skip; or pass --skip-bad-rows."
            + " If each row begins with its name, add a name for those to the header."
            * may_be_named
        )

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
