"""What every solver is told, and what it gives back."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from separatrix._progress import Watch
from separatrix._types import Floats

EXACT = 1e-14  # A relative duality gap at the level of rounding.
_MOST_EXTRA = 40  # Steps that may be spent on the way from tol to the goal.
_PATIENCE = 4  # Steps that gain nothing, before rounding is blamed.


class Limits(NamedTuple):
    tol: float  # The relative duality gap to reach.
    goal: float  # What to aim for: tol, or less for a problem so small that the last digits cost nothing.
    max_iter: int
    watch: Watch

    def report(self, gap: float) -> None:
        """Tell listeners how far a problem has come. It also ends a thread whose fit has been interrupted."""
        self.watch.advance(math.log(gap) / math.log(self.goal) if gap > self.goal else 1.0, gap)


class Solution(NamedTuple):
    """``w`` and ``multipliers`` have a row for each class if the classes share one problem."""

    w: Floats
    multipliers: Floats
    primal: float  # At w.
    dual: float  # No w has a primal below it.
    iterations: int

    @property
    def gap(self) -> float:
        """No primal is negative, so 0 is a lower bound too, and the gap is at most 1."""
        return max(self.primal - max(self.dual, 0.0), 0.0) / self.primal if self.primal else 0.0

    def improved(self, w: Floats, primal: float, multipliers: Floats, dual: float) -> "Solution":
        """With the better of each side. Where rounding cannot tell two primals apart, the later w is the nearer."""
        if not math.isfinite(primal - dual):
            raise OverflowError
        best = self._replace(w=w, primal=float(primal)) if primal <= self.primal * (1 + EXACT) else self
        return best._replace(multipliers=multipliers, dual=float(dual)) if dual > self.dual else best


class Stopping:
    """Decides, before each Newton step, whether to take it."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._gap, self._idle, self._extra = limits, math.inf, 0, 0

    def is_due(self, gap: float, iterations: int, *, has_gained: bool) -> bool:
        """``has_gained`` says whether the last step achieved anything that the gap may not show yet."""
        limits = self._limits
        limits.report(gap)
        self._idle = 0 if has_gained or gap < 0.9 * self._gap else self._idle + 1
        self._gap, self._extra = gap, self._extra + (gap <= limits.tol)
        is_spent = iterations >= limits.max_iter or self._idle >= _PATIENCE or self._extra > _MOST_EXTRA
        return gap <= limits.goal or is_spent


class Loss(Protocol):
    """A function of the rows' scores. `RowLoss` explains each member."""

    @property
    def scale(self) -> float: ...
    @property
    def cost(self) -> Floats: ...
    def zeros(self) -> Floats: ...
    def value(self, scores: Floats) -> float: ...
    def dual(self, multipliers: Floats) -> float: ...
    def smoothed(self, multipliers: Floats, sharpness: float) -> Any: ...


def origin(loss: Loss, width: int) -> Solution:
    """Where every solver starts."""
    zeros = loss.zeros()
    return Solution(np.zeros((*zeros.shape[:-1], width)), zeros, loss.value(zeros), 0.0, 0)
