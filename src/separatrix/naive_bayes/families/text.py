"""One column of documents, as a multinomial over its words."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.explanation import Evidence, Skipped, Word
from separatrix.naive_bayes.families.base import Terms, added, missing_names
from separatrix.naive_bayes.families.multinomial import Multinomial, MultinomialLikelihood
from separatrix.naive_bayes.families.vocabulary import Vocabulary
from separatrix.naive_bayes.labels import Labels
from separatrix.naive_bayes.smoothing import Smoothing
from separatrix.tables.column import objects
from separatrix.tables.names import Key, column_name
from separatrix.tables.splitting import coded
from separatrix.tables.terms import Lexicon, TermCounts, as_objects, commonest, texts_of
from separatrix.tables.tokeniser import DEFAULT_TOKENISER, STRING, Tokeniser, saved_tokeniser


@dataclass(frozen=True, eq=False)
class Text(Vocabulary):
    """Every term is counted, so that batches add up exactly. Only the commonest ``max_terms`` are used or saved."""

    tokeniser: Tokeniser

    @classmethod
    def count(cls, cells: Cells, labels: Labels, tokeniser: Tokeniser = DEFAULT_TOKENISER) -> Self:
        texts, text_of_row = texts_of(cells.columns[0])
        counts = TermCounts.of(texts, tokeniser)
        weights = sparse.csc_array((labels.weights, (labels.codes, text_of_row)), (len(labels.classes), len(texts)))
        return cls._in_order(counts.names, counts.totals(weights), tokeniser)

    @classmethod
    def _in_order(cls, names: Any, counts: Floats, tokeniser: Tokeniser) -> Self:
        seen = commonest(names, counts.max(axis=0), None)
        return cls(as_objects(names.take(seen)), counts[:, seen], tokeniser)

    def combine(self, other: Self, sign: int) -> Self:
        if self.tokeniser != other.tokeniser:
            raise ValueError("Cannot merge models that split text by the rules of different releases; fit both anew.")
        names, codes = coded(pa.chunked_array([pa.array(part.values, STRING) for part in (self, other)]))
        counts, theirs = np.pad(self.counts, [(0, 0), (0, len(names) - len(self.values))]), codes[len(self.values) :]
        counts[:, theirs] = added(counts[:, theirs], other.counts, sign)
        return self._in_order(names, counts, self.tokeniser)

    @functools.cached_property
    def _used(self) -> Ints | slice:
        most = self.tokeniser.max_terms
        if most is None or most >= len(self.values):
            return slice(None)
        return commonest(pa.array(self.values, STRING), self.counts.sum(axis=0), most)

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.of(self.values[self._used], self.tokeniser)

    def encode(self, cells: Cells) -> Cells:
        texts, text_of_row = texts_of(cells.columns[0])
        counts = self._lexicon.count(texts)
        return replace(cells, source=counts[text_of_row], keys=range(counts.shape[1]))

    def likelihood(self, keys: Sequence[Key], class_count: Floats, smoothing: Smoothing) -> "TextLikelihood":
        terms = self.values[self._used]
        words = Multinomial(self.counts[:, self._used]).likelihood(terms.tolist(), class_count, smoothing)
        return TextLikelihood(words.log_prob, words.mean_length, terms, keys[0], self.tokeniser)

    def state(self) -> dict[str, Any]:
        return {"values": self.values[self._used], "counts": self.counts[:, self._used], "tokeniser": self.tokeniser}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], classes: int, columns: int) -> Self:
        return super().from_state({**state, "tokeniser": cls.saved_tokeniser(state)}, classes, columns)

    @staticmethod
    def saved_tokeniser(state: Mapping[str, Any]) -> Tokeniser:
        return saved_tokeniser(state, "0.1 bayes")


@dataclass(frozen=True, eq=False)
class TextLikelihood(MultinomialLikelihood):
    words: Array
    key: Key
    tokeniser: Tokeniser

    family = "text"

    def evidence(self, cells: Cells, row: int) -> Iterator[Evidence]:
        table, known, value = self.seen[0], cells.sparse(slice(row, row + 1)), cells.shown(row, 0, np.nan)
        found = {
            self.words[code]: Word(self.words[code], int(count), count * table[code])
            for code, count in zip(known.columns.tolist(), known.values.tolist(), strict=True)
        }
        words = tuple(found[term] for term in dict.fromkeys(self.tokeniser.terms(str(value))) if term in found)
        scores = sum((word.log_likelihood for word in words), start=np.zeros(table.shape[1]))
        skipped: Skipped | None = "missing" if value is None else None if words else "unseen"
        yield Evidence(self.key, self.family, value, scores, skipped, words)

    def terms(self, keys: Sequence[Key]) -> Terms:
        names = [f"{column_name(self.key)}:{word}" for word in self.words]
        return Terms(names + missing_names(keys), np.pad(self.seen[0], [(0, 1), (0, 0)]))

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
