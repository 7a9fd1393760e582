"""The numbers that a point's coordinates may take, and the range of a formula over them by interval arithmetic."""

import math
import re
from fractions import Fraction
from typing import Any, NamedTuple

from mpmath import iv

from separatrix._wording import quoted
from separatrix.exact.inputs import as_fraction

HUGE_EXPONENT = 1_000  # Beyond it exp is only bounded, since a tower of them would never finish.

_NAMED = {
    **dict.fromkeys(["real", "reals", "r", "all"], "(-inf, inf)"),
    **dict.fromkeys(["nonnegative", "non-negative"], "[0, inf)"),
    "positive": "(0, inf)",
}
_INTERVAL = re.compile(r"([\[(])([^,]+),([^,]+)([\])])")
_INEQUALITY = re.compile(r"(?:[xz,]*)(>=|≥|>)(.+)")


class Domain(NamedTuple):
    """An interval. None stands for an end at infinity."""

    low: Fraction | None = None
    high: Fraction | None = None
    has_low: bool = False
    has_high: bool = False

    def holds(self, value: Fraction) -> bool:
        above = self.low is None or self.low < value or (self.has_low and self.low == value)
        return above and (self.high is None or value < self.high or (self.has_high and value == self.high))

    @property
    def interval(self) -> Any:
        """With both of its ends."""
        low = -math.inf if self.low is None else interval_of(self.low).a
        return iv.mpf([low, math.inf if self.high is None else interval_of(self.high).b])

    def __str__(self) -> str:
        low, high = "-inf" if self.low is None else self.low, "inf" if self.high is None else self.high
        return f"{'[' if self.has_low else '('}{low}, {high}{']' if self.has_high else ')'}"


def read_domain(text: object) -> Domain:
    """An interval, by its name or its ends.

    >>> print(read_domain("positive"), read_domain("x >= 1/2"), read_domain("[0, 1]"))
    (0, inf) [1/2, inf) [0, 1]
    """
    spelt = "".join(str(text).lower().split()).replace("∞", "inf").replace("−", "-")
    spelt = _NAMED.get(spelt, spelt).replace(" ", "")
    if bound := _INEQUALITY.fullmatch(spelt):
        spelt = f"{'(' if bound[1] == '>' else '['}{bound[2]},inf)"
    if match := _INTERVAL.fullmatch(spelt):
        low, high = as_fraction(match[2]), as_fraction(match[3])
        are_read = (low is not None or match[2] == "-inf") and (high is not None or match[3] in ("inf", "+inf"))
        if are_read and (low is None or high is None or low < high):
            return Domain(low, high, match[1] == "[" and low is not None, match[4] == "]" and high is not None)
    raise ValueError(f'The domain is {quoted(text)}; use real, positive, nonnegative, or an interval such as "[0, 1]".')


def interval_of(number: Fraction) -> Any:
    return iv.mpf(number.numerator) / number.denominator


def call_on_intervals(function: str, t: Any, other: Any = None) -> Any:
    """An interval that holds the function's value at each argument where it has one."""
    match function:
        case "min" | "max":
            pick = min if function == "min" else max
            return iv.mpf([pick(t.a, other.a), pick(t.b, other.b)])
        case "pow":
            return _exp(other * call_on_intervals("log", t)) if t.a >= 0 else iv.mpf([-math.inf, math.inf])
        case "sqrt" | "log":
            return getattr(iv, function)(iv.mpf([max(t.a, 0), max(t.b, 0)]))
        case "tanh":
            return 1 - 2 / (_exp(2 * t) + 1)
        case "cosh" | "sinh":
            return (_exp(t) + _exp(-t) * (1 if function == "cosh" else -1)) / 2
        case "reciprocal":
            return 1 / t
        case "pi":
            return +iv.pi
    return {"abs": abs, "exp": _exp, "sin": iv.sin, "cos": iv.cos}[function](t)


def _exp(t: Any) -> Any:
    low = -math.inf if t.a < -HUGE_EXPONENT else min(t.a, HUGE_EXPONENT)
    return iv.exp(iv.mpf([low, math.inf if t.b > HUGE_EXPONENT else max(t.b, -HUGE_EXPONENT)]))
