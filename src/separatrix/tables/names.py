"""Column names, and finding the column that a user means."""

import difflib
import fnmatch
import numbers
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from separatrix._wording import listed, quoted

Key = str | int


def folded(name: str) -> str:
    """What remains of a name without its letter case and its choice of word separator."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def column_name(key: Key) -> str:
    """A column that is known only by its index is called x1, x2, ..."""
    return key if isinstance(key, str) else f"x{key + 1}"


def default_names(count: int) -> tuple[str, ...]:
    return tuple(map(column_name, range(count)))


def component_names(vector: str, length: int) -> list[str]:
    return [f"{vector}[{index}]" for index in range(length)]


def vector_of(vectors: Mapping[str, int]) -> dict[str, str]:
    """For each component of vectors with these names and lengths, the vector's name."""
    return {each: name for name, length in vectors.items() for each in component_names(name, length)}


def gathered_names(names: Iterable[str], vectors: Mapping[str, int]) -> tuple[str, ...]:
    """The columns as the user has them, with each vector in place of its components."""
    owner = vector_of(vectors)
    return tuple(dict.fromkeys(owner.get(name, name) for name in names))


def suggestion(name: str, names: Sequence[str]) -> str:
    """A sentence that offers the closest of ``names``, or else lists them."""
    by_fold = {folded(other): other for other in names}
    close = difflib.get_close_matches(folded(name), by_fold, n=1)
    return f"Did you mean {quoted(by_fold[close[0]])}?" if close else f"The columns are {listed(names, 20)}."


def position_of(key: Key, names: Sequence[str], source: str, *, named: bool = True) -> int:
    """Where a column is, given its name, an index from 0, "first", "last", or a string that counts from 1.

    >>> [position_of(key, ["age", "Sex"], "people.csv") for key in ("sex", 1, "2", "last")]
    [1, 1, 1, 1]
    """
    if isinstance(key, numbers.Integral):
        if not -len(names) <= int(key) < len(names):
            raise ValueError(f"{source} has no column at index {key}; use 0 to {len(names) - 1}.")
        return int(key) % len(names)
    key = str(key)
    if key in names:
        return names.index(key)
    wanted = folded(key)
    alike = [position for position, name in enumerate(names) if folded(name) == wanted]
    if len(alike) > 1:
        raise ValueError(f"In {source}, {quoted(key)} could be {listed(names[i] for i in alike)}; spell it exactly.")
    if alike:
        return alike[0]
    if names and wanted in ("first", "last"):
        return 0 if wanted == "first" else len(names) - 1
    if wanted.isdecimal():
        if not 1 <= int(wanted) <= len(names):
            raise ValueError(f"{source} has no column {wanted}; positions run from 1 to {len(names)}.")
        return int(wanted) - 1
    if names and not named:
        raise ValueError(
            f"{source} has no column {quoted(key)}, and seems to have no header. Give a position from 1 to "
            f"{len(names)}, 'first' or 'last'; or pass --header if a row of names was read as data."
        )
    raise ValueError(f"{source} has no column {quoted(key)}. {suggestion(key, names)}")


def require_distinct(names: Sequence[str], source: str) -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names, start=1):
        if first.setdefault(name, position) != position:
            raise ValueError(
                f"{source}: columns {first[name]} and {position} are both named {quoted(name)}. "
                "Rename one; or pass --no-header if the first row is data."
            )


def tidy(cell: str) -> str:
    """One form for text that looks the same."""
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")


def positions_of(keys: Iterable[Key], names: Sequence[str], source: str, *, named: bool = True) -> list[int]:
    """Like ``position_of``, where a key that is no name may list several with commas, or be a pattern with * and ?.

    >>> positions_of(["age,q*"], ["Q1", "Q2", "age"], "survey.csv")
    [2, 0, 1]
    """
    known, positions = set(map(folded, names)), []
    groups = (key.split(",") if isinstance(key, str) and folded(key) not in known else [key] for key in keys)
    for key in (key for group in groups for key in group):
        if not isinstance(key, str) or folded(key) in known or {"*", "?"}.isdisjoint(key):
            positions.append(position_of(key, names, source, named=named))
        elif matches := [at for at, name in enumerate(names) if fnmatch.fnmatchcase(folded(name), folded(key))]:
            positions += matches
        else:
            raise ValueError(f"No column of {source} matches {quoted(key)}. The columns are {listed(names, 20)}.")
    return list(dict.fromkeys(positions))
