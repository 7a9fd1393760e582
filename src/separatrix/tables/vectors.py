"""Columns whose cells are vectors of one length, such as embeddings. Each is read as that many columns of numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Floats
from separatrix.tables.names import component_names
from separatrix.tables.options import MAX_COLUMNS
from separatrix.tables.reading import holds_strings, is_among, normalised
from separatrix.tables.spelling import as_numpy
from separatrix.tables.table import Origin
from separatrix.tables.words import MISSING

Lengths = dict[int, int]  # The first row that has each length.
NO_VECTOR = -1  # In place of a length, for other cells.
_NUMBER = r'"?(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan))"?'  # JSON's come quoted, to keep their spelling.
_SPELT = rf"^\[\s*{_NUMBER}(?:(?:\s*,\s*|\s+){_NUMBER})*\s*\]$"


def as_lists(cells: Any, missing: frozenset[str] = MISSING) -> Any:
    """Arrow lists of numbers, if every cell that is not missing is a vector or spells one; otherwise None.

    >>> as_lists(pa.array(["[1, 2.5]", "NA", "[3. 4.]"])).to_pylist()
    [[1.0, 2.5], None, [3.0, 4.0]]
    """
    if isinstance(cells, np.ndarray):
        return _from_numpy(cells)
    types = pa.types
    if holds_strings(cells):
        first = next((cell for each in cells.drop_null() if (cell := each.as_py().strip()).lower() not in missing), "[")
        return _parsed(cells, missing) if first.startswith("[") else None
    if not any(test(cells.type) for test in (types.is_list, types.is_large_list, types.is_fixed_size_list)):
        return None
    tests = (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal)
    return cells if any(test(cells.type.value_type) for test in tests) else None


def _parsed(cells: Any, missing: frozenset[str]) -> Any:
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(is_among(cells, missing), None, cells)
    if not pc.all(pc.match_substring_regex(cells, _SPELT), min_count=0).as_py():
        return None
    for mark in '[],"':
        cells = pc.replace_substring(cells, mark, " ")
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(cells)).cast(pa.list_(pa.float64()))


def _from_numpy(cells: Any) -> Any:
    def is_gap(cell: Any) -> bool:
        return not isinstance(cell, list | tuple | np.ndarray) and (cell is None or str(cell).lower() in MISSING)

    if cells.ndim == 1 and cells.dtype.kind not in "OUT":
        return None
    first = next((cell for cell in cells if not is_gap(cell)), None)
    try:
        if isinstance(first, str) and first.lstrip().startswith("["):
            return as_lists(normalised(pa.array(cells, pa.string(), from_pandas=True)))
        if isinstance(first, list | tuple | np.ndarray):
            rows = [None if is_gap(cell) else np.asarray(cell, np.float64) for cell in cells]
            return pa.array(rows, pa.list_(pa.float64()))
    except (ValueError, TypeError):  # Not all are flat and numeric; the column is then refused or read as any other.
        pass
    return None


def lengths_of(lists: Any) -> Lengths:
    """Of what ``as_lists`` gave."""
    if lists is None:
        return {NO_VECTOR: 0}
    lengths, rows = np.unique(as_numpy(pc.list_value_length(lists).fill_null(0)), return_index=True)
    return {length: row for length, row in zip(lengths.tolist(), rows.tolist(), strict=True) if length}


def common_length(lengths: Lengths, name: str, origin: Origin, *, is_spelt: bool) -> int | None:
    """None if the column is not one of vectors. An empty vector counts as a missing cell.

    Strings are left as they are if their lengths differ, or if they may be the name of a range, such as [0, 10].
    """
    if NO_VECTOR in lengths or not lengths:
        return None
    length, *others = sorted(lengths, key=lengths.__getitem__)
    if is_spelt and (others or length <= 2):
        return None
    if others:
        raise ValueError(
            f"{origin.where(lengths[others[0]], name)} holds a vector of length {others[0]:,}, but earlier rows have "
            f"{length:,}. Give all one length, or leave the column out with --ignore."
        )
    if length > MAX_COLUMNS:
        raise ValueError(
            f"{origin.where(column=name)} holds vectors of length {length:,}, over the limit of {MAX_COLUMNS:,}; "
            "use the LIBSVM format, or a matrix."
        )
    return length


def components(lists: Any, length: int) -> Floats:
    """Shape (length, rows), with NaN where a cell or a number is missing."""
    filled = as_numpy(pc.list_value_length(lists).fill_null(0)) > 0
    values = np.full((length, len(lists)), np.nan)
    values[:, filled] = as_numpy(pc.list_flatten(lists).cast(pa.float64(), safe=False)).reshape(-1, length).T
    return values


def spread_names(names: Sequence[str], vectors: Mapping[str, int]) -> tuple[str, ...]:
    """``names``, with its components in place of each vector."""
    return tuple(
        each for name in names for each in (component_names(name, vectors[name]) if name in vectors else [name])
    )
