"""The rows, labels and folds that a search or a comparison works on."""

import contextlib
import numbers
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.multiclass import type_of_target

from separatrix._labels import label_array
from separatrix._rows import row_count
from separatrix._sparse import require_well_formed
from separatrix._types import Floats, Ints
from separatrix._wording import counted, listed, quoted
from separatrix.models.splits import fold_rows
from separatrix.models.table_model import TableModel, target_key, training_labels, training_schema
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table

Split = tuple[Ints, Ints]

_MOST_STRATIFIED_GROUPS = 2000  # Dealing more is slow, and so many even out by themselves.


@dataclass(frozen=True)
class Shuffled:
    """As ``cv``: this many folds, dealt at random. Files are often sorted."""

    folds: int
    seed: int = 0


@dataclass(frozen=True, eq=False)
class ByColumn:
    """As ``cv``: folds that keep together the rows that share a value.

    If ``is_ordered``, each fold is predicted from all earlier values, and the earliest rows are only trained on.
    """

    keys: Ints  # The rank of each row's value.
    folds: int
    seed: int = 0
    is_ordered: bool = False

    @classmethod
    def of(cls, table: Table, name: str, folds: int, seed: int, *, is_ordered: bool) -> "ByColumn":
        column, flag = table.column(name), "--order-by" if is_ordered else "--group"
        if column.missing.any():
            place = table.where(int(column.missing.argmax()), name)
            raise ValueError(
                f"{place} is missing, but {flag} needs a value in every row; fill it in, or remove the row."
            )
        # Periods such as 2024-03 or 2024Q1 are in order as text.
        shapes = {re.sub(r"\d", "0", str(level)) for level in column.levels}
        if is_ordered and not column.is_numeric and not (len(shapes) == 1 and shapes.pop().startswith("0000")):
            raise ValueError(
                f"{table.where(column=name)} holds {listed(column.levels, 3)}, but --order-by needs numbers or dates."
            )
        keys = np.unique(column.values, return_inverse=True)[1]
        if (values := int(keys.max()) + 1) < folds + is_ordered:
            fewer = f"Use --cv {values - is_ordered}, or" if values - is_ordered > 1 else "Instead"
            raise ValueError(
                f"{table.where(column=name)} has only {counted(values, 'value' if is_ordered else 'group')}, too few "
                f"for {folds} folds. {fewer} give {flag} another column."
            )
        return cls(keys, folds, seed, is_ordered)

    def within(self, rows: Ints) -> "ByColumn":
        """The same kind of folds among some of the rows, and as many as they allow."""
        keys = np.unique(self.keys[rows], return_inverse=True)[1]
        return replace(self, keys=keys, folds=min(self.folds, int(keys.max()) + 1 - self.is_ordered))

    def splits(self, classes: Any = None) -> list[Split]:
        """Given each row's class, groups are dealt so that the folds have about the same shares of them."""
        if self.folds < 2 - self.is_ordered:
            return []
        if self.is_ordered:
            return self._in_order()
        groups = np.random.default_rng(self.seed).permutation(self.keys.max() + 1)[self.keys]
        if classes is not None and self.keys.max() < _MOST_STRATIFIED_GROUPS:
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):  # A class may be rare.
                splits = list(StratifiedGroupKFold(self.folds).split(groups, classes, groups))
                if all(test.size for _, test in splits):
                    return splits
        return list(GroupKFold(self.folds).split(groups, groups=groups))

    def _in_order(self) -> list[Split]:
        """``TimeSeriesSplit``'s folds, except that no value is both trained on and held out."""
        for values in (np.sort(self.keys), np.unique(self.keys)):  # Even in rows if that can be, or else in values.
            starts = values[values.size - values.size // (self.folds + 1) * np.arange(self.folds, 0, -1)]
            if (np.diff(starts, prepend=0) > 0).all():
                break
        fold = np.searchsorted(starts, self.keys, side="right")
        return [(np.flatnonzero(fold < k), np.flatnonzero(fold == k)) for k in range(1, self.folds + 1)]


@dataclass(frozen=True, eq=False)
class Folds:
    X: Any  # Without the target.
    y: Any
    splits: list[Split]
    place: str = "y"  # Where the labels are, for messages.

    @classmethod
    def of(cls, estimator: Any, X: Any, y: Any, cv: Any) -> "Folds":
        X, y, place = _features_and_labels(estimator, X, y)
        rows = row_count(X)
        everyone = np.arange(rows)
        splitter = _splitter(cv, y, rows, is_classifier(estimator), place)
        try:
            splits = [(everyone[train], everyone[test]) for train, test in splitter.split(X, y)]
        except IndexError as error:
            raise ValueError(f"cv must pick rows by their positions, from 0 to {rows - 1}, but {error}.") from error
        if not splits or not all(train.size and test.size for train, test in splits):
            raise ValueError("cv gave no folds, or a fold with no rows; give pairs of training and held-out rows.")
        return cls(X, y, splits, place)

    @property
    def are_complements(self) -> bool:
        """Whether each fold trains on all the rows but its own."""
        return all((np.bincount(np.concatenate(split), minlength=len(self.y)) == 1).all() for split in self.splits)

    @property
    def weights(self) -> Floats | None:
        """Those that a table was read with."""
        return self.X.weights if isinstance(self.X, Table) else None

    def rows(self, estimator: Any, rows: Ints, train: Ints) -> Any:
        return fold_rows(estimator, self.X, rows, train)

    def take(self, rows: Ints) -> Any:
        return self.X[rows] if isinstance(self.X, Table) else _safe_indexing(self.X, rows)

    def labels(self, rows: Ints) -> Any:
        return None if self.y is None else self.y[rows]


def _features_and_labels(estimator: Any, X: Any, y: Any) -> tuple[Any, Any, str]:
    """Also where the labels are, for messages. A `TableModel` may have its target named, as in its ``fit``."""
    require_well_formed(X)
    place = "y"
    if isinstance(estimator, TableModel):
        table = as_table(X)
        if (target := target_key(estimator, table, y)) is not None:
            place, y = table.where(column=table.column(target).name), training_labels(estimator, table, target)
            X = training_schema(table, target).match(table)
        elif not hasattr(X, "shape") and not isinstance(X, list):
            X = table  # Rows cannot be picked from a dict of columns.
    elif isinstance(y, str | int):
        raise ValueError(f"y={y!r} names a column, which only a TableModel takes; wrap the estimator in one.")
    elif isinstance(X, dict):
        X = as_table(X)
    (X,), rows = (X,) if isinstance(X, Table) else indexable(X), row_count(X)
    if y is None and get_tags(estimator).target_tags.required:
        raise ValueError(f"{type(estimator).__name__} needs labels, but y is None; give one for each row.")
    if y is not None:
        y = np.asarray(y) if get_tags(estimator).target_tags.multi_output else label_array(y, warn=True)
        if len(y) != rows:
            raise ValueError(f"y has {len(y)} labels for {rows} rows; give one label per row.")
    return X, y, place


def _splitter(cv: Any, y: Any, rows: int, classifies: bool, place: str) -> Any:
    if isinstance(cv, ByColumn):
        return check_cv(cv.splits(y if classifies else None))
    count = cv.folds if isinstance(cv, Shuffled) else 5 if cv is None else cv
    if not isinstance(count, numbers.Number):
        return check_cv(cv, y, classifier=classifies)
    if not isinstance(count, numbers.Integral) or int(count) < 2:
        raise ValueError(f"cv={count!r} is not valid; use 2 or more folds, or a splitter such as KFold.")
    count, stratifies = int(count), classifies and np.ndim(y) == 1
    if stratifies:
        _require_enough_of_each_class(y, count, place)
    elif rows < 2 * count and (rows < count or isinstance(cv, Shuffled)):
        raise ValueError(f"{place} has {rows} rows, too few for {count} folds; add rows, or use fewer (--folds, cv).")
    shuffling = {"shuffle": True, "random_state": cv.seed} if isinstance(cv, Shuffled) else {}
    return (StratifiedKFold if stratifies else KFold)(count, **shuffling)


def _require_enough_of_each_class(y: Any, folds: int, place: str) -> None:
    try:
        is_classes = type_of_target(y) in ("binary", "multiclass")
    except TypeError:  # Labels that cannot be sorted.
        is_classes = False
    if not is_classes:
        raise ValueError(f"{place} is continuous, mixed or has gaps, but a classifier needs one class for each row.")
    labels, first, sizes = np.unique(y, return_index=True, return_counts=True)
    if labels.size < 2:
        raise ValueError(
            f"{place} has only one class, {listed(labels.tolist())}, so there is nothing to tell apart. "
            "Add rows of another class, or choose another target."
        )
    rarest = int(sizes.argmin())
    if (size := int(sizes[rarest])) < folds:
        rows = (
            f"1 row (row {first[rarest] + 1})" if size == 1 else f"{size} rows (the first is row {first[rarest] + 1})"
        )
        others = np.delete(labels, rarest)[np.delete(sizes, rarest) < folds].tolist()
        raise ValueError(
            f"{place}: class {quoted(labels.tolist()[rarest])} has only {rows}, too few for {folds} folds"
            f"{f' (also too rare: {listed(others)})' if others else ''}.\n"
            + (f"Use --folds {size} (cv={size} in Python), add" if size > 1 else "Add")
            + " rows of that class, merge it with another, or remove it."
        )
