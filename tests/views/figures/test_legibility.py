import numpy as np
import pytest
from looking import NAMES, assert_legible, assert_legible_in, axes, ticks, words

from separatrix import SVC, NaiveBayes, TableModel, exact, views
from separatrix.kernels import FeatureMap
from separatrix.selection import compare, ranking, tune
from separatrix.selection.evaluation import Evaluation
from separatrix.selection.importance import importance
from separatrix.selection.metrics import Predictions, assessed
from separatrix.selection.residuals import Residuals
from separatrix.svm import SVR
from separatrix.tables.convert import as_table
from separatrix.views.figures import canvas, measures, panels, scores
from separatrix.views.figures.canvas import laid_out
from separatrix.views.figures.comparison import comparison_panels
from separatrix.views.figures.importance import importance_panel
from separatrix.views.figures.tuning import tuning_panel

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


@pytest.fixture
def no_fallback_fonts(monkeypatch):
    def forget():
        canvas.fonts.cache_clear()
        measures._ems.cache_clear()

    monkeypatch.setattr(canvas, "FALLBACK_FONTS", ())
    forget()
    yield
    forget()


def table(names, classes, rows=96):
    """Classes, columns and the values of the last column, all with these names."""
    rng, codes = np.random.default_rng(0), np.arange(rows) % classes
    X = {name: rng.normal(codes, 1 + k) for k, name in enumerate(names[:-1])}
    return X | {names[-1]: rng.choice(names, rows)}, np.array(names)[codes]


def score_panels(names, classes):
    X, y = table(names, classes)
    model = NaiveBayes().fit(X, y)
    proba, predicted, labels = model.predict_proba(X), model.predict(X), model.classes_
    rows, costs = Predictions(y, predicted, labels, proba), 250_000 * (1 - np.eye(classes))
    result = assessed(Evaluation.empty(labels) + Evaluation.of(y, predicted), rows, costs)
    drawn = [scores.confusion_panel(result), scores.roc_panel(ranking.roc_curves(y, labels, proba))]
    if classes == 2:
        curve = ranking.PrecisionRecall.of(labels[1], *rows.against_rest(1))
        drawn += [scores.precision_recall_panel(curve, result), scores.threshold_panel(result)]
        drawn += [scores.calibration_panel(ranking.calibration(y, labels, proba))]
    return drawn


def bayes_panels(names, classes):
    X, y = table(names, classes)
    model = NaiveBayes().fit(X, y)
    return panels.explanation_panels(model.explain(X)[0]) + panels.bayes_panels(model, [*names[:2], names[-1]])


def svm_panels(names, classes):
    X, y = table(names, classes)
    model = TableModel(SVC(kernel="linear")).fit(X, y)
    found = importance(model, as_table(X), y, lambda _: None) if classes == 2 else None
    drawn = [panels.boundary_panel(model, X, y, None), *panels.explanation_panels(model.explain(X)[0])]
    return drawn + ([importance_panel(found, 12)] if found else [])


def worked_panels(names, _):
    points = {names[0]: [1, -1, 1, -1], names[1]: [1, -1, -1, 1]}
    return panels.solution_panels(exact.svm(points, [names[k] for k in (0, 0, 1, 1)], kernel=FeatureMap("x1, x1*x2")))


def compared_panels(names, classes):
    X, y = table(list("abc"), 2)
    return comparison_panels(compare(X, y, {name: NaiveBayes() for name in names[:classes]}, cv=2))


@pytest.mark.parametrize(
    ("kind", "make", "classes"),
    [
        ("chinese", score_panels, 4),
        ("middle", score_panels, 2),
        ("capitals", score_panels, 12),
        ("prefix", bayes_panels, 4),
        ("endless", svm_panels, 2),
        ("middle", worked_panels, 2),
        ("prefix", compared_panels, 4),
    ],
)
def test_long_names_neither_overlap_nor_coincide(kind, make, classes):
    assert_legible(laid_out(make(NAMES[kind], classes))[0].figure)


@pytest.mark.usefixtures("no_fallback_fonts")
def test_chinese_names_have_room_without_a_font_for_them():
    assert measures.inches(NAMES["chinese"][0], 72) >= 8  # A viewer that has the font draws each character square.
    assert_legible(laid_out(score_panels(NAMES["chinese"], 4))[0].figure)


@pytest.mark.parametrize(("kind", "has_font"), [("chinese", True), ("chinese", False)])
def test_labels_stay_apart_in_a_browser(browser, request, kind, has_font):
    if not has_font:
        pytest.importorskip("matplotlib", "3.11", "Matplotlib 3.10 gives a missing character too little room")
        request.getfixturevalue("no_fallback_fonts")
    for panel in (score_panels(NAMES[kind], 4)[0], bayes_panels(NAMES[kind], 4)[0]):
        assert_legible_in(browser, canvas.image([panel], "svg").decode())


def test_the_callers_axes_show_chinese_names_whole_in_any_font_that_has_them():
    X, y = table(NAMES["chinese"], 4)
    ax = views.plot_confusion(NaiveBayes().fit(X, y), X, y, ax=axes())
    assert_legible(ax.figure)
    assert [label.get_text() for label in ticks(ax.xaxis)] == sorted(set(y))
    assert all(set(canvas.fonts()) <= set(label.get_fontfamily()) for label in ticks(ax.xaxis))


@pytest.mark.parametrize(("origin", "unit"), [(0, 1e6), (1.7e9, 1), (-3e12, 1e11), (0, 1e-7)])
def test_an_axis_needs_no_factor_or_offset(origin, unit):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    truth, guess = origin + unit * (y + rng.normal(size=(2, 40)))
    X = {"price": truth, "offer": guess}
    model = NaiveBayes().fit(X, y)
    drawn = laid_out(
        [
            scores.predictions_panel(truth, guess, Residuals.of(truth, guess), "price"),
            panels.boundary_panel(model, X, y, None),
            *panels.bayes_panels(model, ["price"]),
        ]
    )
    assert_legible(drawn[0].figure)
    for axis in (axis for ax in drawn for axis in (ax.xaxis, ax.yaxis)):
        assert len(ticks(axis)) >= 2
        for label in ticks(axis):
            place = label.get_position()[axis is axis.axes.yaxis]
            read = float(label.get_text().replace(",", "").replace("−", "-"))
            assert read == pytest.approx(place, rel=0, abs=1e-6 * np.ptp(axis.get_view_interval()))


@pytest.mark.parametrize("grid", [{"C": [1, 1.001, 1.002]}, {"C": [0.1, 1, 10], "gamma": [0.1, 0.1001]}])
def test_a_search_on_prices_shows_the_error_itself(grid):
    X = np.random.default_rng(0).normal(size=(30, 2))
    tuning = tune(TableModel(SVR()), X, 1e7 * X[:, 0], grid, cv=2, scoring="neg_mean_absolute_error")
    (ax,) = laid_out([tuning_panel(tuning)])
    assert_legible(ax.figure)
    assert f"Mean MAE {-tuning.best_score_:,.0f} over" in words(ax)
    assert "−" not in words(ax)


def test_a_waterfall_of_too_many_terms_pools_the_lightest():
    X, y = table(list("abc"), 2, rows=200)
    (explanation,) = TableModel(SVC(C=0.01)).fit(X, y).explain({k: v[:1] for k, v in X.items()}, top=60)
    (ax,) = laid_out(panels.explanation_panels(explanation, 60, most_bars=10))
    *steps, total = (bar.get_width() for bar in ax.patches)
    assert len(steps) == 10
    assert [sum(steps), total] == pytest.approx([explanation.decision] * 2)
    assert "(113 lighter terms)" in words(ax)


def test_the_weights_of_neighbouring_rows_stay_apart():
    columns = [6, -8, -9, -9, -8, -9, -9, 4, -5], [-1, 1, 2, -4, 7, -7, -6, 0, 4], [5, -3, -1, 7, 7, 6, 6, -7, -5]
    solution = exact.svm(np.transpose(columns).tolist(), [k % 2 for k in range(9)])
    _, ax = laid_out(panels.solution_panels(solution))
    assert "no hard margin exists" in words(ax)
    assert_legible(ax.figure)
