"""The partitions of a frame or array as Tables, with the kinds that each column would have in the whole."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix._batches import Batches
from separatrix._wording import listed
from separatrix.tables.column import MISSING_CODE, Column, Kind
from separatrix.tables.convert import as_kind, kind_in_memory, laid_out, surveyed, taken_apart, typed_or_strings
from separatrix.tables.evidence import Evidence
from separatrix.tables.reading import Reading
from separatrix.tables.spelling import DATE_ORDERS
from separatrix.tables.survey import Survey, agreed
from separatrix.tables.table import Origin, Table
from separatrix.tables.words import MISSING


@dataclass(frozen=True)
class Partitioned:
    """`Batches` of (Table, y, weights), from those of (X, y, weights)."""

    batches: Batches
    blank: Table  # One row of missing cells.
    readings: tuple[Reading, ...]  # Empty for a matrix, which has only numbers.

    @classmethod
    def of(cls, batches: Batches) -> Self:
        """This takes a pass: only all its strings show whether a column holds categories, text, numbers or dates."""
        whole = batches.total(lambda X, *_: _Columns.of(X), _Columns.merge)
        if whole is None:
            raise ValueError("X has no rows to learn from.")
        if whole.matrix is not None:
            return cls(batches, whole.matrix, ())
        readings = tuple(map(_reading, whole.evidence))
        order = agreed((each.survey for each in whole.evidence), DATE_ORDERS)
        blanks = map(_blank, whole.names, (each.kind for each in readings))
        return cls(batches, Table(blanks, replace(whole.origin, date_order=order)), readings)

    def total(self, measure: Any, merge: Any) -> Any:
        readings = self.readings
        return self.batches.total(lambda X, *others: measure(_table(X, readings), *others), merge)


@dataclass(frozen=True)
class _Columns:
    names: tuple[str, ...]
    origin: Origin
    evidence: tuple[Evidence, ...] = ()
    matrix: Table | None = None

    @classmethod
    def of(cls, X: Any) -> Self:
        if isinstance(parts := taken_apart(X), Table):
            if parts.sparse is None:
                blank = Table((_blank(name, "number") for name in parts.names), parts.origin)
            else:
                blank = Table((), parts.origin, sparse=sparse.csr_matrix((1, parts.shape[1])))
            return cls(parts.names, parts.origin, matrix=blank)
        names, cells, origin = laid_out(*parts)
        return cls(names, origin, tuple(_evidence(*column, origin) for column in zip(names, cells, strict=True)))

    def merge(self, later: Self) -> Self:
        if (self.names, len(self.evidence)) != (later.names, len(later.evidence)):
            raise ValueError(
                f"The partitions of X differ in their columns ({listed(self.names) or 'sparse'}, and then "
                f"{listed(later.names) or 'sparse'}) or in their type. Give them all the same."
            )
        return replace(self, evidence=tuple(map(Evidence.merge, self.evidence, later.evidence)))


def _evidence(name: str, cells: Any, origin: Origin) -> Evidence:
    column = typed_or_strings(name, cells, origin)
    if not isinstance(column, Column):
        return Evidence(surveyed(name, column, origin))
    survey = Survey(name, origin, MISSING)
    survey.rows, survey.absent = len(column), int(column.missing.sum())
    return Evidence(survey, column.kind)


def _reading(evidence: Evidence) -> Reading:
    if evidence.conflict:
        raise ValueError(
            f"In one partition, {evidence.conflict}. Give the column one type and one spelling throughout."
        )
    if evidence.typed is not None:
        return Reading(evidence.typed)  # type: ignore[arg-type]
    return evidence.survey.reading(kind_in_memory(evidence.survey), ".", None)


def _blank(name: str, kind: Kind) -> Column:
    return Column(name, kind, np.array([np.nan if kind in ("number", "date") else MISSING_CODE]))


def _table(X: Any, readings: tuple[Reading, ...]) -> Table:
    if isinstance(parts := taken_apart(X), Table):
        return parts
    names, columns, origin = laid_out(*parts)

    def read(name: str, cells: Any, reading: Reading) -> Column:
        column = typed_or_strings(name, cells, origin)
        return (
            as_kind(column, reading.kind, origin)
            if isinstance(column, Column)
            else reading.column(name, column, origin)
        )

    return Table(map(read, names, columns, readings), origin)
