"""What a report holds, and its rendering. Every string is text: the templates escape it."""

import base64
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from separatrix.views.html.styles import style_sheet
from separatrix.views.text import printable
from separatrix.views.wide_tables import WRAPPED, column_groups, text_width, wraps

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel

NARROW = 4.9  # Inches. A larger figure is drawn again at this width for phones, where shrinking would blur its text.


@dataclass(frozen=True)
class Grid:
    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    align: str  # "<" or ">" for each column.
    marked: int | None = None  # The row that stands out.

    def parts(self) -> Iterator["Grid"]:
        """Itself or, if it is too wide for a page, several that share its first column."""
        lines = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [
            max(*map(_least_width, title.split() or [""]), *map(_least_width, cells), 0)
            for title, *cells in zip(*lines, strict=True)
        ]
        for group in column_groups(widths):
            header, *rows = ([line[column] for column in group] for line in lines)
            yield Grid(header, rows, "".join(self.align[column] for column in group), self.marked)


def _least_width(text: str) -> float:
    return min(text_width(text), WRAPPED)


@dataclass(frozen=True)
class Section:
    heading: str = ""
    text: Sequence[str] = ()
    panels: Sequence["Panel"] = ()
    grid: Grid | None = None
    working: Markup | None = None  # Mathematics, already rendered and escaped.


@dataclass(frozen=True)
class Page:
    title: str
    answer: Section  # It comes first, in plain words.
    sections: Sequence[Section]
    notes: Sequence[str] = ()  # What qualifies the answer.


def report(page: Page) -> str:
    """One file that needs nothing else: its styles and figures are inside it, and it has no script."""
    styles = Markup(style_sheet() + style_sheet("report.css"))
    return _environment().get_template("report.html").render(page=page, styles=styles)


def fragment(sections: Sequence[Section]) -> str:
    """Text and tables for a notebook's output cell."""
    return _environment().get_template("fragment.html").render(sections=sections, styles=Markup(style_sheet()))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("separatrix.views.html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(printable=printable, embedded=_embedded)
    environment.tests.update(long=wraps)
    environment.globals.update(narrow=NARROW)
    return environment


def _embedded(panel: "Panel", width: float | None = None) -> str:
    """As an image of its own, a figure cannot clash with another's ids or styles."""
    from separatrix.views.figures.canvas import image

    if width is not None:
        panel = panel._replace(width=width, height=panel.height * (1 if panel.is_wide else 0.9))
    return "data:image/svg+xml;base64," + base64.b64encode(image([panel], "svg")).decode()
