"""Solves one working set, by pair steps and, where those are slow, Newton steps."""

import numpy as np

from separatrix.engine.block import Block
from separatrix.engine.newton import newton_steps
from separatrix.engine.problem import Variables

# Time is reckoned in nanoseconds by a fixed model, since a clock would make the result vary from run to run.
_LONGEST_ROUND = 5e7
_MOST_FREE = 2048  # Factorising more would keep Ctrl-C waiting.


class Stepper:
    """Newton steps may take only as long as pair steps have, so at worst they double the time."""

    def __init__(self, max_steps: int) -> None:
        self.steps, self.max_steps = 0, max_steps
        self._credit = 0.0

    def improve(self, block: Block, part: Variables, goal: float) -> None:
        """Lower the violation of ``part`` towards ``goal``, for a bounded time."""
        size = part.coef.size
        step_time = 80 + 0.15 * size * block.lines.values.itemsize
        burst, spent = 4 * size + 500, 0.0
        while spent < _LONGEST_ROUND:
            burst = min(burst, self.max_steps - self.steps, int(_LONGEST_ROUND / step_time))
            steps, solved = block.pair_steps(part, goal, burst)
            self.steps += steps
            self._credit += steps * step_time
            spent += steps * step_time
            if solved or steps < burst or self.steps >= self.max_steps:
                return
            free = int(np.count_nonzero(part.free))
            factor_time, pin_time = 2e5 + free**3 / 50 + 15 * free**2, 5e4 + free**2 / 2
            burst = int((factor_time + 4 * pin_time) / step_time)
            if self._credit > factor_time + 4 * pin_time and free <= _MOST_FREE:
                allowed = (min(self._credit, factor_time + 4 * _LONGEST_ROUND) - factor_time) / pin_time
                newton_time = factor_time + pin_time * newton_steps(block, part, int(allowed))
                self._credit -= newton_time
                spent += newton_time
