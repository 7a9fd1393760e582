"""Sets aside the variables that are resting at a bound, and brings their gradient up to date later."""

from typing import NamedTuple

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.engine.backend import Gram
from separatrix.engine.problem import Dual, Precision, Variables


class _Frozen(NamedTuple):
    """Variables set aside together, those that stayed active, and what the coefficients of those were then."""

    members: Ints
    others: Ints
    their_coef: Floats


class Shrinker:
    """For one problem. ``active`` is a compact copy of some of its variables, which `wake` writes back."""

    def __init__(self, dual: Dual, v: Variables, gram: Gram, precision: Precision) -> None:
        self.dual, self.active = self._full_dual, self._everyone = dual, v
        self._gram, self._precision = gram, precision
        self._frozen: list[_Frozen] = []

    def _write_back(self, index: Ints) -> None:
        everyone, active = self._everyone, self.active
        everyone.coef[index], everyone.error[index] = active.coef, active.error
        everyone.neg_gradient[index] = active.neg_gradient

    def keep(self, stay: Bools) -> None:
        index, positions = self._frozen[-1].others if self._frozen else np.arange(stay.size), stay.nonzero()[0]
        if self._frozen:
            self._write_back(index)
        self.dual, self.active = self.dual.over(positions), self.active.take(positions)
        self._frozen.append(_Frozen(index[~stay], index[positions], self.active.coef.copy()))

    def wake(self) -> bool:
        """Returns whether any were frozen. Each needs only the net changes made since it froze."""
        if not (frozen := self._frozen):
            return False
        self._write_back(frozen[-1].others)
        self.dual, self.active, self._frozen = self._full_dual, self._everyone, []
        for members, others, their_coef in frozen:
            drop = np.zeros(self.dual.row.size)
            drop[others] = their_coef - self.active.coef[others]
            values, error = self._gram.expansion(self.dual, drop, members, self._precision)
            self.active.neg_gradient[members] += values
            self.active.error[members] += error
        return True
