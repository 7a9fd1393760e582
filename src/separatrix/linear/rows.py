"""The rows of X with a constant last column, whose weight gives the intercept, and the products that solvers need.

Work is cut into blocks by the data's shape alone, so the number of threads changes no bit of a result.
"""

import functools
import itertools
import operator
from collections.abc import Callable

import numpy as np
from scipy import sparse

from separatrix._threads import parallel_map
from separatrix._types import Array, Floats, Matrix
from separatrix.kernels.geometry import is_sparse

# Rough times in nanoseconds. Only their ratios matter: they choose among methods that all reach the optimum.
FLOP = 0.04  # In a matrix product or a factorisation.
CALL = 5e3  # A NumPy call on a small array, with the Python around it.
_DENSE_ENTRY, _SPARSE_ENTRY = 0.7, 1.5  # In a product with a vector.
_SPARSE_PAIR = 6.0  # Two entries that meet in a product of sparse matrices.

_BLOCK_ENTRIES = 2**19
_PARTIAL_SUMS = 2**22  # Entries that the partial sums of one total may hold together.


def _row_range(matrix: Matrix, start: int, stop: int) -> Matrix:
    """``matrix[start:stop]``, which SciPy would copy."""
    if not is_sparse(matrix):
        return matrix[start:stop]
    part: Matrix = sparse.csr_array((stop - start, int(matrix.shape[1])), dtype=np.float64)
    starts = matrix.indptr[start : stop + 1]
    entries = slice(starts[0], starts[-1])
    part.data, part.indices, part.indptr = matrix.data[entries], matrix.indices[entries], starts - starts[0]
    return part


def _with_values(matrix: Matrix, values: Floats) -> Matrix:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


class Rows:
    """``matrix`` is a C-ordered array of float32 or float64, or CSR in float64. All arithmetic is in float64.

    Without an intercept, ``constant`` is 0. A vector may also be a stack of vectors, one for each class.
    """

    def __init__(self, matrix: Matrix, constant: float, threads: int = 1) -> None:
        self.matrix, self.constant, self.threads = matrix, constant, threads
        self.count, self.width = int(matrix.shape[0]), int(matrix.shape[1]) + 1
        self.is_sparse, self.entries = is_sparse(matrix), int(matrix.size)
        self._filled = self.entries / max(self.count, 1) + 1
        self.row_time = self._filled * (_SPARSE_ENTRY if self.is_sparse else _DENSE_ENTRY)
        self.visit_time = 2.5 * self.row_time + 60  # In coordinate descent.
        self._dense_gram_time = self.width * (self.width * FLOP + 2)
        self.gram_row_time = min(self._dense_gram_time, self._filled**2 * _SPARSE_PAIR if self.is_sparse else np.inf)
        self.spans = self._spans(self.count, self._filled)

    def take(self, index: Array) -> "Rows":
        return Rows(self._picked(index), self.constant, self.threads)

    @functools.cached_property
    def sample(self) -> tuple[Array, "Rows"]:
        """An eighth of the rows, and their numbers."""
        index = np.flatnonzero(np.random.default_rng(0).integers(8, size=self.count, dtype=np.uint8) == 0)
        return index, self.take(index)

    @functools.cached_property
    def mean_squares(self) -> Floats:
        """Of each column, over a few rows."""
        few = self.take(np.arange(0, self.count, max(1, self.count // 200)))
        return few.column_squares(np.full(few.count, 1 / few.count))

    def _picked(self, index: Array) -> Matrix:
        return self.matrix[index] if self.is_sparse else self.matrix.take(index, axis=0)

    def _spans(self, count: int, entries_per_row: float) -> list[slice]:
        blocks = max(1, int(count * entries_per_row / max(_BLOCK_ENTRIES, 8 * self.width)))
        return [slice(*ends) for ends in itertools.pairwise(count * block // blocks for block in range(blocks + 1))]

    @functools.cached_property
    def _blocks(self) -> list[tuple[slice, Matrix]]:
        if len(self.spans) == 1:
            return [(self.spans[0], self.matrix)]
        return [(span, _row_range(self.matrix, span.start, span.stop)) for span in self.spans]

    def _total(self, term: Callable[[int], Floats], terms: int, size: int) -> Floats:
        """The sum of so many terms, which are arrays of ``size`` entries."""
        groups = min(terms, max(_PARTIAL_SUMS // size, 1), 16)

        def partial_sum(first: int) -> Floats:
            return functools.reduce(operator.iadd, map(term, range(first, terms, groups)))

        return functools.reduce(operator.iadd, parallel_map(partial_sum, range(groups), self.threads))

    def times(self, w: Floats) -> Floats:
        """The score of every row."""
        scores = np.empty((*w.shape[:-1], self.count))
        if w.ndim == 2 and self.is_sparse and self.entries < 8 * self.width:  # Transposing w would cost more.
            parallel_map(lambda k: np.copyto(scores[k], self.times(w[k])), range(len(w)), self.threads)
            return scores
        by_column = np.ascontiguousarray(w[..., :-1].T)

        def fill(block: tuple[slice, Matrix]) -> None:
            np.add((block[1] @ by_column).T, self.constant * w[..., -1:], out=scores[..., block[0]])

        parallel_map(fill, self._blocks, self.threads)
        return scores

    def weighted_sum(self, weights: Floats) -> Floats:
        """Σ weight · row."""

        def term(block: int) -> Floats:
            span, matrix = self._blocks[block]
            return np.asarray(weights[..., span] @ matrix)

        total = np.empty((*weights.shape[:-1], self.width))
        total[..., :-1], total[..., -1] = self._total(term, len(self._blocks), total.size), weights.sum(axis=-1)
        total[..., -1] *= self.constant
        return total

    def column_squares(self, weights: Floats) -> Floats:
        """The diagonal of `gram`."""

        def term(block: int) -> Floats:
            span, matrix = self._blocks[block]
            squares = _with_values(matrix, matrix.data**2) if self.is_sparse else np.square(matrix, dtype=np.float64)
            return np.asarray(weights[span] @ squares)

        return np.append(self._total(term, len(self._blocks), self.width), self.constant**2 * weights.sum())

    def scaled(self, index: Array, factors: Floats) -> Matrix:
        """Some rows, each times its factor, without the constant column."""
        picked = self._picked(index)
        if self.is_sparse:
            return _with_values(picked, picked.data * np.repeat(factors, np.diff(picked.indptr)))
        picked = picked.astype(np.float64, copy=False)
        picked *= factors[:, None]
        return picked

    def transposed(self, columns: Array, factors: Floats) -> Matrix:
        """Some columns, in rising order, as the rows of a matrix. Each row of X is first multiplied by its factor."""
        own = columns[columns < self.width - 1]
        constant = np.tile(self.constant * factors, columns.size - own.size)
        if not self.is_sparse:
            block = np.empty((columns.size, self.count))
            np.multiply(self.matrix.take(own, axis=1).T, factors, out=block[: own.size])
            block.reshape(-1)[own.size * self.count :] = constant
            return block
        part = self.matrix[:, own].tocsc()
        values = np.append(part.data * factors[part.indices], constant)
        places = np.append(part.indices, np.arange(constant.size, dtype=part.indices.dtype))
        starts = np.append(part.indptr, np.array([values.size], part.indptr.dtype))[: columns.size + 1]
        return sparse.csr_array((values, places, starts), shape=(columns.size, self.count))

    def gram(self, index: Array, weights: Floats) -> Floats:
        """Σ weight · row row' over some rows. No weight may be negative."""
        stays_sparse = self.gram_row_time < self._dense_gram_time
        spans = self._spans(index.size, self._filled if stays_sparse else self.width)

        def term(block: int) -> Floats:
            roots = np.sqrt(weights[spans[block]])
            picked, gram = self.scaled(index[spans[block]], roots), np.empty((self.width, self.width))
            gram[-1, :-1] = gram[:-1, -1] = self.constant * (roots @ picked)
            gram[-1, -1] = self.constant**2 * (roots @ roots)
            picked = picked.toarray() if self.is_sparse and not stays_sparse else picked
            gram[:-1, :-1] = (picked.T @ picked).toarray() if stays_sparse else picked.T @ picked
            return gram

        return self._total(term, len(spans), self.width**2)
