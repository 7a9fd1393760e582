"""The verdict on an edit in floating point, for models that have no exact form."""

from decimal import Decimal
from typing import Any

import numpy as np

from separatrix import NotSeparableError
from separatrix._types import Floats
from separatrix.exact.margin import Effect
from separatrix.playground.fitting import FLAT, Fit, as_array, fit, lattice
from separatrix.playground.messages import Plane, Point
from separatrix.playground.problem import has_both_classes, other_points
from separatrix.playground.verdict import Standing, verdict
from separatrix.views.worked.document import formula
from separatrix.views.worked.notation import rounded

TOLERANCE = 1e-6  # Fits this small are finished to near full precision.


def estimated_verdict(plane: Plane) -> dict[str, Any]:
    """Functions are compared by their values at the points and all over the view."""
    assert plane.edit is not None
    others, probes = other_points(plane), np.vstack([as_array(plane.points), lattice(plane.view, (20, 15))])

    def solve(points: list[Point]) -> tuple[Fit | None, Floats | None]:
        try:
            fitted = fit(plane, points) if has_both_classes(points) else None
        except NotSeparableError:
            return None, None
        values = fitted.f(probes) if fitted else np.zeros(1)
        values = values[np.isfinite(values)]
        return fitted, values if np.ptp(values) >= FLAT else None

    base, without = solve(others)

    def standing(point: Point) -> Standing[Floats]:
        fitted, boundary = solve([*others, point])
        if base is None:
            return Standing(boundary, "still_inseparable" if has_both_classes(others) else None)
        score = float((2 * point.side - 1) * base.f(as_array([point]))[0])
        effect = _effect(without, boundary, offends=score < 1 - TOLERANCE) if fitted else "inseparable"
        return Standing(boundary, effect, formula("≈ {}", rounded(Decimal(score))))

    return verdict(plane.edit, without, standing, _same_sides, bayes=plane.model.kind == "bayes")


def _effect(before: Floats | None, after: Floats | None, *, offends: bool) -> Effect:
    if before is None or after is None:
        return ("cost" if offends else "none") if before is after else "moved"
    if not _same_sides(before, after):
        return "moved" if offends else "midpoint"
    if not offends:
        return "none"
    return "cost" if np.abs(after - before).max() <= TOLERANCE * np.abs(before).max() else "margin"


def _same_sides(f: Floats, g: Floats) -> bool:
    return bool(np.abs(f / np.abs(f).max() - g / np.abs(g).max()).max() <= TOLERANCE)
