"""Kernel values straight from the kernel's formula, in float64, and the descent that steps on them."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut, row_count, take_rows
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._warmup import should_compile
from separatrix.engine import costs
from separatrix.engine.backend import Backend, Gram, Outgrown, Sum, Traits, end_to_end, sums_for
from separatrix.engine.bursts import Burst, BurstDescent, Taken
from separatrix.engine.certificate import noise_share
from separatrix.engine.champions import Champions
from separatrix.engine.directions import directions_of
from separatrix.engine.expansion import Expansion, Predictor
from separatrix.engine.plan import Plan
from separatrix.engine.problem import ROUNDOFF, Dual, Precision, Variables
from separatrix.engine.reference.smo import smo
from separatrix.engine.rows import centre_for, kernel_values, measured_from, narrowed
from separatrix.kernels.forms import PRECOMPUTED, degree_of, explicit_features, is_definite
from separatrix.kernels.geometry import dense, dots, is_sparse
from separatrix.kernels.standard import Linear

_ROUNDINGS = 100  # In a kernel value and its sum with others, relative to the sizes of its two rows.


class ReferenceGram(Gram):
    def _prepare(self, kernel: Any, X: Any, centre_on: Ints | None) -> None:
        self._kernel, self._X, self.count = kernel, X, row_count(X)
        self.traits = Traits("reference", "the kernel's formula", is_definite(kernel), noise_share(degree_of(kernel)))
        if (transform := explicit_features(kernel)) is not None:
            self._kernel, self._features = Linear(), transform(X)
            self.centre = None if centre_on is None else centre_for(self._features, centre_on)
            self._X = measured_from(self._features, self.centre)
            self.traits = self.traits._replace(columns=self._X.shape[1])
            with np.errstate(over="ignore"):
                self.squares = dense((self._X * self._X).sum(axis=1))
        self.threads, self.is_stored = 1, 8 * self.count**2 <= max(self.cache_bytes, costs.NUMPY_MATRIX_BYTES)
        self._stored: list[Floats] = []  # Shared with every view.

    def features(self) -> Matrix:
        return self._features

    def _computed(self, left: Ints | slice, right: Ints | slice) -> Floats:
        rows = take_rows(self._X, left)
        if self._kernel == PRECOMPUTED:
            return dense(rows[:, right])
        return kernel_values(self._kernel, rows, take_rows(self._X, right))

    def stored(self) -> Floats:
        """Half of it is computed, a few rows at a time."""
        if not self._stored:
            self._stored.append(matrix := np.empty((self.count, self.count)))
            for rows in cut(self.count, costs.NUMPY_BLOCK_ROWS):
                matrix[rows, rows.start :] = self._computed(rows, slice(rows.start, None))
                matrix[rows.stop :, rows] = matrix[rows, rows.stop :].T
        return self._stored[0]

    def between(self, left: Ints, right: Ints) -> Floats:
        return self._stored[0][left[:, None], right] if self._stored else self._computed(left, right)

    def among(self, rows: Ints) -> Floats:
        return self.between(rows, rows)

    def diagonal(self, rows: Ints) -> Floats:
        if self.is_stored:
            return self.stored()[rows, rows]
        pieces = cut(rows.size, costs.NUMPY_BLOCK_ROWS // 8)
        return np.concatenate([self.among(rows[piece]).diagonal() for piece in pieces])

    @np.errstate(over="ignore", invalid="ignore")
    def expansion(self, dual: Dual, weights: Floats, at: Ints, precision: Precision) -> tuple[Floats, Floats]:
        return end_to_end(map(self._summed, sums_for(dual, weights, at)))

    def _summed(self, request: Sum) -> tuple[Floats, Floats]:
        targets, sources, weights = request
        if not sources.size:
            return np.zeros(targets.size), np.zeros(targets.size)
        if self.is_explicit:  # Through w, which loses no digits where the terms cancel.
            w = directions_of(self._features[sources], weights[:, None], centre=self.centre)
            return dots(self._X[targets], w)[:, 0], np.zeros(targets.size)
        sizes = [np.sqrt(np.abs(self.diagonal(rows))) for rows in (sources, targets)]
        pieces = cut(targets.size, max(1, costs.BLOCK_VALUES // sources.size))
        values = np.concatenate([weights @ self.between(sources, targets[piece]) for piece in pieces])
        return values, _ROUNDINGS * ROUNDOFF[np.float64] * (np.abs(weights) @ sizes[0]) * sizes[1]

    def descent(self, dual: Dual, v: Variables, plan: Plan) -> "_Descent":
        return _Descent(dual, v, self, plan)


class _Descent(BurstDescent):
    _gram: ReferenceGram

    def burst_length(self, variables: int) -> int:
        return variables // 4 + 30

    def smo(self, bursts: list[Burst]) -> list[Taken]:
        gram, sizes = self._gram, np.array([burst.row.size for burst in bursts])
        is_present = np.arange(sizes.max()) < sizes[:, None]

        def padded(arrays: Any, padding: float = 0) -> Array:
            table = np.full(is_present.shape, padding, arrays[0].dtype)
            table[is_present] = np.concatenate(arrays)
            return table

        def kernel_row(i: Ints) -> Floats:
            own = row[np.arange(len(row)), i, None]
            if gram.is_stored:
                return np.asarray(gram.stored().take(own * gram.count + row))
            return np.vstack([gram.between(*rows) for rows in zip(own, row, strict=True)])

        *numbers, groups = zip(*(burst.v for burst in bursts), strict=True)
        v, row = Variables._make([*map(padded, numbers), padded(groups, -1)]), padded([burst.row for burst in bursts])
        goal, limit = np.array([burst.goal for burst in bursts]), np.array([burst.steps for burst in bursts])
        steps = smo(v, kernel_row, padded([gram.diagonal(burst.row) for burst in bursts]), goal, limit)
        for burst, coef, neg_gradient in zip(bursts, v.coef, v.neg_gradient, strict=True):
            burst.v.coef[:], burst.v.neg_gradient[:] = coef[: burst.row.size], neg_gradient[: burst.row.size]
        gram.watch.check()
        seconds = float(steps.max()) * (costs.NUMPY_STEP + costs.NUMPY_VARIABLE * row.size)
        # The first bursts were counted when this back end was chosen.
        if bursts[0].rounds >= 4 and should_compile("svm", seconds + len(bursts) * costs.NUMPY_PROBLEM / 4):
            raise Outgrown
        share = 1e9 * seconds / len(bursts)
        return [Taken(taken, burst.rounds + 1, share) for burst, taken in zip(bursts, steps.tolist(), strict=True)]


class ReferencePredictor(Predictor):
    """Explicit features and precomputed values need only a matrix product, so they nearly always come here."""

    def __init__(self, expansion: Expansion) -> None:
        self._kernel, self._sources, self._weights = expansion.kernel, expansion.sources, expansion.weights
        self._transform = explicit_features(self._kernel)
        self._directions: Matrix = None if self._transform is None else expansion.directions
        self._champions: Champions | None = None

    def pieces(self, X: Any, threads: int, precision: Precision) -> tuple[int, int]:
        sources, outputs = self._weights.shape
        width = sources if self._transform is None else 256 if is_sparse(X) else X.shape[1]
        return min(costs.PIECE_VALUES // outputs, costs.BLOCK_VALUES // max(width, 1)), 1

    def similarities(self, X: Any) -> Floats:
        if self._kernel == PRECOMPUTED:
            return dense(X[:, self._sources])
        return kernel_values(self._kernel, X, self._sources) if self._weights.shape[0] else np.empty((row_count(X), 0))

    def values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        values = (
            self.similarities(X) @ self._weights if self._transform is None else self._through_w(self._transform(X))
        )
        return np.ascontiguousarray(values.T), np.zeros((1, len(values)))

    def quick_winners(self, X: Any, intercept: Floats, order: Ints, orientation: float, threads: int) -> Ints | None:
        if not isinstance(self._directions, np.ndarray) or is_sparse(X) or intercept.size < costs.KNOCKOUT_PAIRS:
            return None
        assert self._transform is not None
        champions = self._champions = self._champions or Champions(self._directions, order.size)
        pieces = cut(len(X), 1 + costs.BLOCK_VALUES // max(self._directions.shape[1], order.size))
        return np.concatenate([champions.of(self._transform(X[rows]), np.asarray(intercept)) for rows in pieces])

    @np.errstate(over="ignore", invalid="ignore")  # Whoever finishes the values looks for an overflow.
    def _through_w(self, features: Matrix) -> Floats:
        if not is_sparse(self._directions):
            return dots(features, self._directions)
        used, w = self._narrow_directions
        return dense(narrowed(features, used) @ w if is_sparse(features) else features[:, used] @ w[:-1])

    @functools.cached_property
    def _narrow_directions(self) -> tuple[Array, Matrix]:
        used = np.unique(self._directions.indices)
        w = narrowed(self._directions, used).T
        return used, w.toarray() if w.shape[0] * w.shape[1] <= costs.BLOCK_VALUES else sparse.csr_array(w)


BACKEND = Backend(ReferenceGram, ReferencePredictor)
