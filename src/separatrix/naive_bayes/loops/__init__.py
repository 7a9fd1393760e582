"""The loops, each over one chunk of float64 rows that is still in cache. NaN marks a missing cell.

Each has two forms. `on_numpy` says in a few lines what it computes, and serves small jobs; the other modules compile.
A job calls `choose`, after which ``loops.count_moments`` and the like are the form that suits it.
"""

import functools
from typing import TYPE_CHECKING, Any

from separatrix._warmup import should_compile
from separatrix.naive_bayes.loops import on_numpy

if TYPE_CHECKING:
    from separatrix.naive_bayes.loops.on_numpy import *  # noqa: F403

# What NumPy takes.
_SECONDS_PER_CELL = 1.5e-8
_SECONDS_PER_JOB = 3e-4

_chosen: dict[str, Any] = vars(on_numpy)


@functools.cache
def _compiled_forms() -> dict[str, Any]:
    from separatrix.naive_bayes.loops import counting, decoding, scoring, softmax

    return vars(counting) | vars(decoding) | vars(scoring) | vars(softmax)


def choose(cells: float) -> None:
    """For a job that visits so many cells. Threads share the choice, as either form can go on from the other."""
    global _chosen
    is_worthwhile = should_compile("naive_bayes", _SECONDS_PER_JOB + cells * _SECONDS_PER_CELL)
    _chosen = _compiled_forms() if is_worthwhile else vars(on_numpy)


if not TYPE_CHECKING:

    def __getattr__(name):
        if name.startswith("_") or name not in vars(on_numpy):
            raise AttributeError(name)
        return _chosen[name]
