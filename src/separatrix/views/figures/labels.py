"""The words around a pair of axes: safe names, headings, legends and ticks."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from separatrix.views.figures.canvas import SMALL
from separatrix.views.palette import INK, MUTED, look
from separatrix.views.text import named, printable

NAME_WIDTH, CROWDED_NAME_WIDTH = 24, 18  # At the second, even a small panel has room for two columns of names.
LISTED_CLASSES = 12
TITLE_PER_INCH = 9.3  # Characters.

Entry = tuple[Artist, str]


def shortened(value: object, width: int) -> str:
    """A long name keeps its end, where names often differ, unless that was cut off already.

    >>> shortened("measurement number 12", 12), shortened("measurement num…", 12)
    ('measurem… 12', 'measurement…')
    """
    text = printable(value)
    if len(text) <= width or text.endswith("…"):
        return printable(text, width)
    return f"{text[: width - 1 - width // 4]}…{text[-(width // 4) :]}"


def plain(value: object, width: int | None = NAME_WIDTH) -> str:
    r"""Text that Matplotlib will not read as mathematics.

    >>> print(plain("$x^$"))
    \$x^\$
    """
    return (printable(value) if width is None else shortened(value, width)).replace("$", r"\$")


def room(ax: Axes) -> float:
    """About how many inches wide the axes will be with their labels. Their layout is not yet known."""
    figure, place = ax.get_figure(root=False), ax.get_subplotspec()
    assert figure is not None
    share = len(place.colspan) / place.get_gridspec().ncols if place else ax.get_position().width
    return float(figure.bbox.width / figure.dpi * share)


def heading(ax: Axes, title: str, *notes: str, indent: float = 0.9) -> None:
    """A title, and smaller lines below it. ``indent`` is the inches that the left-hand labels take. Text is raw."""
    inches = max(room(ax) - indent, 1.5)

    def wrapped(text: str, per_inch: float) -> list[str]:
        return [plain(line, None) for line in textwrap.wrap(printable(text), int(inches * per_inch), max_lines=4)]

    lines = wrapped(" ".join(filter(None, notes)), 14.5)
    titles = wrapped(title, TITLE_PER_INCH)
    if len(titles) > 1 and ": " in title:  # An equation is better moved down whole than broken.
        topic, _, claim = title.partition(": ")
        titles = wrapped(topic + ":", TITLE_PER_INCH) + wrapped(claim, TITLE_PER_INCH)
    ax.set_title("\n".join(titles), loc="left", fontsize=11.5, fontweight="bold", pad=9 + 12.5 * len(lines))
    if lines:
        ax.annotate(
            "\n".join(lines), (0, 1), (0, 6), "axes fraction", "offset points", va="bottom", fontsize=SMALL, color=MUTED
        )


def legend(ax: Axes, entries: Sequence[Entry], *, below: float = 4.5) -> None:
    """Under the axes, where it covers nothing. ``below`` is the distance in lines of text."""
    if not entries:
        return
    handles, labels = zip(*entries, strict=True)
    inches = room(ax) - 0.7
    for across in range(min(len(labels), 5), 0, -1):
        full, longer = divmod(len(labels), across)
        starts = [k * full + min(k, longer) for k in range(across + 1)]
        if sum(0.55 + 0.068 * max(map(len, labels[starts[k] : starts[k + 1]])) for k in range(across)) <= inches:
            break
    spacing = {"borderaxespad": below, "borderpad": 0, "columnspacing": 1.3, "handletextpad": 0.5}
    ax.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=across, frameon=False, **spacing)


def mark(**style: Any) -> Line2D:
    """A legend's sample."""
    usual: dict[str, Any] = {"linestyle": "none", "markersize": 7, "color": INK}
    return Line2D([], [], **(usual | style))


def class_entries(classes: Sequence[Any], *, lines: bool = False) -> list[Entry]:
    listed = classes if len(classes) <= LISTED_CLASSES else classes[: LISTED_CLASSES - 1]
    width = NAME_WIDTH if len(classes) <= 4 else CROWDED_NAME_WIDTH
    entries: list[Entry] = []
    for k, label in enumerate(listed):
        colour, marker, dash = look(k)
        sample = mark(color=colour, marker=marker, linestyle=dash if lines else "none")
        entries.append((sample, plain(named(label, None), width)))
    return entries + [(mark(), f"and {len(classes) - len(entries):,} more")] * (len(classes) > len(entries))


def number_at_right(ax: Axes, line: int, text: str, points: float, *, bold: bool = False) -> None:
    """A number in a column that ends ``points`` to the right of the axes."""
    place = (1, line), (points, 0), ("axes fraction", "data"), "offset points"
    ax.annotate(text, *place, ha="right", va="center", fontsize=SMALL, fontweight="bold" if bold else "normal")


def label_inches(labels: Sequence[str]) -> float:
    return 0.4 + 0.07 * max(map(len, labels), default=0)


def round_ticks(axis: Axis, most: int, *, integer: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=integer, steps=[1, 2, 5, 10]))


def percent_ticks(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
