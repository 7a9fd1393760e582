"""The file's inputs: one matrix, or a table's columns and their encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from separatrix._wording import listed, quoted
from separatrix.formats.onnx.graph import Value
from separatrix.formats.onnx.program import Program
from separatrix.formats.onnx.spelling import can_match_loosely, string_codes, truths
from separatrix.tables.column import MISSING_CODE, SECONDS_PER_DAY
from separatrix.tables.encoder import Encoder, OneHot, Scaled
from separatrix.tables.names import component_names
from separatrix.tables.schema import Schema
from separatrix.tables.words import truth_of


@dataclass(frozen=True)
class MatrixColumns:
    """The columns of a matrix of doubles."""

    matrix: Value
    width: int

    def numbers(self, positions: Sequence[int]) -> Value:
        is_all = len(positions) == self.width and all(at == position for at, position in enumerate(positions))
        return self.matrix if is_all else self.matrix.take(list(positions))

    def codes(self, position: int, levels: Sequence[Any]) -> Value:
        return number_codes(self.numbers([position]), levels)


@dataclass(frozen=True)
class TableColumns:
    """Each column becomes an input when it is first read, so those that the model ignores are not asked for."""

    program: Program
    schema: Schema
    _vectors: dict[str, Value] = field(default_factory=dict)  # The inputs that several columns share.

    @cached_property
    def _components(self) -> dict[str, tuple[str, int, int]]:
        """For each column that is part of a vector, that one's name and length, and its own index."""
        return {
            name: (vector, length, index)
            for vector, length in self.schema.vectors
            for index, name in enumerate(component_names(vector, length))
        }

    def numbers(self, positions: Sequence[int]) -> Value:
        """A matrix of these columns, with NaN where a cell is missing."""
        self.program.graph.reserve(len(positions))
        matrix = self.program.graph.side_by_side([self._number(position).new_axis(1) for position in positions])
        return without_infinity(matrix)

    def codes(self, position: int, levels: Sequence[Any]) -> Value:
        """Each cell's position among ``levels``: `MISSING_CODE` if missing, and ``len(levels)`` if unseen."""
        name, kind = self.schema.names[position], self.schema.kinds[position]
        if kind == "date":
            seconds = (self._number(position).new_axis(1) * float(SECONDS_PER_DAY)).op("Round")
            return number_codes(seconds, np.array(levels, dtype="datetime64[s]").astype(np.int64).tolist())
        if kind == "boolean":
            return number_codes(self._number(position).new_axis(1), [truth_of(level) for level in levels])
        if kind == "number" or (levels and not any(isinstance(level, str | bool) for level in levels)):
            return number_codes(self._number(position).new_axis(1), levels)
        if not can_match_loosely(levels):
            self.program.notes.append(
                f"Column {quoted(name)} has {len(levels):,} categories, too many for the file to forgive letter case "
                "and stray spaces. Spell them exactly as in training, or they count as unseen."
            )
        meaning = f'category, {len(levels):,} known; "" if missing'
        return string_codes(self.program.input(name, "string", meaning), levels)

    def _number(self, position: int) -> Value:
        name, kind = self.schema.names[position], self.schema.kinds[position]
        if kind == "boolean":
            return truths(self.program.input(name, "string", 'true or false, yes or no, 1 or 0; "" if missing'))
        if name in self._components:
            vector, length, index = self._components[name]
            if vector not in self._vectors:
                self._vectors[vector] = self.program.input(vector, "double", "vector; NaN if missing", length)
            return self._vectors[vector].take(index)
        what = "days since 1970-01-01" if kind == "date" else "number"
        return self.program.input(name, "double", f"{what}; NaN if missing")


Columns = MatrixColumns | TableColumns


def without_infinity(numbers: Value) -> Value:
    return numbers.refusing(numbers.op("IsInf"), "an input is infinite: correct it, or make it NaN if it is missing")


def refuse_text(columns: Sequence[Any]) -> None:
    if columns:
        which = f"column {listed(columns)}" if len(columns) == 1 else f"columns {listed(columns)}"
        raise ValueError(
            f"Cannot export the text in {which}: ONNX has no operator that splits text into words as this model does. "
            f"Fit again with --ignore {quoted(columns[0])}, or count the words yourself and fit on those counts."
        )


def encoded(table: TableColumns, encoder: Encoder) -> MatrixColumns:
    """What `Encoder.transform` gives."""
    refuse_text([part.column for part in encoder.parts if not isinstance(part, Scaled | OneHot)])
    graph, position = table.program.graph, {name: at for at, name in enumerate(table.schema.names)}
    # The numbers are scaled all at once, which keeps a wide table's graph small. So features are made out of order.
    scaled = [part for part in encoder.parts if isinstance(part, Scaled)]
    blocks, order, width = [], [], 2 * len(scaled)
    if scaled:
        numbers = table.numbers([position[part.column] for part in scaled])
        standard = (numbers - np.array([part.centre for part in scaled])) / np.array([part.scale for part in scaled])
        blocks += [numbers.is_nan().where(0.0, standard), numbers.is_nan().astype("double")]
    places = iter(range(len(scaled)))
    for part in encoder.parts:
        if isinstance(part, Scaled):
            place = next(places)
            order += [place, place + len(scaled)][: len(part.names)]
        elif isinstance(part, OneHot):
            flagged = [*range(len(part.levels)), MISSING_CODE][: len(part.names)]
            codes = table.codes(position[part.column], part.levels.tolist())
            blocks.append(codes.new_axis(1).equals(flagged).astype("double"))
            order += range(width, width + len(flagged))
            width += len(flagged)
    graph.reserve(width)
    return MatrixColumns(graph.side_by_side(blocks).take(order), len(order))


def number_codes(column: Value, levels: Sequence[Any]) -> Value:
    """Codes for a matrix of one column."""
    column.graph.reserve(len(levels) + 2)
    is_missing = column.is_nan()
    # The first flag that is set wins: missing, then each level, then the one that stands for all else.
    flags = [is_missing, column.equals(np.array(levels, dtype=np.float64)), ~is_missing]
    return column.graph.side_by_side(flags).astype("double").argmax() + MISSING_CODE
