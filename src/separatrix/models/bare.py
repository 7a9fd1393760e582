"""An estimator that was fitted on its own, given a TableModel's way of finding its columns in a file."""

from dataclasses import replace
from typing import Any

from separatrix.models.costs import CostSensitive, inside_out, without_costs
from separatrix.models.table_model import TableModel, adopt
from separatrix.tables.column import Kind
from separatrix.tables.names import default_names
from separatrix.tables.options import MAX_COLUMNS
from separatrix.tables.schema import Schema
from separatrix.tables.table import Origin
from separatrix.text.classifier import TextClassifier


def as_table_model(estimator: Any) -> TableModel:
    """Nothing is encoded: the estimator gets its columns by name if it was fitted on names, else by position."""
    if isinstance(estimator, CostSensitive) and isinstance(estimator.estimator_, TableModel):
        return inside_out(estimator)
    learner = without_costs(estimator)
    schema = learner.record.layout.schema if hasattr(learner, "columns_") else None
    if isinstance(learner, TextClassifier):
        schema = learner.record.schema
    if schema is None or schema.sparse_width is not None:
        given = tuple(getattr(estimator, "feature_names_in_", ()))
        # Only LIBSVM data can be wider than the limit, and they have no names.
        names = given or default_names(min(estimator.n_features_in_, MAX_COLUMNS + 1))
        kinds: tuple[Kind, ...] = ("number",)
        schema = Schema(names, kinds * len(names), names, named=bool(given))
    return adopt(TableModel(estimator), estimator, schema, None)


def is_bare(model: TableModel) -> bool:
    """A TableModel that did its own fitting holds a clone."""
    return model.estimator is model.estimator_


def suited_to(model: TableModel, origin: Origin) -> TableModel:
    """A model from ``as_table_model`` that also knows this file's format and where its labels are."""
    estimator, schema, target = model.estimator_, model.schema_, origin.target
    features = tuple(name for name in origin.readings if name != target)
    if schema.named:
        schema = replace(schema, target=target)
    elif origin.base is not None:
        width = estimator.n_features_in_
        schema = Schema((), (), origin.layout, target=target, sparse_width=width, sparse_base=origin.base)
    elif len(features) == len(schema.names):
        schema = replace(schema, names=features, layout=origin.layout, target=target)
    else:
        raise ValueError(
            f"{origin.name} has {len(features):,} columns of features, but the model was fitted on an array of "
            f"{estimator.n_features_in_:,}. Give the same columns in the same order. "
            "Leave others out with --ignore, or name the labels with evaluate's --target."
        )
    return adopt(TableModel(estimator), estimator, schema, None)
