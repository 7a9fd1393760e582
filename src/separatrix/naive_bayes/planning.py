"""From the ``columns`` parameter and a survey of the rows to a family for every column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from separatrix.naive_bayes.binning import bin_edges
from separatrix.naive_bayes.columns import Choice, Layout, given_choices
from separatrix.naive_bayes.inference import is_constant, is_identifier, natural_family
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.survey import NumberSummary, Survey
from separatrix.tables.names import Key, quoted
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
        if table.sparse is not None and not has_negative:
            given = dict.fromkeys(range(table.shape[1]), "counts") | given
        has_names = table.sparse is None and (table.origin.named or table.origin.format is not None)
        return cls(schema, schema.names if has_names else range(table.shape[1]), given)

    @property
    def open_positions(self) -> list[int]:
        return [position for position in range(len(self.keys)) if self.given.get(position, "binned") == "binned"]

    def survey(self, table: Table, labels: Labels) -> Survey:
        return Survey.of(table, self.keys, self.open_positions, labels)

    def layout(self, survey: Survey | None, *, saw_all_rows: bool = True) -> Layout:
        """A column that is constant so far is ignored only if no more rows can come to vary it."""
        summaries = {} if survey is None else survey.summaries
        choices, identifiers = dict(self.given), []
        for position, summary in summaries.items():
            if position in self.given:
                continue
            if saw_all_rows and is_constant(summary):
                choices[position] = "ignore"
            elif is_identifier(self.keys[position], summary):
                choices[position] = "ignore"
                identifiers.append((position, summary))
            else:
                choices[position] = natural_family(summary)
        if all(choice == "ignore" for choice in choices.values()):  # Then 0, 1, 2, ... was meant as a measurement.
            choices |= {p: natural_family(summary) for p, summary in identifiers if isinstance(summary, NumberSummary)}
        for position, summary in summaries.items():
            if choices[position] != "binned":
                continue
            if not isinstance(summary, NumberSummary):
                name = quoted(self.keys[position])
                raise ValueError(f"Column {name} holds words, which have no bins; use 'categorical'.")
            choices[position] = "binned", bin_edges(summary.histogram, saw_all_rows=saw_all_rows)
        return Layout(self.schema, {key: choices[position] for position, key in enumerate(self.keys)})


def holds_negative(table: Table) -> bool:
    return table.sparse is not None and bool((table.sparse.data < 0).any())
