"""How wide the columns of a worked table are once typeset, and the parts in which it fits a page."""

from collections.abc import Callable, Iterator

from separatrix.views.wide_tables import WRAPPED, column_groups, text_width
from separatrix.views.worked.document import Brackets, Formula, Math, Name, Ratio, Sentence, Table
from separatrix.views.worked.layout import MAX_UNBROKEN
from separatrix.views.worked.plain import math_text

Measure = Callable[[str], float]  # The width of a user's text.


def table_parts(table: Table, measure: Measure) -> Iterator[Table]:
    for group in column_groups([least for least, _ in column_widths(table, measure)]):
        header, *rows = (tuple(row[column] for column in group) for row in (table.header, *table.rows))
        yield Table(header, tuple(rows))


def column_widths(table: Table, measure: Measure) -> list[tuple[float, float]]:
    """The least width to which each column can wrap, and its width on one line."""

    def whole(cell: Sentence) -> float:
        return sum(_width(Name(part) if isinstance(part, str) else part, measure) for part in cell.parts)

    return [
        (max(_least(cell, measure) for cell in column), max(map(whole, column)))
        for column in zip(table.header, *table.rows, strict=True)
    ]


def _least(cell: Sentence, measure: Measure) -> float:
    def wrapped(text: str) -> float:
        return min(measure(text), WRAPPED)

    def least(part: str | Formula) -> float:
        if isinstance(part, str):
            return wrapped(part)
        if len(math_text(part)) <= MAX_UNBROKEN:
            return _width(part, wrapped)
        # Each line of a broken formula ends in a sign.
        return min(_width(part, wrapped), max(WRAPPED, _unbroken(part, wrapped)) + 4)

    return max(map(least, cell.parts), default=0)


def _width(math: Math, measure: Measure) -> float:
    match math:
        case Ratio():
            return max(_width(math.top, measure), _width(math.bottom, measure)) + 0.5
        case Brackets():
            return _width(math.body, measure) + 2
        case Formula():
            return sum(_width(part, measure) for part in math.parts)
        case Name():
            return measure(math.text)
    return text_width(math_text(math))


def _unbroken(math: Math, measure: Measure) -> float:
    """The widest piece within which a line cannot end."""
    match math:
        case Brackets() if len(math_text(math.body)) > MAX_UNBROKEN:
            return _unbroken(math.body, measure)
        case Formula():
            return max((_unbroken(part, measure) for part in math.parts), default=0)
    return _width(math, measure)
