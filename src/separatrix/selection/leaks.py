"""Columns that alone nearly give the target. Such a column was often filled in after the outcome was known."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from separatrix._types import Array, Floats, Ints
from separatrix.tables.column import Column
from separatrix.tables.table import Table

NEARLY = 0.95
_MOST_ROWS = 20_000
_MOST_CELLS = 1_000_000
_FEWEST_ROWS = 10  # Of a class that is to count.
_FEW_VALUES = 32  # A column of numbers with more is cut into ranges.
_MOST_CLASSES = 100


@dataclass(frozen=True)
class Leak:
    column: str
    score: float  # Balanced accuracy or, for a number, the R² of its ranks.


def leaks(features: Table, target: Array, *, are_classes: bool, unused: Collection[str] = ()) -> list[Leak]:
    """Each row is predicted from the other rows that have about the same value in the column. The worst comes first."""
    columns = [column for column in features.columns if column.name not in unused]
    most = min(_MOST_ROWS, max(_MOST_CELLS // max(len(columns), 1), 500))
    rows = np.random.default_rng(0).permutation(len(target))[:most]
    _, codes, sizes = np.unique(target[rows], return_inverse=True, return_counts=True)
    if are_classes:
        judged = np.argsort(-sizes)[: min(np.count_nonzero(sizes >= _FEWEST_ROWS), _MOST_CLASSES)]
        if judged.size < 2:
            return []
        kept = np.isin(codes, judged)
        rows, codes = rows[kept], np.unique(codes[kept], return_inverse=True)[1]
        scores = [_balanced_accuracy(column.take(rows), codes) for column in columns]
    elif rows.size >= 3 * _FEWEST_ROWS and sizes.size > 1:
        ranks = (np.cumsum(sizes) - sizes / 2)[codes]
        scores = [_r2(column.take(rows), ranks - ranks.mean()) for column in columns]
    else:
        return []
    found = (Leak(column.name, score) for column, score in zip(columns, scores, strict=True) if score >= NEARLY)
    return sorted(found, key=lambda leak: -leak.score)


def _balanced_accuracy(column: Column, codes: Ints) -> float:
    sizes = np.bincount(codes)
    shares = None
    if column.is_numeric and (present := ~column.missing).any():
        # If the classes lie one after another along the column, each ends where its share of the rows does.
        ranks, counts = np.argsort(np.argsort(column.values[present])), np.bincount(codes[present])
        order = np.argsort(np.bincount(codes[present], ranks) / np.maximum(counts, 1))
        shares = np.cumsum(counts[order])[:-1] / counts.sum()
    group = _groups(column, shares, max(_FEW_VALUES, 2 * sizes.size))
    counts = np.bincount(group * sizes.size + codes, minlength=(group.max() + 1) * sizes.size).reshape(-1, sizes.size)
    others = (counts[group] - np.eye(sizes.size)[codes]) / sizes
    right = (others.argmax(axis=1) == codes) & others.any(axis=1)
    return float(np.mean(np.bincount(codes, right) / sizes))


def _r2(column: Column, centred: Floats) -> float:
    ranges = min(_FEW_VALUES, centred.size // 4)
    group = _groups(column, np.arange(1, ranges) / ranges, ranges)
    others = (np.bincount(group, centred)[group] - centred) / np.maximum(np.bincount(group)[group] - 1, 1)
    return float(1 - np.mean((centred - others) ** 2) / np.mean(centred**2))


def _groups(column: Column, shares: Floats | None, few: int) -> Ints:
    """A number for each row's value or, if there are many, for its range between these shares of the rows.

    Missing cells form a group, and so does the commonest value if it is as common as a 0 for "none" would be.
    """
    distinct, group, sizes = np.unique(column.values, return_inverse=True, return_counts=True)
    if not column.is_numeric or distinct.size <= few:
        return np.asarray(group)
    assert shares is not None
    ranges = np.searchsorted(np.quantile(column.values[~column.missing], shares), column.values)
    is_usual = (group == sizes.argmax()) & (sizes.max() >= _FEWEST_ROWS)
    return np.select([column.missing, is_usual], [0, 1], ranges + 2)
