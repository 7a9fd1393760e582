"""What every kernel shares: the call, the operators and scikit-learn's parameter protocol."""

import inspect
import math
from abc import ABC, abstractmethod
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from separatrix._types import Floats, Matrix
from separatrix.kernels.forms import Combination, Form
from separatrix.kernels.geometry import as_rows

if TYPE_CHECKING:
    from separatrix.kernels.feature_map import FeatureMap


Number = float | Fraction


class Kernel(ABC):
    """A similarity k(x, z). Kernels combine with ``+``, ``*`` and positive numbers.

    ``k(X, Z)`` takes n and m rows, dense or sparse, and gives the dense n × m matrix in float64; ``k(X)`` is
    ``k(X, X)``. Parameters are checked when the kernel is called or fitted, and ``gamma`` and ``degree`` may be 0. The
    distance kernels keep their digits far from the origin, as with Unix times.

    >>> from separatrix.kernels import Linear, Polynomial
    >>> (2 * Linear() + Polynomial(degree=2))([[1, 2]], [[3, 0]])  # 2·3 + (3 + 1)²
    array([[22.]])
    """

    # Leaves np.float64(2) * kernel to __rmul__.
    __array_ufunc__ = None

    def __call__(self, X: Any, Z: Any = None) -> Floats:
        from separatrix.kernels.algebra import bound

        validate(self)
        left = as_rows(X)
        right = left if Z is None else as_rows(Z)
        if left.shape[1] != right.shape[1]:
            raise ValueError(f"X has {left.shape[1]} columns and Z has {right.shape[1]}; give both the same columns.")
        names, others = column_names(X), column_names(Z)
        if names and others and names != others:
            raise ValueError(f"X has the columns {names} and Z has {others}; give both the same columns, in order.")
        kernel: Kernel = bound(self, names or others)
        return kernel._matrix(left, right)

    def feature_map(self, n_columns: int) -> "FeatureMap":
        """The explicit φ with k(x, z) = φ(x)·φ(z) on rows of ``n_columns`` numbers, where a finite one exists.

        It does for `Linear`, `Polynomial` with ``coef0 >= 0``, `FeatureMap`, and their sums, products and multiples.

        >>> from separatrix.kernels import Polynomial
        >>> Polynomial(degree=2).feature_map(2)
        FeatureMap('1, sqrt(2)*x1, sqrt(2)*x2, x1^2, sqrt(2)*x1*x2, x2^2')
        """
        from separatrix.kernels.expansion import real_features_of, variable_names
        from separatrix.kernels.feature_map import FeatureMap

        features, names = real_features_of(self, n_columns), variable_names(n_columns, None)
        return FeatureMap(", ".join(feature.written(names) for feature in features))

    @abstractmethod
    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        """k for each pair of rows, which are float64 and equally wide."""

    def __add__(self, other: "Kernel") -> "Kernel":
        from separatrix.kernels.algebra import Sum

        if isinstance(other, Kernel):
            return Sum(self, other)
        return NotImplemented

    def __mul__(self, other: "Kernel | Number") -> "Kernel":
        from separatrix.kernels.algebra import Product, Scaled, checked_factor

        if isinstance(other, Kernel):
            return Product(self, other)
        if isinstance(other, Real):
            scaled = Scaled(self, other)
            checked_factor(scaled)
            return scaled
        return NotImplemented

    __rmul__ = __mul__

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments; with ``deep``, also those of the parts, as ``left__gamma``."""
        params = {name: getattr(self, name) for name in self._parameter_names()}
        for name, part in list(params.items()):
            if deep and isinstance(part, Kernel):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters, by the names that ``get_params`` gives, and return the kernel."""
        # A part is replaced before its own parameters are set.
        for key in sorted(params, key=lambda key: key.count("__")):
            known = self.get_params()
            if key not in known:
                raise ValueError(f"{self!r} has no parameter {key!r}; it has {', '.join(known) or 'none'}.")
            name, _, inner = key.partition("__")
            if inner:
                # The part may be shared, as in k + k, so only a copy of it changes.
                part = known[name]
                setattr(self, name, type(part)(**part.get_params(deep=False)).set_params(**{inner: params[key]}))
            else:
                setattr(self, name, params[key])
        return self

    @classmethod
    def _parameter_names(cls) -> list[str]:
        return list(inspect.signature(cls).parameters)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.get_params(deep=False) == other.get_params(deep=False)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({arguments})"

    def _state(self) -> dict[str, Any]:
        # A model file holds no fractions, and a fitted model has used the nearest float anyway.
        return {
            name: float(value) if isinstance(value, Real) and not isinstance(value, int) else value
            for name, value in self.get_params(deep=False).items()
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        if set(state) != set(cls._parameter_names()):
            raise ValueError(f"A saved {cls.__name__} needs {cls._parameter_names()}, not {list(state)}.")
        kernel = cls(**state)
        validate(kernel)
        return kernel


class BuiltIn(Kernel):
    """A kernel that declares its form, from which every back end works."""

    @property
    @abstractmethod
    def form(self) -> Form:
        """Raises ValueError on a bad parameter. Constructors only store, as scikit-learn's ``clone`` requires."""

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return self.form.matrix(X, Z)


def is_function(kernel: object) -> bool:
    """Whether it is a plain callable, rather than a kernel object or a name."""
    return callable(kernel) and not isinstance(kernel, Kernel)


def validate(kernel: Kernel) -> None:
    """Raise ValueError on a bad parameter of the kernel, or of any of its parts."""
    form = kernel.form if isinstance(kernel, BuiltIn) else None
    for part in form.parts if isinstance(form, Combination) else ():
        if not isinstance(part, Kernel):
            raise ValueError(f"{part!r} is not a kernel object; combine the classes of separatrix.kernels.")
        validate(part)


def column_names(X: Any) -> list[str] | None:
    """The names of a data frame's or table's columns; None where there are only positions."""
    # Data frames use the first attribute, Arrow the second and our own tables the third.
    for attribute in ("columns", "column_names", "names"):
        names = list(getattr(X, attribute, ()))
        if names and all(isinstance(name, str) for name in names):
            return names
    return None


def checked_number(kernel: Kernel, name: str, *, at_least: float = -math.inf, whole: bool = False) -> float:
    value: Any = getattr(kernel, name)
    finite = isinstance(value, (float, int, Real)) and not isinstance(value, bool) and abs(float(value)) < math.inf
    if not finite or value < at_least or (whole and value != int(value)):
        wanted = ("a whole number" if whole else "a finite number") + (f" >= {at_least}" if at_least >= 0 else "")
        raise ValueError(f"{type(kernel).__name__} has {name}={value!r}; use {wanted}.")
    return float(value)
