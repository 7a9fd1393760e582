"""A document as plain text."""

import re
import textwrap

from rich.cells import cell_len

from separatrix.views.text import printable
from separatrix.views.worked.document import (
    Block,
    Brackets,
    Cut,
    Display,
    Document,
    Formula,
    Heading,
    Math,
    Name,
    Power,
    Ratio,
    Root,
    Sentence,
    Table,
)

WIDTH = 100
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_KEEP_TOGETHER = "\x00"  # Stands for a space inside a formula during wrapping; printable() lets no real one through.


def to_text(document: Document) -> str:
    blocks = [f"{document.title}\n{'=' * len(document.title)}", *map(_block, document.blocks)]
    return "\n\n".join(blocks) + "\n"


def math_text(math: Math) -> str:
    match math:
        case str():
            return math
        case Name():
            return printable(math.text)
        case Cut():
            return math.digits + "…"
        case Ratio():
            return f"{_grouped(math.top, ' ')}/{_grouped(math.bottom, ' ·√')}"
        case Root():
            return "√" + _grouped(math.body, " ·")
        case Power(base, int() as exponent):
            return math_text(base) + str(exponent).translate(_SUPERSCRIPTS)
        case Power(base, exponent):
            assert not isinstance(exponent, int)
            return f"{math_text(base)}^({math_text(exponent)})"
        case Brackets():
            return f"({math_text(math.body)})"
        case Formula():
            texts = [math_text(part) for part in math.parts]
            # Written on one line, 1/2·x could be read as 1/(2·x).
            return "".join(
                f"({text})" if after.startswith("·") and _is_open(text, "") else text
                for text, after in zip(texts, [*texts[1:], ""], strict=False)
            )


def sentence_text(sentence: Sentence, space: str = " ") -> str:
    return "".join(
        printable(part) if isinstance(part, str) else math_text(part).replace(" ", space) for part in sentence.parts
    )


def _grouped(math: Math, operators: str) -> str:
    text = math_text(math)
    return f"({text})" if _is_open(text, operators) and not re.fullmatch(r"√\w+|√\([^()]*\)", text) else text


def _is_open(text: str, operators: str) -> bool:
    """Whether a slash or one of the operators stands outside all brackets."""
    depth = 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if depth == 0 and character in operators + "/":
            return True
    return False


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{block.text}\n{'-' * len(block.text)}"
        case Sentence():
            return _wrapped(sentence_text(block, _KEEP_TOGETHER), "", "").replace(_KEEP_TOGETHER, " ")
        case Display():
            return "\n".join(_wrapped(math_text(line), " " * 4, " " * 8) for line in block.lines)
        case Table():
            rows = [[sentence_text(cell) for cell in row] for row in (block.header, *block.rows)]
            widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
            rows.insert(1, ["-" * width for width in widths])
            padded = ((c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)) for row in rows)
            return "\n".join(("    " + "   ".join(row)).rstrip() for row in padded)


def _wrapped(text: str, first: str, rest: str) -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )
