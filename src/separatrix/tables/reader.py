"""Read a file as one Table, or as batches of rows in bounded memory."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix.tables.column import Column
from separatrix.tables.detect import format_of, with_grid
from separatrix.tables.folders import all_files_named, files_named
from separatrix.tables.grid import Grid
from separatrix.tables.libsvm import sparse_blocks
from separatrix.tables.options import ReadOptions
from separatrix.tables.plan import Plan, Planner, cell_blocks
from separatrix.tables.source import Source
from separatrix.tables.sparse_plan import Extent, SparsePlan, check_sparse_options
from separatrix.tables.table import ColumnSummary, Origin, Table

Progress = Callable[[float], object]
KEPT_BYTES = 64 * 2**20  # A file with no more cells than this is parsed only once.


def read_table(source: Any, **options: Any) -> Table:
    """Read CSV, TSV, a workbook, Parquet, JSON, ARFF or LIBSVM data, plain or compressed.

    ``source`` is a path, an open file, "-" for standard input, or a list, folder or pattern of files that are alike.
    The format, dialect, header and column kinds are found from the content; what is ambiguous raises a ValueError that
    names the option to settle it. The options are
    ``format``, ``sheet``, ``encoding``, ``delimiter``, ``quote``, ``header``, ``skip``, ``decimal``, ``date_order``,
    ``missing``, ``keep``, ``kinds``, ``ignore``, ``target``, ``skip_bad_rows`` and
    ``like`` (a fitted model's ``schema_``).

    >>> import io
    >>> read_table(io.StringIO("fruit;kg;ripe\\nplum;1,5;yes\\npear;;no\\n"))
    Table of 2 rows and 3 columns
    fruit     kg      ripe
    category  number  boolean
    plum      1.5     yes
    pear              no
    """
    with open_table(source, **options) as file:
        return file.read()


def open_table(
    source: Any, progress: Progress | None = None, *, on: Any = None, needs_labels: bool = True, **options: Any
) -> "TableFile":
    """A file, or the files of a list, folder or pattern, which the Dask client ``on`` may survey.

    Unless the caller ``needs_labels``, a row without one is not among the bad rows.
    """
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if len(sources) == 1 and files_named(sources[0]) is None:
        file = TableFile(sources[0], progress, **options)
    else:
        from separatrix.tables.file_set import FileSet

        files = all_files_named(sources)
        name = os.fspath(sources[0]) + (f" and {len(sources) - 1:,} more" if sources[1:] else "")
        file = FileSet(name, files, progress, on, **options)
    if not options.get("skip_bad_rows"):
        return file
    from separatrix.tables.skipping import SkippingFile

    try:
        return SkippingFile(file, needs_labels=needs_labels)
    except BaseException:
        file.close()
        raise


class TableFile:
    """Opening surveys the whole file, so faults surface at once and every batch has the same column kinds."""

    origin: Origin
    rows: int
    plan: Plan | SparsePlan

    def __init__(self, source: Any, progress: Progress | None = None, **given: Any) -> None:
        self._options = options = ReadOptions.of(given)
        self._source = Source(source, options.encoding)
        try:
            name = format_of(self._source, options)
            origin = Origin(self._source.name, name)
            if name == "libsvm":
                self._survey_sparse(origin, progress)
            else:
                with_grid(self._source, name, options, lambda grid, _: self._survey_cells(grid, origin, progress))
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
        return tuple(column.name for column in self.summary())

    def summary(self) -> tuple[ColumnSummary, ...]:
        """How each column is read."""
        return self.plan.summary()

    def batches(self, progress: Progress | None = None) -> Iterator[Table]:
        done = 0
        for block in self._blocks() if self._kept is None else self._kept:
            if len(block):
                yield self.plan.table(block, done)
            done += len(block)
            if progress:
                progress(done / self.rows)
        if done != self.rows:
            raise ValueError(f"{self.origin.name} changed while it was being read; run the command again.")

    def read(self, progress: Progress | None = None) -> Table:
        return stacked(list(self.batches(progress)), self.origin)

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
        self._adopt(planner.plan())

    def _survey_sparse(self, origin: Origin, progress: Progress | None) -> None:
        options = self._options
        check_sparse_options(options, origin.name)
        blocks = self._first_pass(lambda: sparse_blocks(self._source, options.skip or 0), progress)
        self._adopt(SparsePlan.of(sum(map(Extent.of, blocks), Extent()), origin, options))

    def _adopt(self, plan: Plan | SparsePlan) -> None:
        self.origin = replace(plan.origin, notes=(*self._source.notes, *plan.origin.notes))
        self.plan = replace(plan, origin=self.origin)


def stacked(parts: Sequence[Table], origin: Origin) -> Table:
    """Batches of one file, or rows of them, as one table."""
    if len(parts) == 1:
        return parts[0]
    matrices = [part.sparse for part in parts if part.sparse is not None]
    rows = sparse.vstack(matrices, format="csr") if matrices else None
    weights = None
    if any(part.weights is not None for part in parts):
        weights = np.concatenate([np.ones(len(part)) if part.weights is None else part.weights for part in parts])
    columns = map(_joined, zip(*(part.columns for part in parts), strict=True))
    return Table(columns, origin, sparse=rows, weights=weights)


def _joined(parts: Sequence[Column]) -> Column:
    first = parts[0]
    if first.kind not in ("category", "text"):
        return replace(first, values=np.concatenate([part.values for part in parts]))
    offsets = np.cumsum([0, *(len(part.levels) for part in parts[:-1])])
    codes = [np.where(part.missing, -1, part.values + offset) for part, offset in zip(parts, offsets, strict=True)]
    return Column.coded(first.name, first.kind, np.concatenate(codes), np.concatenate([part.levels for part in parts]))
