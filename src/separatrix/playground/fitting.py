"""The points fitted in floating point, by the estimators themselves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from separatrix._types import Floats
from separatrix.kernels import FeatureMap
from separatrix.naive_bayes import NaiveBayes
from separatrix.playground.messages import Plane, Point, View
from separatrix.playground.problem import coordinates, cost_of, kernel_of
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


def as_array(points: Sequence[Point]) -> Floats:
    return np.array(coordinates(points), np.float64).reshape(-1, 2)


def lattice(view: View, counts: tuple[int, int]) -> Floats:
    """Points that cover the view, in rows from the top."""
    axes = np.linspace(view.left, view.right, counts[0]), np.linspace(view.top, view.bottom, counts[1])
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def fit(plane: Plane, points: Sequence[Point]) -> Fit:
    """Raises NotSeparableError where a hard margin was asked for and there is none."""
    X, y = as_array(points), np.array([point.side for point in points])
    if plane.model.kind == "bayes":
        bayes = NaiveBayes({0: "gaussian", 1: "gaussian"}, variance=plane.model.variance).fit(X, y)
        return Fit(lambda Z: np.diff(bayes.predict_joint_log_proba(Z))[:, 0] / math.log(SURE_ODDS))

    kernel = kernel_of(plane.model)._bound(plane.columns)
    svc = SVC(kernel=kernel, C=float(cost_of(plane.model)), max_time=FIT_SECONDS, n_jobs=1).fit(X, y)

    def f(Z: Floats) -> Floats:
        # A formula such as log(x1) may suit every point and yet not the whole view.
        defined = np.isfinite(kernel._images(Z)).all(axis=1) if isinstance(kernel, FeatureMap) else slice(None)
        values = np.full(len(Z), np.nan)
        if values[defined].size:
            values[defined] = svc.decision_function(Z[defined])
        return values

    return Fit(f, tuple(sorted(svc.support_.tolist())), float(svc.margin_), svc.certificate_.stop == "converged")
