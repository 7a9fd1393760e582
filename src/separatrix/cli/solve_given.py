"""``solve nb --given`` and ``--prior``: probabilities as statements, or as a table in one of three layouts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from separatrix._wording import listed, quoted
from separatrix.cli.reading import Reading
from separatrix.cli.solve_input import read_typed
from separatrix.exact.given import MAX_STATEMENTS
from separatrix.exact.inputs import require_small
from separatrix.exact.statements import Statement, has_statement, read_statements, stated
from separatrix.tables.cells import Cells
from separatrix.tables.detect import format_of
from separatrix.tables.names import folded
from separatrix.tables.options import ReadOptions
from separatrix.tables.source import FIRST_LINES_SIZE, Source

_PRIOR = frozenset({"prior", "priors", "p(class)", "p(y)", "p(c)"})
_CLASS = frozenset({"class", "label", "y", "target", "given"})
_PROBABILITY = frozenset({"probability", "prob", "p", "likelihood"})


def is_file(word: str) -> bool:
    return os.path.exists(word) or not (has_statement(word) or "=" in word)


def read_given(words: Sequence[str], reading: Reading) -> list[Statement]:
    """Each word is a file, or itself holds statements."""
    return [each for word in words for each in (_from_file(word, reading) if is_file(word) else read_statements(word))]


def read_priors(text: str) -> dict[str, str] | str:
    """``spam=0.4,ham=0.6``, or "equal"."""
    if text.strip().lower() in ("equal", "uniform"):
        return "equal"
    pairs = [pair.rpartition("=") for pair in text.split(",")]
    priors = {label.strip(): probability for label, _, probability in pairs}
    if "" in priors or len(priors) < len(pairs):
        raise ValueError(f"--prior {quoted(text)} needs each class once with its probability, as in yes=0.4,no=0.6.")
    return priors


def _from_file(path: str, reading: Reading) -> list[Statement]:
    if path == "-":
        raise ValueError("--given reads a file or takes statements, but not standard input; save it as a file.")
    with closing(Source(path, reading.encoding)) as file:
        is_text = format_of(file, ReadOptions.of(reading.options())) not in ("excel", "parquet")
        if is_text and any(map(has_statement, file.first_lines().splitlines()[1:] or [file.first_lines()])):
            return _from_lines(file)
    return list(_from_table(read_typed(path, replace(reading, header=True), MAX_STATEMENTS)))


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _from_lines(file: Source) -> list[Statement]:
    """Lines above the first statement are a title or a header, if they hold no probability."""
    statements: list[Statement] = []
    for first, block in file.blocks(FIRST_LINES_SIZE):
        for number, line in enumerate(block.split("\n"), start=first):
            if statements or set(line) & set("|=") or has_statement(line):
                with _at(f"{file.name}, line {number}"):
                    statements += read_statements(line)
            require_small(len(statements), MAX_STATEMENTS, "given probabilities")
    return statements


def _from_table(cells: Cells) -> Iterator[Statement]:
    names = [folded(name) for name in cells.names]
    label_at = next((j for j, name in enumerate(names) if name in _CLASS), None)
    is_long = label_at is not None and names[-1] in _PROBABILITY and len(names) in (3, 4)
    has_classes_down = label_at == 0 or not _PRIOR.isdisjoint(names[1:])
    # Where the classes run across, the events take one column, or two for a name and its value.
    keys = 2 if len(names) > 3 and (names[1] == "value" or any(_is_word(row[1]) for row in cells.rows)) else 1
    if len(names) < 2 + (not has_classes_down):
        raise ValueError(
            f"{cells.origin.name} has only the columns {listed(cells.names)}. A table of probabilities needs a column "
            "of events, such as prior or sky=blue, and then a column for each class."
        )
    column = None
    for i, row in enumerate(cells.rows):
        found: list[tuple[Sequence[str | None], str | None, str | None]]  # Each event, class and probability.
        if is_long:
            found = [([cell for j, cell in enumerate(row[:-1]) if j != label_at], row[label_at or 0], row[-1])]
        elif has_classes_down:
            found = [([name], row[0], cell) for name, cell in zip(cells.names[1:], row[1:], strict=True)]
        else:
            column = row[0] or (column if keys == 2 else None)  # A name may stand once for all of its values.
            pairs = zip(cells.names[keys:], row[keys:], strict=True)
            found = [([column, *row[1:keys]], label, cell) for label, cell in pairs]
        with _at(cells.origin.where(i)):
            for event, label, probability in found:
                if probability is not None and (label is None or not (event[0] or is_long)):
                    raise ValueError(f"the probability {quoted(probability)} needs its event and its class.")
                if probability is not None:
                    yield stated(_event(event), label, probability)


def _is_word(cell: str | None) -> bool:
    return cell is not None and "(" not in cell and cell[0].isalpha()


def _event(cells: Sequence[str | None]) -> str | None:
    return None if cells[0] is None or folded(cells[0]) in _PRIOR else " = ".join(filter(None, cells))
