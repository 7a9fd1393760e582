"""What the plot shows: the contours of f as SVG paths, the support vectors, or the witness."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from separatrix import NotSeparableError, _warmup
from separatrix.kernels import FeatureMap
from separatrix.kernels.algebra import bound
from separatrix.playground.contours import paths
from separatrix.playground.fitting import FLAT, as_array, fit, lattice
from separatrix.playground.messages import MAX_NAME, Model, Plane, Point
from separatrix.playground.problem import has_both_classes, kernel_of, missing_variance, witness_of
from separatrix.views.text import printable

SAMPLES, DRAG_SAMPLES = (160, 120), (72, 54)  # Across and up.


def picture(plane: Plane) -> dict[str, Any]:
    # The kernel comes first, so that a mistake in a formula shows even before there are points.
    kernel = None if plane.model.kind == "bayes" else bound(kernel_of(plane.model), plane.columns)
    if not has_both_classes(plane.points):
        return {"outcome": "one_class"}
    if kernel is None and (fault := missing_variance(plane, plane.points)):
        return {"outcome": "no_variance", "message": fault}
    return _solved(plane) | {"space": _space(plane, kernel) if isinstance(kernel, FeatureMap) else None}


def _space(plane: Plane, kernel: FeatureMap) -> dict[str, Any] | None:
    """The points' images, if they fit in a plane."""
    images = kernel.transform(as_array(plane.points))
    count = images.shape[1]
    if count > 2:
        return None
    names = [printable(name.strip(), MAX_NAME) for name in plane.model.features.split(",")]
    names = names if len(names) == count else ["φ₁", "φ₂"][:count]
    return {"columns": [*names, ""][:2], "images": np.pad(images, [(0, 0), (0, 2 - count)]).tolist()}


def _solved(plane: Plane) -> dict[str, Any]:
    try:
        fitted = fit(plane, plane.points, warm=plane.dragging)
    except NotSeparableError as error:
        return {"outcome": "inseparable" if error.certain else "too_close", "witness": witness_of(error.witness)}
    samples = DRAG_SAMPLES if plane.dragging else SAMPLES
    values = fitted.f(np.vstack([as_array(plane.points), lattice(plane.view, samples)]))
    if np.ptp(values[np.isfinite(values)]) < FLAT:
        return {"outcome": "constant", "support": fitted.support}
    at_points, in_view = np.split(values, [len(plane.points)])
    signs = np.array([2 * point.side - 1 for point in plane.points])
    return {
        "outcome": "solved" if fitted.converged else "unfinished",
        "paths": paths(in_view.reshape(samples[::-1]), rough=plane.dragging),
        "line": fitted.line,
        "support": fitted.support,
        "margin": fitted.margin if fitted.margin and math.isfinite(fitted.margin) else None,
        "wrong": np.flatnonzero(signs * at_points < FLAT).tolist(),
    }


def warm_up() -> None:
    """Load what every model needs now, and not in the middle of a drag. Only compiled loops differ by size."""
    counts = (6, 200) if _warmup.choice() == "always" else (6,)
    spots: Sequence[Any] = np.random.default_rng(0).normal(size=(200, 2)).round(2).tolist()
    for kernel, kind, count in product(("linear", "poly", "rbf", "laplacian", "map"), ("soft", "hard"), counts):
        points = [
            Point(at=(str(x), str(y)), side=1 if x + y * y > 1 or i == 0 else 0) for i, (x, y) in enumerate(spots)
        ]
        picture(Plane(points=points[:count], model=Model.model_validate({"kernel": kernel, "kind": kind})))
    picture(Plane(points=points, model=Model(kind="bayes")))


def compile_loops() -> None:
    """Put the loops of every model in the cache, and end this process."""
    with _warmup.compiling("always"):
        warm_up()
    raise SystemExit
