"""Lets ordinary code that solves one problem at a time share the device's launches with many others.

Each task runs on a thread of its own, used as a coroutine: one runs at a time, in a fixed order, until it needs the
card. When all are waiting, the thread that started them serves their requests in batches. So batches repeat exactly,
and only the caller's thread touches CuPy, whose current device, stream and cuBLAS handle belong to a thread.
"""

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from separatrix.engine.cuda.device import explaining_failures
from separatrix.engine.progress import Abandoned

Item = TypeVar("Item")
Result = TypeVar("Result")
Gate = queue.SimpleQueue[Any]  # A thread waits at its own for its turn, which brings a reply.

_MOST_THREADS = 512
_this_thread = threading.local()


class _Request(NamedTuple):
    serve: Callable[[list[Any]], Sequence[Any]]
    item: Any
    gate: Gate


class _Crew:
    def __init__(self) -> None:
        self.home, self.gates = Gate(), list[Gate]()
        self.ready: deque[tuple[Gate, Any]] = deque()
        self.requests: list[_Request] = []
        self.threads = 0
        self.is_abandoned = False

    def pass_turn(self) -> None:
        gate, reply = self.ready.popleft() if self.ready and not self.is_abandoned else (self.home, None)
        gate.put(reply)

    def await_turn(self, gate: Gate) -> Any:
        reply = None if self.is_abandoned else gate.get()
        if self.is_abandoned:
            raise Abandoned
        if isinstance(reply, Exception):
            raise reply
        return reply

    def conduct(self, start: Callable[[], None]) -> None:
        try:
            start()
            while self.ready:
                self.pass_turn()
                self._await_home()
                self._serve()
        finally:
            self.is_abandoned = True
            for gate in self.gates.copy():
                gate.put(None)

    def _await_home(self) -> None:
        while True:  # Polars and Windows keep Ctrl-C from ending a wait, so each wait is short.
            with contextlib.suppress(queue.Empty):
                self.home.get(timeout=0.1)
                return

    def _serve(self) -> None:
        batches: dict[Any, list[_Request]] = {}
        for request in self.requests:
            batches.setdefault(request.serve, []).append(request)
        self.requests = []
        for serve, batch in batches.items():
            try:
                with explaining_failures():
                    replies = serve([request.item for request in batch])
            except ValueError as error:  # A task may have its own way to deal with bad input.
                replies = [error] * len(batch)
            self.ready.extend(zip((request.gate for request in batch), replies, strict=True))


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item], most: int = _MOST_THREADS) -> list[Result]:
    """``[function(item) for item in items]``, with up to ``most`` under way at once. Calls may nest.

    An exception drops the items not yet started, and is raised when the others have ended.
    """
    outer = getattr(_this_thread, "crew", None)
    crew = outer or _Crew()
    running = min(len(items), most, _MOST_THREADS - crew.threads)
    if running <= 1:
        return [function(item) for item in items]
    waiting, results, failures = deque(enumerate(items)), dict[int, Result](), list[BaseException]()
    caller = _this_thread.gate if outer else None

    def work(gate: Gate) -> None:
        nonlocal running
        _this_thread.crew, _this_thread.gate = crew, gate
        try:
            crew.await_turn(gate)
            while waiting and not failures:
                position, item = waiting.popleft()
                results[position] = function(item)
        except BaseException as error:
            failures.append(error)
        running, crew.threads = running - 1, crew.threads - 1
        if caller is not None and not running:
            crew.ready.append((caller, None))
        crew.pass_turn()

    def start() -> None:
        for _ in range(running):
            gate = Gate()
            crew.gates.append(gate)
            crew.ready.append((gate, None))
            crew.threads += 1
            threading.Thread(target=work, args=(gate,), name="separatrix-card", daemon=True).start()

    if caller is None:
        crew.conduct(start)
    else:
        start()
        crew.pass_turn()
        crew.await_turn(caller)
    if failures:
        raise failures[0]
    return [results[position] for position in range(len(items))]


def together(serve: Callable[[list[Item]], Sequence[Result]], item: Item) -> Result:
    """``serve([item])[0]``, in one call with the items of all other tasks that are waiting for an equal ``serve``."""
    crew: _Crew | None = getattr(_this_thread, "crew", None)
    if crew is None:
        with explaining_failures():
            return serve([item])[0]
    crew.requests.append(_Request(serve, item, _this_thread.gate))
    crew.pass_turn()
    result: Result = crew.await_turn(_this_thread.gate)
    return result


def on_card(work: Callable[[], Result]) -> Result:
    """``work()``, on the thread that may use CuPy."""
    return together(lambda _: [work()], None)
