"""Pieces that the terminal views share. They yield Rich ``Text``, in which nothing is read as markup."""

import math
from collections.abc import Iterable, Sequence

from rich.text import Text

from separatrix.views.abridging import abridged
from separatrix.views.text import printable

NAME_WIDTH = 32
BAR_WIDTH = 12  # On each side of the axis.


class _Name(Text):
    """A table shortens these, and a sentence keeps them whole."""


def name(value: object, style: str = "") -> Text:
    """A user's label, column name or cell."""
    return _Name(printable(value), style)


def lines(*parts: Text | str) -> Text:
    return Text("\n").join(Text(part) if isinstance(part, str) else part for part in parts)


def grid(heading: Sequence[Text | str], rows: Iterable[Sequence[Text | str]], align: str) -> Text:
    """An indented table at its natural width. ``align`` holds ``<`` or ``>`` for each column."""
    given = [heading, *rows]
    names = [cell.plain for row in given for cell in row if isinstance(cell, _Name)]
    short = dict(zip(names, abridged(names, NAME_WIDTH), strict=True))
    cells = [
        [Text.assemble(Text(short[cell.plain], cell.style) if isinstance(cell, _Name) else cell) for cell in row]
        for row in given
    ]
    for cell in cells[0]:
        cell.stylize("dim")
    widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
    shown = []
    for row in cells:
        for cell, width, side in zip(row, widths, align, strict=True):
            cell.align("left" if side == "<" else "right", width)
        line = Text("  ").join([Text(), *(cell for cell, width in zip(row, widths, strict=True) if width)])
        line.rstrip()
        shown.append(line)
    return lines(*shown)


def bars(values: Sequence[float]) -> list[Text]:
    """Bars on one scale: rightward from an axis if positive, leftward if negative. Infinity fills its side."""
    longest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    drawn = []
    for value in values:
        length = 0 if math.isnan(value) else round(min(abs(value) / longest, 1) * BAR_WIDTH)
        left, right = ("█" * length, "") if value < 0 else ("", "█" * length)
        drawn.append(Text.assemble((left.rjust(BAR_WIDTH), "red"), ("│", "dim"), (right.ljust(BAR_WIDTH), "blue")))
    return drawn
