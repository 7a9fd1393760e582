"""Files in as they come, and a list out that can be handed on."""

import csv
import io
import os

import openpyxl
import pandas as pd
import pytest

from separatrix import load, read_table

CELLS = ["007", "NA", "1.50", "=1+1", "-3", "Smith, Ann", 'a "b"', "<r><t>x</t></r>", "http://example.com", "é", "1e5"]


@pytest.fixture
def model(fitted, weather):
    """Says yes when it is calm, and no when it is windy."""
    return fitted(weather, "-t", "play", "--model", "nb", "--alpha", "0")


def people(repeats=1):
    cells = CELLS * repeats
    pd.DataFrame({"sky": "rain", "Code": cells, "air": "windy", "n": range(len(cells))}).to_csv("new.csv", index=False)
    return "new.csv"


@pytest.mark.parametrize("repeats", [1, 200])  # Another parser reads long files.
def test_columns_are_copied_as_typed_and_start_no_formula(repeats, run, model):
    header, *rows = csv.reader(io.StringIO(run("predict", model, people(repeats), "--with", "n,code").out))
    assert header == ["n", "Code", "prediction"]
    assert rows == [[str(n), cell.replace("=", "'="), "no"] for n, cell in enumerate(CELLS * repeats)]


def test_a_workbook_and_parquet_keep_text_as_text_and_risks_as_numbers(run, model):
    for name in ("out.xlsx", "out.parquet"):
        assert run("predict", model, people(), "--with-all", "--proba", "-o", name).status == 0
    header, *rows = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == ["sky", "Code", "air", "n", "prediction", "proba_no", "proba_yes"]
    assert [(row[1].value, row[1].data_type, row[5].value) for row in rows] == [(cell, "s", 1) for cell in CELLS]
    frame = pd.read_parquet("out.parquet")
    assert (frame["Code"].tolist(), frame["proba_no"].tolist()) == (CELLS, [1.0] * len(CELLS))


def test_typed_columns_keep_their_values(run, model):
    frame = pd.DataFrame({"id": [2**60 + 1], "sky": pd.Categorical(["sun"]), "air": "calm", "tags": [["a"]]})
    frame.assign(prediction="old").to_parquet("new.parquet")
    lines = run("predict", model, "new.parquet", "--with-all").out.splitlines()
    assert lines == ["id,sky,air,tags,prediction_input,prediction", f"{2**60 + 1},sun,calm,['a'],old,yes"]
    run("predict", model, "new.parquet", "--with-all", "-o", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == str(2**60 + 1)


def test_mistakes_leave_no_file(refused, model, weather, write, monkeypatch):
    assert "Did you mean 'sky'" in refused("predict", model, weather, "--with", "skye", "-o", "out.csv")
    assert "--with sky" in refused("predict", model, weather, "--keep", "sky", "-o", "out.csv")
    long = write("long.csv", "sky,air,note", "sun,calm," + "x" * 40_000)
    assert "Row 1 of column 'note'" in refused("predict", model, long, "--with", "note", "-o", "out.xlsx")
    monkeypatch.setattr("separatrix.views.spreadsheets.MAX_SHEET_ROWS", 4)
    assert "has 5 rows, but a sheet holds 4" in refused("predict", model, weather, "-o", "out.xlsx")
    assert sorted(os.listdir()) == ["long.csv", "m.spx", "weather.csv"]


@pytest.mark.parametrize("kind", ["nb", "logistic"])
def test_bad_rows_are_skipped_on_request_and_named(kind, run, refused, write):
    good = ["1.5,p,a", "2.5,q,a", "3.5,p,b", "4.5,q,b"]
    data = write("d.csv", "x,z,y", good[0], "9.5,r,", good[1], "9.5,r,a,extra", *good[2:], "9.5")
    assert "--skip-bad-rows" in refused("fit", data, "-t", "y", "--model", kind)
    _, out, err = run("fit", data, "-t", "y", "--model", kind, "--skip-bad-rows", "-o", "m.spx")
    assert "Skipped 3 rows of d.csv with no label or the wrong number of cells: row 2, row 4 and row 7." in err
    assert "Read 4 rows" in out
    run("fit", write("good.csv", "x,z,y", *good), "-t", "y", "--model", kind, "-o", "good.spx")
    rows = read_table("good.csv")
    assert load("m.spx").predict_proba(rows) == pytest.approx(load("good.spx").predict_proba(rows))
    predicted = run("predict", "m.spx", data, "--skip-bad-rows", "--with", "x").out.split()[1:]
    assert [line[:3] for line in predicted] == ["1.5", "9.5", "2.5", "3.5", "4.5"]  # To predict, no label is needed.


def test_a_ragged_row_does_not_make_decimal_commas_the_delimiter():
    text = "kg;y\n" + "1,5;a\n2,5;b\n" * 5 + "3,5;a;extra\n"
    assert read_table(io.StringIO(text), skip_bad_rows=True)["kg"].tolist() == [1.5, 2.5] * 5


def test_messages_keep_the_numbers_of_rows_after_skipped_ones(refused, write):
    data = write("d.csv", "x,g,y", "1,p,", "2,p,a", "3,,b")
    assert "row 3, column 'g' is missing" in refused("fit", data, "-t", "y", "--group", "g", "--skip-bad-rows")
    assert "Every row" in refused("fit", write("e.csv", "x,y", "1,", "2,"), "-t", "y", "--skip-bad-rows")


def test_several_files_are_one_table_in_the_order_given(run, refused, model, write):
    first, second = write("b.csv", "sky,air", "sun,calm"), write("a.csv", "AIR;sky", "windy;rain")
    assert run("predict", model, first, second, "--with", "sky").out.split() == ["sky,prediction", "sun,yes", "rain,no"]
    assert len(read_table([first, second])) == 2
    assert "named twice" in refused("predict", model, first, "*.csv")
    assert "c.csv: No such file" in refused("predict", model, first, "c.csv")
    assert "overwrite" in refused("predict", model, first, second, "-o", second)


def test_a_pattern_gives_many_columns_a_kind(fitted, refused, write):
    words = write("d.csv", "Q1,Q2,age,y", "1,2,30,a", "2,1,40,b"), "-t", "y", "--model", "nb", "--kind"
    assert load(fitted(*words, "q*=category")).schema_.kinds == ("category", "category", "number")
    assert "matches 'z*'" in refused("fit", *words, "z*=category")


def test_a_table_becomes_a_typed_frame():
    text = "zip,paid,day,kg,n\n007,yes,2024-01-31,1.5,1\n,,,,2\n"
    frame = read_table(io.StringIO(text)).to_pandas()
    assert [str(kind) for kind in frame.dtypes] == ["category", "boolean", "datetime64[s]", "float64", "int64"]
    assert frame.iloc[0].tolist() == ["007", True, pd.Timestamp("2024-01-31"), 1.5, 1]
    assert frame.iloc[1].isna().tolist() == [True, True, True, True, False]
    sparse = read_table(io.StringIO("1 1:2\n-1 2:3\n")).to_pandas()
    assert (sparse.columns.tolist(), sparse.to_numpy().tolist()) == (["label", 1, 2], [[1, 2, 0], [-1, 0, 3]])
