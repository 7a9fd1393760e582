"""Ways to look at a figure or a page without eyes."""

import base64
import itertools
import re
from html.parser import HTMLParser

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

HOSTILE = ["<script>alert(1)</script>", "$x^$", "a_b & c", "_hidden", "a name that goes on and on for a very long way"]
# Twelve names of each kind that is hard to fit or to tell apart.
NAMES = {
    "chinese": [f"{area}区域重点{size}客户" for area in "东南西北" for size in "大中小"],
    "middle": [f"customer_account_{tier}_{k}_status_is_open" for tier in ("gold", "silver", "basic") for k in "abcd"],
    "prefix": [f"How satisfied were you with the service in month {k} of the contract so far" for k in range(12)],
    "capitals": [f"WAREHOUSE_MANAGEMENT_WORKFLOW_{k}_MOMENTUM" for k in "MWOQGHDNUBRK"],
    "endless": [f"{'長い名前' * 6}{k}{'x' * 90}" for k in range(12)],
}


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


A4_PIXELS = 680  # 210 mm, less the margins.
_CUT_OFF = """() => {
    const page = document.documentElement;
    const hides = box => box.scrollWidth > box.clientWidth + 1;
    const boxes = [...document.querySelectorAll(".scroll, .formula, p, td, th, mtext"), page];
    return boxes.filter(hides).map(box => `${box.scrollWidth} > ${box.clientWidth}: ${box.innerText.slice(0, 150)}`);
}"""


def assert_nothing_is_cut_off(browser, sources):
    """Every table, cell and formula of each page is in full view, on a desktop screen and on A4 paper."""
    with browser.new_context() as context:
        page = context.new_page()
        for source in sources:
            page.set_content(source)
            for media, width in (("screen", 1280), ("print", A4_PIXELS)):
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 900})
                assert not (cut := page.evaluate(_CUT_OFF)), (media, page.title(), cut)
