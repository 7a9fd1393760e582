"""Signs of life on standard error."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator

from separatrix._warmup import announcing
from separatrix.cli.console import note, notes


@contextlib.contextmanager
def progress_bar(label: str, *, wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function, safe in any thread, that takes the fraction done. Only a terminal shows the bar."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda fraction: None
        return
    from rich import progress

    columns = (progress.TextColumn(label), progress.BarColumn(), progress.TaskProgressColumn())
    bar = progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=notes,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    with bar:
        task = bar.add_task(label, total=None)
        yield lambda fraction: bar.update(task, total=1, completed=fraction)


def announcing_compilation(*, wanted: bool = True) -> contextlib.AbstractContextManager[None]:
    """Explain the wait in a note, terminal or not."""
    return announcing(functools.partial(note, is_passing=True) if wanted else None)
