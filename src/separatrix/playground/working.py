"""The worked solution for the points, and its verdict on the last edit. It needs neither Numba nor SymPy."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from separatrix import exact
from separatrix.exact.decimal_optimum import tolerance_of
from separatrix.exact.inputs import Grid, as_fraction, plain
from separatrix.exact.logarithm import to_decimal
from separatrix.exact.margin import SVMSolution, same_sides
from separatrix.exact.margin_problem import MAX_DECIMAL_ROWS
from separatrix.exact.optimum import Optimum, Overlap
from separatrix.playground.messages import Plane, Point
from separatrix.playground.multipliers import is_as_good, sparing
from separatrix.playground.problem import (
    coordinate,
    cost_of,
    has_both_classes,
    kernel_of,
    missing_variance,
    other_points,
    witness_of,
)
from separatrix.playground.verdict import Standing, verdict
from separatrix.views.worked.document import Math, formula, say
from separatrix.views.worked.hypertext import blocks_html
from separatrix.views.worked.margin_proofs import boundary_formula
from separatrix.views.worked.notation import rounded, with_decimal

_ADVICE_FOR_PROGRAMS = re.compile(r"(?<=\. )[^.]*\bSVC\b[^.]*\.$")
_TOO_MANY = f"With this kernel, the working is in decimals and takes at most {MAX_DECIMAL_ROWS} points."


def working(plane: Plane) -> dict[str, Any]:
    """``verdict`` is left out where only floating point can give one."""
    if not has_both_classes(plane.points):
        return {"note": "The working appears here once there is a point of each class.", "verdict": None}
    if (
        plane.model.kind != "bayes"
        and plane.model.kernel in ("rbf", "laplacian")
        and len(plane.points) > MAX_DECIMAL_ROWS
    ):
        return {"note": _TOO_MANY}
    try:
        return _bayes(plane) if plane.model.kind == "bayes" else _svm(plane)
    except ValueError as error:
        return {"note": _ADVICE_FOR_PROGRAMS.sub("The plot and the verdict do without the working.", str(error))}


def _labels(plane: Plane, points: Sequence[Point]) -> list[Any]:
    numbers = [plain(as_fraction(label)) for label in plane.classes]
    classes = plane.classes if None in numbers else numbers
    return [classes[point.side] for point in points]


def _grid(plane: Plane, points: Sequence[Point]) -> Grid:
    rows = [[coordinate(row, text) for text in point.at] for row, point in enumerate(points)]
    return Grid(plane.columns, rows, named=True)


def _bayes(plane: Plane) -> dict[str, Any]:
    if fault := missing_variance(plane, plane.points):
        return {"note": fault}
    row = len(plane.points) - 1 if plane.selected is None else plane.selected
    grid, labels = _grid(plane, plane.points), _labels(plane, plane.points)
    solution = exact.naive_bayes(grid, labels, grid.rows[row], columns="gaussian", variance=plane.model.variance)
    note = f"The query is point {row + 1}. Select another point to work that one out."
    return {"html": replace(solution, target=plane.target).render("html"), "note": note}


def _solve(plane: Plane, points: Sequence[Point]) -> SVMSolution:
    positive = _labels(plane, [point for point in points if point.side])[0]
    kernel, cost = kernel_of(plane.model), cost_of(plane.model)
    return exact.svm(_grid(plane, points), _labels(plane, points), kernel=kernel, C=cost, positive=positive)


def _svm(plane: Plane) -> dict[str, Any]:
    """The working, the rings and the verdict, all of one solution."""
    others = other_points(plane) if plane.edit else []
    base = _solve(plane, others) if has_both_classes(others) else None
    solution = _shown(plane, base)
    answer: dict[str, Any] = {"html": solution.render("html"), "verdict": plane.edit and _verdict(plane, base)}
    optimum = solution.optimum
    if optimum is None:
        return answer | {"witness": witness_of(solution.witness or ())}
    if solution.is_exact and optimum.margin and not optimum.decision.is_constant:
        summary = say("Boundary ${}$, margin ${}$", boundary_formula(optimum), with_decimal(optimum.margin))
        answer["summary"] = blocks_html((summary,))
    return answer | {"support": optimum.support}


def _shown(plane: Plane, base: SVMSolution | None) -> SVMSolution:
    """The solution for all the points. It leans on the edited point only if ``base``, that for the others, must."""
    newest = plane.edit.row if plane.edit and plane.edit.new else None
    solution = base if base and newest is None else _solve(plane, plane.points)

    def among(rows: list[int]) -> Optimum | None:
        points = [plane.points[row] for row in rows]
        return _solve(plane, points).optimum if has_both_classes(points) else None

    if solution.optimum:
        return replace(solution, optimum=sparing(solution.optimum, newest, among))
    if base and base.witness and newest is not None:
        weights = (*base.witness[:newest], Fraction(0), *base.witness[newest:])
        return replace(solution, overlap=Overlap(solution.problem, weights))
    return solution


def _boundary(solution: SVMSolution | None) -> Optimum | None:
    optimum = solution.optimum if solution else None
    return optimum if optimum and not optimum.decision.is_constant else None


def _are_same(before: Optimum, after: Optimum) -> bool:
    return same_sides(before.decision, after.decision, tolerance_of(after))


def _score(value: Fraction, *, is_exact: bool) -> Math:
    return formula("= {}", with_decimal(value)) if is_exact else formula("≈ {}", rounded(to_decimal(value)))


def _verdict(plane: Plane, base: SVMSolution | None) -> dict[str, Any]:
    assert plane.edit is not None
    others = other_points(plane)

    def standing(point: Point) -> Standing[Optimum]:
        if base is None:
            points = [*others, point]
            return Standing(_boundary(_solve(plane, points)) if has_both_classes(points) else None)
        added = base.add(_grid(plane, [point]), _labels(plane, [point]))
        score = _score(added.scores[0], is_exact=base.is_exact) if added.scores else ""
        before, after = base.optimum, added.solution.optimum
        # A point below 1 needs no multiplier if another of the optimal intercepts suits it.
        is_spared = added.effect == "moved" and before and after and is_as_good(before, after)
        return Standing(_boundary(added.solution), "midpoint" if is_spared else added.effect, score)

    return verdict(plane.edit, _boundary(base), standing, _are_same)


def warm_up() -> None:
    working(Plane(points=[Point(at=("0", "0"), side=0), Point(at=("1", "1"), side=1)]))
