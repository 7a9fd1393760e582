"""Hand the loops any block of numbers, a checked float64 chunk at a time.

Converting per chunk means no copy of the whole, one compilation for every dtype and layout, and a check that costs no
second trip to memory.
"""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from separatrix._threads import parallel_map, thread_count
from separatrix._types import Array, Floats, Matrix
from separatrix._wording import quoted
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.loops.forms import SparseRows
from separatrix.tables.column import Column
from separatrix.tables.names import Key
from separatrix.tables.table import Origin

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_CELLS = 2**17
LARGEST = sys.float_info.max


@dataclass(frozen=True, eq=False)
class Cells:
    """The columns that one family reads: a 2-D array, a CSR matrix, or a tuple of 1-D arrays."""

    source: Matrix
    keys: Sequence[Key]
    origin: Origin = field(default_factory=lambda: Origin("X"))
    refuse_negative: str | None = None  # Who refuses them, for the message.
    columns: Sequence[Column] = ()  # The same cells as the user gave them, if they came from a table.

    def __len__(self) -> int:
        return len(self.source[0]) if isinstance(self.source, tuple) else int(self.source.shape[0])

    @property
    def width(self) -> int:
        return len(self.keys)

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.source))

    def chunk_rows(self, *, as_sparse: bool = False) -> int:
        if as_sparse and self.is_sparse:
            return max(1, CHUNK_CELLS * len(self) // max(1, int(self.source.nnz)))
        # Separate columns cost a call each, which a few hundred rows repay.
        return max(256 if isinstance(self.source, tuple) else 1, CHUNK_CELLS // max(1, self.width))

    def dense(self, rows: slice) -> Floats:
        if isinstance(self.source, tuple):
            block = np.stack([column[rows] for column in self.source], axis=1, dtype=np.float64)
        else:
            block = densified(self.source[rows])
        block = frozen(block, np.float64)
        if (position := self._first_refused(block.reshape(-1))) is not None:
            row, column = divmod(position, self.width)
            raise self._refusal(rows.start + row, column, block[row, column])
        return block

    def sparse(self, rows: slice) -> SparseRows:
        starts = self.source.indptr[rows.start : rows.stop + 1].astype(np.int64)
        stored = slice(starts[0], starts[-1])
        values, columns = frozen(self.source.data[stored], np.float64), frozen(self.source.indices[stored])
        starts -= starts[0]
        if (position := self._first_refused(values)) is not None:
            row = int(np.searchsorted(starts, position, side="right")) - 1
            raise self._refusal(rows.start + row, columns[position], values[position])
        return SparseRows(values, columns, starts)

    def row(self, row: int) -> Floats:
        return np.asarray(self.dense(slice(row, row + 1))[0])

    def shown(self, row: int, position: int, number: float) -> Any:
        """A cell as the user would write it, or None if it is missing."""
        if self.columns:
            cell = self.columns[position].take(slice(row, row + 1))
            return None if cell.missing[0] else cell.to_numpy().tolist()[0]
        return None if np.isnan(number) else int(number) if number.is_integer() else float(number)

    def place(self, row: int, position: int) -> str:
        key = self.keys[position]
        if isinstance(key, str):
            return self.origin.where(row, key)
        if self.origin.base is not None:
            return f"{self.origin.where(row)}, index {key + self.origin.base}"
        return f"X[{self.origin.first_row + row}, {key}]"

    def _first_refused(self, values: Floats) -> int | None:
        lowest = 0.0 if self.refuse_negative else -LARGEST
        if not loops.any_outside(values, lowest, LARGEST):
            return None
        return int(np.argmax((values < lowest) | (values > LARGEST)))

    def _refusal(self, row: int, position: int, value: float) -> ValueError:
        place = self.place(row, position)
        if np.isinf(value):
            return ValueError(f"{place} holds infinity; give a finite number, or NaN to mark the cell as missing.")
        return ValueError(
            f"Negative values in data passed to {self.refuse_negative}: {place} is {value:g}. "
            f"Correct it, or model column {quoted(self.keys[position])} as Gaussian."
        )


def frozen(array: Array, dtype: Any = None) -> Array:
    """Contiguous and read-only. Numba would compile writable arrays apart, and inputs may be either."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view


def densified(matrix: Matrix) -> Array:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def chunks(rows: slice, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, rows.stop)) for start in range(rows.start, rows.stop, size))


def map_shares(work: Callable[[Iterator[slice]], Result], rows: int, size: int, passes: float = 1) -> list[Result]:
    """Give each thread the chunks of one share of the rows. Fixed shares keep every sum in the same order.

    A chunk has ``size`` rows, and the work visits its cells ``passes`` times.
    """
    loops.choose(rows / size * CHUNK_CELLS * passes)
    threads = max(1, min(thread_count(None), rows // (2 * size)))
    bounds = [rows * share // threads for share in range(threads + 1)]
    return parallel_map(work, [chunks(slice(*ends), size) for ends in itertools.pairwise(bounds)], threads)


def map_columns(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """Spread columns over the threads, if they are long enough to repay it."""
    return parallel_map(work, items, thread_count(None) if rows >= CHUNK_CELLS // 8 else 1)


def without_duplicates(matrix: Matrix) -> Matrix:
    """A CSR matrix that stores each cell once. Sums do not mind repeated entries, but thresholds do."""
    if matrix.has_canonical_format:
        return matrix
    matrix = matrix.copy()
    matrix.sum_duplicates()
    return matrix
