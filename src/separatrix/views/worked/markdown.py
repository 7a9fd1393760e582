"""A document as Markdown, with formulas between dollar signs as notebooks and code hosts read them."""

import html
import re

from separatrix.views.text import printable
from separatrix.views.worked.document import Block, Display, Document, Heading, Math, Name, Sentence, Table, walk
from separatrix.views.worked.plain import math_text
from separatrix.views.worked.tex_math import Dialect

# Markdown readers disagree on escapes inside formulas, so a formula that would need them is set as text.
_SAFE_IN_FORMULAS = re.compile(r"[^\W_]+(?:[ ._-][^\W_]+)*")
_SPELLINGS = {"|": r"\vert ", "<": r"\lt ", ">": r"\gt "}  # These would end a cell or start a tag.


def to_markdown(document: Document) -> str:
    return "\n\n".join([f"# {document.title}", *map(_block, document.blocks)]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"## {block.text}"
        case Sentence():
            return _paragraph(_sentence(block))
        case Display():
            return "\n\n".join(_paragraph(_math(line, "$$")) for line in block.lines)
        case Table():
            rows = [[_sentence(cell) for cell in row] for row in (block.header, *block.rows)]
            rows.insert(1, ["---"] * len(block.header))
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _paragraph(text: str) -> str:
    """A name such as "- a" or "1. a" would start a list."""
    return re.sub(r"^\s*(\d*)([-+.)])(?=\s)", r"\1\\\2", text)


def _sentence(sentence: Sentence) -> str:
    return "".join(_escaped(part) if isinstance(part, str) else _math(part, "$") for part in sentence.parts)


def _math(math: Math, fence: str) -> str:
    if not all(_SAFE_IN_FORMULAS.fullmatch(node.text) for node in walk(math) if isinstance(node, Name)):
        return _escaped(math_text(math))
    return fence + Dialect(_name, _SPELLINGS).write(math).strip() + fence


def _name(text: str) -> str:
    return r"\_".join(rf"\text{{{word}}}" for word in text.split("_"))


def _escaped(text: str) -> str:
    text = html.escape(printable(text), quote=False)
    return re.sub(r"[\\`*_\[\]|$~#]|(?<=:)/|(?<=www)\.", r"\\\g<0>", text)
