"""An opened file: its columns, its classes, and a guess at which column is which."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.exact.inputs import as_fraction
from separatrix.playground.messages import MAX_NAME, Upload
from separatrix.tables.cells import Cells, read_cells
from separatrix.tables.identifiers import is_named_id, may_be_serial
from separatrix.tables.names import folded
from separatrix.tables.words import TRUTH_PAIRS, gist_of, truth_of
from separatrix.views.text import printable

_CLASS_NAMES = ("label", "class", "target")
_OPPOSITES = (("0", "1"), ("0.0", "1.0"), *TRUTH_PAIRS)
_AS_THE_PAGE_WRITES = {"format": "csv", "delimiter": ",", "quote": '"', "decimal": ".", "header": True, "skip": 0}

Column = list[str | None]


def number_of(cell: str) -> Fraction | None:
    """None also for a number with too many digits, which matters only in a column that is plotted."""
    try:
        return as_fraction(cell)
    except ValueError:
        return None


def spellings_by_label(column: Column) -> list[list[str]]:
    """Yes and yes are one label, as are 1 and +1. Two words that differ only in case, and are all there is, are two."""
    cells = list(dict.fromkeys(filter(None, column)))
    are_numbers = all(number_of(cell) is not None for cell in cells)
    groups: dict[object, list[str]] = {}
    for cell in cells:
        meaning = number_of(cell) if are_numbers else gist_of(cell)
        groups.setdefault(cell if len(cells) == 2 and isinstance(meaning, str) else meaning, []).append(cell)
    return list(groups.values())


def truth_words(column: Column) -> tuple[str, str]:
    """How a yes/no column spells no, and yes."""
    found = {truth_of(cell): cell for cell in reversed(column) if cell}
    no, yes = next((pair for pair in _OPPOSITES for cell in found.values() if cell.lower() in pair), ("no", "yes"))
    return found.get(False, no), found.get(True, yes)


def _in_order(labels: Sequence[str]) -> list[str]:
    """The negative label and then the positive, as `separatrix solve` orders them."""
    if set(labels) == {"+", "-"}:
        return ["-", "+"]
    numbers = {label: number for label in labels if (number := number_of(label)) is not None}
    return sorted(numbers, key=numbers.__getitem__) if len(numbers) == len(labels) else sorted(labels)


def _opposite(label: str) -> str:
    """A name for the class that a file lacks."""
    if number := number_of(label):
        return "-1" if number > 0 else "+1"
    others = {word: other for pair in _OPPOSITES for word, other in (pair, pair[::-1])} | {"other": "another"}
    other = others.get(label.lower(), "other")
    return other.upper() if label.isupper() else other.title() if label.istitle() else other


@dataclass(frozen=True)
class Classes:
    labels: list[str]  # Negative, then positive.
    side_of: dict[str, int]  # By each spelling in the file.
    notes: list[str]


@dataclass(frozen=True)
class Sheet:
    cells: Cells
    columns: dict[str, Column]  # By the names that the page shows.

    @classmethod
    def of(cls, upload: Upload, max_rows: int, *, may_ask: bool = False) -> "Sheet":
        """With ``may_ask``, a query may follow the ``max_rows`` rows."""
        stream = io.BytesIO(upload.content)
        stream.name = upload.name
        try:
            cells = read_cells(stream, max_rows=max_rows + 2, **(_AS_THE_PAGE_WRITES if upload.from_page else {}))
        except ValueError as error:
            flags = " The playground has no such flags, so save the file as plain CSV." if " --" in str(error) else ""
            raise ValueError(f"{error}{flags}") from None
        if len(cells.rows) > max_rows + (may_ask and "?" in cells.typed[-1]):
            raise ValueError(f"{upload.name} has over {max_rows} rows; keep fewer, or use `separatrix fit`.")
        columns: dict[str, Column] = {}
        for position, (name, column) in enumerate(zip(cells.names, zip(*cells.rows, strict=True), strict=True), 1):
            shown = printable(name, MAX_NAME)
            columns[f"{shown[: MAX_NAME - 10]}… ({position})" if shown in columns else shown] = list(column)
        return cls(cells, columns)

    def position(self, name: str) -> int:
        return list(self.columns).index(name)

    def mostly(self, read: Callable[[str], object], name: str) -> bool:
        """Whether most cells can be read. If so the others are mistakes, and if not the column is of another kind."""
        filled = [cell for cell in self.columns[name] if cell]
        return 2 * sum(read(cell) is not None for cell in filled) > len(filled)

    def classes(self, target: str, column: Column) -> Classes:
        groups = spellings_by_label(column)
        if not 1 <= len(groups) <= 2:
            raise ValueError(
                f"{self.cells.origin.where(column=target)} holds {listed(group[0] for group in groups) or 'nothing'}; "
                "the playground needs exactly two classes."
            )
        labels, notes = [group[0] for group in groups], []
        if any(len(group) > 1 and number_of(group[-1]) is None for group in groups):
            # Capitals sort first, so a saved file with Yes and no would make no the positive class.
            labels = labels if sorted(labels) == sorted(labels, key=str.lower) else list(map(str.lower, labels))
            merged = ((label, group) for label, group in zip(labels, groups, strict=True) if group != [label])
            notes = [f"Read {listed(group)} as {quoted(label)}." for label, group in merged]
        if len(labels) == 1:
            labels.append(_opposite(labels[0]))
            notes.append(f"Every row is of the class {quoted(labels[0])}; the other is called {quoted(labels[1])}.")
        order = _in_order(labels)
        side_of = {cell: order.index(label) for label, group in zip(labels, groups, strict=False) for cell in group}
        return Classes([printable(label, MAX_NAME) for label in order], side_of, notes)

    def record(self, names: Sequence[str], target: str, taken: list[int]) -> dict[str, Any]:
        """The whole file, and which of its columns and rows the page shows, so that it can save the rest as well."""
        cells = self.cells
        return {
            "name": cells.origin.name,
            "names": list(self.columns),
            "headers": cells.names,
            "rows": [
                [cell or gap for cell, gap in zip(row, typed, strict=True)]
                for row, typed in zip(cells.rows, cells.typed, strict=True)
            ],
            "columns": list(map(self.position, names)),
            "target": self.position(target),
            "taken": taken,
        }

    @property
    def notes(self) -> list[str]:
        origin = self.cells.origin
        unread = [name for name in origin.layout if name not in self.cells.names]
        return [*origin.notes, *([f"Did not read {listed(unread)}, so a saved copy will lack it."] if unread else [])]

    def likely_axes(self, *besides: str | None) -> list[str]:
        """The two other columns that look most like measurements, in the file's order."""
        names = [name for name in self.columns if name not in besides]
        best = sorted(names, key=self._as_axis, reverse=True)[: 3 - len(besides)]
        return sorted(best, key=names.index)

    def likely_class_of_points(self) -> str:
        fitness = {name: self._as_axis(name) for name in self.columns}
        numeric = {name for name, fit in fitness.items() if fit[0] and not self._is_named_class(name)}
        measured = {name for name in numeric if all(fitness[name])}

        def as_class(name: str) -> tuple[bool, ...]:
            count = self._count(name)
            return (
                count in (1, 2) and self._is_named_class(name),
                len(numeric - {name}) >= 2,
                count == 2 and name not in numeric,
                count == 2 and len(measured - {name}) >= 2,
                self._is_named_class(name),
                count in (1, 2),
            )

        return max(reversed(self.columns), key=as_class)

    def likely_class_of_rows(self) -> str:
        """The last column, unless another stands out."""
        worded = [name for name in self.columns if not self.mostly(truth_of, name) and not self._is_serial(name)]

        def as_class(name: str) -> tuple[bool, ...]:
            count = self._count(name)
            return (
                count in (1, 2) and self._is_asked_for(name),
                count in (1, 2) and self._is_named_class(name),
                count == 2 and worded == [name],  # Such as spam and ham, where all else is yes or no.
                count == 2 or (count == 1 and name not in worded),
            )

        return max(reversed(self.columns), key=as_class)

    def _count(self, name: str) -> int:
        """How many labels a column has. One that is mostly empty holds remarks, and has none."""
        column = self.columns[name]
        return len(spellings_by_label(column)) if 2 * column.count(None) < len(column) else 0

    def _as_axis(self, name: str) -> tuple[bool, bool, bool]:
        return self.mostly(number_of, name), not self._is_serial(name), len(set(self.columns[name]) - {None}) > 1

    def _is_asked_for(self, name: str) -> bool:
        """Where other rows have a question mark in the column too, it marks an unknown value and not a query."""
        at = self.position(name)
        return self.cells.asks_for(at) and [row[at] for row in self.cells.typed].count("?") == 1

    def _is_named_class(self, name: str) -> bool:
        if folded(name) != "y":
            return folded(name) in _CLASS_NAMES
        # In a file headed x, y and colour, y is a coordinate even if it has two values.
        return "x" not in map(folded, self.columns) and self._count(name) in (1, 2)

    def _is_serial(self, name: str) -> bool:
        if is_named_id(name):
            return True
        if not may_be_serial(name if self.cells.origin.named else None, self.position(name), len(self.columns)):
            return False
        filled = [cell for cell in self.columns[name] if cell]
        return all(map(str.isdigit, filled)) and len(set(filled)) == len(filled)
