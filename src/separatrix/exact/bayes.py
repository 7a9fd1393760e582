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
from separatrix.exact.priors import given_priors
from separatrix.exact.sentences import Sentences, are_sentences, has_phrases, read_sentences
from separatrix.exact.statements import statements_of
from separatrix.exact.tallies import Alpha, Bell, Labelled, Share, Tally

MAX_ROWS = 10_000
MAX_COLUMNS = 100
MAX_CELLS = 100_000
MAX_CLASSES = 20
MAX_OCCURRENCES = 500
FAMILIES = ("categorical", "bernoulli", "gaussian", "counts", "text", "ignore")
CODES = frozenset(range(-1, 4))  # Numbers that usually name categories.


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
    priors: Any = None,
) -> BayesSolution:
    """P(class | query) ∝ P(class)·Π P(value | class), with P(value | class) = (count + alpha)/(total + Σ alpha).

    ``query`` is one row, or a mapping from column to value. ``alpha`` is a pseudo-count for every value, or a mapping
    from value to pseudo-count. Columns are categorical unless ``columns`` gives another family, for all or by column:
    "bernoulli", "gaussian", "counts", "text" or "ignore". If ``query`` is a sentence, X is a list of sentences or a
    table with a column of them. ``priors``, a mapping by label or "equal", replaces the classes' shares of the rows.
    Print the result to see the worked solution.

    >>> solution = naive_bayes([["sun"], ["sun"], ["rain"]], ["walk", "walk", "stay"], ["sun"])
    >>> solution.joint  # 1/3 · 1/3 and 2/3 · 3/4
    {'stay': Fraction(1, 9), 'walk': Fraction(1, 2)}
    >>> solution.prediction, solution.posterior["walk"]
    ('walk', Fraction(9, 11))
    >>> naive_bayes(["free cash, free!", "see you"], ["spam", "ham"], "Free cash").likelihoods["spam"]  # 3/7 and 2/7
    {'free': Fraction(3, 7), 'cash': Fraction(2, 7)}
    """
    grid = read_grid(_as_table(X) if isinstance(query, str) else X, max_rows=MAX_ROWS, max_columns=MAX_COLUMNS)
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
    chosen = _chosen_families(grid, columns)
    if isinstance(query, str):
        column = sentence_column(grid, chosen)
        if column is None:
            raise ValueError(f"The query needs one value for each of {listed(grid.names)}, or a mapping by column.")
        query, chosen = {column: query}, dict.fromkeys(grid.names, "ignore") | {column: chosen.get(column, "text")}
    (asked,) = read_queries(query, grid.names, 1)
    families = {name: chosen.get(name, "categorical") for name in grid.names if chosen.get(name) != "ignore"}
    labelled = Labelled(classes, [classes.index(label) for label in labels])
    texts = _texts(grid, families, asked, labelled)
    families = {name: family for name, family in families.items() if all(name != text.column for text in texts)}
    parts = _learn(grid, families, labelled, int(ddof), variance == "pooled")
    parts += [tally for text in texts for tally in text.tallies()]
    tallied = [part for part in parts if isinstance(part, Tally)]
    pseudo_counts = _alpha(alpha, tallied)
    name = getattr(y, "name", None)
    return BayesSolution(
        classes,
        sizes=tuple(labels.count(label) for label in classes),
        parts=tuple(part.smoothed(pseudo_counts) if isinstance(part, Tally) else part for part in parts),
        query=_query(asked, families, texts),
        alpha=pseudo_counts,
        prior_alpha=_amount("prior_alpha", prior_alpha),
        target=name if name and isinstance(name, str) else "y",
        given_priors=() if priors is None else _priors(priors, prior_alpha, classes),
        texts=texts,
        measurements=tuple(
            tally.name for tally in tallied if tally.name not in chosen and _is_measured(tally, asked.get(tally.name))
        ),
    )


def _as_table(X: Any) -> Any:
    """A list of sentences as a table of one column."""
    if isinstance(X, Grid | Mapping | str) or hasattr(X, "columns") or not hasattr(X, "__len__"):
        return X
    if len(getattr(X, "shape", "1")) != 1:
        return X
    require_small(len(X), MAX_ROWS, "rows")
    cells = X.to_pylist() if hasattr(X, "to_pylist") else list(X)
    return {"text": cells} if any(isinstance(cell, str) for cell in cells) else X


def _chosen_families(grid: Grid, columns: Mapping[Any, str] | str | None) -> dict[str, str]:
    if columns is not None and not isinstance(columns, str | Mapping):
        raise ValueError(f'columns is {quoted(columns)}; use a mapping such as {{"height": "gaussian"}}.')
    families = dict.fromkeys(grid.names, columns) if isinstance(columns, str) else {}
    if isinstance(columns, Mapping):
        families |= {grid.names[grid.position(key)]: family for key, family in columns.items()}
    families = {name: "counts" if family == "multinomial" else family for name, family in families.items()}
    for name, family in families.items():
        if family not in FAMILIES:
            raise ValueError(
                f"Column {quoted(name)} cannot be {quoted(family)} in a worked solution; "
                f"use one of {listed(FAMILIES)}, or fit NaiveBayes."
            )
    return families


def sentence_column(grid: Grid, families: Mapping[str, str]) -> str | None:
    """The column that a bare sentence in the query belongs to, if any."""
    able = [name for name in grid.names if families.get(name, "text") in ("text", "counts", "bernoulli")]
    declared = [name for name in able if families.get(name) == "text"]
    if len(declared) == 1:
        return declared[0]
    found = [name for name in able if are_sentences(grid.column(name))]
    if not found and len(able) <= 2:  # Perhaps short ones, beside a column that numbers them.
        found = [name for name in able if has_phrases(grid.column(name))]
        found = [] if len(found) > 1 else found
    if len(found) > 1:
        raise ValueError(f"The columns {listed(found)} all hold sentences; name the query's, as in {found[0]}=...")
    return found[0] if found else None


def _texts(grid: Grid, families: dict[str, str], asked: dict[str, Any], labelled: Labelled) -> tuple[Sentences, ...]:
    texts: list[Sentences] = []
    for name, family in families.items():
        cells = grid.column(name)
        if family == "text" or (family in ("counts", "bernoulli") and has_phrases(cells)):
            taken = {*families.keys() - {name}, *(word for text in texts for word in text.names)}
            texts.append(read_sentences(name, cells, asked.get(name), labelled, family == "bernoulli", taken))
    return tuple(texts)


def _is_measured(tally: Tally, asked: object) -> bool:
    """Whether a categorical column, with the query's value, looks like measurements."""
    numbers = set(map(as_fraction, tally.values))
    return (
        tally.family == "categorical" and None not in numbers and not numbers | {as_fraction(asked)} <= CODES | {None}
    )


def _priors(priors: Any, prior_alpha: Any, classes: tuple[Any, ...]) -> tuple[Share, ...]:
    if as_fraction(prior_alpha):
        raise ValueError("Given priors are not counted, so they take no pseudo-count; leave out one of the two.")
    is_equal = isinstance(priors, str) and priors == "equal"
    return given_priors([] if is_equal else list(statements_of(priors, {})), classes, equal=is_equal)


def _learn(grid: Grid, families: dict[str, str], labelled: Labelled, ddof: int, pooled: bool) -> list[Tally | Bell]:
    cells = {name: grid.column(name) for name in families}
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


def _query(asked: Mapping[str, Any], families: Mapping[str, str], texts: Sequence[Sentences]) -> dict[str, Any]:
    values = {name: asked_value(name, family, asked.get(name)) for name, family in families.items()}
    occurrences = sum(values[name] or 0 for name, family in families.items() if family == "counts")
    occurrences += sum(len(text.query or ()) for text in texts)
    require_small(occurrences, MAX_OCCURRENCES, "counted occurrences in a query")
    return values | {name: value for text in texts for name, value in text.asked().items()}


def asked_value(name: str, family: str, value: object) -> Any:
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
