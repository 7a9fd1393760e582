"""Chooses the evaluator for a kernel and a data set."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from separatrix._types import Ints, Matrix
from separatrix.engine.cpu import grid, tiled
from separatrix.engine.cpu.blockwise import Combined, Function, Precomputed
from separatrix.engine.cpu.evaluator import Evaluator
from separatrix.engine.cpu.linear import Features
from separatrix.engine.rows import may_densify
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


def evaluator_for(kernel: Any, X: Any, *, centre_on: Ints | None = None) -> tuple[Evaluator, Any]:
    """An evaluator suited to X, and X prepared for it. ``kernel`` is a kernel object, a callable or `PRECOMPUTED`.

    ``centre_on`` names rows on which to centre explicit features. That suits only coefficients that sum to zero.
    """
    # A user's subclass may change the formula, so only the exact classes get their compiled forms.
    evaluator: Evaluator
    if type(kernel) is RBF:
        return grid.rbf(X, float(kernel.gamma)) or tiled.rbf(X, float(kernel.gamma))
    if type(kernel) is Laplacian and may_densify(X):
        return tiled.laplacian(X, float(kernel.gamma))
    if (transform := explicit_features(kernel)) is not None:
        features = transform(X)
        evaluator = Features(features, transform, centre_on)
        return evaluator, evaluator.prepared(features)
    if type(kernel) is Polynomial:
        return tiled.polynomial(X, int(kernel.degree), float(kernel.gamma), float(kernel.coef0))
    if type(kernel) is Sigmoid:
        return tiled.sigmoid(X, float(kernel.gamma), float(kernel.coef0))
    if type(kernel) is Scaled:
        factor = float(kernel.factor)
        evaluator = Combined(lambda values: factor * values, evaluator_for(kernel.kernel, X)[0])
    elif type(kernel) is Sum or type(kernel) is Product:
        formula = operator.add if type(kernel) is Sum else operator.mul
        evaluator = Combined(formula, evaluator_for(kernel.left, X)[0], evaluator_for(kernel.right, X)[0])
    else:
        evaluator = Function(kernel) if callable(kernel) else Precomputed()
    return evaluator, evaluator.prepare(X)
