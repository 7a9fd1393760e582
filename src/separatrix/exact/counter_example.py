"""Searches for points on which a formula fails to be a kernel.

Floating point proposes them, small and round ones first. Fractions or interval arithmetic then confirm them.
"""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Floats
from separatrix.exact.domain import Domain, call_on_intervals, interval_of
from separatrix.exact.space import Point, call_on_fractions
from separatrix.kernels.syntax import Node
from separatrix.kernels.validity import DOUBLE_ROUNDING, Flaw, flaw_in

ROUND_NUMBERS = tuple(map(Fraction, ["0", "1", "2", "-1", "3", "-2", "1/2", "-1/2", "4", "5"]))
GRID_STEPS = tuple(map(Fraction, ["1", "1/2", "1/8", "4", "1/64", "32"]))
FEW, MANY = 8, 49
# A flaw of this size, on a unit diagonal, shows in the four digits that the working prints.
PLAIN_TO_SEE = 3e-3

Value = Fraction | Decimal  # A Decimal is rounded.


class CounterExample(NamedTuple):
    """With ``coefficients`` c, c'Kc is ``value`` < 0. Without them, K is not symmetric."""

    points: tuple[Point, ...]
    gram: tuple[tuple[Value, ...], ...]
    coefficients: tuple[int, ...] | None
    value: Value


@dataclass(frozen=True)
class Search:
    tree: Node  # In the coordinates x1, z1, ...
    width: int
    domain: Domain

    def counter_example(self) -> tuple[CounterExample | None, int]:
        """The plainest one that is found, and how many points were tried."""
        tried: set[Point] = set()
        for points, gram, tolerance in self._trials():
            tried.update(points)
            if (flaw := flaw_in(gram, tolerance)) and (found := self._confirmed(points, gram, flaw)):
                return found, len(tried)
        return None, len(tried)

    def undefined_pair(self) -> tuple[Point, Point] | None:
        points = next(self._samples())
        pairs = np.argwhere(np.isnan(self._gram(points))).tolist()
        # Overflow gives NaN too, as in inf - inf, where the intervals still have finite ends.
        return next(((points[i], points[j]) for i, j in pairs if not self._overflows(points[i], points[j])), None)

    def has_values(self) -> bool:
        return any(self._defined(points)[0] for points in self._samples())

    def _overflows(self, x: Point, z: Point) -> bool:
        try:
            self._gram([x, z], over="raise")
        except FloatingPointError:
            return True
        return False

    def _trials(self) -> Iterator[tuple[list[Point], Floats, float]]:
        samples = map(self._defined, self._samples())
        few, gram = next(samples)
        for size in (1, 2, 3, 4):
            for rows in sorted(itertools.combinations(range(len(few)), size), key=max):
                yield [few[i] for i in rows], gram[np.ix_(rows, rows)], PLAIN_TO_SEE / size
        rest = [(points, gram) for points, gram in samples if points]
        for tolerance in (PLAIN_TO_SEE / FEW, DOUBLE_ROUNDING):
            yield from ((points, gram, tolerance) for points, gram in rest)

    def _samples(self) -> Iterator[list[Point]]:
        """A few round points; then points on a line at several scales, and grids and scatters of the same numbers."""
        low, high, _, _ = self.domain
        anchor = Fraction(0) if self.domain.holds(Fraction(0)) else next(end for end in (low, high) if end is not None)
        lines = [[anchor + step * k for k in sorted(range(-12, 13), key=abs)] for step in GRID_STEPS]
        if low is not None and high is not None:
            lines.insert(0, [low + (high - low) * Fraction(k, 32) for k in sorted(range(33), key=lambda k: -(k & -k))])
        lines = [inside for line in lines if (inside := list(filter(self.domain.holds, line)))]
        few = list(dict.fromkeys([*filter(self.domain.holds, ROUND_NUMBERS), *lines[0]]))[:FEW]
        rest = (few[0],) * (self.width - 1)
        corners = [(a, b, *rest[1:]) for b in few[1:2] for a in few[:2]] if rest else []
        yield [(value, *rest) for value in few[: FEW - len(corners)]] + corners
        yield from ([(value, *rest) for value in line] for line in lines)
        choices = random.Random(0).choices
        for line in lines if rest else ():
            yield [(a, b, *rest[1:]) for a in line[:FEW] for b in line[:FEW]]
            yield list(dict.fromkeys(tuple(choices(line[:7], k=self.width)) for _ in range(MANY)))

    def _defined(self, points: list[Point]) -> tuple[list[Point], Floats]:
        """The points that have a value with each earlier one that is kept, and their matrix."""
        gram, kept = self._gram(points), list[int]()
        is_finite = abs(gram) < 1e150
        for i in range(len(points)):
            if is_finite[i, [*kept, i]].all() and is_finite[kept, i].all():
                kept.append(i)
        return [points[i] for i in kept], gram[np.ix_(kept, kept)]

    def _gram(self, points: Sequence[Point], over: Any = "ignore") -> Floats:
        rows = np.array(points, np.float64)

        def coordinate(name: str) -> Floats:
            return np.expand_dims(rows[:, int(name[1:]) - 1], 1 if name[0] == "x" else 0)

        with np.errstate(all="ignore", over=over):
            return np.broadcast_to(self.tree.evaluate(coordinate, _call_on_floats, np.float64), (len(rows),) * 2)

    def _value(self, x: Point, z: Point, call: Any, number: Any) -> Any:
        return self.tree.evaluate(lambda name: number((x if name[0] == "x" else z)[int(name[1:]) - 1]), call, number)

    def _sum(self, weighted: Sequence[tuple[int, Point, Point]]) -> Value | None:
        """Σ weight·k(x, z); None if even its first digits are in doubt."""
        try:
            return sum((w * self._value(x, z, call_on_fractions, Fraction) for w, x, z in weighted), Fraction(0))
        except (ValueError, ZeroDivisionError):
            total: Any = sum(w * self._value(x, z, call_on_intervals, interval_of) for w, x, z in weighted)
        low, high = float(total.a), float(total.b)
        return Decimal((low + high) / 2) if high - low < 1e-4 * abs(low) < math.inf else None

    def _confirmed(self, points: list[Point], gram: Floats, flaw: Flaw) -> CounterExample | None:
        if flaw.coefficients is None:
            x, z = chosen = [points[row] for row in flaw.rows]
            c, value = None, self._sum([(1, x, z), (-1, z, x)])
        else:
            whole = _whole(flaw.coefficients, gram[np.ix_(flaw.rows, flaw.rows)])
            used = [(weight, points[row]) for weight, row in zip(whole, flaw.rows, strict=True) if weight]
            c, chosen = tuple(weight for weight, _ in used), [point for _, point in used]
            value = self._sum([(a * b, x, z) for a, x in used for b, z in used])
        if not value or (c is not None and value > 0):
            return None
        cells = [[self._sum([(1, x, z)]) for z in chosen] for x in chosen]
        # An entry whose digits are all in doubt is 0 but for rounding.
        matrix = tuple(tuple(Decimal(0) if cell is None else cell for cell in row) for row in cells)
        return CounterExample(tuple(chosen), matrix, c, value)


def _whole(direction: Floats, gram: Floats) -> tuple[int, ...]:
    """Whole numbers with a clearly negative c'Kc: the smallest for a few points, or else some near the direction."""
    small = itertools.product(range(-3, 4), repeat=len(gram)) if len(gram) <= 4 else ()
    for c in map(np.array, sorted(small, key=lambda c: (sum(map(abs, c)), [-each for each in c]))):
        if c @ gram @ c < -PLAIN_TO_SEE * abs(c) @ abs(gram) @ abs(c):
            return tuple(c.tolist())
    for scale in (*range(1, 11), *(m * 10**n for n in range(1, 15) for m in (2, 5, 10))):
        c = np.round(scale * direction)
        if c @ gram @ c < 0.1 * scale**2 * (direction @ gram @ direction):
            break
    return tuple(map(int, c))


def _call_on_floats(function: str, t: Any, other: Any = None) -> Any:
    """NaN where the function has no value, so that nothing later can turn that into a number."""
    if function == "pi":
        return np.float64(np.pi)
    if function in ("reciprocal", "log"):
        t = np.where(t == 0, np.nan, t)
    if other is None:
        return getattr(np, function)(t)
    if function == "pow":
        return np.where(np.isnan(t + other) | ((t == 0) & (other < 0)), np.nan, np.power(t, other))
    return (np.minimum if function == "min" else np.maximum)(t, other)
