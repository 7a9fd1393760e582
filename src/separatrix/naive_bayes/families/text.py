"""One column of documents, as a multinomial over its words."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.explanation import Evidence, Skipped, Word
from separatrix.naive_bayes.families.base import Terms, missing_names
from separatrix.naive_bayes.families.multinomial import Multinomial, MultinomialLikelihood, class_totals
from separatrix.naive_bayes.families.vocabulary import Vocabulary
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing
from separatrix.tables.column import objects
from separatrix.tables.names import Key, column_name

# Lower-case runs of two or more letters or digits.
words_of: Callable[[str], list[str]] = CountVectorizer().build_analyzer()


def _word_counts(cells: Cells, code_of: dict[str, int], codes_of: Callable[[list[str]], Iterable[int]]) -> Cells:
    """A sparse row for each document, with an entry for each of its words. Equal documents are split only once."""
    column = cells.columns[0].as_category()
    used, document_of_row = np.unique(column.values, return_inverse=True)
    codes: list[int] = []
    starts = [0]
    for document in objects([*column.levels, ""])[used]:
        codes.extend(codes_of(words_of(str(document))))
        starts.append(len(codes))
    entries = np.ones(len(codes), dtype=np.float32), np.array(codes, dtype=np.int32), np.array(starts)
    documents = sparse.csr_array(entries, shape=(len(used), len(code_of)))
    return replace(cells, source=documents[document_of_row], keys=range(len(code_of)))


@dataclass(frozen=True, eq=False)
class Text(Vocabulary):
    @classmethod
    def count(cls, cells: Cells, labels: Labels) -> Self:
        code_of: dict[str, int] = defaultdict(itertools.count().__next__)
        counts = _word_counts(cells, code_of, lambda words: map(code_of.__getitem__, words))
        return cls.of_seen(objects(code_of), class_totals(counts, labels))

    @functools.cached_property
    def _code_of(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.values.tolist())}

    def encode(self, cells: Cells) -> Cells:
        code_of = self._code_of
        return _word_counts(cells, code_of, lambda words: [code_of[word] for word in words if word in code_of])

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "TextLikelihood":
        words = Multinomial(self.counts).likelihood(self.values.tolist(), class_count, smoothing)
        return TextLikelihood(words.log_prob, words.mean_length, self.values, keys[0])


@dataclass(frozen=True, eq=False)
class TextLikelihood(MultinomialLikelihood):
    words: Array
    key: Key

    family = "text"

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        table, codes = self._seen[0], cells.sparse(slice(row, row + 1)).columns
        counts = Counter(codes.tolist())
        words = tuple(Word(self.words[code], count, count * table[code]) for code, count in counts.items())
        scores = sum((word.log_likelihood for word in words), start=np.zeros(table.shape[1]))
        value = cells.shown(row, 0, np.nan)
        skipped: Skipped | None = "missing" if value is None else None if words else "unseen"
        yield Evidence(self.key, self.family, value, scores, skipped, words)

    def terms(self, keys: Sequence[Key]) -> Terms:
        names = [f"{column_name(self.key)}:{word}" for word in self.words]
        return Terms(names + missing_names(keys), np.pad(self._seen[0], [(0, 1), (0, 0)]))

    def design(self, cells: Cells, rows: slice) -> Matrix:
        missing = cells.columns[0].take(rows).missing[:, np.newaxis]
        return sparse.hstack([cells.source[rows], sparse.csr_array(missing)], format="csr")

    def sample(self, labels: Ints, rng: np.random.Generator) -> Array:
        counts = super().sample(labels, rng)
        documents = (
            " ".join(rng.permutation(np.repeat(self.words[counts.indices[a:b]], counts.data[a:b].astype(int))))
            for a, b in itertools.pairwise(counts.indptr)
        )
        return objects(documents)[:, np.newaxis]
