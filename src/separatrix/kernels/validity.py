"""Tests whether a function is a kernel, and shows where it fails."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Floats, Ints, Matrix
from separatrix.kernels.algebra import Product, Scaled, Sum, bound
from separatrix.kernels.base import Kernel, column_names, validate
from separatrix.kernels.feature_map import FeatureMap, least_width
from separatrix.kernels.geometry import as_rows, dense

MAX_ROWS = 500
SAMPLE_SCALES = (1.0, 0.1, 10.0)
SAMPLE_ROWS = 60
# How far rounding may move one entry of a matrix scaled to a unit diagonal.
DOUBLE_ROUNDING = 1e-10
SINGLE_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class KernelCheck:
    """The verdict of ``check_kernel``; true if no counter-example was found.

    If not symmetric, ``points`` holds x and z with k(x, z) != k(z, x). If not positive semi-definite,
    ``coefficients @ k(points, points) @ coefficients`` is ``value``, which is negative.
    """

    symmetric: bool
    positive_semidefinite: bool
    reason: str
    points: Floats | None = None
    coefficients: Floats | None = None
    value: float | None = None

    @property
    def valid(self) -> bool:
        return self.symmetric and self.positive_semidefinite

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return self.reason


class Flaw(NamedTuple):
    """Some rows of a matrix K, and c with c'Kc < 0 on them; or with no c, two rows between which K is not symmetric."""

    rows: Ints
    coefficients: Floats | None


def check_kernel(kernel: Callable[[Any, Any], Any], X: Any = None) -> KernelCheck:
    """Look for points where a kernel, or any function of two matrices, is not symmetric or positive semi-definite.

    The points are the rows of X (500 evenly spaced ones if it has more), or else 180 seeded points at three scales.
    Their matrix K is scaled to a unit diagonal, and up to 1e-10 an entry (1e-5 for float32) counts as rounding. The
    result has:

    - ``valid``: no counter-example was found, which is evidence but not proof. It is also the result's truth value.
    - ``symmetric``, ``positive_semidefinite``: the two tests. An asymmetric function fails both.
    - ``points``: a pair with k(x, z) ≠ k(z, x), or a few points whose matrix has a negative eigenvalue.
    - ``coefficients``, ``value``: a vector c and the negative number c'Kc. For asymmetry, ``value`` is the difference.
    - ``reason``: the verdict as a sentence.

    >>> print(check_kernel(lambda X, Z: -X @ Z.T, [[1, 2]]))
    Not positive semi-definite: k(x, x) = -5 at x = (1, 2), but a squared length is never negative.
    """
    if not callable(kernel):
        raise ValueError(f"check_kernel takes a kernel object or a function of two matrices, not {kernel!r}.")
    if isinstance(kernel, Kernel):
        validate(kernel)
        kernel = bound(kernel, column_names(X))
    checked = 0
    for points in _samples(kernel) if X is None else [_spread(as_rows(X))]:
        if (failure := _counter_example(kernel, points)) is not None:
            return failure
        checked += points.shape[0]
    return KernelCheck(True, True, f"Symmetric and positive semi-definite on all {checked} points tried.")


def _counter_example(kernel: Callable[[Any, Any], Any], points: Matrix) -> KernelCheck | None:
    try:
        returned = kernel(points, points)
    except (ValueError, TypeError) as error:
        if isinstance(kernel, Kernel):
            raise
        raise ValueError(
            f"The function failed on two matrices of shape {points.shape}: {error}. k(X, Z) takes a row per point "
            "and gives one value per pair, so write x·z as X @ Z.T. Pass rows X if it needs another width."
        ) from error
    gram, n = dense(returned), points.shape[0]
    if gram.shape != (n, n):
        raise ValueError(f"On {n} rows the kernel gave shape {gram.shape}; k(X, Z) must give one value per pair.")
    if not np.isfinite(gram).all():
        raise ValueError("The kernel gave NaN or infinity on the test points; pass rows X on which it is finite.")
    single = getattr(returned, "dtype", None) == np.float32
    flaw = flaw_in(gram, SINGLE_ROUNDING if single else DOUBLE_ROUNDING)
    if flaw is None:
        return None
    rows, c = flaw
    if c is None:
        i, j = rows
        pair = dense(points[[i, j]])
        reason = (
            f"Not symmetric: k(x, z) = {gram[i, j]:.12g} but k(z, x) = {gram[j, i]:.12g} "
            f"at x = {_tuple(pair[0])}, z = {_tuple(pair[1])}."
        )
        return KernelCheck(False, False, reason, pair, value=float(gram[i, j] - gram[j, i]))
    value, chosen = float(c @ gram[np.ix_(rows, rows)] @ c), dense(points[rows])
    if len(rows) == 1:
        where = f"k(x, x) = {value:.6g} at x = {_tuple(chosen[0])}"
    else:
        where = f"c'Kc = {value:.6g} for c = {_tuple(c)} on the points {', '.join(map(_tuple, chosen))}"
    reason = f"Not positive semi-definite: {where}, but a squared length is never negative."
    return KernelCheck(True, False, reason, chosen, c, value)


def flaw_in(gram: Floats, tolerance: float) -> Flaw | None:
    """Where a finite matrix fails to be symmetric or positive semi-definite, by more than rounding."""
    # Scaling rows and columns alike keeps the signs of the eigenvalues, and stops one long row hiding the others.
    length = np.sqrt(np.maximum(abs(gram.diagonal()), tolerance * abs(gram).max(axis=1)))
    length[length == 0] = 1
    scaled = gram / length / length[:, None]
    skew = abs(scaled - scaled.T) / np.maximum(1, abs(scaled))
    if skew.max() > tolerance:
        return Flaw(np.array(np.unravel_index(skew.argmax(), skew.shape)), None)
    found = _negative_direction(scaled, tolerance)
    if found is None:
        return None
    c = found[1] / length[found[0]]
    return Flaw(found[0], c / c[abs(c).argmax()])


def _negative_direction(gram: Floats, tolerance: float) -> tuple[Ints, Floats] | None:
    """A few rows and a vector on them with a negative quadratic form, if there are any."""

    def lowest(rows: Ints) -> Floats | None:
        values, vectors = np.linalg.eigh(gram[np.ix_(rows, rows)])
        return vectors[:, 0] if values[0] < -tolerance * max(len(rows), values[-1]) else None

    rows = np.arange(len(gram))
    if gram.diagonal().min() < -tolerance:
        return rows[[gram.diagonal().argmin()]], np.ones(1)
    direction = lowest(rows)
    if direction is None:
        return None
    # Drop the least involved rows for as long as the rest still fail, so that the example can be checked by hand.
    drop = len(rows) // 2
    while drop:
        fewer = np.sort(rows[np.argsort(abs(direction))[drop:]])
        if (smaller := lowest(fewer)) is None:
            drop //= 2
        else:
            rows, direction, drop = fewer, smaller, min(drop, len(fewer) // 2)
    return rows, direction


def _samples(kernel: object) -> Iterator[Floats]:
    random = np.random.default_rng(0)
    for scale in SAMPLE_SCALES:
        yield scale * random.normal(size=(SAMPLE_ROWS, _width(kernel))).round(2)


def _width(kernel: object) -> int:
    if isinstance(kernel, Sum | Product):
        return max(_width(kernel.left), _width(kernel.right))
    if isinstance(kernel, Scaled):
        return _width(kernel.kernel)
    return max(2, least_width(kernel)) if isinstance(kernel, FeatureMap) else 2


def _spread(rows: Matrix) -> Matrix:
    n = rows.shape[0]
    if n == 0:
        raise ValueError("X has no rows; leave it out to test on sample points.")
    return rows[np.linspace(0, n - 1, min(n, MAX_ROWS)).round().astype(int)]


def _tuple(values: Floats) -> str:
    return "(" + ", ".join(f"{value:.6g}" for value in values[:10]) + (", ...)" if len(values) > 10 else ")")
