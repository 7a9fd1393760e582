"""Decides between NumPy and the compiled loops, so that a small job never waits for the compiler.

This module never imports Numba, and never reads a clock: the same jobs in the same order take the same paths.
"""

import contextlib
import functools
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

VARIABLE = "SEPARATRIX_COMPILE"
_CHOICES = ("auto", "always", "never")


class Family(NamedTuple):
    """Loops that serve one kind of job."""

    package: str
    compile_seconds: float  # For those that a typical job needs.
    largest_loops: str = ""  # A function that lists those worth compiling in other processes.
    for_small_jobs: str = ""  # A module of loops that small jobs need, and that a large one may not have compiled.


_SVM_LOOPS = "separatrix.engine.cpu.loops"
FAMILIES = {
    "svm": Family("separatrix.engine", 8.0, f"{_SVM_LOOPS}.largest:largest_loops", f"{_SVM_LOOPS}.batches"),
    "linear": Family("separatrix.linear", 3.0),
    "naive_bayes": Family("separatrix.naive_bayes", 3.0),
    "libsvm": Family("separatrix.tables", 2.0),
}
LOAD_SECONDS = 1.0  # To import Numba and read loops from the cache.
_LARGE_SHARE = 0.5  # Of the price. A job that large is seldom the only one.

_in_use: set[str] = set()
_spent: defaultdict[str, float] = defaultdict(float)  # Modelled seconds on NumPy.


def should_compile(loops: str, seconds: float) -> bool:
    """Whether a job that would take ``seconds`` on NumPy should use the compiled ``loops``, one of `FAMILIES`.

    Ask once for each job, since the answer False counts its seconds towards the price of the loops.
    """
    family, when = FAMILIES[loops], choice()
    if when == "never" or is_jit_disabled():
        return False
    if loops in _in_use:
        return True

    def pays(stake: float, needed: str) -> bool:
        return stake >= family.compile_seconds or (stake >= LOAD_SECONDS and _is_cached(needed))

    if (
        when == "always"
        or pays(seconds / _LARGE_SHARE, family.package)
        or pays(_spent[loops] + seconds, family.for_small_jobs or family.package)
    ):
        _in_use.add(loops)
        return True
    _spent[loops] += seconds
    return False


@functools.cache
def _is_cached(package: str) -> bool:
    from separatrix import _cache

    return _cache.holds(package)


def is_jit_disabled() -> bool:
    return os.environ.get("NUMBA_DISABLE_JIT", "").strip() not in ("", "0")


def choice() -> str:
    when = os.environ.get(VARIABLE) or "auto"
    if when not in _CHOICES:
        raise ValueError(f"{VARIABLE}={when!r} is not valid; use one of {', '.join(_CHOICES)}.")
    return when


@contextlib.contextmanager
def compiling(when: Literal["auto", "always", "never"]) -> Iterator[None]:
    """Choose between the compiled loops and NumPy, for every thread and for processes started in the block.

    With "auto", the default, small jobs run on NumPy until compiling would pay. The two ways differ in the last
    digits, so "always" makes results repeat bit for bit from the first fit on.

    >>> from separatrix.naive_bayes import GaussianNB
    >>> with compiling("never"):
    ...     GaussianNB().fit([[0.0], [1.0], [4.0], [5.0]], ["a", "a", "b", "b"]).predict([[4.2]]).tolist()
    ['b']
    """
    if when not in _CHOICES:
        raise ValueError(f"when={when!r} is not valid; use one of {', '.join(_CHOICES)}.")
    before, os.environ[VARIABLE] = os.environ.get(VARIABLE), when
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(VARIABLE, None)
        else:
            os.environ[VARIABLE] = before


def _tell_a_terminal(message: str) -> None:
    with contextlib.suppress(AttributeError, OSError, ValueError):  # Standard error may be absent or closed.
        if sys.stderr.isatty():
            print(f"separatrix: {message}", file=sys.stderr, flush=True)


# The last of these hears of the next compile. None stands for one that has heard already, or wants no word.
_listeners: list[Callable[[str], None] | None] = [_tell_a_terminal]


def announce() -> None:
    """Explain the wait, once. It is called whenever a loop is not in the cache."""
    tell, _listeners[-1] = _listeners[-1], None
    if tell is not None:
        tell("compiling for this machine. It takes some seconds, and later runs reuse the result.")


@contextlib.contextmanager
def announcing(tell: Callable[[str], None] | None) -> Iterator[None]:
    """In the block, the announcement goes to ``tell``."""
    _listeners.append(tell)
    try:
        yield
    finally:
        _listeners.pop()
