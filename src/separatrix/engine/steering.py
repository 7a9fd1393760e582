"""The decisions that a descent makes alike on every back end: when to try Newton steps, and when to give up."""

from typing import Any

import numpy as np

from separatrix._progress import Watch
from separatrix.engine import costs
from separatrix.engine.newton import Values, newton_steps
from separatrix.engine.problem import Stop, Variables


def share_done(first: Any, violation: Any, goal: Any) -> Any:
    """For progress: how far the violation has come from its ``first`` value, for one problem or an array of them."""
    return 0.99 * np.log(first / violation) / np.log(2 * first / goal)


class Steps:
    """A descent's count of SMO steps, and the limit on it."""

    taken = allowed = 0

    @property
    def left(self) -> int:
        return max(self.allowed - self.taken, 0)

    def reason_to_stop(self, rounds: int, watch: Watch) -> Stop | None:
        if not self.left:
            return "max_iter"
        # Every problem gets one round, so that its model means something.
        return "max_time" if rounds and watch.expired() else None


class NewtonBudget:
    """Newton steps may take only as long as SMO steps have, so at worst they double the time, in nanoseconds."""

    def __init__(self, overhead: float) -> None:
        self._overhead, self._credit = overhead, 0.0

    def earn(self, time: float) -> None:
        self._credit += time

    def spend(self, block: Values, part: Variables) -> tuple[float, float]:
        """Take the steps that it can afford. Returns their time, and the least credit for which it takes any."""
        free = int(np.count_nonzero(part.free))
        factor_time, pin_time = self._overhead + free**3 / 50 + 15 * free**2, 5e4 + free**2 / 2
        time, price = 0.0, factor_time + 4 * pin_time
        if self._credit > price and free <= costs.MOST_FREE:
            allowed = (min(self._credit, factor_time + costs.LONGEST_NEWTON) - factor_time) / pin_time
            time = factor_time + pin_time * newton_steps(block, part, int(allowed))
            self._credit -= time
        return time, price


class Stall:
    """Notices when rounding has ended the progress: ``patience`` rounds lower neither violation nor objective."""

    def __init__(self, v: Variables, scale: float, patience: int) -> None:
        self._gained = scale * float(np.abs(v.coef).sum())  # About the objective's size, at a warm start too.
        self._patience, self._least, self._stale = patience, np.inf, 0.0

    def restart(self, violation: float) -> None:
        self._least, self._stale = violation, 0.0

    def note(self, violation: float, gain: float, futility: float = 0.0) -> None:
        """After a round. One whose gain is more than rounding counts as stale only by the share ``futility``."""
        self._gained += gain
        self._stale += futility if gain > 1e-15 * self._gained else 1.0  # An overflow is no gain.
        if violation < 0.99 * self._least:
            self._stale = 0.0
        self._least = min(self._least, violation)

    @property
    def is_reached(self) -> bool:
        return self._stale >= self._patience
