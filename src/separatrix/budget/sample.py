"""A sample of bounded size, which adds up over batches as a sum does.

Each row has a key between 0 and 1, a hash of its cells, and each class keeps its rows of lowest key. So the sample does
not depend on the order of the rows or on how they are split, and copies of a row become one, of their total weight.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.budget.batch import Batch
from separatrix.kernels.geometry import is_sparse
from separatrix.svm.labels import require_few_classes

FEWEST_PER_CENTRE, MOST_PER_CENTRE = 4, 50
SAMPLE_BYTES = 100 << 20
_SPARSE_WIDTH = 300  # Batches may disagree on how full sparse rows are, so all count as at most a long text.
_SPARE = 3.0  # Times the rows that a sample keeps, so many should lie under its ceilings.

# By label: a key above which no row is likely to be kept. Without one, every partition sends a whole sample of its own.
Ceilings = dict[Any, float]


def _mixed(bits: Array) -> Array:
    """Scrambles 64-bit words in place, and leaves zero as it is."""
    for shift, factor in ((32, 0x9E3779B97F4A7C15), (29, 0xBF58476D1CE4E5B9)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(32)
    return bits


def keys_of(X: Matrix, seed: int) -> Floats:
    """They are the same for a row's dense and sparse forms."""

    def hashed(cells: Array, columns: Array) -> Array:
        bits = _mixed(np.add(cells, 0.0, dtype=np.float64).view(np.uint64))  # The sum turns -0.0 into 0.0.
        bits *= _mixed(columns.astype(np.uint64) + np.uint64(1)) | np.uint64(1)
        return bits

    if is_sparse(X):
        sums = np.diff(np.cumsum(np.append(np.uint64(0), hashed(X.data, X.indices)))[X.indptr])
    else:
        columns, runs = np.arange(X.shape[1]), cut(len(X), 1 + 30_000 // X.shape[1])
        sums = np.concatenate([np.einsum("ij->i", hashed(X[some], columns)) for some in runs])
    return (_mixed(sums + _mixed(np.array([seed + 1], np.uint64))) + 0.5) / 2.0**64


def steady(values: Any) -> Any:
    """To 32 binary digits, which hides the order in which batches were summed."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(fractions * 2.0**32), exponents - 32)


def even_shares(sizes: Ints, total: int) -> Ints:
    """At most each size, and otherwise equal, so as to sum to at most ``total``."""
    rising = np.sort(sizes)
    fair = (total - (rising.cumsum() - rising)) // np.arange(sizes.size, 0, -1)
    return np.minimum(sizes, fair[(rising > fair).argmax()]) if sizes.sum() > total else sizes


def stacked(parts: list[Matrix]) -> Matrix:
    return sparse.csr_array(sparse.vstack(parts)) if any(map(is_sparse, parts)) else np.vstack(parts)


class Drawn(NamedTuple):
    """The distinct rows of one class that have the lowest keys, in the order of these."""

    keys: Floats
    X: Matrix
    amounts: Floats  # Two rows: each one's total weight, and its number of copies.
    positions: Ints  # Among all the rows.
    is_whole: bool

    @property
    def weights(self) -> Floats:
        return np.asarray(steady(self.amounts[0]))

    @property
    def reach(self) -> float:
        """Every row with a key up to this has been drawn."""
        return np.inf if self.is_whole else float(self.keys[-1])

    def take(self, rows: Ints) -> "Drawn":
        return Drawn(self.keys[rows], self.X[rows], self.amounts[:, rows], self.positions[rows], self.is_whole)

    def first(self, count: int) -> "Drawn":
        return self if count >= self.keys.size else self.take(np.arange(count))._replace(is_whole=False)

    def split(self, most: int) -> "Drawn":
        """With each row's copies as up to so many rows again, which share its weight."""
        parts = np.minimum(self.amounts[1], most).astype(np.int64)
        return self._replace(amounts=self.amounts / parts).take(np.repeat(np.arange(parts.size), parts))

    def joined(self, later: "Drawn") -> "Drawn":
        keys, amounts = np.append(self.keys, later.keys), np.hstack([self.amounts, later.amounts])
        known = np.flatnonzero(keys <= min(self.reach, later.reach))
        first, summed, _ = _distinct(keys[known], amounts[:, known], keys.size)
        rows, positions = known[first], np.append(self.positions, later.positions)
        X = stacked([self.X, later.X])[rows]
        return Drawn(keys[rows], X, summed, positions[rows], self.is_whole and later.is_whole)


def _distinct(keys: Floats, amounts: Floats, most: int) -> tuple[Ints, Floats, bool]:
    """Where the lowest distinct keys first occur, each one's total amounts, and whether there are no others."""
    for count in (2 * most, keys.size):  # Only if they hold many copies are the lowest keys not enough.
        low = np.flatnonzero(keys <= (np.partition(keys, count)[count] if count < keys.size else np.inf))
        _, first, which = np.unique(keys[low], return_index=True, return_inverse=True)
        if first.size > most or low.size == keys.size:
            break
    return low[first[:most]], np.array([np.bincount(which, each[low])[:most] for each in amounts]), first.size <= most


class Sample(NamedTuple):
    budget: int
    drawn: dict[Any, Drawn]  # By label. A class of no weight has none.
    rows: int  # That it was drawn from.

    @classmethod
    def of(cls, batch: Batch, keys: Floats, budget: int, ceilings: Ceilings) -> "Sample":
        members = zip(batch.labels.tolist(), batch.members, strict=True)
        used = {label: rows[~(keys[rows] > ceilings.get(label, np.inf))] for label, rows in members if rows.size}
        most, drawn = _most_rows(budget, batch.X, len(used)), {}
        amounts = np.array([batch.weights, np.ones(keys.size)])
        found = {label: _distinct(keys[rows], amounts[:, rows], most) for label, rows in used.items()}
        shares = _shares([(first.size, is_whole) for first, _, is_whole in found.values()], most)
        for (label, (first, summed, is_whole)), share in zip(found.items(), shares, strict=True):
            rows = used[label][first[:share]]
            drawn[label] = Drawn(keys[rows], batch.X[rows], summed[:, :share], rows, is_whole and share >= first.size)
        return cls(budget, drawn, batch.X.shape[0])

    def merge(self, later: "Sample") -> "Sample":
        drawn = dict(self.drawn)
        for label, new in later.drawn.items():
            moved = new._replace(positions=new.positions + self.rows)
            drawn[label] = drawn[label].joined(moved) if label in drawn else moved
        if drawn:
            most = _most_rows(self.budget, next(iter(drawn.values())).X, len(drawn))
            shares = _shares([(each.keys.size, each.is_whole) for each in drawn.values()], most)
            drawn = {label: each.first(share) for (label, each), share in zip(drawn.items(), shares, strict=True)}
        return Sample(self.budget, drawn, self.rows + later.rows)

    def ceilings_for(self, budget: int) -> Ceilings:
        """For a sample of the same rows, with a larger budget."""
        X, classes = next(iter(self.drawn.values())).X, len(self.drawn)
        growth = _SPARE * _most_rows(budget, X, classes) / _most_rows(self.budget, X, classes)
        return {label: growth * each.reach for label, each in self.drawn.items() if growth * each.reach < 1}


def ceiling_for(importance: Floats, reach: float) -> float:
    """For keys that are divided by each row's importance, given that of the rows with a key up to ``reach``."""
    tries = reach * 2.0 ** np.arange(1, 20)
    return next((each for each in tries if np.minimum(each * importance, 1).mean() >= _SPARE * reach), np.inf)


def _most_rows(budget: int, X: Matrix, classes: int) -> int:
    """Beside its cells, a row has three numbers for each rival class."""
    require_few_classes(classes)
    width = (min(X.shape[1], _SPARSE_WIDTH) if is_sparse(X) else X.shape[1]) + 3 * classes
    centres = max(budget, classes, 100)
    return int(np.clip(SAMPLE_BYTES // (8 * width), FEWEST_PER_CENTRE * centres, MOST_PER_CENTRE * centres))


def _shares(classes: list[tuple[int, bool]], most: int) -> list[int]:
    """For classes of so many rows, whole or not. A rare one keeps them all, and no share grows as more rows come."""
    return list(even_shares(np.array([size if is_whole else most + 1 for size, is_whole in classes], int), most))


def batch_of(classes: list[Drawn], weights: list[Floats]) -> Batch:
    """With the classes numbered from 0."""
    ends = np.cumsum([0, *(each.keys.size for each in classes)])
    members = [np.arange(*span) for span in itertools.pairwise(ends)]
    return Batch(stacked([each.X for each in classes]), np.arange(len(classes)), members, np.concatenate(weights))
