"""An estimator as an inner model and the preparation of its rows, so that a fold is prepared only once."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from separatrix.models.table_model import TableModel
from separatrix.tables.convert import as_table
from separatrix.tables.encoder import Encoder
from separatrix.tables.schema import Schema

Transform = Callable[[Any], Any]


@dataclass(frozen=True)
class Wrapper:
    inner: Any
    prefix: str = ""  # Of the inner model's parameters.
    prepare: Callable[[Any, Any], tuple[Any, Transform]] | None = None  # From training rows and their labels.
    scales_target: bool = False

    @classmethod
    def of(cls, estimator: Any) -> "Wrapper":
        """A subclass may fit in its own way, so only the exact classes are opened."""
        if type(estimator) is TableModel:
            inner = estimator.estimator
            scales_target = getattr(inner, "_wants_scaled_target", False)
            encode = functools.partial(encoded, text=estimator.text)
            return cls(inner, "estimator__", None if estimator.reads_tables else encode, scales_target)
        if type(estimator) is not Pipeline:
            return cls(estimator)

        def piped(X: Any, y: Any) -> tuple[Any, Transform]:
            steps = clone(estimator[:-1])
            return steps.fit_transform(X, y), steps.transform

        name, last = estimator.steps[-1]
        return cls(last, f"{name}__", piped if len(estimator) > 1 else None)


def encoded(X: Any, y: Any = None, text: Any = None) -> tuple[Any, Transform]:
    """Training rows as a `TableModel` would encode them, and how it would encode others."""
    table = as_table(X)
    schema = Schema.of(table)  # On their own, other rows might seem to have other kinds of column.
    if table.sparse is not None:
        return table.sparse, lambda rows: schema.match(rows).sparse
    encoder = Encoder.fit(table, table.weights, text)
    return encoder.transform(table), lambda rows: encoder.transform(schema.match(rows))
