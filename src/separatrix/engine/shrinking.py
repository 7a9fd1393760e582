"""Sets aside the variables that are resting at a bound, and brings their pulls up to date later."""

from typing import NamedTuple

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.engine.cpu.conditions import appraise
from separatrix.engine.evaluator import Precision
from separatrix.engine.gram import Gram
from separatrix.engine.problem import Variables


class _Frozen(NamedTuple):
    """Variables set aside together, those that stayed live, and what the coefficients of those were then."""

    members: Ints
    others: Ints
    their_coef: Floats


def violators(v: Variables, ends: Floats) -> Bools:
    """The variables that would move if each group's level stayed where the free variables put it now."""
    level = np.empty(len(ends))
    appraise(v, v.pull, ends, level)
    excess = v.pull - level[v.group]
    return np.asarray(np.where(excess > 0, v.coef < v.upper, v.coef > v.lower))


class Shrinker:
    """``live`` is a compact copy of some of ``everyone``, which `wake` writes back."""

    def __init__(self, everyone: Variables) -> None:
        self.everyone = self.live = everyone
        self.frozen: list[_Frozen] = []
        self._index = np.arange(everyone.coef.size)

    def _write_back(self) -> None:
        if self.frozen:
            everyone, live, index = self.everyone, self.live, self._index
            everyone.coef[index], everyone.pull[index], everyone.error[index] = live.coef, live.pull, live.error

    def keep(self, stay: Bools) -> None:
        self._write_back()
        leaving, positions = self._index[~stay], stay.nonzero()[0]
        self._index, self.live = self._index[positions], self.live.take(positions)
        self.frozen.append(_Frozen(leaving, self._index, self.live.coef.copy()))

    def wake(self, row: Ints, gram: Gram, precision: Precision) -> None:
        """A frozen variable needs only the net changes made since it froze."""
        self._write_back()
        for index, others, their_coef in self.frozen:
            drop = their_coef - self.everyone.coef[others]
            moved = drop.nonzero()[0]
            values, error = gram.sums(row[index], row[others[moved]], drop[moved], precision)
            self.everyone.pull[index] += values
            self.everyone.error[index] += error
