"""Two-bias decomposition: each round nearly solves a working set, then updates all active gradients at once."""

import functools

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.engine.certificate import violation_of
from separatrix.engine.cpu.active import ActiveRows, Moves, WholeRows, active_rows
from separatrix.engine.cpu.evaluator import FLOAT32_COEF, Precision
from separatrix.engine.cpu.gram import Gram
from separatrix.engine.cpu.loops.choice import choose
from separatrix.engine.cpu.loops.kkt import violating
from separatrix.engine.cpu.subproblem import Stepper
from separatrix.engine.problem import Stop, Variables
from separatrix.engine.shrinking import Shrinker, violators
from separatrix.engine.steering import Stall, share_done

_ROUND_GOAL = 0.3  # Of the violation. A working set solved further would be undone by the rows outside it.
_WORST_SHARE = 0.2  # Of the violators, from which a working set is sampled.
_CARRIED_SHARE = 0.35  # Of a working set: free variables from the last round, against zigzagging.
_IDLE_SHARE = 0.3  # Of the active variables, before it pays to set them aside.
_STALE_ROUNDS = 12


def _still_free(carried: Ints, chosen: Ints, is_free: Bools) -> Ints:
    """The free ones among the chosen, with those just freed last, so that they are carried longest."""
    places, is_new = chosen.searchsorted(carried), is_free.copy()
    is_new[places] = False
    return np.concatenate([carried[is_free[places]], chosen[is_new]])


class Descent:
    def __init__(self, v: Variables, row: Ints, gram: Gram, *, scale: float, max_steps: int, shrinking: bool) -> None:
        self.v, self.row, self.gram, self.shrinking = v, row, gram, shrinking
        self.extremes: Floats = np.empty((v.group[-1] + 1, 2))  # See `kkt_violation`; current whenever `run` returns.
        self.stepper = Stepper(max_steps)
        self._largest_coef = FLOAT32_COEF * scale / gram.evaluator.size
        self._all_rows: ActiveRows | None = None
        self._rounds = 0
        self._first_violation = 0.0
        self._stall = Stall(v, scale, _STALE_ROUNDS)

    def run(self, goal: float, precision: Precision) -> Stop:
        """Lower the violation of ``v`` to ``goal``, or say why not. Either way, every -G is then up to date."""
        if self._all_rows is not None and self._all_rows.precision is not precision:
            self._all_rows = None
        while True:
            shrinker = Shrinker(self.v)
            stop = self._work(shrinker, goal, precision)
            if not shrinker.frozen:
                return stop
            shrinker.wake(self.row, self.gram, precision)
            if stop != "converged":
                violation_of(self.v, self.extremes)
                return stop

    def _work(self, shrinker: Shrinker, goal: float, precision: Precision) -> Stop:
        rows = self._all_rows = self._all_rows or active_rows(self.gram, self.row, precision)
        carried = np.empty(0, np.int64)
        violation = violation_of(self.v, self.extremes)
        self._stall.restart(violation)
        while violation > goal:
            if stop := self._reason_to_stop(violation, goal):
                return stop
            active = shrinker.active
            rows.look_ahead(functools.partial(violators, active, self.extremes))
            if isinstance(rows, WholeRows):
                # The steps keep their own gradients, good to about half of the digits.
                aim = max(0.95 * goal, violation * (1e-4 if precision is np.float32 else 1e-8))
                gain, _ = self._round(active, rows, np.arange(active.coef.size), aim)
            else:
                size = rows.working_set_size
                carried = carried[-int(size * _CARRIED_SHARE) :]
                chosen, idle = choose(
                    active, self.extremes, carried, size - carried.size, _WORST_SHARE, self._rounds * 7919
                )
                if self.shrinking and idle > _IDLE_SHARE * active.coef.size and rows.gains_from_shrinking():
                    stay = violating(active, self.extremes)
                    stay[carried] = True
                    if np.count_nonzero(stay) < active.coef.size * (1 - _IDLE_SHARE / 2):
                        shrinker.keep(stay)
                        rows, self._all_rows = rows.keep(stay), None
                        carried = np.searchsorted(stay.nonzero()[0], carried)
                        continue
                gain, is_free = self._round(active, rows, chosen, max(0.5 * goal, violation * _ROUND_GOAL))
                carried = _still_free(carried, chosen, is_free)
            violation = violation_of(active, self.extremes)
            self._stall.note(violation, gain)
            if violation > goal and (self._stall.is_reached or self._outgrew(active, precision)):
                return "precision"
        self.gram.watch.advance(0.99, violation)
        return "converged"

    def _round(self, active: Variables, rows: ActiveRows, chosen: Ints, goal: float) -> tuple[float, Bools]:
        """Returns how far the objective fell, and which of the chosen variables are free."""
        self._rounds += 1
        part = active.take(chosen)
        coef_before = part.coef.copy()
        self.stepper.improve(rows.block(chosen), part, goal)
        drop, is_free = coef_before - part.coef, part.free
        among_chosen = drop.nonzero()[0]
        moved, drop = chosen[among_chosen], drop[among_chosen]
        before = active.neg_gradient[moved]
        active.coef[moved] = part.coef[among_chosen]
        if moved.size:
            rows.add(Moves(moved, drop, is_free[among_chosen]), active.neg_gradient, active.error)
        return -float(drop @ (before + active.neg_gradient[moved])) / 2, is_free

    def _outgrew(self, active: Variables, precision: Precision) -> bool:
        return precision is np.float32 and max(active.coef.max(), -active.coef.min()) > self._largest_coef

    def _reason_to_stop(self, violation: float, goal: float) -> Stop | None:
        if stop := self.stepper.reason_to_stop(self._rounds, self.gram.watch):
            return stop
        first = self._first_violation = max(self._first_violation, violation)
        self.gram.watch.advance(float(share_done(first, violation, goal)), violation)
        return None
