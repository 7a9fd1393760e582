"""Strings as codes and truth values, as forgivingly as a table is read.

ONNX cannot trim a string, and changes its case only with the help of a locale that may not be installed. It can test
one against a regular expression, though.
"""

import functools
import operator
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from separatrix.formats.onnx.graph import Value
from separatrix.tables.column import MISSING_CODE
from separatrix.tables.names import folded
from separatrix.tables.words import MISSING, TRUTH, gist_of, truth_of

MAX_PATTERN_CHARACTERS = 40_000  # For all of a column's categories. The time to match a cell grows with it.
# In one expression. On much longer ones RE2 gives up its fast matcher, and logs an error for every cell.
_EXPRESSION_CHARACTERS = 4_000
_SEPARATOR = "[_\\s\xa0]+"
_PADDING = "[\\s\xa0\u2000-\u200b\u202f\u3000\ufeff]*"


def truths(cells: Value) -> Value:
    """1 for true, 0 for false, and NaN for anything else."""
    words = [*TRUTH, "0", "1", "0.0", "1.0"]
    false, true = (_is_among(cells, (word for word in words if truth_of(word) is truth)) for truth in (False, True))
    return (false | true).where(true.astype("double"), np.nan)


def can_match_loosely(levels: Sequence[Any]) -> bool:
    return sum(len(_pattern(level)) for level in levels) <= MAX_PATTERN_CHARACTERS


def string_codes(cells: Value, levels: Sequence[Any]) -> Value:
    """Each cell's position among ``levels``: `MISSING_CODE` if it is missing, and ``len(levels)`` if it is unseen."""
    unseen = len(levels)
    code_of = {str(level): code for code, level in enumerate(levels)}
    loose = _loose_codes(cells, levels) if levels and can_match_loosely(levels) else unseen
    otherwise = _is_among(cells, MISSING).where(MISSING_CODE, loose)
    if not levels:
        return otherwise
    table = {"keys_strings": list(code_of), "values_int64s": list(code_of.values()), "default_int64": unseen}
    exact = cells.op("LabelEncoder", domain="ai.onnx.ml", **table)
    return (exact < unseen).where(exact, otherwise)


def _loose_codes(cells: Value, levels: Sequence[Any]) -> Value:
    """A match gives only yes or no, so each expression finds one binary digit of ``len(levels)`` less the code."""
    gists = Counter(map(gist_of, levels))
    patterns = [_pattern(level) if gists[gist_of(level)] == 1 else re.escape(str(level)) for level in levels]
    codes = cells.graph.constant(len(levels))
    for digit in range(len(levels).bit_length()):
        having = (pattern for code, pattern in enumerate(patterns) if (len(levels) - code) >> digit & 1)
        codes = codes - _matches(cells, having).astype("int64") * 2**digit
    return codes


def _pattern(level: Any) -> str:
    """The spellings that have the gist of ``level``."""
    gist, stem = gist_of(level), str(level).removesuffix(".")
    forms = [stem] if stem.isascii() else sorted({stem, folded(stem), unicodedata.normalize("NFD", stem)})
    spellings = [_SEPARATOR.join(map(re.escape, form.replace("_", " ").split())) for form in forms]
    if isinstance(gist, int) or (isinstance(gist, float) and gist.is_integer()):
        spellings.append(f"{'-' if gist < 0 else '[+]?'}0*{abs(int(gist))}(?:[.]0*)?")
        spellings += [word for word, truth in TRUTH.items() if truth == gist]
    return f"(?i:_*(?:{'|'.join(spellings)})_*[.]{'' if stem.endswith('.') else '?'})"


def _is_among(cells: Value, words: Iterable[str]) -> Value:
    return _matches(cells, [f"(?i:{'|'.join(map(re.escape, sorted(words)))})"])


def _matches(cells: Value, patterns: Iterable[str]) -> Value:
    groups: defaultdict[int, list[str]] = defaultdict(list)
    length = 0
    for pattern in patterns:
        length += len(pattern)
        groups[length // _EXPRESSION_CHARACTERS].append(pattern)
    expressions = (f"{_PADDING}(?:{'|'.join(group)}){_PADDING}" for group in groups.values())
    return functools.reduce(operator.or_, (cells.op("RegexFullMatch", pattern=each) for each in expressions))
