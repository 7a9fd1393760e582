"""The terms of a text, which models count: its words, runs of words, and pieces of words."""

import functools
import itertools
import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Array, Bools, Ints
from separatrix._wording import listed, quoted
from separatrix.tables.splitting import LETTER, UNSPACED, Words, code_points, coded, split, split_all

OPTIONS = ("ngrams", "char_ngrams", "max_terms")
LONGEST_NGRAM = 8
STRING = pa.large_string()

# What a word was in release 0.1.0. Its saved models go on reading text so.
_OLD_WORDS = {"0.1 bayes": re.compile(r"\b\w\w+\b"), "0.1 encoder": re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")}


class Occurrences(NamedTuple):
    """Text ``rows[i]`` holds the term ``names[codes[i]]``. The names are distinct Arrow strings."""

    names: Any
    codes: Ints
    rows: Ints


@dataclass(frozen=True)
class Tokeniser:
    """A model keeps the one that it was trained with.

    ngrams
        Runs of up to this many words are terms. In a script without spaces, so are runs of one more character.
    char_ngrams
        The least and the greatest length of the pieces of a word that are terms, or None. The start and the end of
        the word each count as a character, and a piece has a star on each side where the word may go on.
    max_terms
        A model keeps only this many of the commonest terms.

    >>> Tokeniser(ngrams=2).terms("Not bad!"), Tokeniser().terms("很满意")
    (['not', 'bad', 'not bad'], ['很', '满', '意', '很满', '满意'])
    >>> Tokeniser(char_ngrams=(3, 3)).terms("card")
    ['card', 'ca*', '*car*', '*ard*', '*rd']
    """

    ngrams: int = 1
    char_ngrams: tuple[int, int] | None = None
    max_terms: int | None = None
    punctuation: bool = False  # Whether each punctuation mark is a word.
    rules: str = "unicode"

    @classmethod
    def of(cls, options: Any) -> Self:
        """From the options that a user gives for a text column."""
        if not isinstance(options, Mapping) or not set(options) <= set(OPTIONS):
            raise ValueError(
                f"The text options {options!r} are not valid; give a dict with any of {listed(OPTIONS)}, "
                "as in {'ngrams': 2}."
            )
        ngrams, lengths, most = options.get("ngrams", 1), options.get("char_ngrams"), options.get("max_terms")
        if not _is_count(ngrams, LONGEST_NGRAM):
            raise ValueError(f"ngrams={quoted(ngrams)} is not valid; use a number of words from 1 to {LONGEST_NGRAM}.")
        if lengths is not None:
            is_pair = isinstance(lengths, tuple | list) and len(lengths) == 2
            if not (is_pair and _is_count(lengths[1], LONGEST_NGRAM) and _is_count(lengths[0], lengths[1])):
                raise ValueError(
                    f"char_ngrams={lengths!r} is not valid; give the least and the greatest length, from 1 to "
                    f"{LONGEST_NGRAM}, as in (2, 5)."
                )
            lengths = int(lengths[0]), int(lengths[1])
        if most is not None and not _is_count(most, np.inf):
            raise ValueError(f"max_terms={quoted(most)} is not valid; use a whole number above 0, or None for all.")
        return cls(int(ngrams), lengths, most and int(most))

    @property
    def options(self) -> dict[str, Any]:
        """Those that are not at their default."""
        return {name: getattr(self, name) for name in OPTIONS if getattr(self, name) != getattr(Tokeniser, name)}

    def terms(self, text: str) -> list[str]:
        """Each term as often as it occurs. For much text, `occurrences` finds the same terms sooner."""
        phrases, pieces = self.phrases_and_pieces(text)
        return list(itertools.chain(phrases, *(own for _, own in pieces)))

    def phrases_and_pieces(self, text: str) -> tuple[list[str], list[tuple[str, tuple[str, ...]]]]:
        """The words and runs of words, and each word that has pieces with those."""
        if self.rules in _OLD_WORDS:
            return _OLD_WORDS[self.rules].findall(text.lower()), []
        words, roles, touches = split(text, punctuation=self.punctuation)
        tails = [word if roles[i - 1] == roles[i] == UNSPACED else f" {word}" for i, word in enumerate(words)]
        phrases, runs = words.copy(), words
        for length in range(2, self.ngrams + 1 + any(touches)):
            runs = [run + tail for run, tail in zip(runs, tails[length - 1 :], strict=False)]
            phrases += [run for i, run in enumerate(runs) if length <= self.ngrams or all(touches[i + 1 : i + length])]
        if self.char_ngrams is None:
            return phrases, []
        lengths = range(self.char_ngrams[0], self.char_ngrams[1] + 1)
        return phrases, [
            (word, _pieces(word, lengths)) for word, role in zip(words, roles, strict=True) if role == LETTER
        ]

    def occurrences(self, texts: Sequence[str]) -> Occurrences:
        if self.rules in _OLD_WORDS:
            lists = pa.array(map(self.terms, texts), pa.large_list(STRING))
            return Occurrences(*coded(pa.chunked_array([lists.flatten()])), lists.value_parent_indices().to_numpy())
        words = split_all(texts, punctuation=self.punctuation)
        parts = list(_word_runs(words, self.ngrams))
        if self.char_ngrams is not None:
            parts.append(_all_pieces(words, *self.char_ngrams))
        return _joined(parts)

    def _state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        if state["rules"] not in ("unicode", *_OLD_WORDS):
            raise ValueError(f"its rules for words, {quoted(state['rules'])}, are unknown")
        options = cls.of({name: state[name] for name in OPTIONS}).options
        return cls(**options, punctuation=bool(state["punctuation"]), rules=state["rules"])


DEFAULT_TOKENISER = Tokeniser()


def saved_tokeniser(state: Mapping[str, Any], old_rules: str) -> Tokeniser:
    """The tokeniser in a model file's entry. Release 0.1.0 saved none."""
    tokeniser = state.get("tokeniser", Tokeniser(rules=old_rules))
    if not isinstance(tokeniser, Tokeniser):
        raise ValueError("its text column has no tokeniser")
    return tokeniser


def are_pieces(names: Any) -> Bools:
    """Which of these terms are pieces of words. A star that is punctuation stands alone."""
    has_star = pc.and_not(pc.or_(pc.starts_with(names, "*"), pc.ends_with(names, "*")), pc.equal(names, "*"))
    is_run = pc.or_(pc.starts_with(names, "* "), pc.ends_with(names, " *"))
    return np.asarray(pc.and_not(has_star, is_run).to_numpy(zero_copy_only=False))


def _is_count(value: Any, most: float) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool) and 1 <= int(value) <= most


@functools.lru_cache(4096)  # Common words recur from one text to the next.
def _pieces(word: str, lengths: range) -> tuple[str, ...]:
    """Neither the whole word, which is a term already, nor a start or an end alone."""
    pieces: list[str] = []
    for length in lengths:
        inner = [f"*{word[i : i + length]}*" for i in range(len(word) - length + 1)]
        pieces += (f"{word[: length - 1]}*", *inner, f"*{word[1 - length :]}") if 1 < length < len(word) + 2 else inner
    return tuple(pieces)


def _joined(parts: Sequence[Occurrences]) -> Occurrences:
    """Of parts that have no name in common."""
    firsts = np.cumsum([0, *(len(part.names) for part in parts)]).tolist()
    codes = np.concatenate([part.codes + first for part, first in zip(parts, firsts, strict=False)])
    names = pa.concat_arrays([part.names for part in parts])
    return Occurrences(names, codes, np.concatenate([part.rows for part in parts]))


def _ranked(keys: Ints) -> tuple[Array, Array]:
    """``np.unique(keys, return_inverse=True)``. Sorting keys with their positions packed in is several times sooner."""
    bits = len(keys).bit_length()
    if not len(keys) or int(keys.max()).bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)
    keys = keys << bits
    keys |= np.arange(len(keys))
    keys.sort()
    positions, ranks = keys & (2**bits - 1), np.empty(len(keys), np.int32)
    keys >>= bits
    is_first = np.append(True, keys[1:] != keys[:-1])
    ranks[positions] = np.cumsum(is_first, dtype=np.int32) - 1
    return keys[is_first], ranks


def _runs(items: Occurrences, is_tight: Bools, longest: int, touches: Bools | None = None) -> Iterator[Occurrences]:
    """The runs of 1, 2, ... ``longest`` items within a row, and then those of one more whose items all touch.

    A run is a shorter run and one more item, so two codes tell it exactly, and only distinct runs are spelt out.
    A space parts its items, unless the names of both are ``is_tight``.
    """
    yield items
    run, width = items, max(len(items.names), 1)
    places = np.arange(len(items.codes))  # Where each run ends.
    ends_tight, goes_on = is_tight, np.append(items.rows[1:] == items.rows[:-1], False)
    for length in range(2, longest + 1 + (touches is not None and bool(touches.any()))):
        has_next = goes_on[places]
        if length > longest and touches is not None:
            for step in range(longest):
                has_next &= np.append(touches, False)[places + 1 - step]
        places = places[has_next] + 1
        keys, codes = _ranked(run.codes[has_next] * np.int64(width) + items.codes[places])
        heads, tails = np.divmod(keys, width)
        gaps = pa.array([" ", ""], STRING).take((ends_tight[heads] & is_tight[tails]).view(np.int8))
        names = pc.binary_join_element_wise(run.names.take(heads), items.names.take(tails), gaps)
        run, ends_tight = Occurrences(names, codes, items.rows[places]), is_tight[tails]
        yield run


def _word_runs(words: Words, longest: int) -> Iterator[Occurrences]:
    items = Occurrences(pa.array(words.distinct, STRING), words.codes, words.rows)
    return _runs(items, words.roles == UNSPACED, longest, words.touches)


def _all_pieces(words: Words, shortest: int, longest: int) -> Occurrences:
    """`_pieces` of each distinct word, repeated wherever the word occurs."""
    chosen = np.flatnonzero(words.roles == LETTER)
    padded = [f" {words.distinct[code]} " for code in chosen.tolist()]
    points, codes = _ranked(code_points("".join(padded)).astype(np.int64))
    owners = chosen.repeat(np.fromiter(map(len, padded), np.int64, len(padded)))
    characters = Occurrences(pa.array(map(chr, points.tolist()), STRING), codes, owners)
    names, codes, owners = _joined(list(_runs(characters, np.ones(len(points), bool), longest))[shortest - 1 :])

    is_start, is_end = pc.starts_with(names, " "), pc.ends_with(names, " ")
    stars = [pc.if_else(is_edge, pa.scalar("", STRING), pa.scalar("*", STRING)) for is_edge in (is_start, is_end)]
    names = pc.binary_join_element_wise(stars[0], pc.ascii_trim(names, " "), stars[1], pa.scalar("", STRING))
    is_piece = ~pc.and_(is_start, is_end).to_numpy(zero_copy_only=False)
    order = np.flatnonzero(is_piece[codes])
    order = order[np.argsort(owners[order], kind="stable")]
    by_word = (np.cumsum(is_piece, dtype=np.int32) - 1)[codes[order]]

    sizes = np.bincount(owners[order], minlength=len(words.distinct))
    lists = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(sizes)), by_word)
    found = lists.take(words.codes).flatten().to_numpy()
    return Occurrences(names.filter(is_piece), found, words.rows.repeat(sizes[words.codes]))
