"""What ``separatrix solve`` reads: the table as typed, the query and the flags that name its columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.cli.console import note
from separatrix.cli.reading import Reading
from separatrix.exact.inputs import Grid, Label, as_fraction, plain
from separatrix.tables.cells import Cells, read_cells
from separatrix.tables.names import folded, position_of
from separatrix.tables.table import Origin
from separatrix.tables.words import lookalikes, respellings


@dataclass(frozen=True)
class Examples:
    grid: Grid
    labels: list[Label]
    target: str
    origin: Origin
    query: dict[str, str] | None = None  # That of a last row whose label is a question mark.

    def label_for(self, text: object) -> Label:
        """The label that ``text`` spells, if any; otherwise ``text``."""
        return respellings([text], self.labels).get(text, text)

    def own_query(self, words: list[str]) -> dict[str, str] | None:
        """The table's own query, unless ``words`` from --query take its place."""
        if self.query is not None:
            note(f"The last row's label is '?', so it is {'left out' if words else 'the query'}.")
        return None if words else self.query

    def numbers(self) -> Grid:
        """The grid, once every cell is known to be a number."""
        for i, row in enumerate(self.grid.rows):
            for name, cell in zip(self.grid.names, row, strict=True):
                if as_fraction(cell) is None:
                    raise ValueError(
                        f"{self.origin.where(i, name)} {'is empty' if cell is None else 'holds ' + quoted(cell)}; "
                        f"write a number such as 2, 0.5 or 1/3, or pass --ignore {quoted(name)}."
                    )
        return self.grid


def read_examples(data: str, target: str | None, reading: Reading, max_rows: int) -> Examples:
    if reading.kinds:
        raise ValueError("solve takes cells as typed, so --kind has no effect; solve nb has --family.")
    cells = read_typed(data, reading, max_rows, target)
    if cells.origin.target is None:
        raise ValueError(
            f"Say which column holds the labels with --target; the columns are {listed(cells.names)}."
            " For a file of probabilities, use solve nb --given FILE."
        )
    if cells.origin.target not in cells.names or len(cells.names) < 2:
        raise ValueError(f"{cells.origin.name} needs the target and one more column, neither of them under --ignore.")
    at = cells.position(cells.origin.target)
    query = None
    if len(cells.rows) > 1 and cells.asks_for(at):
        query = {name: cell for name, cell in zip(cells.names, cells.rows[-1], strict=True) if cell is not None}
        cells = replace(cells, rows=cells.rows[:-1])
    spelt = [row[at] for row in cells.rows]
    if None in spelt:
        raise ValueError(
            f"{cells.origin.where(spelt.index(None), cells.names[at])}: the label is missing. "
            "Fill it in or remove the row; if the cell is a real label, pass --keep with its spelling."
        )
    # As numbers, -1 sorts before +1 and 9 before 10.
    numbers = {label: plain(as_fraction(label)) for label in set(spelt)}
    labels = spelt if None in numbers.values() else [numbers[label] for label in spelt]
    if None in numbers.values() and any(number is not None for number in numbers.values()):
        note(f"The labels {listed(sorted(map(str, numbers)))} are not all numbers, so they are ordered as text.")
    names = cells.names[:at] + cells.names[at + 1 :]
    rows: list[list[Any]] = [row[:at] + row[at + 1 :] for row in cells.rows]
    return Examples(Grid(names, rows, named=True), labels, cells.names[at], cells.origin, query)


def read_more(data: str, first: Examples, reading: Reading, max_rows: int) -> Examples:
    """Points for --add. Where either file has no header, the columns must be in the same order."""
    layout = first.origin.layout
    cells = read_typed(data, replace(reading, ignore=None), max_rows)
    wanted = [*first.grid.names, first.target]
    if cells.origin.named and first.origin.named:
        order = [cells.position(name) for name in wanted]
    elif len(cells.names) == len(layout):
        order = [layout.index(name) for name in wanted]
    else:
        raise ValueError(f"{cells.origin.name} has {len(cells.names)} columns; it needs {listed(layout)}.")
    rows = [[row[j] for j in order] for row in cells.rows]
    labels = [first.label_for(row.pop()) for row in rows]
    for i, label in enumerate(labels):
        if label not in first.labels:
            found = "the label is missing" if label is None else f"{quoted(label)} is no class of {first.origin.name}"
            raise ValueError(
                f"{cells.origin.where(i, first.target)}: {found}; use {listed(dict.fromkeys(first.labels))}."
            )
    return replace(first, grid=first.grid._replace(rows=rows), labels=labels, origin=cells.origin)


def read_typed(data: str, reading: Reading, max_rows: int, target: str | None = None) -> Cells:
    if reading.skip_bad_rows:
        raise ValueError("A worked solution uses every row, so solve has no --skip-bad-rows; mend the rows instead.")
    cells = read_cells(data, max_rows=max_rows + 1, target=target, **reading.options())
    if len(cells.rows) > max_rows:
        raise ValueError(
            f"{cells.origin.name} has over {max_rows:,} rows, too many for a worked solution; use `separatrix fit`."
        )
    for remark in cells.origin.notes:
        note(remark)
    for name, column in zip(cells.names, zip(*cells.rows, strict=True), strict=True):
        # Letter case can matter, as in the genotypes Aa and aa, so look-alikes are named and left apart.
        for pair in lookalikes(cell for cell in dict.fromkeys(column) if cell and as_fraction(cell) is None):
            note(f"{cells.origin.where(column=name)} has both {listed(pair)}; they count as two values.")
    return cells


def read_query(words: list[str], examples: Examples, texts: Collection[str] = ()) -> dict[str, str]:
    """``COL=VALUE`` pairs parted by commas, where a name or a value may itself hold a comma or an equals sign.

    Such a value must be in the table, unless its column is among ``texts``.
    """
    names = examples.grid.names
    awkward = [re.escape(name) for name in sorted(names, key=len, reverse=True) if set(name) & set(",=")]
    name = "|".join([*awkward, "[^,=]+"])
    pair = re.compile(rf"\s*({name})\s*=(.*?)(?:,(?=\s*(?:{name})\s*=)|,?\s*\Z)", re.DOTALL)
    query: dict[str, str] = {}
    for word in words:
        at = 0
        while at < len(word) or not at:
            match = pair.match(word, at)
            if not match:
                raise ValueError(f"--query {quoted(word)} needs columns and values, as in {names[0]}=1.")
            key, value, at = match[1].strip(), match[2].strip(), match.end()
            if folded(key) == folded(examples.target) and key not in names:
                raise ValueError(f"--query gives {quoted(key)}, which is the target; leave it out.")
            j = position_of(key, names, examples.origin.name)
            if names[j] in query:
                raise ValueError(f"--query gives {quoted(names[j])} twice; give each column one value.")
            if names[j] not in texts and set(value) & set(",;=") and all(row[j] != value for row in examples.grid.rows):
                raise ValueError(
                    f"--query gives {quoted(names[j])} the value {quoted(value)}, which no row has. "
                    "Write COL=VALUE pairs parted by commas, and decimals with a point."
                )
            query[names[j]] = value
    return query


def read_points(words: list[str], examples: Examples) -> list[dict[str, str]]:
    """Points as ``x1=3,x2=1`` or ``(3, 1)``. Pairs that are too few for a point go on in the next word."""
    if (own := examples.own_query(words)) is not None:
        return [own]
    names = examples.grid.names
    points: list[dict[str, str]] = []
    for word in (word.strip() for word in words):
        word = word[1:-1] if word[:1] + word[-1:] in ("()", "[]") else word
        if "=" in word:
            point = read_query([word], examples)
        elif len(values := re.split(r"\s*,\s*|\s+", word.strip())) == len(names):
            point = dict(zip(names, values, strict=True))
        else:
            raise ValueError(
                f"--query {quoted(word)} needs one number for each of {listed(names)}, as in {names[0]}=1."
            )
        if points and points[-1].keys().isdisjoint(point):
            points[-1] |= point
        else:
            points.append(point)
    return points
