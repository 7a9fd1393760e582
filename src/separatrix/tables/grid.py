"""Cells before they are typed, and where among a file's first rows its table starts."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from separatrix._wording import counted, quoted
from separatrix.tables.column import Kind
from separatrix.tables.names import default_names, folded, require_distinct
from separatrix.tables.options import MAX_COLUMNS, ReadOptions
from separatrix.tables.source import Source
from separatrix.tables.words import GAPS, MISSING, TRUTH

Row = Sequence[str]
Block = Any  # A list of rows of strings, or an Arrow table.
BLOCK_CELLS = 1_000_000
HEAD_ROWS = 1000
_MAX_TITLE_ROWS = 20
_ABSENT = MISSING | GAPS
_VALUE = re.compile(r"[-+−($€£ ]*[.,]?\d[\d.,:/'\s+-]*(?:[eET][-+\d:.Z]+)?[ %)€]*")  # A number, date or time.


@dataclass(frozen=True)
class Grid:
    """What the reader of each format hands on."""

    header: Row | None  # A blank name marks a column that has none.
    width: int
    blocks: Callable[[], Iterator[Block]]
    decimal: str | None = None  # The mark to assume where no cell proves one.
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # As the file declares them.
    target: str | None = None
    left_out: frozenset[str] = frozenset()  # Columns that the file says are no features.
    weights: int | None = None  # The position of each row's weight, which may be a cell past the table's width.
    has_row_names: bool = False  # In its first column, as R writes them.

    def names(self, source: str) -> tuple[str, ...]:
        require_few_columns(self.width, source)
        if self.header is None:
            return default_names(self.width)
        names = header_names(self.header)
        require_distinct(names, source)
        return names

    def ignored(self, layout: tuple[str, ...], wanted: Container[str | None]) -> set[int]:
        """The places in ``layout`` of the columns that the file leaves out, unless the user wants them."""
        return {place for place, name in enumerate(layout) if name in self.left_out and name not in wanted}

    def used(self, is_empty: Callable[[int], bool], options: ReadOptions) -> list[int]:
        """The positions of all columns but the empty ones that have no name."""
        if self.header is not None:
            return [i for i in range(self.width) if self.header[i].strip() or not is_empty(i)]
        like = options.like
        if like is not None and self.width in (len(like.layout), len(like.layout) - 1, len(like.names)):
            return list(range(self.width))
        filled = [i for i in range(self.width) if not is_empty(i)]
        return list(range(filled[0], filled[-1] + 1)) if filled else []  # Inner ones keep the others in position.


def header_names(header: Row) -> tuple[str, ...]:
    """A blank name gets the one that pandas gives it, so that a model takes the file as a data frame too."""
    return tuple(" ".join(name.split()) or f"Unnamed: {position}" for position, name in enumerate(header))


def note_weights(source: Source) -> None:
    source.note(f"The rows of {source.name} have weights. Fitting uses them, but a score counts each row once.")


def require_few_columns(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise ValueError(f"{source} has {width:,} columns, over the limit of {MAX_COLUMNS:,}; use the LIBSVM format.")


def no_rows(source: str) -> ValueError:
    return ValueError(f"{source} has no rows of data; check that it was saved in full, and any --skip or --sheet.")


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def rows_of(block: Block) -> list[Row]:
    if isinstance(block, list):
        return block
    rows = zip(*(column.to_pylist() for column in block.columns), strict=True)
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def find_start(rows: Sequence[Row], options: ReadOptions, source: str, notes: list[str]) -> tuple[int, bool]:
    """The index of the table's first row, past any title, and whether that row is a header."""
    indices = [index for index, row in enumerate(rows) if not is_blank(row)]
    if not indices:
        raise no_rows(source)
    filled = [[cell.strip() for cell in rows[index]] for index in indices]
    width = usual_width(filled)
    require_few_columns(width, source)
    in_use = len({position for row in filled if len(row) == width for position, cell in enumerate(row) if cell})

    def has_header(start: int) -> bool:
        return _is_header(filled[start], filled[start + 1 :], options) if options.header is None else options.header

    def may_be_title(start: int) -> bool:
        row = filled[start]
        count = sum(map(bool, row))
        ahead = indices[start : start + _MAX_TITLE_ROWS]
        apart = ahead[-1] - ahead[0] >= len(ahead) or len(row) < width  # A blank line follows soon, or it is narrow.
        return not _names_known(row, options) and (
            2 * count <= in_use or (apart and count < in_use) or (row[0].startswith("#") and len(row) != width)
        )

    def is_whole(index: int) -> bool:
        return len(filled[index]) >= width and 2 * sum(map(bool, filled[index])) > in_use

    def heads_table(index: int) -> bool:
        if not is_whole(index) or options.header is False:
            return False
        rivalled = width <= 2 or (index > 0 and is_whole(index - 1))
        return _is_header(filled[index], filled[index + 1 :], options, sure=rivalled)

    start = 0
    while options.skip is None and start < len(filled) - 1 and may_be_title(start):
        start += 1
    # The header may itself have looked like a title, if some column has no name.
    headers = (index for index in range(start, -1, -1)[:_MAX_TITLE_ROWS] if heads_table(index))
    if start and (found := next(headers, None)) is not None:
        start = found
    elif start:
        # With no header below, a thin row is data unless it is a bare line of text or a comment.
        is_remark = (len(row) != width and (len(row) == 1 or row[0].startswith("#")) for row in filled[:start])
        start = next((index for index, remark in enumerate(is_remark) if not remark), start)
    if start:
        title = quoted(next(filter(None, filled[0])), 40)
        notes.append(f"Skipped {counted(start, 'line')} above the table in {source}, from {title}; see --skip.")
    header = has_header(start)
    if not header and options.header is None and (options.like is None or options.like.named):
        notes.append(f"{source} seems to have no header, so columns go by position; if it has one, pass --header.")
    if header and options.header is None and options.like is None and options.target is not None:
        first = filled[start]
        is_proven = _is_header(first, filled[start + 1 :], options, sure=True) and not _counts_up(first)
        if not (is_proven or _names_known(first, options)):
            notes.append(f"Took the first row of {source} for a header; if it is data, pass --no-header.")
    return indices[start], header


def _names_known(row: Row, options: ReadOptions) -> bool:
    """Whether the row holds the names that the user or the model expects."""
    cells = set(map(folded, row))
    like, target = options.like, options.target
    if like is not None and like.needed:
        return 2 * sum(folded(name) in cells for name in like.needed) > len(like.needed)
    by_name = isinstance(target, str) and not target.isdecimal() and target not in ("first", "last")
    return by_name and sum(map(bool, row)) > 1 and folded(str(target)) in cells


def _is_header(first: Row, rest: Sequence[Row], options: ReadOptions, *, sure: bool = False) -> bool:
    """Each column votes: a word above values is a name, and a cell like those below it is data.

    With no votes it is a header, unless the caller must be ``sure``.
    """
    if _names_known(first, options):
        return True
    like = options.like
    rest = [row for row in rest if len(row) >= len(first) and row != first][: max(20, 20_000 // len(first))]
    names = data = numbers = 0
    for position, cell in enumerate(first):
        below = [row[position] for row in rest if row[position].lower() not in _ABSENT]
        if cell.lower() in MISSING:
            continue
        if below and sum(map(is_value, below)) > 0.9 * len(below):
            names += not is_value(cell) and cell.lower() not in GAPS
            numbers += is_value(cell)
        elif below and all(other.lower() in TRUTH for other in below):
            names += cell.lower() not in TRUTH and cell.lower() not in GAPS
            numbers += (len(cell) > 1 and cell.lower() in TRUTH) or cell in below  # Y or T may well be a name.
        elif cell in below or len(cell.split()) > 12 or (not below and is_value(cell)):
            data += 1
        elif len(below) >= 20 and min(Counter(below).values()) >= 3:
            names += 1  # Every value below recurs, and this one never does.
    if _counts_up(first) and not any(map(_counts_up, rest)):
        return True
    if like is not None and not like.named:
        return names > data + numbers
    # Numbers can be names too, such as years or wavelengths, so they weigh less than a repeated value.
    if names:
        return names > data and (names >= numbers or not data)
    return not (data or numbers or sure)


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def _counts_up(row: Row) -> bool:
    """The header 0, 1, 2, ... of a data frame without names."""
    cells = list(row[1:] if not row[0] else row)
    return len(cells) > 3 and cells == [str(number) for number in range(len(cells))]
