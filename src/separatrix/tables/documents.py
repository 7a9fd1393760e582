"""Documents as people hold them in memory: a list of strings, or a dict for each that names the words present."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa


def as_strings(X: Any) -> list[str | None] | None:
    """The cells of a list, Series or one-dimensional array of strings, with None where missing. Else None."""
    if isinstance(X, pa.Array | pa.ChunkedArray):
        cells = X.to_pylist()
    elif isinstance(X, list | tuple):
        cells = X
    elif len(getattr(X, "shape", ())) == 1 and hasattr(X, "__array__"):
        cells = np.asarray(X).tolist()
    else:
        return None
    if not all(isinstance(cell, str) or _is_missing(cell) for cell in cells):
        return None
    return [cell if isinstance(cell, str) else None for cell in cells]


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ == "NAType"


def are_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and all(isinstance(row, Mapping) for row in X)


def zero_if_absent(rows: Sequence[Mapping[Any, Any]]) -> dict[str, type]:
    """The keys that a row leaves out to say False or 0, rather than "not known", each with the type of its values.

    Those are the keys that are only ever True, which would otherwise tell nothing, and the keys of rows of counts.

    >>> zero_if_absent([{"prize": True, "length": 9}, {"lunch": True}])
    {'prize': <class 'bool'>, 'lunch': <class 'bool'>}
    """
    given = defaultdict(list)
    for row in rows:
        for key, value in row.items():
            given[key].append(value)
    partial = {key: values for key, values in given.items() if isinstance(key, str) and len(values) < len(rows)}
    flags = [key for key, values in partial.items() if all(value is True or value is np.True_ for value in values)]
    counts = [key for key, values in partial.items() if all(map(_is_count, values))]
    is_mostly_absent = 2 * sum(len(partial[key]) for key in counts) <= len(rows) * len(counts)
    is_bag = len(counts) == len(partial) > 2 and is_mostly_absent
    if not (is_bag or all(isinstance(row, Counter) for row in rows)):
        counts = [key for key in counts if max(partial[key]) == 1]
    return dict.fromkeys(counts, float) | dict.fromkeys(flags, bool)


def _is_count(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) > 0


def record_columns(rows: Sequence[Mapping[Any, Any]], zeros: Mapping[str, type]) -> dict[Any, Any]:
    """The cells under each key. An absent one is None, or the zero of its type if the key is among ``zeros``."""
    absent = {key: kind() for key, kind in zeros.items()}
    keys = dict.fromkeys(key for row in rows for key in row) | absent
    columns = {key: [absent.get(key)] * len(rows) for key in keys}
    for position, row in enumerate(rows):
        for key, value in row.items():
            columns[key][position] = value
    return columns
