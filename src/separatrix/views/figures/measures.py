"""How much room text takes, and how much an axes has, before the figure is laid out. Lengths are in inches."""

import functools
import warnings

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from rich.cells import cell_len

from separatrix.views.figures.canvas import SMALL, fonts

USUAL_SHARE = 0.77  # Of a figure's height, which its axes take until they are laid out.


@functools.cache
def _ems(character: str, *, bold: bool) -> float:
    font = FontProperties(family=fonts(), weight="bold" if bold else "normal", size=100)
    with warnings.catch_warnings(action="ignore"):  # A missing glyph is reported when it is drawn.
        # Between two bars, since the outline of a character is narrower than the room that it takes.
        with_it, without = (
            text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{character}|", "||")
        )
    # The viewer of an SVG file may have a font that is not installed here.
    return float(max((with_it - without) / 100, cell_len(character) == 2))


def inches(text: str, size: float = SMALL, *, bold: bool = False) -> float:
    """The width of one line at ``size`` points."""
    return sum(_ems(character, bold=bold) for character in text) * size / 72


def room(ax: Axes) -> float:
    """About how wide the axes will be with their labels."""
    figure, place = ax.get_figure(root=False), ax.get_subplotspec()
    assert figure is not None
    share = len(place.colspan) / place.get_gridspec().ncols if place else ax.get_position().width
    return float(figure.bbox.width / figure.dpi * share)


def headroom(ax: Axes) -> float:
    """About how tall they will be."""
    figure, place = ax.get_figure(root=False), ax.get_subplotspec()
    assert figure is not None
    share = place.get_position(figure).height / USUAL_SHARE if place else ax.get_position().height  # type: ignore[arg-type]
    return float(figure.bbox.height / figure.dpi * min(share, 1))
