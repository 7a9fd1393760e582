import json

import pytest

from separatrix.cli import main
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
    data = Rows(columns=["+a", "b"], target="won", rows=rows, query=[None, False])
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
    [("+1 -1 1", ["-1", "+1"]), ("10 9 9", ["9", "10"]), ("+ - -", ["-", "+"]), ("Yes no yes", ["no", "yes"])],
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
    found = open_rows(upload("id,a,won,remarks\n1,1,0,fine\n2,0,1,\n3,0,1,\n"))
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


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("id,height,weight,sex\n1,180,80,m\n2,160,55,f\n3,170,60,f\n", ["height", "weight", "sex"]),
        ("Student No,a,b,passed\n7,1,2,1\n8,3,4,0\n9,5,5,0\n", ["a", "b", "passed"]),
        ("1,0.5,2.5,p\n2,1.5,3.5,q\n3,2.5,0.5,q\n", ["x2", "x3", "x4"]),
        ("1,2,1\n2,4,0\n3,3,0\n", ["x1", "x2", "x3"]),
        ("year,a,b,kind\n2020,1,2,p\n2020,3,4,q\n2020,5,5,q\n", ["a", "b", "kind"]),
        ("kind,a,b\np,0,0\nq,1,1\nq,0,1\n", ["a", "b", "kind"]),
        ("label,a,b\n0,0,0\n1,1,1\n1,0,1\n", ["a", "b", "label"]),
        ("a,b,p_value,kind\n1,2,1e-200,p\n3,4,1e-90,q\n", ["a", "b", "kind"]),
        # One class, and an axis with two values.
        ("a,b,kind\n0,0,p\n1,1,p\n2,1,p\n", ["a", "b", "kind"]),
        ("a,b,c\n0,0,1\n1,1,1\n2,1,1\n", ["a", "b", "c"]),
        ("x,y,colour\n0,0,red\n1,1,red\n2,1,red\n", ["x", "y", "colour"]),
        # Three classes, and an axis with two values.
        ("a,b,kind\n0,0,p\n1,1,q\n2,1,r\n", ["a", "b", "kind"]),
        ("a,b,class\n0,0,1\n1,1,2\n2,1,3\n", ["a", "b", "class"]),
    ],
)
def test_neither_an_identifier_nor_an_axis_is_taken_for_something_else(text, chosen):
    assert list(open_points(upload(text))["chosen"].values()) == chosen


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("a,b,won\nyes,no,yes\nno,no,no\nyes,yes,no\n", "won"),
        ("a,b,won\n1,0,1\n0,1,1\n", "won"),
        ("wind,humidity,cold,play\nweak,high,yes,no\nstrong,normal,no,yes\n", "play"),
        ("label,a,b\n1,0,1\n0,1,0\n", "label"),
        ("class,adult,survived\n1st,1,1\n2nd,0,0\n3rd,1,0\n", "survived"),
        ("a,b,won\ny,?,y\nn,y,n\ny,n,n\nn,y,y\ny,?,y\n", "won"),
        ("won,a,b\nyes,no,yes\nno,yes,no\n?,yes,\n", "won"),
    ],
)
def test_the_class_of_a_table_is_last_unless_another_stands_out(text, target):
    assert open_rows(upload(text))["data"]["target"] == target


@pytest.mark.parametrize(
    ("label", "classes"), [("1", ["-1", "1"]), ("-1", ["-1", "+1"]), ("Yes", ["No", "Yes"]), ("p", ["other", "p"])]
)
def test_a_file_of_one_class_opens_and_says_so(label, classes):
    found = open_points(upload(f"a,b,c\n0,0,{label}\n1,1,{label}\n"))
    assert (found["data"]["classes"], "Every row is of the class" in found["notes"][0]) == (classes, True)


@pytest.mark.parametrize("labels", ["no No Yes yes", "no no Yes Yes", "9 9 10 1e1", "1/2 0.5 1/3 1/3", "-a -a +a +a"])
def test_solve_finds_the_same_signs_in_a_saved_file(labels, tmp_path, capsys):
    rows = zip(["-1/3", "-1e-005", "1", "2"], labels.split(), strict=True)
    data = Points(**open_points(upload("a,b,c\n" + "".join(f"{x},0,{label}\n" for x, label in rows)))["data"])
    (tmp_path / "f.csv").write_text(points_to_csv(data)["csv"])
    assert main(["solve", "svm", str(tmp_path / "f.csv"), "--target", "c", "--format", "json"]) == 0
    solved = json.loads(capsys.readouterr().out)
    assert (solved["boundary"], solved["w"][0].startswith("-")) == ("a = 99999/200000", data.points[0].side == 1)


def test_merged_spellings_are_named():
    found = open_points(upload("a,b,c\n0,0,no\n1,0,No\n2,0,Yes\n3,0,yes\n"))
    assert found["data"]["classes"] == ["no", "yes"]
    assert found["notes"] == ["Read 'no', 'No' as 'no'.", "Read 'Yes', 'yes' as 'yes'."]


def test_a_full_table_has_room_for_its_query():
    assert len(open_rows(upload("a,b\n" + "1,0\n0,1\n" * 100 + "1,?\n"))["data"]["rows"]) == 200
