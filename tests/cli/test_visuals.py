import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from looking import HOSTILE, NAMES, Html, assert_nothing_is_cut_off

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


@pytest.fixture
def survey(tmp_path):
    """Twelve columns with one prefix, and classes that differ in the middle of their names."""

    def survey(name, classes, rows=60):
        rng, codes = np.random.default_rng(0), np.arange(rows) % classes
        cells = (rng.normal(size=(rows, 12)) + 0.5 * codes[:, np.newaxis]).round(2).tolist()
        lines = [[*row, NAMES["middle"][k]] for row, k in zip(cells, codes, strict=True)]
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([[*NAMES["prefix"], "y"], *lines])
        return tmp_path / name

    return survey


@pytest.fixture
def undrawn(monkeypatch):
    """Reports with blank figures, which take most of the time and have tests of their own."""
    monkeypatch.setattr("separatrix.views.figures.canvas.image", lambda *_: b"<svg/>")


@pytest.mark.usefixtures("undrawn")
def test_every_report_has_whole_names_and_cuts_nothing_off(run, fitted, survey, browser):
    data, classes = survey("a.csv", 7), NAMES["middle"][:7]
    model, grid = fitted(data, "-t", "y", "--no-cv"), ",".join(str(k / 100) for k in range(1, 14))
    for name, words in {
        "evaluate": ["evaluate", model, data],
        "columns": ["explain", model, data],
        "row": ["explain", model, data, "--row", 1],
        "tune": ["tune", data, "-t", "y", "--folds", 2, "--grid", "C=1,2", "--grid", f"gamma={grid}"],
        "compare": ["compare", data, "-t", "y", "--folds", 2],
    }.items():
        assert run(*words, "--report", f"{name}.html").status == 0
    assert not any("…" in page(path).text for path in Path().glob("*.html"))
    assert all(page("evaluate.html").text.count(label) >= 3 for label in classes)
    assert all(column in page(f"{name}.html").text for name in ("columns", "row") for column in NAMES["prefix"])
    assert re.search(r"is predicted as (\S+)\. Against its closest rival, (?!\1)\S+_open,", page("row.html").text)
    assert_nothing_is_cut_off(browser, (path.read_text(encoding="utf-8") for path in Path().glob("*.html")))


@pytest.mark.usefixtures("undrawn")
def test_a_report_repeats_the_terminals_notes_without_folders(run, fitted, survey, write, tmp_path):
    old, new = survey("old.csv", 2), survey("new.csv", 3)
    model = fitted(old, "-t", "y", "--model", "nb")
    sums = write("sums.csv", "sky,y", "sun,a", "rain,b", ",", "sun,b")
    for words, expected in [
        (["evaluate", model, new], f"never trained on '{NAMES['middle'][2]}'"),
        (["explain", model, old], "The rows of old.csv are training rows"),
        (["solve", "nb", tmp_path / sums, "-t", "y", "-q", "sky=fog"], "Skipped 1 empty row in sums.csv"),
    ]:
        notes = run(*words, "--report", "r.html").err.replace(f"{tmp_path}{os.sep}", "").splitlines()
        assert expected in page("r.html").text
        assert all(each in page("r.html").text for each in notes if "ompil" not in each)
    assert "never trained" not in page("r.html").text


@pytest.mark.usefixtures("undrawn")
def test_prices_are_written_out(run, write):
    rng = np.random.default_rng(0)
    data = write("homes.csv", "area,price", *(f"{k},{9e4 * k + rng.normal(0, 4e5):.0f}" for k in range(20, 60)))
    given = data, "-t", "price", "--task", "regression"
    by_error = "--folds", 2, "--scoring", "neg_mean_absolute_error"
    said = [run("fit", *given, "-o", "m.spx").out.partition("Certificate")[0]]
    for words in [
        ["evaluate", "m.spx", data],
        ["explain", "m.spx", data, "--row", 1],
        ["tune", *given, *by_error, "--grid", "C=1,10"],
        ["compare", *given, *by_error],
    ]:
        said += [run(*words, "--report", "r.html").out, page("r.html").text]
    for text in said:
        assert re.search(r"\d{3},?\d{3}", text)
        assert not re.search(r"\de\+\d|neg.mean", text)
    assert re.search(r"lowest MAE: \d", said[-1])
    low, high = (int(end.replace(",", "")) for end in re.search(r"([\d,]+) to ([\d,]+)", said[-1]).groups())
    assert low < high


def test_a_report_lists_more_terms_than_it_draws(run, fitted, survey):
    data = survey("a.csv", 2, rows=200)
    model = fitted(data, "-t", "y", "-C", 0.01, "--no-cv")
    assert run("explain", model, data, "--row", 1, "--top", 60, "--report", "r.html").status == 0
    assert len(re.findall(r"row \d+ customer", page("r.html").text)) == 120
    assert "lighter terms" in page("r.html").figures[-1]


@pytest.mark.usefixtures("undrawn")
def test_a_comparisons_report_has_the_numbers_of_its_curves(run, hostile):
    printed = run("compare", hostile, "-t", "y", "--report", "c.html").out
    rows = re.findall(r"^ +\d+(?: +[\d.]+%)+$", printed, re.MULTILINE)
    assert len(rows) > 1
    assert all(" ".join(row.split()) in page("c.html").text for row in rows)
    best = re.match(r"(.*) is the most accurate", printed)[1]
    assert f"so close to {best} that".lower() in page("c.html").text.lower()
