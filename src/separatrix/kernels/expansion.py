"""The explicit features of a kernel, and with them a model's boundary in the original columns."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from separatrix.kernels.algebra import Product, Scaled, Sum
from separatrix.kernels.base import Kernel, validate
from separatrix.kernels.feature_map import FeatureMap, multiplied_out
from separatrix.kernels.features import Feature, as_written
from separatrix.kernels.forms import call_on_floats
from separatrix.kernels.geometry import as_rows, dense
from separatrix.kernels.standard import Linear, Polynomial
from separatrix.kernels.symbolic import ONE, Atom, Poly
from separatrix.kernels.syntax import MAX_DEGREE, MAX_TERMS
from separatrix.tables.names import default_names


def features_of(kernel: object, width: int, columns: Sequence[str] | None = None) -> list[Feature]:
    """Features with k(x, z) = Σ weight·poly(x)·poly(z) on rows of ``width`` columns.

    A negative ``coef0`` can give negative weights, which no real feature map has.
    """
    match kernel:
        case Linear():
            return [Feature(ONE, Poly.atom(Atom(column=j))) for j in range(width)]
        case Polynomial():
            return _of_polynomial(kernel, width)
        case FeatureMap():
            return multiplied_out(kernel, columns, width)
        case Scaled():
            factor = as_written(kernel.factor)
            return [Feature(factor * weight, poly) for weight, poly in features_of(kernel.kernel, width, columns)]
        case Sum():
            features = _merged(features_of(kernel.left, width, columns) + features_of(kernel.right, width, columns))
            _require_few(kernel, width, _terms(features))
            return features
        case Product():
            left, right = features_of(kernel.left, width, columns), features_of(kernel.right, width, columns)
            _require_few(kernel, width, _terms(left) * _terms(right))
            return _merged(a.times(b) for a in left for b in right)
    raise ValueError(
        f"The kernel {kernel!r} has no finite feature map to write out; "
        "Linear, Polynomial, FeatureMap and their sums and products have one."
    )


def real_features_of(kernel: Kernel, width: int, columns: Sequence[str] | None = None) -> list[Feature]:
    validate(kernel)
    if not isinstance(width, int | np.integer) or not 1 <= width <= MAX_TERMS:
        raise ValueError(f"Features can be written out for 1 to {MAX_TERMS:,} columns, not {width!r}.")
    features = features_of(kernel, width, columns)
    if any(feature.weight < 0 for feature in features):
        raise ValueError(f"{kernel!r} is not positive semi-definite, so it has no real features; use coef0 >= 0.")
    return features or [Feature(ONE, Poly())]


def boundary_equation(
    kernel: object, support_vectors: Any, coefficients: Any, intercept: float, columns: Sequence[str] | None = None
) -> Any:
    """Σ coefficients[i]·k(support_vectors[i], x) + intercept = 0, multiplied out, as a SymPy equation.

    >>> boundary_equation(Linear(), [[1, 0], [2, 0]], [-2, 2], -3, ["length", "mass"])
    Eq(2.0*length - 3.0, 0)
    """
    import sympy

    rows, coefficients = as_rows(support_vectors), np.asarray(coefficients, dtype=np.float64).ravel()
    features = features_of(kernel, rows.shape[1], columns)
    if isinstance(kernel, Linear):
        totals, sizes = rows.T @ coefficients, abs(rows).T @ abs(coefficients)
    else:
        points, zeros = dense(rows), np.zeros(rows.shape[0])
        images = np.array(
            [sum(poly.evaluate(lambda j: points[:, j], call_on_floats, float), zeros) for _, poly in features]
        ).reshape(len(features), len(zeros))
        totals, sizes = images @ coefficients, abs(images) @ abs(coefficients)
    if not np.isfinite(sizes).all():
        raise ValueError("The boundary's coefficients overflow float64; scale the columns or lower the degree.")
    # What is left of terms that cancel, such as 1e-17*x1, is rounding and no part of the boundary.
    totals = np.where(abs(totals) > 2 * np.finfo(float).eps * sizes, totals, 0.0)
    decision = decision_function(features, map(Fraction, totals.tolist()), Fraction(float(intercept)))
    names = variable_names(rows.shape[1], columns)
    return sympy.Eq(decision.to_sympy(names, lambda c: sympy.Float(float(c))), 0, evaluate=False)


def decision_function(features: Sequence[Feature], totals: Iterable[Fraction], intercept: Fraction) -> Poly:
    """f(x), given each feature's Σ coefficient·poly(support vector)."""
    parts = [poly * (weight * total) for (weight, poly), total in zip(features, totals, strict=True)]
    return Poly.sum([*parts, Poly.constant(intercept)])


def variable_names(width: int, columns: Sequence[str] | None) -> tuple[str, ...]:
    return default_names(width) if columns is None else tuple(map(str, columns))


def _of_polynomial(kernel: Polynomial, width: int) -> list[Feature]:
    """The multinomial theorem, applied to (coef0 + gamma·x1·z1 + ... + gamma·xd·zd)^degree."""
    degree, gamma, coef0 = int(kernel.degree), as_written(kernel.gamma), as_written(kernel.coef0)
    if degree > MAX_DEGREE:
        raise ValueError(f"{kernel!r} is past degree {MAX_DEGREE}, the limit for writing features out.")
    shares = {k: math.comb(degree, k) * gamma**k * coef0 ** (degree - k) for k in range(degree + 1)}
    shares = {k: share for k, share in shares.items() if share}
    _require_few(kernel, width, sum(math.comb(width + k - 1, k) for k in shares))
    features = []
    for k, share in shares.items():
        for chosen in combinations_with_replacement(range(width), k):
            powers = Counter(chosen)
            orderings = math.factorial(k) // math.prod(map(math.factorial, powers.values()))
            monomial = tuple((Atom(column=j), power) for j, power in powers.items())
            features.append(Feature(share * orderings, Poly(((monomial, ONE),))))
    return features


def _merged(features: Iterable[Feature]) -> list[Feature]:
    weights: dict[Poly, Fraction] = defaultdict(Fraction)
    for weight, poly in features:
        weights[poly] += weight
    return [Feature(weight, poly) for poly, weight in weights.items() if weight]


def _terms(features: Iterable[Feature]) -> int:
    return sum(len(feature.poly.terms) for feature in features)


def _require_few(kernel: Kernel, width: int, terms: int) -> None:
    if terms > MAX_TERMS:
        raise ValueError(
            f"On {width} columns, {kernel!r} multiplies out to {terms:,} terms and the limit is {MAX_TERMS:,}; "
            "use a lower degree or fewer columns."
        )
