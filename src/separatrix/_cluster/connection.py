"""Find or reach a Dask client, and make sure that its workers can run this very version."""

import asyncio
import contextlib
import importlib.metadata
import logging
import sys
import time
from collections.abc import Iterator
from typing import Any

from separatrix._extras import require_extra
from separatrix._threads import dask_worker
from separatrix._wording import quoted

ANSWER_SECONDS = 5.0  # How long to wait for the scheduler,
JOINING_SECONDS = 5.0  # and then for its first worker.


def active_client() -> Any:
    """The client on which Dask itself would compute now, or None. A task never hands its work on."""
    distributed = sys.modules.get("distributed")
    if distributed is None or dask_worker() is not None:
        return None
    from dask.base import get_scheduler

    try:
        client = getattr(get_scheduler(), "__self__", None)
    except RuntimeError:  # Dask is set to use a client, but it has closed.
        return None
    is_usable = isinstance(client, distributed.Client) and client.status == "running" and not client.asynchronous
    return client if is_usable else None


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at ``address`` the active one."""
    require_extra("dask", "A cluster", "dask", "distributed")
    from distributed import Client

    with _without_logs():
        try:
            asyncio.run(asyncio.wait_for(_shake_hands(address), ANSWER_SECONDS))
            client = Client(address)
        except (OSError, MemoryError) as error:  # Another server's greeting can read as the size of a vast message.
            raise ConnectionError(
                f"No Dask scheduler answered at {quoted(address)} within {ANSWER_SECONDS:g} s. "
                "Check the address, and that 'dask scheduler' is running there."
            ) from error
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"Cannot connect to {quoted(address)} ({error}). "
                "Give the address that 'dask scheduler' prints, in the form tcp://HOST:PORT."
            ) from error
        with client:
            require_workers(client)
            yield


async def _shake_hands(address: str) -> None:
    """A client would wait for ever on a port that is open but silent, whatever its own time limit."""
    from distributed import Security
    from distributed.comm import connect

    comm = await connect(address, **Security().get_connection_args("client"))
    await comm.close()


@contextlib.contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs a traceback for each failure that it then raises or recovers from."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


def require_workers(client: Any) -> None:
    """Without this, a task would wait for ever on an empty cluster, or fail to unpickle on an ill-equipped one."""
    deadline = time.monotonic() + JOINING_SECONDS
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise ConnectionError(
                f"The Dask scheduler at {client.scheduler.address} has no workers. Start some, as with "
                f"'dask worker {client.scheduler.address}', or wait until they have joined."
            )
        time.sleep(0.05)
    require_same_version(client)


def require_same_version(client: Any) -> None:
    # The question is a function of Python's own, so it can be asked where this package is absent.
    ask, absent = importlib.metadata.version, importlib.metadata.PackageNotFoundError
    found = {f"worker at {at}": said for at, said in client.run(ask, "separatrix", on_error="return").items()}
    try:  # The scheduler unpickles each task too.
        found[f"scheduler at {client.scheduler.address}"] = client.run_on_scheduler(ask, "separatrix")
    except absent as error:
        found[f"scheduler at {client.scheduler.address}"] = error
    ours = ask("separatrix")
    for who, theirs in found.items():
        if isinstance(theirs, absent | str) and theirs != ours:  # Any other answer is from a worker that is leaving.
            has = "lacks separatrix" if isinstance(theirs, absent) else f"has separatrix {theirs}"
            raise ValueError(
                f"The Dask {who} {has}, and this machine has {ours}. "
                "Install the same version for the scheduler and every worker, and restart them."
            )
