"""Ways to look at a figure or a page without eyes."""

import base64
import itertools
import re
from html.parser import HTMLParser

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

HOSTILE = ["<script>alert(1)</script>", "$x^$", "a_b & c", "_hidden", "a name that goes on and on for a very long way"]


def axes(count=1):
    made = Figure(figsize=(5.6 * count, 6), layout="compressed").subplots(1, count)
    return made if count == 1 else list(made)


def part(ax, gid):
    return next((artist for artist in ax.get_children() if artist.get_gid() == gid), None)


def vertices(ax, gid):
    return np.vstack([path.vertices for path in part(ax, gid).get_paths()])


def ringed(ax, gid="support"):
    return sorted(map(tuple, part(ax, gid).get_offsets().tolist()))


def labels(ax):
    """The texts that are drawn, other than those of cells."""
    texts = [ax._left_title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        texts += [
            tick.label1 for tick in axis.get_major_ticks(len(axis.get_majorticklocs())) if low <= tick.get_loc() <= high
        ]
    texts += ax.get_legend().get_texts() if ax.get_legend() else []
    return [text for text in texts if text.get_visible() and text.get_text()]


def words(ax):
    """All the text on the axes, as a reader sees it."""
    ax.xaxis.get_majorticklabels(), ax.yaxis.get_majorticklabels()
    return " | ".join(text.get_text().replace(r"\$", "$").replace("\n", " ") for text in labels(ax))


def assert_legible(figure):
    """No label leaves the figure, and none covers another. Slanted ones are let off, as their boxes always meet."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    texts = [text for ax in figure.axes for text in labels(ax)]
    boxes = [(text, text.get_window_extent(canvas.get_renderer()).padded(-1)) for text in texts]
    for text, box in boxes:
        assert all(figure.bbox.padded(2).contains(*corner) for corner in box.corners()), f"{text} is clipped"
    for (one, box), (other, rival) in itertools.combinations(boxes, 2):
        assert one.get_rotation() == other.get_rotation() == 45 or not box.overlaps(rival), f"{one} covers {other}"


class Html(HTMLParser):
    """A page's tags, its text, and the source of its figures."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.pieces = [], [], []
        self.feed(re.sub(r"<style>.*?</style>", "", source, flags=re.DOTALL))
        self.text = " ".join(" ".join(self.pieces).split())
        self.figures = [base64.b64decode(link.partition(",")[2]).decode() for link in self.links]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.pieces.append(data)
