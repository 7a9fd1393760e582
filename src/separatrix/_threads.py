"""Spread work that releases the GIL over a shared pool of threads."""

import contextlib
import functools
import numbers
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from separatrix._cores import Seats

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _usable_cores() -> int:
    import joblib  # It knows about affinity masks and container quotas.

    return int(joblib.cpu_count())


class _Allowance(threading.local):
    threads: int | None = None


_allowance = _Allowance()


@contextlib.contextmanager
def using_threads(threads: int) -> Iterator[None]:
    """Work that this thread starts in the block sees no more cores than ``threads``."""
    before, _allowance.threads = _allowance.threads, threads
    try:
        yield
    finally:
        _allowance.threads = before


def dask_worker() -> Any:
    """The Dask worker whose task this thread is running, or None."""
    try:
        return sys.modules["distributed"].get_worker() if "distributed" in sys.modules else None
    except (ValueError, AttributeError):  # No task, or another thread is still importing Dask.
        return None


def thread_count(n_jobs: int | None) -> int:
    """Threads meant by ``n_jobs``: None and -1 are all usable cores, -2 all but one, and so on."""
    cores = _usable_cores()
    if _allowance.threads is not None:
        cores = min(cores, _allowance.threads)
    elif (worker := dask_worker()) is not None:
        # The worker's other threads run other tasks, so this one takes them only if told to.
        cores = 1 if n_jobs is None else min(cores, worker.state.nthreads)
    if n_jobs is None:
        return cores
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs={n_jobs!r} is not valid; use a positive number of threads, or None for all cores.")
    return min(int(n_jobs), cores) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "separatrix", initializer=lambda: setattr(_allowance, "threads", threads))


if hasattr(os, "register_at_fork"):  # A forked child inherits the pools but none of their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int, *, caller_works: bool = True
) -> list[Result]:
    """``[function(item) for item in items]`` on up to ``threads`` threads, started in order.

    An exception, Ctrl-C included, drops the items not yet started. Calls may nest, since a working caller never waits
    for a helper that has not started. The outermost call of a nest should set ``caller_works=False``: then a thread
    that runs out of outer items is free to help with the inner items of the others.
    """
    waiting = deque(enumerate(items))
    count = len(waiting)
    if threads == 1 or count <= 1:
        return [function(item) for _, item in waiting]
    results: dict[int, Result] = {}
    seats = Seats()

    def help_out() -> None:
        seats.take()
        work()

    def work() -> None:
        while True:
            try:
                position, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[position] = function(item)
            except BaseException:
                waiting.clear()
                raise

    if caller_works:
        seats.take()
    try:
        helpers = [_pool(threads).submit(help_out) for _ in range(min(threads, count) - caller_works)]
    except RuntimeError:  # The main thread has ended, and Python's pools take no more work.
        helpers, caller_works = [], True
    try:
        if caller_works:
            work()
        for helper in helpers:
            if not (caller_works and helper.cancel()):
                # Polars and Windows keep Ctrl-C from ending a wait, so each wait is short.
                while not helper.done():
                    with contextlib.suppress(TimeoutError):
                        helper.exception(timeout=0.1)
                helper.result()
    finally:
        waiting.clear()
    return [results[position] for position in range(count)]


class _BlasLimit:
    """Holds BLAS to one thread, or its threads and ours would fight over the cores. Concurrent users share one hold."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @functools.cached_property
    def _libraries(self) -> Any:
        import threadpoolctl

        return threadpoolctl.ThreadpoolController().select(user_api="blas")

    @contextlib.contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limiter = self._libraries.limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limiter.restore_original_limits()


single_threaded_blas = _BlasLimit()
