"""Two-level decomposition: each round nearly solves a working set, then updates the whole active gradient at once."""

import functools
import math

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.engine import costs
from separatrix.engine.backend import Outcome
from separatrix.engine.certificate import KernelOverflow
from separatrix.engine.cpu.active import ActiveRows, Moves, NextSet, WholeRows, active_rows
from separatrix.engine.cpu.block import Block
from separatrix.engine.cpu.gram import CpuGram
from separatrix.engine.cpu.loops.choice import choose
from separatrix.engine.cpu.loops.kkt import kkt_violation, objective_and_gap, violating
from separatrix.engine.plan import Plan
from separatrix.engine.problem import Dual, Stop, Variables
from separatrix.engine.shrinking import Shrinker
from separatrix.engine.steering import NewtonBudget, Stall, Steps, share_done


class WorkingSets:
    """Takes a list's problems one by one. Only a lone problem keeps its kernel rows from run to run."""

    def __init__(self, dual: Dual, v: Variables, gram: CpuGram, plan: Plan) -> None:
        self._dual, self._v, self._gram, self._plan = dual, v, gram, plan
        self._lone = _Problem(dual, v, gram, plan) if len(dual.problems) == 1 else None

    def run(self, goal: Floats, max_steps: Ints) -> Outcome:
        outcome, problems = Outcome.idle(goal.size), self._dual.problems
        for at in (goal < np.inf).nonzero()[0].tolist():
            span = slice(problems.starts[at], problems.stops[at])
            problem = self._lone or _Problem(self._dual.over(span), self._v.take(span), self._gram, self._plan)
            outcome.put(at, *problem.run(float(goal[at]), int(max_steps[at])))
        return outcome


def _still_free(carried: Ints, chosen: Ints, is_free: Bools) -> Ints:
    """The free ones among the chosen, with those just freed last, so that they are carried longest."""
    places, is_new = chosen.searchsorted(carried), is_free.copy()
    is_new[places] = False
    return np.concatenate([carried[is_free[places]], chosen[is_new]])


class _Problem:
    def __init__(self, dual: Dual, v: Variables, gram: CpuGram, plan: Plan) -> None:
        scale, self._given = float(dual.scale()[0]), v
        # For a local kernel it works on a copy, in which each group has near rows next to each other.
        self._order = None if (places := gram.places()) is None else np.lexsort((places[dual.row], dual.group))
        if self._order is not None:
            dual, v = dual.over(self._order), v.take(self._order)
        self._gram, self._plan, self._shrinker = gram, plan, Shrinker(dual, v, gram, plan.precision)
        self._steps, self._newton = Steps(), [NewtonBudget(costs.NEWTON_OVERHEAD) for _seat in range(2)]
        self._stall = Stall(v, scale, costs.STALE_ROUNDS)
        self._extremes = np.empty((v.group[-1] + 1, 2))  # Set by `_violation`.
        self._largest_coef = costs.FLOAT32_COEF * scale / gram.traits.size if plan.precision is np.float32 else np.inf
        self._all_rows: ActiveRows | None = None
        self._rounds, self._first_violation = 0, 0.0

    def run(self, goal: float, max_steps: int) -> tuple[Stop, int, float]:
        """Why it stopped, the steps taken, and the violation."""
        self._steps.taken, self._steps.allowed = 0, max_steps
        copies = list(zip(self._given, self._shrinker.active, strict=True)) if self._order is not None else []
        for given, own in copies:
            own[:] = given[self._order]
        stop = self._work(goal)
        while self._shrinker.wake() and stop == "converged":
            stop = self._work(goal)
        for given, own in copies:
            given[self._order] = own
        return stop, self._steps.taken, self._violation()

    def _violation(self) -> float:
        violation = kkt_violation(self._shrinker.active, self._extremes)
        if math.isnan(violation):
            raise KernelOverflow
        return violation

    def _excess(self, v: Variables) -> Floats:
        """How hard each variable would move, if its group's bias stayed where the free variables put it now."""
        bias = np.empty(len(self._extremes))
        objective_and_gap(v, v.neg_gradient, self._extremes, bias)
        excess = v.neg_gradient - (bias[v.group] if bias.size > 1 else bias)
        return np.asarray(np.abs(excess) * (((excess > 0) & (v.coef < v.upper)) | ((excess < 0) & (v.coef > v.lower))))

    def _work(self, goal: float) -> Stop:
        gram, plan, shrinker, extremes = self._gram, self._plan, self._shrinker, self._extremes
        carried, violation = np.empty(0, np.int64), self._violation()
        self._stall.restart(violation)
        if violation <= goal:
            return "converged"
        rows = self._all_rows = self._all_rows or active_rows(gram, shrinker.dual, plan.kernel_rows, plan.precision)
        while violation > goal:
            if stop := self._steps.reason_to_stop(self._rounds, gram.watch):
                return stop
            self._first_violation = max(self._first_violation, violation)
            gram.watch.advance(float(share_done(self._first_violation, violation, goal)), violation)
            active, count = shrinker.active, shrinker.active.coef.size
            rows.look_ahead(excess := functools.partial(self._excess, active))
            if isinstance(rows, WholeRows):
                # The steps keep their own gradient, good to about half of the digits.
                aim = max(0.95 * goal, violation * (1e-4 if plan.precision is np.float32 else 1e-8))
                gain = self._round(active, rows, [np.arange(count)], aim)
            else:
                carried, _, share, _ = next_set = rows.next_set(carried, active, excess)
                sets, idle = self._choose(active, next_set)
                if plan.shrinking and idle > costs.IDLE_SHARE * count and rows.gains_from_shrinking():
                    stay = violating(active, extremes)
                    stay[carried] = True
                    if np.count_nonzero(stay) < count * (1 - costs.IDLE_SHARE / 2):
                        shrinker.keep(stay)
                        rows, self._all_rows = rows.keep(stay, shrinker.dual), None
                        carried = np.searchsorted(stay.nonzero()[0], carried)
                        continue
                gain = self._round(active, rows, sets, max(0.5 * goal, violation * share))
                carried = _still_free(carried, sets[0], active.take(sets[0]).free)
            violation = self._violation()
            self._stall.note(violation, gain)
            if violation > goal and (self._stall.is_reached or self._has_outgrown_float32(active)):
                return "precision"
        gram.watch.advance(0.99, violation)
        return "converged"

    def _has_outgrown_float32(self, v: Variables) -> bool:
        return self._largest_coef < np.inf and max(v.coef.max(), -v.coef.min()) > self._largest_coef

    def _choose(self, active: Variables, next_set: NextSet) -> tuple[list[Ints], int]:
        """One working set or two, and how many variables are idle."""
        carried, wanted, _, beside = next_set
        first, idle = choose(active, self._extremes, carried, wanted, costs.WORST_SHARE, self._rounds * 7919)
        if beside is None or self._steps.left < 2:
            return [first], idle
        second, _ = choose(active, self._extremes, beside, wanted, costs.WORST_SHARE, self._rounds * 7919 + 104729)
        second = np.setdiff1d(second, first, assume_unique=True)
        return [first, second] if second.size else [first], idle

    def _round(self, active: Variables, rows: ActiveRows, sets: list[Ints], goal: float) -> float:
        """Solve one working set, or two side by side. Returns how far the objective fell.

        Two steps that each end at their own minimum cannot raise the objective together, though three could.
        """
        self._rounds += 1
        allowed = self._steps.left // len(sets)

        def solve(seat: int) -> tuple[Variables, int]:
            part = active.take(sets[seat])
            return part, _improve(rows.block(sets[seat], seat), part, goal, allowed, self._newton[seat])

        parts, steps = zip(*self._gram.map(solve, list(range(len(sets))), math.inf), strict=True)
        self._steps.taken += sum(steps)
        chosen, coef = np.concatenate(sets), np.concatenate([part.coef for part in parts])
        changed = (active.coef[chosen] != coef).nonzero()[0]
        changed = changed[chosen[changed].argsort(kind="stable")]
        moved = chosen[changed]
        drop, before = active.coef[moved] - coef[changed], active.neg_gradient[moved]
        active.coef[moved] = coef[changed]
        if moved.size:
            rows.add(Moves(moved, drop, active.take(moved).free), active.neg_gradient, active.error)
        with np.errstate(over="ignore", invalid="ignore"):
            return -float(drop @ (before + active.neg_gradient[moved])) / 2


def _improve(block: Block, part: Variables, goal: float, allowed: int, newton: NewtonBudget) -> int:
    """Solve a working set for a bounded time, by SMO steps and, where those are slow, Newton steps. Counts SMO's."""
    size = part.coef.size
    step_time = 80 + 0.15 * size * block.kernel_rows.values.itemsize  # Nanoseconds.
    burst, spent, taken = 4 * size + 500, 0.0, 0
    while spent < costs.LONGEST_ROUND:
        burst = min(burst, allowed - taken, int(costs.LONGEST_ROUND / step_time))
        steps, is_solved = block.smo_steps(part, goal, burst)
        taken += steps
        newton.earn(steps * step_time)
        if is_solved or steps < burst or taken == allowed:
            break
        newton_time, price = newton.spend(block, part)
        burst, spent = int(price / step_time), spent + steps * step_time + newton_time
    return taken
