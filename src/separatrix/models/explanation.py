"""Explanations in terms of a table's own columns."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from separatrix._sparse import nonzero_entries
from separatrix._types import Matrix
from separatrix.kernels import Linear
from separatrix.models.attribution import MOST_COLUMNS, decision_of, shapley_values
from separatrix.models.costs import CostSensitive, without_costs
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.explanation import Explanation as BayesExplanation
from separatrix.svm.explanation import Explanation
from separatrix.tables.labels import TargetScale
from separatrix.tables.names import vector_of
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table
from separatrix.text.classifier import TextClassifier

if TYPE_CHECKING:
    from separatrix.models.table_model import TableModel


@dataclass(frozen=True, eq=False)
class TableExplanation(Explanation):
    """For a linear kernel, ``intercept`` + the sum of ``column_shares`` = ``decision``; for others they are None.

    A column's share sums those of the features that encode it. LIBSVM data have no columns, so each feature with a
    share stands for itself, under its index in the training file.
    """

    column_shares: Mapping[str, float] | None = None
    is_log_odds: bool = False
    # Only from `with_moves`: ``blank`` + the sum of ``moves`` = ``decision``.
    blank: float = 0.0
    moves: Mapping[str, float] | None = None


def explained(model: "TableModel", estimator: Any, rows: Any, top: int) -> tuple[Any, ...]:
    """What ``estimator`` says of ``rows``, which ``model`` prepared for it, traced back to the columns."""
    if isinstance(estimator, CostSensitive):
        reasons = explained(model, estimator.estimator_, rows, top)
        return tuple(replace(cost, reasons=why) for cost, why in zip(estimator.explain(rows), reasons, strict=True))
    if isinstance(estimator, TextClassifier):
        return estimator.explain(rows)
    if isinstance(estimator, BaseNaiveBayes):
        return tuple(_with_feature_names(each, model) for each in estimator.explain(rows))
    sources = model.schema_.names if model.encoder_ is None else model.encoder_.sources
    kernel, is_log_odds = getattr(estimator, "kernel", "linear"), getattr(estimator, "decides_by_log_odds", False)
    linear = kernel == "linear" or isinstance(kernel, Linear)  # A feature map mixes columns.
    explanations = estimator.explain(rows, top=top)
    if model.target_scale_ is not None:
        explanations = [_unscaled(each, model.target_scale_) for each in explanations]
    return tuple(
        TableExplanation(
            **vars(each),
            column_shares=_by_column(each.shares, sources, model.schema_) if linear else None,
            is_log_odds=is_log_odds,
        )
        for each in explanations
    )


def with_moves(model: "TableModel", explanation: Any, row: Any) -> Any:
    """A kernel SVM's explanation of ``row``, with how far each column moved the decision. Others come back as given."""
    estimator = without_costs(model.estimator_)
    if not isinstance(explanation, TableExplanation) or explanation.column_shares is not None:
        return explanation
    encoded = model.prepare(row)
    encoded = encoded.to_matrix() if isinstance(encoded, Table) else encoded
    sources = model.schema_.names if model.encoder_ is None else model.encoder_.sources
    owners = [sources[j] if sources else sparse_name(model.schema_, j) for j in sparse.coo_array(encoded).col.tolist()]
    vector = vector_of(dict(model.schema_.vectors))
    names, owner = np.unique([vector.get(name, name) for name in owners], return_inverse=True)
    if not 0 < names.size <= MOST_COLUMNS or estimator.kernel == "precomputed":
        return explanation
    blank, shares = shapley_values(decision_of(estimator, explanation), encoded, owner)
    centre, spread = model.target_scale_ or (0.0, 1.0)
    moves = {vector.get(name, name): 0.0 for name in model.schema_.needed} | dict(
        zip(names.tolist(), (spread * shares).tolist(), strict=True)
    )
    if abs(rest := explanation.decision - centre - spread * (blank + shares.sum())) > 1e-6 * spread:
        moves["(features new to the model)"] = float(rest)
    return replace(explanation, blank=centre + spread * blank, moves=moves)


def _unscaled(explanation: Explanation, scale: TargetScale) -> Explanation:
    """In the target's own units."""
    centre, spread = scale
    toward, against = (
        tuple(replace(pull, weight=spread * pull.weight, value=spread * pull.value) for pull in pulls)
        for pulls in (explanation.toward, explanation.against)
    )
    value, intercept = centre + spread * explanation.decision, centre + spread * explanation.intercept
    shares = None if explanation.shares is None else spread * explanation.shares
    return Explanation(value, None, value, intercept, toward, against, spread * explanation.rest, shares)


def _with_feature_names(explanation: BayesExplanation, model: "TableModel") -> BayesExplanation:
    """Naive Bayes knows the columns of a matrix only by their position."""
    if model.encoder_ is not None:
        name_of: Callable[[int], str] = model.encoder_.feature_names.__getitem__
    elif model.schema_.sparse_width is not None:
        name_of = functools.partial(sparse_name, model.schema_)
    else:
        return explanation
    evidence = (replace(item, column=name_of(int(item.column))) for item in explanation.evidence)
    return replace(explanation, evidence=tuple(evidence))


def _by_column(shares: Matrix, sources: Sequence[str], schema: Schema) -> dict[str, float]:
    owner = vector_of(dict(schema.vectors))
    totals = {owner.get(name, name): 0.0 for name in schema.names}
    for index, share in nonzero_entries(shares):
        column = owner.get(sources[index], sources[index]) if sources else sparse_name(schema, index)
        totals[column] = totals.get(column, 0.0) + share
    return totals


def sparse_name(schema: Schema, index: int) -> str:
    return f"feature {index + (schema.sparse_base or 0)}"
