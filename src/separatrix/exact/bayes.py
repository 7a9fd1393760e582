"""Naive Bayes by counting, in fractions."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.exact import tallies
from separatrix.exact.bayes_result import BayesSolution
from separatrix.exact.inputs import (
    Grid,
    as_fraction,
    is_missing,
    plain,
    read_grid,
    read_labels,
    read_queries,
    require_small,
    sorted_classes,
)
from separatrix.exact.tallies import Alpha, Bell, Labelled, Tally

MAX_ROWS = 10_000
MAX_COLUMNS = 100
MAX_CELLS = 100_000
MAX_CLASSES = 20
MAX_OCCURRENCES = 500
FAMILIES = ("categorical", "bernoulli", "gaussian", "counts", "ignore")


def naive_bayes(
    X: Any,
    y: Any,
    query: Any,
    *,
    alpha: Any = 1,
    prior_alpha: Any = 0,
    columns: Mapping[Any, str] | str | None = None,
    variance: str = "per_class",
    ddof: int = 0,
) -> BayesSolution:
    """P(class | query) ∝ P(class)·Π P(value | class), with P(value | class) = (count + alpha)/(total + Σ alpha).

    ``query`` is one row, or a mapping from column to value. ``alpha`` is a pseudo-count for every value, or a mapping
    from value to pseudo-count. Columns are categorical unless ``columns`` gives another family, for all or by column:
    "bernoulli", "gaussian", "counts" or "ignore". Print the result to see the worked solution.

    >>> solution = naive_bayes([["sun"], ["sun"], ["rain"]], ["walk", "walk", "stay"], ["sun"])
    >>> solution.joint  # 1/3 · 1/3 and 2/3 · 3/4
    {'stay': Fraction(1, 9), 'walk': Fraction(1, 2)}
    >>> solution.prediction, solution.posterior["walk"]
    ('walk', Fraction(9, 11))
    """
    grid = read_grid(X, max_rows=MAX_ROWS, max_columns=MAX_COLUMNS)
    require_small(len(grid.rows) * len(grid.names), MAX_CELLS, "cells")
    labels = read_labels(y, len(grid.rows))
    classes = sorted_classes(labels)
    require_small(len(classes), MAX_CLASSES, "classes")
    if len(classes) < 2:
        raise ValueError(f"Every row has the label {quoted(classes[0])}; add a row of another class.")
    if variance not in ("per_class", "pooled"):
        raise ValueError(f'variance is {quoted(variance)}; use "per_class" or "pooled".')
    if ddof not in (0, 1):
        raise ValueError(f"ddof is {quoted(ddof)}; use 0 to divide by n, or 1 to divide by n - 1.")
    families = _families(grid, columns)
    labelled = Labelled(classes, [classes.index(label) for label in labels])
    parts = _learn(grid, families, labelled, int(ddof), variance == "pooled")
    pseudo_counts = _alpha(alpha, [part for part in parts if isinstance(part, Tally)])
    name = getattr(y, "name", None)
    return BayesSolution(
        classes,
        sizes=tuple(labels.count(label) for label in classes),
        parts=tuple(part.smoothed(pseudo_counts) if isinstance(part, Tally) else part for part in parts),
        query=_query(query, grid, families),
        alpha=pseudo_counts,
        prior_alpha=_amount("prior_alpha", prior_alpha),
        target=name if name and isinstance(name, str) else "y",
    )


def _families(grid: Grid, columns: Mapping[Any, str] | str | None) -> dict[str, str]:
    if columns is not None and not isinstance(columns, str | Mapping):
        raise ValueError(f'columns is {quoted(columns)}; use a mapping such as {{"height": "gaussian"}}.')
    families = dict.fromkeys(grid.names, columns if isinstance(columns, str) else "categorical")
    if isinstance(columns, Mapping):
        families |= {grid.names[grid.position(key)]: family for key, family in columns.items()}
    for name, family in families.items():
        if family not in FAMILIES:
            raise ValueError(
                f"Column {quoted(name)} cannot be {quoted(family)} in a worked solution; "
                f"use one of {listed(FAMILIES)}, or fit NaiveBayes."
            )
    return {name: family for name, family in families.items() if family != "ignore"}


def _learn(grid: Grid, families: dict[str, str], labelled: Labelled, ddof: int, pooled: bool) -> list[Tally | Bell]:
    cells = dict(zip(grid.names, zip(*grid.rows, strict=True), strict=True))
    parts: list[Tally | Bell | None] = []
    for name, family in families.items():
        if family == "gaussian":
            parts.append(tallies.measure(name, cells[name], labelled, ddof, pooled))
        elif family != "counts":
            count = tallies.count_presences if family == "bernoulli" else tallies.count_values
            parts.append(count(name, cells[name], labelled))
    if counted := {name: cells[name] for name, family in families.items() if family == "counts"}:
        parts.append(tallies.count_occurrences(counted, labelled))
    return [part for part in parts if isinstance(part, Bell) or (part is not None and any(map(any, part.counts)))]


def _alpha(alpha: object, parts: Sequence[Tally]) -> Alpha:
    if not isinstance(alpha, Mapping):
        return _amount("alpha", alpha)
    if alpha and parts and all(part.find(value) is None for value in alpha for part in parts):
        raise ValueError(f"alpha names {listed(alpha)}, which no column holds; name values of the table.")
    return {value: _amount(f"alpha for the value {quoted(value)}", count) for value, count in alpha.items()}


def _amount(name: str, value: object) -> Fraction:
    amount = as_fraction(value)
    if amount is None or amount < 0:
        raise ValueError(f"{name} is {quoted(value)}; use a number from 0 up, such as 1, 0.5 or 1/3.")
    return amount


def _query(query: Any, grid: Grid, families: dict[str, str]) -> dict[str, Any]:
    (given,) = read_queries(query, grid.names, 1)
    values = {name: _asked(name, family, given.get(name)) for name, family in families.items()}
    occurrences = sum(values[name] or 0 for name, family in families.items() if family == "counts")
    require_small(occurrences, MAX_OCCURRENCES, "counted occurrences in a query")
    return values


def _asked(name: str, family: str, value: object) -> Any:
    if is_missing(value):
        return None
    if family == "categorical":
        return value.strip() if isinstance(value, str) else plain(value)
    if family == "bernoulli":
        return tallies.presence(value, name)
    number = as_fraction(value)
    if number is None or (family == "counts" and (number < 0 or number.denominator != 1)):
        wanted = "a whole count from 0 up" if family == "counts" else "a number"
        raise ValueError(f"The query gives {quoted(value)} for column {quoted(name)}, which needs {wanted}.")
    return int(number) if family == "counts" else number
