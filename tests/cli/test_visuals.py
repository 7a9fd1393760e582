import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from looking import HOSTILE, Html

from separatrix import load


def page(name):
    """A report, which must stand alone."""
    parsed = Html(Path(name).read_text(encoding="utf-8"))
    assert all(link.startswith("data:image/svg+xml;") for link in parsed.links)
    assert not {"script", "link", "iframe"} & set(parsed.tags)
    assert not any("<script" in figure for figure in parsed.figures)
    return parsed


def figure(name):
    return Html(Path(name).read_text(encoding="utf-8")).text


@pytest.fixture
def hostile(tmp_path):
    rng = np.random.default_rng(0)
    rows = [[*rng.normal(3 * (k % 2), size=3).round(2), HOSTILE[k % 2]] for k in range(40)]
    with (tmp_path / "a&b.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["$x^$", "<script>", "a_b & c, d", "y"], *rows])
    return "a&b.csv"


def test_fit_draws_the_chosen_columns(run, hostile):
    assert run("fit", hostile, "-t", "y", "--plot", "f.SVG", "--plot-columns", "a_b & c, d,$x^$").status == 0
    assert all(words in figure("f.SVG") for words in ("a_b & c, d", "$x^$", "Feature space", "support vector"))


def test_a_model_without_numbers_still_has_a_figure(run, weather):
    assert run("fit", weather, "-t", "play", "--plot", "svm.svg").status == 0
    assert "distance from the boundary" in figure("svm.svg")
    assert run("fit", weather, "-t", "play", "--model", "nb", "--plot", "nb.svg").status == 0
    assert "windy" in figure("nb.svg")


def test_a_failed_hard_margin_draws_its_witness(run, examples):
    status, _, err = run("fit", examples / "xor.csv", "-t", "y", "--kernel", "linear", "-C", "inf", "--plot", "f.svg")
    assert status == 1
    assert "f.svg shows where" in err
    assert "No hard margin exists" in figure("f.svg")


def test_a_figure_that_fails_does_not_cost_the_model(run, penguins):
    outcome = run("fit", penguins, "-t", "species", "-o", "m.spx", "--plot", "f.png", "--plot-columns", "island,year")
    assert outcome.status == 1
    assert "'island' holds no numbers" in outcome.err
    assert len(load("m.spx").classes_) == 3
    assert not Path("f.png").exists()


def test_evaluate_and_explain_open_with_the_answer(run, fitted, hostile):
    model = fitted(hostile, "-t", "y", "--model", "nb")
    assert run("evaluate", model, hostile, "--report", "e.html").out == run("evaluate", model, hostile).out
    assert "a&b.csv The model labels 100% of the rows correctly" in page("e.html").text
    assert len(page("e.html").figures) == 4
    assert run("explain", model, hostile, "--report", "all.html", "--plot", "all.pdf").status == 0
    assert run("explain", model, hostile, "--row", 1, "--report", "x.html", "--plot", "x.pdf").status == 0
    assert f"explained Row 1 of a&b.csv is predicted as {HOSTILE[0]}, with probability" in page("x.html").text
    assert Path("x.pdf").read_bytes().startswith(b"%PDF")


def test_a_regression_is_drawn_against_the_truth(run, fitted, write):
    data = write("line.csv", "x,y", *(f"{k / 2},{3 * k + k % 3}" for k in range(15)))
    assert run("evaluate", fitted(data, "-t", "y", "--task", "regression"), data, "--report", "r.html").status == 0
    assert "The predictions are off by" in page("r.html").text
    assert "predicted y" in page("r.html").figures[0]


def test_tune_and_compare_open_with_the_answer(run, hostile):
    tuned = run("tune", hostile, "-t", "y", "--grid", "C=1,10", "--grid", "gamma=0.1,1", "--report", "t.html")
    assert f"a&b.csv {tuned.out.splitlines()[0][:40]}" in page("t.html").text
    compared = run("compare", hostile, "-t", "y", "-o", "c.html")
    assert f"a&b.csv {compared.out.splitlines()[0][:40]}" in page("c.html").text
    assert "Learning curves" in page("c.html").figures[-1]


def test_solve_writes_one_page_however_it_is_asked(run, examples):
    words = "solve", "svm", examples / "points.csv", "-t", "y", "--add", examples / "more.csv"
    printed = run(*words, "--format", "html").out
    assert run(*words, "--report", "a.html").out == run(*words).out
    assert Path("a.html").read_text(encoding="utf-8") == printed
    assert "machine The new points move the boundary." in page("a.html").text
    assert run("solve", "kernel", "--feature-map", "x1, x1*x2", "-o", "k.html").status == 0
    assert "a dot product of 2 features" in page("k.html").text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--plot", "f.jpeg"], ".png, .svg or .pdf"),
        (["--plot", "nowhere/f.png"], "no folder nowhere"),
        (["--report", "r.csv"], ".html"),
        (["--report", "r.html", "-o", "r.html"], "two outputs"),
        (["--plot-columns", "x1,x2"], "add --plot"),
        (["--plot", "f.png", "--plot-columns", "x1,x3"], "'x3'"),
    ],
)
def test_bad_flags_write_nothing(refused, examples, flags, message):
    assert message in refused("solve", "svm", examples / "points.csv", "-t", "y", *flags)
    assert not list(Path().iterdir())


def test_a_bad_name_is_refused_before_the_data_are_read(refused):
    assert "no folder" in refused("compare", "absent.csv", "-t", "y", "-o", "nowhere/r.html")


def test_solve_draws_without_the_heavy_libraries(examples, tmp_path):
    code = """
import sys
from separatrix.cli import main
svm, nb = ["svm", sys.argv[1], "-t", "y", "--kernel", "poly"], ["nb", sys.argv[1], "-t", "y", "-q", "x1=1"]
assert main(["solve", *svm]) == 0
assert not {"matplotlib", "jinja2"} & set(sys.modules)
assert main(["solve", *svm, "--plot", "a.png"]) == main(["solve", *nb, "--report", "b.html"]) == 0
assert not {"numba", "sklearn", "matplotlib.pyplot"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code, examples / "xor.csv"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
