"""Tell text from categories: how many words cells have, and whether short ones are phrases."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from separatrix._types import Ints
from separatrix.tables.spelling import Strings, as_numpy
from separatrix.tables.splitting import EAST_ASIAN, SOUTHEAST_ASIAN
from separatrix.tables.tokeniser import Tokeniser

_OPENING = 100  # So many characters of a cell show whether it is a sentence.
# Without spaces, a word's usual length stands in for the word. Tibetan and Ethiopic have dividers of their own.
_UNSPACED_WORD = rf"[{EAST_ASIAN}]{{2}}|[{SOUTHEAST_ASIAN}]{{4}}|[\p{{Tibetan}}\p{{Ethiopic}}]+|\p{{So}}|\x{{3000}}"
PHRASE_SHARE = 0.75  # Of the distinct cells; so many must hold a word that recurs.
RECURRING_SHARE, RECURRING_CELLS = 0.01, 3  # Few first names or surnames are that common.


def word_counts(cells: Strings) -> Ints:
    """Roughly how many words each cell has."""
    words = as_numpy(pc.count_substring(cells, " ").fill_null(0)) + 1
    if pc.all(pc.string_is_ascii(cells)).as_py() is False:
        openings = pc.utf8_slice_codeunits(cells, 0, _OPENING)
        words = np.maximum(words, as_numpy(pc.count_substring_regex(openings, _UNSPACED_WORD).fill_null(0)))
    return words


def are_phrases(cells: Sequence[str]) -> bool:
    """Whether these distinct cells share words, so that a model can make sense of a cell that it has not seen.

    Numbers do not count, and nor does a word that is in every cell, as in "Store 1", "Store 2", ...

    >>> are_phrases([f"{place} {shop}" for place in ("north", "mill", "bay") for shop in ("grocer", "garage")])
    True
    """
    names, codes, rows = Tokeniser().occurrences([cell[:_OPENING] for cell in cells])
    is_word = ~as_numpy(pc.match_substring_regex(names, r"\p{N}|^[a-z]$"))
    held = set(zip(rows[is_word[codes]].tolist(), codes[is_word[codes]].tolist(), strict=True))
    cells_with, least = Counter(code for _, code in held), max(RECURRING_CELLS, RECURRING_SHARE * len(cells))
    phrases = {row for row, code in held if least <= cells_with[code] < len(cells)}
    return len(phrases) >= PHRASE_SHARE * len(cells)
