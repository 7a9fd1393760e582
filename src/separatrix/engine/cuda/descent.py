"""The card's descent, as `solve` steers it: long bursts of rounds on the card, and a few decisions between them."""

import math
from dataclasses import dataclass

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.certify import violation_of
from separatrix.engine.cuda.batch import Burst
from separatrix.engine.cuda.crew import on_card, together
from separatrix.engine.cuda.space import Space
from separatrix.engine.evaluator import UNBOUNDED, Precision
from separatrix.engine.gram import Gram
from separatrix.engine.linear import Features
from separatrix.engine.newton import newton_steps
from separatrix.engine.problem import Stop, Variables
from separatrix.engine.shrinking import Shrinker, restless

_KEPT_SHARE = 0.85  # Of the live variables, below which it pays to set the others aside.
_STALE_BURSTS, _FEW_STEPS = 3, 100
_LEAST_IN_TILES = 2000  # Steps in a burst.
_MOST_FREE = 2048  # Factorising more would keep Ctrl-C waiting.
# Time is reckoned in nanoseconds by a fixed model, since a clock would make the result vary from run to run.
_STEP_TIME, _NEWTON_TIME, _LONGEST_NEWTON = 1500.0, 1e6, 2e8


@dataclass
class _Steps:
    max_steps: int
    steps: int = 0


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
        self.ends: Floats = np.empty((v.group[-1] + 1, 2))
        self.stepper = _Steps(max_steps)
        self._scale, self._rounds = scale, 0
        # The steps after which a linear problem counts as stalled.
        self._patience = 10 * row.size + 5000 if gram.evaluator.is_explicit else math.inf
        self._first_violation = self._gained = self._credit = 0.0

    def run(self, goal: float, precision: Precision) -> Stop:
        """Lower the violation of ``v`` to ``goal``, or say why not. Either way, every pull is then up to date."""
        steps = self.stepper.steps
        while True:
            shrinker = Shrinker(self.v)
            stop = self._work(shrinker, goal)
            shrinker.wake(self.row, self.gram, np.float64)
            if stop is None:
                self._restart_from_w(goal)
            elif stop != "converged" or not shrinker.frozen:
                break
        violation_of(self.v, self.ends)
        if self.stepper.steps > steps:
            # A whole pass is cheap here, so the certificate trusts none of the pulls that the steps have kept.
            self.v.error[:] = UNBOUNDED
        return stop

    def _work(self, shrinker: Shrinker, goal: float) -> Stop | None:
        """None if a linear problem has stalled."""
        row, stepper, stale = self.row, self.stepper, 0.0
        violation = least = violation_of(self.v, self.ends)
        while violation > goal:
            if stepper.steps >= stepper.max_steps:
                return "max_iter"
            if self._rounds and self.gram.watch.expired():  # Every problem gets a round, so that it means something.
                return "max_time"
            if stale >= _STALE_BURSTS:
                return "precision"
            if stepper.steps > self._patience:
                return None
            # With a stored matrix, keeping a row up to date is far cheaper than waking it later.
            if self.shrinking and not self.gram.data.holds(row.size):
                stay = restless(shrinker.live, self.ends)
                if np.count_nonzero(stay) < _KEPT_SHARE * row.size:
                    shrinker.keep(stay)
                    row = row[stay]
            self._first_violation = max(self._first_violation, violation)
            steps, gain = stepper.steps, self._burst(shrinker.live, row, goal)
            self._gained += gain
            violation = violation_of(shrinker.live, self.ends)
            # Short bursts count a little whatever they gain, as they would take for ever to use up the steps.
            futility = 1.0 if gain <= 1e-15 * self._gained else 0.1 * (stepper.steps - steps < _FEW_STEPS)
            stale = 0.0 if violation < 0.99 * least else stale + futility
            least = min(least, violation)
        return "converged"

    def _burst(self, live: Variables, row: Ints, goal: float) -> float:
        """Returns how far the objective fell."""
        stepper, space, coef, pull = self.stepper, self.gram.data, live.coef.copy(), live.pull.copy()
        # Most problems end within four steps for each variable. One in tiles comes back sooner, to be shrunk.
        usual = 4 * row.size + 500 if space.holds(row.size) else row.size // 16 + _LEAST_IN_TILES
        allowed = min(usual, stepper.max_steps - stepper.steps)
        burst = Burst(live, row, goal, allowed, self._rounds, self._first_violation, self.gram.watch)
        steps, self._rounds, company = together(space.descend, burst)
        stepper.steps += steps
        self._credit += steps * _STEP_TIME / company
        is_cut_short = stepper.steps >= stepper.max_steps or self.gram.watch.expired()
        if not is_cut_short and violation_of(live, self.ends) > goal:
            self._escape_zigzag(live, row)
        with np.errstate(over="ignore", invalid="ignore"):
            return max(0.0, float(((live.coef - coef) * (live.pull + pull)).sum()) / 2)  # Less is only rounding.

    def _restart_from_w(self, goal: float) -> None:
        """Unscaled columns would take tens of millions of steps, so the host gives them the CPU's head start."""
        v, row, gram, self._patience = self.v, self.row, self.gram, math.inf

        def expansion() -> Floats:
            return gram.sums(row, row[v.coef != 0], v.coef[v.coef != 0], np.float64)[0]

        base = v.pull + expansion()
        if math.isclose(np.abs(base).max(), self._scale, rel_tol=0.01):  # Else it has no linear term, which that needs.
            evaluator = Features(gram.data.features, np.asarray, row)
            evaluator.head_start(evaluator.prepared(gram.data.features), row, v._replace(pull=base), goal, gram.watch)
            v.pull[:] = base - expansion()

    def _escape_zigzag(self, live: Variables, row: Ints) -> None:
        """Newton steps, whose small factorisation is the host's. They may take as long as the pair steps have."""
        free = int(np.count_nonzero(live.free))
        factor_time, pin_time = _NEWTON_TIME + free**3 / 50 + 15 * free**2, 5e4 + free**2 / 2
        if free <= _MOST_FREE and self._credit > factor_time + 4 * pin_time:
            allowed = int(min(self._credit - factor_time, _LONGEST_NEWTON) / pin_time)
            self._credit -= factor_time + pin_time * newton_steps(_Block(self.gram, row), live, allowed)  # type: ignore[arg-type]
