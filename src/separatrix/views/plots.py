"""The public figures. Each draws on the Matplotlib axes that it is given, or on new ones, and returns them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from separatrix.exact.margin import Addition
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.results import Comparison, Tuning
from separatrix.views.figures import panels, scores
from separatrix.views.figures.canvas import Panel, drawn_on, laid_out
from separatrix.views.figures.comparison import learning_panel
from separatrix.views.figures.panels import Columns
from separatrix.views.figures.tuning import tuning_panel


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

    >>> from matplotlib.figure import Figure
    >>> from separatrix import exact
    >>> from separatrix.kernels import FeatureMap
    >>> xor = exact.svm([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, 0, 0], kernel=FeatureMap("x1, x1*x2"))
    >>> plot_feature_space(xor, axes=Figure().subplots(1, 2))[1].get_title(loc="left")
    'Feature space: φ₂ = 0'
    """
    return _several(panels.space_panels(model, X, y, columns), axes)


def plot_addition(
    addition: Addition, *, columns: Columns = None, axes: Sequence[Axes] | None = None
) -> tuple[Axes, ...]:
    """The result of ``exact.svm(X, y).add(...)`` on two axes: before the new points, and after.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import exact
    >>> addition = exact.svm([[0], [4]], [0, 1]).add([[2]], [1])
    >>> [ax.get_title(loc="left") for ax in plot_addition(addition, axes=Figure().subplots(1, 2))]
    ['Before: x₁ = 2', 'After: x₁ = 1']
    """
    _require(addition, Addition, "exact.svm(X, y).add")
    return _several(panels.addition_panels(addition, columns), axes)


def plot_distributions(model: Any, *, columns: Columns = None, axes: Sequence[Axes] | None = None) -> tuple[Axes, ...]:
    """P(value | class) under a fitted Naive Bayes model or the result of ``exact.naive_bayes``, an axes per column.

    Without ``columns``, up to nine are drawn: those in which the classes differ most.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import exact
    >>> solution = exact.naive_bayes({"sky": ["sun", "rain"]}, ["go", "stay"], ["sun"])
    >>> [ax.get_title(loc="left") for ax in plot_distributions(solution, axes=[Figure().subplots()])]
    ['sky']
    """
    return _several(panels.bayes_panels(model, columns), axes)


def plot_evidence(explanation: Any, *, top: int = 12, ax: Axes | None = None) -> Axes:
    """A waterfall from prior to posterior, or from an SVM's intercept to its decision value.

    ``explanation`` is one item of ``model.explain(X)``, or the result of ``exact.naive_bayes``. Columns and words
    after the ``top`` heaviest share one bar.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import exact
    >>> solution = exact.naive_bayes({"sky": ["sun", "rain"]}, ["go", "stay"], ["sun"])
    >>> plot_evidence(solution, ax=Figure().subplots()).get_title(loc="left")
    'Evidence for go over stay'
    """
    if not isinstance(top, int | np.integer) or top < 1:
        raise ValueError(f"top={top!r} is not valid; ask for 1 or more terms.")
    return _one(panels.explanation_panels(explanation, top)[0], ax)


def plot_tuning(tuning: Tuning, *, ax: Axes | None = None) -> Axes:
    """The result of ``tune``: a heat map of the score over two parameters, or a line over one.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import SVC, selection
    >>> tuning = selection.tune(SVC(), [[0], [1], [8], [9]], [0, 0, 1, 1], {"C": [1, 10]}, cv=2)
    >>> plot_tuning(tuning, ax=Figure().subplots()).get_title(loc="left")  # A tie goes to the first.
    'Best: C = 1'
    """
    _require(tuning, Tuning, "tune")
    return _one(tuning_panel(tuning), ax)


def plot_learning_curves(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """The result of ``compare``: each model's accuracy against the number of training rows.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import NaiveBayes, selection
    >>> comparison = selection.compare([[x] for x in range(40)], [0] * 20 + [1] * 20, [NaiveBayes()], cv=2)
    >>> plot_learning_curves(comparison, ax=Figure().subplots()).get_xlabel()
    'training rows'
    """
    _require(comparison, Comparison, "compare")
    return _one(learning_panel(comparison), ax)


def plot_confusion(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """How many rows of each class a fitted classifier puts in each class. A ``TableModel`` can find y in X.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import NaiveBayes
    >>> model = NaiveBayes().fit(X := [[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> ax = plot_confusion(model, X, ["a", "b", "b", "b"], ax=Figure().subplots())
    >>> [cell.get_text() for cell in ax.texts[:4]]
    ['1', '0', '1', '2']
    """
    truth = _labels(model, X, y)
    return _one(scores.confusion_panel(Evaluation.empty(model.classes_) + Evaluation.of(truth, model.predict(X))), ax)


def plot_roc(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of the second of two classes, or of each class against the rest.

    Rows are ranked by ``predict_proba`` if the model has it, else by ``decision_function``.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import NaiveBayes
    >>> model = NaiveBayes().fit(X := [[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> plot_roc(model, X, ["a", "b", "b", "b"], ax=Figure().subplots()).get_ylabel()
    'true positive rate'
    """
    from separatrix.selection.ranking import class_scores, roc_curves

    return _one(scores.roc_panel(roc_curves(_labels(model, X, y), model.classes_, class_scores(model, X))), ax)


def plot_calibration(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """How often a claimed probability comes true: that of the second of two classes, or of the class predicted.

    >>> from matplotlib.figure import Figure
    >>> from separatrix import NaiveBayes
    >>> model = NaiveBayes().fit(X := [[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> plot_calibration(model, X, ["a", "b", "b", "b"], ax=Figure().subplots()).get_xlabel()
    'probability given to b'
    """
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
