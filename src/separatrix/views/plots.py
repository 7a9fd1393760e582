"""The public figures. Each draws on the Matplotlib axes that it is given, or on new ones, and returns them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from separatrix.exact.margin import Addition
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.results import Comparison, Tuning
from separatrix.views.figures import panels, scores, searches
from separatrix.views.figures.canvas import Panel, drawn_on, laid_out

Columns = Sequence[str | int] | None


def plot_boundary(model: Any, X: Any = None, y: Any = None, *, columns: Columns = None, ax: Axes | None = None) -> Axes:
    """The rows and the decision boundary; for an SVM also its margin band, support vectors and equation.

    ``model`` is a fitted classifier with rows ``X`` and labels ``y``, or the result of ``exact.svm`` alone. Where no
    hard margin exists the witness is drawn: give that exact result, or the ``NotSeparableError`` with ``X`` and ``y``.
    ``columns`` names one or two columns; by default, the two that tell the classes apart best.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import exact
    >>> solution = exact.svm([[0, 0], [2, 2]], ["a", "b"])
    >>> plot_boundary(solution, ax=Figure().subplots()).get_title(loc="left")
    'Boundary: x₁ + x₂ = 2'
    """
    return _one(panels.boundary_panel(model, X, y, columns), ax)


def plot_feature_space(
    model: Any, X: Any = None, y: Any = None, *, columns: Columns = None, axes: Sequence[Axes] | None = None
) -> tuple[Axes, ...]:
    """A two-class SVM on two axes: in the original space, and in feature space, where its boundary is straight.

    The arguments are those of `plot_boundary`. A feature space that needs more than two coordinates is projected so
    that each row keeps its distance from the boundary.
    """
    return _several(panels.space_panels(model, X, y, columns), axes)


def plot_addition(
    addition: Addition, *, columns: Columns = None, axes: Sequence[Axes] | None = None
) -> tuple[Axes, ...]:
    """The result of ``exact.svm(X, y).add(...)`` on two axes: before the new points, and after."""
    _require(addition, Addition, "exact.svm(X, y).add")
    return _several(panels.addition_panels(addition, columns), axes)


def plot_distributions(model: Any, *, columns: Columns = None, axes: Sequence[Axes] | None = None) -> tuple[Axes, ...]:
    """P(value | class) under a fitted Naive Bayes model or the result of ``exact.naive_bayes``, an axes per column.

    Without ``columns``, up to nine are drawn: those in which the classes differ most.
    """
    return _several(panels.bayes_panels(model, columns), axes)


def plot_evidence(explanation: Any, *, top: int = 12, ax: Axes | None = None) -> Axes:
    """A waterfall from prior to posterior, or from an SVM's intercept to its decision value.

    ``explanation`` is one item of ``model.explain(X)``, or the result of ``exact.naive_bayes``. Columns and words
    after the ``top`` heaviest share one bar.
    """
    if not isinstance(top, int | np.integer) or top < 1:
        raise ValueError(f"top={top!r} is not valid; ask for 1 or more terms.")
    return _one(panels.explanation_panels(explanation, top)[0], ax)


def plot_tuning(tuning: Tuning, *, ax: Axes | None = None) -> Axes:
    """The result of ``tune``: a heat map of the score over two parameters, or a line over one."""
    _require(tuning, Tuning, "tune")
    return _one(searches.tuning_panel(tuning), ax)


def plot_learning_curves(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """The result of ``compare``: each model's accuracy against the number of training rows."""
    _require(comparison, Comparison, "compare")
    return _one(searches.learning_panel(comparison), ax)


def plot_confusion(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """How many rows of each class a fitted classifier puts in each class. A ``TableModel`` can find y in X."""
    truth = _labels(model, X, y)
    return _one(scores.confusion_panel(Evaluation.empty(model.classes_) + Evaluation.of(truth, model.predict(X))), ax)


def plot_roc(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of the second of two classes, or of each class against the rest.

    Rows are ranked by ``predict_proba`` if the model has it, else by ``decision_function``.
    """
    from separatrix.selection.ranking import class_scores, roc_curves

    return _one(scores.roc_panel(roc_curves(_labels(model, X, y), model.classes_, class_scores(model, X))), ax)


def plot_calibration(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """How often a claimed probability comes true: that of the second of two classes, or of the class predicted."""
    from separatrix.selection.ranking import calibration, gives_probabilities

    truth = _labels(model, X, y)
    if not gives_probabilities(model):
        raise ValueError("The model gives no probabilities to check; fit an SVM with probability=True.")
    return _one(scores.calibration_panel(calibration(truth, model.classes_, model.predict_proba(X))), ax)


def _labels(model: Any, X: Any, y: Any) -> Any:
    from separatrix.models.labelled import true_labels

    return true_labels(model, X, y)


def _require(result: object, kind: type, maker: str) -> None:
    if not isinstance(result, kind):
        raise ValueError(f"This figure is of the result of {maker}(...), and not of a {type(result).__name__}.")


def _one(panel: Panel, ax: Axes | None) -> Axes:
    return _several([panel], None if ax is None else [ax])[0]


def _several(drawings: list[Panel], axes: Any) -> tuple[Axes, ...]:
    if axes is None:
        from matplotlib import pyplot  # Only here, so that callers with their own axes start no window system.

        return laid_out(drawings, pyplot.figure)
    given = np.ravel(axes).tolist()
    if len(given) != len(drawings) or not all(isinstance(ax, Axes) for ax in given):
        raise ValueError(f"This figure needs {len(drawings)} Matplotlib axes; give that many, or none for new ones.")
    return drawn_on(drawings, given)
