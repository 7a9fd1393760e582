"""What every command that trains an SVM does around the solver."""

import contextlib
import warnings
from collections.abc import Iterator

from separatrix.cli.progress import progress_bar


@contextlib.contextmanager
def without_python_advice() -> Iterator[None]:
    """A fit that stops short warns in terms of Python's parameters. A command reads the certificate instead."""
    from separatrix.svm.training import StoppedShortWarning

    with warnings.catch_warnings(action="ignore", category=StoppedShortWarning):
        yield


@contextlib.contextmanager
def watched_solver(label: str, *, with_bar: bool = True) -> Iterator[None]:
    from separatrix._progress import watching

    with (
        progress_bar(label, wanted=with_bar) as progress,
        watching(lambda state: progress(state.fraction)),
        without_python_advice(),
    ):
        yield
