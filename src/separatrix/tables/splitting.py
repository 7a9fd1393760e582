"""Cut texts into words, in any script, by the Unicode class of each character.

A word is a run of letters and digits, or one emoji or other symbol. In a script that is written without spaces, it is
one character. Marks, such as accents and vowel signs, stay with the character before them.
"""

import sys
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Array, Bools, Ints

LONGEST_WORD = 100  # Characters. A longer run of letters is cut into words of this length.

# U+30FC, which lengthens a vowel in Japanese, belongs to no one script.
EAST_ASIAN = r"\p{Han}\p{Hiragana}\p{Katakana}\x{30fc}\p{Bopomofo}\p{Yi}"
SOUTHEAST_ASIAN = (
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}"
    r"\p{Javanese}\p{Balinese}\p{Buginese}"
)

# The roles of characters. From END on, each character is a word of its own. After FLAG, neighbours decide the role.
UNKNOWN, SPACE, LETTER, END, UNSPACED, SYMBOL, PUNCTUATION, FLAG, MARK, APOSTROPHE, SUFFIX, JOINER, IGNORED = range(13)

# A character has the role of the first pattern that it matches. What matches none is a symbol, so an emoji counts even
# if it is newer than Arrow's tables.
_PATTERNS = (
    (END, r"\x00"),
    (SPACE, r"[\p{Z}\p{Cc}\x{200b}\x{0f0b}\x{1361}]"),  # With the zero-width, Tibetan and Ethiopic word dividers.
    (APOSTROPHE, "'"),
    (SUFFIX, "[+#]"),
    (JOINER, r"\x{200d}"),
    (IGNORED, r"[\p{Cf}\x{fe00}-\x{fe0f}\x{1f3fb}-\x{1f3ff}\x{0640}]"),  # Variants, skin tones and Arabic's filler.
    (FLAG, r"[\x{1f1e6}-\x{1f1ff}]"),
    (MARK, r"\p{M}"),
    (LETTER, r"[\p{Nd}_]"),
    (PUNCTUATION, r"[\p{P}<=>^`|~]"),
    (UNSPACED, f"[{EAST_ASIAN}{SOUTHEAST_ASIAN}]"),
    (LETTER, r"[\p{L}\p{N}]"),
)
_known_roles = np.zeros(sys.maxunicode + 1, np.uint8)  # By code point, filled in as characters turn up.
_ENCODING = "utf-32-le"
_CHARACTERS_AT_ONCE = 2**17  # Their arrays stay in the processor's cache.


class Words(NamedTuple):
    """The words of some texts, in the order of reading."""

    distinct: list[str]
    roles: Array  # Of each of those: LETTER for an ordinary word, UNSPACED for a character, and so on.
    codes: Ints  # Into ``distinct``.
    rows: Ints  # The text that each word is in.
    touches: Bools  # Whether the word and the one before it are characters side by side in a script without spaces.


def split_all(texts: Sequence[str], *, punctuation: bool) -> Words:
    """With ``punctuation``, each punctuation mark is a word too."""
    words, roles, touches = [], [], []
    for group in in_groups(texts, _CHARACTERS_AT_ONCE):
        cut = _cut(texts[group], punctuation)
        buffers = [None, pa.py_buffer(4 * cut.edges), pa.py_buffer(cut.points)]
        pieces = pa.Array.from_buffers(pa.large_binary(), len(cut.edges) - 1, buffers)
        words.append(pieces.take(cut.kept))
        roles.append(cut.roles)
        touches.append(cut.touches)
    distinct, codes = coded(pa.chunked_array(words, pa.large_binary()))
    is_end = (all_roles := np.concatenate(roles)) == END
    rows, is_word = np.cumsum(is_end, dtype=np.int32), ~is_end
    # Each group starts with an END, which therefore has code 0.
    spelt = " ".encode(_ENCODING).join(distinct.to_pylist()).decode(_ENCODING).split(" ")[1:]
    role_of = np.zeros(len(distinct), np.uint8)
    role_of[codes] = all_roles
    return Words(spelt, role_of[1:], codes[is_word] - 1, rows[is_word] - 1, np.concatenate(touches)[is_word])


def split(text: str, *, punctuation: bool = False) -> tuple[list[str], list[int], list[bool]]:
    """One text's words, their roles, and `Words.touches`.

    >>> split("Don't use C++ 😡, खाना 很好")[0]
    ["don't", 'use', 'c++', '😡', 'खाना', '很', '好']
    """
    cut = _cut([text], punctuation)
    normal, edges = cut.points.tobytes().decode(_ENCODING), cut.edges.tolist()
    words = [normal[edges[piece] : edges[piece + 1]] for piece in cut.kept[1:].tolist()]
    return words, cut.roles[1:].tolist(), cut.touches[1:].tolist()


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode(_ENCODING, "replace"), np.uint32)


def in_groups(texts: Sequence[str], characters: int) -> list[slice]:
    """Consecutive texts, in one or more groups of about equal length, each up to about ``characters``."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    total = int(ends[-1]) if len(texts) else 0
    shares = np.linspace(0, total, 1 - -total // characters)[1:-1]
    cuts = sorted(set(np.searchsorted(ends, shares, side="right").tolist()) - {0})
    return [slice(*group) for group in zip([0, *cuts], [*cuts, len(texts)], strict=True)]


def coded(values: Any) -> tuple[Any, Ints]:
    """The distinct values of a chunked Arrow array, in order of appearance, and each value's position among them."""
    chunks = values.dictionary_encode().chunks
    if not chunks:
        return pa.array([], values.type), np.zeros(0, np.int32)
    return chunks[-1].dictionary, np.concatenate([chunk.indices.to_numpy() for chunk in chunks])


class _Cut(NamedTuple):
    points: Array  # The normalised texts, each after an END.
    edges: Ints  # Piece i is points[edges[i] : edges[i + 1]].
    kept: Ints  # The pieces that are words or ENDs.
    roles: Array  # Of those, as is the next.
    touches: Bools


def _cut(texts: Sequence[str], punctuation: bool) -> _Cut:
    points = code_points("".join(["\0" + _normalised(text) for text in texts]) + " ")
    roles = _roles(points)
    if _holds(roles, IGNORED) or _holds(roles, JOINER):
        # A joiner makes one emoji of two. Among letters it only shapes them.
        is_seen = roles != IGNORED
        points, roles = points[is_seen], roles[is_seen]
        is_seen = (roles != JOINER) | ((np.roll(roles, 1) == SYMBOL) & (np.roll(roles, -1) == SYMBOL))
        points, roles = points[is_seen], roles[is_seen]
    attached = _attach(roles)
    is_edge = roles >= END
    is_edge[1:] |= roles[1:] != roles[:-1]
    for places in attached:
        is_edge[places] = False
    is_edge[-1] = True
    edges = is_edge.nonzero()[0]
    lengths = edges[1:] - edges[:-1]
    if lengths.max(initial=0) > LONGEST_WORD:
        for piece in (lengths > LONGEST_WORD).nonzero()[0].tolist():
            is_edge[edges[piece] : edges[piece + 1] : LONGEST_WORD] = True
        edges = is_edge.nonzero()[0]
    roles = roles.take(edges[:-1])
    kept = ((roles != SPACE) if punctuation else (roles != SPACE) & (roles != PUNCTUATION)).nonzero()[0]
    touches = roles == UNSPACED
    touches[1:] &= roles[:-1] == UNSPACED
    return _Cut(points, edges, kept, roles.take(kept), touches.take(kept))


def _normalised(text: str) -> str:
    """One spelling for upper and lower case, wide and narrow forms, and the ways to type an accent or apostrophe."""
    if text.isascii():
        return text.lower().replace("\0", " ")
    text = unicodedata.normalize("NFKC", text.replace("´", "'")).replace("İ", "i").lower()
    return text.replace("’", "'").replace("\0", " ")


def _roles(points: Array) -> Array:
    roles: Array = _known_roles.take(points)
    if not _holds(roles, UNKNOWN):
        return roles
    new = np.union1d(points[roles == UNKNOWN], np.arange(128))  # All of ASCII at once, as each call takes a while.
    # Arrow imports pandas to convert from a list or to NumPy, which would double the time of a worked solution.
    spelt, found = [chr(point).encode() for point in new.tolist()], np.full(len(new), SYMBOL)
    ends = np.cumsum([0, *map(len, spelt)], dtype=np.int32)
    characters = pa.Array.from_buffers(pa.string(), len(new), [None, pa.py_buffer(ends), pa.py_buffer(b"".join(spelt))])
    for role, pattern in reversed(_PATTERNS):
        found[pc.match_substring_regex(characters, pattern).to_pylist()] = role
    _known_roles[new] = found
    return _known_roles.take(points)


def _holds(roles: Array, role: int) -> bool:
    return role in roles.tobytes()


def _attach(roles: Array) -> list[Ints]:
    """Settle the roles that depend on neighbours, in place. Returns the characters that go on with the word before."""
    attached = []
    if _holds(roles, MARK):
        marks, first, _ = _runs(roles, MARK)
        bases = roles[first - 1]
        roles[marks] = np.where((bases == END) | (bases > MARK), SPACE, bases)
        attached.append(marks[roles[marks] != SPACE])
    if _holds(roles, APOSTROPHE):
        places = (roles == APOSTROPHE).nonzero()[0]
        roles[places] = np.where((roles[places - 1] == LETTER) & (roles[places + 1] == LETTER), LETTER, PUNCTUATION)
    if _holds(roles, SUFFIX):  # As in C++, C# and A+, but not in a+b.
        signs, first, last = _runs(roles, SUFFIX)
        is_suffix = (roles[first - 1] == LETTER) & (roles[last + 1] != LETTER) & (last - first < 2)
        roles[signs] = np.where(is_suffix, LETTER, PUNCTUATION)
    if _holds(roles, JOINER):
        joiners = (roles == JOINER).nonzero()[0]
        roles[joiners] = SYMBOL
        attached += [joiners, joiners + 1]
    if _holds(roles, FLAG):  # A flag is the two letters of its country's code.
        letters, first, _ = _runs(roles, FLAG)
        attached.append(letters[(letters - first) % 2 == 1])
    return attached


def _runs(roles: Array, role: int) -> tuple[Ints, Ints, Ints]:
    """Each place that has the role, with the first and the last place of the unbroken run that it is in."""
    places = (roles == role).nonzero()[0]
    starts, ends = places[roles[places - 1] != role], places[roles[places + 1] != role]
    return places, starts.repeat(ends - starts + 1), ends.repeat(ends - starts + 1)
