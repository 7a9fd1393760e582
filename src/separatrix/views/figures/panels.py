"""Which panels show a model or a worked solution. Those of exact results load neither Numba nor scikit-learn."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from separatrix.exact import pictures
from separatrix.exact.bayes_result import BayesSolution
from separatrix.exact.margin import Addition, SVMSolution
from separatrix.kernels.standard import Linear
from separatrix.naive_bayes.distribution import chosen
from separatrix.naive_bayes.explanation import Explanation as BayesExplanation
from separatrix.svm.errors import NotSeparableError
from separatrix.tables.names import Key
from separatrix.views.contest import contests_of
from separatrix.views.figures.boundary import draw_former_boundary, plane_panel
from separatrix.views.figures.canvas import Panel
from separatrix.views.figures.distributions import MAX_PANELS, distribution_panels
from separatrix.views.figures.evidence import MAX_BARS, evidence_panel

Columns = Sequence[Key] | None

LISTED_TERMS = 12
EFFECTS = {
    "none": "The new points change nothing.",
    "margin": "The boundary stays, and its margin changes.",
    "cost": "The boundary stays.",
    "midpoint": "The boundary moves from the dotted line.",
    "moved": "The boundary moves from the dotted line.",
    "inseparable": "The old boundary is dotted.",
    "still_inseparable": "",
}


def boundary_panel(model: Any, X: Any, y: Any, columns: Columns, topic: str = "") -> Panel:
    if isinstance(model, SVMSolution):
        _refuse_rows(X, y)
        return plane_panel(pictures.solution_plane(model, columns), topic)

    from separatrix.planes.of_models import model_plane, witness_plane

    find = witness_plane if isinstance(model, NotSeparableError) else model_plane
    return plane_panel(find(model, X, y, columns), topic)


def feature_panel(model: Any, X: Any, y: Any) -> Panel:
    if isinstance(model, SVMSolution):
        return plane_panel(pictures.solution_feature_plane(model), "Feature space")

    from separatrix.planes.of_models import feature_plane

    return plane_panel(feature_plane(model, X, y), "Feature space")


def space_panels(model: Any, X: Any, y: Any, columns: Columns) -> list[Panel]:
    features = feature_panel(model, X, y)
    return [boundary_panel(model, X, y, columns, "Original space"), features]


def addition_panels(addition: Addition, columns: Columns) -> list[Panel]:
    before, after = pictures.addition_planes(addition, columns)
    second = plane_panel(after, "After", EFFECTS[addition.effect])

    def draw_second(ax: Axes) -> None:
        if addition.changed:
            draw_former_boundary(before, ax)
        second.draw(ax)

    return [plane_panel(before, "Before"), second._replace(draw=draw_second)]


def bayes_panels(model: Any, columns: Columns) -> list[Panel]:
    if isinstance(model, BayesSolution):
        found = pictures.solution_distributions(model)
    else:
        from separatrix.models.labelled import class_distributions

        found = class_distributions(model)
    return distribution_panels(chosen(found, columns, MAX_PANELS), len(found) if columns is None else 0)


def explanation_panels(explanation: Any, top: int | None = None, most_bars: int = MAX_BARS) -> list[Panel]:
    if isinstance(explanation, BayesSolution):
        explanation = pictures.explanation_of(explanation)
    if not isinstance(explanation, BayesExplanation) and not hasattr(explanation, "toward"):
        raise ValueError(
            f"Evidence is drawn for one row, not for a {type(explanation).__name__}; give model.explain(X)[0], or the "
            "result of exact.naive_bayes."
        )
    return [evidence_panel(contest, most_bars) for contest in contests_of(explanation, top or LISTED_TERMS)]


def solution_panels(result: object, columns: Columns = None) -> list[Panel]:
    """The whole picture of a worked solution; none for a kernel by itself."""
    match result:
        case Addition():
            return addition_panels(result, columns)
        case SVMSolution() if isinstance(result.problem.kernel, Linear) and len(result.problem.columns) <= 2:
            return [boundary_panel(result, None, None, columns)]
        case SVMSolution():
            return space_panels(result, None, None, columns)
        case BayesSolution():
            evidence = explanation_panels(result) if len(result.classes) > 1 else []
            return evidence + (bayes_panels(result, columns) if result.parts else [])
    return []


def _refuse_rows(X: Any, y: Any) -> None:
    if X is not None or y is not None:
        raise ValueError("An exact solution holds its own rows; leave out X and y, or use its add method.")
