"""Keeps the threads of one job on different cores.

In a virtual machine, Linux takes a core that has been idle for one that the host has preempted. It then wakes a helper
on the core of the thread that called it, and the two share that core for milliseconds while the other stays idle.
"""

import contextlib
import ctypes
import os
import sys


class Seats:
    """The cores that one job's threads have taken."""

    def __init__(self) -> None:
        self._taken: set[int] = set()

    def take(self) -> None:
        """Move the calling thread if its core is taken. Afterwards it may run wherever it could before."""
        if _current_core is None:
            return
        if _current_core() in self._taken:
            with contextlib.suppress(OSError):  # A sandbox may forbid it, or no core is left.
                allowed = os.sched_getaffinity(0)
                os.sched_setaffinity(0, allowed - self._taken)
                os.sched_setaffinity(0, allowed)
        self._taken.add(_current_core())


_current_core = getattr(ctypes.PyDLL(None), "sched_getcpu", None) if sys.platform == "linux" else None
