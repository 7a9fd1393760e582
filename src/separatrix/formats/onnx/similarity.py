"""Kernel values between the rows of a block and the support vectors."""

import functools
import operator
from typing import Any, cast

import numpy as np

from separatrix._types import Floats
from separatrix.formats.onnx.graph import Value
from separatrix.kernels.feature_map import position
from separatrix.kernels.forms import Combination, FeatureForm, ScalarForm, call_on_floats, form_of
from separatrix.kernels.geometry import Geometry
from separatrix.kernels.syntax import Node

# |x|² + |z|² - 2 x·z rounds the exponent by about 1e-16 gamma |z|². Past this gamma |z|², differences are taken.
FARTHEST_EXPANDED = 1e5
CENTRE_SAMPLE = 256


def similarities(kernel: Any, X: Value, sources: Floats) -> Value:
    """k(x, source), with a column for each source."""
    match form := form_of(kernel):
        case ScalarForm(Geometry.PRODUCT):
            return cast(Value, form.of(X @ sources.T, _call))
        case ScalarForm(Geometry.SQUARED_DISTANCE):
            return _rbf_exponent(X, sources, form.gamma).op("Exp")
        case ScalarForm(Geometry.L1_DISTANCE):
            return cast(Value, form.of(_differences(X, sources).op("Abs").sum(1), _call))
        case FeatureForm():
            return features(form, X, sources.shape[1]) @ form.transform(sources).T
        case Combination(parts, combine):
            return cast(Value, combine(*(similarities(part, X, sources) for part in parts)))
    raise ValueError(
        f"Cannot export the kernel {getattr(kernel, '__name__', type(kernel).__name__)}: it is Python code, which an "
        "ONNX file cannot hold. Build it from separatrix.kernels, whose classes combine with + and *, and fit again."
    )


def uses_distance(kernel: Any) -> bool:
    form = form_of(kernel)
    if isinstance(form, Combination):
        return any(map(uses_distance, form.parts))
    return isinstance(form, ScalarForm) and form.geometry is not Geometry.PRODUCT


def features(form: FeatureForm, X: Value, width: int) -> Value:
    """What `FeatureMap.transform` gives."""
    zeros = X.take([0]) * 0.0  # Gives a constant feature its shape.
    return X.graph.side_by_side([zeros + _evaluated(tree, X, width) for tree in form.trees])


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
    return _call(node.value, parts[0]) if isinstance(parts[0], Value) else call_on_floats(node.value, parts[0])


def _call(function: str, argument: Value) -> Value:
    if function == "cos":  # ONNX Runtime 1.20 has a float64 sine, but no cosine.
        return 1.0 - (argument * 0.5).op("Sin") ** 2 * 2.0
    return argument.op(function.title())  # ONNX spells the functions as NumPy does, but for the capital.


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
