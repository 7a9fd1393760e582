"""Class labels as every classifier reads them: each keeps its own kind and value, whatever holds it."""

from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from separatrix._types import Array
from separatrix._wording import listed, quoted


def label_array(y: Any, *, warn: bool = False) -> Array:
    """y as a 1-D array. ``warn`` is about a y of shape (rows, 1).

    >>> label_array(np.array([1, 2], dtype=object)), label_array([-1, 2**63])
    (array([1, 2]), array([-1, 9223372036854775808], dtype=object))
    """
    if type(y) is not np.ndarray or y.ndim != 1:
        # Given pandas' nullable integers and booleans as they are, scikit-learn would make floats of them.
        y = y if hasattr(type(y), "tocsr") else _as_array(y)
        y = y if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biufU" else column_or_1d(y, warn=warn)
    return _as_numbers(y) if y.dtype == object and len(y) and not isinstance(y[0], str) else np.asarray(y)


def _as_array(y: Any) -> Array:
    if np.ma.is_masked(y):
        return np.array(y.tolist(), dtype=object)  # With None for a masked label.
    array = np.asarray(y)
    if isinstance(y, list | tuple):
        # NumPy spells a NaN among strings as "nan", and rounds whole numbers that fit no one integer type.
        is_altered = "nan" in array if array.dtype.kind == "U" else array.dtype.kind == "f" and (array >= 2**53).any()
        return np.array(y, dtype=object) if is_altered else array
    return array


def _as_numbers(objects: Array) -> Array:
    """The objects in a numeric type, if one holds them all exactly."""
    cells = [cell.item() if isinstance(cell, np.number | np.bool_) else cell for cell in objects.tolist()]
    if not all(isinstance(cell, int | float) for cell in cells):
        return objects
    numbers = np.array(cells)
    keeps_kind = numbers.dtype.kind != "f" or any(isinstance(cell, float) for cell in cells)
    return numbers if keeps_kind and numbers.tolist() == cells else np.array(cells, dtype=object)


def encoded_labels(y: Any, rows: int) -> tuple[Array, Array]:
    """The sorted classes in y, and the position of each row's class among them."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    y = label_array(y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {rows} and {len(y)}. Give one label per row.")
    return _encoded(y)


def distinct_labels(labels: Any) -> Array:
    return _encoded(label_array(labels))[0]


def _encoded(y: Array) -> tuple[Array, Array]:
    """``np.unique(y, return_inverse=True)``, without its sort where possible: that would outlast a Naive Bayes fit."""
    if y.dtype.kind in "OT":
        return _encoded_objects(y.tolist())
    if y.dtype.kind in "fmM" and not (finite := np.isfinite(y)).all():
        raise _missing_label(int(finite.argmin()), y[finite.argmin()])
    if y.dtype.kind == "f" and (fractions := y != np.rint(y)).any():
        raise _continuous(y[fractions][0])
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
    try:
        distinct = set(cells)
        are_strings = all(isinstance(label, str) for label in distinct)
    except TypeError:  # A cell holds a list or the like, which is refused below.
        are_strings = False
    if not are_strings:
        for row, label in enumerate(cells):
            _check_object(row, label)
        if any(isinstance(label, str) for label in cells):
            raise ValueError(f"y mixes text and numbers ({listed(dict.fromkeys(cells))}); use one or the other.")
    classes = sorted(distinct)
    code_of = {label: code for code, label in enumerate(classes)}
    return np.array(classes, dtype=object), np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells))


def _check_object(row: int, label: Any) -> None:
    is_float = isinstance(label, float | np.floating)
    if label is None or type(label).__name__ in ("NAType", "NaTType") or (is_float and not np.isfinite(label)):
        raise _missing_label(row, label)
    if is_float and label % 1:
        raise _continuous(label)
    if not (is_float or isinstance(label, str | int | np.integer | np.bool_)):
        raise ValueError(
            f"Unknown label type: row {row} of y (counting from 0) holds a {type(label).__name__}. "
            "Give whole numbers or strings as classes."
        )


def _missing_label(row: int, label: Any) -> ValueError:
    what = "infinity" if str(label).endswith("inf") else "NaN or None"
    return ValueError(f"Input y contains {what} in row {row} (counting from 0); label or drop that row.")


def _continuous(label: float) -> ValueError:
    return ValueError(
        f"Unknown label type: y is continuous, as in {label:g}. Give whole numbers or strings as classes."
    )


def united_classes(first: Array, second: Array) -> Array:
    """The sorted classes that are in either. It is ``first`` itself if ``second`` adds none."""
    if len(first) and len(second) and isinstance(first[0], str) != isinstance(second[0], str):
        labels = f"{quoted(first.tolist()[0])} and {quoted(second.tolist()[0])}"
        raise ValueError(f"The labels mix text and numbers, as in {labels}; use one or the other throughout.")
    if set(second.tolist()) <= set(first.tolist()):
        return first
    if first.dtype.kind == second.dtype.kind:
        return np.union1d(first, second)
    return distinct_labels(np.array(first.tolist() + second.tolist(), dtype=object))  # NumPy would go by float64.


def accuracy(y: Any, predicted: Array, sample_weight: Any = None) -> float:
    """The share of the rows, by weight, whose label is the one predicted."""
    classes, codes = encoded_labels(y, len(predicted))
    united_classes(classes, predicted[:1])  # Text against numbers is a mistake, and not a score of 0.
    right = classes[codes] == predicted
    return float(accuracy_score(np.ones_like(right), right, sample_weight=sample_weight))
