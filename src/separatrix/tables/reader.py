"""Read a file as one Table, or as batches of rows in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix.tables.column import Column
from separatrix.tables.detect import format_of, with_grid
from separatrix.tables.grid import Grid, no_rows
from separatrix.tables.names import position_of
from separatrix.tables.options import ReadOptions
from separatrix.tables.plan import Planner, cell_blocks
from separatrix.tables.source import Source
from separatrix.tables.table import ColumnSummary, Origin, Table

Progress = Callable[[float], object]
KEPT_BYTES = 64 * 2**20  # A file with no more cells than this is parsed only once.
LABEL = "label"


def read_table(source: Any, **options: Any) -> Table:
    """Read CSV, TSV, a workbook, Parquet, JSON Lines, ARFF or LIBSVM data, plain or compressed.

    ``source`` is a path, an open file, or "-" for standard input. The format, dialect, header and column kinds are
    found from the content; what is ambiguous raises a ValueError that names the option to settle it. The options are
    ``format``, ``sheet``, ``encoding``, ``delimiter``, ``quote``, ``header``, ``skip``, ``decimal``, ``date_order``,
    ``missing``, ``keep``, ``kinds``, ``ignore``, ``target`` and ``like`` (a fitted model's ``schema_``).

    >>> import io
    >>> read_table(io.StringIO("fruit;kg;ripe\\nplum;1,5;yes\\npear;;no\\n"))
    Table of 2 rows and 3 columns
    fruit     kg      ripe
    category  number  boolean
    plum      1.5     yes
    pear              no
    """
    with TableFile(source, **options) as file:
        return file.read()


class TableFile:
    """Opening surveys the whole file, so faults surface at once and every batch has the same column kinds."""

    origin: Origin
    rows: int

    def __init__(self, source: Any, progress: Progress | None = None, **given: Any) -> None:
        self._options = options = ReadOptions.of(given)
        self._source = Source(source, options.encoding)
        try:
            name = format_of(self._source, options)
            origin = Origin(self._source.name, name)
            if name == "libsvm":
                self._survey_sparse(origin, progress)
            else:
                with_grid(self._source, name, options, lambda grid: self._survey_cells(grid, origin, progress))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._source.close()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self._summary)

    def summary(self) -> tuple[ColumnSummary, ...]:
        """How each column is read."""
        return self._summary

    def batches(self, progress: Progress | None = None) -> Iterator[Table]:
        done = 0
        for block in self._blocks() if self._kept is None else self._kept:
            if len(block):
                yield self._table(block, done)
            done += len(block)
            if progress:
                progress(done / self.rows)
        if done != self.rows:
            raise ValueError(f"{self.origin.name} changed while it was being read; run the command again.")

    def read(self, progress: Progress | None = None) -> Table:
        parts = list(self.batches(progress))
        if len(parts) == 1:
            return parts[0]
        matrices = [part.sparse for part in parts if part.sparse is not None]
        rows = sparse.vstack(matrices, format="csr") if matrices else None
        return Table(map(_joined, zip(*(part.columns for part in parts), strict=True)), self.origin, sparse=rows)

    def _first_pass(self, blocks: Callable[[], Iterator[Any]], progress: Progress | None) -> Iterator[Any]:
        self._blocks, self.rows, size = blocks, 0, 0
        kept = []
        for block in blocks():
            yield block
            self.rows += len(block)
            size += block.nbytes
            kept.append(block)
            if size > KEPT_BYTES:
                kept.clear()
            if progress:
                progress(min(1.0, self._source.fraction))
        self._kept = None if size > KEPT_BYTES else kept

    def _survey_cells(self, grid: Grid, origin: Origin, progress: Progress | None) -> None:
        planner = Planner(grid, origin, self._options)
        for block in self._first_pass(lambda: cell_blocks(grid), progress):
            planner.add(block)
        plan = planner.plan()
        self.origin = replace(plan.origin, notes=(*self._source.notes, *plan.origin.notes))
        self._summary = plan.summary()
        self._table: Callable[[Any, int], Table] = replace(plan, origin=self.origin).table

    def _survey_sparse(self, origin: Origin, progress: Progress | None) -> None:
        from separatrix.tables.libsvm import sparse_blocks  # Only this format needs Numba.

        options, base, end, unlabelled = self._options, 1, 1, 0
        if options.ignore:
            raise ValueError(f"{origin.name} holds LIBSVM data, which are used as they are; leave out --ignore.")
        for key in (*options.kinds, *([] if options.target is None else [options.target])):
            position_of(key, [LABEL], origin.name)
        for block in self._first_pass(lambda: sparse_blocks(self._source, options.skip or 0), progress):
            base, end = min(base, int(block.rows.indices.min(initial=1))), max(end, block.rows.shape[1])
            unlabelled += int(np.isnan(block.labels).sum())
        if not self.rows:
            raise no_rows(origin.name)
        as_category = "category" in options.kinds.values()
        detail = f"label, with {end - base:,} sparse features from index {base}"
        self._summary = (ColumnSummary(LABEL, "category" if as_category else "number", detail, unlabelled),)
        notes = tuple(self._source.notes)
        self.origin = replace(origin, layout=(LABEL,), target=LABEL, base=base, readings={LABEL: detail}, notes=notes)

        def table(block: Any, first_row: int) -> Table:
            labels = Column(LABEL, "number", block.labels)
            return Table(
                [labels.as_category() if as_category else labels],
                replace(self.origin, first_row=first_row),
                sparse=block.features(base, end - base),
            )

        self._table = table


def _joined(parts: Sequence[Column]) -> Column:
    first = parts[0]
    if first.kind not in ("category", "text"):
        return replace(first, values=np.concatenate([part.values for part in parts]))
    offsets = np.cumsum([0, *(len(part.levels) for part in parts[:-1])])
    codes = [np.where(part.missing, -1, part.values + offset) for part, offset in zip(parts, offsets, strict=True)]
    return Column.coded(first.name, first.kind, np.concatenate(codes), np.concatenate([part.levels for part in parts]))
