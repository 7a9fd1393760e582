"""One of the files that make up a table: its survey and its rows, on whichever machine reads it."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from separatrix.tables.detect import format_of, grid_of, with_grid
from separatrix.tables.evidence import Evidence
from separatrix.tables.grid import Grid
from separatrix.tables.libsvm import sparse_blocks
from separatrix.tables.options import ReadOptions
from separatrix.tables.plan import CellBlock, Plan, Planner, cell_blocks
from separatrix.tables.reading import typed_column
from separatrix.tables.source import Source
from separatrix.tables.sparse_plan import Extent, SparsePlan, check_sparse_options
from separatrix.tables.table import Origin, Table
from separatrix.tables.vectors import as_lists


@dataclass(frozen=True)
class Member:
    name: str
    path: str  # Absolute, since a worker has its own working folder.
    options: ReadOptions  # After the survey, with the format and quoting that it found.
    rows: int = 0
    first_row: int = 0
    positions: tuple[int | None, ...] = ()  # Where it has each of the table's columns.

    def _opened(self) -> "contextlib.closing[Source]":
        return contextlib.closing(Source(self.path, self.options.encoding, self.name))

    def survey(self) -> "Findings":
        with self._opened() as source:
            if not source.head.strip():
                return Findings(self, [])
            name = format_of(source, self.options)
            if name != "libsvm":
                return with_grid(source, name, self.options, lambda *found: self._survey_cells(source, name, *found))
            check_sparse_options(self.options, self.name)
            extent = sum(map(Extent.of, self._sparse_blocks(source)), Extent())
            return Findings(replace(self, rows=extent.rows), source.notes, name, extent=extent)

    def _survey_cells(self, source: Source, name: str, grid: Grid, options: ReadOptions) -> "Findings":
        planner = Planner(grid, Origin(self.name, name), options)
        for block in cell_blocks(grid):
            planner.add(block)
        surveys, columns = planner.surveys, {}
        is_named = grid.header is not None
        for at in grid.used(lambda at: surveys[at].absent == planner.rows, options) if is_named else range(grid.width):
            surveys[at].rows, sample = planner.rows, planner.samples.get(at)
            columns[surveys[at].name] = at, Evidence(surveys[at], _stored_as(sample), sample)
        member = replace(self, options=options, rows=planner.rows)
        return Findings(member, source.notes, name, replace(grid, blocks=_no_blocks), columns)

    def tables(self, plan: Plan | SparsePlan) -> Iterator[Table]:
        done = 0
        with self._opened() as source:
            blocks: Any = self._sparse_blocks(source) if isinstance(plan, SparsePlan) else self._cell_blocks(source)
            for block in filter(len, blocks):
                yield plan.table(block, self.first_row + done)
                done += len(block)
        if done != self.rows:
            raise ValueError(f"{self.name} changed while it was being read; run the command again.")

    def _sparse_blocks(self, source: Source) -> Iterator[Any]:
        return sparse_blocks(source, self.options.skip or 0)

    def _cell_blocks(self, source: Source) -> Iterator[CellBlock]:
        for block in cell_blocks(grid_of(source, format_of(source, self.options), self.options)):
            absent = pa.nulls(len(block), pa.string())
            yield replace(block, columns=[absent if at is None else block.columns[at] for at in self.positions])


@dataclass(frozen=True)
class Findings:
    """Of one file. An empty one has no format."""

    member: Member
    notes: list[str]
    format: str | None = None
    grid: Grid | None = None  # Without its cells.
    columns: dict[str, tuple[int, Evidence]] = field(default_factory=dict)  # By name, with the position.
    extent: Extent = field(default_factory=Extent)


def _no_blocks() -> Iterator[Any]:
    return iter(())


def _stored_as(sample: Any) -> str | None:
    try:
        return None if sample is None else typed_column("", sample, Origin()).kind
    except ValueError:  # Unless it holds vectors or is ignored, it is refused later.
        return str(sample.type) if as_lists(sample) is None else "vectors"


def stamps(paths: list[str]) -> list[tuple[int, int]] | None:
    """What tells these files from others of the same names on another machine. None if one is not there."""
    try:
        return [(status.st_size, int(status.st_mtime)) for status in map(os.stat, paths)]
    except OSError:
        return None
