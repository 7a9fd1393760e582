import pytest

from separatrix.playground.messages import Points, Rows, Upload
from separatrix.playground.opening import open_points, open_rows
from separatrix.playground.saving import points_to_csv, rows_to_csv


def upload(text, encoding="utf-8", **choices):
    return Upload(content=text.encode(encoding), name="f.csv", **choices)


def test_points_survive_a_round_trip_and_no_cell_is_a_formula():
    points = [{"at": ["-1/3", "2"], "side": 0}, {"at": ["0.5", "-1"], "side": 1}]
    data = Points(columns=("=1+1", "a,b"), target="@c", classes=("-x", "é"), points=points)
    text = points_to_csv(data)["csv"]
    assert text == "'=1+1,\"a,b\",'@c\n'-1/3,2,'-x\n0.5,-1,é\n"
    assert Points(**open_points(upload(text))["data"]) == data


def test_a_table_survives_a_round_trip():
    rows = [
        {"cells": [True, None], "side": 1},
        {"cells": [False, True], "side": 0},
        {"cells": [True, False], "side": 0},
    ]
    data = Rows(columns=["+a", "b"], target="won", rows=rows)
    assert Rows(**open_rows(upload(rows_to_csv(data)["csv"]))["data"]) == data


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("a,b,c\n0.5,1,no\n2,3,yes\n", "utf-8-sig"),
        ("a;b;c\r\n0,5;1;no\r\n2;3;yes\r\n", "cp1252"),
        ("a\tb\tc\n0.5\t1\tno\n2\t3\tyes\n", "utf-16"),
    ],
)
def test_files_as_spreadsheets_save_them(text, encoding):
    points = open_points(upload(text, encoding))["data"]["points"]
    assert points == [{"at": ["0.5", "1"], "side": 0}, {"at": ["2", "3"], "side": 1}]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [("+1 -1 1", ["-1", "+1"]), ("10 9 9", ["9", "10"]), ("+ - -", ["-", "+"]), ("Yes no yes", ["no", "Yes"])],
)
def test_the_positive_class_is_the_one_people_mean(labels, classes):
    text = "a,b,c\n" + "".join(f"{i},{i},{label}\n" for i, label in enumerate(labels.split()))
    assert open_points(upload(text))["data"]["classes"] == classes


def test_columns_are_guessed_and_can_be_chosen(examples):
    text = (examples / "penguins.csv").read_text()
    found = open_points(upload(text))
    assert found["chosen"] == {"across": "bill_length_mm", "up": "bill_depth_mm", "target": "sex"}
    assert (len(found["data"]["points"]), found["notes"]) == (333, ["Left out 11 rows with an empty cell."])
    refused = open_points(upload(text, target="species"))
    assert "exactly two classes" in refused["message"]
    assert "sex" in refused["names"]


def test_the_class_of_a_table_is_the_column_of_other_words():
    assert open_rows(upload("a,kind,b\n1,spam,0\n0,ham,1\n"))["chosen"] == {"target": "kind"}


def test_a_table_leaves_out_columns_of_another_kind_and_says_so():
    found = open_rows(upload("id,won,a,remarks\n1,1,0,fine\n2,0,1,\n3,0,1,\n"))
    assert (found["data"]["target"], found["data"]["columns"]) == ("won", ["a"])
    assert found["notes"] == ["Left out what is not yes or no: 'id', 'remarks'."]


def test_a_bad_cell_is_located():
    assert "row 2, column 'b' holds 'tall'" in open_points(upload("a,b,c\n1,2,p\n3,tall,q\n5,6,q\n"))["message"]
    assert "row 2, column 'b' holds '2'" in open_rows(upload("y,b\n1,0\n0,2\n0,1\n"))["message"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "f.csv"), ("a,b\n1,2\n", "two coordinates and a class"), ("a,b,c\n" + "1,2,p\n" * 501, "over 500 rows")],
)
def test_a_file_that_cannot_hold_points_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        open_points(upload(text))
