"""The one place where a failure becomes a short message and an exit status."""

import contextlib
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator

import typer

from separatrix._extras import MissingExtraError
from separatrix.cli.console import note, noted

FAILED = 1
# What a shell reports for a program that the signal ended.
INTERRUPTED = 130
PIPE_CLOSED = 141
TERMINATED = 143


def guarded(command: Callable[[], object]) -> int:
    """Run ``command`` and return its exit status. An exception not named here is a bug, and keeps its traceback."""
    noted.clear()
    try:
        with _warnings_as_notes(), _clean_termination():
            try:
                command()
            finally:
                sys.stdout.flush()
    except typer.Exit as request:
        return request.exit_code
    except SystemExit as request:
        return int(request.code or 0)
    except KeyboardInterrupt:
        note("no output file was changed.", "Interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        way_out = f"\nSee '{context.command_path} --help'." if context else ""
        note(" ".join(error.format_message().split()) + way_out, "Error")
        return error.exit_code
    except OSError as error:
        note(f"{error.filename}: {error.strerror}." if error.filename else error.strerror or error, "Error")
        return FAILED
    except MemoryError:
        note("out of memory. Use fewer rows, or leave wide columns out with --ignore.", "Error")
        return FAILED
    except (ValueError, MissingExtraError) as error:
        note(error, "Error")
        return FAILED
    return 0


@contextlib.contextmanager
def _warnings_as_notes() -> Iterator[None]:
    said: set[str] = set()  # A streamed file may warn alike in every batch and pass.

    def say_once(message: Warning | str, *_where: object, **_options: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            note(message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = say_once
        yield


@contextlib.contextmanager
def _clean_termination() -> Iterator[None]:
    """Unwind on ``kill``, so that drafts of output files are removed."""
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
