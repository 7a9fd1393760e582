"""Formulas in TeX's notation, which LaTeX and Markdown share."""

import re
import unicodedata
from collections.abc import Callable

from separatrix.views.worked.document import Brackets, Cut, Formula, Math, Name, Power, Ratio, Root

# Brackets that grow with their contents cannot break across lines, so long lists get plain ones.
MAX_UNBROKEN = 160

_COMMANDS = {
    **{"α": "alpha", "μ": "mu", "ξ": "xi", "π": "pi", "σ": "sigma", "φ": "varphi", "θ": "theta"},
    **{"Σ": "sum", "Π": "prod", "·": "cdot", "×": "times", "≈": "approx", "≤": "le", "≥": "ge", "…": "ldots"},
    **{" | ": "mid", "‖": "Vert"},
    **{function: function for function in ("ln", "exp", "sin", "cos", "tanh", "max")},
}
_SPECIAL = {"−": "-", "²": "^{2}", "′": "'", ",  ": r",\quad "}
_PIECE = re.compile(r"(?P<subscript>[₀-₉ᵢⱼₖᵥ]+)|(?P<words> ?\b[a-z]{2,}(?: [a-z]{2,})*\b ?)|,  | \| |.")


def to_tex(math: Math, name: Callable[[str], str]) -> str:
    """``name`` spells a user's text, which each format must escape in its own way."""
    match math:
        case str():
            return _PIECE.sub(_piece, math)
        case Name():
            numbered = re.fullmatch("([xyz])([0-9]*)", math.text)
            return name(math.text) if not numbered else numbered[1] + (f"_{{{numbered[2]}}}" if numbered[2] else "")
        case Cut():
            return to_tex(math.digits + "…", name)
        case Ratio():
            return rf"\frac{{{to_tex(math.top, name)}}}{{{to_tex(math.bottom, name)}}}"
        case Root():
            return rf"\sqrt{{{to_tex(math.body, name)}}}"
        case Power():
            return f"{{{to_tex(math.base, name)}}}^{{{math.exponent}}}"
        case Brackets():
            body = to_tex(math.body, name)
            return rf"\left({body}\right)" if r"\frac" in body and len(body) <= MAX_UNBROKEN else f"({body})"
        case Formula():
            return "".join(to_tex(part, name) for part in math.parts)


def _piece(match: re.Match[str]) -> str:
    piece = match[0]
    if match["subscript"]:
        return f"_{{{unicodedata.normalize('NFKC', piece)}}}"
    if piece in _SPECIAL:
        return _SPECIAL[piece]
    key = piece.strip() if match["words"] else piece
    if key in _COMMANDS:
        return f"\\{_COMMANDS[key]} "
    return rf"\text{{{piece}}}" if match["words"] else piece
