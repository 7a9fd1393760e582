"""Times contenders in turn, so that a noisy machine slows them all alike."""

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

# A race is between warm contenders, so no lap may fall before the switch from NumPy to the compiled loops.
os.environ.setdefault("SEPARATRIX_COMPILE", "always")


class Lap(NamedTuple):
    seconds: float
    result: Any


def race(contenders: dict[str, Callable[[], Any]], rounds: int = 3) -> dict[str, Lap]:
    """Each contender's best time. One that takes over five seconds and twice the next best peer's time runs once."""
    best: dict[str, Lap] = {}
    for _ in range(rounds):
        for name, run in contenders.items():
            peers = [lap.seconds for other, lap in best.items() if other not in (name, "separatrix")]
            if name in best and name != "separatrix" and best[name].seconds > max(5, 2 * min(peers, default=0)):
                continue
            time.sleep(0.05)  # The last contender's threads may still be spinning.
            start = time.perf_counter()
            result = run()
            seconds = time.perf_counter() - start
            if name not in best or seconds < best[name].seconds:
                best[name] = Lap(seconds, result)
    return best


def lead(laps: dict[str, Lap]) -> float:
    """How many times faster separatrix is than the fastest other contender; NaN if it ran alone."""
    peers = [lap.seconds for name, lap in laps.items() if name != "separatrix"]
    return min(peers, default=math.nan) / laps["separatrix"].seconds


def geometric_mean(ratios: Iterable[float]) -> float:
    logs = [math.log(ratio) for ratio in ratios]
    return math.exp(sum(logs) / len(logs))
