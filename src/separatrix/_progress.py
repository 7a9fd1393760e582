"""Lets a fit be followed, timed out and interrupted."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

_REPORT_SECONDS = 0.2


@dataclass(frozen=True)
class Progress:
    fraction: float  # An estimate that never falls.
    violation: float  # Of the problem that reported last.
    solved: int
    problems: int


Listener = Callable[[Progress], None]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextlib.contextmanager
def watching(listener: Listener) -> Iterator[None]:
    """Fits started in this context call ``listener`` a few times a second, from any of their threads."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """For a fit that is only a step of another."""
    token = _listeners.set(())
    try:
        yield
    finally:
        _listeners.reset(token)


class Abandoned(Exception):
    """Ends a worker's problem after the fit has failed or been interrupted elsewhere."""


class Watch:
    """What the problems of one fit share: a deadline, a stop flag and a tally of progress."""

    def __init__(self, max_time: float | None = None, announce: Callable[[Any], None] | None = None) -> None:
        self.deadline = time.monotonic() + max_time if max_time is not None else float("inf")
        self.abandoned = False
        self.problems = self.solved = 0
        self.batches = 0  # Those not yet finished. Threads that they leave idle may help with them.
        self.plans: list[Any] = []  # Each one that has been used, once.
        self._announce = announce
        self._listeners = _listeners.get()
        self._running: dict[int, float] = {}
        self._lock = threading.Lock()
        self._reported = time.monotonic()
        self._fraction = self._violation = 0.0

    def check(self) -> None:
        if self.abandoned:
            raise Abandoned

    def expired(self) -> bool:
        return time.monotonic() > self.deadline

    def note(self, plan: Any) -> None:
        with self._lock:
            if plan not in self.plans:
                self.plans.append(plan)
                if self._announce is not None:
                    self._announce(plan)

    def advance(self, fraction: float, violation: float) -> None:
        """Note how far the calling thread's problem has come."""
        self.check()
        if self._listeners and self.problems:
            with self._lock:
                self._running[threading.get_ident()], self._violation = fraction, violation
                self._report()

    def expect(self, batches: int, problems: int) -> None:
        with self._lock:
            self.batches, self.problems = self.batches + batches, self.problems + problems

    def finish(self, problems: int) -> None:
        """Note that the calling thread's batch of so many problems is solved."""
        with self._lock:
            self.batches, self.solved = self.batches - 1, self.solved + problems
            self._running.pop(threading.get_ident(), None)
            if self._listeners:
                self._report()

    def _report(self) -> None:
        if time.monotonic() > self._reported + _REPORT_SECONDS or self.solved == self.problems:
            self._reported = time.monotonic()
            self._fraction = max(self._fraction, (self.solved + sum(self._running.values())) / self.problems)
            for listener in self._listeners:
                listener(Progress(self._fraction, self._violation, self.solved, self.problems))
