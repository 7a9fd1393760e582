"""Chooses the evaluator for a kernel and a data set."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Matrix
from separatrix.engine import tiled
from separatrix.engine.evaluator import Evaluator
from separatrix.engine.layout import centre_of, dense_rows, is_mostly_zeros, may_densify, sample_of
from separatrix.engine.plain import Combined, Features, Function, Precomputed
from separatrix.kernels.algebra import Product, Scaled, Sum
from separatrix.kernels.feature_map import FeatureMap
from separatrix.kernels.standard import RBF, Laplacian, Linear, Polynomial, Sigmoid

PRECOMPUTED = "precomputed"


def explicit_features(kernel: Any) -> Callable[[Matrix], Matrix] | None:
    """The map whose dot products are the kernel, where the kernel is given by one."""
    if type(kernel) is FeatureMap:
        return kernel.transform
    if type(kernel) is Linear:
        return lambda X: X.astype(np.float64, copy=False)
    return None


def evaluator_for(kernel: Any, X: Any) -> tuple[Evaluator, Any]:
    """An evaluator suited to X, and X prepared for it. ``kernel`` is a kernel object, a callable or `PRECOMPUTED`."""
    # A user's subclass may change the formula, so only the exact classes get their compiled forms.
    evaluator: Evaluator
    if type(kernel) is RBF:
        return tiled.rbf(X, float(kernel.gamma))
    if type(kernel) is Laplacian and may_densify(X):
        return tiled.laplacian(X, float(kernel.gamma))
    if type(kernel) is Polynomial:
        evaluator = tiled.polynomial(X, int(kernel.degree), float(kernel.gamma), float(kernel.coef0))
    elif type(kernel) is Sigmoid:
        evaluator = tiled.sigmoid(X, float(kernel.gamma), float(kernel.coef0))
    elif (transform := explicit_features(kernel)) is not None:
        evaluator = Features(transform)
    elif type(kernel) is Scaled:
        factor = float(kernel.factor)
        evaluator = Combined(lambda values: factor * values, evaluator_for(kernel.kernel, X)[0])
    elif type(kernel) is Sum or type(kernel) is Product:
        formula = operator.add if type(kernel) is Sum else operator.mul
        evaluator = Combined(formula, evaluator_for(kernel.left, X)[0], evaluator_for(kernel.right, X)[0])
    else:
        evaluator = Function(kernel) if callable(kernel) else Precomputed()
    return evaluator, evaluator.prepare(X)


def _has_far_column(features: Matrix) -> bool:
    sample = dense_rows(sample_of(features))
    return bool((np.abs(sample).min(axis=0) > 10 * np.ptp(sample, axis=0)).any())


def centred(features: Matrix) -> tuple[Matrix, Any]:
    """Explicit features measured from their centre, and that centre; text-like rows stay as they are.

    Far from the origin, dot products drown the differences between rows. A shift changes only the intercept of a
    problem whose coefficients sum to zero.
    """
    if is_mostly_zeros(features) and not (may_densify(features) and _has_far_column(features)):
        return sparse.csr_array(features, dtype=np.float64), np.zeros(features.shape[1])
    centre = centre_of(features)
    return dense_rows(features) - centre, centre
