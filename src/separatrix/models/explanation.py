"""An SVM's explanation in terms of a table's own columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from separatrix._types import Floats
from separatrix.svm.explanation import Explanation

if TYPE_CHECKING:
    from separatrix.models.table_model import TableModel


@dataclass(frozen=True, eq=False)
class TableExplanation(Explanation):
    """For a linear kernel, ``intercept`` + the sum of ``column_shares`` = ``decision``; for others they are None.

    A column's share sums those of the features that encode it. LIBSVM data have no columns, so each feature with a
    share stands for itself, under its index in the training file.
    """

    column_shares: Mapping[str, float] | None = None


def with_columns(explanation: Explanation, model: "TableModel") -> TableExplanation:
    """``explanation``, of a row as ``model`` encoded it, with its shares traced back to columns."""
    parts: dict[str, Any] = vars(explanation)
    shares = explanation.shares
    return TableExplanation(**parts, column_shares=None if shares is None else _by_column(shares, model))


def _by_column(shares: Floats, model: "TableModel") -> dict[str, float]:
    if model.encoder_ is None:
        base = 1 if model.schema_.sparse_base is None else model.schema_.sparse_base
        return {f"feature {index + base}": float(shares[index]) for index in np.flatnonzero(shares)}
    totals = dict.fromkeys(model.schema_.names, 0.0)
    sources = model.encoder_.sources
    for index in np.flatnonzero(shares):
        totals[sources[index]] += float(shares[index])
    return totals
