"""Rows that are not data: empty ones, repeats of the header, and final totals. Leaving one out is always noted."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from separatrix._wording import counted, listed, quoted
from separatrix.tables.grid import Block, Row, is_blank, is_value, rows_of
from separatrix.tables.names import folded
from separatrix.tables.options import ReadOptions
from separatrix.tables.source import Source

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}
_COMPARED_ROWS = 50


def repeatable_header(header: Row | None, below: Sequence[Row]) -> Row | None:
    """The header's names, if a row that spells them again could not well be data."""
    names = [cell.strip() for cell in header or ()]
    rows = (cells for row in below if sorted(cells := [cell.strip() for cell in row[: len(names)]]) != sorted(names))
    words = [(position, name) for position, name in enumerate(names) if name and not is_value(name)]
    is_like_data = any(row[position : position + 1] == [name] for row in rows for position, name in words)
    return names if words and not is_like_data else None


def without_filler(
    blocks: Iterable[Block], source: Source, options: ReadOptions, header: Row | None
) -> Iterator[Block]:
    """Only a list of rows may hold empty ones. Files that were joined end to end repeat the ``header``."""
    held, empty, headers = None, 0, 0
    for block in blocks:
        filled = list(itertools.filterfalse(is_blank, block)) if isinstance(block, list) else block
        empty += len(block) - len(filled)
        if header and (repeats := _repeats_of(header, filled, source.name)):
            kept = [row for row in range(len(filled)) if row not in repeats]
            filled = [filled[row] for row in kept] if isinstance(filled, list) or not kept else filled.take(kept)
            headers += len(repeats)
        if len(filled):
            if held is not None:
                yield held
            held = filled
    if empty:
        source.note(f"Skipped {counted(empty, 'empty row')} in {source.name}.")
    if headers:
        source.note(f"Skipped {counted(headers, 'repeat')} of the header in {source.name}.")
    if held is not None:
        word = _totals_word(rows_of(held[-_COMPARED_ROWS:]), options)
        if word is not None:
            source.note(f"Skipped the last row of {source.name} as totals; to read it, pass --keep {quoted(word)}.")
        yield held if word is None else held[: len(held) - 1]


def _repeats_of(header: Row, block: Block, source: str) -> set[int]:
    names = set(header)
    if isinstance(block, list):
        at = next(position for position, name in enumerate(header) if name)
        suspects = [row for row, cells in enumerate(block) if cells[at].strip() in names]
    else:
        import pyarrow as pa
        import pyarrow.compute as pc

        cells = pc.utf8_trim_whitespace(block.column(next(position for position, name in enumerate(header) if name)))
        suspects = pc.indices_nonzero(pc.is_in(cells, pa.array(names))).to_pylist()
    rows = (
        [block[row] for row in suspects] if isinstance(block, list) or not suspects else rows_of(block.take(suspects))
    )
    repeats = set()
    for row, spelt in zip(suspects, ([cell.strip() for cell in cells] for cells in rows), strict=True):
        if spelt == header:
            repeats.add(row)
        elif set(spelt) == names:
            raise ValueError(
                f"{source} has its header again with the columns in another order ({listed(spelt, 4)}). "
                "Keep the pieces as separate files, and give their folder."
            )
    return repeats


def _totals_word(rows: list[Row], options: ReadOptions) -> str | None:
    """The word that heads the last row, if that row holds nothing else but sums and has gaps."""
    *above, last = rows
    word, *sums = [cell.strip() for cell in last if cell.strip()]
    if folded(word).removesuffix(":") not in _TOTALS - set(map(folded, options.keep)):
        return None
    has_gaps = len(sums) + 1 < max((sum(bool(cell.strip()) for cell in row) for row in above), default=0)
    only_sums = all(any(map(str.isdigit, cell)) for cell in sums)
    return word if has_gaps and only_sums and not any(word in row for row in above) else None
