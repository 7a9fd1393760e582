"""The bytes of a file, a pipe or an archive, readable as often as needed."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from separatrix._wording import listed

HEAD_BYTES = 2**18
_COMPRESSIONS = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ\0": "xz", b"\x28\xb5\x2f\xfd": "zst", b"PK\3\4": "zip"}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}


class StoredFile:
    def __init__(self, given: Any, name: str | None = None) -> None:
        self._cleanup = ExitStack()
        try:
            own_name, self.path = self._stored(given)
            self.name = name or own_name
            self.compression, self._member = self._packing()
            with self.open() as stream:
                self.head = stream.read(HEAD_BYTES)
        except BaseException:
            self.close()
            raise
        inner = (self._member or self.name).lower().removesuffix(f".{self.compression}")
        self.suffix = PurePath(inner).suffix

    def close(self) -> None:
        self._cleanup.close()

    def _stored(self, given: Any) -> tuple[str, Path]:
        if isinstance(given, str) and given == "-":
            return "standard input", self.spooled(sys.stdin.buffer)
        if hasattr(given, "read"):
            stream = io.BytesIO(given.read().encode()) if isinstance(given, io.TextIOBase) else given
            return str(getattr(given, "name", "the stream")), self.spooled(stream)
        if not isinstance(given, str | os.PathLike):
            raise ValueError(f"A {type(given).__name__} is not a file; give a path, an open file, or '-'.")
        path = Path(given).expanduser()
        if path.is_file():
            return os.fspath(given), path
        with path.open("rb") as pipe:
            return os.fspath(given), self.spooled(pipe)

    def spooled(self, stream: IO[bytes]) -> Path:
        """A copy on disk that lasts until ``close``."""
        path = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="separatrix-"))) / "data"
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return path

    def _packing(self) -> tuple[str | None, str | None]:
        with self.path.open("rb") as stream:
            magic = stream.read(8)
        compression = next((name for start, name in _COMPRESSIONS.items() if magic.startswith(start)), None)
        if compression != "zip":
            return compression, None
        with self._reporting_damage(), zipfile.ZipFile(self.path) as archive:
            names = archive.namelist()
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise ValueError(f"{self.name} is protected by a password; unpack it first.")
        if _WORKBOOK_MEMBERS & set(names):
            return None, None
        files = [name for name in names if not (name.endswith(("/", ".DS_Store")) or name.startswith("__MACOSX/"))]
        if len(files) != 1:
            raise ValueError(f"{self.name} holds {len(files)} files ({listed(files)}); unpack the one you want.")
        return compression, files[0]

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
            if getattr(error, "errno", None):  # A fault of the disk, not of the data.
                raise
            raise ValueError(f"{self.name} is damaged or cut short ({error}); fetch or save it again.") from error

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        with self._reporting_damage(), ExitStack() as stack:
            self._file = stream = stack.enter_context(self.path.open("rb"))
            yield stack.enter_context(self._unpacked(stream))

    def _unpacked(self, stream: IO[bytes]) -> Any:
        if self._member is not None:
            return zipfile.ZipFile(stream).open(self._member)
        if self.compression == "zst":
            import pyarrow as pa

            return io.BufferedReader(pa.CompressedInputStream(stream, "zstd"))
        openers: dict[str | None, Any] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
        return openers[self.compression](stream) if self.compression else stream

    def unpacked_path(self) -> Path:
        """For readers that must seek."""
        if self.compression is None:
            return self.path
        with self.open() as stream:
            return self.spooled(stream)
