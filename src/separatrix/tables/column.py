"""One typed column."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

import numpy as np

from separatrix._types import Array, Bools, Floats
from separatrix.tables.words import meaning_of, respellings

Kind = Literal["number", "date", "boolean", "category", "text"]
KINDS: tuple[Kind, ...] = get_args(Kind)

MISSING_CODE = -1
SECONDS_PER_DAY = 86_400
LARGEST_EXACT_INTEGER = 2**53


def objects(items: Iterable[Any]) -> Array:
    return np.fromiter(items, dtype=object)


def level_order(level: Any) -> tuple[bool, Any]:
    """Sorts numbers before strings, which Python will not compare."""
    return isinstance(level, str), level


def are_whole(numbers: Array) -> bool:
    if numbers.dtype.kind != "f":
        return True
    return bool(np.all((numbers == np.rint(numbers)) & (np.abs(numbers) <= LARGEST_EXACT_INTEGER)))


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers and dates (days since 1970) are real ``values``, with NaN where missing.

    The other kinds are int32 codes into sorted ``levels``, with -1 where missing. A boolean column's levels are its
    spellings of false and true, in that order.
    """

    name: str
    kind: Kind
    values: Array
    levels: Array = field(default_factory=lambda: objects(()))

    @classmethod
    def coded(cls, name: str, kind: Kind, codes: Array, levels: Iterable[Any]) -> Self:
        """From codes into levels that may be unsorted, repeated or None (missing)."""
        given = list(levels)
        distinct = sorted({level for level in given if level is not None}, key=level_order)
        code_of = {level: code for code, level in enumerate(distinct)}
        recode = np.array([*(code_of.get(level, MISSING_CODE) for level in given), MISSING_CODE], dtype=np.int32)
        return cls(name, kind, recode[codes], objects(distinct))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.values) if self.is_numeric else self.values < 0)

    @property
    def numbers(self) -> Floats:
        """A number, date or boolean column as float64, with NaN where missing."""
        if self.is_numeric:
            return np.asarray(self.values, dtype=np.float64)
        if self.kind != "boolean":
            raise ValueError(f"Column {self.name!r} holds words, not numbers; encode it with TableModel or drop it.")
        return np.where(self.values < 0, np.nan, self.values)

    def take(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows])

    def as_category(self) -> "Column":
        """The same cells as categories. Whole numbers become ``int`` levels, and dates ISO strings."""
        if not self.is_numeric:
            return replace(self, kind="category")
        present = ~self.missing
        distinct, inverse = np.unique(self.values[present], return_inverse=True)
        codes = np.full(len(self), MISSING_CODE, dtype=np.int32)
        codes[present] = inverse
        if self.kind == "date":
            levels = np.datetime_as_string(_moments(distinct), unit="auto").tolist()
        else:
            levels = [int(level) if float(level).is_integer() else level for level in distinct.tolist()]
        return Column(self.name, "category", codes, objects(levels))

    def codes_in(self, levels: Iterable[Any], unseen: int = MISSING_CODE) -> Array:
        """Each cell's position among other ``levels``: -1 if missing, and ``unseen`` if it is not there.

        A number or truth value also matches a string that spells it, since readers differ on which they return.
        """
        if self.is_numeric:
            return self.as_category().codes_in(levels, unseen)
        code_of = {level: code for code, level in enumerate(levels)}
        recode = [code_of.get(level) for level in self.levels]
        if None in recode:
            typed = {level: code for level, code in code_of.items() if not isinstance(level, str)}
            own_typed = any(not isinstance(level, str) for level in self.levels)
            by_meaning = {meaning_of(level): code for level, code in code_of.items()} if own_typed else typed
            recode = [
                by_meaning.get(meaning_of(level), unseen) if code is None and by_meaning else code
                for code, level in zip(recode, self.levels, strict=True)
            ]
        lookup = np.array([*(unseen if code is None else code for code in recode), MISSING_CODE], dtype=np.int32)
        return np.asarray(lookup[self.values])

    def spelt_as(self, levels: Iterable[Any]) -> "Column":
        """With each level that is not among ``levels`` respelt, if just one of them differs only in case or a dot."""
        known = set(levels)
        if known.issuperset(self.levels):
            return self
        spelling = respellings(self.levels, known)
        return Column.coded(self.name, self.kind, self.values, (spelling.get(level, level) for level in self.levels))

    def to_numpy(self) -> Array:
        """The cells as a user would write them. Missing ones are NaN, NaT or None."""
        if self.kind == "date":
            return _moments(self.numbers)
        if self.kind == "number":
            is_integer = self.values.dtype.kind == "f" and are_whole(self.values)
            return self.values.astype(np.int64) if is_integer else self.values
        if len(self.levels) and not self.missing.any() and not any(isinstance(level, str) for level in self.levels):
            return np.asarray(np.array(self.levels.tolist())[self.values])
        return np.asarray(objects([*self.levels, None])[self.values])


def _moments(days: Array) -> Array:
    return np.asarray(np.rint(days * SECONDS_PER_DAY).astype("datetime64[s]"))
