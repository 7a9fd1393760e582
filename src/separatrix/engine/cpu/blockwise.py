"""Evaluators that work in float64 on whole blocks: given and combined kernels, and distances of wide sparse rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import take_rows
from separatrix._types import Array, Ints, Matrix
from separatrix.engine.cpu.evaluator import Evaluator, Side
from separatrix.engine.cpu.loops.differences import sparse_distances
from separatrix.engine.cpu.loops.sweeps import SUM_ROUNDINGS, gather
from separatrix.engine.problem import ROUNDOFF, Precision
from separatrix.engine.rows import dense_rows, kernel_values, read_only, sparse_width
from separatrix.kernels.forms import ScalarForm
from separatrix.kernels.geometry import Geometry


class _Blockwise(Evaluator):
    """Takes its kernel values as exact, so that only their sums carry an error."""

    def _pick(self, data: Any, index: Ints, as_targets: bool) -> Any:
        return data[index]

    def sources(self, data: Any, index: Ints, precision: Precision) -> Side:
        return Side(self._pick(data, index, False), np.ones(index.size), precision)

    def targets(self, data: Any, index: Ints, precision: Precision) -> Side:
        return Side(self._pick(data, index, True), np.full(index.size, SUM_ROUNDINGS * ROUNDOFF[precision]), precision)


def _store(values: Array, out: Array, at: Ints) -> None:
    gather(read_only(values, np.float64), np.arange(at.size), np.arange(values.shape[1]), out, at)


class Function(_Blockwise):
    """Any function of two matrices. Its rows need not be numbers."""

    cost = 1000.0
    method = "calling the kernel"
    thread_safe = False

    def __init__(self, function: Callable[[Any, Any], Any]) -> None:
        self.function = function

    def _pick(self, data: Any, index: Ints, as_targets: bool) -> Any:
        return take_rows(data, index)

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        _store(kernel_values(self.function, targets.rows, sources.rows).T, out, at)


class Precomputed(_Blockwise):
    """Each row of the data holds its kernel values with all the training rows."""

    cost = 40.0
    method = "looking up"
    worth_caching = False

    def prepare(self, X: Matrix) -> Array:
        return dense_rows(X)

    def _pick(self, data: Any, index: Ints, as_targets: bool) -> Any:
        return data, index

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        # The matrix is symmetric, and a source's own row is contiguous.
        matrix, rows = sources.rows
        gather(matrix, rows, targets.rows[1], out, at)


class SparseDifferences(_Blockwise):
    """A distance kernel on rows of mostly zeros that are too many or too wide to take as dense."""

    method = "sparse differences"
    typical_share = 0.1  # The bound leaves out the values' own roundings.

    def __init__(self, form: ScalarForm, X: Matrix) -> None:
        self.form, self.cost = form, 200 + 50 * sparse_width(X)

    def prepare(self, X: Matrix) -> Matrix:
        return sparse.csr_array(X)

    def _pick(self, data: Any, index: Ints, as_targets: bool) -> Any:
        rows = data[index]
        return read_only(rows.data, np.float64), read_only(rows.indices, np.int32), read_only(rows.indptr, np.int64)

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        distances = sparse_distances(sources.rows, targets.rows, self.form.geometry is Geometry.SQUARED_DISTANCE)
        with np.errstate(over="ignore"):
            _store(self.form.of(distances), out, at)


class Combined(_Blockwise):
    """A formula of other evaluators' values."""

    method = "combining kernels"

    def __init__(self, formula: Callable[..., Array], *parts: Evaluator) -> None:
        self.formula, self.parts = formula, parts
        self.cost = sum(2 * part.cost + 60 for part in parts)
        self.thread_safe = all(part.thread_safe for part in parts)
        # The bound leaves out the parts' roundings, which are about four for even the simplest.
        self.typical_share = min(max(4 / SUM_ROUNDINGS, *(3 * part.typical_share for part in parts)), 1.0)

    def prepare(self, X: Matrix) -> list[Any]:
        return [part.prepare(X) for part in self.parts]

    def _pick(self, data: Any, index: Ints, as_targets: bool) -> list[Side]:
        pairs = zip(self.parts, data, strict=True)
        return [(part.targets if as_targets else part.sources)(rows, index, np.float64) for part, rows in pairs]

    def fill(self, sources: Side, targets: Side, out: Array, at: Ints) -> None:
        sides = zip(self.parts, sources.rows, targets.rows, strict=True)
        _store(self.formula(*(part.block(s, t)[:, : targets.size] for part, s, t in sides)), out, at)
