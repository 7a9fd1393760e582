"""The words around a pair of axes: names, headings and legends. Widths are in inches."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from separatrix.views.abridging import abridged
from separatrix.views.figures.canvas import SMALL
from separatrix.views.figures.measures import headroom, inches, room
from separatrix.views.palette import INK, MUTED, look
from separatrix.views.text import broken, named, printable

LISTED_CLASSES = 12
TITLE, AXIS = 11.5, 10  # Points.
WIDE_TICKS = 1.0
SAMPLE = 0.5  # What a legend's entry takes besides its text.

Entry = tuple[Artist, str]


def plain(value: object) -> str:
    r"""Text that Matplotlib will not read as mathematics.

    >>> print(plain("$x^$"))
    \$x^\$
    """
    return printable(value).replace("$", r"\$")


def fitted(names: Iterable[object], width: float) -> list[str]:
    """Plain labels of one line, which differ wherever the names do."""
    return list(map(plain, abridged(names, width, inches)))


def wrapped(text: str, width: float, most: int, size: float = SMALL, *, bold: bool = False) -> list[str]:
    """At most that many plain lines. Text that needs more loses its middle."""
    measure, allowed = functools.partial(inches, size=size, bold=bold), most * width
    while len(lines := broken(abridged([text], allowed, measure)[0], width, measure)) > most:
        allowed *= 0.9
    return [plain(line.strip()) for line in lines if line]


def axis_titles(ax: Axes, across: str, up: str = "") -> None:
    """Text is raw, and may take two lines."""
    side = max(min(room(ax) - _indent(ax) - 0.3, _side(ax) if up else room(ax)), 1.8)
    names = abridged([across, up], 1.7 * side, functools.partial(inches, size=AXIS))
    xlabel, ylabel = ("\n".join(wrapped(name, side, 3, AXIS)) for name in names)
    ax.set(xlabel=xlabel, ylabel=ylabel)


def _ticks(ax: Axes) -> float:
    return max((inches(label.get_text(), float(label.get_fontsize())) for label in ax.get_yticklabels()), default=0)


def _indent(ax: Axes) -> float:
    """What the labels at the left take."""
    return _ticks(ax) + 0.25 + 0.2 * len(ax.get_ylabel().splitlines())


def _side(ax: Axes) -> float:
    """The height that a heading and a legend leave."""
    return headroom(ax) - 2.2


def heading(ax: Axes, title: str, *notes: str, spare: float = 0.15) -> None:
    """A title, and smaller lines below it, once the ticks are set. ``spare`` is kept free at the right. Text is raw."""
    width = room(ax) - _indent(ax) - spare
    if ax.get_aspect() != "auto" or ax.get_box_aspect():  # Square axes sit in the middle of any width to spare.
        width -= 0.7 * max(width - _side(ax), 0)
    outdent = _ticks(ax) if _ticks(ax) > WIDE_TICKS else 0  # Beside long names, the axes are too narrow for it.
    width = max(0.96 * (width + outdent), 1.5)
    lines = wrapped(" ".join(filter(None, notes)), width, 5)
    titles = wrapped(title, width, 4, TITLE, bold=True)
    if len(titles) > 1 and ": " in title:  # An equation is better moved down whole than broken.
        topic, _, claim = title.partition(": ")
        titles = [line for part in (topic + ":", claim) for line in wrapped(part, width, 4, TITLE, bold=True)]
    top = ax.set_title("\n".join(titles), loc="left", fontsize=TITLE, fontweight="bold", pad=9 + 12.5 * len(lines))
    top.set_transform(top.get_transform() + ScaledTranslation(-outdent, 0, ax.figure.dpi_scale_trans))
    if lines:
        place = (0, 1), (-72 * outdent, 6), "axes fraction", "offset points"
        ax.annotate("\n".join(lines), *place, va="bottom", fontsize=SMALL, color=MUTED)


def legend(ax: Axes, entries: Sequence[Entry]) -> None:
    """Under the axes and their title, where it covers nothing."""
    if not entries:
        return
    handles, labels = zip(*entries, strict=True)
    for across in range(min(len(labels), 5), 0, -1):
        full, longer = divmod(len(labels), across)
        starts = [k * full + min(k, longer) for k in range(across + 1)]
        if sum(SAMPLE + max(map(inches, labels[starts[k] : starts[k + 1]])) for k in range(across)) <= _across(ax):
            break
    below = 4.5 + 1.5 * ax.get_xlabel().count("\n")  # Lines of text.
    spacing = {"borderaxespad": below, "borderpad": 0, "columnspacing": 1.3, "handletextpad": 0.5}
    ax.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=across, frameon=False, **spacing)


def _across(ax: Axes) -> float:
    return room(ax) - max(_indent(ax), 0.7)


def legend_names(ax: Axes, names: Sequence[object], spare: float = 0) -> list[str]:
    """A few names may take a line each. More must fit in two columns, or the legend would crowd out the axes."""
    return fitted(names, max(_across(ax) / (1 if len(names) <= 4 else 2) - SAMPLE - spare - 0.01, 0.8))


def mark(**style: Any) -> Line2D:
    """A legend's sample."""
    usual: dict[str, Any] = {"linestyle": "none", "markersize": 7, "color": INK}
    return Line2D([], [], **(usual | style))


def class_entries(ax: Axes, classes: Sequence[Any], *, lines: bool = False) -> list[Entry]:
    listed = len(classes) if len(classes) <= LISTED_CLASSES else LISTED_CLASSES - 1
    entries: list[Entry] = []
    for k, label in enumerate(legend_names(ax, list(map(named, classes[:listed])))):
        colour, marker, dash = look(k)
        entries.append((mark(color=colour, marker=marker, linestyle=dash if lines else "none"), label))
    return entries + [(mark(), f"and {len(classes) - listed:,} more")] * (len(classes) > listed)


def numbers_at_right(ax: Axes, texts: Sequence[str], *, is_sum: bool = False) -> None:
    """A column with a number for each line of the axes. The last line of a sum is bold."""
    texts = [text.replace("-", "−") for text in texts]
    offset = 72 * max(inches(text, bold=is_sum) for text in texts) + 10, 0
    for line, text in enumerate(texts):
        weight = "bold" if is_sum and line == len(texts) - 1 else "normal"
        place = (1, line), offset, ("axes fraction", "data"), "offset points"
        ax.annotate(text, *place, ha="right", va="center", fontsize=SMALL, fontweight=weight)
