"""The points fitted in floating point, by the estimators themselves."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from separatrix._types import Floats
from separatrix.kernels import FeatureMap
from separatrix.kernels.algebra import bound
from separatrix.kernels.feature_map import images_of
from separatrix.naive_bayes import NaiveBayes
from separatrix.playground.messages import MAX_POINTS, Model, Plane, Point, View
from separatrix.playground.problem import coordinate, cost_of, kernel_of
from separatrix.svm import SVC

FIT_SECONDS = 2.0  # Well within the worker's limit, so that a hard problem still gets its best boundary so far.
FLAT = 1e-9  # An f that varies less is constant, and its contours would be those of rounding errors.
SURE_ODDS = 9  # Naive Bayes has no margin, so f = ±1 marks where a class has 90%.


@dataclass(frozen=True)
class Fit:
    f: Callable[[Floats], Floats]  # Positive for the second class; NaN where a feature map is undefined.
    support: tuple[int, ...] = ()
    margin: float | None = None
    converged: bool = True
    line: tuple[float, ...] = ()  # With a feature map, f = w·φ + b: the weights w, then b.


@functools.lru_cache(4 * MAX_POINTS)  # A step of a drag brings one new point, and reading fractions is slow.
def _spot(row: int, at: tuple[str, str]) -> tuple[float, ...]:
    return tuple(float(coordinate(row, text)) for text in at)


def as_array(points: Sequence[Point]) -> Floats:
    return np.array([_spot(row, point.at) for row, point in enumerate(points)], np.float64).reshape(-1, 2)


def lattice(view: View, counts: tuple[int, int]) -> Floats:
    """Points that cover the view, in rows from the top."""
    axes = np.linspace(view.left, view.right, counts[0]), np.linspace(view.top, view.bottom, counts[1])
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


@functools.lru_cache(1)
def _dragged_svc(model: Model, columns: tuple[str, str]) -> SVC:
    return _svc(model, columns).set_params(warm_start=True)  # type: ignore[no-any-return]


def _svc(model: Model, columns: tuple[str, str]) -> SVC:
    return SVC(kernel=bound(kernel_of(model), columns), C=float(cost_of(model)), max_time=FIT_SECONDS, n_jobs=1)


def fit(plane: Plane, points: Sequence[Point], *, warm: bool = False) -> Fit:
    """Raises NotSeparableError where a hard margin was asked for and there is none.

    A ``warm`` fit starts from the last such fit, and takes its place: the older `Fit` must not be used again.
    """
    X, y = as_array(points), np.array([point.side for point in points])
    if plane.model.kind == "bayes":
        bayes = NaiveBayes({0: "gaussian", 1: "gaussian"}, variance=plane.model.variance).fit(X, y)
        return Fit(lambda Z: np.diff(bayes.predict_joint_log_proba(Z))[:, 0] / math.log(SURE_ODDS))

    svc = (_dragged_svc if warm else _svc)(plane.model, plane.columns).fit(X, y)
    kernel = svc.kernel
    support, converged = tuple(sorted(svc.support_.tolist())), svc.certificate_.stop == "converged"
    if not isinstance(kernel, FeatureMap):
        return Fit(svc.decision_function, support, float(svc.margin_), converged)

    def f(Z: Floats) -> Floats:
        # A formula such as log(x1) may suit every point and yet not the whole view.
        defined, values = np.isfinite(images_of(kernel, Z)).all(axis=1), np.full(len(Z), np.nan)
        if defined.any():
            values[defined] = svc.decision_function(Z[defined])
        return values

    return Fit(f, support, float(svc.margin_), converged, (*svc.coef_[0].tolist(), float(svc.intercept_[0])))
