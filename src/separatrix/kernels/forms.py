"""What a kernel is made of, in the terms that NumPy, the CPU's tiles, CUDA and ONNX each evaluate.

Each built-in kernel declares one of three forms. Any other kernel is Python code, which can only be called.
"""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Floats, Matrix
from separatrix.kernels.geometry import Geometry, dots, measure
from separatrix.kernels.syntax import Node

PRECOMPUTED = "precomputed"  # Stands for the kernel where the rows hold its values.


def call_on_floats(function: str, argument: Any) -> Any:
    # Forms and the parser admit only names that NumPy spells the same way.
    return getattr(np, function)(argument)


class Curve(enum.Enum):
    """The function that turns a product or a distance t into a kernel value."""

    IDENTITY = enum.auto()
    POWER = enum.auto()
    TANH = enum.auto()
    DECAY = enum.auto()


class ScalarForm(NamedTuple):
    """k(x, z) = curve(geometry(x, z)). Distances go with DECAY, and products with the other curves."""

    geometry: Geometry
    curve: Curve
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1

    def of(self, t: Any, call: Callable[[str, Any], Any] = call_on_floats) -> Any:
        """The kernel values at products or distances t. ``call`` applies a function, given by name, to t's type."""
        match self.curve:
            case Curve.IDENTITY:
                return t
            case Curve.POWER:
                return (t * self.gamma + self.coef0) ** self.degree
            case Curve.TANH:
                return call("tanh", t * self.gamma + self.coef0)
            case Curve.DECAY:
                return call("exp", t * -self.gamma)

    @property
    def definite(self) -> bool:
        """Whether c'Kc >= 0 on any rows, at least for coefficients c that sum to zero."""
        if self.curve is Curve.POWER:
            return self.coef0 >= 0 or self.degree <= 1
        return self.curve is not Curve.TANH

    def matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return np.asarray(self.of(measure(self.geometry, X, Z)))


@dataclass(frozen=True)
class FeatureForm:
    """k(x, z) = transform(x)·transform(z), where each tree is the formula of one feature."""

    trees: tuple[Node, ...]
    transform: Callable[[Matrix], Floats]

    def matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return dots(self.transform(X), self.transform(Z))


@dataclass(frozen=True)
class Combination:
    """k(x, z) = combine(the value of each part). The parts are kernels, and ``combine`` rises with each of them."""

    parts: tuple[Any, ...]
    combine: Callable[..., Any]

    def matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return np.asarray(self.combine(*(part(X, Z) for part in self.parts)))


Form = ScalarForm | FeatureForm | Combination
LINEAR = ScalarForm(Geometry.PRODUCT, Curve.IDENTITY)


def form_of(kernel: Any) -> Form | None:
    """The kernel's form; None for Python code and for `PRECOMPUTED`.

    A subclass may change the formula, so a form is never inherited.
    """
    form = kernel.form if "form" in vars(type(kernel)) else None
    return form if isinstance(form, Form) else None


def explicit_features(kernel: Any) -> Callable[[Matrix], Matrix] | None:
    """The map whose dot products are the kernel, where the kernel is given by one."""
    return transform_of(form_of(kernel))


def transform_of(form: Form | None) -> Callable[[Matrix], Matrix] | None:
    if form == LINEAR:
        return lambda X: X.astype(np.float64, copy=False)
    return form.transform if isinstance(form, FeatureForm) else None


def _leaves(kernel: Any) -> list[Any]:
    form = form_of(kernel)
    return [leaf for part in form.parts for leaf in _leaves(part)] if isinstance(form, Combination) else [kernel]


def is_python(kernel: Any) -> bool:
    """Whether some part of the kernel is Python code."""
    return any(callable(leaf) and form_of(leaf) is None for leaf in _leaves(kernel))


def is_definite(kernel: Any) -> bool:
    """False if some part is known not to be `ScalarForm.definite`."""
    if isinstance(form := form_of(kernel), Combination):
        return all(map(is_definite, form.parts))
    return form.definite if isinstance(form, ScalarForm) else True


def degree_of(kernel: Any) -> int:
    """At most how many products or distances are multiplied together."""
    return sum(form.degree if isinstance(form, ScalarForm) else 1 for form in map(form_of, _leaves(kernel)))
