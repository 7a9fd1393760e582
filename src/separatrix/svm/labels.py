"""Checks y: a regressor's targets, or class labels, which it turns into class numbers and weights."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import column_or_1d

from separatrix._labels import encoded_labels
from separatrix._types import Array, Floats, Ints
from separatrix.kernels.geometry import is_sparse

MOST_CLASSES = 2000


class Classes(NamedTuple):
    labels: Array  # Sorted, without those of no weight.
    factors: Floats  # Each class's weight.
    codes: Ints  # Each row's class, or -1 for a row of no weight.


def checked_targets(y: Any, count: int) -> Floats:
    if y is None:
        raise ValueError("This regressor requires y to be passed, but the target y is None.")
    kind = getattr(y, "dtype", None)
    is_plain = isinstance(kind, np.dtype) and kind.kind != "c" and y.ndim == 1 and not is_sparse(y)
    if not (is_plain or (type(y) is list and set(map(type, y)) <= {int, float})):
        y = column_or_1d(y, warn=True)
    if len(y) != count:
        raise ValueError(f"X has {count} rows and y has {len(y)} targets: inconsistent numbers of samples.")
    try:
        targets = np.asarray(y, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers ({error}); to predict labels, use a classifier such as SVC.") from None
    if np.count_nonzero(finite := np.isfinite(targets)) < count:
        row = int(finite.argmin())
        what = "NaN" if np.isnan(targets[row]) else "infinity"
        raise ValueError(f"Input y contains {what} in row {row} (counting from 0); fill in or drop that row.")
    return targets


def r_squared(y: Any, predicted: Floats, sample_weight: Any = None) -> float:
    """R², in units in which the squares neither overflow nor vanish. A power of two changes no digit."""
    targets = checked_targets(column_or_1d(y), len(predicted))
    exponent = np.frexp(np.abs(targets).max(initial=0))[1]
    return float(r2_score(np.ldexp(targets, -exponent), np.ldexp(predicted, -exponent), sample_weight=sample_weight))


def require_few_classes(count: int) -> None:
    if count > MOST_CLASSES:
        raise ValueError(
            f"y has {count:,} classes, and the limit is {MOST_CLASSES:,}, as each pair needs its own model. "
            "Check that y holds labels rather than measurements or identifiers."
        )


def classes_of(y: Any, weights: Floats, class_weight: Any, *, by_pairs: bool = True) -> Classes:
    labels, codes = encoded_labels(y, weights.size)
    totals = np.bincount(codes, weights)
    if class_weight is None:
        factors = np.ones(labels.size)
    elif isinstance(class_weight, str):
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1.0)
    else:
        factors = compute_class_weight(dict(class_weight), classes=labels, y=labels)
    present = totals * factors > 0
    count = np.count_nonzero(present)
    if count < 2:
        found = f"{labels[present].tolist()}" + (" with any weight" if labels.size > 1 else "")
        raise ValueError(
            f"The number of classes has to be greater than one; got {count} class: {found}. "
            "Give rows of at least two classes."
        )
    if by_pairs:
        require_few_classes(int(count))
    if count == labels.size and np.count_nonzero(weights) == weights.size:
        return Classes(labels, factors, codes)
    codes = np.where(present[codes] & (weights > 0), present.cumsum()[codes] - 1, -1)
    return Classes(labels[present], factors[present], codes)
