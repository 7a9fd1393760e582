"""Hands each request of the solver to the part of this back end that the plan names."""

import itertools
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.backend import Backend, Descent, Sum, end_to_end, sums_for
from separatrix.engine.cpu.batched import Batched, Pools
from separatrix.engine.cpu.centres import CpuCentres
from separatrix.engine.cpu.descent import WorkingSets
from separatrix.engine.cpu.gram import CpuGram, merged
from separatrix.engine.cpu.linear import Features, feature_rows
from separatrix.engine.cpu.loops.features import add_rows, project_each
from separatrix.engine.cpu.many_linear import ManyLinear
from separatrix.engine.cpu.predictor import CpuPredictor
from separatrix.engine.cpu.symmetry import own_sums
from separatrix.engine.expansion import Expansion, Predictor
from separatrix.engine.plan import Plan, batch_rows_for
from separatrix.engine.problem import Dual, Precision, Variables
from separatrix.engine.segments import Segments
from separatrix.kernels.forms import explicit_features
from separatrix.kernels.geometry import is_sparse

_ROUGH = 1e-9  # An error bound above it is worth a sum through w, which has next to none.


class _Gram(CpuGram):
    _own_pools: Pools | None = None  # Only a batch's view has them, or a tiny fit.

    def descent(self, dual: Dual, v: Variables, plan: Plan) -> Descent:
        return (
            Batched(dual, v, self, plan, self._pools) if plan.descent == "batched" else WorkingSets(dual, v, self, plan)
        )

    def among(self, rows: Ints) -> Floats:
        return self._pools.among(rows) if self.traits.is_tiny else super().among(rows)

    def _largest(self, rows: Ints, problems: Segments) -> Floats:
        if self.traits.is_tiny and self.traits.definite:
            return problems.max(np.abs(self._pools[np.float64].diagonal[rows]))
        return super()._largest(rows, problems)

    def coordinate_descent(self, row: Ints, v: Variables, tol: float) -> None:
        assert isinstance(self.evaluator, Features)
        self.evaluator.coordinate_descent(self.data, row, v, tol, self.watch)

    @property
    def _pools(self) -> Pools:
        # In Python 3.11 a cached_property has one lock for all its objects, so the threads would take turns.
        self._own_pools = self._own_pools or Pools(self, is_stored=batch_rows_for(self) == "stored")
        return self._own_pools

    def expansion(self, dual: Dual, weights: Floats, at: Ints, precision: Precision) -> tuple[Floats, Floats]:
        if not self.is_batched:
            return end_to_end(self._summed(each, precision, dual.repeats) for each in sums_for(dual, weights, at))

        def through_w(at: Ints) -> Floats:
            return project_each(self.data.rows, dual.row, dual.problems.stops, weights, at)

        if self.squares is not None and not self._pools.stores_float64:
            return through_w(at), np.zeros(at.size)
        values, bound = self._pools.expansion(dual, weights, at)
        if self.squares is not None:
            # The bounds never fall far below the roundoff, so beside tiny kernel values they are all rough.
            limit = _ROUGH * min(self.squares.item(self.squares.argmax()), 1.0)
            if not bound.item(bound.argmax()) <= limit:
                is_rough = ~(bound <= limit)
                values[is_rough], bound[is_rough] = through_w(at[is_rough]), 0.0
        return values, bound

    def _summed(self, request: Sum, precision: Precision, repeats: bool) -> tuple[Floats, Floats]:
        if repeats:
            targets, place = np.unique(request.targets, return_inverse=True)
            values, bound = self._summed(Sum(targets, *merged(request.sources, request.weights)), precision, False)
            return values[place], bound[place]
        is_dear = self.traits.has_float32 and self.traits.cost > costs.WIDE_COST and self.evaluator.near_share == 1
        if precision is np.float64 and is_dear:
            return self._summed_by_halves(*request)
        values, bound = self.sums(*request, precision)
        return values, bound * (not self.evaluator.keeps_w)  # Its w is exact.

    def _summed_by_halves(self, targets: Ints, sources: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """A certificate's targets are mostly support vectors, whose values with each other need computing only once."""
        is_source, is_target = np.isin(targets, sources, kind="table"), np.isin(sources, targets, kind="table")
        if np.count_nonzero(is_source) < 256:
            return self.sums(targets, sources, weights, np.float64)
        values, bound = np.empty((2, targets.size))
        # The first of them is summed directly too, as the rest leave their own part out of the bound.
        first, direct = is_source.argmax(), ~is_source
        direct[first] = True
        values[direct], bound[direct] = self.sums(targets[direct], sources, weights, np.float64)
        own = sources[is_target]  # Both sides list the rows that they share in one order.
        values[is_source], rest = self.sums(own, sources[~is_target], weights[~is_target], np.float64)
        values[is_source] += own_sums(self, own, weights[is_target])
        bound[is_source] = np.maximum(rest, bound[first])
        return values, bound


def _predictor(expansion: Expansion) -> Predictor:
    return ManyLinear(expansion) if explicit_features(expansion.kernel) else CpuPredictor(expansion)


class _Backend(Backend):
    def centres(self, kernel: Any, rows: Matrix) -> CpuCentres:
        return CpuCentres(kernel, rows)

    def accurate_product(self, weights: Matrix, rows: Matrix) -> Matrix:
        if is_sparse(rows):
            is_quicker = weights.shape[1] * rows.shape[1] <= costs.BLOCK_VALUES
        else:
            is_quicker = not is_sparse(weights) and np.count_nonzero(weights) <= costs.DENSE_TERMS * len(rows)
        if not is_quicker:
            return super().accurate_product(weights, rows)
        features, w = (
            feature_rows(rows, np.zeros(0 if is_sparse(rows) else rows.shape[1])),
            np.zeros((weights.shape[1], rows.shape[1])),
        )
        if not is_sparse(rows):
            for own, column in zip(w, weights.T, strict=True):
                add_rows(features, used := column.nonzero()[0], column[used], own)
            return w
        by_output = sparse.csc_array(weights)
        index = by_output.indices.astype(np.int64)
        for own, (first, stop) in zip(w, itertools.pairwise(by_output.indptr), strict=True):
            add_rows(features, index[first:stop], by_output.data[first:stop], own)
        return sparse.csr_array(w)


BACKEND = _Backend(_Gram, _predictor)
