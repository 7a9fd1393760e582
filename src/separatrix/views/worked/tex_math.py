"""Formulas in TeX's notation, which LaTeX and Markdown share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from separatrix.views.worked.document import Math
from separatrix.views.worked.layout import PRIME, Box, Fence, Radical, Row, Scripted, Stack, Symbol, laid_out

_COMMANDS = {
    **{"α": "alpha", "γ": "gamma", "μ": "mu", "ξ": "xi", "π": "pi", "σ": "sigma", "φ": "varphi", "ψ": "psi"},
    **{"Σ": "sum", "Π": "prod", "·": "cdot", "×": "times", "≈": "approx", "≠": "ne", "≤": "le", "≥": "ge"},
    **{"…": "ldots", "‖": "Vert", "∞": "infty", "∫": "int"},
}
_SPELLINGS = {"−": "-", "′": r"\prime "} | {symbol: f"\\{command} " for symbol, command in _COMMANDS.items()}


@dataclass(frozen=True)
class Dialect:
    name: Callable[[str], str]  # Spells a user's text, which each format must escape in its own way.
    spellings: Mapping[str, str]  # Of the symbols that the format cannot take as they are.

    def write(self, math: Math) -> str:
        return self._row(laid_out(math))

    def _row(self, row: Row) -> str:
        return "".join(map(self._box, row))

    def _box(self, box: Box) -> str:
        match box:
            case Symbol():
                return self._symbol(box)
            case Scripted():
                is_plain = len(box.base) == 1 and not isinstance(box.base[0], Scripted | Stack)
                base = self._row(box.base).strip() if is_plain else f"{{{self._row(box.base)}}}"
                below = f"_{{{self._row(box.below)}}}" if box.below else ""
                above = "'" if box.above == PRIME else f"^{{{self._row(box.above)}}}" if box.above else ""
                return base + below + above
            case Stack():
                return rf"\frac{{{self._row(box.top)}}}{{{self._row(box.bottom)}}}"
            case Radical():
                return rf"\sqrt{{{self._row(box.body)}}}"
            case Fence():
                return rf"\left({self._row(box.body)}\right)" if box.grows else f"({self._row(box.body)})"

    def _symbol(self, symbol: Symbol) -> str:
        text = symbol.text
        spelt = self.spellings.get(text, _SPELLINGS.get(text, text))
        match symbol.role:
            case "name":
                return self.name(text)
            case "function":
                return f"\\{text.strip()} "
            case "words":
                return rf"\text{{{text}}}"
            case "pause":
                return r",\quad " if text == "," else r"{:}\quad "
            case "infix":
                return r" \mid " if text == "|" else f" {spelt.strip()} "
        return spelt
