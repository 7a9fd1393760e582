"""Rows of a spreadsheet that are not data: empty ones, and a final row of totals. Leaving one out is always noted."""

import itertools
from collections.abc import Iterable, Iterator

from separatrix._wording import counted, quoted
from separatrix.tables.grid import Block, Row, is_blank, rows_of
from separatrix.tables.names import folded
from separatrix.tables.options import ReadOptions
from separatrix.tables.source import Source

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}
_COMPARED_ROWS = 50


def without_filler(blocks: Iterable[Block], source: Source, options: ReadOptions) -> Iterator[Block]:
    """Only a list of rows may hold empty ones."""
    held, empty = None, 0
    for block in blocks:
        filled = list(itertools.filterfalse(is_blank, block)) if isinstance(block, list) else block
        empty += len(block) - len(filled)
        if len(filled):
            if held is not None:
                yield held
            held = filled
    if empty:
        source.note(f"Skipped {counted(empty, 'empty row')} in {source.name}.")
    if held is not None:
        word = _totals_word(rows_of(held[-_COMPARED_ROWS:]), options)
        if word is not None:
            source.note(f"Skipped the last row of {source.name} as totals; to read it, pass --keep {quoted(word)}.")
        yield held if word is None else held[: len(held) - 1]


def _totals_word(rows: list[Row], options: ReadOptions) -> str | None:
    """The word that heads the last row, if that row holds nothing else but sums and has gaps."""
    *above, last = rows
    word, *sums = [cell.strip() for cell in last if cell.strip()]
    if folded(word).removesuffix(":") not in _TOTALS - set(map(folded, options.keep)):
        return None
    has_gaps = len(sums) + 1 < max((sum(bool(cell.strip()) for cell in row) for row in above), default=0)
    only_sums = all(any(map(str.isdigit, cell)) for cell in sums)
    return word if has_gaps and only_sums and not any(word in row for row in above) else None
