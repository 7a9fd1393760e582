"""Formulas in TeX's notation, which LaTeX and Markdown share."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from separatrix.views.worked.document import Brackets, Cut, Formula, Math, Name, Power, Ratio, Root
from separatrix.views.worked.plain import math_text

# Brackets that grow with their contents cannot break across lines, so long lists get plain ones.
MAX_UNBROKEN = 30

_COMMANDS = {
    **{"α": "alpha", "μ": "mu", "ξ": "xi", "π": "pi", "σ": "sigma", "φ": "varphi", "θ": "theta"},
    **{"Σ": "sum", "Π": "prod", "·": "cdot", "×": "times", "≈": "approx", "≤": "le", "≥": "ge", "…": "ldots"},
    **{" | ": "mid", "‖": "Vert"},
    **{function: function for function in ("ln", "exp", "sin", "cos", "tanh", "max")},
}
_SPECIAL = {"−": "-", "²": "^{2}", "′": "'", "½": r"\frac{1}{2}", ",  ": r",\quad ", ":  ": r"{:}\quad "}
_PIECE = re.compile(r"(?P<subscript>[₀-₉ᵢⱼₖᵥ]+)|(?P<words> ?\b[a-z]{2,}(?: [a-z]{2,})*\b ?)|[,:]  | \| |.")


@dataclass(frozen=True)
class Dialect:
    name: Callable[[str], str]  # Spells a user's text, which each format must escape in its own way.
    breaking_comma: str = ", "
    in_ratio: bool = False

    def write(self, math: Math) -> str:
        match math:
            case str():
                return _PIECE.sub(_piece, math)
            case Name():
                if variable := re.fullmatch("([xyz])([0-9]*)", math.text):
                    return variable[1] + (f"_{{{variable[2]}}}" if variable[2] else "")
                return self.name(math.text)
            case Cut():
                return self.write(math.digits + "…")
            case Ratio(str() as top, str() as bottom) if self.in_ratio and (top + bottom).isdecimal():
                return f"{top}/{bottom}"  # A stack of stacks is too small to read.
            case Ratio():
                inner = replace(self, in_ratio=True)
                return rf"\frac{{{inner.write(math.top)}}}{{{inner.write(math.bottom)}}}"
            case Root():
                return rf"\sqrt{{{self.write(math.body)}}}"
            case Power():
                return f"{{{self.write(math.base)}}}^{{{math.exponent}}}"
            case Brackets():
                if len(math_text(math.body)) > MAX_UNBROKEN:
                    return f"({self._breakable(math.body)})"
                body = self.write(math.body)
                return rf"\left({body}\right)" if r"\frac" in body else f"({body})"
            case Formula():
                return "".join(map(self.write, math.parts))

    def _breakable(self, math: Math) -> str:
        parts = math.parts if isinstance(math, Formula) else (math,)
        return "".join(self.breaking_comma if part == ", " else self.write(part) for part in parts)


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
