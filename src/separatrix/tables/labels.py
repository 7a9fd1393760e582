"""A target column as the labels of a classifier, or the numbers of a regressor."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from separatrix._types import Array, Floats
from separatrix._warnings import warn
from separatrix._wording import counted, listed, quoted
from separatrix.tables.column import Column, are_whole, objects
from separatrix.tables.convert import as_kind
from separatrix.tables.encoder import mean_and_deviation
from separatrix.tables.names import Key
from separatrix.tables.spelling import DECIMALS, numbers
from separatrix.tables.survey import STRAY_SHARE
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
            "Fill it in, or pass --skip-bad-rows; if the cell is a real label, pass --keep with its spelling."
        )
    return (column.as_category() if column.kind == "date" else column).to_numpy()


def target_numbers(column: Column, origin: Origin) -> Floats:
    """The cells of a regression's target column."""
    if column.kind == "date":
        raise ValueError(f"{origin.where(column=column.name)} holds dates; regression needs numbers, such as days.")
    try:
        numeric = as_kind(column, "number", origin)
    except ValueError as error:
        raise ValueError(f"{error}\nRegression needs numbers; to predict labels, use --task classification.") from None
    return target_values(numeric, origin).astype(np.float64)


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
        if column.kind == "category" and column.name not in table.origin.stated:
            size_of = dict(zip(column.levels[values], sizes.tolist(), strict=True))
            require_no_measurements(size_of, column, table.origin, lambda label: int(np.argmax(labels == label)))
        check_class_sizes(dict(zip(values.tolist(), sizes.tolist(), strict=True)), column, table.origin)
    return labels


def check_class_sizes(size_of: Mapping[Any, int], column: Column, origin: Origin) -> None:
    """Refuse a target that has too many values, too thinly spread, to be classes."""
    sizes = np.array(list(size_of.values()))
    place, single = origin.where(column=column.name), int(np.count_nonzero(sizes == 1))
    spread = f"of its {len(sizes):,} values, {single:,} occur only once"
    if column.is_numeric and _are_thinly_spread(np.array(list(size_of)) if column.kind == "number" else None, sizes):
        raise _continuous(place, spread, column)
    if len(sizes) > MANY_CLASSES and single > sizes.sum() / 2:
        raise ValueError(f"{place} names rows rather than classes: {spread}. Choose another --target.")


def _are_thinly_spread(values: Array | None, sizes: Array) -> bool:
    single = np.count_nonzero(sizes == 1)
    is_scattered = values is not None and single > sizes.sum() / 2 and np.ptp(values.astype(float)) >= 2 * len(sizes)
    return bool(len(sizes) > (FEW_CLASSES if is_scattered else MANY_CLASSES) and single > len(sizes) / 50)


def _spoilt_numbers(size_of: Mapping[Any, int]) -> tuple[str, bool] | None:
    """If these labels are measurements that read as words: a label that makes them so, and whether it is a stray word.

    Otherwise it is a number with a unit, such as $1.50.
    """
    if not all(isinstance(label, str) for label in size_of):
        return None
    labels, sizes = list(size_of), np.array(list(size_of.values()))
    cells = pa.array([label.replace("%", "€") for label in labels], pa.string())  # So that 25% is a whole number.
    readings = (numbers(cells, mark) for mark in DECIMALS)
    values, units = max(readings, key=lambda reading: sizes[np.isfinite(reading[0])].sum())
    is_number, strays = np.isfinite(values), sizes[~np.isfinite(values)].sum()
    if not (strays or units) or strays >= sizes.sum() / 2:
        return None
    is_slip = 0 < strays <= max(1, STRAY_SHARE * sizes.sum())
    has_fractions = not are_whole(values[is_number]) and (is_slip or is_number.sum() > FEW_CLASSES)
    if not (has_fractions or _are_thinly_spread(values[is_number], sizes[is_number])):
        return None
    return labels[int(np.argmin(is_number))], bool(strays)


def require_no_measurements(
    size_of: Mapping[Any, int], column: Column, origin: Origin, row_of: Callable[[str], int | None]
) -> None:
    """One stray word makes categories of a column of measurements, and so does a unit."""
    if (found := _spoilt_numbers(size_of)) is None:
        return
    label, is_stray = found
    if not is_stray:
        raise _continuous(origin.where(column=column.name), f"it holds amounts such as {quoted(label)}", column)
    raise ValueError(
        f"{origin.where(row_of(label), column.name)}: {quoted(label)} is not a number, unlike most of this target. "
        "Correct it, and use --task regression to predict the number. "
        f"If each value is a class, pass --kind {quoted(column.name + '=category')}."
    )


def warn_of_spoilt_numbers(labels: Array) -> None:
    """Labels that are given apart from their table have no kind to state, so they are not refused."""
    if labels.dtype.kind not in "OU":
        return
    size_of = Counter(str(label) for label in labels.tolist())
    if (found := _spoilt_numbers(size_of)) is not None:
        warn(
            f"y looks like measurements, but holds {quoted(found[0])}, so each of its {len(size_of):,} values is taken "
            "for a class. To predict a number, give numbers to a regressor such as SVR."
        )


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
