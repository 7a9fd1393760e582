"""The class and the weight of each training row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._labels import encoded_labels
from separatrix._types import Array, Floats, Ints
from separatrix._weights import checked_weights
from separatrix._wording import listed
from separatrix.naive_bayes.cells import frozen


@dataclass(frozen=True, eq=False)
class Labels:
    classes: Array  # Sorted. A class whose rows all have weight 0 is not among them.
    codes: Ints
    weights: Floats
    class_count: Floats


def read_labels(y: Any, sample_weight: Any, rows: int) -> Labels:
    classes, codes = encoded_labels(y, rows)
    weights = checked_weights(sample_weight, rows, may_all_be_zero=True)
    class_count = np.bincount(codes, weights, minlength=len(classes)).astype(np.float64)
    if not class_count.all() and class_count.any():
        kept = class_count > 0
        classes, class_count = classes[kept], class_count[kept]
        codes = np.maximum(np.cumsum(kept) - 1, 0)[codes]  # Weightless rows may stand under any class.
    return Labels(classes, frozen(codes, np.int64), frozen(weights), class_count)


def require_declared(labels: Array, declared: Array) -> None:
    known = set(declared.tolist())
    if strays := [label for label in labels.tolist() if label not in known]:
        raise ValueError(
            f"The target labels {listed(strays)} in y do not exist in the initial classes {listed(declared.tolist())}. "
            "List every class in the first call to partial_fit."
        )


def positions_in(known: Array, classes: Array) -> Ints:
    """Where each of ``classes`` is among those ``known``, or -1."""
    position_of = {label: position for position, label in enumerate(known.tolist())}
    return np.array([position_of.get(label, -1) for label in classes.tolist()], dtype=np.int64)
