"""The class and the weight of each training row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from separatrix._types import Array, Floats, Ints
from separatrix._weights import checked_weights
from separatrix._wording import listed, quoted
from separatrix.naive_bayes.cells import frozen


@dataclass(frozen=True, eq=False)
class Labels:
    classes: Array  # Sorted. A class whose rows all have weight 0 is not among them.
    codes: Ints
    weights: Floats
    class_count: Floats


def read_labels(y: Any, sample_weight: Any, rows: int) -> Labels:
    if y is None:
        raise ValueError("Naive Bayes requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} and {len(y)}. Give one label per row.")
    classes, codes = _encoded(y)
    weights = checked_weights(sample_weight, rows, may_all_be_zero=True)
    class_count = np.bincount(codes, weights, minlength=len(classes)).astype(np.float64)
    if not class_count.all() and class_count.any():
        kept = class_count > 0
        classes, class_count = classes[kept], class_count[kept]
        codes = np.maximum(np.cumsum(kept) - 1, 0)[codes]  # Weightless rows may stand under any class.
    return Labels(classes, frozen(codes, np.int64), frozen(weights), class_count)


def _encoded(y: Array) -> tuple[Array, Array]:
    """``np.unique(y, return_inverse=True)``, without its sort where possible: that would outlast the fit."""
    if y.dtype.kind == "O":
        return _encoded_objects(y.tolist())
    if y.dtype.kind == "f" and len(y):
        if not np.isfinite(y).all():
            raise _missing_label(int(np.argmin(np.isfinite(y))), y[~np.isfinite(y)][0])
        if (fractions := y != np.rint(y)).any():
            raise ValueError(
                f"Unknown label type: y is continuous, as in {y[fractions][0]:g}. "
                "Give whole numbers or strings as classes."
            )
    if y.dtype.kind in "biuf" and len(y) and -(2**16) < (low := int(y.min())) <= int(y.max()) < 2**16:
        offsets = y.astype(np.int64, copy=False) - low if low else y.astype(np.int64, copy=False)
        occurs = np.bincount(offsets) > 0
        classes = (np.flatnonzero(occurs) + low).astype(y.dtype)
        return classes, offsets if occurs.all() else (np.cumsum(occurs) - 1)[offsets]
    classes, codes = np.unique(y, return_inverse=True)
    if y.dtype.kind not in "biufU":
        type_of_target(classes, input_name="y", raise_unknown=True)
    return classes, codes


def _encoded_objects(cells: list[Any]) -> tuple[Array, Array]:
    distinct = set(cells)
    if all(isinstance(label, str) for label in distinct):
        classes = sorted(distinct)
        code_of = {label: code for code, label in enumerate(classes)}
        return np.array(classes, dtype=object), np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells))
    for row, label in enumerate(cells):
        if not isinstance(label, str | int | float | np.number | np.bool_) or label != label:
            raise _missing_label(row, label)
    if any(isinstance(label, str) for label in distinct):
        raise ValueError(f"y mixes strings and numbers ({listed(dict.fromkeys(cells))}); use one or the other.")
    return _encoded(np.array(cells))


def _missing_label(row: int, label: Any) -> ValueError:
    return ValueError(f"y[{row}] is {label!r}, but a label cannot be missing, NaN or infinity. Remove such rows.")


def declared_classes(classes: Any) -> Array:
    return _encoded(column_or_1d(classes))[0]


def union(first: Array, second: Array) -> Array:
    if len(first) and len(second) and isinstance(first[0], str) != isinstance(second[0], str):
        labels = f"{quoted(first.tolist()[0])} and {quoted(second.tolist()[0])}"
        raise ValueError(f"The labels mix strings and numbers, as in {labels}; use one or the other throughout.")
    return first if set(second.tolist()) <= set(first.tolist()) else np.union1d(first, second)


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
