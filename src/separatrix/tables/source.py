"""The text of a file in numbered runs of lines, and the notes that reading it leaves for the user."""

import io
import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from separatrix.tables.options import MAX_LINE_BYTES
from separatrix.tables.stored import StoredFile

FIRST_LINES_SIZE = 2**16
SAMPLE_BYTES = 2**14
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}  # The first that fits is taken.
_MARK = "\ufeff"
# Pairs of bytes that may go on with a character: by a trailing byte of UTF-8, or a low surrogate of UTF-16.
_MID_CHARACTER = re.compile(rb"\A(?:[\x80-\xbf\xdc-\xdf].?|.[\xdc-\xdf])*", re.DOTALL)


class Source(StoredFile):
    def __init__(self, given: Any, encoding: str | None = None, name: str | None = None) -> None:
        super().__init__(given, name)
        self.notes: list[str] = []
        self.fraction = 0.0  # Of the stored bytes, in the current pass.
        self.ends_mid_line = False  # Known once `blocks` has reached the end.
        self._given_encoding = "utf_8" if isinstance(given, io.TextIOBase) else encoding  # Text is spooled as UTF-8.

    def note(self, text: str) -> None:
        """Tell the user once, however many passes find it."""
        if text not in self.notes:
            self.notes.append(text)

    @cached_property
    def encoding(self) -> str:
        return self._given_encoding or self._fitting_encoding()

    def _fitting_encoding(self) -> str:
        from charset_normalizer import from_bytes

        # Tables are not prose, so how much the result looks like a language has no say: UTF-8 would sometimes lose.
        matches = from_bytes(
            self._accents(), cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False
        )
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
            stretch: bytes = next(itertools.filterfalse(bytes.isascii, stretches), b"")
            return stretch + b"".join(_MID_CHARACTER.findall(stream.read(SAMPLE_BYTES))[:1])

    def not_text(self) -> ValueError:
        return ValueError(
            f"{self.name} is binary, or text in an unknown encoding. Save it as CSV, a workbook or Parquet, "
            "or pass --encoding, such as utf-16-le or shift_jis."
        )

    def blocks(self, size: int, skip: int = 0, *, whole_lines: bool = True) -> Iterator[tuple[int, str]]:
        """Runs of whole lines that end in a line feed, each with its first line's number (from 1).

        Without ``whole_lines``, a line that is over the limit is handed on in pieces instead of being refused.
        """
        encoding, stored_bytes, line, opening = self.encoding, self.path.stat().st_size, 1, None
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding=encoding)
            try:
                while block := text.read(size) + (rest := text.readline(MAX_LINE_BYTES)):
                    count, is_cut = block.count("\n"), len(rest) == MAX_LINE_BYTES
                    if is_cut and whole_lines:
                        raise ValueError(
                            f"{self.name}, line {line + count} is longer than {MAX_LINE_BYTES // 2**20} MiB, "
                            "the limit; put each row on a line of its own."
                        )
                    opening = opening or block.lstrip(_MARK).partition("\n")[0]
                    block = _without_marks(block, opening) if _MARK in block else block
                    self.ends_mid_line = not (is_cut or block.endswith("\n"))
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

    def first_lines(self, skip: int = 0, *, whole_lines: bool = True) -> str:
        return next(self.blocks(FIRST_LINES_SIZE, skip, whole_lines=whole_lines), (1, ""))[1]


def _without_marks(block: str, opening: str) -> str:
    """Files that were joined end to end each bring a byte-order mark.

    Inside a line it is part of a cell, unless the ``opening`` line follows it: then a piece lacked its last line feed.
    """
    block = re.sub(rf"(?m)^{_MARK}+", "", block)
    return block.replace(f"{_MARK}{opening}\n", f"\n{opening}\n") if opening.strip() else block
