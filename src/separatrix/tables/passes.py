"""Passes over the batches of an open file: here, or on the workers of a Dask client."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

from separatrix._batches import merged
from separatrix._cluster.workers import Workers
from separatrix.tables.file_set import FileSet
from separatrix.tables.members import Member
from separatrix.tables.reader import Progress, TableFile
from separatrix.tables.table import Table

Measure = Callable[[Table], Any]
Merge = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Passes:
    """`Batches` of (Table,). ``watched`` gives each pass somewhere to report its progress."""

    file: TableFile
    client: Any
    watched: Callable[[], contextlib.AbstractContextManager[Progress]]

    def total(self, measure: Measure, merge: Merge) -> Any:
        return merged(self._subtotals(measure, merge), merge)

    def each(self, work: Measure) -> Generator[Any, None, None]:
        """``work(batch)`` for every batch, in order."""
        for results in self._subtotals(lambda batch: [work(batch)], list.__add__):
            yield from results

    def _subtotals(self, measure: Measure, merge: Merge) -> Iterator[Any]:
        file = self.file
        with self.watched() as progress:
            if self.client is None:
                yield from map(measure, file.batches(progress))
            elif isinstance(file, FileSet) and file.is_on_workers:
                with Workers(self.client, functools.partial(_total_of, file.plan, measure, merge)) as workers:
                    for member, subtotal in zip(file.members, workers.map(_called, file.members), strict=True):
                        yield subtotal
                        progress((member.first_row + member.rows) / file.rows)
            else:
                with Workers(self.client, measure) as workers:
                    yield from workers.map(_called, file.batches(progress))


def _total_of(plan: Any, measure: Measure, merge: Merge, member: Member) -> Any:
    return merged(map(measure, member.tables(plan)), merge)


def _called(work: Callable[[Any], Any], job: Any) -> Any:
    return work(job)
