"""A formula k(x, z) as a textbook writes it, read against a whitelist.

The grammar is that of ``kernels.syntax``, with these additions: the points x and z (or y, or x′) and their coordinates
x1, z1, ...; dot products such as x·z; |...| and ‖...‖; min, max, sinh and cosh; e and π; any exponent; and products
with no sign between their factors.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NoReturn

from separatrix._wording import quoted
from separatrix.kernels.features import expand
from separatrix.kernels.symbolic import Poly
from separatrix.kernels.syntax import FUNCTIONS, MAX_DEGREE, SUPERSCRIPTS, Node, Parser, require_expandable

MAX_LENGTH = 1_000
MAX_WIDTH = 99

# The columns of a formula's Poly. From NORM on, those of x are even, and the next one is the same for z.
DOT, NORM, FIRST_COORDINATE = 0, 2, 4

_POINT = r"(?:x['′]?|[yz])"
_TOKEN = re.compile(
    rf"""(?P<dot>(?:{_POINT}\s*(?:[.·⋅•]|\^?T|ᵀ|\^?⊤)\s*{_POINT}|x['′]\s*[yz])(?![A-Za-z0-9_₀-₉'′])
         |[<⟨]\s*{_POINT}\s*,\s*{_POINT}\s*[>⟩])
       | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
       | (?P<superscript>[{SUPERSCRIPTS}]+)
       | (?P<point>[xyz](?:_?[0-9]+|[₀-₉]+)?['′]?(?![A-Za-w]))
       | (?P<name>[^\W\d{SUPERSCRIPTS}]+)
       | (?P<sign>\*\*|\|\||\S)""",
    re.VERBOSE,
)
_FUNCTIONS = (*FUNCTIONS, "cosh", "sinh", "min", "max", "norm")
_DEFINITION = re.compile(r"\s*[kKκ]\s*\([^()]*\)\s*=")
_ONE, _HALF = Node("number", Fraction(1)), Fraction(1, 2)


@dataclass(frozen=True)
class KernelFormula:
    """Its variables are x, z, x1, z1, ... Besides functions, a call may be "dot", "norm", "pow" or "pi"."""

    text: str
    tree: Node
    length: int | None = None  # Of the points, where the formula leaves it open.

    @cached_property
    def width(self) -> int | None:
        """How many coordinates a point has; None if it may have any number."""
        loose = set(_loose_variables(self.tree))
        if loose & {"x", "z"} and loose - {"x", "z"}:
            raise ValueError(f"{quoted(self.text)} uses both a whole point and coordinates; write x.z, ‖x - z‖ or x1.")
        return max((int(name[1:] or 1) for name in loose), default=self.length)

    @cached_property
    def poly(self) -> Poly:
        """Multiplied out."""
        tree = _simplified(self.on(self.width))
        require_expandable([tree])
        columns = {"dot": DOT, "x": NORM, "z": NORM + 1}
        return expand(tree, lambda name: columns[name] if name in columns else column_of(name)).unweighted()

    def on(self, width: int | None) -> Node:
        """The tree in the coordinates of points of that width. With None, in "dot" and the lengths "x" and "z"."""

        def dot(a: str, b: str) -> Node:
            if width is None:
                return Node("variable", "dot") if a != b else Node("power", 2, (Node("variable", a),))
            pairs = ((Node("variable", f"{a}{j}"), Node("variable", f"{b}{j}")) for j in range(1, width + 1))
            return Node("sum", parts=tuple(Node("product", parts=pair) for pair in pairs))

        def square(a: Fraction, b: Fraction) -> Node:
            terms = {("x", "x"): a * a, ("x", "z"): 2 * a * b, ("z", "z"): b * b}
            products = (Node("product", parts=(Node("number", c), dot(*pair))) for pair, c in terms.items())
            return Node("sum", parts=tuple(products))

        def written_out(node: Node) -> Node:
            if node.kind == "variable":
                return Node("variable", node.value + "1" * (len(node.value) == 1))
            if node.kind == "call" and node.value == "dot":
                return dot(*(part.value for part in node.parts))
            if node.kind == "call" and node.value == "norm":
                if width == 1:
                    return Node("call", "abs", (written_out(node.parts[0]),))
                if width is None and node.parts[0].kind == "variable":
                    return node.parts[0]
                return Node("call", "sqrt", (square(*_weights(node.parts[0]) or (Fraction(0), Fraction(0))),))
            return node._replace(parts=tuple(map(written_out, node.parts)))

        return written_out(self.tree)


def read_formula(text: str) -> KernelFormula:
    """Raises ValueError on text outside the grammar.

    >>> read_formula("exp(-||x - z||^2 / 2)").width, read_formula("min(x, y)").width
    (None, 1)
    """
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise ValueError(f'A kernel\'s formula is text of up to {MAX_LENGTH:,} characters, such as "min(x, z)".')
    # Blanks in place of "k(x, z) =" keep the parser's messages pointing at the right character.
    lead = _DEFINITION.match(text)
    parser = _KernelParser(" " * lead.end() + text[lead.end() :] if lead else text)
    tree = parser.sum()
    if parser.tokens[parser.at].kind != "end":
        parser.fail('one formula in x and z is expected, such as "min(x, z)" or "(1 + x.z)^2"')
    return KernelFormula(text, tree)


def column_of(coordinate: str) -> int:
    return FIRST_COORDINATE + 2 * (int(coordinate[1:]) - 1) + (coordinate[0] == "z")


class _KernelParser(Parser):
    token_pattern = _TOKEN

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.open_bars: list[str] = []
        self.second: str | None = None  # How the formula spells the second point.

    def joins(self) -> bool:
        token = self.tokens[self.at]
        is_bar = token.text in ("|", "||", "‖") and not self.open_bars
        return is_bar or token.kind in ("dot", "point", "name") or token.text in ("(", "[", "√")

    def raised(self, base: Node) -> Node:
        if self.tokens[self.at].kind == "superscript":
            return super().raised(base)
        exponent = self.nested(self.factor)
        if self.joins() and any(exponent.variables()) and self.tokens[self.at - 1].text not in ")]}":
            self.fail("put brackets round the whole exponent, as in e^(x*z)")
        if base == Node("call", "exp", (_ONE,)):
            return Node("call", "exp", (exponent,))
        power = _constant(exponent)
        if power is None or power.denominator != 1:
            return Node("call", "pow", (base, exponent))
        if abs(power) > MAX_DEGREE:
            self.fail(f"a whole power may be {MAX_DEGREE} at most")
        return Node("power", int(power), (base,))

    def atom(self) -> Node:
        token = self.tokens[self.at]
        if token.kind in ("dot", "point"):
            names = (
                re.findall(_POINT, re.sub("['′](?=\\s*[yz])", "", token.text)) if token.kind == "dot" else [token.text]
            )
            variables = tuple(Node("variable", self.point(name)) for name in names)
            self.at += 1
            return Node("call", "dot", variables) if token.kind == "dot" else variables[0]
        if opening := self.take("[", "{"):
            return self.enclosed("]" if opening == "[" else "}")
        if bar := self.take("|", "||", "‖"):
            self.open_bars.append(bar)
            inner = self.enclosed(bar)
            self.open_bars.pop()
            # Beside a dot product, |x - z| is a length too.
            is_length = bar != "|" or (any(each.kind == "dot" for each in self.tokens) and _weights(inner))
            return self.length(inner) if is_length else Node("call", "abs", (inner,))
        if constant := self.take("e", "pi", "π"):
            return Node("call", "exp" if constant == "e" else "pi", (_ONE,))
        return self.call() if token.kind == "name" else super().atom()

    def call(self) -> Node:
        function = self.take(*_FUNCTIONS)
        if not function:
            self.fail(
                f"the points are x and z, and the functions are {', '.join(_FUNCTIONS)}. "
                "Put a number in place of a parameter"
            )
        bracket = self.take("(", "{", "[")
        if not bracket:
            self.fail(f"{function} needs brackets, as in {function}(x)")
        parts = [self.nested(self.sum)]
        if function in ("min", "max") and not self.take(","):
            self.fail(f"{function} takes two values, as in {function}(x, z)")
        if function in ("min", "max"):
            parts.append(self.nested(self.sum))
        self.close({"(": ")", "{": "}", "[": "]"}[bracket])
        return self.length(parts[0]) if function == "norm" else Node("call", function, tuple(parts))

    def enclosed(self, closing: str) -> Node:
        inner = self.nested(self.sum)
        self.close(closing)
        return inner

    def close(self, closing: str) -> None:
        if not self.take(closing):
            self.fail(f"a closing {closing} is expected")

    def length(self, inner: Node) -> Node:
        if _weights(inner) is None:
            self.fail("a length is taken of x, z, their difference or their sum, as in ||x - z||")
        return Node("call", "norm", (inner,))

    def point(self, name: str) -> str:
        """x, z, x1, z1, ..., however the formula spells them."""
        index = re.sub(r"\D", "", unicodedata.normalize("NFKC", name))
        if index and not (len(index) < 4 and 1 <= int(index) <= MAX_WIDTH):
            self.fail(f"coordinates count from 1 to {MAX_WIDTH}")
        letter = name[0] + "′" * (name[-1] in "'′")
        if letter != "x":
            if letter not in ("y", "z", "x′") or self.second not in (None, letter):
                self.fail("a kernel has two points; call them x and z")
            self.second = letter
        return ("x" if letter == "x" else "z") + (index and str(int(index)))

    def expected(self) -> NoReturn:
        self.fail('a number, a point or an opening bracket is expected, as in "min(x, z)"')


def _constant(node: Node) -> Fraction | None:
    """The value of a formula in plain numbers."""
    if any(node.variables()) or any(each.kind == "call" for each in node.walk()):
        return None
    require_expandable([node])
    return expand(node, column_of).poly.offset


def _weights(node: Node) -> tuple[Fraction, Fraction] | None:
    """(a, b) if the formula is a·x + b·z."""
    if not set(node.variables()) <= {"x", "z"} or any(each.kind == "call" for each in node.walk()):
        return None
    require_expandable([node])
    weights = [Fraction(0), Fraction(0)]
    for monomial, coefficient in expand(node, "xz".index).poly.terms:
        if len(monomial) != 1 or monomial[0][0].function or monomial[0][1] != 1:
            return None
        weights[monomial[0][0].column] = coefficient
    return weights[0], weights[1]


def _loose_variables(node: Node) -> Iterator[str]:
    """Those outside dot products and lengths."""
    if node.kind == "variable":
        yield node.value
    for part in () if node.kind == "call" and node.value in ("dot", "norm") else node.parts:
        yield from _loose_variables(part)


def _simplified(node: Node) -> Node:
    """With powers in the forms that the closure rules know. It has the same value wherever the formula has one."""
    node = node._replace(parts=tuple(_simplified(part) for part in node.parts))
    if node.kind == "call" and node.value == "pow":
        base, exponent = node.parts
        if (power := _constant(exponent)) is not None and (power - _HALF).denominator == 1 and abs(power) < MAX_DEGREE:
            return _power(Node("call", "sqrt", (base,)), int(2 * power))
        return Node("call", "exp", (Node("product", parts=(exponent, Node("call", "log", (base,)))),))
    return _power(node.parts[0], node.value) if node.kind == "power" else node


def _power(base: Node, n: int) -> Node:
    if base.kind == "power" and abs(base.value * n) <= MAX_DEGREE:
        return _power(base.parts[0], base.value * n)
    if base.kind == "product" and n < 0:
        return Node("product", parts=tuple(_power(part, n) for part in base.parts))
    if base.kind == "call" and base.value in ("abs", "sqrt") and n % 2 == 0:
        return _power(base.parts[0], n if base.value == "abs" else n // 2)
    if base.kind == "call" and base.value == "exp":
        return Node("call", "exp", (Node("product", parts=(Node("number", Fraction(n)), base.parts[0])),))
    return Node("power", n, (base,))
