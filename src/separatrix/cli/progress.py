"""Signs of life on standard error."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from separatrix._warmup import announcing
from separatrix.cli.console import note, notes


@contextlib.contextmanager
def progress_bar(label: str, *, wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function, safe in any thread, that takes the fraction done. Only a terminal shows the bar."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda fraction: None
        return
    bars = _bars(notes)
    task = bars.add_task(label, total=None)
    bars.start()
    try:
        yield lambda fraction: bars.update(task, total=1, completed=fraction)
    finally:
        if len(bars.tasks) == 1:
            bars.stop()
        bars.remove_task(task)


@functools.cache
def _bars(console: Any) -> Any:
    """A terminal has room for one display, so a bar inside another goes below it."""
    from rich import progress

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn())
    return progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )


def announcing_compilation(*, wanted: bool = True) -> contextlib.AbstractContextManager[None]:
    """Explain the wait in a note, terminal or not."""
    return announcing(functools.partial(note, is_passing=True) if wanted else None)
