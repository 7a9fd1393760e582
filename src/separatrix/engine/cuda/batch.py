"""Problems on the device side by side, going through their rounds together."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from separatrix._progress import Watch
from separatrix._types import Array
from separatrix.engine import costs
from separatrix.engine.bursts import Burst, Taken
from separatrix.engine.cuda.device import Budget, DeviceArray, cupy, launch, launch_over
from separatrix.engine.steering import share_done

# Field for field the Problem of problems.cu.
PROBLEM = np.dtype(
    [
        *((name, np.int64) for name in ("first", "count", "split", "base", "stride", "first_moved", "moved")),
        *((name, np.int64) for name in ("steps", "step_limit", "rounds", "stale_rounds", "is_active")),
        *((name, np.float64) for name in ("goal", "violation", "least")),
        ("top", np.float64, 2),
    ]
)
_WARP, _MOST_SLOTS = 32, 1024
_LARGE = 16_384  # Variables. With fewer, a round is so cheap that half the slots do as well, and gather far less.


def new_problems(counts: Sequence[int]) -> Array:
    problems = np.zeros(len(counts), PROBLEM)
    problems["count"] = counts
    problems["first"] = np.cumsum(counts) - counts
    return problems


def sent(problems: Array) -> DeviceArray:
    return cupy().asarray(problems.view(np.int64))


def joined(parts: Sequence[Array]) -> DeviceArray:
    return cupy().asarray(parts[0] if len(parts) == 1 else np.concatenate(parts))


def parted(values: DeviceArray, problems: Array) -> list[Array]:
    """Each problem's share of ``values``, on the host."""
    return np.split(values.get(), problems["first"][1:])


def slots_for(bursts: Sequence[Burst], budget: Budget) -> int:
    """The size of a working set, which is also the number of threads that serve a problem."""
    slots = -(-max(burst.row.size for burst in bursts) // _WARP) * _WARP
    if slots > _MOST_SLOTS:
        slots = _MOST_SLOTS if slots > _LARGE else _MOST_SLOTS // 2
    return min(slots, int(budget.tile**0.5) // _WARP * _WARP)


class Batch:
    """``problems`` says where each one's variables and matrix lie, and ``places`` each variable's place in that."""

    def __init__(self, bursts: Sequence[Burst], problems: Array, places: DeviceArray, slots: int) -> None:
        xp, self._bursts, self.places, self.slots, self.size = cupy(), bursts, places, slots, len(bursts)
        problems["split"] = [np.searchsorted(burst.v.group, 1) for burst in bursts]
        problems["goal"] = [burst.goal for burst in bursts]
        problems["step_limit"] = [burst.steps for burst in bursts]
        problems["rounds"] = [burst.rounds for burst in bursts]
        problems["first_moved"], problems["is_active"], problems["least"] = np.arange(self.size) * slots, 1, np.inf
        self.seen, self.problems = problems, sent(problems)
        self._coef, self._lower, self._upper, self.neg_gradient = (
            joined([getattr(burst.v, name) for burst in bursts]) for name in ("coef", "lower", "upper", "neg_gradient")
        )
        self._states = xp.empty(len(places), np.uint8)
        launch_over("mark_states", len(places), self._coef, self._lower, self._upper, len(places), self._states)
        self.working_sets = xp.asarray(np.full(self.size * slots, -1, np.int64))
        self.moved_rows, self.drops = xp.empty(self.size * slots, np.int64), xp.empty(self.size * slots, np.float64)

    def choose(self) -> None:
        launch("choose", (self.size,), (self.slots,), self.problems, self.neg_gradient, self._states, self.working_sets)

    def smo_steps(self, blocks: DeviceArray) -> None:
        given = self.problems, self.working_sets, blocks, self.places, self._lower, self._upper, self.neg_gradient
        changed = self._coef, self._states, self.moved_rows, self.drops
        launch("smo_steps", (self.size,), (self.slots,), *given, *changed)

    def look(self) -> None:
        """Bring ``seen`` up to date. This is the only place where a round makes the host wait."""
        self.seen = self.problems.get().view(PROBLEM)

    def run(self, advance: Callable[[], None], watch: Watch) -> list[Taken]:
        """``advance`` does some whole rounds, and must `look` after the last one's steps."""
        first = np.array([burst.first_violation for burst in self._bursts])
        for number in itertools.count():
            active = self.seen["is_active"] != 0
            if not active.any() or (number and watch.expired()):
                break
            if number:
                violation = np.clip(self.seen["violation"], self.seen["goal"], first)
                done = share_done(first, violation, self.seen["goal"])
                watch.advance(float(done.sum()), float(self.seen["violation"][active].max()))
            advance()
        for burst, coef, neg_gradient in zip(
            self._bursts, parted(self._coef, self.seen), parted(self.neg_gradient, self.seen), strict=True
        ):
            burst.v.coef[:], burst.v.neg_gradient[:] = coef, neg_gradient
        step_time = costs.DEVICE_STEP / self.size  # The problems share each launch.
        return [Taken(steps, rounds, steps * step_time) for steps, rounds in self.seen[["steps", "rounds"]].tolist()]
