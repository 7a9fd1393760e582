"""Survey all the lines of LIBSVM data, then settle the width of their matrix."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from separatrix.tables.column import Column
from separatrix.tables.grid import no_rows
from separatrix.tables.names import position_of
from separatrix.tables.options import ReadOptions
from separatrix.tables.table import ColumnSummary, Origin, Table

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

    @classmethod
    def of(cls, extent: Extent, origin: Origin, options: ReadOptions) -> Self:
        if not extent.rows:
            raise no_rows(origin.name)
        detail = f"label, with {extent.end - extent.base:,} sparse features from index {extent.base}"
        origin = replace(origin, layout=(LABEL,), target=LABEL, base=extent.base, readings={LABEL: detail})
        return cls(origin, extent, "category" in options.kinds.values())

    def table(self, block: "SparseBlock", first_row: int) -> Table:
        labels, extent = Column(LABEL, "number", block.labels), self.extent
        return Table(
            [labels.as_category() if self.as_category else labels],
            replace(self.origin, first_row=first_row),
            sparse=block.features(extent.base, extent.end - extent.base),
        )

    def summary(self) -> tuple[ColumnSummary, ...]:
        kind = "category" if self.as_category else "number"
        return (ColumnSummary(LABEL, kind, self.origin.readings[LABEL], self.extent.unlabelled),)  # type: ignore[arg-type]
