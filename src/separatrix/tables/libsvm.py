"""LIBSVM data: ``label index:value ...``. One loop finds the tokens, and Arrow rounds their numbers exactly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from separatrix._types import Array, Floats, Matrix
from separatrix._wording import quoted
from separatrix.tables.libsvm_tokens import LABEL, NO_FAULT, scan
from separatrix.tables.options import MAX_LIBSVM_INDEX
from separatrix.tables.source import Source
from separatrix.tables.spelling import plain_numbers

BLOCK_BYTES = 8 * 2**20
_SEVERAL_LABELS = re.compile(rb"[ \t]*([-+.\w]+(?:(?:, ?[-+.\w]+)+(?=\s)|(?:[ \t]+[-+\d]+)+(?=[ \t]+\w+:)))")
_WAY_OUT = "correct it, or pass --input-format if this is not LIBSVM data"


@dataclass(frozen=True)
class SparseBlock:
    labels: Floats  # NaN for a line that has none.
    rows: Matrix  # Column j is the file's index j.

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        return int(self.labels.nbytes + self.rows.data.nbytes + self.rows.indices.nbytes)

    def features(self, base: int, width: int) -> Matrix:
        rows = self.rows
        return sparse.csr_matrix((rows.data, rows.indices - base, rows.indptr), shape=(len(self), width))


def sparse_blocks(source: Source, skip: int) -> Iterator[SparseBlock]:
    for line, text in source.blocks(BLOCK_BYTES, skip):
        yield parsed_block(text.encode(), source.name, line, _WAY_OUT)


def parsed_block(data: bytes, name: str, first_line: int, way_out: str) -> SparseBlock:
    """Whole lines, each ending in a line feed. ``way_out`` is the advice for a number that cannot be read."""
    most = data.count(b":") + data.count(b"\n")
    indices, places, ends = np.empty(most, np.int32), np.empty(most, np.int32), np.zeros(most + 1, np.int32)
    spellings = np.empty(len(data) + 3 * most, np.uint8)
    count, fault = scan(data, indices, places, spellings, ends)

    def error(place: int, problem: str) -> ValueError:
        line = first_line + data.count(b"\n", 0, place)
        labels = _SEVERAL_LABELS.match(data, data.rfind(b"\n", 0, place) + 1)
        if labels and place < labels.end():
            return ValueError(
                f"{name}, line {line} has several labels ({quoted(labels[1].decode())}), but a model learns one for "
                "each row. Make a file for each label of multi-label data; if it is one number, use a decimal point."
            )
        return ValueError(f"{name}, line {line}: {quoted(data[place:].split(None, 1)[0].decode())} {problem}.")

    if fault != NO_FAULT:
        raise error(fault, f"is not index:value with an index from 0 to {MAX_LIBSVM_INDEX:,}; mend the line")
    indices, places = indices[:count], places[:count]
    cells = pa.StringArray.from_buffers(count, pa.py_buffer(ends), pa.py_buffer(spellings))
    values = plain_numbers(cells)
    is_label = indices == LABEL
    wrong = _first_unparsed(cells) if values is None else _first(np.isinf(values) | (np.isnan(values) & ~is_label))
    if values is None or wrong is not None:
        wrong = wrong or 0
        what = "is not a numeric label" if is_label[wrong] else "has no finite value"
        raise error(places[wrong], f"{what}; {way_out}")
    starts = np.append(np.flatnonzero(is_label), count)
    indptr = starts - np.arange(len(starts))
    shape = (len(starts) - 1, int(indices.max(initial=0)) + 1)
    rows = sparse.csr_matrix((values[~is_label], indices[~is_label], indptr), shape=shape)
    if not rows.has_canonical_format:
        order = np.lexsort((indices, np.cumsum(is_label)))
        repeat = _first((np.diff(indices[order]) == 0) & ~is_label[order][1:])
        if repeat is not None:
            raise error(places[order[repeat + 1]], "repeats an index; give each feature once")
        rows.sort_indices()
    return SparseBlock(values[is_label], rows)


def _first(mask: Array) -> int | None:
    return int(np.argmax(mask)) if mask.any() else None


def _first_unparsed(cells: pa.StringArray) -> int:
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if plain_numbers(cells[low:middle]) is None else (middle, high)
    return low
