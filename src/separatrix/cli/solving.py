"""What every command that trains an SVM does around the solver."""

import contextlib
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def without_python_advice() -> Iterator[None]:
    """A fit that stops short warns in terms of Python's parameters. A command reads the certificate instead."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solver", ConvergenceWarning)
        yield
