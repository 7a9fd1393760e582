"""The GPU behind the back-end protocol. Only the thread that called the engine touches CuPy."""

from typing import Any

import numpy as np

from separatrix._devices import is_on_device, on_host
from separatrix._types import Floats, Ints, Matrix
from separatrix.engine import costs
from separatrix.engine.backend import Backend, Checks, Gram, Traits, end_to_end, sums_for
from separatrix.engine.bursts import Burst, BurstDescent, Taken
from separatrix.engine.certificate import noise_share
from separatrix.engine.cuda.device import Budget, explaining_failures, note_slow_float64, require_device, why_no_device
from separatrix.engine.cuda.formulas import refusal_of
from separatrix.engine.cuda.predictor import CudaPredictor
from separatrix.engine.cuda.rows import Resident, adopted
from separatrix.engine.cuda.space import Space
from separatrix.engine.plan import Plan
from separatrix.engine.problem import ROUNDOFF, Dual, Precision, Variables
from separatrix.kernels.forms import explicit_features, is_definite, is_python
from separatrix.kernels.geometry import is_sparse


class _Gram(Gram):
    @explaining_failures()
    def _prepare(self, kernel: Any, X: Any, centre_on: Ints | None) -> None:
        self._X, self._transform = Resident.of(X, self.threads), explicit_features(kernel)
        rows, columns = self._X.shape
        note_slow_float64(rows, self._X.host.nnz // rows if self._X.is_sparse else columns)
        self.space, self.threads = Space(kernel, self._X, centre_on, self.watch), 1
        formula = self.space.formula
        self.traits = Traits("cuda", "tiles on the device", is_definite(kernel), noise_share(formula.degree))
        if self._transform is not None:
            self.centre, self.squares = formula.centre, self.space.sizes**2
            self.traits = self.traits._replace(columns=formula.width)

    def features(self) -> Matrix:
        assert self._transform is not None
        return self._transform(self._X.host)

    @explaining_failures()
    def among(self, rows: Ints) -> Floats:
        return self.space.block(rows, rows)

    @explaining_failures()
    @np.errstate(over="ignore", invalid="ignore")
    def expansion(self, dual: Dual, weights: Floats, at: Ints, precision: Precision) -> tuple[Floats, Floats]:
        requests, sizes = list(sums_for(dual, weights, at)), self.space.sizes
        roundoff = self.space.formula.roundings * ROUNDOFF[np.float64]
        bounds = (roundoff * (np.abs(each.weights) @ sizes[each.sources]) * sizes[each.targets] for each in requests)
        return end_to_end(zip(self.space.sums(requests), bounds, strict=True))

    def descent(self, dual: Dual, v: Variables, plan: Plan) -> "_Descent":
        return _Descent(dual, v, self, plan)


class _Descent(BurstDescent):
    _gram: _Gram
    newton_overhead = costs.DEVICE_NEWTON_OVERHEAD

    @explaining_failures()
    def smo(self, bursts: list[Burst]) -> list[Taken]:
        return self._gram.space.descend(bursts)

    def burst_length(self, variables: int) -> int:
        # Most problems end within four steps for each variable. One in tiles comes back sooner, to be shrunk.
        is_stored = self._gram.space.holds(variables)
        return 4 * variables + 500 if is_stored else variables // 16 + costs.LEAST_STEPS_IN_TILES

    def gains_from_shrinking(self, variables: int) -> bool:
        # With a stored matrix, keeping a row up to date is far cheaper than waking it later.
        return not self._gram.space.holds(variables)


class _Backend(Backend):
    travels = False

    def require(self, kernel: Any = None) -> None:
        require_device()
        if is_python(kernel):
            raise refusal_of(kernel)

    def why_unavailable(self) -> str | None:
        return "there is no card or no CuPy here" if why_no_device() else None

    @explaining_failures()
    def rows(self, X: Any, checks: Checks, n_jobs: int | None, *, at_once: bool) -> Any:
        """An array on the device stays there. Dense rows are scanned for NaN there, too."""
        if is_on_device(X):
            X = adopted(X)
            checks.converted(np.zeros((1, X.shape[1])))
        elif is_sparse(X := checks.converted(on_host(X))):
            checks.refuse_non_finite(X)
            return X
        rows = Resident(X, n_jobs)
        goes_in_pieces = isinstance(X, np.ndarray) and not at_once and X.size > Budget.now().tile
        if goes_in_pieces or not np.isfinite(rows.moments()[0]).all():
            checks.refuse_non_finite(rows.host)
        return rows

    @explaining_failures()
    def moments(self, X: Any, origin: float) -> tuple[Floats, Floats]:
        return X.moments(origin) if isinstance(X, Resident) else super().moments(X, origin)


BACKEND = _Backend(_Gram, CudaPredictor)
