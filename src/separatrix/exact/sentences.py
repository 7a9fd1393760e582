"""A column of sentences as the columns that Naive Bayes counts: one for each word."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from separatrix._wording import quoted
from separatrix.exact.inputs import as_fraction, is_missing, require_small
from separatrix.exact.tallies import Labelled, Tally, count_presences

MAX_SENTENCES = 200
MAX_CHARACTERS = 50_000
MAX_VOCABULARY = 300

Words = tuple[str, ...]


@dataclass(frozen=True)
class Sentences:
    """A text column and the query's sentence, cut into words. None stands for a missing one."""

    column: str
    rows: tuple[Words | None, ...]
    query: Words | None
    labelled: Labelled
    by_presence: bool  # The Bernoulli model, which asks of each word only whether a sentence has it.
    taken: Collection[str] = ()  # Names that mean something else, such as the other columns.

    @cached_property
    def vocabulary(self) -> Words:
        return tuple(dict.fromkeys(word for row in self.rows for word in row or ()))

    @property
    def unknown(self) -> Words:
        """The query's words that no row has."""
        return tuple(word for word in dict.fromkeys(self.query or ()) if word not in self.vocabulary)

    @cached_property
    def names(self) -> Words:
        """What each word of the vocabulary is called as a column."""
        return tuple(f"{word} (in {self.column})" if word in self.taken else word for word in self.vocabulary)

    def tallies(self) -> list[Tally]:
        if self.by_presence:
            sets = [None if row is None else set(row) for row in self.rows]
            columns = ([None if row is None else int(word in row) for row in sets] for word in self.vocabulary)
            return [count_presences(*pair, self.labelled) for pair in zip(self.names, columns, strict=True)]
        counters = [Counter(word for row in group for word in row) for group in self.labelled.split(self.rows)]
        counts = tuple(tuple(Fraction(counter[word]) for word in self.vocabulary) for counter in counters)
        return [Tally(self.column, "counts", self.names, counts)]

    def asked(self) -> dict[str, int | None]:
        """The query's value for each word's column."""
        if self.query is None:
            return {self.column: None}
        counts = Counter(set(self.query) if self.by_presence else self.query)
        return {name: counts[word] for name, word in zip(self.names, self.vocabulary, strict=True)}


def has_phrases(cells: Sequence[object]) -> bool:
    """Whether some cell is more than one word."""
    return any(isinstance(cell, str) and len(_words(cell[:200], is_spaced=False)) > 1 for cell in _texts(cells))


def are_sentences(cells: Sequence[object]) -> bool:
    """Whether cells are running text, not categories such as "light rain": few repeat, and they have several words."""
    texts = _texts(cells)
    if 4 * len(set(texts)) <= 3 * sum(not is_missing(cell) for cell in cells):
        return False
    lengths = [len(_words(text[:200], is_spaced=False)) for text in texts[:MAX_SENTENCES]]
    return max(lengths) > 2 and 2 * sum(length > 1 for length in lengths) > len(lengths)


def read_sentences(
    column: str, cells: Sequence[object], query: object, labelled: Labelled, by_presence: bool, taken: Collection[str]
) -> Sentences:
    texts = [None if is_missing(cell) else str(cell) for cell in (*cells, query)]
    require_small(len(cells), MAX_SENTENCES, "sentences")
    require_small(sum(len(text or "") for text in texts), MAX_CHARACTERS, "characters of text")
    is_spaced = 2 * sum(len(text.split()) > 1 for text in texts[:-1] if text) > len(cells)
    *rows, asked = (None if text is None else _words(text, is_spaced) for text in texts)
    sentences = Sentences(column, tuple(rows), asked, labelled, by_presence, taken)
    if not sentences.vocabulary:
        raise ValueError(f"Column {quoted(column)} has no words; name the column that holds the sentences.")
    require_small(len(sentences.vocabulary), MAX_VOCABULARY, "different words")
    return sentences


def _texts(cells: Sequence[object]) -> list[str]:
    """The cells that have letters, other than numbers such as 1e-5."""
    return [
        cell for cell in cells if isinstance(cell, str) and any(map(str.isalpha, cell)) and as_fraction(cell) is None
    ]


def _words(text: str, is_spaced: bool) -> Words:
    """In a script such as Chinese each character is a word, unless the sentences come with spaces between words."""
    from separatrix.tables.splitting import split

    words: list[str] = []
    pieces, _, touches = split(text)
    for piece, is_touching in zip(pieces, touches, strict=True):
        words.append(words.pop() + piece if is_spaced and is_touching else piece)
    return tuple(words)
