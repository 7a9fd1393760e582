"""Kernel values between the rows of a block and the support vectors."""

import functools
import operator
from typing import Any

import numpy as np

from separatrix._types import Floats
from separatrix.formats.onnx.graph import Value
from separatrix.kernels.algebra import Product, Scaled, Sum
from separatrix.kernels.base import Kernel
from separatrix.kernels.feature_map import FeatureMap, call_on_floats, position
from separatrix.kernels.standard import RBF, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.kernels.syntax import Node

# |x|² + |z|² - 2 x·z rounds the exponent by about 1e-16 gamma |z|². Past this gamma |z|², differences are taken.
FARTHEST_EXPANDED = 1e5
CENTRE_SAMPLE = 256


def similarities(kernel: Any, X: Value, sources: Floats) -> Value:
    """k(x, source), with a column for each source. A subclass may change the formula, so types must match exactly."""
    if type(kernel) is Linear:
        return X @ sources.T
    if type(kernel) is FeatureMap:
        return features(kernel, X, sources.shape[1]) @ kernel.transform(sources).T
    if type(kernel) is Polynomial:
        return (X @ sources.T * float(kernel.gamma) + float(kernel.coef0)) ** int(kernel.degree)
    if type(kernel) is Sigmoid:
        return (X @ sources.T * float(kernel.gamma) + float(kernel.coef0)).op("Tanh")
    if type(kernel) is RBF:
        return _rbf_exponent(X, sources, float(kernel.gamma)).op("Exp")
    if type(kernel) is Laplacian:
        return (_differences(X, sources).op("Abs").sum(1) * -float(kernel.gamma)).op("Exp")
    if type(kernel) is Scaled:
        return similarities(kernel.kernel, X, sources) * float(kernel.factor)
    if type(kernel) is Sum:
        return similarities(kernel.left, X, sources) + similarities(kernel.right, X, sources)
    if type(kernel) is Product:
        return similarities(kernel.left, X, sources) * similarities(kernel.right, X, sources)
    raise ValueError(
        f"Cannot export the kernel {getattr(kernel, '__name__', type(kernel).__name__)}: it is Python code, which an "
        "ONNX file cannot hold. Build it from separatrix.kernels, whose classes combine with + and *, and fit again."
    )


def uses_distance(kernel: Any) -> bool:
    parts = kernel.get_params().values() if isinstance(kernel, Kernel) else ()
    return any(isinstance(part, RBF | Laplacian) for part in (kernel, *parts))


def features(kernel: FeatureMap, X: Value, width: int) -> Value:
    """What `FeatureMap.transform` gives."""
    zeros = X.take([0]) * 0.0  # Gives a constant feature its shape.
    return X.graph.side_by_side([zeros + _evaluated(tree, X, width) for tree in kernel._trees()])


def _evaluated(node: Node, X: Value, width: int) -> Any:
    """A value, or a float where a constant stands alone."""
    if node.kind == "number":
        return float(node.value)
    if node.kind == "variable":
        return X.take([position(node.value, None, width)])
    parts = [_evaluated(part, X, width) for part in node.parts]
    if node.kind in ("sum", "product"):
        return functools.reduce(operator.add if node.kind == "sum" else operator.mul, parts)
    if node.kind == "power":
        return parts[0] ** node.value
    if not isinstance(parts[0], Value):
        return call_on_floats(node.value, parts[0])
    if node.value == "cos":  # ONNX Runtime 1.20 has a float64 sine, but no cosine.
        return 1.0 - (parts[0] * 0.5).op("Sin") ** 2 * 2.0
    return parts[0].op(node.value.title())  # ONNX spells the parser's functions alike, but for the capital.


def _rbf_exponent(X: Value, sources: Floats, gamma: float) -> Value:
    # No outlier moves the median, and it leaves a column of mostly zeros as it is.
    centre = np.median(sources[:: 1 + len(sources) // CENTRE_SAMPLE], axis=0)
    root = float(np.sqrt(gamma))
    scaled: Floats = (sources - centre) * root
    squares: Floats = np.einsum("ij,ij->i", scaled, scaled)
    if squares.max() > FARTHEST_EXPANDED:
        return (_differences(X, sources) ** 2).sum(1) * -gamma
    X = (X - centre) * root
    return X @ (2 * scaled.T) - squares - (X * X).sum(1, keepdims=True)


def _differences(X: Value, sources: Floats) -> Value:
    """Of shape (rows, columns, sources)."""
    X.graph.reserve(sources.size)
    return X.new_axis(2) - X.graph.matrix(sources.T)
