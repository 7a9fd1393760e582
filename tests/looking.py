"""Ways to look at a figure or a page without eyes."""

import base64
import itertools
import re
from html.parser import HTMLParser

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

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


def ticks(axis):
    low, high = sorted(axis.get_view_interval())
    axis.get_majorticklabels()
    within = (tick for tick in axis.get_major_ticks(len(axis.get_majorticklocs())) if low <= tick.get_loc() <= high)
    return [label for tick in within for label in (tick.label1, tick.label2) if label.get_visible()]


def labels(ax):
    """The texts that are drawn."""
    texts = [ax._left_title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis):
        texts += [*ticks(axis), axis.get_offset_text()]
    texts += ax.get_legend().get_texts() if ax.get_legend() else []
    texts += [text for child in ax.child_axes for text in (child.yaxis.label, *ticks(child.yaxis))]
    return [text for text in texts if text.get_visible() and text.get_text()]


def words(ax):
    """All the text on the axes, as a reader sees it."""
    return " | ".join(text.get_text().replace(r"\$", "$").replace("\n", " ") for text in labels(ax))


def outline(text, renderer):
    """The corners of a text's box, which slants with it."""
    if (angle := text.get_rotation()) % 90 == 0:
        return Path(text.get_window_extent(renderer).padded(-1).corners()[[0, 1, 3, 2, 0]], closed=True)
    text.set_rotation(0)
    level = text.get_window_extent(renderer).padded(-1).corners()[[0, 1, 3, 2, 0]]
    text.set_rotation(angle)
    anchor = text.get_transform().transform(text.get_position())
    return Path(Affine2D().rotate_deg_around(*anchor, angle).transform(level), closed=True)


def assert_apart(outlines, frame):
    """``outlines`` pairs each label with its path. All lie within the frame, and no two meet."""
    shapes = [(text, path, Bbox([path.vertices.min(axis=0), path.vertices.max(axis=0)])) for text, path in outlines]
    for text, _, box in shapes:
        assert all(frame.padded(2).contains(*corner) for corner in box.corners()), f"{text} is clipped"
    for (one, path, box), (other, rival, rival_box) in itertools.combinations(shapes, 2):
        assert not (box.overlaps(rival_box) and path.intersects_path(rival)), f"{one} covers {other}"


# A text's box is taller than its letters, so only the middle of it counts.
_OUTLINES = """svg => [...svg.querySelectorAll("text")].map(text => {
    const { x, y, width, height } = text.getBBox();
    const corners = [[0, 0.25], [1, 0.25], [1, 0.8], [0, 0.8], [0, 0.25]]
        .map(([across, down]) => new DOMPoint(x + across * width, y + down * height))
        .map(corner => corner.matrixTransform(text.getScreenCTM()));
    return [text.textContent, corners.map(corner => [corner.x, corner.y])];
})"""


def assert_legible_in(browser, svg):
    """As a report's reader sees the figure: set by the browser, in fonts of its own choice."""
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(svg[svg.index("<svg") :])
        outlines, frame = page.locator("svg").evaluate(_OUTLINES), page.locator("svg").bounding_box()
    assert outlines
    bounds = Bbox.from_bounds(*(frame[key] for key in ("x", "y", "width", "height")))
    assert_apart([(text, Path(corners, closed=True)) for text, corners in outlines], bounds)


def assert_legible(figure):
    """No label leaves the figure, covers another, or reads the same as another of its axis or legend."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw_without_rendering()
    assert_apart([(text, outline(text, renderer)) for ax in figure.axes for text in labels(ax)], figure.bbox)
    groups = [[ax._left_title for ax in figure.axes]]
    for ax in figure.axes:
        groups += [ticks(ax.xaxis), ticks(ax.yaxis), [ax.xaxis.label, ax.yaxis.label]]
        groups += [ax.get_legend().get_texts()] if ax.get_legend() else []
    for group in groups:
        said = [text.get_text() for text in group if text.get_text()]
        assert len(set(said)) == len(said), f"two of {said} coincide"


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
