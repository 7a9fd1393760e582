"""Where words go: results to standard output, notes to standard error."""

import io
import sys

from rich.console import Console, RenderableType

from separatrix.views.text import printable


class _PlainConsole(Console):
    """Reads no markup into a string, and leaves a closed pipe to the one error handler."""

    def __init__(self, *, stderr: bool) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


results = _PlainConsole(stderr=False)
notes = _PlainConsole(stderr=True)
noted: list[str] = []  # The notes of the current command, which its report repeats.


def prepare_streams() -> None:
    """Files and pipes get UTF-8, though Windows would give them its code page. A terminal shows what it can."""
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors=errors)


def show(view: RenderableType) -> None:
    """Print a result. Long lines are left for the terminal to wrap, so that a pipe gets them whole."""
    results.print(view, soft_wrap=True)


def note(message: object, kind: str = "Note", *, is_passing: bool = False) -> None:
    """Tell the user something that is not a result. A passing note is about the wait, and stays out of reports."""
    lines = [printable(line) for line in f"{kind}: {message}".split("\n")]
    notes.print("\n".join(lines), soft_wrap=True)
    if not is_passing:
        noted.append(" ".join(lines))
