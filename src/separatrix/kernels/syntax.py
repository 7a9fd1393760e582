"""Reads the formulas of a feature map into trees. Only this grammar is known, and nothing is ever executed.

formulas = sum ("," sum)*
sum      = product (("+" | "-") product)*
product  = factor (("*" | "/") factor)*
factor   = ("+" | "-") factor | atom ("^" whole number)?
atom     = number | name | `any name` | #position | function "(" sum ")" | "√" atom | "(" sum ")"
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, NamedTuple, NoReturn

MAX_LENGTH = 10_000
MAX_DEPTH = 20
MAX_DEGREE = 20
MAX_TERMS = 2_000
MAX_DIGITS = 100
FUNCTIONS = ("abs", "cos", "exp", "log", "sin", "sqrt", "tanh")

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
       | (?P<superscript>[{SUPERSCRIPTS}]+)
       | (?P<name>[^\W\d{SUPERSCRIPTS}][^\W{SUPERSCRIPTS}]*|`[^`]+`|\#[0-9]+)
       | (?P<sign>\*\*|\S)""",
    re.VERBOSE,
)
_SPELLINGS = {"**": "^", "·": "*", "⋅": "*", "×": "*", "−": "-", "ln": "log"}


class Node(NamedTuple):
    """One step of a formula. ``value`` is the number, the variable as written, the exponent or the function."""

    kind: Literal["number", "variable", "sum", "product", "power", "call"]
    value: Any = None
    parts: tuple["Node", ...] = ()

    def variables(self) -> Iterator[str]:
        return (node.value for node in self.walk() if node.kind == "variable")

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def evaluate(self, variable: Callable[[str], Any], call: Callable[..., Any], number: Callable[[Any], Any]) -> Any:
        """The formula as written, in whatever arithmetic the three functions speak. Dividing calls "reciprocal"."""
        if self.kind in ("number", "variable"):
            return (number if self.kind == "number" else variable)(self.value)
        values = (part.evaluate(variable, call, number) for part in self.parts)
        if self.kind in ("sum", "product"):
            return sum(values) if self.kind == "sum" else math.prod(values)
        if self.kind == "call":
            return call(self.value, *values)
        return next(values) ** self.value if self.value >= 0 else call("reciprocal", next(values) ** -self.value)


@lru_cache(maxsize=64)
def parse(text: str) -> tuple[Node, ...]:
    """One tree per comma-separated formula, or ValueError if the text is outside the grammar or its limits."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"The feature map has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    trees = Parser(text).formulas()
    require_expandable(trees)
    return trees


def require_expandable(trees: Iterable[Node]) -> None:
    """Raise ValueError if multiplying the formulas out would pass a limit."""
    if sum(_size(tree).work for tree in trees) > MAX_TERMS:
        _refuse_terms()


def rename(text: str, new_name: Callable[[str], str], names: set[str]) -> str:
    """The text with each variable among ``names`` replaced."""

    def replace(token: re.Match[str]) -> str:
        is_call = text[token.end() :].lstrip().startswith("(")
        return new_name(token[0]) if token[0] in names and not is_call else token[0]

    return _TOKEN.sub(replace, text)


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


class Parser:
    """One method for each rule of the grammar. A subclass may extend it."""

    token_pattern = _TOKEN

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [
            _Token(str(match.lastgroup), match[0], match.start()) for match in self.token_pattern.finditer(text)
        ]
        if _is_bracketed_list(self.tokens):
            self.tokens = self.tokens[1:-1]
        self.tokens.append(_Token("end", "", len(text)))
        self.at = 0
        self.depth = 0

    def formulas(self) -> tuple[Node, ...]:
        trees = [self.sum()]
        while self.take(","):
            trees.append(self.sum())
        token = self.tokens[self.at]
        if token.kind in ("name", "number") or token.text in ("(", "√"):
            self.fail("put * between factors, a comma between features, and `backticks` round a name with spaces")
        if token.kind != "end":
            self.fail("only numbers, columns, + - * / ^, round brackets and commas are allowed")
        return tuple(trees)

    def sum(self) -> Node:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            terms.append(self.product() if sign == "+" else _negated(self.product()))
        return terms[0] if len(terms) == 1 else Node("sum", parts=tuple(terms))

    def product(self) -> Node:
        factors = [self.factor()]
        while (sign := self.take("*", "/")) or self.joins():
            factors.append(self.factor() if sign != "/" else Node("power", -1, (self.factor(),)))
        return factors[0] if len(factors) == 1 else Node("product", parts=tuple(factors))

    def joins(self) -> bool:
        """Whether another factor follows with no sign before it."""
        return False

    def factor(self) -> Node:
        if sign := self.take("+", "-"):
            inner = self.nested(self.factor)
            return inner if sign == "+" else _negated(inner)
        base = self.atom()
        if self.tokens[self.at].kind == "superscript" or self.take("^"):
            return self.raised(base)
        return base

    def raised(self, base: Node) -> Node:
        return Node("power", self.exponent(), (base,))

    def exponent(self) -> int:
        bracketed = self.take("(")
        sign = -1 if self.take("-") else 1
        digits = self.tokens[self.at].text.translate(str.maketrans(SUPERSCRIPTS, "0123456789"))
        if not re.fullmatch("[0-9]{1,3}", digits) or int(digits) > MAX_DEGREE:
            self.fail(f"a power must be a whole number up to {MAX_DEGREE}; sqrt and exp give the others")
        self.at += 1
        if (bracketed and not self.take(")")) or self.take("^"):
            self.fail(f"a power must be one whole number up to {MAX_DEGREE}; sqrt and exp give the others")
        return sign * int(digits)

    def atom(self) -> Node:
        if self.take("√"):
            return Node("call", "sqrt", (self.nested(self.atom),))
        if self.take("("):
            inner = self.nested(self.sum)
            if not self.take(")"):
                self.fail("a closing bracket is expected, or a sign such as the * of 2*x1")
            return inner
        token = self.tokens[self.at]
        if token.kind == "number":
            digits, _, exponent = token.text.lower().partition("e")
            if len(exponent) > 4 or len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
                self.fail(f"a number may have {MAX_DIGITS} digits at most")
            self.at += 1
            return Node("number", Fraction(token.text))
        if token.kind != "name":
            self.expected()
        if self.tokens[self.at + 1].text != "(":
            self.at += 1
            return Node("variable", token.text)
        function = self.take(*FUNCTIONS)
        if not function:
            self.fail(f"the functions are {', '.join(FUNCTIONS)}; write a product with *")
        return Node("call", function, (self.atom(),))

    def nested(self, rule: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"brackets and signs may nest {MAX_DEPTH} deep at most")
        node = rule()
        self.depth -= 1
        return node

    def take(self, *wanted: str) -> str | None:
        text = self.tokens[self.at].text
        text = _SPELLINGS.get(text, text)
        if text not in wanted:
            return None
        self.at += 1
        return text

    def expected(self) -> NoReturn:
        self.fail('a number, a column or an opening bracket is expected, as in "x1, x1*x2"')

    def fail(self, advice: str) -> NoReturn:
        token = self.tokens[self.at]
        place = "at its end" if token.kind == "end" else f"at {token.text[:30]!r} (character {token.start + 1})"
        shown = self.text if len(self.text) <= 60 else self.text[:57] + "..."
        raise ValueError(f"Cannot read the formula {shown!r} {place}: {advice}.")


def _is_bracketed_list(tokens: list[_Token]) -> bool:
    """Whether one pair of brackets holds everything, as in the textbook's (x1, x1*x2)."""
    if len(tokens) < 2 or tokens[0].text + tokens[-1].text not in ("()", "[]"):
        return False
    depth = 0
    for token in tokens[1:-1]:
        depth += (token.text == "(") - (token.text == ")")
        if depth < 0:
            return False
    return True


def _negated(node: Node) -> Node:
    return Node("product", parts=(Node("number", Fraction(-1)), node))


class _Size(NamedTuple):
    """Upper bounds on a formula once multiplied out, found without multiplying."""

    degree: int
    terms: int
    digits: int
    enclosed: int = 0  # Terms inside functions and denominators, each of which counts as one variable outside.

    @property
    def work(self) -> int:
        return self.terms + self.enclosed


def _size(node: Node) -> _Size:
    if node.kind == "number":
        return _Size(0, 1, len(str(node.value)))
    if node.kind == "variable":
        return _Size(1, 1, 0)
    parts = [_size(part) for part in node.parts]
    degrees, terms, digits, enclosed = zip(*parts, strict=True)
    if node.kind == "sum":
        size = _Size(max(degrees), sum(terms), max(digits), sum(enclosed))
    elif node.kind == "product":
        size = _Size(sum(degrees), math.prod(terms), sum(digits), sum(enclosed))
    elif node.kind == "power" and node.value >= 0:
        n = node.value
        size = _Size(n * degrees[0], math.comb(terms[0] + n - 1, n), n * digits[0], enclosed[0])
    else:
        n = -node.value if node.kind == "power" else 1
        inside = sum(part.work for part in parts) if degrees[0] or node.kind == "call" else 0
        size = _Size(n * max(degrees), 1, n * max(digits), inside)
    if size.degree > MAX_DEGREE:
        raise ValueError(f"The formula has degree {size.degree}; the limit is {MAX_DEGREE}.")
    if size.digits > 10 * MAX_DIGITS:
        raise ValueError(f"The formula's constants multiply to over {10 * MAX_DIGITS:,} digits; use smaller ones.")
    if not size.enclosed:
        monomials = math.comb(len(set(node.variables())) + size.degree, size.degree)
        size = size._replace(terms=min(size.terms, monomials))
    if size.work > MAX_TERMS:
        _refuse_terms()
    return size


def _refuse_terms() -> NoReturn:
    raise ValueError(
        f"Multiplied out, the formula passes the limit of {MAX_TERMS:,} terms; "
        "a polynomial kernel reaches high degrees without listing them."
    )
