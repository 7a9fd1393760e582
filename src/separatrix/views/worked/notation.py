"""Numbers, surds, logarithms and polynomials as one writes them by hand."""

import decimal
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

from separatrix._wording import listing
from separatrix.exact.logarithm import Log, to_decimal
from separatrix.exact.tallies import Share, Stated
from separatrix.kernels.symbolic import Atom, Monomial, Poly, Surd
from separatrix.kernels.syntax import Node
from separatrix.views.worked.document import Brackets, Cut, Formula, Math, Name, Power, Ratio, Root, formula, joined

# A fraction of more digits than this tells a reader nothing.
MAX_DIGITS = 24
SHOWN_DIGITS = 4
CUT_DIGITS = 7
MAX_NINES = 12
MAX_NAMED_ROWS = 12

Exact = Fraction | int | Surd
Real = Exact | Decimal  # A Decimal is shown rounded.
SignedTerm = tuple[Real, Math | None]  # A coefficient and what it multiplies, if anything.


def _parts(value: Real) -> tuple[Fraction, int]:
    """The coefficient and the radicand."""
    return (value.coefficient, value.radicand) if isinstance(value, Surd) else (Fraction(value), 1)


def number(value: Real) -> Formula:
    """A fraction or surd in lowest terms."""
    if isinstance(value, Decimal):
        return rounded(value.normalize())
    coefficient, radicand = _parts(value)
    if is_long(value):
        return _decimal(approximate(value), cut=True)
    top: Math = str(abs(coefficient.numerator))
    if radicand != 1:
        top = Root(str(radicand)) if top == "1" else formula("{}{}", top, Root(str(radicand)))
    size = top if coefficient.denominator == 1 else Ratio(top, str(coefficient.denominator))
    return Formula(("−", size) if coefficient < 0 else (size,))


def is_long(value: Exact) -> bool:
    coefficient, radicand = _parts(value)
    return bool(abs(coefficient.numerator) * coefficient.denominator * radicand >= 10**MAX_DIGITS)


def datum(value: Exact) -> Formula:
    """A number from the user's table: a decimal wherever one is exact, as it was probably typed."""
    if isinstance(value, Surd):
        return datum(value.coefficient) if value.radicand == 1 else number(value)
    if 10**MAX_DIGITS % value.denominator or abs(value) >= 10**MAX_DIGITS:
        return number(value)
    with decimal.localcontext(prec=2 * MAX_DIGITS):
        return Formula((f"{to_decimal(Fraction(value)):f}".replace("-", "−"),))


def value_of(cell: object) -> Math:
    """A label or a categorical value."""
    return datum(cell) if isinstance(cell, int | Fraction) and not isinstance(cell, bool) else Name(str(cell))


def approximate(value: Exact) -> Decimal:
    return value.approximate() if isinstance(value, Surd) else to_decimal(Fraction(value))


def rounded(value: Decimal) -> Formula:
    return _decimal(value, cut=False)


def with_decimal(value: Real) -> Formula:
    """A number, followed by its decimal value where that helps."""
    if isinstance(value, Decimal):
        return number(value)
    coefficient, radicand = _parts(value)
    if coefficient.denominator == radicand == 1 or is_long(value):
        return number(value)
    close = approximate(value)
    sign = "=" if decimal.Context(prec=SHOWN_DIGITS).plus(close) == close else "≈"
    return formula(f"{{}} {sign} {{}}", number(value), rounded(close.normalize()))


def chance(close: Decimal, exact: Fraction | None = None) -> Formula:
    """ "= 1/2 = 0.5" or "≈ 0.99999": a probability, with the digits that keep it from looking certain."""
    nines = -(1 - close).adjusted() - 1 if close < 1 else 0
    if not SHOWN_DIGITS <= nines < MAX_NINES:
        return formula("≈ {}", rounded(close)) if exact is None else formula("= {}", with_decimal(exact))
    fraction = "" if exact is None or is_long(exact) else formula("= {} ", number(exact))
    return formula("{}≈ {}", fraction, _decimal(close, cut=False, shown=nines + 1 + (round(close, nines + 1) == 1)))


def _decimal(value: Decimal, *, cut: bool, shown: int = SHOWN_DIGITS) -> Formula:
    digits, rounding = (CUT_DIGITS, decimal.ROUND_DOWN) if cut else (shown, decimal.ROUND_HALF_UP)
    value = decimal.Context(prec=digits, rounding=rounding).plus(value)
    exponent = value.adjusted() if value and not -5 <= value.adjusted() < digits - cut else 0
    text = f"{value.scaleb(-exponent):f}".replace("-", "−") if value else "0"
    mantissa = Cut(text) if cut else text
    return formula("{}·{}", mantissa, Power("10", exponent)) if exponent else Formula((mantissa,))


def operand(value: Real) -> Math:
    """A number that is about to be multiplied or subtracted."""
    return Brackets(number(value)) if _parts(value)[0] < 0 else number(value)


def vector(items: Iterable[Math]) -> Formula:
    return Formula((Brackets(joined(", ", items)),))


def indexed(symbol: str, index: int) -> str:
    return symbol + str(index).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def combination(terms: Iterable[SignedTerm]) -> Formula:
    """A sum with no zero terms, no coefficients of 1 and no "+ −"."""
    parts: list[Math] = []
    for coefficient, body in terms:
        surd = Surd(*_parts(coefficient))
        if not surd.coefficient:
            continue
        negative = surd.coefficient < 0
        size = abs(coefficient) if isinstance(coefficient, Decimal) else surd * Fraction(-1 if negative else 1)
        parts.append((" − " if parts else "−") if negative else (" + " if parts else ""))
        if body is None:
            parts.append(number(size))
        elif Surd(*_parts(size)) == Surd(Fraction(1)):
            parts.append(body)
        else:
            parts.append(formula("{}·{}", number(size), body))
    return Formula(tuple(parts) or ("0",))


def polynomial(poly: Poly, names: Sequence[Math], factor: Surd | None = None) -> Formula:
    terms = poly.leading_first()
    return combination((factor * c if factor else c, product(monomial, names)) for monomial, c in terms)


def product(monomial: Monomial, names: Sequence[Math]) -> Math | None:
    factors = [_atom(atom, power, names) for atom, power in monomial]
    return joined("·", factors) if factors else None


def _atom(atom: Atom, power: int, names: Sequence[Math]) -> Math:
    base: Math
    if atom.argument is None:
        base = names[atom.column]
    else:
        base = _applied(atom.function, [polynomial(argument, names) for argument in atom.arguments])
    return base if power == 1 else Power(base if atom.argument is None and base != "x·z" else Brackets(base), power)


def _applied(function: str, arguments: Sequence[Math]) -> Math:
    match function:
        case "reciprocal":
            return Ratio("1", arguments[0])
        case "sqrt":
            return Root(arguments[0])
        case "abs" | "norm":
            return formula("|{}|" if function == "abs" else "‖{}‖", arguments[0])
        case "dot":
            return joined("·", arguments)
        case "pi":
            return "π"
    return formula("{}{}", function.replace("log", "ln"), Brackets(joined(", ", arguments)))


def as_typed(node: Node) -> Math:
    """A formula in x and z in the order that it was written, with the brackets that its reading needs."""
    if node.kind in ("number", "variable"):
        return datum(node.value) if node.kind == "number" else Name(node.value)
    if node.kind == "sum":
        signed = (_unsigned(part) for part in node.parts)
        return combination(
            (sign, Brackets(as_typed(part)) if part.kind == "sum" else as_typed(part)) for sign, part in signed
        )
    if node.kind == "product":
        return _typed_product(node)
    if node.kind == "power" or node.value == "pow":
        base = node.parts[0]
        is_whole = base.kind in ("number", "variable") or base.value in ("abs", "norm", "pi")
        exponent = node.value if node.kind == "power" else as_typed(node.parts[1])
        return Power(as_typed(base) if is_whole else Brackets(as_typed(base)), exponent)
    return _applied(node.value, list(map(as_typed, node.parts)))


def _unsigned(node: Node) -> tuple[int, Node]:
    """The parser writes a minus as a first factor of -1."""
    if node.kind != "product":
        return 1, node
    if node.parts[0] == Node("number", Fraction(-1)):
        sign, rest = _unsigned(node.parts[1])
        return -sign, rest
    sign, first = _unsigned(node.parts[0])
    return sign, node._replace(parts=(first, *node.parts[1:]))


def _typed_product(node: Node) -> Math:
    def multiplied(factors: Sequence[Node]) -> Math:
        is_open = [len(factors) > 1 and (f.kind in ("sum", "product") or f.value == "dot") for f in factors]
        return joined("·", (Brackets(as_typed(f)) if o else as_typed(f) for f, o in zip(factors, is_open, strict=True)))

    sign, node = _unsigned(node)
    if node.kind != "product":
        return combination([(sign, Brackets(as_typed(node)) if node.kind == "sum" else as_typed(node))])
    under = [part.parts[0] for part in node.parts[1:] if part.kind == "power" and part.value == -1]
    over = [node.parts[0], *(part for part in node.parts[1:] if part.kind != "power" or part.value != -1)]
    return combination([(sign, Ratio(multiplied(over), multiplied(under)) if under else multiplied(over))])


def logarithm(log: Log) -> Formula:
    if _is_long_log(log):
        return _decimal(log.approximate(), cut=True)
    inside = log.root or log.square
    ln = formula("ln {}", number(inside)) if inside.denominator == 1 else formula("ln{}", Brackets(number(inside)))
    return combination([(log.rational, None), (0 if inside == 1 else 1 if log.root else Fraction(1, 2), ln)])


def log_with_decimal(log: Log) -> Formula:
    if log.square == 1:
        return with_decimal(log.rational)
    return logarithm(log) if _is_long_log(log) else formula("{} ≈ {}", logarithm(log), rounded(log.approximate()))


def _is_long_log(log: Log) -> bool:
    return is_long(log.rational) or is_long(log.root or log.square)


def rows_named(rows: Sequence[int]) -> str:
    """Row indices as a reader counts them."""
    others = len(rows) - MAX_NAMED_ROWS
    shown = [str(i + 1) for i in rows[:MAX_NAMED_ROWS]] + [f"{others} more"] * (others > 0)
    return ("row " if len(rows) == 1 else "rows ") + listing(shown)


def event(column: str, value: object) -> Formula:
    return formula("{} = {}", Name(column), value_of(value))


def unreduced(share: Share) -> Math:
    """A share as it was counted or given: 2/4, not 1/2."""
    if isinstance(share, Stated) and share.total == 1:
        return datum(share.seen)
    sides = share.seen + share.added, share.total + share.all_added
    return Ratio(*(str(side) if side.denominator == 1 and not is_long(side) else datum(side) for side in sides))
