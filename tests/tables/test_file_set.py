"""A folder or pattern of files reads as the one file that holds all their rows."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from separatrix import load, read_table
from separatrix.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Write files, by name, into the folder ``parts``."""
    monkeypatch.chdir(tmp_path)

    def folder(files):
        for name, content in files.items():
            (path := tmp_path / "parts" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return "parts"

    return folder


def assert_same_table(table, expected):
    assert table.summary() == expected.summary()
    for name in expected.names:
        assert_array_equal(table.column(name).values, expected.column(name).values)
        assert_array_equal(table.column(name).levels, expected.column(name).levels)


def test_all_the_files_together_settle_each_kind(folder, tmp_path):
    header = "code,day,price,ok,late\n"
    bodies = ["1,01/02/2024,1.500,yes,\n2,03/02/2024,2.250,yes,\n", "", "3+,25/02/2024,0.5,no,7\n1,,3,no,8\n"]
    (tmp_path / "all.csv").write_text(header + "".join(bodies))
    table = read_table(folder({f"{n}.csv": header + body for n, body in enumerate(bodies)}))
    assert [column.kind for column in table.columns] == ["category", "date", "number", "boolean", "number"]
    assert_same_table(table, read_table("all.csv"))


def test_files_come_in_natural_order_without_markers(folder):
    files = {f"part{n}.csv": f"n\n{n}\n" for n in (10, 2, 1)}
    folder(files | {"_SUCCESS": "", ".part1.csv.crc": b"\0\1", "~$part2.csv": "x", "part3.csv": ""})
    for source in ("parts", "parts/part*.csv", "**/*.csv"):
        assert read_table(source)["n"].tolist() == [1, 2, 10]
    assert "part3.csv, which has no rows" in read_table("parts").origin.notes[0]


def test_a_file_whose_name_looks_like_a_pattern_is_itself(folder):
    folder({"a[1].csv": "n\n5\n", "a1.csv": "n\n6\n"})
    assert read_table("parts/a[1].csv")["n"].tolist() == [5]


def test_each_file_has_its_own_dialect_packing_and_order_of_columns(folder):
    files = {
        "a.csv": "size,town\n1,Köln\n2,Bonn\n",
        "b.csv": "Sales\n\nTown;Size;\nKöln;3;\nUlm;4;\n".encode("cp1252"),
        "c.tsv.gz": gzip.compress(b'size\ttown\n5\t"Ulm\n6\tBonn\n'),
        "d.jsonl": '{"town": "Ulm", "size": 7}\n',
    }
    table = read_table(folder(files))
    assert table["size"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert table["town"].tolist() == ["Köln", "Bonn", "Köln", "Ulm", '"Ulm', "Bonn", "Ulm"]


def test_a_key_may_be_absent_from_a_whole_file_of_records(folder):
    table = read_table(folder({"a.jsonl": '{"a": 1}\n', "b.jsonl": '{"b": 2}\n', "c.jsonl": '{"a": 3, "b": 4}\n'}))
    assert_array_equal(table.to_matrix(), [[1, np.nan], [np.nan, 2], [3, 4]])
    assert [column.missing for column in table.summary()] == [1, 1]


def test_a_parquet_column_with_no_value_has_no_say_in_its_type(folder):
    parts = {"n": [1, 2], "s": [np.nan, np.nan], "t": [None, None]}, {"n": [0.5, 1], "s": ["u", "v"], "t": [3, 4]}
    table = read_table(folder({f"{n}.parquet": pd.DataFrame(part).to_parquet() for n, part in enumerate(parts)}))
    assert (table["n"].tolist(), table["s"].tolist()) == ([1, 2, 0.5, 1], [None, None, "u", "v"])
    assert_array_equal(table["t"], [np.nan, np.nan, 3, 4])


def test_libsvm_files_share_one_base_and_width(folder):
    table = read_table(folder({"a.txt": "1 1:2\n", "b.txt": "-1 0:1 3:4\n"}))
    assert (table["label"].tolist(), table.sparse.toarray().tolist()) == ([1, -1], [[0, 2, 0, 0], [1, 0, 0, 4]])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("a,c\n1,2\n", r"2.csv has other columns than .*1.csv: it lacks 'b' and adds 'c'"),
        ("1,2\n3,4\n", r"2.csv seems to have no header, but .*1.csv has one"),
        ("1 1:2\n", r"2.csv holds libsvm data, but .*1.csv holds csv"),
        ("a,b\n1.5,2\noops,3\n", r"2.csv, row 2, column 'a': 'oops' is not a finite number"),
        ("a,b\n1,2\n3,4,5\n6,7\n", r"2.csv, row 2 \(line 3\) has 3 cells"),
        (
            "a;b\n" + "1,5;2\n" * 5,
            r"2.csv, column 'a' is written with a decimal comma, but before with a decimal point",
        ),
        (pd.DataFrame({"a": [1], "b": [2]}).to_parquet(), r"2.csv, column 'a' is stored as number"),
    ],
    ids=["columns", "header", "format", "cell", "ragged", "decimal", "typed"],
)
def test_a_file_that_does_not_belong_is_named(folder, second, message):
    with pytest.raises(ValueError, match=message):
        read_table(folder({"1.csv": "a,b\n" + "0.5,1\n" * 30, "2.csv": second}))


def test_no_files_or_inner_folders_are_refused(folder):
    with pytest.raises(ValueError, match="holds no data files"):
        read_table(folder({"_SUCCESS": ""}))
    with pytest.raises(ValueError, match=r"No file matches parts/\*.csv"):
        read_table("parts/*.csv")
    with pytest.raises(ValueError, match="has no rows of data"):
        read_table(folder({"a.csv": "a,b\n"}))
    with pytest.raises(ValueError, match="holds the folder"):
        read_table(folder({"2024/a.csv": "a,b\n1,2\n"}))


@pytest.mark.parametrize("model", ["nb", "svm"])
def test_the_commands_give_what_they_give_for_one_file(folder, examples, capsys, model):
    whole = examples / "penguins.csv"
    header, *rows = whole.read_text().splitlines(keepends=True)
    folder({f"{start}.csv": "".join([header, *rows[start : start + 90]]) for start in range(0, len(rows), 90)})

    def printed(*words):
        capsys.readouterr()
        assert main([str(word) for word in words]) == 0
        return capsys.readouterr().out

    printed("fit", "parts", "-t", "species", "--model", model, "-o", "set.spx")
    printed("fit", whole, "-t", "species", "--model", model, "-o", "one.spx")
    method, table = "predict_log_proba" if model == "nb" else "decision_function", read_table(whole)
    assert_allclose(*(getattr(load(name), method)(table) for name in ("set.spx", "one.spx")), rtol=1e-9, atol=1e-9)
    assert printed("predict", "set.spx", "parts/*.csv") == printed("predict", "one.spx", whole)
    assert json.loads(printed("evaluate", "set.spx", "parts", "--json"))["rows"] == 344
    explained = [printed("explain", "one.spx", data, "--row", 200).partition("\n")[2] for data in ("parts", whole)]
    assert explained[0] == explained[1]
    assert main(["predict", "set.spx", "parts", "-o", "parts/90.csv"]) == 1
    assert "would overwrite an input" in capsys.readouterr().err
