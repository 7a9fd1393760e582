"""Spread independent jobs over a client's workers, which are sent the data that the jobs share only once.

A job is given a whole worker, since the solver's threads share a kernel cache that separate jobs could not.
"""

import contextlib
import itertools
import queue
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from separatrix._cluster.connection import require_workers
from separatrix._threads import dask_worker, using_threads
from separatrix._warnings import warn

Job = TypeVar("Job")
Result = TypeVar("Result")

JOBS_PER_WORKER = 3  # Enough that the workers finish together, and that little is lost with one of them.
DESERTED_SECONDS = 60.0  # How long to wait for a new worker, once the last has died.
_MOST_SENDINGS = 5
_POLL_SECONDS = 0.2

_turn = threading.Lock()  # On a worker: held by the job that has its threads.


@dataclass(frozen=True)
class Parcel:
    """Dask looks for tasks inside tuples, lists and dicts, but leaves this closed."""

    content: Any


@dataclass(frozen=True)
class _Outcome:
    result: Any
    error: Exception | None
    warned: list[tuple[str, type[Warning]]]

    def unpacked(self) -> Any:
        for message, category in self.warned:
            warn(message, category)
        if self.error is not None:
            raise self.error
        return self.result


def run_job(shared: Parcel, order: Parcel) -> _Outcome:
    """A job's own error comes back as a value, so any that Dask raises is a fault of the cluster."""
    (work, job), result, failure = order.content, None, None
    with _turn, using_threads(dask_worker().state.nthreads), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            result = work(shared.content, job)
        except Exception as error:
            error.add_note(f"On the worker at {dask_worker().address}:\n{traceback.format_exc()}")
            failure = error
    return _Outcome(result, failure, [(str(each.message), each.category) for each in caught])


class _Running(NamedTuple):
    number: int
    order: Parcel
    worker: str


class Workers:
    """A client's workers, which hold ``shared`` until the ``with`` block ends."""

    def __init__(self, client: Any, shared: Any) -> None:
        require_workers(client)
        self._client, self._shared = client, Parcel(shared)
        self._sent: Any = None
        self._sendings, self._manned = 0, time.monotonic()
        self.count = max(1, len(client.nthreads()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._sent is not None:
            self._sent.release()

    def map(self, work: Callable[[Any, Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """``work(shared, job)`` for each job, in order, with its warnings and errors as if it had run here.

        A job is drawn only when a worker is free for it, so ``jobs`` may hold more than memory would.
        """
        fresh = enumerate(Parcel((work, job)) for job in jobs)
        lost: list[tuple[int, Parcel]] = []
        running: dict[Any, _Running] = {}  # By future.
        outcomes: dict[int, _Outcome] = {}
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        due, has_more = 0, True
        try:
            while has_more or lost or running:
                addresses = self._addresses()
                if self._sent is not None and self._sent.status != "finished":
                    lost += [(each.number, each.order) for each in running.values()]
                    self._drop(running)
                    self._sent = None
                busy = {each.worker for each in running.values()}
                for worker in itertools.filterfalse(busy.__contains__, addresses):
                    # Results wait here for their turn, so the others may run only so far ahead of a slow job.
                    if not lost and has_more and len(outcomes) <= 2 * JOBS_PER_WORKER * len(addresses):
                        lost += itertools.islice(fresh, 1)
                        has_more = bool(lost)
                    if lost and self._has_sent():
                        job = _Running(*lost.pop(0), worker)
                        running[self._submit(job, ended.put)] = job
                with contextlib.suppress(queue.Empty):
                    future = ended.get(timeout=_POLL_SECONDS if running or has_more or lost else 0)
                    if future in running:
                        job = running.pop(future)
                        if (outcome := _outcome_of(future)) is None:
                            lost.append((job.number, job.order))
                        else:
                            outcomes[job.number] = outcome
                while due in outcomes:
                    yield outcomes.pop(due).unpacked()
                    due += 1
        finally:
            self._drop(running)

    def _addresses(self) -> list[str]:
        try:
            addresses = list(self._client.nthreads()) if self._client.status == "running" else None
        except (OSError, RuntimeError, AttributeError, CancelledError):  # What a client raises as it shuts down.
            addresses = None
        if addresses is None:
            raise ConnectionError("The connection to the Dask scheduler was lost. Start it again, and repeat the work.")
        if addresses:
            self._manned = time.monotonic()
        elif time.monotonic() > self._manned + DESERTED_SECONDS:
            raise ConnectionError(
                f"Every Dask worker has gone, and none has joined in {DESERTED_SECONDS:g} s. See their logs."
            )
        return addresses

    def _has_sent(self) -> bool:
        """Workers copy the data from each other. Dask cannot remake them if all copies die, so they are sent again."""
        if self._sent is None:
            if self._sendings == _MOST_SENDINGS:
                raise ConnectionError(f"Workers that held the data died {_MOST_SENDINGS} times. Give them more memory.")
            self._sendings += 1
            with contextlib.suppress(OSError):  # The receiver has died.
                (self._sent,) = self._client.scatter([self._shared], hash=False)
        return self._sent is not None

    def _submit(self, job: _Running, on_end: Callable[[Any], None]) -> Any:
        import dask

        # Dask would advise scattering a job's own rows, but they are sent once either way.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            future = self._client.submit(
                run_job, self._sent, job.order, workers=[job.worker], allow_other_workers=True, pure=False
            )
        future.add_done_callback(on_end)
        return future

    @staticmethod
    def _drop(running: dict[Any, _Running]) -> None:
        while running:
            running.popitem()[0].release()


def _outcome_of(future: Any) -> _Outcome | None:
    """None if the job must run again, as its data or its result died with a worker."""
    from distributed import KilledWorker

    try:
        # No time limit: it would also cut short the transfer of a large result.
        outcome: _Outcome | None = None if future.status == "lost" else future.result()
    except CancelledError:
        return None
    except KilledWorker as error:
        raise ConnectionError("Several Dask workers died on the same job. Give them more memory.") from error
    finally:
        future.release()
    return outcome
