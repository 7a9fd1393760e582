"""A descent for back ends that take SMO steps on many problems at once: bursts of steps, and decisions between them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine import costs
from separatrix.engine.backend import Gram, Outcome
from separatrix.engine.certificate import extremes, kkt_violation
from separatrix.engine.plan import Plan
from separatrix.engine.problem import UNBOUNDED, Dual, Precision, Stop, Variables
from separatrix.engine.shrinking import Shrinker
from separatrix.engine.steering import NewtonBudget, Stall, Steps


class Burst(NamedTuple):
    """A request to lower one problem's violation to ``goal``, in place, within so many steps."""

    v: Variables
    row: Ints
    goal: float
    steps: int
    rounds: int  # Of the bursts so far, as the back end counts them.
    first_violation: float  # Against which progress is measured.


class Taken(NamedTuple):
    steps: int
    rounds: int
    nanoseconds: float  # As modelled: this problem's share of the time.


class _Problem:
    """One problem's place in the descent. It is also the `Values` of its active variables, for Newton steps."""

    precision: Precision = np.float64

    def __init__(self, dual: Dual, v: Variables, gram: Gram, newton_overhead: float) -> None:
        self.gram, self.shrinker, self.steps = gram, Shrinker(dual, v, gram, np.float64), Steps()
        self.newton, self.stall = NewtonBudget(newton_overhead), Stall(v, dual.scale()[0], costs.STALE_BURSTS)
        self.rounds, self.first_violation = 0, 0.0
        self.stall.restart(self._update_violation())

    def _update_violation(self) -> float:
        self.violation = float(kkt_violation(self.shrinker.active, self.shrinker.dual.groups())[0])
        self.first_violation = max(self.first_violation, self.violation)
        return self.violation

    def verdict(self, goal: float) -> Stop | None:
        """Why the problem stops, with every variable awake; or None if it goes on."""
        stop = "converged" if self.violation <= goal else self.steps.reason_to_stop(self.rounds, self.gram.watch)
        stop = stop or ("precision" if self.stall.is_reached else None)
        if stop is None or not self.shrinker.wake():
            return stop
        self.stall.restart(self._update_violation())
        return self.verdict(goal) if stop == "converged" else stop

    def shrink(self) -> None:
        v, groups = self.shrinker.active, self.shrinker.dual.groups()
        top, bottom = map(groups.spread, extremes(v, groups))
        stay = ((v.coef < v.upper) & (v.neg_gradient >= bottom)) | ((v.coef > v.lower) & (v.neg_gradient <= top))
        # A group with no violator keeps one variable, so that it is still a group.
        stay[groups.starts] = True
        if np.count_nonzero(stay) < costs.KEPT_SHARE * stay.size:
            self.shrinker.keep(stay)

    def conclude(self, burst: Burst, taken: Taken, coef: Floats, neg_gradient: Floats) -> None:
        """Take any Newton steps that are due, and judge the progress since ``coef`` and ``neg_gradient``."""
        v, self.rounds = burst.v, taken.rounds
        self.steps.taken += taken.steps
        self.newton.earn(taken.nanoseconds)
        if self._update_violation() > burst.goal and not self.steps.reason_to_stop(self.rounds, self.gram.watch):
            self.newton.spend(self, v)
            self._update_violation()
        with np.errstate(over="ignore", invalid="ignore"):
            gain = max(0.0, float((v.coef - coef) @ (v.neg_gradient + neg_gradient)) / 2)  # Less is only rounding.
        # Short bursts count a little whatever they gain, as they would take for ever to use up the steps.
        self.stall.note(self.violation, gain, futility=0.1 * (taken.steps < min(costs.SHORT_BURST, burst.steps)))

    def among(self, positions: Ints) -> Floats:
        return self.gram.among(self.shrinker.dual.row[positions])

    def add(self, moved: Ints, weights: Floats, values: Floats, error: Floats) -> None:
        weights = np.bincount(moved, weights, values.size).astype(np.float64)
        values += self.gram.expansion(self.shrinker.dual, weights, np.arange(values.size), np.float64)[0]


class BurstDescent(ABC):
    newton_overhead = costs.NEWTON_OVERHEAD

    def __init__(self, dual: Dual, v: Variables, gram: Gram, plan: Plan) -> None:
        self._dual, self._v, self._gram, self._plan = dual, v, gram, plan

    @abstractmethod
    def smo(self, bursts: list[Burst]) -> list[Taken]: ...

    @abstractmethod
    def burst_length(self, variables: int) -> int:
        """The steps after which a problem comes back for a decision."""

    def gains_from_shrinking(self, variables: int) -> bool:
        return False

    def run(self, goal: Floats, max_steps: Ints) -> Outcome:
        outcome, problems = Outcome.idle(goal.size), dict[int, _Problem]()
        for at, span in enumerate(self._dual.problems.slices()):
            if goal[at] < np.inf:
                problems[at] = _Problem(self._dual.over(span), self._v.take(span), self._gram, self.newton_overhead)
                problems[at].steps.allowed = int(max_steps[at])
        while True:
            for at, problem in list(problems.items()):
                if stop := problem.verdict(goal[at]):
                    outcome.put(at, stop, problem.steps.taken, problems.pop(at).violation)
            if not problems:
                break
            bursts = [self._burst_for(problem, float(goal[at])) for at, problem in problems.items()]
            before = [(burst.v.coef.copy(), burst.v.neg_gradient.copy()) for burst in bursts]
            for problem, burst, taken, state in zip(problems.values(), bursts, self.smo(bursts), before, strict=True):
                problem.conclude(burst, taken, *state)
        # Computing it again is cheap here, so the certificate trusts none of the gradient that the steps kept.
        self._v.error[self._dual.problems.spread(outcome.steps > 0)] = UNBOUNDED
        self._gram.watch.advance(0.0, float(outcome.violation.max()))
        return outcome

    def _burst_for(self, problem: _Problem, goal: float) -> Burst:
        if self._plan.shrinking and self.gains_from_shrinking(problem.shrinker.dual.row.size):
            problem.shrink()
        v, row = problem.shrinker.active, problem.shrinker.dual.row
        steps = min(self.burst_length(row.size), problem.steps.left)
        return Burst(v, row, goal, steps, problem.rounds, problem.first_violation)
