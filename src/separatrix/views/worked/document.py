"""The parts of a worked solution. They say what is shown, and leave how to the renderers.

In a formula a plain string is our own notation, written in Unicode ("Σ αᵢ yᵢ"). Whatever a user wrote must be wrapped
in ``Name``. In a sentence every plain string is text, and renderers escape it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Name:
    """A column, value or label."""

    text: str


@dataclass(frozen=True)
class Cut:
    """The first digits of a number that is too long to print."""

    digits: str


@dataclass(frozen=True)
class Ratio:
    top: "Math"
    bottom: "Math"


@dataclass(frozen=True)
class Root:
    body: "Math"


@dataclass(frozen=True)
class Power:
    base: "Math"
    exponent: "int | Math"


@dataclass(frozen=True)
class Brackets:
    body: "Math"


@dataclass(frozen=True)
class Formula:
    parts: tuple["Math", ...]


Math: TypeAlias = str | Name | Cut | Ratio | Root | Power | Brackets | Formula


@dataclass(frozen=True)
class Sentence:
    """Text with formulas in it: a paragraph, or a table's cell."""

    parts: tuple[str | Formula, ...]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Display:
    """Formulas set apart, one to a line."""

    lines: tuple[Math, ...]


@dataclass(frozen=True)
class Table:
    header: tuple[Sentence, ...]
    rows: tuple[tuple[Sentence, ...], ...]


Block: TypeAlias = Heading | Sentence | Display | Table


@dataclass(frozen=True)
class Document:
    title: str
    blocks: tuple[Block, ...]


def formula(template: str, *values: Math) -> Formula:
    """Notation with a value in place of each ``{}``."""
    first, *rest = template.split("{}")
    parts = [first, *(part for pair in zip(values, rest, strict=True) for part in pair)]
    return Formula(tuple(part for part in parts if part != ""))


def say(template: str, *values: Math) -> Sentence:
    """A sentence with notation between dollar signs, and a value in place of each ``{}``.

    >>> say("Row {} has $y = {}$.", "3", "1").parts
    ('Row ', '3', ' has ', Formula(parts=('y = ', '1')), '.')
    """
    parts: list[str | Formula] = []
    left = list(values)
    for index, stretch in enumerate(template.split("$")):
        count = stretch.count("{}")
        filled, left = formula(stretch, *left[:count]), left[count:]
        parts += [filled] if index % 2 else map(_inline, filled.parts)
    assert not left, template
    return Sentence(tuple(parts))


def _inline(part: Math) -> str | Formula:
    return part.text if isinstance(part, Name) else part if isinstance(part, str | Formula) else Formula((part,))


def display(*lines: Math) -> Display:
    return Display(lines)


def table(header: Iterable[Math | Sentence], rows: Iterable[Iterable[Math | Sentence]]) -> Table:
    """Plain strings and names are text; all else is mathematics."""

    def cells(row: Iterable[Math | Sentence]) -> tuple[Sentence, ...]:
        return tuple(cell if isinstance(cell, Sentence) else Sentence((_inline(cell),)) for cell in row)

    return Table(cells(header), tuple(map(cells, rows)))


def joined(separator: str, items: Iterable[Math]) -> Formula:
    return Formula(tuple(part for item in items for part in (separator, item))[1:])


def walk(node: object) -> Iterator[object]:
    """A document or formula and everything in it."""
    yield node
    for child in node if isinstance(node, tuple) else vars(node).values() if is_dataclass(node) else ():
        yield from walk(child)
