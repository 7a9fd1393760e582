"""Data files as LIBSVM's programs take them. Column j is always the file's index j, so column 0 is usually empty."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from separatrix._types import Array, Bools, Floats, Matrix
from separatrix.formats.libsvm.text import LARGEST_INT, lines_of
from separatrix.tables.libsvm import BLOCK_BYTES, SparseBlock, parsed_block
from separatrix.tables.source import Source

_LAYOUT = "write each line as 'label index:value index:value ...'"
_KERNEL_LAYOUT = "a precomputed kernel needs 'label 0:serial 1:K(x,x1) 2:K(x,x2) ...'"


def stacked(parts: Iterable[Matrix]) -> sparse.csr_array:
    """Sparse rows of any widths, one below the other."""
    parts = list(parts) or [sparse.csr_array((0, 1))]
    width = max(part.shape[1] for part in parts)
    widened = [sparse.csr_array((part.data, part.indices, part.indptr), (part.shape[0], width)) for part in parts]
    return sparse.csr_array(sparse.vstack(widened, format="csr"))


class DataFile:
    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name

    def blocks(self) -> Iterator[tuple[int, SparseBlock]]:
        """Runs of rows, each with the number of rows before it."""
        before = 0
        for line, text in self.source.blocks(BLOCK_BYTES):
            block = parsed_block(text.encode(), self.name, line, _LAYOUT)
            self._refuse(np.isnan(block.labels), "there is no label; begin with a number, or 0 if unknown", before)
            if len(block):
                yield before, block
            before += len(block)
        if not before:
            raise ValueError(f"{self.name} has no rows; {_LAYOUT}.")

    def read(self) -> SparseBlock:
        blocks = [block for _, block in self.blocks()]
        return SparseBlock(np.concatenate([block.labels for block in blocks]), stacked(block.rows for block in blocks))

    def _refuse(self, faulty: Bools, problem: str, before: int = 0, values: Array | None = None) -> None:
        """Blank lines and comments make a row's line unknown, so the file is read again to find it."""
        if faulty.any():
            row = int(faulty.argmax())
            line = next(itertools.islice(lines_of(self.source), before + row, None))
            raise line.error(problem if values is None else problem.format(values[row]))

    def require_classes(self, labels: Floats) -> None:
        problem = "the label {:.15g} is not a whole number of 32 bits; number the classes, or use -s 3 for regression"
        self._refuse((labels % 1 != 0) | (np.abs(labels) > LARGEST_INT), problem, values=labels)

    def kernel_values(self, rows: Matrix, last: int, before: int = 0) -> Floats:
        """Indices 0 to ``last``, which every row must have. That keeps the dense copy as small as the file."""
        complete = np.diff(rows.indptr) > last
        complete[complete] = rows.indices[rows.indptr[:-1][complete] + last] == last
        absent = f"one of the indices 0 to {last}" if last else "index 0"
        problem = f"{absent} is missing; {_KERNEL_LAYOUT}, with zeros written out"
        self._refuse(~complete, problem, before)
        return np.asarray(rows[:, : last + 1].toarray())

    def training_kernel(self, rows: Matrix) -> Floats:
        """`kernel_values`, up to the largest serial number."""
        serials, last = self.kernel_values(rows, 0)[:, 0], rows.shape[1] - 1
        problem = f"the serial number {{:.15g}} is not a whole number from 1 to {last}; {_KERNEL_LAYOUT}"
        self._refuse((serials % 1 != 0) | (serials < 1) | (serials > last), problem, values=serials)
        return self.kernel_values(rows, int(serials.max()))
