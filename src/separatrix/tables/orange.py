"""The headers of the Orange data mining suite, which declare each column's type and role.

Either two rows follow the names, one of types and one of roles, or each name has letters before a #, as in cD#species.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from separatrix._wording import listed
from separatrix.tables.column import Kind
from separatrix.tables.grid import Grid, Row, header_names, is_blank, note_weights
from separatrix.tables.source import Source

# Each word may be cut to its first letter.
_TYPES = {spelt: word for word in ("continuous", "discrete", "string", "time") for spelt in (word, word[0])}
_ROLES = {spelt: word for word in ("class", "meta", "ignore", "weight") for spelt in (word, word[0])}
_KINDS: dict[str, Kind] = {"continuous": "number", "discrete": "category"}  # The cells settle the other two.
_PREFIX = re.compile(r"(?:(?P<role>[cmiw]?)(?P<type>[CDST]?)|(?P<type2>[CDST])(?P<role2>[cmiw]))(?<=\w)#(?P<name>\S.*)")
_WORD = re.compile(r"(?:\\.|\S)+")


@dataclass(frozen=True)
class OrangeHeader:
    names: Row
    types: Sequence[str]
    roles: Sequence[str]
    rows: int

    def applied_to(self, grid: Grid, source: Source) -> Grid:
        names = header_names(self.names)
        roles = {name: role for name, role in zip(names, self.roles, strict=True) if role}
        target, weights = (next((n for n in roles if roles[n] == role), None) for role in ("class", "weight"))
        # A second class column would give the first away.
        if left_out := [name for name in roles if name != target]:
            source.note(f"{source.name} says that {listed(left_out)} are no features; --kind makes one a feature.")
        if weights is not None:
            note_weights(source)
        return replace(
            grid,
            header=self.names,
            kinds={name: _KINDS[type] for name, type in zip(names, self.types, strict=True) if type in _KINDS},
            target=target,
            left_out=frozenset(left_out),
            weights=None if weights is None else names.index(weights),
        )


def orange_header(first_rows: Sequence[Row], suffix: str) -> OrangeHeader | None:
    if not first_rows or is_blank(first_rows[0]):
        return None
    names, *below = ([cell.strip() for cell in row] for row in first_rows[:3])
    return (len(below) == 2 and _in_three_rows(names, *below, suffix=suffix)) or _in_prefixes(names, suffix)


def _in_three_rows(names: Row, types: Row, roles: Row, *, suffix: str) -> OrangeHeader | None:
    if not (is_blank(types[len(names) :]) and is_blank(roles[len(names) :])):
        return None
    types, roles = ([*row, *[""] * len(names)][: len(names)] for row in (types, roles))
    flags = [[word for word in _WORD.findall(cell.lower()) if "=" not in word] for cell in roles]
    keywords = [cell.lower() for cell in types if cell and " " not in cell]  # Other cells list a category's values.
    said = [word for words in flags for word in words]
    if not (_TYPES.keys() >= set(keywords) and _ROLES.keys() >= set(said)):
        return None
    # Rows of data can hold such letters, and even such words, but hardly all of them above a row that has gaps.
    has_gaps = not all(roles)
    is_spelt_out = any(len(word) > 1 for word in keywords) and (has_gaps or any(len(word) > 1 for word in said))
    is_typed = len(keywords) == len(names) > 1 and has_gaps
    if not (is_spelt_out or is_typed or (has_gaps and "class" in said) or (suffix == ".tab" and (keywords or said))):
        return None
    declared = [_TYPES.get(cell.lower(), "discrete" if cell else "") for cell in types]
    return OrangeHeader(names, declared, [_ROLES[words[0]] if words else "" for words in flags], rows=3)


def _in_prefixes(header: Row, suffix: str) -> OrangeHeader | None:
    found = [_PREFIX.fullmatch(name) for name in header]
    roles = [_ROLES.get(match["role"] or match["role2"], "") if match else "" for match in found]
    types = [_TYPES.get((match["type"] or match["type2"] or "").lower(), "") if match else "" for match in found]
    # A lone name such as C#developer means what it says.
    if not any(found) or not (suffix == ".tab" or "class" in roles or (all(found) and len(set(types)) > 1)):
        return None
    names = [match["name"] if match else name for match, name in zip(found, header, strict=True)]
    return OrangeHeader(names, types, roles, rows=1)
