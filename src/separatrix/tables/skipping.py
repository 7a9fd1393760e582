"""A file without its bad rows: those that have no label, or the wrong number of cells."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from separatrix._types import Bools
from separatrix._wording import counted, listing
from separatrix.tables.reader import Progress, TableFile
from separatrix.tables.table import ColumnSummary, Table

LISTED_ROWS = 20


class SkippingFile(TableFile):
    """The parser gives a row of the wrong width as one of missing cells, so that the others keep their numbers."""

    def __init__(self, file: TableFile, *, needs_labels: bool) -> None:
        self._file, self._target, self.plan = file, file.origin.target if needs_labels else None, file.plan
        self._missing = {column.name: column.missing for column in file.summary()}
        skipped: list[int] = []
        may_have_any = self._missing[self._target] if self._target else min(self._missing.values(), default=0)
        for batch in file.batches() if may_have_any else ():
            bad = self._is_bad(batch)
            skipped += (batch.origin.first_row + np.flatnonzero(bad)).tolist()
            for column in batch.columns:
                self._missing[column.name] -= int(column.missing[bad].sum())
        self.rows, name = file.rows - len(skipped), file.origin.name
        fault = ("no label" if self._target else "no values") + " or the wrong number of cells"
        if not self.rows:
            raise ValueError(f"Every row of {name} has {fault}; check --target, --delimiter and --skip.")
        places = [file.origin.where(row).removeprefix(f"{name}, ") for row in skipped[:LISTED_ROWS]]
        places += [f"{len(skipped) - LISTED_ROWS:,} more"] * (len(skipped) > LISTED_ROWS)
        notes = (
            [f"Skipped {counted(len(skipped), 'row')} of {name} with {fault}: {listing(places)}."] if skipped else []
        )
        self.origin = replace(file.origin, notes=(*file.origin.notes, *notes), skipped=tuple(skipped))

    def _is_bad(self, batch: Table) -> Bools:
        if self._target:
            return batch.column(self._target).missing
        return np.asarray(np.all([column.missing for column in batch.columns], axis=0))

    def close(self) -> None:
        self._file.close()

    def summary(self) -> tuple[ColumnSummary, ...]:
        return tuple(replace(column, missing=self._missing[column.name]) for column in self._file.summary())

    def batches(self, progress: Progress | None = None) -> Iterator[Table]:
        done = 0
        for batch in self._file.batches(progress):
            if self.origin.skipped:
                kept, cells = ~self._is_bad(batch), batch.cells
                batch = batch[kept]
                batch.cells = [column.filter(kept) for column in cells]
            batch.origin = replace(self.origin, first_row=done)
            done += len(batch)
            if len(batch):
                yield batch
