"""Sets aside the variables that are resting at a bound, and brings their gradients up to date later."""

from typing import NamedTuple

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.engine.cpu.evaluator import Precision
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.loops.kkt import objective_and_gap
from separatrix.engine.problem import Variables


class _Frozen(NamedTuple):
    """Variables set aside together, those that stayed active, and what the coefficients of those were then."""

    members: Ints
    others: Ints
    their_coef: Floats


def violators(v: Variables, extremes: Floats) -> Bools:
    """The variables that would move if each group's bias stayed where the free variables put it now."""
    bias = np.empty(len(extremes))
    objective_and_gap(v, v.neg_gradient, extremes, bias)
    excess = v.neg_gradient - bias[v.group]
    return np.asarray(np.where(excess > 0, v.coef < v.upper, v.coef > v.lower))


class Shrinker:
    """``active`` is a compact copy of some of ``everyone``, which `wake` writes back."""

    def __init__(self, everyone: Variables) -> None:
        self.everyone = self.active = everyone
        self.frozen: list[_Frozen] = []
        self._index = np.arange(everyone.coef.size)

    def _write_back(self) -> None:
        if self.frozen:
            everyone, active, index = self.everyone, self.active, self._index
            everyone.coef[index], everyone.neg_gradient[index], everyone.error[index] = (
                active.coef,
                active.neg_gradient,
                active.error,
            )

    def keep(self, stay: Bools) -> None:
        self._write_back()
        leaving, positions = self._index[~stay], stay.nonzero()[0]
        self._index, self.active = self._index[positions], self.active.take(positions)
        self.frozen.append(_Frozen(leaving, self._index, self.active.coef.copy()))

    def wake(self, row: Ints, gram: Gram, precision: Precision) -> None:
        """A frozen variable needs only the net changes made since it froze."""
        self._write_back()
        for index, others, their_coef in self.frozen:
            drop = their_coef - self.everyone.coef[others]
            moved = drop.nonzero()[0]
            values, error = gram.sums(row[index], row[others[moved]], drop[moved], precision)
            self.everyone.neg_gradient[index] += values
            self.everyone.error[index] += error
