"""The colours and shapes of classes, the same in every figure and page.

The colours are Okabe and Ito's, which stay distinct under the common kinds of colour blindness. Each class also has
its own shape, so that colour never carries the meaning alone.
"""

from typing import NamedTuple

INK = "#1b1f24"  # Text, the boundary and the rings of support vectors.
MUTED = "#5c6670"
RULE = "#d9dde2"
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#555555",
)
# Circle, triangle, square, diamond, inverted triangle, plus, cross and star. Eight shapes against seven colours give
# 56 classes a look of their own.
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", ":")


class Look(NamedTuple):
    colour: str
    marker: str
    dash: str


def look(index: int) -> Look:
    """How to draw the class at this position in sorted order: of two, the negative class is 0."""
    return Look(*(choices[index % len(choices)] for choices in (COLOURS, MARKERS, DASHES)))
