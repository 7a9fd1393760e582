import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from separatrix.tables.convert import as_table
from separatrix.tables.schema import Schema

COLUMNS = {
    "kg": [1.5, None, 3.0],
    "fruit": ["plum", "fig", None],
    "ripe": [True, None, False],
    "day": [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 4)],
}
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
INPUTS = {
    "mapping": lambda: COLUMNS,
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas nullable": lambda: (
        pd.DataFrame(COLUMNS).convert_dtypes().astype({"day": "datetime64[s]", "fruit": "category"})
    ),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars lazy": lambda: pl.LazyFrame(COLUMNS).cast({"fruit": pl.Categorical}),
    "arrow": lambda: pa.table(COLUMNS),
    "rows": lambda: ROWS,
    "records": lambda: [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
    "objects": lambda: np.array(ROWS, dtype=object),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_every_container_gives_the_same_table(kind):
    table = as_table(INPUTS[kind]())
    assert [column.kind for column in table.columns] == ["number", "category", "boolean", "date"]
    assert table.column(1).to_numpy().tolist() == COLUMNS["fruit"]
    assert_array_equal(np.asarray(table.drop(1)), [[1.5, 1, 1], [np.nan] * 3, [3, 0, 3]])


def test_numeric_arrays_are_not_copied():
    X = np.arange(6.0).reshape(3, 2)
    assert np.asarray(as_table(X)) is X
    assert np.shares_memory(as_table(X)[1:].column("x2").values, X)


def test_selection():
    table = as_table(COLUMNS)
    assert table[[2, 0]]["kg"].tolist() == table[np.array([True, False, True]), ...]["kg"].tolist()[::-1] == [3, 1.5]
    assert table[["RIPE", "kg"]].names == ("ripe", "kg")
    assert (len(table[[]]), len(table[1]), table.drop("kg", "last").shape) == (0, 1, (3, 2))
    with pytest.raises(ValueError, match="'fruit' holds words"):
        np.asarray(table)


def test_the_repr_shows_no_control_code():
    assert "\x1b" not in repr(as_table({"a\x1b[2J": ["\x1b[31m"]}))


@pytest.mark.parametrize(
    ("X", "message"),
    [([1, 2], "2D"), ([[1, 2], [3]], "row 2 has 1 cells"), ("f.csv", "read_table"), ({"a": [1], "b": []}, "length")],
)
def test_what_is_no_table_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        as_table(X)


def test_pandas_is_not_needed():
    script = (
        "import sys\n"
        "class NoPandas:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'pandas': raise ImportError(name)\n"
        "sys.meta_path.insert(0, NoPandas())\n"
        "from separatrix.tables.convert import as_table\n"
        "print(as_table([[1.5, 'a', True], [None, None, None]]).shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"(2, 3)"


SCHEMA = Schema.of(as_table({"id": [1, 2], "size": [1.5, 2.5], "y": [0, 1], "grade": ["01", "x"]}).drop("id"), "y")


@pytest.mark.parametrize(
    "X",
    [
        {"GRADE": ["01"], "extra": [[1, 2]], "Size": [4]},
        {"size": ["4"], "grade": [1], "y": [0]},
        [[4, "01"]],
        [[9, 4, "01"]],
        [[9, 4, 0, "01"]],
        as_table([[9, 4, 0, 1]]).drop("x3"),
    ],
)
def test_later_tables_are_matched(X):
    size, grade = SCHEMA.match(X).columns
    assert (size.name, size.numbers.tolist()) == ("size", [4])
    assert (grade.kind, grade.codes_in(["x", "01"]).tolist()) == ("category", [1])


def test_a_column_of_gaps_matches_any_kind():
    matched = SCHEMA.match(as_table({"size": [None], "grade": [np.nan]}))
    assert [(column.kind, column.missing.all()) for column in matched.columns] == [("number", True), ("category", True)]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"szie": [1], "grade": ["x"]}, "lacks 'size'.*Did you mean 'szie'"),
        ([[1]], "1 features, but separatrix is expecting 2"),
        (as_table({"size": ["1", "big"], "grade": ["x", "x"]}), "row 2, column 'size': 'big'"),
    ],
)
def test_a_mismatch_is_explained(X, message):
    with pytest.raises(ValueError, match=message):
        SCHEMA.match(X)


@pytest.mark.parametrize("damage", [{"names": (1, 2)}, {"target": 3}, {"kinds": ("number",)}, {"date_order": "ydm"}])
def test_a_damaged_schema_is_refused(damage):
    assert Schema._from_state(SCHEMA._state()) == SCHEMA
    with pytest.raises(ValueError, match="The model's"):
        Schema._from_state(SCHEMA._state() | damage)
