"""The ``columns`` parameter: which family models which column."""

import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._wording import listed, quoted
from separatrix.naive_bayes.families.base import Family
from separatrix.naive_bayes.families.bernoulli import Bernoulli
from separatrix.naive_bayes.families.binned import Binned
from separatrix.naive_bayes.families.categorical import Categorical
from separatrix.naive_bayes.families.gaussian import Gaussian
from separatrix.naive_bayes.families.multinomial import Multinomial
from separatrix.naive_bayes.families.poisson import Poisson
from separatrix.naive_bayes.families.text import Text
from separatrix.tables.names import Key, default_names, position_of
from separatrix.tables.schema import Schema
from separatrix.tables.tokeniser import Tokeniser

Choice = str | tuple[str, Any]  # A family's name, ("binned", edges) or ("text", options).

# Model files hold the blocks in this order.
SHARED: dict[str, type[Family]] = {
    "bernoulli": Bernoulli,
    "gaussian": Gaussian,
    "poisson": Poisson,
    "counts": Multinomial,
}
SINGLE: dict[str, type[Family]] = {"categorical": Categorical, "binned": Binned, "text": Text}
FAMILIES = (*SHARED, *SINGLE, "ignore")

MAX_LISTED_COLUMNS = 2**17  # In a wider sparse matrix, a Python object for each column would outweigh the entries.
MAX_GIVEN_WIDTH = 2**22  # Giving one column a family takes such an object for every column.


@dataclass(frozen=True, eq=False)
class AllCounts(Mapping[Any, Choice]):
    """``{0: "counts", 1: "counts", ...}`` for a very wide sparse matrix, without an entry for each column."""

    width: int

    def __getitem__(self, key: Any) -> Choice:
        if isinstance(key, numbers.Integral) and 0 <= int(key) < self.width:
            return "counts"
        raise KeyError(key)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.width))

    def __len__(self) -> int:
        return self.width

    def __eq__(self, other: object) -> bool:
        return self.width == other.width if isinstance(other, AllCounts) else super().__eq__(other)


def checked_choice(key: Key, choice: Any) -> Choice:
    if isinstance(choice, str) and choice in FAMILIES:
        return str(choice)
    name = str(choice[0]) if isinstance(choice, tuple | list) and len(choice) == 2 else None
    if name == "text":
        options = Tokeniser.of(choice[1]).options
        return (name, options) if options else name
    if name != "binned":
        raise ValueError(
            f"Unknown family {quoted(choice)} for column {quoted(key)}; use {listed(FAMILIES)}, "
            "('binned', edges) or ('text', options)."
        )
    try:
        edges = np.array(choice[1], dtype=np.float64)
    except (TypeError, ValueError):
        edges = np.array(np.nan)
    if edges.ndim != 1 or np.isnan(edges).any() or not (edges[1:] > edges[:-1]).all():
        raise ValueError(
            f"The edges {choice[1]!r} for column {quoted(key)} are not valid; give a list of rising numbers."
        )
    return "binned", tuple(edges[np.isfinite(edges)].tolist())


def given_choices(columns: Any, schema: Schema) -> Mapping[int, Choice]:
    """The ``columns`` parameter, checked, by position."""
    if columns is None or (isinstance(columns, Mapping) and not columns):
        return {}
    if isinstance(columns, AllCounts) and len(columns) == schema.sparse_width:
        return columns
    if not isinstance(columns, Mapping):
        raise ValueError(f"columns={columns!r} is not valid; map columns to families, as in {{'age': 'gaussian'}}.")
    if (schema.sparse_width or 0) > MAX_GIVEN_WIDTH:
        raise ValueError(
            f"X has {schema.sparse_width:,} columns, and past {MAX_GIVEN_WIDTH:,} they can only be counts. "
            "Drop the empty ones, or give no families."
        )
    names = schema.names or default_names(schema.sparse_width or 0)
    exact = {name: position for position, name in enumerate(names)}
    choices: dict[int, Choice] = {}
    for key, choice in columns.items():
        if not isinstance(key, str | numbers.Integral):
            raise ValueError(f"{key!r} in columns is neither a column's name nor its position.")
        position = exact[key] if key in exact else position_of(key, names, "X")  # type: ignore[arg-type,index]
        if position in choices:
            raise ValueError(f"columns gives a family for {quoted(names[position])} twice; keep one.")
        choices[position] = checked_choice(key, choice)  # type: ignore[arg-type]
    return choices
