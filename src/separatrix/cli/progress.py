"""Signs of life on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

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


@contextlib.contextmanager
def announcing_compilation(*, wanted: bool = True) -> Iterator[None]:
    """Explain the wait, once, if Numba finds nothing in its cache."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        announced = not wanted

        def on_start(self, _event: object) -> None:
            if not self.announced:
                self.announced = True
                note("compiling for this machine. It takes up to half a minute, and later runs reuse the result.")

        def on_end(self, _event: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
