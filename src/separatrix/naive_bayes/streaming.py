"""Fit NaiveBayes to more rows than memory holds: batches of a file, or the partitions of a Dask collection."""

import operator
from collections.abc import Callable
from typing import Any

from separatrix._batches import Batches
from separatrix.naive_bayes.columns import Layout
from separatrix.naive_bayes.labels import Labels, read_labels
from separatrix.naive_bayes.planning import Plan, holds_negative
from separatrix.naive_bayes.statistics import Statistics
from separatrix.naive_bayes.survey import Survey
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table


def counted_in_passes(columns: Any, example: Table, batches: Batches) -> tuple[Layout, Statistics]:
    """The layout and the counts of batches of (X, y, weights) that have the columns of ``example``.

    One pass chooses the families, unless ``columns`` leaves nothing to choose, and another counts.
    """
    has_negative = example.sparse is not None and batches.total(lambda X, *_: holds_negative(as_table(X)), operator.or_)
    plan = Plan.of(example, columns, has_negative=has_negative)

    def total(measure: Callable[[Table, Labels], Any], merge: Callable[[Any, Any], Any]) -> Any:
        def measure_batch(X: Any, y: Any, weights: Any) -> Any:
            table = plan.schema.match(X)
            labels = read_labels(y, weights, len(table))
            return measure(table, labels) if labels.class_count.any() else None

        return require_weight(batches.total(measure_batch, merge))

    layout = plan.layout(total(plan.survey, Survey.merge) if plan.open_positions else None)
    return layout, layout.with_words(total(layout.count, Statistics.merge))


def require_weight(total: Any) -> Any:
    """A batch of no weight is passed over, or its classes would be kept."""
    if total is None:
        raise ValueError("There are no rows, or every sample weight is zero, so there is nothing to learn from.")
    return total
