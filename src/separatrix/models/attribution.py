"""Which columns moved a kernel SVM's decision, by Shapley values (Štrumbelj and Kononenko, 2014).

Start from a blank row, whose encoding is all zeros: numbers at their training means, and no category or word. Give it
the real row's columns one by one, and credit each with the change that it makes. The mean over orders of the columns
adds up exactly to the row's value less the blank one's. For a linear kernel it is w·x.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Floats, Ints, Matrix
from separatrix.svm.explanation import Explanation
from separatrix.svm.pairs import pair_number

MOST_COLUMNS = 2000
_MOST_ORDERS = 100  # Each is also taken backwards, which makes the values exact if columns act only in pairs.
_EVALUATIONS = 2000  # Beyond those of the first order.


def decision_of(estimator: Any, explanation: Explanation) -> Callable[[Matrix], Floats]:
    """The function whose value ``explanation`` takes apart."""
    if explanation.rival is None:
        return getattr(estimator, "decision_function", estimator.predict)  # type: ignore[no-any-return]
    labels = estimator.classes_.tolist()
    winner, rival = labels.index(explanation.prediction), labels.index(explanation.rival)
    if len(labels) == 2:
        return lambda rows: (1 if winner else -1) * estimator.decision_function(rows)
    by_pair = copy.copy(estimator).set_params(decision_function_shape="ovo")
    pair = pair_number(winner, np.array([rival]), len(labels))[0]
    return lambda rows: (1 if winner < rival else -1) * by_pair.decision_function(rows)[:, pair]


def shapley_values(function: Callable[[Matrix], Floats], row: Matrix, owner: Ints) -> tuple[float, Floats]:
    """The blank row's value, and each column's share. ``owner`` numbers the column of each nonzero feature of ``row``.

    >>> product = lambda rows: rows[:, 0] * rows[:, 1] + rows[:, 2] + 1
    >>> shapley_values(product, np.array([[2.0, 3.0, 5.0]]), np.arange(3))
    (1.0, array([3., 3., 5.]))
    """
    cells, columns = sparse.coo_array(row), int(owner.max(initial=-1)) + 1
    rng = np.random.default_rng(0)
    orders = int(np.clip(_EVALUATIONS // (2 * columns + 2), 1, _MOST_ORDERS))
    turns = np.array([rng.permutation(columns) for _ in range(orders)])  # Each column's place in each order.
    turns = np.vstack([turns, columns - 1 - turns])
    # For each order, a row with none of the columns, with one, with two and so on.
    step, cell = (
        (turns[:, None, owner] < np.arange(columns + 1)[:, None]).reshape(len(turns) * (columns + 1), -1).nonzero()
    )
    rows = sparse.csr_matrix((cells.data[cell], (step, cells.col[cell])), (len(turns) * (columns + 1), row.shape[1]))
    values = function(rows if sparse.issparse(row) else rows.toarray()).reshape(len(turns), columns + 1)
    return float(values[0, 0]), np.take_along_axis(np.diff(values), turns, axis=1).mean(axis=0)
