"""Solves run in child processes, because only a process can be stopped in the middle of any computation."""

import gc
import multiprocessing
import os
import pkgutil
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Literal

from separatrix import _warmup

_PROCESSES = multiprocessing.get_context("spawn")  # A fork would copy the server's threads and sockets.
_TICK = 0.05
START_SECONDS = 120
COMPILE_SECONDS = 600


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits the hold, or Ctrl+C in its first moments would print its traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # Starting it would lift the hold.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Worker:
    """Runs one job at a time. A job is the name of a function, so that the server need not import the solvers.

    ``warm_up`` is a job that runs at each start. Neither it nor Numba's compiling counts against ``seconds``.
    """

    def __init__(self, warm_up: str, seconds: float, *, compiles: bool = False) -> None:
        self.seconds, self._warm_up, self._compiles = seconds, warm_up, compiles
        self._turn = threading.Lock()
        self._process: BaseProcess | None = None
        self._ready = self._closed = False
        self._compiling = _PROCESSES.RawValue("i", 0)  # It has no lock that a killed child could take with it.

    @property
    def state(self) -> Literal["compiling", "starting", "ready"]:
        if self._compiling.value:
            return "compiling"
        return "ready" if self._ready or (self._process and self._pipe.poll()) else "starting"

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def start(self) -> None:
        self._ready, self._compiling.value = False, 0
        self._pipe, theirs = _PROCESSES.Pipe()
        arguments = (theirs, self._warm_up, self._compiling if self._compiles else None)
        self._process = _PROCESSES.Process(target=_serve, args=arguments, daemon=True)
        with _interrupts_held():
            self._process.start()
        theirs.close()

    def close(self) -> None:
        self._closed = True
        self._kill()

    def run(self, job: str, argument: Any, *, on_numpy: bool = False) -> Any:
        """The job's result. Raises its ValueError, TimeoutError if it was stopped, or RuntimeError if it broke."""
        with self._turn:
            try:
                if not self._ready:
                    self._receive(START_SECONDS)
                    self._ready = True
                self._pipe.send((job, argument, on_numpy))
                result = self._receive(self.seconds)
            except (EOFError, OSError) as error:
                self._kill()
                if not self._closed:
                    self.start()
                if isinstance(error, TimeoutError):
                    raise
                raise RuntimeError("the solver's process ended") from None
        if isinstance(result, Exception):
            raise result
        return result

    def _receive(self, seconds: float) -> Any:
        allowed, checked = {False: seconds, True: COMPILE_SECONDS}, time.monotonic()
        while not self._pipe.poll(_TICK):
            compiling, now = bool(self._compiling.value), time.monotonic()
            allowed[compiling], checked = allowed[compiling] - (now - checked), now
            if allowed[compiling] < 0:
                raise TimeoutError
        return self._pipe.recv()

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()


def _serve(pipe: Connection, warm_up: str, compiling: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches every process of the terminal; the server ends us.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warnings.simplefilter("ignore")  # What matters of them is read from the results, and shown in the page.
    if compiling is not None:
        _count_compilations(compiling)
    warmed = _attempt(warm_up)
    gc.freeze()  # Or each full collection would walk all that was imported, and halt a drag for a tenth of a second.
    pipe.send(warmed)
    with suppress(EOFError):
        while True:
            job, argument, on_numpy = pipe.recv()
            with _warmup.compiling("never") if on_numpy else nullcontext():
                pipe.send(_attempt(job, argument))


def _attempt(job: str, *arguments: Any) -> Any:
    try:
        return pkgutil.resolve_name(job)(*arguments)
    except ValueError as error:
        return ValueError(str(error))
    except Exception as error:
        traceback.print_exc()
        return RuntimeError(type(error).__name__)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _count_compilations(depth: Any) -> None:
    from numba.core import event

    class Counter(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            depth.value += 1

        def on_end(self, _: object) -> None:
            depth.value -= 1

    event.register("numba:compile", Counter())
