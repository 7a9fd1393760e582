"""Users' text made safe to show: it never acts as a control code, markup or formula."""

import numbers
import unicodedata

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


def named(label: object, width: int | None = 32) -> str:
    """A class as it reads in a sentence or a legend, where a bare number would not be taken for one.

    >>> named(-1), named("spam")
    ('class −1', 'spam')
    """
    return f"class {label}".replace("-", "−") if isinstance(label, numbers.Number) else printable(label, width)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
