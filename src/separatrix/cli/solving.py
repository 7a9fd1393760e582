"""What every command that trains an SVM does around the solver."""

import contextlib
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def without_python_advice() -> Iterator[None]:
    """A fit that stops short warns in terms of Python's parameters. A command reads the certificate instead."""
    from separatrix.svm.training import StoppedShortWarning

    with warnings.catch_warnings(action="ignore", category=StoppedShortWarning):
        yield
