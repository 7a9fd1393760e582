import json
import math
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import sympy

from separatrix import exact
from separatrix.exact.kernel_trick import read_kernel, written_out
from separatrix.kernels import RBF, FeatureMap, Linear, Polynomial
from separatrix.views.worked.document import Brackets, Name, Power, Ratio, formula
from separatrix.views.worked.mathml import to_mathml
from separatrix.views.worked.tex_math import Dialect

AWKWARD = ["a_b & c", "$x^$", "<script>", "größe 中 λ ę", "\\input{x}%#~", '[1]|*`"--', "\x1b[31m\nred", "{} $"]
XOR = [(1, 1), (-1, -1), (1, -1), (-1, 1)], [1, 1, -1, -1]


def awkward_solutions():
    labels = [AWKWARD[1], AWKWARD[2]] * 2
    words = {name: [name, name, "plain", name] for name in AWKWARD}
    numbers = {name: [0, 1, i % 2, 3] for i, name in enumerate(AWKWARD)}
    return [
        exact.naive_bayes(words, labels, ["plain", *AWKWARD[:-1]], alpha={AWKWARD[1]: 1}),
        exact.svm(numbers, labels, query=range(len(AWKWARD)), leave_one_out=True),
        exact.naive_bayes(numbers, labels, [3] * len(AWKWARD)),
        exact.naive_bayes_given({labels[0]: 0.5}, dict.fromkeys(labels, dict.fromkeys(AWKWARD, 0.25)), [1] * 8),
        exact.svm(numbers, labels, kernel=FeatureMap("`a_b & c`^2, `$x^$`*`<script>`"), C=1),
    ]


def varied_solutions():
    random = np.random.default_rng(0)
    X, y = random.integers(0, [2, 3, 40, 4, 4], (12, 5)), np.arange(12)
    columns = {2: "gaussian", 3: "counts", 4: "counts"}
    wide = random.normal(size=(30, 10))
    return [
        exact.naive_bayes(X, y % 2, X[0], columns=columns, alpha="1/3", prior_alpha=1),
        exact.naive_bayes(X, y % 3, {0: 7, 2: 900, 3: 2}, columns=columns, variance="pooled", ddof=1, alpha=0),
        exact.naive_bayes([[0, 0], [1, 1]], ["a", "b"], [0, 1], alpha=0),
        exact.naive_bayes([[0], [None]], ["a", "b"], {}, alpha=0),
        exact.naive_bayes(["Free cash, now!", "see you now", None], [1, 0, 0], "cash cash for you", alpha=0),
        exact.naive_bayes({"t": ["a b", "b c"], "a": [1, 5]}, [1, 0], ["a b", 5], columns={"t": "bernoulli"}),
        exact.naive_bayes_given({0: "1/3"}, {0: {"a": 0, "h": "N(1, 2^2)"}, 1: {"a": "5%", "h": "N(0, 1)"}}, [1, 2]),
        exact.naive_bayes_given({"p": 0.2, "q": 0.3}, {"w": {"p": 0.1, "q": 0.2, "r": 0.3}}, "w w"),
        *map(exact.kernel, ["min(x, z)/max(x, z)", "tanh(x.z)", "x - 2^z", "max(0, 1 - |x - z|)", "1/(1 - x*z)"]),
        exact.kernel("cos(pi(x - z)) sqrt(x z) + exp(1 - (x - z)^2) + cosh(x z)/(1 + |x - z|)^0.5", domain="[0, 1)"),
        exact.svm(*XOR).add([(2, 2)], [1]),
        exact.svm(*XOR, C=1),
        exact.svm(*XOR, kernel=2 * Polynomial(2) + Linear(), C="0.1").add([("0.5", 0)], [1]),
        exact.svm(*XOR, kernel=FeatureMap("abs(x1 + x2), 1/(x1 + 3)^2")),
        exact.svm(*XOR, kernel=RBF(0.5), query=[(2, 1), (0, 0)], leave_one_out=True).add([(3, 3)], [-1]),
        exact.svm([[0], [0], [1]], [0, 1, 1], kernel="laplacian", C=1, query=[2], leave_one_out=True),
        exact.svm(*XOR, kernel=Polynomial(2), query=(2, "1/3"), leave_one_out=True),
        exact.svm(*XOR, query=(2, 1), leave_one_out=True),
        exact.svm(wide, wide[:, 0] > 0, C=1),
        written_out(FeatureMap("exp(mass), sqrt(2)*(age - 1), log(age)^2, 0, sqrt(age)"), 2),
        written_out(read_kernel("2*x.z + (x.z)^3 + 1"), 3),
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, from Debian's texlive-latex-base")
def test_latex_compiles(tmp_path):
    # One run for all: the first document has the fullest preamble, and lends it to the rest.
    sources = [solution.render("latex") for solution in awkward_solutions() + varied_solutions()]
    bodies = [source.partition(r"\begin{document}")[2].partition(r"\end{document}")[0] for source in sources[1:]]
    whole = sources[0].replace(r"\end{document}", "".join(bodies) + r"\end{document}")
    (tmp_path / "all.tex").write_text(whole, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-draftmode", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "all.log").read_text(errors="replace")


def test_users_text_stays_text():
    for solution in awkward_solutions():
        text, markdown, latex = map(solution.render, ["text", "markdown", "latex"])
        assert all(name in " ".join(text.split()) for name in AWKWARD[:6])
        assert "\x1b" not in text + markdown + latex
        assert "<script>" not in markdown + latex
        assert r"\$x^\$" in markdown
        assert r"a\_b \& c" in latex
        assert "größe 中 λ" in latex
        assert r"\input" not in latex
        for table in re.findall(r"(?:^\|.*\n)+", markdown, re.MULTILINE):
            assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1


def test_no_format_prints_an_internal_value():
    for solution in varied_solutions():
        for name in ("text", "markdown", "latex"):
            assert not re.search(r"\bnan\b|NaN|None(?! found)|Fraction|\+ −|\{\} ", solution.render(name))
        json.loads(solution.render("json"), parse_constant=pytest.fail)


def test_degenerate_problems_all_render():
    random = np.random.default_rng(1)
    for _ in range(60):
        X, y = random.integers(-1, 2, (6, 2)), [0, 1, *random.integers(0, 2, 4)]
        kernel, C = random.choice([Linear(), FeatureMap("x1*x2, x1")]), random.choice([math.inf, 1, 0.1])
        added = exact.svm(X[:4], y[:4], kernel=kernel, C=C).add(X[4:], y[4:])
        assert added.reason in " ".join(str(added).split())
        assert json.loads(added.render("json"))["added"]["changed"] == added.changed


def test_json_holds_the_exact_numbers():
    gaussian, *_, wide, _, _ = varied_solutions()
    record = json.loads(gaussian.render("json"))
    assert float(sympy.sympify(record["posterior"]["1"])) == pytest.approx(record["probabilities"]["1"])
    assert sympy.sympify(record["logistic"]["intercept"]) == gaussian.logistic.intercept
    assert tuple(map(Fraction, json.loads(wide.render("json"))["w"])) == wide.w
    assert "too long to print" in str(wide)


def told(solution):
    return " ".join(str(solution).split())


def answer(solution):
    return told(solution).partition("Answer")[2]


def test_a_soft_margin_owns_up_to_its_errors():
    X, y = [(1, 1), (-1, 1), (0, -1)], [1, -1, -1]
    assert "separable, but this solution misclassifies row 1. At C = 1/4" in answer(exact.svm(X, y, C="1/4"))
    assert "From C = 5/8 up" in answer(exact.svm(X, y, C="1/4"))
    assert exact.svm(X, y, C="5/8").w == exact.svm(X, y).w
    assert "misclassifies" not in answer(exact.svm(X, y, C=1))
    assert "separable in feature space, but" in answer(exact.svm(X, y, kernel="rbf", C="1/4"))
    assert "leaves rows 1, 2, 3 and 4 on neither side" in answer(exact.svm(*XOR, C=1))


@pytest.mark.parametrize("C", [math.inf, 1])
@pytest.mark.parametrize("kernel", ["linear", "rbf", FeatureMap("x1^2")])
def test_nothing_separates_one_point_with_both_labels(kernel, C):
    # Under x1², rows 1 and 2 share an image before the two copies of a point come.
    X, y = [[-1], [1], [0], [3], [3]], [1, 0, 0, 1, 0]
    whole = answer(exact.svm(X, y, kernel=kernel, C=C))
    assert "No feature map can separate them, as rows 4 and 5" in whole
    assert "may separate" not in whole
    added = answer(exact.svm(X[:4], y[:4], kernel=kernel, C=C).add(X[4:], y[4:]))
    assert "No feature map can" in added.partition("new points")[2]


def test_what_a_student_is_told():
    always = exact.naive_bayes([[1], [1], [0], [1]], [1, 1, 0, 0], [0], alpha={1: 1, 0: 0})
    assert "one-sided" in told(always)
    assert "P(x1 = 0 | y = 1) = 0" in told(always)
    assert "the posterior is undefined" in told(varied_solutions()[2])
    data = [[0], [2], [4], [8]], [0, 0, 1, 1], [3]
    assert "squared terms remain" in told(exact.naive_bayes(*data, columns="gaussian"))
    assert "the squares cancel" in told(exact.naive_bayes(*data, columns="gaussian", variance="pooled"))
    assert "(1/2)·(1, 1) + (1/2)·(−1, −1) = (0, 0)" in told(exact.svm(*XOR))


def test_notebooks_get_markdown():
    assert r"$$x_{1} = \frac{1}{2}$$" in exact.svm([[0], [1]], [0, 1])._repr_markdown_()


def test_a_query_far_from_every_class_shows_no_zero_over_zero():
    text = str(exact.naive_bayes([[0], [2], [4], [6]], [0, 0, 1, 1], [10**9], columns="gaussian"))
    assert "0/(0 + 0)" not in text
    assert "Predict y = 1" in text


@pytest.mark.parametrize("name", ["- a", "1. a", "+ a", "# a", "> a"])
def test_a_name_starts_no_markdown_block(name):
    markdown = exact.naive_bayes({name: [0, 1]}, [0, 1], [1], alpha=0).render("markdown")
    assert f"\n{name}" not in markdown


def test_tex_and_mathml_spell_one_structure():
    math = formula("Σᵢ αᵢ² − ½ ln{} ≤ {}", Brackets(Ratio(Ratio("1", "2"), Name("x2"))), Power("2", "x′"))
    tex = Dialect(str, {}).write(math).replace(" ", "")
    assert tex == r"\sum_{i}\alpha_{i}^{2}-\frac{1}{2}\ln\left(\frac{1/2}{x_{2}}\right)\le2^{x'}"
    tags = re.findall(r"<(msub|msubsup|msup|mfrac)>", to_mathml(math))
    assert tags == ["msub", "msubsup", "mfrac", "mfrac", "msub", "msup", "msup"]


def test_the_logistic_check_names_the_posterior_that_it_gives():
    random, seen = np.random.default_rng(0), set()
    for _ in range(60):
        X, y = random.integers(0, 3, (12, 2)), np.arange(12) % 2
        solution = exact.naive_bayes(X, y, X[0], alpha=random.choice([0, 0, 1]))
        above, _, check = told(solution).partition("For the query, s =")
        value, claim = re.search(r"exp\(−s\)\) = ([0-9/]+)\S* ?[=≈]? ?[0-9.]*, (.*?)\. ", check).groups()
        seen.add(claim)
        if claim == "the posterior of class 1 found above":
            assert Fraction(value) == solution.posterior[1]
        else:
            assert Fraction(value) == solution.smoothed.posterior[1]
            assert f"= {value} " in above if "above" in claim else f"still P(1 | x) = {solution.posterior[1]}" in check
    assert len(seen) == 3


def test_a_count_that_the_query_leaves_out_is_zero():
    solution = exact.naive_bayes({"a": [2, 0], "b": [1, 3]}, [0, 1], {"a": 2}, columns="counts")
    assert "sum to 1" not in told(solution)
    assert solution.posterior[0] == Fraction(9, 10)
