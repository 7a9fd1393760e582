"""The device's descent, as `solve` steers it: long bursts of rounds on the device, and a few decisions between them."""

import math
from dataclasses import dataclass

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.certificate import violation_of
from separatrix.engine.cpu.evaluator import UNBOUNDED, Precision
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.linear import Features
from separatrix.engine.cpu.loops.kkt import violating
from separatrix.engine.cuda.batch import Burst
from separatrix.engine.cuda.crew import on_card, together
from separatrix.engine.cuda.space import Space
from separatrix.engine.problem import Stop, Variables
from separatrix.engine.shrinking import Shrinker
from separatrix.engine.steering import NewtonBudget, Stall, Steps

_KEPT_SHARE = 0.85  # Of the active variables, below which it pays to set the others aside.
_STALE_BURSTS, _FEW_STEPS = 3, 100
_LEAST_IN_TILES = 2000  # Steps in a burst.
_STEP_TIME, _NEWTON_OVERHEAD = 1500.0, 1e6  # Nanoseconds, as `NewtonBudget` reckons them.


@dataclass
class _Block:
    """What `newton_steps` needs to know of a problem's kernel values."""

    gram: Gram
    row: Ints
    precision = np.float64

    def among(self, positions: Ints) -> Floats:
        space: Space = self.gram.data
        return on_card(lambda: space.block(self.row[positions], self.row[positions]))

    def add(self, moved: Ints, weights: Floats, values: Floats, error: Floats) -> None:
        values += self.gram.sums(self.row, self.row[moved], weights, np.float64)[0]


class CardDescent:
    """Takes the place of `Descent`, for a ``gram`` whose data is a `Space`."""

    def __init__(self, v: Variables, row: Ints, gram: Gram, *, scale: float, max_steps: int, shrinking: bool) -> None:
        self.v, self.row, self.gram, self.shrinking = v, row, gram, shrinking
        self.extremes: Floats = np.empty((v.group[-1] + 1, 2))
        self.stepper = Steps(max_steps)
        self._newton, self._stall = NewtonBudget(_NEWTON_OVERHEAD), Stall(v, scale, _STALE_BURSTS)
        self._scale, self._rounds = scale, 0
        # The steps after which a linear problem counts as stalled.
        self._patience = 10 * row.size + 5000 if gram.evaluator.is_explicit else math.inf
        self._first_violation = 0.0

    def run(self, goal: float, precision: Precision) -> Stop:
        """Lower the violation of ``v`` to ``goal``, or say why not. Either way, every -G is then up to date."""
        steps = self.stepper.steps
        while True:
            shrinker = Shrinker(self.v)
            stop = self._work(shrinker, goal)
            shrinker.wake(self.row, self.gram, np.float64)
            if stop is None:
                self._restart_from_w(goal)
            elif stop != "converged" or not shrinker.frozen:
                break
        violation_of(self.v, self.extremes)
        if self.stepper.steps > steps:
            # A whole pass is cheap here, so the certificate trusts none of the gradients that the steps have kept.
            self.v.error[:] = UNBOUNDED
        return stop

    def _work(self, shrinker: Shrinker, goal: float) -> Stop | None:
        """None if a linear problem has stalled."""
        row, stepper = self.row, self.stepper
        violation = violation_of(self.v, self.extremes)
        self._stall.restart(violation)
        while violation > goal:
            if stop := stepper.reason_to_stop(self._rounds, self.gram.watch):
                return stop
            if self._stall.is_reached:
                return "precision"
            if stepper.steps > self._patience:
                return None
            # With a stored matrix, keeping a row up to date is far cheaper than waking it later.
            if self.shrinking and not self.gram.data.holds(row.size):
                stay = violating(shrinker.active, self.extremes)
                if np.count_nonzero(stay) < _KEPT_SHARE * row.size:
                    shrinker.keep(stay)
                    row = row[stay]
            self._first_violation = max(self._first_violation, violation)
            steps, gain = stepper.steps, self._burst(shrinker.active, row, goal)
            violation = violation_of(shrinker.active, self.extremes)
            # Short bursts count a little whatever they gain, as they would take for ever to use up the steps.
            self._stall.note(violation, gain, futility=0.1 * (stepper.steps - steps < _FEW_STEPS))
        return "converged"

    def _burst(self, active: Variables, row: Ints, goal: float) -> float:
        """Returns how far the objective fell."""
        stepper, space, coef, neg_gradient = (
            self.stepper,
            self.gram.data,
            active.coef.copy(),
            active.neg_gradient.copy(),
        )
        # Most problems end within four steps for each variable. One in tiles comes back sooner, to be shrunk.
        usual = 4 * row.size + 500 if space.holds(row.size) else row.size // 16 + _LEAST_IN_TILES
        allowed = min(usual, stepper.max_steps - stepper.steps)
        burst = Burst(active, row, goal, allowed, self._rounds, self._first_violation, self.gram.watch)
        steps, self._rounds, company = together(space.descend, burst)
        stepper.steps += steps
        self._newton.earn(steps * _STEP_TIME / company)
        if not stepper.reason_to_stop(self._rounds, self.gram.watch) and violation_of(active, self.extremes) > goal:
            self._newton.spend(_Block(self.gram, row), active)  # type: ignore[arg-type]
        with np.errstate(over="ignore", invalid="ignore"):
            return max(
                0.0, float(((active.coef - coef) * (active.neg_gradient + neg_gradient)).sum()) / 2
            )  # Less is only rounding.

    def _restart_from_w(self, goal: float) -> None:
        """Unscaled columns would take tens of millions of steps, so the host gives them the CPU's head start."""
        v, row, gram, self._patience = self.v, self.row, self.gram, math.inf

        def expansion() -> Floats:
            return gram.sums(row, row[v.coef != 0], v.coef[v.coef != 0], np.float64)[0]

        base = v.neg_gradient + expansion()
        if math.isclose(np.abs(base).max(), self._scale, rel_tol=0.01):  # Else it has no linear term, which that needs.
            evaluator = Features(gram.data.features, np.asarray, row)
            evaluator.head_start(
                evaluator.prepared(gram.data.features), row, v._replace(neg_gradient=base), goal, gram.watch
            )
            v.neg_gradient[:] = base - expansion()
