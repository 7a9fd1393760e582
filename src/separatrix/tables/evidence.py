"""What the parts of one table, be they files or partitions, show of a column."""

from dataclasses import dataclass
from typing import Any, Self

from separatrix.tables.spelling import DATE_ORDERS, DECIMALS
from separatrix.tables.survey import Survey

_STYLES = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}


@dataclass(frozen=True)
class Evidence:
    """The survey counts the rows and the missing cells even where the parts type the column themselves."""

    survey: Survey
    typed: str | None = None  # The kind that they give it, or None for strings.
    sample: Any = None  # No cells, of that Arrow type.
    conflict: str | None = None  # How the first part to contradict the earlier ones does so.

    @property
    def is_filled(self) -> bool:
        return self.survey.absent < self.survey.rows

    def merge(self, later: Self) -> Self:
        """A part with no value in the column has no say in its type."""
        decisive = later if later.is_filled and not self.is_filled else self
        conflict = self.conflict or later.conflict or self._conflict_with(later)
        return type(self)(self.survey.merge(later.survey), decisive.typed, decisive.sample, conflict)

    def _conflict_with(self, later: Self) -> str | None:
        if not (self.is_filled and later.is_filled):
            return None
        place = later.survey.origin.where(column=later.survey.name)
        if self.typed != later.typed:
            return f"{place} is stored as {later.typed or 'strings'}, but before as {self.typed or 'strings'}"
        for styles in (DECIMALS, DATE_ORDERS):
            ours, theirs = self.survey.fitting(styles), later.survey.fitting(styles)
            if ours and theirs and not set(ours) & set(theirs):
                return f"{place} is written with {_STYLES[theirs[0]]}, but before with {_STYLES[ours[0]]}"
        return None
