"""A table that is too wide for a page, as several that fit. Widths count digits, which are of one width in any font."""

from collections.abc import Sequence

from rich.cells import cell_len

LINE = 82  # A line of A4 paper. That of a report on a desktop screen is a little longer.
GAP = 2.3  # Between columns.
WRAPPED = 18  # Longer text may wrap, down to this width.


def text_width(text: str) -> float:
    """Generous, as the reader's font is not known."""
    return sum(1.4 if each.isupper() or each in "mw%@" else min(cell_len(each), 1.65) for each in text)


def wraps(text: str) -> bool:
    """Whether a cell may break within a word. A browser would otherwise break the short words beside it too."""
    return text_width(text) > WRAPPED


def column_groups(widths: Sequence[float]) -> list[list[int]]:
    """The columns of each part, given the least width of each. Every part repeats the first, which names the rows.

    >>> column_groups([10, 20, 20]), column_groups([10, 20, 20, 20, 20])
    ([[0, 1, 2]], [[0, 1, 2], [0, 3, 4]])
    """

    def filled(line: float) -> list[list[int]]:
        groups, used = [[0]], widths[0] + GAP
        for column, width in enumerate(widths[1:], 1):
            if used + width + GAP > line and len(groups[-1]) > 1:
                groups, used = [*groups, [0]], widths[0] + GAP
            groups[-1].append(column)
            used += width + GAP
        return groups

    # The shortest line that needs no more parts shares the columns out evenly.
    fewest = len(filled(LINE))
    return next(groups for line in range(LINE + 1) if len(groups := filled(line)) == fewest)
