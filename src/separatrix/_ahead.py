"""Compiles the largest loops in other processes, while this one compiles the rest. Numba uses only one core in each.

It only saves time: whatever a child does not deliver, this process compiles itself.
"""

import atexit
import contextlib
import multiprocessing
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

from separatrix import _cache
from separatrix._threads import thread_count
from separatrix._warmup import FAMILIES

_PATIENCE_SECONDS = 120  # For one loop, which takes a few.
# A plain subprocess, as multiprocessing would run the user's script again. -P keeps the working folder off its path.
_CHILD = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from separatrix._ahead import serve; serve()"


class _Child:
    """Sends each loop back through a pipe, so it also serves where no folder can be written."""

    def __init__(self, loops: list[tuple[Any, Any]]) -> None:
        self._waiting = [_cache.Key.of(loop.py_func, arguments) for loop, arguments in loops]
        self._delivered: dict[_cache.Key, bytes] = {}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(self.process.kill)
        orders = [(f"{loop.__module__}:{loop.__name__}", arguments) for loop, arguments in loops]
        threading.Thread(target=self._converse, args=[orders], daemon=True).start()

    def _converse(self, orders: list[tuple[str, Any]]) -> None:
        with contextlib.suppress(Exception), self.process as process:  # However the child fails, we compile instead.
            with cast(IO[bytes], process.stdin) as pipe:
                pipe.write(pickle.dumps(sys.path) + pickle.dumps(orders))
            while self._waiting:
                key, code = pickle.load(cast(IO[bytes], process.stdout))
                self._delivered[key] = code  # The key is the child's own, in case its sources are not ours.
                del self._waiting[0]
        self._waiting.clear()

    def code(self, key: _cache.Key, is_interrupted: Callable[[], bool]) -> bytes | None:
        """Waits only if the child has begun on that loop."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._waiting[:1] == [key] and time.monotonic() < deadline and not is_interrupted():
            time.sleep(0.01)
        return self._delivered.pop(key, None)


_started: set[str] = set()
_children: list[_Child] = []


def _disown() -> None:
    """A forked process inherits none of the threads that listen to them, and must not end them."""
    for child in _children:
        atexit.unregister(child.process.kill)
    _children.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)


def _spare_cores() -> int:
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not hasattr(sys, "frozen")
    is_worker = multiprocessing.parent_process() is not None  # Its siblings have the other cores.
    return thread_count(None) - 1 if is_python and not is_worker else 0


def _start(largest_loops: str) -> None:
    loops = pkgutil.resolve_name(largest_loops)()
    loops = [(loop, types) for loop, types in loops if _cache.read(_cache.Key.of(loop.py_func, types)) is None]
    count = min(_spare_cores(), len(loops))
    _children.extend(_Child(loops[first::count]) for first in range(count))


def code_from_a_child(key: _cache.Key, is_interrupted: Callable[[], bool]) -> bytes | None:
    """For a loop that is not in the cache. The first such loop of a family starts the children."""
    for name, family in FAMILIES.items():
        if family.largest_loops and key.module.startswith(family.package) and name not in _started:
            _started.add(name)
            with contextlib.suppress(OSError, RuntimeError):  # No more processes or threads are allowed.
                _start(family.largest_loops)
    return next(filter(None, (child.code(key, is_interrupted) for child in _children)), None)


def serve() -> None:
    """What a child does."""
    _started.update(FAMILIES)
    pipe, sys.stdout = sys.stdout.buffer, sys.stderr
    for name, arguments in pickle.load(sys.stdin.buffer):
        loop = pkgutil.resolve_name(name)
        pickle.dump((_cache.Key.of(loop.py_func, arguments), loop.portable_code(arguments)), pipe)
        pipe.flush()
