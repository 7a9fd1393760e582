"""Write a file whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft beside ``path`` that takes its place only if the block ends without an exception."""
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or device cannot be replaced, and a folder fails here.
        with path.open("wb") as stream:
            yield stream
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    destination = Path(os.path.realpath(path))  # Write through a link, as a plain open would.
    draft = destination.with_name(f".separatrix-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if destination.exists():
                shutil.copymode(destination, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(destination)
    except OSError as error:
        if error.filename == str(draft):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
