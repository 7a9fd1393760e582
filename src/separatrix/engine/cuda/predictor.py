"""Evaluates a fitted model on the device, in float64."""

import copy
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut
from separatrix._types import Array, Floats
from separatrix.engine.cuda.device import Budget, cupy, explaining_failures, launch_over, paced
from separatrix.engine.cuda.formula import MOST_SOURCES, Formula, Rows, tiles
from separatrix.engine.cuda.formulas import Lookup, Numbered, formula_for
from separatrix.engine.cuda.rows import Resident
from separatrix.engine.expansion import Expansion, Predictor
from separatrix.engine.problem import Precision
from separatrix.kernels.forms import PRECOMPUTED, explicit_features
from separatrix.kernels.standard import Linear

_PIECE_VALUES = 1 << 22  # Of output.
_MOST_BLOCKS = 65535  # Along a grid's second axis.


class _Model:
    """A model's sources and weights on one device. With explicit features, the sources are each output's w."""

    def __init__(self, expansion: Expansion) -> None:
        xp, kernel = cupy(), expansion.kernel
        self._outputs, self._budget = expansion.weights.shape[1], Budget.now()
        self._transform = explicit_features(kernel) if type(kernel) is not Linear else None
        self._weights: Any = None
        self._height = 1  # Of a tile that must span all the rows of a piece.
        self._formula: Formula
        if explicit_features(kernel) is not None:
            self._formula, self._sources = formula_for(Linear(), Resident(expansion.directions), self._budget)
            return
        if kernel == PRECOMPUTED:
            self._formula, self._sources = Lookup(), Numbered(xp.asarray(expansion.sources, np.int64))
        else:
            self._formula, self._sources = formula_for(kernel, Resident(expansion.sources), self._budget)
        if self._outputs == 1:
            self._weights = xp.asarray(expansion.weights.toarray().ravel(), np.float64)
            return
        self._height, self._weights = min(MOST_SOURCES, int(self._budget.tile**0.5)), []
        for run in cut(len(self._sources), self._height):
            part = sparse.csc_array(expansion.weights[run])
            arrays = xp.asarray(part.indptr, np.int64), xp.asarray(part.indices, np.int64), xp.asarray(part.data)
            self._weights.append((run, arrays))

    def piece_size(self, X: Resident) -> int:
        """How many rows to take at once."""
        width = max(1, X.host.nnz // X.shape[0]) if self._formula.keeps_sparse and X.is_sparse else X.shape[1]
        return max(1, min(_PIECE_VALUES // self._outputs, self._budget.tile // max(width, self._height)))

    def values(self, X: Resident) -> Floats:
        """With a row for each output."""
        targets = self._formula.prepare(X if self._transform is None else Resident(self._transform(X.host)))
        if self._weights is None:
            return self._projections(targets)
        count, sums = len(targets), cupy().zeros((self._outputs, len(targets)), np.float64)
        if self._outputs == 1:
            self._formula.add(self._sources, self._weights, targets, sums[0], self._budget)
            return np.asarray(sums.get())
        for run, arrays in paced(self._weights):
            arguments = self._formula.values(self._sources[run], targets), count, *arrays, self._outputs, sums
            launch_over("add_outputs", count, *arguments, times=min(self._outputs, _MOST_BLOCKS))
            del arguments  # The next tile takes this one's memory.
        return np.asarray(sums.get())

    def _projections(self, targets: Rows) -> Floats:
        values = np.empty((self._outputs, len(targets)))
        for run, span in tiles(*values.shape, self._budget.tile):
            values[run, span] = self._formula.values(self._sources[run], targets[span]).get()
        return values


class CudaPredictor(Predictor):
    def __init__(self, expansion: Expansion) -> None:
        self._expansion, self._by_device = copy.copy(expansion), dict[int, _Model]()  # The original keeps this object.

    def _model(self) -> _Model:
        if (device := cupy().cuda.runtime.getDevice()) not in self._by_device:
            self._by_device[device] = _Model(self._expansion)
        return self._by_device[device]

    @explaining_failures()
    def pieces(self, X: Any, threads: int, precision: Precision) -> tuple[int, int]:
        return self._model().piece_size(Resident.of(X)) if self._expansion.weights.shape[0] else _PIECE_VALUES, 1

    def piece(self, X: Any, rows: slice) -> Resident:
        return Resident.of(X).piece(rows)

    @explaining_failures()
    def values(self, X: Any, precision: Precision) -> tuple[Array, Floats]:
        (sources, outputs), count = self._expansion.weights.shape, X.shape[0]
        return self._model().values(Resident.of(X)) if sources else np.zeros((outputs, count)), np.zeros((1, count))
