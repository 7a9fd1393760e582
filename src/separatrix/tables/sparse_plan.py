"""Survey all the lines of LIBSVM data, then settle the width of their matrix."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from separatrix.tables.column import Column
from separatrix.tables.grid import no_rows
from separatrix.tables.names import position_of
from separatrix.tables.options import ReadOptions
from separatrix.tables.table import ColumnSummary, Origin, Table
from separatrix.tables.words import numbers_among

if TYPE_CHECKING:
    from separatrix.tables.libsvm import SparseBlock

LABEL = "label"


def check_sparse_options(options: ReadOptions, source: str) -> None:
    if options.ignore:
        raise ValueError(f"{source} holds LIBSVM data, which are used as they are; leave out --ignore.")
    for key in (*options.kinds, *([] if options.target is None else [options.target])):
        position_of(key, [LABEL], source)


@dataclass(frozen=True)
class Extent:
    """Of some lines: how many, and the range of their indices."""

    rows: int = 0
    unlabelled: int = 0
    base: int = 1
    end: int = 1

    @classmethod
    def of(cls, block: "SparseBlock") -> Self:
        lowest = int(block.rows.indices.min(initial=1))
        return cls(len(block), int(np.isnan(block.labels).sum()), lowest, block.rows.shape[1])

    def __add__(self, other: Self) -> Self:
        rows, unlabelled = self.rows + other.rows, self.unlabelled + other.unlabelled
        return type(self)(rows, unlabelled, min(self.base, other.base), max(self.end, other.end))


@dataclass(frozen=True)
class SparsePlan:
    origin: Origin
    extent: Extent
    as_category: bool
    missing_values: tuple[float, ...]

    @classmethod
    def of(cls, extent: Extent, origin: Origin, options: ReadOptions) -> Self:
        if not extent.rows:
            raise no_rows(origin.name)
        detail = f"label, with {extent.end - extent.base:,} sparse features from index {extent.base}"
        origin = replace(origin, layout=(LABEL,), target=LABEL, base=extent.base, readings={LABEL: detail})
        return cls(origin, extent, "category" in options.kinds.values(), numbers_among(options.missing_words))

    def table(self, block: "SparseBlock", first_row: int) -> Table:
        origin, extent, rows = replace(self.origin, first_row=first_row), self.extent, block.rows
        for entry in np.flatnonzero(np.isin(rows.data, self.missing_values))[:1].tolist():
            raise ValueError(
                f"{origin.where(int(np.searchsorted(rows.indptr, entry, side='right')) - 1)}, index "
                f"{rows.indices[entry]} is {rows.data[entry]:g}, but LIBSVM data cannot have a missing feature. "
                "Leave out --missing, or save the data as CSV."
            )
        labels = Column(LABEL, "number", np.where(np.isin(block.labels, self.missing_values), np.nan, block.labels))
        return Table(
            [labels.as_category() if self.as_category else labels],
            origin,
            sparse=block.features(extent.base, extent.end - extent.base),
        )

    def summary(self) -> tuple[ColumnSummary, ...]:
        kind = "category" if self.as_category else "number"
        return (ColumnSummary(LABEL, kind, self.origin.readings[LABEL], self.extent.unlabelled),)  # type: ignore[arg-type]
