import re
from xml.etree import ElementTree

import numpy as np
import pytest
from looking import HOSTILE, Html

from separatrix import SVC, NaiveBayes, exact
from separatrix.kernels import Polynomial
from separatrix.selection import compare, tune
from separatrix.svm import SVR, OneClassSVM
from separatrix.views.figures.panels import solution_panels
from separatrix.views.html.page import report
from separatrix.views.html.solution import solution_page
from separatrix.views.worked.document import Brackets, Name, Power, Ratio, formula
from separatrix.views.worked.mathml import to_mathml

X = np.random.default_rng(0).normal(size=(40, 2)) + 2 * (np.arange(40) % 2)[:, np.newaxis]
Y = HOSTILE[:2] * 20


def tree(mathml):
    return ElementTree.fromstring(f"<p>{mathml.replace('<wbr>', '')}</p>")


def test_a_product_of_fractions_stays_two_fractions():
    product = tree(to_mathml(formula("{} × {}", Ratio("1", "2"), Ratio("2", "3"))))
    assert [["".join(side.itertext()) for side in each] for each in product.iter("mfrac")] == [["1", "2"], ["2", "3"]]


def test_scripts_attach_to_what_they_follow():
    found = tree(to_mathml(formula("Σᵢ α₁₂ + {} + {}", Power(Name("x2"), 3), Power(Brackets("a + b"), -1))))
    scripts = [each for each in found.iter() if each.tag.startswith("msu")]
    assert [(each.tag, *("".join(part.itertext()) for part in each)) for each in scripts] == [
        ("msub", "∑", "i"),
        ("msub", "α", "12"),
        ("msubsup", "x", "2", "3"),
        ("msup", "(a+b)", "−1"),
    ]


@pytest.mark.parametrize("name", [*HOSTILE, "x_1^2", "ln", "</mtext><img src=x>"])
def test_a_name_in_a_formula_is_one_piece_of_text(name):
    assert [(each.tag, each.text) for each in tree(to_mathml(Name(name)))[0]] == [("mtext", name)]


def test_a_long_formula_can_wrap_and_loses_nothing():
    terms = " + ".join(f"{k}·a" for k in range(30))
    runs = tree(to_mathml(terms))
    assert len(runs) == 30
    assert "".join(runs.itertext()) == terms.replace(" ", "").replace("·", "⋅")


def solutions():
    table = {HOSTILE[2]: [HOSTILE[0], HOSTILE[1], HOSTILE[1], HOSTILE[4]], "size": [1, 2, 4, 7]}
    query = {HOSTILE[2]: HOSTILE[0], "size": 3}
    return [
        exact.naive_bayes(table, HOSTILE[:2] * 2, query, alpha=0, columns={"size": "gaussian"}),
        exact.svm([[0, 0], [1, 1], [0, 1], [1, 0]], [*HOSTILE[:2], *HOSTILE[:2]], kernel=Polynomial(degree=3)),
    ]


def test_worked_solutions_are_well_formed_and_keep_names_as_text():
    for solution in solutions():
        page = tree(solution.render("html"))
        assert next(page.iter("mfrac"), None) is not None
        assert not list(page.iter("script"))
        assert HOSTILE[0] in "".join(page.itertext())


def test_pages_fit_a_phone_and_load_nothing(browser, tmp_path):
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        for solution in solutions():
            (tmp_path / "page.html").write_text(report(solution_page(solution, solution_panels(solution))), "utf-8")
            page.goto((tmp_path / "page.html").as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert page.evaluate("document.images.length > 1 && [...document.images].every(i => i.naturalWidth > 0)")
            top, bottom = (page.locator("mfrac > *").nth(k).bounding_box() for k in (0, 1))
            assert top["y"] + top["height"] <= bottom["y"]
    assert {url.partition(":")[0] for url in requests} <= {"file", "data"}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (lambda: SVC().fit(X, Y).certificate_, r"Optimal\. .* Duality gap"),
        (lambda: SVC(kernel="linear").fit(X, Y).explain(X[:1])[0], r"predicted as <script>.* feature 1 .* row \d"),
        (lambda: SVR().fit(X, X[:, 0]).explain(X[:1])[0], r"predicted as -?\d.* a higher prediction"),
        (lambda: OneClassSVM().fit(X).explain([[50, 50]])[0], "is novel"),
        (lambda: NaiveBayes().fit(X, Y).explain(X[:1])[0], r"with probability .* x1 .* \$x\^\$"),
        (lambda: NaiveBayes(alpha=0).fit([["a"], ["b"]], Y[:2]).explain([["a"]])[0], "never occurs with .* veto"),
        (lambda: tune(SVC(), X, Y, {"C": [1, 10]}), "Best: C = .* Worst fold"),
        (lambda: compare(X, Y, {HOSTILE[0]: NaiveBayes()}, curves=False), "<script>.* 95% interval"),
    ],
)
def test_results_show_as_tables_in_a_notebook(result, expected):
    shown = Html(result()._repr_html_())
    assert "table" in shown.tags
    assert "script" not in shown.tags
    assert re.search(expected, shown.text)
