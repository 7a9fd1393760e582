"""Count the terms of many texts, a batch at a time on every core."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from separatrix._threads import parallel_map, thread_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.tables.column import Column
from separatrix.tables.splitting import coded, in_groups
from separatrix.tables.tokeniser import STRING, Tokeniser

Result = TypeVar("Result")

BATCH_CHARACTERS = 9_000_000  # A thread needs about 250 MB for so many.
FEW_CHARACTERS = 4000  # Up to here, plain Python is done before the arrays would be set up.
_THREAD_CHARACTERS = 2**17  # Fewer do not repay a thread.
_SHARES = 16
_FEW_GROUPS = 3  # Up to here, a product with each group is sooner than one with a sparse matrix.


def texts_of(column: Column) -> tuple[list[str], Ints]:
    """The distinct texts, so that each is split only once, and which one each row holds. A missing cell is empty."""
    column = column.as_category()
    used, text_of_row = np.unique(column.values, return_inverse=True)
    return [str(column.levels[code]) if code >= 0 else "" for code in used.tolist()], text_of_row


class _Batch(NamedTuple):
    counts: Matrix  # Over the batch's own terms, which are few enough to stay near the processor.
    terms: Array  # The position of each among all the terms.
    rows: slice


@dataclass(frozen=True, eq=False)
class TermCounts:
    """How often each of some texts holds each of its terms. ``names`` are distinct Arrow strings, in no set order."""

    names: Any
    batches: list[_Batch]

    @classmethod
    def of(cls, texts: Sequence[str], tokeniser: Tokeniser) -> Self:
        def count(rows: slice) -> tuple[Any, Matrix, slice]:
            names, codes, places = tokeniser.occurrences(texts[rows])
            return names, _tallied(places, codes, (rows.stop - rows.start, len(names))), rows

        names, counts, rows = zip(*_map_batches(count, texts, tokeniser), strict=True)
        distinct, codes = _united(names)
        terms = np.split(codes, np.cumsum([len(each) for each in names[:-1]], dtype=np.int64))
        return cls(distinct, list(map(_Batch, counts, terms, rows)))

    def only(self, kept: Ints) -> Self:
        """The terms at these positions, in their order."""
        position = np.full(len(self.names), -1, np.int32)
        position[kept] = np.arange(len(kept))

        def narrowed(batch: _Batch) -> _Batch:
            own = np.flatnonzero(position[batch.terms] >= 0)
            return _Batch(batch.counts[:, own], position[batch.terms[own]], batch.rows)

        return type(self)(self.names.take(kept), self._map(narrowed))

    def totals(self, groups: Matrix, *, once: bool = False) -> Floats:
        """``groups @ counts``, for a CSC matrix of the weight of each text in each group, such as a class.

        With ``once``, a term counts once in each text that holds it.
        """

        def total(batch: _Batch) -> Floats:
            counts, weights = batch.counts, groups[:, batch.rows]
            if once:
                counts = sparse.csr_array((np.ones(counts.nnz), counts.indices, counts.indptr), counts.shape)
            if groups.shape[0] <= _FEW_GROUPS:
                return np.array([each @ counts for each in weights.toarray()])
            return np.asarray((weights.tocsr() @ counts).toarray())

        whole = np.zeros((groups.shape[0], len(self.names)))
        for batch, part in zip(self.batches, self._map(total), strict=True):
            whole[:, batch.terms] += part
        return whole

    def rows_with(self, weight: Array) -> Floats:
        """The total weight of the texts that hold each term."""
        return np.asarray(self.totals(sparse.csc_array(weight[np.newaxis]), once=True)[0])

    def matrix(self, use: Callable[[Matrix], Matrix]) -> Matrix:
        """A sparse row for each text: what ``use`` makes of a copy of its counts."""

        def block(batch: _Batch) -> Matrix:
            counts = batch.counts
            entries = counts.data.copy(), batch.terms[counts.indices], counts.indptr
            return use(sparse.csr_array(entries, shape=(counts.shape[0], len(self.names))))

        return stacked(self._map(block))

    def _map(self, work: Callable[[_Batch], Result]) -> list[Result]:
        return parallel_map(work, self.batches, thread_count(None))


def commonest(names: Any, frequency: Array, most: int | None) -> Ints:
    """The positions of the ``most`` frequent terms that occur at all, in the order of their names.

    That order also settles ties, so the choice does not depend on the order of the rows.
    """
    kept = np.flatnonzero(frequency > 0)
    if most is not None and most < len(kept):
        kept = np.flatnonzero(frequency >= np.partition(frequency, -most)[-most])
    kept = kept[pc.sort_indices(names.take(kept)).to_numpy()]
    if most is not None and most < len(kept):
        kept = kept[np.sort(np.argsort(-frequency[kept], kind="stable")[:most])]
    return np.asarray(kept)


def inverse_frequency(rows_with_term: Floats, rows: float) -> Floats:
    """The "idf" of TF-IDF: 1 + log((1 + rows) / (1 + rows that hold the term))."""
    return 1 + np.log((1 + rows) / (1 + rows_with_term))


def weighted(counts: Matrix, weights: Floats, *, once: bool = False) -> Matrix:
    """(1 + log count) * the term's weight, with each row scaled to length 1. It overwrites the counts.

    With ``once``, every count is taken as 1.
    """
    values, sizes = counts.data, np.diff(counts.indptr)
    values[:] = weights[counts.indices] if once else weights[counts.indices] * (1 + np.log(values))
    lengths = np.sqrt(np.add.reduceat(values * values, counts.indptr[:-1][sizes > 0]))
    values /= np.where(lengths > 0, lengths, 1).repeat(sizes[sizes > 0])
    return counts


def no_words(subject: str) -> ValueError:
    return ValueError(
        f"{subject} holds no word to learn from, only empty cells, spaces or punctuation. "
        "Give other text, or leave the column out."
    )


def as_objects(names: Any) -> Array:
    return np.asarray(names.to_numpy(zero_copy_only=False))


def stacked(blocks: Sequence[Matrix]) -> Matrix:
    return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The terms that a model knows, as distinct Arrow strings, and how it finds them in a text."""

    names: Any
    tokeniser: Tokeniser

    @classmethod
    def of(cls, names: Sequence[str] | Array, tokeniser: Tokeniser) -> "Lexicon":
        return cls(pa.array(names, STRING), tokeniser)

    @functools.cached_property
    def position_of(self) -> dict[str, int]:
        return dict(zip(as_objects(self.names).tolist(), range(len(self.names)), strict=True))

    def count(self, texts: Sequence[str]) -> Matrix:
        """A sparse row for each text, with the count of each known term."""
        return stacked(self.map_counts(lambda counts: counts, texts))

    def map_counts(self, use: Callable[[Matrix], Result], texts: Sequence[str]) -> list[Result]:
        """What ``use`` makes of each batch of `count`, which is never held whole."""
        # A batch hashes every known term anew, and in plain Python a text costs as much as 100 more characters.
        if sum(map(len, texts)) + 100 * len(texts) <= max(FEW_CHARACTERS, len(self.names) // 16):
            return [use(self._count_few(texts))]
        return _map_batches(lambda rows: use(self._count_batch(texts[rows])), texts, self.tokeniser)

    def _count_few(self, texts: Sequence[str]) -> Matrix:
        columns: list[int] = []
        counts: list[int] = []
        ends = [0]
        for text in texts:
            found = Counter(map(self.position_of.get, self.tokeniser.terms(text)))
            found.pop(None, None)
            known = sorted(cast("Counter[int]", found))
            columns += known
            counts += map(found.__getitem__, known)
            ends.append(len(columns))
        entries = np.array(counts, np.float64), np.array(columns, np.int32), np.array(ends, np.int32)
        return sparse.csr_array(entries, shape=(len(texts), len(self.names)))

    def _count_batch(self, texts: Sequence[str]) -> Matrix:
        names, codes, rows = self.tokeniser.occurrences(texts)
        columns = pc.index_in(names, self.names).fill_null(-1).to_numpy()[codes]
        is_known = columns >= 0
        return _tallied(rows[is_known], columns[is_known], (len(texts), len(self.names)))


def _map_batches(work: Callable[[slice], Result], texts: Sequence[str], tokeniser: Tokeniser) -> list[Result]:
    total = sum(map(len, texts)) + len(texts)
    shortest, longest = tokeniser.char_ngrams or (1, 0)
    size = 2 * BATCH_CHARACTERS // max(2, tokeniser.ngrams + 3 * (longest + 1 - shortest))
    threads = max(1, min(thread_count(None), total // _THREAD_CHARACTERS))
    rounds = total // (size * threads) + 1
    return parallel_map(work, in_groups(texts, total // (rounds * threads) + 1), threads)


def _united(parts: Sequence[Any]) -> tuple[Any, Array]:
    """The distinct names in these arrays, and the position of each name of each array among them."""
    if len(parts) == 1:
        return parts[0], np.arange(len(parts[0]), dtype=np.int32)
    # Equal names have equal lengths, so threads can share the work by length, each with a smaller hash table.
    names = pa.concat_arrays(parts)
    share_of = pc.binary_length(names).to_numpy().astype(np.uint8) % _SHARES

    def unite(share: int) -> tuple[Ints, Any, Ints]:
        places = np.flatnonzero(share_of == share)
        return places, *coded(pa.chunked_array([names.take(places)]))

    shares = parallel_map(unite, range(_SHARES), thread_count(None))
    codes, first = np.empty(len(names), np.int32), 0
    for places, distinct, own in shares:
        codes[places] = first + own
        first += len(distinct)
    return pa.concat_arrays([distinct for _, distinct, _ in shares]), codes


def _tallied(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """How often each (row, column) occurs. One sort of packed pairs is several times sooner than SciPy's way."""
    keys = rows.astype(np.int64)
    keys <<= 32
    keys |= columns
    keys.sort()
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
    firsts = np.flatnonzero(is_first)
    keys = keys[firsts[:-1]]
    ends = np.searchsorted(keys, np.arange(shape[0] + 1) << 32).astype(np.int32)
    counts = np.subtract(firsts[1:], firsts[:-1], dtype=np.float64)
    return sparse.csr_array((counts, keys.astype(np.int32), ends), shape=shape)
