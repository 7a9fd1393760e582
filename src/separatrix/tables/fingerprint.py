"""A few numbers by which a model can later recognise its training rows, in any order and file format."""

import zlib
from collections.abc import Sequence

import numpy as np

from separatrix._types import Array
from separatrix.tables.column import Column
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table

# The sum of all the rows' hashes, and then the lowest hashes, which are a random sample of the rows.
Fingerprint = tuple[int, ...]

_SAMPLED = 256
_FEWEST_COMPARED = 10
_DISTINCT_SHARE = 0.9  # Where more training rows than this repeat, new rows would match them by chance.
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, the usual multiplier for hashing.


def fingerprint_of(table: Table, schema: Schema) -> Fingerprint:
    """Of the columns that the model uses."""
    features = schema.match(table)
    hashes = np.zeros(len(features), np.uint64)
    if (rows := features.sparse) is not None:
        cells = scrambled(scrambled(rows.indices.astype(np.uint64) + 1) ^ _bits(rows.data)) * (rows.data != 0)
        hashes = np.diff(np.append(np.uint64(0), np.cumsum(cells, dtype=np.uint64))[rows.indptr])
    for column in features.columns:
        if column.name not in schema.unused:
            hashes = scrambled(hashes ^ _cells(column))
    return int(hashes.sum()), *np.sort(scrambled(hashes))[:_SAMPLED].tolist()


def combined(first: Fingerprint, second: Fingerprint) -> Fingerprint:
    """That of both sets of rows."""
    return (first[0] + second[0]) % 2**64, *sorted(first[1:] + second[1:])[:_SAMPLED]


def share_seen(given: Fingerprint, training: Sequence[int]) -> float:
    """About what share of the given rows were training rows; 0 if that cannot be told."""
    if given[:1] == tuple(training[:1]):
        return 1.0
    known = set(training[1:])
    if not known or len(known) < _DISTINCT_SHARE * len(training[1:]):
        return 0.0
    compared = [each for each in given[1:] if len(training) <= _SAMPLED or each <= training[-1]]
    return sum(each in known for each in compared) / len(compared) if len(compared) >= _FEWEST_COMPARED else 0.0


def _cells(column: Column) -> Array:
    if column.is_numeric or column.kind == "boolean":
        return _bits(column.numbers)
    levels = [zlib.crc32(str(level).encode(errors="replace")) for level in column.levels]
    return np.asarray(np.array([*levels, 2**32], np.uint64)[column.values])


def _bits(numbers: Array) -> Array:
    """One pattern for every NaN, and one for 0 and -0."""
    return np.where(np.isnan(numbers), np.inf, numbers.astype(np.float64) + 0.0).view(np.uint64)


def scrambled(hashes: Array) -> Array:
    hashes = (hashes ^ hashes >> np.uint64(32)) * _ODD
    return np.asarray((hashes ^ hashes >> np.uint64(29)) + _ODD)
