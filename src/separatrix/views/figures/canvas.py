"""Panels, the house style, and their layout in a figure or a file."""

import contextlib
import functools
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from separatrix._types import Floats
from separatrix.views.palette import INK, MUTED, RULE

SMALL = 9  # Points.
PNG_DPI = 160
# For scripts that Matplotlib's own font lacks, where they are installed.
FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "PingFang SC", "Microsoft YaHei", "Malgun Gothic"),
    *("WenQuanYi Zen Hei", "Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS"),
)


class Panel(NamedTuple):
    """One pair of axes, yet to be drawn."""

    draw: Callable[[Axes], object]
    description: str  # For readers who cannot see it.
    width: float = 5.6  # Inches.
    height: float = 4.6
    is_wide: bool = False


class _RoomForLabels(ConstrainedLayoutEngine):
    """Measures axes at their full size. Square ones would hide their labels in the slack, and then outgrow it."""

    def execute(self, fig: Figure) -> Any:
        shapes = [(ax, ax.get_aspect(), ax.get_box_aspect()) for ax in fig.axes if ax.get_subplotspec()]
        for ax, _, _ in shapes:
            ax.set(aspect="auto", box_aspect=None)
        try:
            return super().execute(fig)
        finally:
            for ax, aspect, box_aspect in shapes:
                ax.set(aspect=aspect, box_aspect=box_aspect)


@functools.cache
def fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed), "sans-serif"]


def house_style() -> contextlib.AbstractContextManager[None]:
    settings: dict[Any, Any] = {
        **{"font.family": fonts(), "font.size": 10, "text.usetex": False, "text.parse_math": True},
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
        **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], MUTED),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL),
        **{"axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True, "grid.color": RULE},
        **{"figure.facecolor": "white", "axes.facecolor": "white", "axes.grid": False},
        # Text stays text, to be searched and edited, and the same figure gives the same bytes.
        **{"svg.fonttype": "none", "svg.hashsalt": "separatrix", "pdf.fonttype": 42},
    }
    return mpl.rc_context(settings)


def laid_out(panels: Sequence[Panel], new_figure: Callable[..., Figure] = Figure) -> tuple[Axes, ...]:
    """A new figure of the panels, up to three to a line. Wide ones come first, each on a line of its own."""
    wide, rest = ([panel for panel in panels if panel.is_wide == kind] for kind in (True, False))
    across = 2 if len(rest) == 4 else min(len(rest), 3)
    down = -(-len(rest) // max(across, 1))
    width = max(panel.width * (1 if panel.is_wide else across) for panel in panels)
    heights = [panel.height for panel in wide] + ([down * max(panel.height for panel in rest)] if rest else [])
    # Outside the style, whose end would undo the settings that a notebook makes along with its first figure.
    figure = new_figure(figsize=(width, sum(heights)), layout=_RoomForLabels(w_pad=0.12, h_pad=0.1))
    with house_style():
        figure.set_facecolor("white")
        lines = figure.add_gridspec(len(heights), 1, height_ratios=heights)
        places = [lines[index].subgridspec(1, 1)[0] for index in range(len(wide))]
        grid = lines[-1].subgridspec(down, across) if rest else ()
        axes = [figure.add_subplot(place) for place in (*places, *(grid[index] for index in range(len(rest))))]
    return drawn_on([*wide, *rest], axes)


def drawn_on(panels: Sequence[Panel], axes: Sequence[Axes]) -> tuple[Axes, ...]:
    with house_style():
        for panel, ax in zip(panels, axes, strict=True):
            panel.draw(ax)
            _lend_fonts(ax)
    return tuple(axes)


def _lend_fonts(ax: Axes) -> None:
    """Axes that the caller made keep their own font, and fall back on ours for the scripts that it lacks."""
    for text in ax.findobj(Text):
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fonts()])))


def image(panels: Sequence[Panel], format: str) -> bytes:
    """The panels as a "png", "svg" or "pdf" file. No window system is involved."""
    figure, stream = laid_out(panels)[0].figure, io.BytesIO()
    assert isinstance(figure, Figure)
    undated = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[format]
    with house_style(), _one_font_warning(quiet=format == "svg"):
        figure.savefig(stream, format=format, dpi=PNG_DPI, bbox_inches="tight", pad_inches=0.15, metadata=undated)
    return stream.getvalue()


@contextlib.contextmanager
def _one_font_warning(*, quiet: bool) -> Iterator[None]:
    """Matplotlib warns for each character. An SVG file needs no warning, as its viewer chooses the fonts."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    others = [each for each in caught if not str(each.message).startswith("Glyph ")]
    if len(others) < len(caught) and not quiet:
        warnings.warn("No installed font has every character of the names; an SVG file would keep them.", stacklevel=2)
    for each in others:
        warnings.warn(each.message, stacklevel=2)


def dots(ax: Axes, points: Floats, area: float, **style: Any) -> None:
    ax.scatter(points[:, 0], points[:, 1], area, **style)
