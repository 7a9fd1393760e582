"""The text that data, model and range files share: numbered lines, numbers and ``index:value`` pairs."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Floats, Matrix
from separatrix._wording import quoted
from separatrix.tables.libsvm import BLOCK_BYTES
from separatrix.tables.source import Source

LARGEST_INT = 2**31 - 1  # LIBSVM keeps labels and counts in C's int.
NUMBERS_AT_ONCE = 1 << 18  # Bounds the memory that writing takes.
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class TextFile(Source):
    def not_text(self) -> ValueError:
        return ValueError(f"{self.name} is binary, but LIBSVM's files are plain text. Check the order of the files.")


def opened(path: Any) -> contextlib.closing[TextFile]:
    return contextlib.closing(TextFile(path))


def finite(word: str) -> float | None:
    return float(word) if _NUMBER.fullmatch(word) and math.isfinite(float(word)) else None


class Line(NamedTuple):
    file: str
    number: int
    text: str  # Not blank, and without its comment.

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.file}, line {self.number}: {problem}.")

    def real(self, word: str) -> float:
        if (value := finite(word)) is None:
            raise self.error(f"{quoted(word)} is not a finite number; correct it")
        return value

    def whole(self, word: str, least: int, most: int = LARGEST_INT) -> int:
        if (value := finite(word)) is None or not value.is_integer() or not least <= value <= most:
            raise self.error(f"{quoted(word)} is not a whole number from {least:,} to {most:,}; correct it")
        return int(value)


def lines_of(source: Source) -> Iterator[Line]:
    for first, block in source.blocks(BLOCK_BYTES):
        for number, whole in enumerate(block.split("\n"), first):
            if text := whole.partition("#")[0].strip():
                yield Line(source.name, number, text)


def sparse_lines(heads: Floats, rows: Matrix, value_format: str) -> str:
    """A line for each row: its heads in full, then its pairs. As in LIBSVM, a space follows each.

    >>> from scipy.sparse import csr_array
    >>> sparse_lines(np.array([[1.0], [-1.0]]), csr_array([[0, 1 / 3], [0, 0]]), "%g")
    '1 1:0.333333 \\n-1 \\n'
    """
    pairs: list[float] = [0] * (2 * rows.nnz)
    pairs[::2], pairs[1::2] = rows.indices.tolist(), rows.data.tolist()
    head_format, pair_format, ends = "%.17g " * heads.shape[1], f"%d:{value_format} ", (2 * rows.indptr).tolist()
    return "".join(
        (head_format + pair_format * ((end - start) // 2) + "\n") % (*head, *pairs[start:end])
        for head, start, end in zip(heads.tolist(), ends[:-1], ends[1:], strict=True)
    )


def runs_of_rows(numbers_per_row: Any) -> Iterator[slice]:
    """Consecutive rows that hold about `NUMBERS_AT_ONCE` numbers."""
    starts = np.unique(np.cumsum(numbers_per_row) // NUMBERS_AT_ONCE, return_index=True)[1].tolist()
    return map(slice, starts, [*starts[1:], len(numbers_per_row)])
