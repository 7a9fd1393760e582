import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from looking import NAMES, Html, assert_nothing_is_cut_off

from separatrix import exact
from separatrix.kernels import Polynomial
from separatrix.views.html.page import Grid, report
from separatrix.views.html.solution import solution_page
from separatrix.views.wide_tables import GAP, LINE, column_groups


def unsmoothed(names, classes):
    """Each class has a value of its own, so there is a veto, and a table with two columns for each class."""
    labels = names[:classes] * 2
    table = {column: [names[(k * (j + 1)) % classes] for k in range(len(labels))] for j, column in enumerate(names[:2])}
    return exact.naive_bayes(table, labels, dict.fromkeys(table, names[0]), alpha=0)


@pytest.fixture(scope="module")
def solutions():
    rng = np.random.default_rng(0)
    points = [[Fraction(int(n), 100) for n in row] for row in rng.integers(-999, 999, (8, 2))]
    classes = NAMES["capitals"][:5]
    measures = {name: rng.integers(1, 9999, 9).tolist() for name in NAMES["middle"][:2]}
    return [
        *(unsmoothed(names, 2 if kind == "endless" else 3) for kind, names in NAMES.items()),
        unsmoothed(["overcast", "temperature", *"abcdefghij"], 12),
        exact.naive_bayes(measures, NAMES["chinese"][:3] * 3, [5, 7], columns=dict.fromkeys(measures, "gaussian")),
        exact.svm(points, [0, 1] * 4, kernel=Polynomial(degree=3)),
        exact.svm(points, [0, 1] * 4, kernel=Polynomial(degree=2), C=1, query=[1, 2], leave_one_out=True),
        exact.svm(points, [0, 1] * 4, kernel="rbf", C=10, query=[1, 2], leave_one_out=True),
        exact.naive_bayes(NAMES["prefix"][:6], NAMES["middle"][:3] * 2, "month 3 so far", alpha=0),
        exact.naive_bayes_given(dict.fromkeys(classes, "1/5"), {k: {classes[0]: "0.123456"} for k in classes}, [1]),
        exact.svm(dict(zip(NAMES["prefix"], rng.integers(0, 99, (12, 8)).tolist(), strict=True)), [0, 1] * 4),
    ]


def test_every_column_is_in_one_part_and_each_part_fits():
    rng = np.random.default_rng(0)
    for count in range(1, 60):
        widths = rng.uniform(1, 35, count).tolist()
        groups = column_groups(widths)
        assert [column for group in groups for column in group[1:]] == list(range(1, count))
        assert all(group[0] == 0 and sum(widths[k] + GAP for k in group) <= LINE for group in groups)


def test_a_part_keeps_its_cells_under_their_headings():
    grid = Grid(["row", *range(40)], [["a", *(f"cell {k}" for k in range(40))]], "<" + ">" * 40)
    parts = list(grid.parts())
    assert len(parts) > 1
    assert {pair for part in parts for pair in zip(part.header, part.rows[0], strict=True)} == {
        ("row", "a"),
        *((str(k), f"cell {k}") for k in range(40)),
    }


def test_a_kernel_matrix_keeps_every_value():
    points = [[10**4 + k, k * k] for k in range(8)]
    shown = Html(exact.svm(points, [0] * 4 + [1] * 4).render("html"))
    assert {str(np.dot(a, b)) for a in points for b in points} <= set(shown.text.split())


def test_no_worked_solution_is_cut_off(browser, solutions):
    assert_nothing_is_cut_off(browser, (report(solution_page(solution, [])) for solution in solutions))


def test_a_name_that_wraps_in_a_formula_keeps_its_lines(browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(report(solution_page(unsmoothed(NAMES["prefix"], 2), [])))
        long, short = (page.locator(tag).first.bounding_box() for tag in ("td mtext", "td mn"))
    assert long["height"] > 3 * short["height"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, from Debian's texlive-latex-base")
def test_no_table_leaves_a_latex_page(solutions, tmp_path):
    sources = [solution.render("latex") for solution in solutions]
    characters = sorted({line for source in sources for line in source.splitlines() if line.startswith(r"\Declare")})
    tables = [
        table[0]
        for source in sources
        for table in re.finditer(r"(?s)\\begin\{(center|longtable)}.*?\\end\{\1}", source)
    ]
    preamble = re.split(r"\\ifdefined|\\begin\{document}", sources[0])[0]
    whole = "\n\n".join([preamble, *characters, r"\begin{document}", *tables, r"\end{document}"])
    (tmp_path / "all.tex").write_text(whole, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-draftmode", "all.tex"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert len(tables) > len(solutions)
    assert re.findall(r"Overfull .*", (tmp_path / "all.log").read_text(errors="replace")) == []
