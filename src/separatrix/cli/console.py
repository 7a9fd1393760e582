"""Where words go: results to standard output, notes to standard error."""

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


def show(view: RenderableType) -> None:
    """Print a result. Long lines are left for the terminal to wrap, so that a pipe gets them whole."""
    results.print(view, soft_wrap=True)


def note(message: object, kind: str = "Note") -> None:
    """Tell the user something that is not a result."""
    lines = (printable(line) for line in f"{kind}: {message}".split("\n"))
    notes.print("\n".join(lines), soft_wrap=True)
