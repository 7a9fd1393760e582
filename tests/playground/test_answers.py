"""The picture, the working and the verdict, asked without a server."""

import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from separatrix.playground.contours import SIDE, paths
from separatrix.playground.estimate import estimated_verdict
from separatrix.playground.messages import Question
from separatrix.playground.picture import picture
from separatrix.playground.question import answer
from separatrix.playground.working import working

MARGIN = [(0, 0), (1, 0), (1, 1)], [(2, 0), (2, 1), (3, 1)]
XOR = [(1, -1), (-1, 1)], [(1, 1), (-1, -1)]


def corners(path):
    """A path's corners in the default view, which runs from -5 to 5 both ways."""
    across, down = np.array(re.findall(r"\d+", path), float).reshape(-1, 2).T / SIDE
    return 10 * across - 5, 5 - 10 * down


def words(html):
    return re.sub(r"<[^>]*>", "", html)


def test_the_lines_are_where_the_solution_puts_them(plane):
    drawn = picture(plane(MARGIN[0], [*MARGIN[1], (1, 3)]))
    for name, level in ("negative_margin", 4), ("boundary", 5), ("positive_margin", 6):
        x, y = corners(drawn["paths"][name])
        assert_allclose(3 * x + y, level, atol=0.003)
    assert (drawn["support"], drawn["wrong"]) == ((2, 3, 6), [])
    assert drawn["margin"] == pytest.approx(1 / math.sqrt(10))


def test_a_thinned_circle_stays_within_half_a_pixel():
    x, y = np.meshgrid(np.linspace(-5, 5, 160), np.linspace(5, -5, 120))
    across, up = corners(paths(np.hypot(x, y) - 3)["boundary"])
    ring = across + 1j * up
    assert ring[0] == ring[-1]
    assert len(ring) < 160
    assert_allclose(np.abs([ring[1:], (ring[1:] + ring[:-1]) / 2]), 3, atol=0.008)


def test_only_a_drag_leaves_out_a_margin_and_only_one_too_thin_to_see(plane):
    for gap, dragging, is_drawn in (0.01, True, False), (0.01, False, True), (0.1, True, True):
        asked = plane([(1, 0)], [(1 + gap, 0)]).model_copy(update={"dragging": dragging})
        drawn = picture(asked)["paths"]
        assert ("positive_margin" in drawn) == is_drawn
        assert_allclose(corners(drawn["boundary"])[0], 1 + gap / 2, atol=0.001)


def test_a_straight_line_has_only_its_ends(plane):
    assert picture(plane(*MARGIN))["paths"]["boundary"] in ("M6500 0 6500 10000", "M6500 10000 6500 0")


@pytest.mark.parametrize("model", [{"kernel": "rbf"}, {"kernel": "poly", "kind": "soft"}, {"kernel": "map"}])
def test_each_step_of_a_drag_is_the_fit_of_its_own_points(plane, model):
    for negative, positive in MARGIN, (MARGIN[0], [*MARGIN[1], (1.5, 3)]), XOR, MARGIN:
        asked = plane(negative, positive, **model)
        still, dragged = picture(asked), picture(asked.model_copy(update={"dragging": True}))
        assert dragged["margin"] == pytest.approx(still["margin"])
        assert dragged["wrong"] == still["wrong"]
        assert dragged["line"] == pytest.approx(still["line"], abs=1e-9)


def test_a_gap_too_thin_to_resolve_is_not_called_a_meeting(plane):
    assert picture(plane(*XOR))["outcome"] == "inseparable"
    assert picture(plane([(0, 0), (2, 0)], [(1, 0)], kernel="poly", degree="1"))["outcome"] == "too_close"


def test_naive_bayes_draws_even_odds_and_nine_to_one(plane):
    # With means at x = ∓1 and a variance of 1, the log-odds are 2x.
    drawn = picture(plane([(-2, 0), (0, 1)], [(0, 0), (2, 1)], kind="bayes"))
    assert_allclose(corners(drawn["paths"]["boundary"])[0], 0, atol=0.002)
    assert_allclose(corners(drawn["paths"]["positive_margin"])[0], math.log(9) / 2, atol=0.002)


@pytest.mark.parametrize("ask", [picture, working])
def test_xor_has_a_witness(plane, ask):
    assert_allclose(ask(plane(*XOR))["witness"], [(row, 0.5) for row in range(4)])


def test_a_constant_function_has_no_boundary_to_draw(plane):
    assert picture(plane(*XOR, kind="soft"))["outcome"] == "constant"


def test_a_map_of_two_features_has_a_plane_of_its_own(plane):
    space = picture(plane(*XOR, kernel="map", features="x1, x1*x2"))["space"]
    assert space == {"columns": ["x1", "x1*x2"], "images": [[1, -1], [-1, -1], [1, 1], [-1, 1]]}
    assert picture(plane(*XOR, kernel="map", features="x1, x2, x1*x2"))["space"] is None


def test_a_formula_may_be_undefined_in_part_of_the_view(plane):
    paths = picture(plane([(1, 0)], [(4, 0)], kernel="map", features="log(x1)"))["paths"]
    assert_allclose(corners(paths["boundary"])[0], 2, atol=0.002)
    assert corners(paths["negative"])[0].min() > 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"kind": "soft", "C": "0"}, "C is '0'; type a number above 0"),
        ({"kind": "soft", "C": ""}, "C is empty"),
        ({"kernel": "rbf", "gamma": "much"}, "gamma is 'much'"),
        ({"kernel": "poly", "degree": "2.5"}, "degree"),
        ({"kernel": "map", "features": "x3"}, "x3"),
        ({"kernel": "map", "features": "1/x1"}, "x1 = 0"),
    ],
)
def test_a_bad_setting_is_named(plane, model, message):
    with pytest.raises(ValueError, match=message):
        picture(plane(*MARGIN, **model))


@pytest.mark.parametrize("judge", [lambda asked: working(asked)["verdict"], estimated_verdict], ids=["exact", "float"])
@pytest.mark.parametrize(
    ("edit", "headline", "why"),
    [
        ((None, (1, 4, 0)), "Adding point 7 did not move the boundary.", r"has y.f\(x\).5\. At 1 or more"),
        ((None, (1, 1, 3)), "Adding point 7 moved the boundary.", r"has y.f\(x\).−1\. Below 1"),
        ((None, (1, "1/2", 0)), "Adding point 7 leaves no boundary.", "convex hulls"),
        (((1, 1, 3), None), "Removing point 7 moved the boundary.", r"had y.f\(x\).−1\."),
        (((1, "1/2", 0), None), "Removing point 7 gives the classes a boundary.", "convex hulls"),
        (((1, 4, 0), (1, 5, 0)), "Moving point 7 did not move the boundary.", r"5 and now has y.f\(x\).7\."),
        (((1, 1, 3), (1, 4, 0)), "Moving point 7 moved the boundary.", "gives way.*\n.*has no say"),
        (((0, 1, 3), (1, 1, 3)), "Changing the class of point 7 moved the boundary.", "has no say.*\n.*gives way"),
    ],
)
def test_the_verdict_on_an_edit(plane, judge, edit, headline, why):
    verdict = judge(plane(*MARGIN, edit))
    assert verdict["headline"] == headline
    assert verdict["changed"] == ("did not" not in headline)
    assert re.search(why, words(verdict["why"]))


def test_floating_point_judges_as_fractions_do(plane):
    random, changes = np.random.default_rng(0), set()
    for trial in range(60):
        spots = random.integers(-4, 5, (8, 2)).tolist()
        edit = [None, (trial % 2, *spots[6])][trial % 3 > 0], (1, *spots[7])
        model = {"kind": random.choice(["hard", "soft"]).item(), "kernel": random.choice(["linear", "poly"]).item()}
        asked = plane(spots[:3], spots[3:6], edit, **model)
        exact = working(asked)["verdict"]
        assert estimated_verdict(asked)["headline"] == exact["headline"]
        changes.add(exact["changed"])
    assert changes == {True, False}


def test_a_model_with_no_exact_form_leaves_the_verdict_to_floating_point(plane):
    many = [(-i / 20, 0) for i in range(60)]
    for more, model in (many, {"kernel": "rbf", "gamma": "0.1"}), ([], {"kernel": "map", "features": "sin(x1), x1"}):
        asked = plane([*MARGIN[0], *more], MARGIN[1], (None, (1, 2.5, 0.6)), **model)
        worked = working(asked)
        assert (worked.keys(), "SVC" in worked["note"]) == ({"note"}, False)
        assert estimated_verdict(asked)["changed"] is False


@pytest.mark.parametrize("kernel", ["linear", "poly", "map"])
def test_named_columns_are_worked_with_every_exact_kernel(plane, kernel):
    asked = plane(*MARGIN, kernel=kernel, features="mass, mass*height").model_copy(
        update={"columns": ("mass", "height")}
    )
    assert picture(asked)["outcome"] == "solved"
    assert "mass" in words(working(asked)["summary"])


@pytest.mark.parametrize(
    ("negative", "positive", "variance", "message"),
    [
        ([(1, 1), (2, 0)], [(2, 3)], "per_class", "Class '+1' has variance 0 in 'x1'"),
        ([(1, 0.5), (2, "1/2")], [(2, 3), (3, 4)], "per_class", "Class '-1' has variance 0 in 'x2'"),
        ([(0, 0), (0, 1)], [(2, 3), (2, 4)], "pooled", "Both classes have variance 0 in 'x1'"),
        ([(1, 1), (2, 0)], [(2, 3)], "pooled", None),
        ([(0, 1), (1, 1)], [(2, 1), (4, 1)], "per_class", None),
    ],
)
def test_naive_bayes_draws_exactly_where_it_has_densities(plane, negative, positive, variance, message):
    asked = plane(negative, positive, kind="bayes", variance=variance)
    drawn, worked = picture(asked), working(asked)
    assert ("paths" in drawn, "html" in worked) == (message is None,) * 2
    if message:
        assert drawn["message"] == worked["note"]
        assert (drawn["message"].startswith(message), "--" in drawn["message"]) == (True, False)


def test_naive_bayes_gets_its_boundary_with_its_last_variance(plane):
    asked = plane([(1, 1), (2, 0)], [(2, 3)], (None, (1, 3, 4)), kind="bayes")
    assert estimated_verdict(asked)["headline"] == "Adding point 4 gives the classes a boundary."


def test_the_first_point_of_a_class_makes_the_boundary(plane):
    assert picture(plane([(0, 0)], [])) == {"outcome": "one_class"}
    assert working(plane([(0, 0)], [], (None, (1, 1, 1))))["verdict"]["headline"].endswith("the classes a boundary.")


def question(**changes):
    rows = [
        {"cells": [True, True], "side": 1},
        {"cells": [False, None], "side": 0},
        {"cells": [False, False], "side": 0},
    ]
    return Question(**{"columns": ["a", "b"], "rows": rows, "query": [True, False], "alpha": "0"} | changes)


def test_a_query_that_vetoes_both_classes_has_no_posterior():
    found = answer(question())
    assert found["posterior"] is None
    assert {(veto["column"], veto["side"]) for veto in found["vetoes"]} == {(0, 0), (1, 1)}
    # Smoothed, the joints are 2/3 · 1/4 · 2/3 and 1/3 · 2/3 · 1/3.
    assert_allclose(answer(question(alpha="1"))["posterior"], [3 / 5, 2 / 5])
    assert_allclose(answer(question(alpha="1", classes=["z", "a"]))["posterior"], [3 / 5, 2 / 5])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"columns": ["a", "a"]}, "Two columns are called 'a'"),
        ({"columns": ["a", " "]}, "Column 2 has no name"),
        ({"classes": ["a", "a"]}, "Both classes are called 'a'"),
        ({"classes": ["a", ""]}, "A class has no name"),
        ({"rows": []}, "a row of each class"),
        ({"alpha": "-1"}, "from 0 up"),
        ({"query": [True]}, "one value for each"),
    ],
)
def test_a_bad_table_is_explained(changes, message):
    with pytest.raises(ValueError, match=message):
        answer(question(**changes))


@pytest.mark.parametrize(("classes", "doubt"), [(["NA", "EU"], "an empty cell"), (["1", "+1"], "mean the same")])
def test_class_names_that_a_file_would_lose_get_a_warning(classes, doubt):
    assert doubt in answer(question(classes=classes))["warning"]
