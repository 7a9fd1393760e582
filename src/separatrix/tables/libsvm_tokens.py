"""Finds the tokens of LIBSVM data, in one loop that Python runs on a small file and Numba on a large one."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from separatrix._types import Array
from separatrix._warmup import should_compile
from separatrix.tables.options import MAX_LIBSVM_INDEX

NEWLINE, SPACE, HASH, ZERO, NINE, COLON, Q, I, D = b"\n #09:qid"  # noqa: E741
LABEL = -1  # In place of an index.
NO_FAULT = -1
_SECONDS_PER_BYTE = 4e-7  # In Python.


def scan(text: bytes, indices: Array, places: Array, spellings: Array, ends: Array) -> tuple[int, int]:
    """Record each label and pair: its index, its place in ``text``, and the spelling of its number.

    ``text`` ends in a line feed. Returns how many there are, and the place of a malformed token.
    """
    if should_compile("libsvm", len(text) * _SECONDS_PER_BYTE):
        return _compiled_scan()(np.frombuffer(text, np.uint8), indices, places, spellings, ends)
    return _scan(text, indices.data, places.data, spellings.data, ends.data)  # Python indexes these views sooner.


@functools.cache
def _compiled_scan() -> Callable[..., tuple[int, int]]:
    from separatrix._compiled import compiled

    return compiled(_scan)


def _scan(text: Any, indices: Any, places: Any, spellings: Any, ends: Any) -> tuple[int, int]:
    count = size = position = 0
    line_begun = False
    while position < len(text):
        if text[position] == HASH:
            while text[position] != NEWLINE:
                position += 1
        if text[position] <= SPACE:
            line_begun = line_begun and text[position] != NEWLINE
            position += 1
            continue
        start, colon = position, -1
        while text[position] > SPACE and text[position] != HASH:
            if text[position] == COLON and colon < 0:
                colon = position
            position += 1
        if not line_begun:
            line_begun = True
            if colon < 0:
                for at in range(start, position):
                    spellings[size], size = text[at], size + 1
            else:
                spellings[size], spellings[size + 1], spellings[size + 2] = 110, 97, 110  # "nan": no label.
                size += 3
            indices[count], places[count], ends[count + 1] = LABEL, start, size
            count += 1
            if colon < 0:
                continue
        if colon == start + 3 and text[start] == Q and text[start + 1] == I and text[start + 2] == D:
            continue
        if colon <= start:
            return count, start
        index = 0
        for digit in range(start, colon):
            index = 10 * index + (text[digit] - ZERO)
            if not ZERO <= text[digit] <= NINE or index > MAX_LIBSVM_INDEX:
                return count, start
        for at in range(colon + 1, position):
            spellings[size], size = text[at], size + 1
        indices[count], places[count], ends[count + 1] = index, start, size
        count += 1
    return count, NO_FAULT
