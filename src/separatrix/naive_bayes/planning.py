"""From the ``columns`` parameter and a survey of the rows to a family for every column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from separatrix._warnings import warn
from separatrix._wording import listed, quoted
from separatrix.naive_bayes.binning import bin_edges
from separatrix.naive_bayes.choices import MAX_LISTED_COLUMNS, AllCounts, Choice, given_choices
from separatrix.naive_bayes.columns import Layout
from separatrix.naive_bayes.inference import family_of_key, is_constant, is_identifier, natural_family
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.survey import NumberSummary, Survey
from separatrix.tables.identifiers import is_named_id, warn_of_identifiers
from separatrix.tables.names import Key
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table


@dataclass(frozen=True, eq=False)
class Plan:
    """The families that are settled before the rows are surveyed."""

    schema: Schema
    keys: Sequence[Key]
    given: Mapping[int, Choice]

    @classmethod
    def of(cls, table: Table, columns: Any, *, has_negative: bool) -> Self:
        """``has_negative`` says whether sparse data hold a negative value anywhere, and so cannot all be counts."""
        if not table.shape[1]:
            raise ValueError(f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required.")
        schema = Schema.of(table)
        given = given_choices(columns, schema)
        if table.sparse is not None:
            given = _for_sparse(table, given, has_negative=has_negative)
        has_names = table.sparse is None and (table.origin.named or table.origin.format is not None)
        return cls(schema, schema.names if has_names else range(table.shape[1]), given)

    @property
    def open_positions(self) -> list[int]:
        if isinstance(self.given, AllCounts):
            return []
        return [position for position in range(len(self.keys)) if self.given.get(position, "binned") == "binned"]

    def _name(self, position: int) -> str | None:
        key = self.keys[position]
        return key if self.schema.named and isinstance(key, str) else None

    def survey(self, table: Table, labels: Labels) -> Survey:
        return Survey.of(table, self.keys, self.open_positions, labels)

    def layout(self, survey: Survey | None, *, saw_all_rows: bool = True) -> Layout:
        """A column that is constant so far is ignored only if no more rows can come to vary it."""
        if isinstance(self.given, AllCounts):
            return Layout(self.schema, self.given)
        summaries = {} if survey is None else survey.summaries
        choices, identifiers = dict(self.given), []
        for position, summary in summaries.items():
            if position in self.given:
                continue
            if saw_all_rows and is_constant(summary):
                choices[position] = "ignore"
            elif is_identifier(self._name(position), summary, position, len(self.keys)):
                choices[position] = "ignore"
                identifiers.append((position, summary))
            else:
                choices[position] = family_of_key(self._name(position), summary) or natural_family(summary)
        if all(choice == "ignore" for choice in choices.values()):  # Then 0, 1, 2, ... was meant as a measurement.
            choices |= {p: natural_family(summary) for p, summary in identifiers if isinstance(summary, NumberSummary)}
            if saw_all_rows:
                self._warn_of_no_evidence([position for position, _ in identifiers], choices)
        for position, summary in summaries.items():
            if choices[position] != "binned":
                continue
            if not isinstance(summary, NumberSummary):
                name = quoted(self.keys[position])
                raise ValueError(f"Column {name} holds words, which have no bins; use 'categorical'.")
            choices[position] = "binned", bin_edges(summary.histogram, saw_all_rows=saw_all_rows)
        return Layout(self.schema, {key: choices[position] for position, key in enumerate(self.keys)})

    def _warn_of_no_evidence(self, identifiers: list[int], choices: Mapping[int, Choice]) -> None:
        """For a table in which no other column is of use."""
        if any(choices[position] == "ignore" or is_named_id(self._name(position) or "") for position in identifiers):
            warn_of_identifiers(self.keys[position] for position in identifiers)
        elif not identifiers:
            warn(
                f"Every column ({listed(self.keys, 4)}) is constant, empty or ignored, so the model gives all rows the "
                "same answer. Add columns that describe the rows."
            )


def _for_sparse(table: Table, given: Mapping[int, Choice], *, has_negative: bool) -> Mapping[int, Choice]:
    width = table.shape[1]
    if not has_negative or len(given) == width:
        if width > MAX_LISTED_COLUMNS and (isinstance(given, AllCounts) or set(given.values()) <= {"counts"}):
            return AllCounts(width)
        return {**dict.fromkeys(range(width), "counts"), **given}
    if width - len(given) > MAX_LISTED_COLUMNS:
        raise ValueError(
            f"{table.where()} holds negative values, so its {width:,} columns are not counts, and each would need a "
            f"family of its own; the limit is {MAX_LISTED_COLUMNS:,}. Drop the empty columns, or fit an SVM."
        )
    return given


def holds_negative(table: Table) -> bool:
    return table.sparse is not None and bool((table.sparse.data < 0).any())
