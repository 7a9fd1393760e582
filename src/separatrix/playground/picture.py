"""What the plot shows: the contours of f as SVG paths, the support vectors, or the witness."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import contourpy
import numpy as np

from separatrix import NotSeparableError
from separatrix._types import Floats
from separatrix.kernels import FeatureMap
from separatrix.playground.fitting import FLAT, as_array, fit, lattice
from separatrix.playground.messages import MAX_NAME, Model, Plane, Point
from separatrix.playground.problem import has_both_classes, kernel_of, witness_of
from separatrix.views.text import printable

SAMPLES = (160, 120)  # Across and up.
SIDE = 10_000  # Paths are in whole numbers, in a square of this size that stands for the view.


def picture(plane: Plane) -> dict[str, Any]:
    # The kernel comes first, so that a mistake in a formula shows even before there are points.
    kernel = None if plane.model.kind == "bayes" else kernel_of(plane.model)._bound(plane.columns)
    if not has_both_classes(plane.points):
        return {"outcome": "one_class"}
    return _solved(plane) | {"space": _space(plane, kernel) if isinstance(kernel, FeatureMap) else None}


def _space(plane: Plane, kernel: FeatureMap) -> dict[str, Any] | None:
    """The points' images, if they fit in a plane. The page plots them with a linear kernel, which is the same model."""
    images = kernel.transform(as_array(plane.points))
    count = images.shape[1]
    if count > 2:
        return None
    names = [printable(name.strip(), MAX_NAME) for name in plane.model.features.split(",")]
    names = names if len(names) == count else ["φ₁", "φ₂"][:count]
    return {"columns": [*names, ""][:2], "images": np.pad(images, [(0, 0), (0, 2 - count)]).tolist()}


def _solved(plane: Plane) -> dict[str, Any]:
    try:
        fitted = fit(plane, plane.points)
    except NotSeparableError as error:
        certain = "too close to decide" not in str(error)
        return {"outcome": "inseparable" if certain else "too_close", "witness": witness_of(error.witness)}
    values = fitted.f(lattice(plane.view, SAMPLES)).reshape(SAMPLES[::-1])
    at_points, signs = fitted.f(as_array(plane.points)), np.array([2 * point.side - 1 for point in plane.points])
    if np.ptp(np.r_[at_points, values[np.isfinite(values)]]) < FLAT:
        return {"outcome": "constant", "support": fitted.support}
    return {
        "outcome": "solved" if fitted.converged else "unfinished",
        "paths": _paths(values),
        "support": fitted.support,
        "margin": fitted.margin if fitted.margin and math.isfinite(fitted.margin) else None,
        "wrong": np.flatnonzero(signs * at_points < FLAT).tolist(),
    }


def _paths(values: Floats) -> dict[str, str]:
    across, down = (np.linspace(0, SIDE, count) for count in SAMPLES)
    contours: Any = contourpy.contour_generator(across, down, values, line_type="Separate", fill_type="OuterOffset")

    def area(low: float, high: float) -> str:
        shapes = zip(*contours.filled(low, high), strict=True)
        return _path(ring for corners, starts in shapes for ring in np.split(corners, starts[1:-1]))

    return {
        "negative": area(-math.inf, 0),
        "positive": area(0, math.inf),
        "band": area(-1, 1),
        "boundary": _path(contours.lines(0)),
        "negative_margin": _path(contours.lines(-1)),
        "positive_margin": _path(contours.lines(1)),
    }


def _path(lines: Iterable[Floats]) -> str:
    return "".join("M" + " ".join(map(str, line.round().astype(int).ravel().tolist())) for line in lines)


def warm_up() -> None:
    """Load or compile the loops of every model now, and not in the middle of a drag."""
    spots: Sequence[Any] = np.random.default_rng(0).normal(size=(200, 2)).round(2).tolist()
    for kernel, kind, count in product(("linear", "poly", "rbf", "laplacian", "map"), ("soft", "hard"), (6, 200)):
        points = [
            Point(at=(str(x), str(y)), side=1 if x + y * y > 1 or i == 0 else 0) for i, (x, y) in enumerate(spots)
        ]
        picture(Plane(points=points[:count], model=Model.model_validate({"kernel": kernel, "kind": kind})))
    picture(Plane(points=points, model=Model(kind="bayes")))
