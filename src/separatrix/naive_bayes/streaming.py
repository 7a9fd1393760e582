"""Fit NaiveBayes to more rows than memory holds."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from separatrix.naive_bayes.labels import Labels, read_labels
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.naive_bayes.planning import Plan, holds_negative
from separatrix.naive_bayes.statistics import Statistics
from separatrix.naive_bayes.survey import Survey
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table


def fit_batches(model: NaiveBayes, batches: Callable[[], Iterable[tuple[Any, Any]]]) -> NaiveBayes:
    """Fit ``model`` as ``fit`` would on all the rows. Each call of ``batches`` gives every (X, y) from the first.

    One pass chooses the families, unless ``columns`` leaves nothing to choose, and another counts.
    """
    with model._all_or_nothing():
        first = next((X for X, y in batches() if len(y)), None)
        if first is None:
            raise ValueError("There are no rows to learn from.")
        table = as_table(first)
        has_negative = table.sparse is not None and any(holds_negative(as_table(X)) for X, _ in batches())
        plan = Plan.of(table, model.columns, has_negative=has_negative)
        model._note_container(first)
        del first, table

        def labelled() -> Iterator[tuple[Table, Labels]]:
            for X, y in batches():
                if len(y):
                    table = plan.schema.match(X)
                    yield table, read_labels(y, None, len(table))

        surveys = (plan.survey(*batch) for batch in labelled())
        layout = plan.layout(functools.reduce(Survey.merge, surveys) if plan.open_positions else None)
        model._lay_out(layout)
        return model._adopt(Statistics.total(layout.count(*batch) for batch in labelled()))
