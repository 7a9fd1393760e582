"""Tables on which a fit would succeed and mean nothing."""

import io

import pandas as pd
import pytest

from separatrix import NaiveBayes, TableModel
from separatrix.cli import main

COMMANDS = [["fit"], ["fit", "--model", "nb"], ["tune"], ["compare"], ["fit", "--task", "regression"]]
DECIMALS = [f"{row % 61 / 10}" for row in range(200)]


@pytest.fixture
def with_target(write):
    return lambda cells: write("data.csv", "x;y", *(f"{row % 7};{cell}" for row, cell in enumerate(cells)))


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_word_among_the_numbers_of_a_target_is_named(refused, with_target, command):
    data = with_target([*DECIMALS[:41], "oops", *DECIMALS[41:]])
    assert "data.csv, row 42, column 'y': 'oops' is not a" in refused(*command, data, "-t", "y")


@pytest.mark.parametrize("model", ["svm", "nb"])
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*(cell.replace(".", ",") for cell in DECIMALS), "oops"], "row 201, column 'y': 'oops'"),
        ([*DECIMALS, "-"], "row 201, column 'y': '-'"),
        ([*DECIMALS, *["<0.1"] * 40], "row 201, column 'y': '<0.1'"),
        ([*range(50), *range(40), *range(40), "oops"], "row 131, column 'y': 'oops'"),
        ([f"${cell}" for cell in DECIMALS], "looks continuous (it holds amounts such as '$0.0')"),
    ],
    ids=["commas", "dash", "many strays", "whole numbers", "units"],
)
def test_no_spelling_makes_classes_of_measurements(refused, with_target, cells, message, model):
    assert message in refused("fit", with_target(cells), "-t", "y", "--model", model)


def test_numbered_classes_may_have_a_word_among_them(run, with_target):
    for cells in ([*range(15)] * 4 + ["other"], ["25%", "50%"] * 9):
        assert run("fit", with_target(cells), "-t", "y", "--model", "nb").status == 0
    assert run("fit", with_target([*DECIMALS, "oops"]), "-t", "y", "--model", "nb", "--kind", "y=category").status == 0


def test_a_frame_with_a_word_among_its_targets():
    frame = pd.DataFrame({"x": range(201), "y": [*map(float, DECIMALS), "oops"]})
    with pytest.raises(ValueError, match="row 201, column 'y': 'oops' is not a number"):
        TableModel(NaiveBayes()).fit(frame, "y")
    with pytest.warns(UserWarning, match="holds 'oops', so each of its 62 values is taken for a class"):
        TableModel(NaiveBayes()).fit(frame[["x"]], frame["y"].astype(str))


def test_a_target_that_spells_its_missing_value_two_ways(refused, with_target):
    data = with_target(["1.5", "-200.0", "2.5", "-200", "3.5"])
    message = refused("fit", data, "-t", "y", "--task", "regression", "--missing", "-200")
    assert "row 2, column 'y': the target is missing, as in 1 later row" in message


def test_a_worked_solution_finds_a_missing_value_by_value(refused, write):
    data = write("data.csv", "x;y", "1,5;a", "-200,0;b")
    assert "row 2, column 'x' is empty" in refused("solve", "svm", data, "-t", "y", "--missing", "-200")


@pytest.mark.parametrize("model", ["svm", "nb"])
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("name{row}", "No column varies but 'x', which seems only to name the rows"),
        ("{pair}", "no better than guessing, even on its training rows. 'x' may tell nothing about 'y'"),
        ("same", "varies, so there is nothing to learn from|is constant, empty or ignored"),
    ],
)
def test_a_model_with_nothing_to_learn_from_says_why(run, write, model, cell, cause):
    data = write(
        "data.csv", "x,y", *(f"{cell.format(row=row, pair=row // 2 % 2)},{'ab'[row % 2]}" for row in range(40))
    )
    for command in (["fit"], ["tune", "--folds", "2", "--grid", "C=1" if model == "svm" else "alpha=1"]):
        notes = run(*command, data, "-t", "y", "--model", model).err
        assert any(words in notes for words in cause.split("|"))


def test_naive_bayes_warns_of_having_no_column():
    with pytest.warns(UserWarning, match=r"Every column \('x'\) is constant"):
        NaiveBayes().fit({"x": [1, 1]}, ["a", "b"])


def test_redirected_output_is_utf_8_whatever_the_code_page(fitted, write, monkeypatch):
    data = write("data.csv", "x,y", "a,猫", "a,猫", "b,犬")
    model, written = fitted(data, "-t", "y", "--model", "nb"), io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, encoding="cp1252"))
    assert main(["explain", model, data]) == 0
    assert {"猫", "█"} <= set(written.getvalue().decode())
