"""``--scheduler``, and the passes over a file that it moves to a cluster."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._cluster.connection import active_client, connected
from separatrix.cli.progress import progress_bar

if TYPE_CHECKING:
    from separatrix.tables.passes import Passes
    from separatrix.tables.reader import TableFile

Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, as in tcp://HOST:8786.")
]


def on_cluster(address: str | None) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext() if address is None else connected(address)


def passes_over(file: "TableFile", label: Callable[[], str], *, shows_progress: bool = True) -> "Passes":
    """``label`` names each pass as it begins."""
    from separatrix.tables.passes import Passes

    return Passes(file, active_client(), lambda: progress_bar(label(), wanted=shows_progress))
