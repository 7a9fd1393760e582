"""A formula as the symbols and boxes that a typesetter sees. TeX and MathML only spell this structure.

It is the one place that reads our Unicode notation, and that decides what is stacked and which brackets grow.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, cast

from separatrix.views.worked.document import Brackets, Cut, Formula, Math, Name, Power, Ratio, Root, walk
from separatrix.views.worked.plain import math_text

# Brackets that grow with their contents cannot break across lines, so long lists get plain ones.
MAX_UNBROKEN = 30

Role = Literal["number", "function", "words", "pause", "infix", "operator", "letter", "comma", "space", "sign", "name"]

_NOTATION = re.compile(
    r"""(?P<subscript>[₀-₉ᵢⱼₖᵥₙ]+) | (?P<superscript>[²ⁿ′]) | (?P<half>½) | (?P<number>[0-9]+(?:\.[0-9]+)?)
      | (?P<function>[ ]?\b(?:ln|exp|sinh?|cosh?|tanh|min|max)(?![a-z])[ ]?)
      | (?P<words>[ ]?\b[a-z]{2,}(?:[ ][a-z]{2,})*\b[ ]?)
      | (?P<pause>[,:][ ]{2}) | (?P<infix>[ ]?[=≠≈≤≥<>×][ ]?|[ ][−+|][ ])
      | (?P<operator>[ΣΠ]) | (?P<letter>[^\W\d]) | (?P<comma>,) | (?P<space>[ ]) | (?P<sign>.)""",
    re.VERBOSE,
)
_VARIABLE = re.compile("([xyz])([0-9]*)")


@dataclass(frozen=True)
class Symbol:
    """Only a "name" holds a user's text. Words and functions keep the spaces around them."""

    role: Role
    text: str


@dataclass(frozen=True)
class Scripted:
    base: "Row"
    below: "Row" = ()
    above: "Row" = ()


@dataclass(frozen=True)
class Stack:
    top: "Row"
    bottom: "Row"


@dataclass(frozen=True)
class Radical:
    body: "Row"


@dataclass(frozen=True)
class Fence:
    """Round brackets that stay on one line with their contents."""

    body: "Row"
    grows: bool


Box: TypeAlias = Symbol | Scripted | Stack | Radical | Fence
Row: TypeAlias = tuple[Box, ...]

PRIME = (Symbol("sign", "′"),)


def laid_out(math: Math, *, in_stack: bool = False) -> Row:
    """The boxes of a formula, from left to right.

    >>> laid_out("2α₁")[1]
    Scripted(base=(Symbol(role='letter', text='α'),), below=(Symbol(role='number', text='1'),), above=())
    """
    row: list[Box] = []
    for box in _boxes(math, in_stack):
        if isinstance(box, Scripted) and not box.base and row:
            box = _attached(box, (row.pop(),))
        row.append(box)
    return tuple(row)


def _boxes(math: Math, in_stack: bool) -> Iterator[Box]:
    """A script of the notation comes with no base; it belongs to the box before it."""
    match math:
        case str():
            yield from map(_symbol, _NOTATION.finditer(math))
        case Name() if variable := _VARIABLE.fullmatch(math.text):
            letter = Symbol("letter", variable[1])
            yield Scripted((letter,), below=laid_out(variable[2])) if variable[2] else letter
        case Name():
            yield Symbol("name", math.text)
        case Cut():
            yield from _boxes(math.digits + "…", in_stack)
        case Ratio(str() as top, str() as bottom) if in_stack and (top + bottom).isdecimal():
            yield from _boxes(f"{top}/{bottom}", in_stack)  # A stack of stacks is too small to read.
        case Ratio():
            yield Stack(laid_out(math.top, in_stack=True), laid_out(math.bottom, in_stack=True))
        case Root():
            yield Radical(laid_out(math.body, in_stack=in_stack))
        case Power():
            exponent = str(math.exponent).replace("-", "−") if isinstance(math.exponent, int) else math.exponent
            script = Scripted((), above=laid_out(exponent, in_stack=True))
            yield _attached(script, laid_out(math.base, in_stack=in_stack))
        case Brackets() if not isinstance(math.body, Ratio) and len(math_text(math.body)) > MAX_UNBROKEN:
            yield from (Symbol("sign", "("), *_boxes(math.body, in_stack), Symbol("sign", ")"))
        case Brackets():
            body = laid_out(math.body, in_stack=in_stack)
            yield Fence(body, grows=any(isinstance(box, Stack) for box in walk(body)))
        case Formula():
            for part in math.parts:
                yield from _boxes(part, in_stack)


def _symbol(token: re.Match[str]) -> Box:
    match token.lastgroup:
        case "subscript":
            text = unicodedata.normalize("NFKC", token[0])
            return Scripted((), below=laid_out(text if text.isdecimal() else Formula(tuple(text))))
        case "superscript":
            return Scripted((), above=PRIME if token[0] == "′" else laid_out(unicodedata.normalize("NFKC", token[0])))
        case "half":
            return Stack(laid_out("1"), laid_out("2"))
        case "pause" | "infix":
            return Symbol(cast(Role, token.lastgroup), token[0].strip())
    return Symbol(cast(Role, token.lastgroup), token[0])


def _attached(script: Scripted, base: Row) -> Scripted:
    """A power of x₁ stands above its index."""
    match base:
        case (Scripted(above=()) as indexed,) if not script.below:
            return replace(indexed, above=script.above)
    return replace(script, base=base)
