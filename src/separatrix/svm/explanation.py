"""Why a row got its label: the terms of its decision value, as data that add up to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._notebook import Tabulated
from separatrix._types import Array, Floats, Matrix
from separatrix.kernels.forms import explicit_features
from separatrix.kernels.geometry import dense, is_sparse
from separatrix.svm.fitted import FittedSVM

_MOST_DENSE_SHARES = 1 << 20


@dataclass(frozen=True)
class Pull:
    """One training row's term in the decision value."""

    row: int  # From 0.
    label: Any  # None without classes.
    weight: float  # Its multiplier, signed toward the prediction.
    similarity: float  # The kernel value between it and the explained row.
    value: float


@dataclass(frozen=True)
class Explanation(Tabulated):
    """The contest between the predicted class and its closest rival, signed toward the prediction.

    ``decision`` is ``intercept + rest`` plus the values of all the pulls. With explicit features it is also
    ``intercept + shares.sum()``. Regression and novelty detection have no rival, and ``decision`` is f itself.
    """

    prediction: Any
    rival: Any
    decision: float
    intercept: float
    toward: tuple[Pull, ...]  # The hardest first.
    against: tuple[Pull, ...]
    rest: float
    shares: Matrix | None  # w_j x_j for each feature, in a 1-D array that is sparse for a very wide sparse row.


def check_top(top: Any) -> None:
    if not isinstance(top, int | np.integer) or top < 0:
        raise ValueError(f"top={top!r} is not valid; ask for 0 or more training rows.")


def _hardest_pulls(
    rows: Array, labels: Array, weights: Floats, similarities: Floats, top: int
) -> tuple[tuple[Pull, ...], tuple[Pull, ...]]:
    """Up to ``top`` pulls each way."""
    values = weights * similarities

    def hardest(direction: float) -> tuple[Pull, ...]:
        order = [k for k in np.argsort(-direction * values, kind="stable")[:top] if direction * values[k] > 0]
        fields = (column[order].tolist() for column in (rows, labels, weights, similarities, values))
        return tuple(Pull(*pull) for pull in zip(*fields, strict=True))

    return hardest(1.0), hardest(-1.0)


def _shares(w: Matrix, features: Matrix) -> Matrix:
    """The products of two rows' cells."""
    if not is_sparse(features) or features.shape[1] <= _MOST_DENSE_SHARES:
        return dense(w)[0] * dense(features)[0]
    # Sorted indices keep SciPy from a method that needs memory for every column.
    products = features.multiply(w.sorted_indices() if is_sparse(w) else w).tocsr()
    return sparse.csr_array((products.data, products.indices, products.indptr), shape=features.shape[1:])


def terms(
    record: FittedSVM, x: Any, values: Floats, weights: Matrix, function: int, sign: float, labels: Array, top: int
) -> tuple[float, float, tuple[Pull, ...], tuple[Pull, ...], float, Matrix | None]:
    """An explanation's fields from ``decision`` on, for ``sign`` times one of the model's functions at the row x.

    ``values`` holds all the functions at x, and ``weights`` is the record's in CSC form.
    """
    span, expansion = slice(*weights.indptr[function : function + 2]), record.expansion
    vectors = weights.indices[span]
    similarities = expansion.similarities(x)[0, vectors]
    toward, against = _hardest_pulls(
        record.support[vectors], labels[vectors], sign * weights.data[span], similarities, top
    )
    decision, intercept = float(sign * values[0, function]), float(sign * record.intercept[function])
    shares = None
    if (transform := explicit_features(record.kernel)) is not None:
        shares = _shares(expansion.directions[[function]], transform(x)) * float(sign)
    rest = decision - intercept - sum(pull.value for pull in toward + against)
    return decision, intercept, toward, against, rest, shares
