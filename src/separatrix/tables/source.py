"""The bytes and text of a file, a pipe or an archive, readable as often as needed."""

import bz2
import gzip
import io
import itertools
import lzma
import math
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

from separatrix._wording import listed
from separatrix.tables.options import MAX_LINE_BYTES

HEAD_BYTES = 2**18
SAMPLE_BYTES = 2**14
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}  # The first that fits is taken.
# Pairs of bytes that may go on with a character: by a trailing byte of UTF-8, or a low surrogate of UTF-16.
_MID_CHARACTER = re.compile(rb"\A(?:[\x80-\xbf\xdc-\xdf].?|.[\xdc-\xdf])*", re.DOTALL)
_COMPRESSIONS = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ\0": "xz", b"\x28\xb5\x2f\xfd": "zst", b"PK\3\4": "zip"}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}


class Source:
    def __init__(self, given: Any, encoding: str | None = None, name: str | None = None) -> None:
        self._cleanup = ExitStack()
        self.notes: list[str] = []
        self.fraction = 0.0  # Of the stored bytes, in the current pass.
        self.ends_mid_line = False  # Known once `blocks` has reached the end.
        self._given_encoding = "utf_8" if isinstance(given, io.TextIOBase) else encoding  # Text is spooled as UTF-8.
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

    def note(self, text: str) -> None:
        """Tell the user once, however many passes find it."""
        if text not in self.notes:
            self.notes.append(text)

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

    @cached_property
    def encoding(self) -> str:
        return self._given_encoding or self._fitting_encoding()

    def _fitting_encoding(self) -> str:
        from charset_normalizer import from_bytes

        # Tables are not prose, so how much the result looks like a language has no say: UTF-8 would sometimes lose.
        matches = from_bytes(self._accents(), cp_isolation=list(ENCODINGS), threshold=math.inf)
        fitting = {name for match in matches for name in match.could_be_from_charset}
        encoding = next(filter(fitting.__contains__, ENCODINGS), None)
        if encoding is None:
            raise self.not_text()
        if encoding != "utf_8":
            self.note(f"Read {self.name} as {ENCODINGS[encoding]} text; if letters look wrong, pass --encoding.")
        return encoding

    def _accents(self) -> bytes:
        """The first stretch of the file that is not plain ASCII, however late it comes, in whole characters."""
        with self.open() as stream:
            stretches = iter(lambda: stream.read(SAMPLE_BYTES), b"")
            stretch = next(itertools.filterfalse(bytes.isascii, stretches), b"")
            return stretch + _MID_CHARACTER.findall(stream.read(SAMPLE_BYTES))[0]

    def not_text(self) -> ValueError:
        return ValueError(
            f"{self.name} is binary, or text in an unknown encoding. Save it as CSV, a workbook or Parquet, "
            "or pass --encoding, such as utf-16-le or shift_jis."
        )

    def blocks(self, size: int, skip: int = 0) -> Iterator[tuple[int, str]]:
        """Runs of whole lines that end in a line feed, each with its first line's number (from 1)."""
        encoding, stored_bytes, line = self.encoding, self.path.stat().st_size, 1
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding=encoding)
            try:
                while block := text.read(size) + (rest := text.readline(MAX_LINE_BYTES)):
                    count = block.count("\n")
                    if len(rest) == MAX_LINE_BYTES:
                        raise ValueError(
                            f"{self.name}, line {line + count} is longer than {MAX_LINE_BYTES // 2**20} MiB, "
                            "the limit; put each row on a line of its own."
                        )
                    block = block.lstrip("\ufeff") if line == 1 else block
                    self.ends_mid_line = not block.endswith("\n")
                    block = block.removesuffix("\x1a") + "\n" if self.ends_mid_line else block
                    self.fraction = self._file.tell() / stored_bytes
                    if line > skip:
                        yield line, block
                    elif kept := "".join(block.split("\n", skip - line + 1)[skip - line + 1 :]):
                        yield skip + 1, kept
                    line += count
            except UnicodeError as error:
                raise ValueError(
                    f"{self.name} is not all {encoding.replace('_', '-')} text: see line {self._undecodable_line()}. "
                    "Pass --encoding, or save it as UTF-8."
                ) from error

    def _undecodable_line(self) -> int:
        with self.open() as stream, suppress(UnicodeError):  # UTF-16 without its mark fails before any line.
            lines = io.TextIOWrapper(stream, encoding=self.encoding, errors="replace")
            return next((number for number, line in enumerate(lines, start=1) if "\ufffd" in line), 1)
        return 1

    def first_lines(self, skip: int = 0) -> str:
        return next(self.blocks(HEAD_BYTES // 4, skip), (1, ""))[1]
