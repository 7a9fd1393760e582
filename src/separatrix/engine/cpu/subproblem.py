"""Solves one working set, by SMO steps and, where those are slow, Newton steps."""

from separatrix.engine.cpu.block import Block
from separatrix.engine.problem import Variables
from separatrix.engine.steering import NewtonBudget, Steps

_LONGEST_ROUND, _NEWTON_OVERHEAD = 5e7, 2e5  # Nanoseconds, as `NewtonBudget` reckons them.


class Stepper(Steps):
    def __init__(self, max_steps: int) -> None:
        super().__init__(max_steps)
        self._newton = NewtonBudget(_NEWTON_OVERHEAD)

    def improve(self, block: Block, part: Variables, goal: float) -> None:
        """Lower the violation of ``part`` towards ``goal``, for a bounded time."""
        size = part.coef.size
        step_time = 80 + 0.15 * size * block.kernel_rows.values.itemsize
        burst, spent = 4 * size + 500, 0.0
        while spent < _LONGEST_ROUND:
            burst = min(burst, self.max_steps - self.steps, int(_LONGEST_ROUND / step_time))
            steps, solved = block.smo_steps(part, goal, burst)
            self.steps += steps
            self._newton.earn(steps * step_time)
            spent += steps * step_time
            if solved or steps < burst or self.steps >= self.max_steps:
                return
            newton_time, price = self._newton.spend(block, part)
            burst, spent = int(price / step_time), spent + newton_time
