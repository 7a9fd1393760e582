"""``separatrix compile``: fill the cache now, for an image or a cluster."""

import functools
import warnings
from collections.abc import Callable

from separatrix import _warmup
from separatrix.cli.console import show
from separatrix.cli.progress import progress_bar


def compile_loops() -> None:
    """Compile every loop now, on all cores, so that no later job waits for the compiler."""
    if _warmup.is_jit_disabled():
        raise ValueError("NUMBA_DISABLE_JIT turns the compiler off; unset that variable.")
    import joblib

    from separatrix import _cache
    from separatrix._processor import processor
    from separatrix._threads import thread_count
    from separatrix.cli.rehearsals import stages

    work = stages()
    total, done = sum(map(len, work)), 0
    processes = min(thread_count(None), max(map(len, work)))
    parallel = joblib.Parallel(processes, return_as="generator_unordered")
    with warnings.catch_warnings(), progress_bar("Compiling") as progress, parallel:
        # joblib replaces a worker that has grown by 300 MB, as the compiler makes it do. No job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        for stage in work:
            for _ in parallel((functools.partial(_run, job), (), {}) for job in stage):
                done += 1
                progress(done / total)
    for folder in _cache.folders():
        if count := len(list(_cache.current(folder))):
            show(f"{count} loops are ready in {folder}")
    show(f"They serve any processor whose instruction set is {processor().title}.")


def _run(job: Callable[[], object]) -> None:
    from separatrix import _cache

    _cache.write_faults.clear()
    with _warmup.compiling("always"), _warmup.announcing(None), warnings.catch_warnings(action="ignore"):
        job()
    for fault in _cache.write_faults:
        raise ValueError(f"The compiled loops cannot be kept ({fault}); set NUMBA_CACHE_DIR to a writable folder.")
