"""Formulas as MathML, which browsers set without a script or a download."""

import html

from separatrix.views.text import printable
from separatrix.views.wide_tables import wraps
from separatrix.views.worked.document import Math
from separatrix.views.worked.layout import (
    MAX_UNBROKEN,
    PRIME,
    Box,
    Fence,
    Radical,
    Row,
    Scripted,
    Stack,
    Symbol,
    laid_out,
)
from separatrix.views.worked.plain import math_text


def to_mathml(math: Math, *, display: bool = False) -> str:
    """A formula as a run of ``<math>`` elements.

    Browsers never break a line inside one element, so a long formula is cut after its outermost signs and commas.
    """
    runs, is_long = [""], len(math_text(math)) > MAX_UNBROKEN
    for box in laid_out(math):
        if is_long and isinstance(box, Symbol) and box.role == "words" and box.text.startswith(" "):
            runs.append("")
        runs[-1] += _box(box)
        if is_long and isinstance(box, Symbol) and box.role in ("pause", "comma", "infix") and box.text != "|":
            runs.append("")
    opening = '<math displaystyle="true">' if display else "<math>"
    return "<wbr>".join(f"{opening}{run}</math>" for run in runs if run)


def _row(row: Row) -> str:
    return f"<mrow>{''.join(map(_box, row))}</mrow>"


def _box(box: Box) -> str:
    match box:
        case Symbol():
            return _symbol(box)
        case Scripted():
            tag = "msubsup" if box.below and box.above else "msub" if box.below else "msup"
            # As a row, a prime would be raised again.
            scripts = ("<mo>′</mo>" if row == PRIME else _row(row) for row in (box.below, box.above) if row)
            # In a row of its own, a letter's scripts would be set further from it.
            is_bare = (
                len(box.base) == 1 and isinstance(box.base[0], Symbol) and box.base[0].role in ("letter", "operator")
            )
            return f"<{tag}>{_box(box.base[0]) if is_bare else _row(box.base)}{''.join(scripts)}</{tag}>"
        case Stack():
            return f"<mfrac>{_row(box.top)}{_row(box.bottom)}</mfrac>"
        case Radical():
            return f"<msqrt>{_row(box.body)}</msqrt>"
        case Fence():
            grows = str(box.grows).lower()
            return f'<mrow><mo stretchy="{grows}">(</mo>{_row(box.body)}<mo stretchy="{grows}">)</mo></mrow>'


def _symbol(symbol: Symbol) -> str:
    text, before, after = html.escape(symbol.text.strip()), symbol.text.startswith(" "), symbol.text.endswith(" ")
    match symbol.role:
        case "name":
            kind = ' class="long"' * wraps(name := printable(symbol.text))
            return f"<mtext{kind}>{html.escape(name)}</mtext>"
        case "number":
            return f"<mn>{text}</mn>"
        case "letter":
            return f"<mi>{text}</mi>"
        case "function":
            return f"{_space(0.17 * before)}<mi>{text}</mi>{_space(0.17 * after)}"
        case "words":
            return f"{_space(0.5 * before)}<mtext>{text}</mtext>{_space(0.4 * after)}"
        case "operator":
            # At full size these would tower over a line whose limits are only a subscript.
            return f'<mo largeop="false" lspace="0.1em" rspace="0.17em">{"∑" if text == "Σ" else "∏"}</mo>'
        case "space":
            return _space(0.1)
        case "pause":
            return _operator(text, 0, 1)
        case "infix":
            return _operator(text, 0.25, 0.25)
        case "comma":
            return _operator(text, 0, 0.1)
    return _operator("⋅", 0.12, 0.12) if text == "·" else _operator(text, 0, 0)


def _operator(sign: str, before: float, after: float) -> str:
    """Spacing is stated, since a browser would take a sign at either end of a run for a prefix or a suffix."""
    return f'<mo stretchy="false" lspace="{before}em" rspace="{after}em">{sign}</mo>'


def _space(width: float) -> str:
    return f'<mspace width="{width}em"></mspace>' if width else ""
