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
    chance_at = next((j for j, name in enumerate(names) if name in _PROBABILITY), None)
    if label_at is None and not _PRIOR.isdisjoint(names[1:]):
        label_at = 0
    is_long = label_at is not None and chance_at is not None and len(names) in (3, 4)
    keys = _event_columns(cells, (label_at, chance_at)) if is_long or label_at is None else []
    rest = [j for j in range(len(names)) if j not in (*keys, label_at)]
    if not rest or len(keys) > 2:
        raise ValueError(
            f"{cells.origin.name} has the columns {listed(cells.names)}. A table of probabilities needs its events, "
            "such as prior or sky=blue, in one or two columns, and a column for each class; --ignore any other."
        )
    column = None
    for i, row in enumerate(cells.rows):
        event = [row[j] for j in keys]
        if len(event) == 2:
            column = event[0] = event[0] or (column if event[1] else None)  # A name may stand once for its values.
        with _at(cells.origin.where(i)):
            for j in (j for j in rest if row[j] is not None):
                label = cells.names[j] if label_at is None else row[label_at]
                if label is None or (label_at is None and event[0] is None):
                    raise ValueError(f"the probability {quoted(row[j])} needs its event and its class.")
                yield stated(_event(event or [cells.names[j]]), label, row[j])


def _event_columns(cells: Cells, others: Sequence[int | None]) -> list[int]:
    """One that names the events, or two for a name and its value. ``others`` are the class and the probability."""

    def is_of_words(j: int) -> bool:
        words = [cell[0].isalpha() and "(" not in cell for row in cells.rows if (cell := row[j])]
        return 2 * sum(words) >= len(words)

    is_value = [folded(name) == "value" for name in cells.names]
    if others[0] is not None:
        return sorted((j for j in range(len(is_value)) if j not in others), key=is_value.__getitem__)
    keys = sorted((j for j, flag in enumerate(is_value) if flag or is_of_words(j)), key=is_value.__getitem__)
    return keys if keys and not is_value[keys[0]] else list(dict.fromkeys([0, *keys]))


def _event(cells: Sequence[str | None]) -> str | None:
    return None if cells[0] is None or folded(cells[0]) in _PRIOR else " = ".join(filter(None, cells))
