"""Output files: checked before the work starts, and replaced only when it has succeeded."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from separatrix._files import atomic_write
from separatrix.tables.folders import files_named


@contextlib.contextmanager
def output_file(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[BinaryIO]:
    """Open ``path`` for atomic writing. Enter this before long work, so that an unwritable path fails at once."""
    for source in (file for each in inputs for file in files_named(each) or [str(each)]):
        if _is_same_file(path, source):
            raise ValueError(f"Writing to {path} would overwrite an input of this command; choose another name.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}. Create it, or choose another path.")
    # Where the shell sends standard output to a file, replacing that file would lose all else printed to it.
    with standard_output() if path == Path("/dev/stdout") else atomic_write(path) as stream:
        yield stream


def standard_output() -> contextlib.AbstractContextManager[BinaryIO]:
    """Standard output for bytes. Under ``python -u`` its own stream may write only part of them, without an error."""
    if not hasattr(sys.stdout, "buffer"):
        return _printed_at_the_end()
    if isinstance(sys.stdout.buffer, io.RawIOBase):
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return contextlib.nullcontext(sys.stdout.buffer)


@contextlib.contextmanager
def _printed_at_the_end() -> Iterator[BinaryIO]:
    """For a notebook's output, which takes only text."""
    yield (stream := io.BytesIO())
    sys.stdout.write(stream.getvalue().decode(errors="replace"))


def _is_same_file(path: Path, source: str | Path) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else os.stat(source)
        return path.is_file() and os.path.samestat(path.stat(), status)
    except OSError:  # A missing input is reported when it is read.
        return False
