import runpy
import sys
import warnings
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from looking import HOSTILE, assert_legible, axes, part, words
from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_auc_score

from separatrix import SVC, NaiveBayes, exact, views
from separatrix.selection import compare, tune
from separatrix.selection.ranking import calibration, class_scores, roc_curves
from separatrix.views.figures.canvas import image
from separatrix.views.figures.panels import solution_panels
from separatrix.views.palette import look


@pytest.fixture(autouse=True)
def _no_windows():
    mpl.use("agg")
    yield
    pyplot.close("all")


def overlapping(labels, rows=240):
    codes = np.arange(rows) % len(labels)
    return np.random.default_rng(0).normal(size=(rows, 2)) + codes[:, np.newaxis], np.array(labels)[codes]


def test_the_cells_hold_the_confusion_matrix():
    X, y = overlapping(["a", "b", "c"])
    model = NaiveBayes().fit(X, y)
    cells = {text.get_position()[::-1]: text.get_text() for text in views.plot_confusion(model, X, y, ax=axes()).texts}
    for (true, predicted), count in np.ndenumerate(confusion_matrix(y, model.predict(X))):
        assert cells[true + 0.5, predicted + 0.5] == str(count)


def test_roc_and_calibration_agree_with_scikit_learn():
    X, y = overlapping(["ham", "spam"])
    model = NaiveBayes().fit(X, y)
    proba = model.predict_proba(X)
    assert f"spam: {roc_auc_score(y, proba[:, 1]):.3f}" in words(views.plot_roc(model, X, y, ax=axes()))
    curve = calibration(y, model.classes_, proba)
    assert_allclose((curve.observed, curve.claimed), calibration_curve(y == "spam", proba[:, 1], n_bins=10))
    assert (curve.low <= curve.observed).all()
    assert (curve.observed <= curve.high).all()


def test_decision_values_by_pair_are_not_taken_for_classes():
    X, y = overlapping([0, 1, 2])
    by_pair, by_class = (SVC(decision_function_shape=shape).fit(X, y) for shape in ("ovo", "ovr"))
    assert_allclose(class_scores(by_pair, X), by_class.decision_function(X))
    assert by_pair.decision_function_shape == "ovo"


def test_a_class_without_rows_has_no_curve():
    curves = roc_curves(np.array([0, 0, 2]), np.arange(3), np.eye(3)[[0, 0, 2]])
    assert [(curve.label, curve.area) for curve in curves] == [(0, 1), (2, 1)]


@pytest.mark.parametrize("labels", [HOSTILE[:2], HOSTILE, [f"a class with a long name, {k}" for k in range(40)]])
@pytest.mark.parametrize("plot", ["plot_confusion", "plot_roc", "plot_calibration"])
def test_scores_are_legible(labels, plot):
    X, y = overlapping(labels)
    assert_legible(getattr(views, plot)(NaiveBayes().fit(X, y), X, y).figure)


def test_the_heat_map_frames_the_winner():
    tuning = tune(SVC(), *overlapping([0, 1], 60), {"C": [0.01, 1, 100], "gamma": [0.1, 50]})
    ax = views.plot_tuning(tuning)
    assert_legible(ax.figure)
    across, down = part(ax, "best").get_xy()
    named = {
        axis.label.get_text(): float(axis.get_ticklabels()[at].get_text())
        for axis, at in ((ax.xaxis, across), (ax.yaxis, down))
    }
    assert named == tuning.best_params_


def test_nearly_equal_scores_repeat_no_label_on_the_colour_bar():
    X, y = overlapping(["a", "b"], 40)
    tuning = tune(SVC(), X + 9 * (y == "b")[:, np.newaxis], y, {"C": [1, 10], "gamma": [0.01, 0.1, 1]}, cv=2)
    tuning.surface.scores[0, 0] = 0.99
    labels = [label.get_text() for label in views.plot_tuning(tuning).figure.axes[1].get_yticklabels()]
    assert len(set(labels)) == len(labels) > 1


def test_one_parameter_is_a_line():
    tuning = tune(SVC(), *overlapping([0, 1], 60), {"C": [0.01, 1, 100]})
    ax = views.plot_tuning(tuning)
    assert_allclose(ax.lines[0].get_ydata(), tuning.cv_results_["mean_test_score"])
    assert_legible(ax.figure)


def test_learning_curves_end_at_each_models_score():
    comparison = compare(*overlapping([0, 1], 120), {"$x^$": NaiveBayes(), "_svm": SVC()})
    ax = views.plot_learning_curves(comparison)
    assert_legible(ax.figure)
    ends = {text.get_text(): line.get_ydata()[-1] for text, line in zip(ax.get_legend().texts, ax.lines, strict=True)}
    assert_allclose([ends[r"\$x^\$"], ends["_svm"]], [comparison["$x^$"].accuracy, comparison["_svm"].accuracy])


def test_bad_input_is_named_and_leaves_no_figure_open():
    X, y = overlapping([0, 1], 40)
    svm = SVC().fit(X, y)
    for draw, message in [
        (lambda: views.plot_calibration(svm, X, y), "probability=True"),
        (lambda: views.plot_roc(svm, X[y == 0], y[y == 0]), "two classes"),
        (lambda: views.plot_confusion(svm, X, y + 5), "label"),
        (lambda: views.plot_tuning(svm), "tune"),
        (lambda: views.plot_tuning(tune(SVC(), X, y, {"C": [1]})), "No parameter varies"),
        (lambda: views.plot_learning_curves(compare(X, y, {"svm": SVC()}, curves=False)), "curves=True"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()
    assert not pyplot.get_fignums()


def test_drawing_changes_no_setting_of_the_users():
    with mpl.rc_context({"font.size": 7, "svg.fonttype": "path"}):
        before = dict(mpl.rcParams)
        views.plot_boundary(exact.svm([[0], [1]], [0, 1]))
        assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_files_are_repeatable_and_a_missing_font_is_mentioned_at_most_once(format, start):
    panels = solution_panels(exact.svm([[0], [1]], ["\U00013000\U00013001", "b"]))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        content = image(panels, format)
        assert len(caught) == (format != "svg")
        assert content == image(panels, format)
    assert content.startswith(start)


def test_classes_differ_in_shape_as_well_as_colour():
    assert len({look(k).marker for k in range(8)}) == 8
    assert len({look(k)[:2] for k in range(56)}) == 56


def test_the_manuals_figure_is_made_by_its_script(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["overview.py", str(tmp_path / "figure.png")])
    with mpl.rc_context():
        made = runpy.run_path(str(Path(__file__).parents[3] / "docs" / "figures" / "overview.py"))
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert_legible(made["figure"])
