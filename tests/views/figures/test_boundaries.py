import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from looking import HOSTILE, assert_legible, axes, part, ringed, vertices, words
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from separatrix import SVC, NaiveBayes, NotSeparableError, exact, read_table
from separatrix.kernels import FeatureMap, Polynomial
from separatrix.models import TableModel
from separatrix.planes.of_models import MAX_POINTS, feature_plane, model_plane
from separatrix.svm import SVR
from separatrix.views import plot_addition, plot_boundary, plot_feature_space
from separatrix.views.figures.canvas import laid_out
from separatrix.views.figures.panels import boundary_panel, solution_panels

POINTS, SIGNS = [[1, 1], [2, 0], [2, 3]], [-1, -1, 1]
XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1]


def blobs(rows, columns=2, classes=2):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return rng.normal(size=(rows, columns)) + 2 * rng.normal(size=(classes, columns))[y], y


def test_the_lines_lie_where_the_equation_says():
    ax = axes()
    assert plot_boundary(exact.svm(POINTS, SIGNS), ax=ax) is ax
    assert "x₁ + 2·x₂ = 11/2" in words(ax)
    assert "Margin √5/2" in words(ax)
    assert_allclose(vertices(ax, "boundary") @ [1, 2], 5.5)
    assert set(np.round(vertices(ax, "margin") @ [1, 2], 9)) == {3, 8}
    assert ringed(ax) == [(1, 1), (2, 3)]


def test_a_fitted_model_draws_the_same_as_the_exact_one():
    ax = plot_boundary(SVC(kernel="linear", C=math.inf, tol=1e-9).fit(POINTS, SIGNS), POINTS, SIGNS, ax=axes())
    assert "0.4·x₁ + 0.8·x₂ − 2.2 = 0" in words(ax)
    assert_allclose(vertices(ax, "boundary") @ [1, 2], 5.5, atol=1e-6)
    assert ringed(ax) == [(1, 1), (2, 3)]


def test_only_training_rows_are_ringed():
    model = SVC(kernel="linear").fit(POINTS, SIGNS)
    assert part(plot_boundary(model, np.add(POINTS, 0.5), SIGNS, ax=axes()), "support") is None


@pytest.mark.parametrize("kernel", ["linear", Polynomial(degree=2), FeatureMap("x1, abs(x3)*x2, x3")])
def test_a_slices_equation_is_in_the_tables_own_units(kernel):
    X, y = blobs(60, 3)
    frame = pd.DataFrame(X * [1, 100, 0.1] + [0, 500, 3], columns=["a", "b", "c"])
    model = TableModel(SVC(kernel=kernel)).fit(frame, y)
    plane = model_plane(model, frame, y, ["b", "a"])
    at = plane.window.nodes[::997]
    expected = model.decision_function(pd.DataFrame({"a": at[:, 1], "b": at[:, 0], "c": frame.c.median()}))
    assert_allclose(plane.values.ravel()[::997], expected, atol=1e-9)
    assert_allclose(sum(plane.decision.evaluate(lambda j: at[:, j], None, float)), expected, atol=1e-6)


def test_xor_is_crossed_in_the_original_space_and_straight_in_feature_space():
    original, mapped = plot_feature_space(exact.svm(*XOR, kernel=FeatureMap("x1, x1*x2")), axes=axes(2))
    assert "x₁·x₂ = 0" in words(original)
    assert "φ₂ = 0" in words(mapped)
    assert "φ₂ = x₁·x₂" in words(mapped)
    assert_allclose(vertices(original, "boundary").prod(axis=1), 0, atol=1e-4)
    assert_allclose(vertices(mapped, "boundary")[:, 1], 0, atol=1e-12)
    assert_legible(original.figure)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_a_projection_keeps_each_rows_distance_and_stretches_nothing(kernel):
    X, y = blobs(40, 3)
    model = SVC(kernel=kernel, tol=1e-8).fit(X, y)
    points, gram = feature_plane(model, X, y).points, model.record.kernel(X, X)
    assert_allclose(points[:, 0], model.decision_function(X) * model.margin_, atol=1e-5)
    true = gram.diagonal() + gram.diagonal()[:, np.newaxis] - 2 * gram
    assert (((points - points[:, np.newaxis]) ** 2).sum(axis=2) <= true + 1e-5).all()


def test_before_and_after_share_their_window():
    addition = exact.svm([[0, 0], [4, 0]], [0, 1]).add([[2, 0]], [1])
    before, after = plot_addition(addition, axes=axes(2))
    assert (before.get_xlim(), before.get_ylim()) == (after.get_xlim(), after.get_ylim())
    assert_allclose(vertices(before, "boundary")[:, 0], 2)
    assert_allclose(vertices(after, "boundary")[:, 0], 1)
    assert "new point" in words(after)


def test_the_witness_marks_the_point_in_both_hulls():
    with pytest.raises(NotSeparableError) as failure:
        SVC(kernel="linear", C=math.inf).fit(*XOR)
    for ax in (plot_boundary(exact.svm(*XOR), ax=axes()), plot_boundary(failure.value, *XOR, ax=axes())):
        assert "No hard margin exists" in words(ax)
        assert len(ringed(ax, "witness")) == 4
        assert_allclose(part(ax, "meeting").get_xydata(), 0, atol=1e-6)


def test_a_witness_in_feature_space_meets_only_there():
    solution = exact.svm([[-2, 0], [1, 0], [3, 0]], [0, 1, 1], kernel=FeatureMap("x1^2, x2"))
    original, mapped = plot_feature_space(solution, axes=axes(2))
    assert part(original, "meeting") is None
    assert_allclose(part(mapped, "meeting").get_xydata(), [[4, 0]])


@pytest.mark.parametrize(
    "solve",
    [
        lambda: exact.svm([[-2], [0], [3]], HOSTILE[:2] + HOSTILE[:1], kernel=FeatureMap("x1, x1^2")),
        lambda: exact.svm([[0], [1], [2]], [0, 1, 0]),
        lambda: exact.svm([[1, 1], [1, 1]], [0, 1]),
        lambda: exact.svm(*XOR, C=1),
        lambda: exact.svm(*XOR, kernel=Polynomial(degree=3)),
        lambda: exact.svm([[1, 0], [-1, 2], [2, 5]], [0, 1, 1], kernel=FeatureMap("1/x1, x2")),
        lambda: exact.svm([[0, 0, 1], [1, 2, 0], [3, 1, 4]], [0, 0, 1]),
        lambda: exact.svm([[10**9, "0.001"], [10**9 + 1, "0.002"]], [0, 1]),
        lambda: exact.svm(pd.DataFrame(POINTS, columns=HOSTILE[3:]), SIGNS).add([[1, 1]], [1]),
    ],
)
def test_awkward_problems_are_legible(solve):
    assert_legible(laid_out(solution_panels(solve()))[0].figure)


def test_names_stay_text():
    frame = pd.DataFrame(blobs(20, 2, 5)[0], columns=HOSTILE[1:3])
    y = HOSTILE * 4
    (ax,) = laid_out([boundary_panel(TableModel(SVC()).fit(frame, y), frame, y, None)])
    assert_legible(ax.figure)  # Read as mathematics, $x^$ would raise here.
    assert all(name in words(ax) for name in ("<script>", "$x^$", "a_b & c", "_hidden"))


def test_long_names_keep_the_ends_in_which_they_differ():
    stem = "the measurement that was taken at the harbour at "
    ax = plot_boundary(exact.svm({f"{stem}dawn": [0, 2], f"{stem}dusk": [0, 1]}, [0, 1]), ax=axes())
    assert (ax.get_xlabel()[-4:], ax.get_ylabel()[-4:]) == ("dawn", "dusk")


def test_a_lone_term_has_no_coefficient():
    _, features = plot_feature_space(exact.svm(*XOR, kernel=Polynomial(2)), axes=[axes(), axes()])
    assert features.get_title(loc="left").startswith("Feature space: φ")


def test_the_default_pair_tells_all_the_classes_apart(examples):
    penguins = read_table(examples / "penguins.csv", target="species")
    plane = model_plane(TableModel(NaiveBayes()).fit(penguins), penguins, None, None)
    assert "bill_length_mm" in plane.names  # No other column parts Adelie from Chinstrap.
    assert (len(plane.points), plane.total_rows, plane.left_out) == (342, 344, 5)
    assert set(plane.regions.ravel()) == {0, 1, 2}


def test_many_rows_are_sampled_and_keep_every_class():
    X, y = blobs(5000, classes=30)
    y[4321] = 30
    model = NaiveBayes().fit(X, y)
    assert len(set(model_plane(model, X, y, None).codes)) == 31
    (ax,) = laid_out([boundary_panel(model, X, y, None)])
    assert f"{MAX_POINTS:,} of 5,000 rows" in words(ax)
    assert_legible(ax.figure)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "wrap", [np.array, sparse.csr_matrix, pd.DataFrame, pl.DataFrame, lambda X: pd.DataFrame(X, columns=["a", "b"])]
)
def test_any_classifier_takes_its_own_kind_of_rows(wrap):
    X, y = blobs(30)
    model = make_pipeline(StandardScaler(with_mean=False), LogisticRegression()).fit(wrap(X), y)
    on_line = vertices(plot_boundary(model, wrap(X), y, ax=axes()), "boundary")
    assert_allclose(model.decision_function(wrap(on_line)), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda m: plot_boundary(m), "Give the rows X"),
        (lambda m: plot_boundary(m, POINTS, [1]), "3 rows and 1 labels"),
        (lambda m: plot_boundary(m, [[1, 2, 3]] * 3, SIGNS), "features"),
        (lambda m: plot_boundary(m, POINTS, SIGNS, columns=["x1", "x1"]), "two different columns"),
        (lambda m: plot_boundary(m, POINTS, SIGNS, columns=["x1", "mass"]), "mass"),
        (lambda m: plot_boundary(SVC(), POINTS, SIGNS), "not fitted"),
        (lambda m: plot_boundary(SVR().fit(POINTS, SIGNS), POINTS, SIGNS), "fitted classifier"),
        (lambda m: plot_boundary(exact.svm(POINTS, SIGNS), POINTS, SIGNS), "its own rows"),
        (lambda m: plot_boundary(exact.svm([[0], [10**200]], [0, 1])), "too large to draw"),
        (lambda m: plot_feature_space(NaiveBayes().fit(POINTS, SIGNS), POINTS, SIGNS), "use plot_boundary"),
        (lambda m: plot_feature_space(m, POINTS, SIGNS, axes=[axes()]), "needs 2"),
        (lambda m: plot_addition(m), "add"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw(SVC(kernel="linear").fit(POINTS, SIGNS))
