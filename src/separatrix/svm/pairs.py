"""One-against-one bookkeeping. Pairs run (0, 1), (0, 2), ..., (1, 2), ..., and the first of each is positive.

``dual_coef`` is LIBSVM's table, with a column per support vector: against class j, a vector of class i has its
coefficient in line j - 1 if i < j, and in line j otherwise.
"""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.kernels.geometry import dense

_CELLS_AT_ONCE = 1 << 18


class Pair(NamedTuple):
    """Two classes' rows, the positive ones first."""

    labels: tuple[Any, Any]
    row: Ints
    sign: Floats
    weight: Floats
    earlier: Floats | None  # The last fit's multipliers, for a warm start.


def pairs_of(classes: int) -> tuple[Ints, Ints]:
    first, second = np.nonzero(np.arange(classes)[:, None] < np.arange(classes))
    return first, second


def pair_number(i: Any, j: Any, classes: int) -> Any:
    first, second = np.minimum(i, j), np.maximum(i, j)
    return first * (2 * classes - first - 3) // 2 + second - 1


def pairs_in_order(order: Ints) -> tuple[Ints, Floats]:
    """With the classes listed in ``order``: each pair's present number, and -1 where its two classes change places."""
    first, second = (order[side] for side in pairs_of(order.size))
    return pair_number(first, second, order.size), np.where(first < second, 1.0, -1.0)


def weights_by_pair(dual_coef: Matrix, per_class: Array) -> sparse.csr_array:
    """The coefficients with a row per support vector and a column per pair. Runs of vectors bound the scratch space."""
    classes, count = per_class.size, dual_coef.shape[1]
    own, pairs = np.repeat(np.arange(classes), per_class), classes * (classes - 1) // 2
    index = np.int32 if max(classes * count, pairs) < 2**31 else np.int64
    starts = np.cumsum(np.append(0, (dual_coef != 0).sum(axis=0)), dtype=index)
    data, pair = np.empty(starts[-1]), np.empty(starts[-1], index)
    for run in cut(count, 1 + _CELLS_AT_ONCE // classes):
        block, span = dense(dual_coef[:, run]).T, slice(starts[run.start], starts[run.stop])
        vector, line = block.nonzero()
        mine = own[run][vector]
        data[span], pair[span] = block[vector, line], pair_number(mine, line + (line >= mine), classes)
    return sparse.csr_array((data, pair, starts), shape=(count, pairs))


class Pairing:
    """Splits rows into pairs, and gathers the pairs' coefficients. Rows of class -1 take no part."""

    def __init__(self, codes: Ints, labels: list[Any], weights: Floats) -> None:
        self.codes, self.labels, self.weights = codes, labels, weights
        self._order = np.argsort(codes, kind="stable")
        self.members = np.split(self._order, np.searchsorted(codes[self._order], np.arange(len(labels))))[1:]
        self._table = np.zeros((len(labels) - 1, codes.size))
        self.pairs: list[tuple[int, int]] = list(zip(*(side.tolist() for side in pairs_of(len(labels))), strict=True))
        self._earlier: dict[tuple[Any, Any], tuple[Array, Floats]] = {}

    def remember(self, labels: list[Any], support: Array, weights: sparse.csr_array) -> None:
        """Take an earlier model's multipliers as starting points, for the labels and rows that still exist."""
        by_pair = weights.tocsc()
        for pair, (i, j) in enumerate(zip(*pairs_of(len(labels)), strict=True)):
            span = slice(*by_pair.indptr[pair : pair + 2])
            rows = support[by_pair.indices[span]]
            exists = rows < self.codes.size
            self._earlier[labels[i], labels[j]] = rows[exists], np.abs(by_pair.data[span][exists])

    @property
    def sizes(self) -> list[int]:
        return [self.members[i].size + self.members[j].size for i, j in self.pairs]

    @property
    def is_warm(self) -> bool:
        return bool(self._earlier)

    def pair(self, i: int, j: int) -> Pair:
        row, labels = np.concatenate((self.members[i], self.members[j])), (self.labels[i], self.labels[j])
        sign, start = np.ones(row.size), None
        sign[self.members[i].size :] = -1
        if labels in self._earlier:
            start = np.bincount(*self._earlier[labels], minlength=self.codes.size)[row].astype(np.float64)
        return Pair(labels, row, sign, self.weights[row], start)

    def record(self, i: int, j: int, coef: Floats) -> None:
        first, second = self.members[i], self.members[j]
        self._table[j - 1, first], self._table[i, second] = coef[: first.size], coef[first.size :]

    def record_many(self, rows: Ints, rivals: Ints, coef: Floats) -> None:
        """Each row's coefficient against a rival class."""
        self._table[rivals - (rivals > self.codes[rows]), rows] = coef

    def without_pairs(self) -> Self:
        """A copy that is light to send, from which `with_pairs` makes one that can be solved."""
        light = copy.copy(self)
        light.pairs, light._table = [], np.empty((0, 0))
        return light

    def with_pairs(self, pairs: list[tuple[int, int]]) -> Self:
        """A copy for these pairs alone, with nothing recorded."""
        part = copy.copy(self)
        part.pairs, part._table = pairs, np.zeros((len(self.labels) - 1, self.codes.size))
        return part

    def add(self, support: Ints, dual_coef: Floats) -> None:
        """Take in the `support` of a copy that solved other pairs."""
        self._table[:, support] += dual_coef

    def support(self) -> tuple[Ints, Floats]:
        """The support rows, grouped by class, and their ``dual_coef``."""
        support = self._order[np.asarray(self._table.any(axis=0))[self._order]]
        return support, self._table[:, support]
