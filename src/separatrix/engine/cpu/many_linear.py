"""Predicts with a sparse linear model of many classes, whose thousands of pairs mostly need no score."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut
from separatrix._threads import parallel_map
from separatrix._types import Array, Floats, Ints
from separatrix.engine import costs
from separatrix.engine.cpu.loops.knockout import Columns, knockout
from separatrix.engine.reference.backend import ReferencePredictor
from separatrix.engine.rows import narrowed


class ManyLinear(ReferencePredictor):
    @functools.cached_property
    def _columns(self) -> tuple[Array, Columns]:
        used = np.unique(sparse.csr_array(self._directions).indices)  # A hard margin may have kept a dense w.
        w = sparse.csr_array(narrowed(self._directions, used).T)
        is_common = np.diff(w.indptr) > costs.COMMON_SHARE * w.shape[1]
        rest = sparse.csr_array(sparse.diags_array(~is_common * 1.0) @ w)
        rest.eliminate_zeros()
        place, largest = np.where(is_common, is_common.cumsum() - 1, -1), abs(w).max(axis=1).toarray().ravel()
        parts = rest.indptr.astype(np.int64), rest.indices.astype(np.int32), rest.data
        return used, Columns(w[is_common].toarray(), place, *parts, largest)

    def quick_winners(self, X: Any, intercept: Floats, order: Ints, orientation: float, threads: int) -> Ints | None:
        if (np.diff(order) < 0).any():  # An imported model settles ties in an order of its own.
            return None
        used, w = self._columns
        rows, intercept = narrowed(X, used), np.array(intercept, np.float64)
        cells, columns, starts = (
            rows.data.astype(np.float64),
            rows.indices.astype(np.int32),
            rows.indptr.astype(np.int64),
        )

        def some(piece: slice) -> Ints:
            return knockout(cells, columns, starts[piece.start : piece.stop + 1], w, intercept, order.size)

        return np.concatenate(parallel_map(some, cut(X.shape[0], 1 + costs.BLOCK_VALUES // intercept.size), threads))
