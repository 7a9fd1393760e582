"""What float64 loses in a fitted model's own arithmetic. The engine, which works on centred values, cannot see it."""

import math

import numpy as np

from separatrix._types import Floats, Ints, Matrix
from separatrix.engine.backend import Gram
from separatrix.engine.problem import Certificate
from separatrix.engine.rows import narrowed
from separatrix.kernels.forms import transform_of
from separatrix.kernels.geometry import dots, is_sparse
from separatrix.svm.fitted import FittedSVM, Optima

_SPACING = 2.0**-52  # The widest gap between neighbouring floats, as a share of their size.
_NEGLIGIBLE = 1e-3  # Of tol.


def _largest_terms(features: Matrix, record: FittedSVM, functions: Ints) -> float:
    """The largest Σ |w_j x_j| of these functions at their own support vectors."""
    directions, by_function = record.directions[functions], record.weights.tocsc()[:, functions]
    if is_sparse(features):
        used = np.unique(features.indices)
        features, directions = narrowed(features, used), narrowed(directions, used)
    spans = np.split(by_function.indices, by_function.indptr[1:-1])
    terms = (dots(abs(features[rows]), abs(directions[[at]])) for at, rows in enumerate(spans))
    return max(float(each.max(initial=0.0)) for each in terms)


def _rounding(record: FittedSVM, gram: Gram, squared_norms: Floats, tol: float) -> float:
    """About how far rounding can part two values of f near the margin.

    Both are rounded to the intercept's digits. With explicit features they also sum terms w_j x_j, which far from the
    origin are much larger than f; the roundings of those sums add up like a random walk.
    """
    rounding, transform = (
        _SPACING * abs(record.intercept.item(np.abs(record.intercept).argmax())),
        transform_of(gram.form),
    )
    if transform is None and not record.balanced:  # Its terms have one sign, so each addition rounds at that size.
        return rounding * math.sqrt(record.support.size)
    if transform is None or not record.support.size:
        return rounding
    return rounding + _in_terms(transform(record.vectors), record, gram, squared_norms, tol)


@np.errstate(over="ignore", invalid="ignore")
def _in_terms(features: Matrix, record: FittedSVM, gram: Gram, squared_norms: Floats, tol: float) -> float:
    if (squares := gram.squares) is None or gram.centre is not None or not gram.traits.is_tiny:
        squares = features.power(2).sum(axis=1) if is_sparse(features) else np.einsum("ij,ij->i", features, features)
    share = _SPACING * math.sqrt(np.diff(features.indptr).max() if is_sparse(features) else features.shape[1])
    # |w| |x| bounds the terms at no cost, but too loosely if the columns have unlike units.
    longest = share * math.sqrt(squares.item(squares.argmax()))
    suspects = (~(longest * np.sqrt(np.abs(squared_norms)) <= _NEGLIGIBLE * tol)).nonzero()[0]
    return share * (_largest_terms(features, record, suspects) if suspects.size else 0.0)


def with_rounding(record: FittedSVM, gram: Gram, optima: Optima, tol: float, unit: float) -> Certificate:
    """The solver's certificate, made to hold for the model as it predicts. ``tol`` is counted in this ``unit`` of f."""
    certificate = optima.certificate
    violation = float(certificate.violation) + _rounding(record, gram, optima.squared_norm, tol * unit) / unit
    is_lost = certificate.stop == "converged" and not violation <= tol
    return Certificate(violation, certificate.gap, "precision" if is_lost else certificate.stop)
