"""Novelty detection: a boundary around most of the training rows."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from separatrix._cluster.methods import lazy_on_dask
from separatrix._types import Floats, Ints
from separatrix._warnings import warn
from separatrix.engine.certificate import NEGLIGIBLE
from separatrix.engine.segments import Segments
from separatrix.svm.formulations import fixed_sums
from separatrix.svm.nu import in_units_of_total, judged, resolve_margins
from separatrix.svm.single import SingleFunction
from separatrix.svm.training import Training

_ROUNDING = 1e-13  # Of the expansion's reach.
_HEAVY = 1e12  # A mean multiplier. With heavier ones, f is too large for float64 to hold within tol.


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, SingleFunction):  # type: ignore[misc]
    """Minimises |w|²/2 − ν ρ Σ weight + Σ weight · max(0, −f(x)), where f(x) = w·φ(x) − ρ.

    At most a share ``nu`` of the training rows fall outside the boundary; those on it count as inside. It takes the
    parameters of scikit-learn's ``OneClassSVM``, with the additions of `SVC`.

    >>> model = OneClassSVM(nu=0.1, gamma=0.1).fit([[0.0], [1.0], [2.0]])
    >>> model.predict([[0.0], [1.5], [9.0]]).tolist()
    [1, 1, -1]
    """

    _balanced = False

    nu: float = 0.5

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit on the rows X; y is ignored. A sample weight of k counts as k copies of its row."""
        return super().fit(X, None, sample_weight)

    def _fit(self, X: Any, y: Any, weights: Floats) -> None:
        row = weights.nonzero()[0]
        total, problem = float(self.nu) * float(np.add.reduce(weights)), Segments.of(row.size)
        upper, totals, units = in_units_of_total(weights[row], [total], problem, _HEAVY)
        dual = fixed_sums(row, np.ones(row.size), upper, totals, self._earlier(row))
        training = Training(self, X, weights, balanced=False)
        found, [margin] = training.one(
            lambda own: resolve_margins(dual, own.gram, own.limits, lambda bias: abs(bias[0])), row
        )
        [solution], rho, unit = found.each(), margin.width, units.item()
        tol, training.unit = training.limits.tol, min(rho * unit or 1.0, 1.0)
        cushion = _ROUNDING * margin.reach
        cushion = min(cushion, NEGLIGIBLE * tol * training.unit / unit) if rho else cushion
        violation = solution.certificate.violation + cushion
        solution = judged(solution, violation * max(unit, 1 / rho if rho else 0.0), tol)
        if not rho and solution.certificate.stop == "converged":
            warn(
                f"With nu={self.nu} the boundary means nothing: the rows surround the origin of the kernel's feature "
                "space, from which it has to part them. Use the RBF kernel, or a larger nu."
            )
        # Rows on the boundary are within tol of it, on either side. Taking them all in makes nu a true bound.
        on_or_inside = (solution.error - solution.expansion)[solution.coef < upper]
        intercept = float(np.maximum.reduce(on_or_inside, initial=solution.bias.item())) + cushion
        if unit != 1:
            with np.errstate(over="ignore"):
                solution = found.scaled(units).each()[0]._replace(certificate=solution.certificate)
        if not math.isfinite(intercept := intercept * unit) or (unit > 1 and not np.isfinite(solution.expansion).all()):
            raise ValueError("The decision values overflow float64. Scale the columns, or the sample weights.")
        self._keep(training, X, row, solution, intercept)

    @property
    def offset_(self) -> Floats:
        """ρ, with shape (1,): ``decision_function`` is ``score_samples`` less this."""
        return -self.intercept_

    @lazy_on_dask
    def decision_function(self, X: Any) -> Floats:
        """f at each row, in float64: negative for a novel row."""
        return self._function(X)

    @lazy_on_dask
    def score_samples(self, X: Any) -> Floats:
        """w·φ(x) at each row: the lower, the more novel."""
        return self._function(X) + self.offset_

    @lazy_on_dask
    def predict(self, X: Any) -> Ints:
        """1 for a row like the training rows, and -1 for a novel one."""
        return self._decided(self._function(X))

    def _decided(self, values: Floats) -> Ints:
        return np.where(values > 0, 1, -1)

    def boundary(self) -> Any:
        """f(x) = 0 as a SymPy equation in the original columns, for a kernel with a finite feature map."""
        return self.record.equations(getattr(self, "feature_names_in_", None))[0]
