"""A target column as the labels of a classifier, or the numbers of a regressor."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from separatrix._types import Array, Floats
from separatrix._wording import counted, listed, quoted
from separatrix.tables.column import Column, are_whole, objects
from separatrix.tables.convert import as_kind
from separatrix.tables.encoder import mean_and_deviation
from separatrix.tables.names import Key
from separatrix.tables.table import Origin, Table
from separatrix.tables.words import respellings

# With more distinct values than this, a target whose values often occur only once is not a set of classes.
MANY_CLASSES = 30
FEW_CLASSES = 10  # The same, for scattered numbers that mostly occur once, such as the prices in a short table.


def target_values(column: Column, origin: Origin) -> Array:
    """The cells of a target column, none of which may be missing."""
    gaps = np.flatnonzero(column.missing)
    if len(gaps):
        others = f", as in {counted(len(gaps) - 1, 'later row')}" if len(gaps) > 1 else ""
        raise ValueError(
            f"{origin.where(int(gaps[0]), column.name)}: the target is missing{others}. "
            "Fill it in or remove such rows; if the cell is a real label, pass --keep with its spelling."
        )
    return (column.as_category() if column.kind == "date" else column).to_numpy()


def target_numbers(column: Column, origin: Origin) -> Floats:
    """The cells of a regression's target column."""
    if column.kind == "date":
        raise ValueError(f"{origin.where(column=column.name)} holds dates; regression needs numbers, such as days.")
    try:
        numbers = as_kind(column, "number", origin)
    except ValueError as error:
        raise ValueError(f"{error}\nRegression needs numbers; to predict labels, use --task classification.") from None
    return target_values(numbers, origin).astype(np.float64)


class TargetScale(NamedTuple):
    """The units in which a regression's target has mean 0 and deviation 1."""

    centre: float
    spread: float

    @classmethod
    def of(cls, targets: Floats, weights: Floats | None = None) -> Self:
        used = targets if weights is None else targets[weights > 0]
        if used.min() == used.max():
            return cls(float(used[0]), 1.0)
        return cls(*mean_and_deviation(used, None if weights is None else weights[weights > 0]))

    def scaled(self, targets: Floats) -> Floats:
        return (targets - self.centre) / self.spread

    def unscaled(self, values: Floats) -> Floats:
        return self.centre + self.spread * values


def class_labels(table: Table, target: Key, *, whole_file: bool = True) -> Array:
    """The labels in a column. A batch of a file may show only a few rows of each class, so it is asked less."""
    column = table.column(target)
    labels = target_values(column, table.origin)
    if column.kind == "number" and not are_whole(labels):
        row = int(np.argmax(labels != np.rint(labels)))
        raise _continuous(table.where(row, column.name), f"{labels[row]:g} is not a whole number", column)
    if labels.dtype.kind == "f":  # Declared as categories; scikit-learn takes fractions as labels only if spelt out.
        return objects(map(str, column.levels))[column.values]
    if whole_file:
        values, sizes = np.unique(column.values, return_counts=True)
        check_class_sizes(dict(zip(values.tolist(), sizes.tolist(), strict=True)), column, table.origin)
    return labels


def check_class_sizes(size_of: Mapping[Any, int], column: Column, origin: Origin) -> None:
    """Refuse a target that has too many values, too thinly spread, to be classes."""
    sizes = np.array(list(size_of.values()))
    place, single = origin.where(column=column.name), int(np.count_nonzero(sizes == 1))
    is_thin = single > sizes.sum() / 2
    is_scattered = column.kind == "number" and is_thin and max(size_of) - min(size_of) >= 2 * len(sizes)
    if len(sizes) <= (FEW_CLASSES if is_scattered else MANY_CLASSES):
        return
    spread = f"of its {len(sizes):,} values, {single:,} occur only once"
    if column.is_numeric and single > len(sizes) / 50:
        raise _continuous(place, spread, column)
    if is_thin:
        raise ValueError(f"{place} names rows rather than classes: {spread}. Choose another --target.")


def _continuous(place: str, reason: str, column: Column) -> ValueError:
    return ValueError(
        f"{place}: the target looks continuous ({reason}), but a classifier needs classes. "
        "To predict the number, use fit or tune with --task regression. "
        f"If each value is a class, pass --kind {quoted(column.name + '=category')}."
    )


def known_labels(truth: Array, classes: Array) -> Array:
    """``truth`` in the spelling of ``classes``, despite letter case, a final dot, or 1 for "1". Others stay as given.

    >>> known_labels(np.array([">50K.", "other"]), np.array(["<=50K", ">50K"])).tolist()
    ['>50K', 'other']
    """
    known, cells = np.asarray(classes).tolist(), np.asarray(truth).tolist()
    spelling = respellings(set(cells), known)
    labels = objects(spelling.get(cell, cell) for cell in cells)
    if spelling.keys() >= set(cells):
        return labels.astype(np.asarray(classes).dtype)
    if isinstance(known[0], str):
        return objects(map(str, labels))
    return labels if any(isinstance(label, str) for label in labels) else np.array(labels.tolist())


def require_shared_labels(labels: Array, classes: Array, place: str) -> None:
    """Refuse labels that could only score 0%."""
    seen = dict.fromkeys(labels.tolist())
    if seen and seen.keys().isdisjoint(classes.tolist()):
        raise ValueError(
            f"{place} has the labels {listed(seen, 4)}, but the model knows only {listed(classes.tolist(), 6)}. "
            "Spell them as in the training data."
        )
