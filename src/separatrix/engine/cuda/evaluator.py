"""The device behind the engine's seam: an `Evaluator` and a `Gram` that pass their work to a `Space`."""

from typing import Any

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.engine.cpu.evaluator import ROUNDOFF, Evaluator, Precision, Side, share_for_degree
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.linear import without_drift
from separatrix.engine.cuda.crew import on_card, together
from separatrix.engine.cuda.descent import CardDescent
from separatrix.engine.cuda.space import Space
from separatrix.engine.cuda.stored import Sum
from separatrix.engine.problem import Variables
from separatrix.kernels.forms import PRECOMPUTED, explicit_features


class CardEvaluator(Evaluator):
    """Its blocks come back to the host, so they serve only for small samples. Its data is a `Space`."""

    def __init__(self, kernel: Any, space: Space) -> None:
        self.definite, self.typical_share = space.formula.definite, share_for_degree(space.formula.degree)
        self.is_explicit, self.is_given = explicit_features(kernel) is not None, kernel == PRECOMPUTED
        self.centre = space.formula.centre if self.is_explicit else None

    def sources(self, data: Space, index: Ints, precision: Precision) -> Side:
        return Side((data, index), np.ones(index.size), precision)

    targets = sources

    def rebalance(self, data: Space, row: Ints, v: Variables, negligible: float) -> float:
        return 0.0 if self.centre is None else without_drift(v, float(data.sizes[row].max() ** 2), negligible)

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        space, index = sources.rows
        values = on_card(lambda: space.block(index, targets.rows[1]))
        out.reshape(-1)[at[:, None] + np.arange(targets.size)] = values


class CardGram(Gram):
    descent = CardDescent

    def _sums(self, targets: Ints, sources: Ints, weights: Floats, precision: Precision) -> tuple[Floats, Floats]:
        if not (targets.size and sources.size):
            return np.zeros(targets.size), np.zeros(targets.size)
        space: Space = self.data
        values = together(space.sums, Sum(targets, sources, weights))
        with np.errstate(over="ignore", invalid="ignore"):
            reach = (np.abs(weights) * space.sizes[sources]).sum() * space.sizes[targets]
            return values, reach * (space.formula.roundings * ROUNDOFF[np.float64])
