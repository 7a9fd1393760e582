import math

import numpy as np
import pytest
from looking import HOSTILE, assert_legible, axes, words
from numpy.testing import assert_allclose
from scipy import stats

from separatrix import SVC, NaiveBayes, exact
from separatrix.exact.pictures import explanation_of
from separatrix.models.labelled import class_distributions
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from separatrix.views import plot_distributions, plot_evidence
from separatrix.views.figures.canvas import laid_out
from separatrix.views.figures.panels import bayes_panels, explanation_panels, solution_panels

WEATHER = {"sky": ["sun", "sun", "rain", "sun", "rain"], "air": ["calm"] * 4 + ["windy"]}
PLAY = ["yes", "yes", "yes", "no", "no"]


@pytest.fixture(scope="module")
def mixed():
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    X = {
        "$x^$": rng.normal(y, 1 + y),
        "<script>": rng.poisson(1 + 2 * y),
        "a_b & c": rng.choice(HOSTILE, 300),
        "flag": rng.random(300) < (1 + y) / 4,
        "skewed": rng.exponential(1 + y),
        "note": [" ".join(f"w{word}" for word in rng.integers(10 * k, 30, 8)) for k in y],
    }
    families = ["gaussian", "poisson", "categorical", "bernoulli", "binned", "text"]
    return NaiveBayes(dict(zip(X, families, strict=True))).fit(X, np.array(HOSTILE)[y]), X, y


def test_every_distribution_has_total_one(mixed):
    found = class_distributions(mixed[0])
    assert [each.column for each in found] == list(mixed[1])
    for each in found:
        is_density = each.family in ("gaussian", "binned")
        totals = np.trapezoid(each.heights, each.values) if is_density else each.heights.sum(axis=1)
        assert_allclose(totals, 1, atol=2e-3)


def test_a_bell_has_its_classs_mean_and_spread(mixed):
    model, X, y = mixed
    (ax,) = plot_distributions(model, columns=["$x^$"], axes=[axes()])
    own = X["$x^$"][y == HOSTILE.index(model.classes_[0])]
    xs, heights = ax.lines[0].get_data()
    assert_allclose(heights, stats.norm.pdf(xs, own.mean(), own.std()), rtol=1e-5, atol=1e-9)


def test_every_family_is_legible(mixed):
    model, X, _ = mixed
    drawn = laid_out(explanation_panels(model.explain(X)[0]) + bayes_panels(model, None))
    assert_legible(drawn[0].figure)
    assert "20 less telling values" in words(drawn[-1])
    assert "$x^$" in words(drawn[0])


@pytest.mark.parametrize("kind", [GaussianNB, BernoulliNB, CategoricalNB, MultinomialNB])
def test_of_many_columns_the_telling_ones_are_drawn(kind):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = rng.integers(0, 2, (200, 40))
    X[:, 33] = y ^ (rng.random(200) < 0.05)
    panels = bayes_panels(kind().fit(X, y), None)
    assert len(panels) <= 9
    assert "x34" in (words(laid_out(panels)[0]) if kind is MultinomialNB else str([p.description for p in panels]))


def test_the_waterfall_runs_from_prior_to_posterior():
    # P(yes) = 3/5, P(sun | yes) = 2/3 against 1/2, and P(calm | yes) = 1 against 1/2.
    row = {"sky": "sun", "air": "calm"}
    fitted = NaiveBayes(alpha=0).fit(WEATHER, PLAY).explain([row])[0]
    for explanation in (fitted, exact.naive_bayes(WEATHER, PLAY, row, alpha=0)):
        ax = plot_evidence(explanation, ax=axes())
        ends = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches]
        assert_allclose(np.exp(ends), [(1, 3 / 2), (3 / 2, 3), (3, 4), (1, 4)])
        assert "from 60.0% to 80.0%" in words(ax)


def test_a_short_waterfall_has_the_same_total(mixed):
    explanation = mixed[0].explain(mixed[1])[0]
    *steps, total = (bar.get_width() for bar in plot_evidence(explanation, top=2, ax=axes()).patches)
    second, first = np.sort(explanation.joint_log_proba)[-2:]
    assert len(steps) == 4
    assert_allclose([sum(steps), total], first - second)


def test_an_exact_gaussian_gives_the_exact_joint():
    solution = exact.naive_bayes([[1], [3], [4], [8]], [0, 0, 1, 1], [2], columns={0: "gaussian"})
    expected = [math.log(float(joint)) for joint in solution.joint.values()]
    assert_allclose(explanation_of(solution).joint_log_proba, expected)


@pytest.mark.parametrize("labels", [PLAY, ["yes", "yes", "no", "yes", "no"]])
def test_vetoes_are_drawn(labels):
    solution = exact.naive_bayes(WEATHER, labels, {"sky": "sun", "air": "windy"}, alpha=0)
    drawn = laid_out(solution_panels(solution))
    assert "veto" in words(drawn[0])
    assert_legible(drawn[0].figure)


def test_an_svms_waterfall_ends_at_its_decision_value():
    (explanation,) = SVC().fit([[0.0], [1.0], [3.0]], [0, 0, 1]).explain([[2.5]])
    assert plot_evidence(explanation, ax=axes()).patches[-1].get_width() == pytest.approx(explanation.decision)


def test_bad_input_is_named(mixed):
    model, X, _ = mixed
    for draw, message in [
        (lambda: plot_evidence(model.explain(X)), r"explain\(X\)\[0\]"),
        (lambda: plot_evidence(model.explain(X)[0], top=0), "top=0"),
        (lambda: plot_distributions(model, columns=["flog"]), "Did you mean 'flag'"),
        (lambda: plot_distributions(SVC().fit([[0], [1]], [0, 1])), "Only Naive Bayes"),
        (lambda: plot_distributions(ComplementNB().fit([[0, 1], [1, 0]], [0, 1])), "MultinomialNB"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()
