"""The verdict on an edit in floating point, where there is no worked solution to give one."""

import functools
from decimal import Decimal
from typing import Any

import numpy as np

from separatrix import NotSeparableError
from separatrix._types import Floats
from separatrix.exact.margin import Effect
from separatrix.playground.fitting import FLAT, Fit, as_array, fit, lattice
from separatrix.playground.messages import Plane, Point
from separatrix.playground.problem import has_both_classes, missing_variance, other_points
from separatrix.playground.verdict import Standing, verdict
from separatrix.views.worked.document import formula
from separatrix.views.worked.notation import rounded

TOLERANCE = 1e-6  # Fits this small are finished to near full precision.


def estimated_verdict(plane: Plane) -> dict[str, Any]:
    """Functions are compared by their values at the points and all over the view.

    ``support`` holds the support vectors of the solution that the verdict speaks of, if there is one.
    """
    assert plane.edit is not None
    row, is_bayes = plane.edit.row, plane.model.kind == "bayes"
    others, probes = other_points(plane), np.vstack([as_array(plane.points), lattice(plane.view, (20, 15))])

    def solve(points: list[Point]) -> tuple[Fit | None, Floats | None]:
        if not has_both_classes(points) or (is_bayes and missing_variance(plane, points)):
            return None, None
        try:
            fitted = fit(plane, points)
        except NotSeparableError:
            return None, None
        values = fitted.f(probes)
        values = values[np.isfinite(values)]
        return fitted, values if np.ptp(values) >= FLAT else None

    base, without = solve(others)

    @functools.cache
    def place(point: Point) -> tuple[Standing[Floats], list[int] | None]:
        fitted, boundary = solve([*others[:row], point, *others[row:]])
        support = list(fitted.support) if fitted else None
        if base is None:
            return Standing(boundary, "still_inseparable" if has_both_classes(others) else None), support
        score = float((2 * point.side - 1) * base.f(as_array([point]))[0])
        offends = score < 1 - TOLERANCE
        effect = _effect(without, boundary, offends=offends) if fitted else "inseparable"
        if support is not None and not offends:
            support = [i + (i >= row) for i in base.support]  # These stay optimal, where others may be as well.
        elif support is not None and row not in support:
            effect = "midpoint"
        return Standing(boundary, effect, formula("≈ {}", rounded(Decimal(score)))), support

    found = verdict(plane.edit, without, lambda point: place(point)[0], _same_sides, bayes=is_bayes)
    return found | {"support": place(plane.edit.new)[1] if plane.edit.new else base and list(base.support)}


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
