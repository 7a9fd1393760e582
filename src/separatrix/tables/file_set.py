"""Several files as one table, read as if their rows stood in a single file."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from separatrix._cluster.workers import Workers
from separatrix._wording import counted, listed
from separatrix.tables.evidence import Evidence
from separatrix.tables.grid import Grid, no_rows
from separatrix.tables.members import Findings, Member, stamps
from separatrix.tables.names import folded
from separatrix.tables.options import ReadOptions
from separatrix.tables.plan import Plan, Planner
from separatrix.tables.reader import Progress, TableFile
from separatrix.tables.sparse_plan import Extent, SparsePlan
from separatrix.tables.survey import Survey
from separatrix.tables.table import Origin, Table

MOST_NOTES = 5
_NARROW = "or leave it out with a pattern such as '*.csv'"


class FileSet(TableFile):
    """Each file has its own format and dialect, and all together settle the kinds of the columns.

    The workers of a Dask ``client`` survey the files, if they all see the same ones as this machine does.
    """

    def __init__(
        self, name: str, files: list[str], progress: Progress | None = None, client: Any = None, **given: Any
    ) -> None:
        options = ReadOptions.of(given)
        members = [Member(file, os.path.abspath(file), options) for file in files]
        self.is_on_workers = client is not None and _is_seen_by_workers([each.path for each in members], client)
        union = _Union(options)
        with contextlib.ExitStack() as stack:
            surveys: Iterator[Findings] = map(Member.survey, members)
            if self.is_on_workers:
                surveys = stack.enter_context(Workers(client, None)).map(lambda _, member: member.survey(), members)
            for done, findings in enumerate(surveys, start=1):
                union.add(findings)
                if progress:
                    progress(done / len(members))
        if client is not None and not self.is_on_workers:
            union.notes.insert(0, f"Not every worker has {os.path.abspath(name)}, so the files are read here.")
        self.members, self.rows = union.members(), union.rows
        self.plan = union.plan(name)
        self.origin = self.plan.origin

    def close(self) -> None:
        """A file is open only while it is read."""

    def batches(self, progress: Progress | None = None) -> Iterator[Table]:
        for member in self.members:
            for table in member.tables(self.plan):
                yield table
                if progress:
                    progress((table.origin.first_row + len(table)) / self.rows)


def _is_seen_by_workers(paths: list[str], client: Any) -> bool:
    ours = stamps(paths)
    return ours is not None and all(theirs == ours for theirs in client.run(stamps, paths, on_error="ignore").values())


class _Union:
    """Adds up the files' findings, in order."""

    def __init__(self, options: ReadOptions) -> None:
        self.options, self.rows, self.notes = options, 0, list[str]()
        self._first: Findings | None = None
        self._found: list[tuple[Member, dict[str, int]]] = []  # With its position of each column.
        self._columns: dict[str, Evidence] = {}
        self._extent, self._decimals = Extent(), set[str | None]()

    def add(self, found: Findings) -> None:
        self.notes += found.notes if found.member.rows else [f"Skipped {found.member.name}, which has no rows."]
        if found.format is None:
            return
        first = self._first = self._first or found
        own_names = self._own_names(first, found)
        for name in dict.fromkeys([*self._columns, *own_names]):
            later = found.columns[own_names[name]][1] if name in own_names else self._absent(name, found.member.rows)
            self._columns[name] = (self._columns.get(name) or self._absent(name, self.rows)).merge(later)
        positions = {name: found.columns[own][0] for name, own in own_names.items()}
        self._found.append((replace(found.member, first_row=self.rows), positions))
        self.rows, self._extent = self.rows + found.member.rows, self._extent + found.extent
        self._decimals.add(None if found.grid is None else found.grid.decimal)

    def _absent(self, name: str, rows: int) -> Evidence:
        survey = Survey(name, Origin(), self.options.missing_words)
        survey.rows = survey.absent = rows
        return Evidence(survey)

    def _own_names(self, first: Findings, found: Findings) -> dict[str, str]:
        """The file's name for each of the table's columns that it has. Order and letter case may differ."""
        name, other = found.member.name, first.member.name
        if found.grid is None or first.grid is None:
            if found.grid is not first.grid:
                raise ValueError(
                    f"{name} holds {found.format} data, but {other} holds {first.format} data. Convert it, {_NARROW}."
                )
            return {}
        if (found.grid.header is None) != (first.grid.header is None):
            bare, headed = (name, other) if found.grid.header is None else (other, name)
            raise ValueError(
                f"{bare} seems to have no header, but {headed} has one. If all have or none has, pass --header or "
                f"--no-header; otherwise mend the file, {_NARROW}."
            )
        unclaimed = {folded(known): known for known in self._columns if known not in found.columns}
        own_names = {own if own in self._columns else unclaimed.pop(folded(own), own): own for own in found.columns}
        lacking = [known for known in self._columns if known not in own_names]
        extra = [own for own in own_names if own not in self._columns]
        # A record leaves out the keys that it has no value for, and so may every record of a file.
        if found is first or not (lacking or extra) or found.format == first.format == "jsonl":
            return own_names
        if found.grid.header is None:
            difference = f"it has {len(own_names):,} instead of {len(self._columns):,}"
        else:
            parts = (f"{verb} {listed(names, 4)}" for verb, names in (("lacks", lacking), ("adds", extra)) if names)
            difference = "it " + " and ".join(parts)
        raise ValueError(f"{name} has other columns than {other}: {difference}. Give it the same, {_NARROW}.")

    def members(self) -> list[Member]:
        return [
            replace(member, positions=tuple(map(positions.get, self._columns)))
            for member, positions in self._found
            if member.rows
        ]

    def plan(self, name: str) -> Plan | SparsePlan:
        if self._first is None:
            raise no_rows(name)
        files = tuple((member.first_row, member.name) for member, _ in self._found if member.rows)
        origin, grid = Origin(name, self._first.format, files=files), self._first.grid
        plan = SparsePlan.of(self._extent, origin, self.options) if grid is None else self._plan_cells(grid, origin)
        more = (
            [f"The other files have {counted(count, 'more note')}."] if (count := len(self.notes[MOST_NOTES:])) else []
        )
        return replace(plan, origin=replace(plan.origin, notes=(*self.notes[:MOST_NOTES], *more, *plan.origin.notes)))

    def _plan_cells(self, first: Grid, origin: Origin) -> Plan:
        names, columns = list(self._columns), list(self._columns.values())
        decimal = first.decimal if len(self._decimals) == 1 else None
        grid = replace(first, header=None if first.header is None else names, width=len(names), decimal=decimal)
        planner = Planner(grid, origin, self.options)
        planner.rows, planner.surveys = self.rows, [each.survey for each in columns]
        planner.samples = {at: each.sample for at, each in enumerate(columns) if each.typed}
        for survey in planner.surveys:
            survey.origin = origin
        plan = planner.plan()
        like, layout = self.options.like, plan.origin.layout
        needed = layout if like is None else [layout[at] for at in like.kinds_at(layout, plan.origin.named)]
        for column in plan.columns:
            if (conflict := columns[column.position].conflict) and column.name in {*needed} - plan.origin.stated:
                raise ValueError(f"{conflict}. Save the files alike, or leave the column out with --ignore.")
        return plan
