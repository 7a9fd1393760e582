"""Formulas as MathML, which browsers set without a script or a download."""

import html
import re
import unicodedata
from collections.abc import Iterator

from separatrix.views.text import printable
from separatrix.views.worked.document import Brackets, Cut, Formula, Math, Name, Power, Ratio, Root, walk
from separatrix.views.worked.plain import math_text
from separatrix.views.worked.tex_math import MAX_UNBROKEN

_TOKEN = re.compile(
    r"(?P<subscript>[₀-₉ᵢⱼₖᵥ]+)|(?P<superscript>[²′])|(?P<number>[0-9]+(?:\.[0-9]+)?)"
    r"|(?P<words> ?\b[a-z]{2,}(?: [a-z]{2,})*\b ?)|(?P<pause>[,:]  )|(?P<infix> ?[=≈≤≥<>×] ?| [−+|] )|."
)
_FUNCTIONS = frozenset({"ln", "exp", "sin", "cos", "tanh", "max"})
_BREAK = "<wbr>"


def to_mathml(math: Math, *, display: bool = False) -> str:
    """A formula as a run of ``<math>`` elements.

    Browsers never break a line inside one element, so a long formula is cut after its outermost signs and commas.
    """
    text = "".join(_elements(math))
    runs = text.split(_BREAK) if len(math_text(math)) > MAX_UNBROKEN else [text.replace(_BREAK, "")]
    opening = '<math displaystyle="true">' if display else "<math>"
    return _BREAK.join(f"{opening}{run}</math>" for run in runs if run)


def _row(math: Math) -> str:
    return f"<mrow>{''.join(element for element in _elements(math) if element != _BREAK)}</mrow>"


def _elements(math: Math) -> list[str]:
    elements: list[str] = []
    for part in _flattened(math):
        if not isinstance(part, str):
            elements.append(_structure(part))
            continue
        for token in _TOKEN.finditer(part):
            if token.lastgroup in ("subscript", "superscript"):
                elements.append(_script(elements.pop() if elements else "<mrow></mrow>", token))
            else:
                elements += _token(token)
    return elements


def _flattened(math: Math) -> Iterator[Math]:
    """The parts of one line. Brackets stay whole only where they must grow around a fraction."""
    if isinstance(math, Formula):
        for part in math.parts:
            yield from _flattened(part)
    elif isinstance(math, Cut):
        yield math.digits + "…"
    elif isinstance(math, Brackets) and len(math_text(math)) > MAX_UNBROKEN:
        yield from ("(", *_flattened(math.body), ")")
    else:
        yield math


def _structure(math: Math) -> str:
    match math:
        case Name():
            if variable := re.fullmatch("([xyz])([0-9]*)", math.text):
                letter = f"<mi>{variable[1]}</mi>"
                return f"<msub>{letter}<mn>{variable[2]}</mn></msub>" if variable[2] else letter
            return f"<mtext>{html.escape(printable(math.text))}</mtext>"
        case Ratio():
            return f"<mfrac>{_row(_unstacked(math.top))}{_row(_unstacked(math.bottom))}</mfrac>"
        case Root():
            return f"<msqrt>{_row(math.body)}</msqrt>"
        case Power():
            base = _structure(math.base) if isinstance(math.base, Name) else _row(math.base)
            return _raised(base, str(math.exponent).replace("-", "−"))
        case Brackets():
            grows = str(any(isinstance(node, Ratio) for node in walk(math))).lower()
            return f'<mrow><mo stretchy="{grows}">(</mo>{_row(math.body)}<mo stretchy="{grows}">)</mo></mrow>'
    return _row(math)


def _unstacked(math: Math) -> Math:
    """A stack of stacks is too small to read."""
    match math:
        case Formula((only,)):
            return _unstacked(only)
        case Ratio(str() as top, str() as bottom) if (top + bottom).isdecimal():
            return f"{top}/{bottom}"
    return math


def _script(base: str, token: re.Match[str]) -> str:
    text = unicodedata.normalize("NFKC", token[0])
    if token["subscript"]:
        return f"<msub>{base}{_row(Formula((text,) if text.isdecimal() else tuple(text)))}</msub>"
    return _raised(base, text)


def _raised(base: str, exponent: str) -> str:
    script = "<mo>′</mo>" if exponent == "′" else _row(exponent)  # As a row, a prime would be raised again.
    if base.startswith("<msub>"):
        return f"<msubsup>{base.removeprefix('<msub>').removesuffix('</msub>')}{script}</msubsup>"
    return f"<msup>{base}{script}</msup>"


def _token(token: re.Match[str]) -> list[str]:
    text, sign = token[0], html.escape(token[0].strip())
    match token.lastgroup:
        case "number":
            return [f"<mn>{text}</mn>"]
        case "words" if sign in _FUNCTIONS:
            return [_space(0.17 * text.startswith(" ")), f"<mi>{sign}</mi>", _space(0.17 * text.endswith(" "))]
        case "words":
            before, after = _space(0.5 * text.startswith(" ")), _space(0.4 * text.endswith(" "))
            return [before, _BREAK * text.startswith(" "), f"<mtext>{sign}</mtext>", after]
        case "pause":
            return [_operator(sign, 0, 1), _BREAK]
        case "infix":
            return [_operator(sign, 0.25, 0.25), _BREAK * (sign != "|")]
    if text == "½":
        return [_structure(Ratio("1", "2"))]
    if text in "ΣΠ":
        # At full size these would tower over a line whose limits are only a subscript.
        return [f'<mo largeop="false" lspace="0.1em" rspace="0.17em">{"∑" if text == "Σ" else "∏"}</mo>']
    if text.isalpha():
        return [f"<mi>{text}</mi>"]
    if text == " ":
        return [_space(0.1)]
    if text == ",":
        return [_operator(text, 0, 0.1), _BREAK]
    return [_operator("⋅", 0.12, 0.12) if text == "·" else _operator(sign, 0, 0)]


def _operator(sign: str, before: float, after: float) -> str:
    """Spacing is stated, since a browser would take a sign at either end of a run for a prefix or a suffix."""
    return f'<mo stretchy="false" lspace="{before}em" rspace="{after}em">{sign}</mo>'


def _space(width: float) -> str:
    return f'<mspace width="{width}em"></mspace>' if width else ""
