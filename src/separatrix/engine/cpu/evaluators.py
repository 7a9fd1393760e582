"""Chooses the evaluator for a kernel and a data set."""

from typing import Any

from separatrix._types import Ints
from separatrix.engine.cpu import grid, tiled
from separatrix.engine.cpu.blockwise import Combined, Function, Precomputed, SparseDifferences
from separatrix.engine.cpu.evaluator import Evaluator
from separatrix.engine.cpu.linear import Features
from separatrix.engine.cpu.local import if_local
from separatrix.engine.rows import may_densify, sparse_width
from separatrix.kernels.forms import Combination, ScalarForm, form_of, transform_of
from separatrix.kernels.geometry import Geometry


def evaluator_for(
    kernel: Any, X: Any, *, centre_on: Ints | None = None, is_tiny: bool = False
) -> tuple[Evaluator, Any]:
    """An evaluator suited to X, and X prepared for it. ``kernel`` is a kernel object, a callable or `PRECOMPUTED`.

    ``centre_on`` names rows on which to centre explicit features. That suits only coefficients that sum to zero.
    Rows of a fit that `is_tiny` are not measured first, and get the plainest method that suits any rows.
    """
    evaluator: Evaluator
    if (transform := transform_of(form := form_of(kernel))) is not None:
        features = transform(X)
        evaluator = Features(features, transform, centre_on, is_tiny=is_tiny)
        return evaluator, evaluator.prepared(features, for_batches=not is_tiny)
    match form:
        case ScalarForm(Geometry.PRODUCT):
            return tiled.of_product(X, form, is_tiny=is_tiny)
        case ScalarForm(geometry) if is_tiny:
            evaluator = tiled.ByDifferences(X, geometry, form.gamma)
        case ScalarForm(Geometry.SQUARED_DISTANCE) if found := grid.rbf(X, form.gamma) or tiled.rbf(X, form.gamma):
            return if_local(form, X, *found)
        case ScalarForm(Geometry.L1_DISTANCE) if may_densify(X) and X.shape[1] < 100 * sparse_width(X):
            return if_local(form, X, *tiled.laplacian(X, form.gamma))
        case ScalarForm():
            evaluator = SparseDifferences(form, X)
        case Combination(parts, combine):
            evaluator = Combined(combine, *(evaluator_for(part, X)[0] for part in parts))
        case _:
            evaluator = Function(kernel) if callable(kernel) else Precomputed()
    return evaluator, evaluator.prepare(X)
