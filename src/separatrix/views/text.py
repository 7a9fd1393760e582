"""Values as every view writes them. Users' text never acts as a control code, markup or formula."""

import math
import numbers
import re
import unicodedata
from collections.abc import Callable

_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(value: object, width: int | None = None) -> str:
    r"""``value`` on one line, with control codes spelt out, cut to ``width`` characters.

    >>> print(printable("red\x1b[31m\nline"))
    red\x1b[31m\nline
    """
    text = str(value)
    if not text.isprintable():
        text = "".join(ascii(character)[1:-1] if _acts(character) else character for character in text)
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def _acts(character: str) -> bool:
    return unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"} or character in _REORDERING


def broken(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """Pieces that join to ``text``, each within ``width``. They end at a space or an underscore where they can.

    >>> broken("blood_pressure at rest", 8, len)
    ['blood_', 'pressure ', 'at rest']
    """
    pieces = [""]
    for word in re.findall(r"[^ _]+[ _]*|[ _]+", text):
        for part in [word] if measure(word.rstrip()) <= width else word:
            is_full = pieces[-1] and measure((pieces[-1] + part).rstrip()) > width
            if is_full and not unicodedata.category(part[0]).startswith("M"):  # A mark stays on its letter.
                pieces.append("")
            pieces[-1] += part
    return pieces


def named(label: object) -> str:
    """A class as it reads in a sentence or a legend, where a bare number would not be taken for one.

    >>> named(-1), named("spam")
    ('class −1', 'spam')
    """
    return f"class {label}".replace("-", "−") if isinstance(label, numbers.Number) else printable(label)


def quantity(value: float, digits: int = 4, *, padded: bool = False, grouped: bool = True) -> str:
    """At least ``digits`` significant digits, and a power of ten only where the zeros would be too many to count.

    ``padded`` keeps trailing zeros, as a column of numbers should. ``grouped`` puts commas between thousands.

    >>> [quantity(value) for value in (61943.2, 1234567.8, 0.5, 0.000012341, 3e-12)]
    ['61,943', '1,234,568', '0.5', '0.00001234', '3e-12']
    """
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value:z{'#' * padded}.{digits}g}"
    text = f"{value:{',' * grouped}.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text and not padded else text


def percent(share: float) -> str:
    """Only all is 100%, and only none 0%.

    >>> [percent(share) for share in (1, 0.99999, 0.5, 1e-9, 0, math.nan)]
    ['100%', '>99.9%', '50.0%', '<0.1%', '0%', '-']
    """
    if math.isnan(share):
        return "-"
    if share in (0, 1):
        return f"{share:.0%}"
    return ">99.9%" if share >= 0.9995 else "<0.1%" if share < 0.0005 else f"{share:.1%}"
