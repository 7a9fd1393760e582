import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from numpy.testing import assert_array_equal

from separatrix import read_table
from separatrix.tables import json_rows, options, plan, source
from separatrix.tables.reader import TableFile
from separatrix.tables.schema import Schema

CLEAN = "name,kg,ripe,picked\nprüne,1.5,yes,2024-01-31\npear,,no,2024-02-01\nfig,1200.25,yes,2024-03-02\n"
CONTENT = {
    "name": ("category", ["prüne", "pear", "fig"]),
    "kg": ("number", [1.5, None, 1200.25]),
    "ripe": ("boolean", [1, 0, 1]),
    "picked": ("date", [19753, 19754, 19784]),
}
EUROPEAN = "name;kg;ripe;picked\nprüne;1,5;WAHR;31.01.2024\npear;-;FALSCH;01.02.2024\nfig;1.200,25;WAHR;02.03.2024\n"
MARKDOWN = "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.splitlines()).replace(
    "\n", "\n|---|--:|:-:|:-----|\n", 1
)
HEADER, *LINES = CLEAN.splitlines(keepends=True)
RECORDS = [
    {"name": "prüne", "kg": 1.5, "ripe": True, "picked": "2024-01-31"},
    {"name": "pear", "kg": None, "ripe": False, "picked": "2024-02-01"},
    {"name": "fig", "kg": 1200.25, "ripe": True, "picked": "2024-03-02"},
]


def content(table):
    def cells(column):
        values = column.to_numpy() if column.kind in ("category", "text") else column.numbers
        return [None if gap else value for value, gap in zip(values.tolist(), column.missing, strict=True)]

    return {column.name: (column.kind, cells(column)) for column in table.columns}


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data.csv", data)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "european": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "markdown": MARKDOWN,
    "markdown without outer bars": "".join(
        line.strip("|") + "\n" for line in MARKDOWN.replace("|  |", "|?|").splitlines()
    ),
    "fenced markdown": f"The harvest:\n\n```markdown\n{MARKDOWN}```\n",
    "fenced": f"```csv\n{CLEAN}```",
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows": CLEAN.encode("cp1252"),
    "decomposed": CLEAN.replace("ü", "u\u0308"),
    "title": "Harvest, 2024\n\n" + CLEAN,
    "padded title": "Harvest;;;\n;;;\n" + EUROPEAN,
    "comments": "# by: us, today, here\n# unit: kg\n" + CLEAN,
    "export details": "Made by;us\nOn;Monday\n" + EUROPEAN,
    "padded export details": "Made by;us;today;\nOn;Monday;noon;\n;;;\n" + EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\npear", "\n\n,,,\n   \npear") + ",,,\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "trailing delimiter in data only": CLEAN.replace("\n", ",\n").replace("picked,", "picked"),
    "totals": CLEAN + "Total,1201.75,,\n",
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "padded quotes": "".join('"' + line.replace(",", '" , "') + '"\n' for line in CLEAN.splitlines()),
    "single quotes": "".join("'" + line.replace(",", "','") + "'\n" for line in CLEAN.splitlines()),
    "spellings": CLEAN.replace(",,", ",#N/A,").replace("1200.25", '"$1,200.25"').replace("yes", "Yes", 1),
    "month first": CLEAN.replace("2024-01-31", "1/31/24")
    .replace("2024-02-01", "2/1/24")
    .replace("2024-03-02", "3/2/24"),
    "month names": CLEAN.replace("2024-01-31", "31-Jan-24").replace("2024-02-01", '"February 1, 2024"'),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
    "json lines": '{"name":"prüne","kg":1.5,"ripe":true,"picked":"2024-01-31"}\n'
    '{"name":"pear","ripe":false,"picked":"2024-02-01"}\n\n'
    '{"kg":"1200.25","name":"fig","ripe":true,"picked":"2024-03-02"}',
    "json array": json.dumps(RECORDS),
    "indented json array": json.dumps(RECORDS, indent=2),
    "indented json objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped json array": json.dumps({"count": 3, "data": RECORDS}),
    "marked json pieces": "".join(f"\ufeff{json.dumps(record)}\n" for record in RECORDS),
    "pieces": "".join(HEADER + line for line in LINES),
    "marked pieces": b"".join((HEADER + line).encode("utf-8-sig") for line in LINES),
    "marked pieces with one header": "".join(f"\ufeff{line}" for line in (HEADER, *LINES)).replace("pear", '"pear"'),
    "marked pieces with no line end": "".join(f"\ufeff{HEADER}{line.rstrip()}" for line in LINES),
    "utf-16 pieces": b"".join((HEADER + line).encode("utf-16") for line in LINES),
    "orange": (HEADER + "d,continuous,no yes,time\n,,class\n" + "".join(LINES)).replace(",", "\t"),
    "orange csv": HEADER + "discrete,c,d,t\n,,,\n" + "".join(LINES),
    "orange prefixes": "D#name,C#kg,cD#ripe,T#picked\n" + "".join(LINES),
    "arff": "% fruit\n@relation r\n@attribute name string\n@ATTRIBUTE 'kg' REAL\n@attribute ripe {no, yes}\n"
    "@attribute picked date\n@data\n'prüne',1.5,yes,2024-01-31\n% gap\n{0 pear, 1 ?, 3 '2024-02-01'}\n"
    'fig, 1200.25, yes, "2024-03-02"\n',
}


@pytest.mark.parametrize("variant", SAME)
@pytest.mark.usefixtures("either_parser")
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved, variant):
    assert content(read_table(saved(SAME[variant], "data"))) == CONTENT


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "parquet"])
def test_typed_formats_read_as_the_clean_csv(tmp_path, suffix):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["picked"], true_values=["yes"], false_values=["no"])
    path = tmp_path / f"data.{suffix}"
    if suffix == "parquet":
        frame.set_axis([7, 3, 5]).to_parquet(path)
    else:
        frame.to_excel(path, index=False, startrow=2, startcol=1)
    assert content(read_table(path)) == CONTENT
    assert content(read_table(io.BytesIO(gzip.compress(path.read_bytes())))) == CONTENT


def test_the_old_excel_format_reads_as_the_clean_csv(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["picked"], true_values=["yes"], false_values=["no"])
    book = xlwt.Workbook()
    sheet, date = book.add_sheet("Data"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    sheet.write(0, 0, "Harvest")
    for row, cells in enumerate([frame.columns, *frame.astype(object).to_numpy()], start=2):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell, *[date] * isinstance(cell, pd.Timestamp))
    book.save(str(tmp_path / "data.xls"))
    assert content(read_table(tmp_path / "data.xls")) == CONTENT


def test_only_a_file_without_a_header_is_said_to_lack_one():
    with pytest.raises(ValueError, match=r"no column 'y'\. The columns are 'x1', 'x2'"):
        read_table(io.StringIO("x1,x2\n0,0\n1,1\n"), target="y")
    with pytest.raises(ValueError, match="no column 'y', and seems to have no header"):
        read_table(io.StringIO("0,0\n1,1\n"), target="y")


def test_other_sheets_are_named_and_can_be_chosen(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1.234], "b": ["2,5"]}).to_excel(book, sheet_name="One", index=False)
        pd.DataFrame({"c": [2]}).to_excel(book, sheet_name="Two", index=False)
    table = read_table(path)
    assert content(table) == {"a": ("number", [1.234]), "b": ("number", [2.5])}
    assert "'Two'" in table.origin.notes[0]
    assert read_table(path, sheet="two").names == read_table(path, sheet="2").names == ("c",)
    with pytest.raises(ValueError, match="no sheet 'Three'; choose from 'One', 'Two'"):
        read_table(path, sheet="Three")
    with pytest.raises(ValueError, match="--sheet can choose 'Two'"):
        read_table(path, target="c")


def test_standard_input_can_be_read_twice(monkeypatch, tiny_blocks):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    with TableFile("-") as file:
        assert content(file.read()) == content(file.read()) == CONTENT


def test_an_accent_late_in_a_windows_file(saved):
    table = read_table(saved(("a,b\n" + "plain,1\n" * 50_000 + "café,2\n").encode("cp1252")))
    assert table["a"][-1] == "café"
    assert "Windows-1252" in table.origin.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("cell", ["É", "★★★", "✓", "猫", "😊😊", "Нату", "é charset=windows-1252"])
def test_unicode_is_never_taken_for_windows_text(saved, monkeypatch, encoding, cell):
    path = saved(("a;b\n" + f"{cell};{cell}\n" * 30).encode(encoding))
    for size in [*range(16, 48, 2), 1000]:  # The sample ends at every place in a character.
        monkeypatch.setattr(source, "SAMPLE_BYTES", size)
        assert source.Source(path).first_lines().splitlines()[-1] == f"{cell};{cell}"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf_16_needs_its_name(saved, encoding):
    path = saved(CLEAN.encode(encoding))
    for given in ({}, {"delimiter": ","}, {"format": "csv"}):
        with pytest.raises(ValueError, match="pass --encoding, such as utf-16-le"):
            read_table(path, **given)
    assert content(read_table(path, encoding=encoding)) == CONTENT


def test_an_open_text_file_is_not_decoded_twice():
    assert content(read_table(io.StringIO(CLEAN), encoding="cp1252")) == CONTENT


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    "text",
    [
        '"kg" "kind"\n"Mazda RX4" 1.5 "a"\n"Fiat 128" NA "b"\n',
        '"kg","kind"\n"1",1.5,"a"\n"7",NA,"b"\n',
        "kg\tkind\n1\t1.5\ta\n2\tNA\tb\n",
        "kg kind\n1 1.5 a\n2 NA b\n",
        "kg kind\n17 1.5 a\n4 NA b\n",
        "kg\tkind\nMazda RX4\t1.5\ta\nFiat 128\tNA\tb\n",
        "kg,kind\nMazda,1.5,a\nFiat,NA,b\n",
        '"kg" "kind"\n"a, b" 1,5 "a"\n"c, d" NA "b"\n',
    ],
)
def test_row_names_as_r_writes_them(saved, text):
    table = read_table(saved(text))
    assert table.names == ("Unnamed: 0", "kg", "kind")
    assert content(table.drop(0)) == {"kg": ("number", [1.5, None]), "kind": ("category", ["a", "b"])}
    assert "row names" in table.origin.notes[0]


def test_a_fence_inside_a_quoted_cell_is_text(saved):
    assert read_table(saved('post,y\n"see\n```\ncode\n```",a\nplain,b\n'))["post"][0] == "see\n```\ncode\n```"


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("a,b\n1,2\n3\n4,5\n", {}, r"data.csv, row 2 \(line 3\) has 1 cell, but the table has 2 columns"),
        ("a,b\n1,2\n\n3,4,5\n4,5\n", {}, r"row 2 \(line 4\) has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", {}, r"row 1 \(line 2\) has 3 cells"),
        ("id,x\n1,2,5\n2,3,7\n", {}, "If each row begins with its name, add a name"),
        ("name,age\nSmith, Ann,30\nLee, Bo,41\n", {}, "has 3 cells"),
        ("name,kg\nAnn,2,5\nBo,3,7\n", {}, "has 3 cells"),
        ("a,b\n1,x\n\ufeffb,a\ny,2\n", {}, "its header again with the columns in another order"),
        ('[{"a": 1},\n{"a": 2}', {}, "cut short"),
        ('[{"a": 1},\n[2]]', {}, "line 2 is not a JSON object"),
        ('{"a": "\\ud800"}', {}, "half of a character"),
        ("1 1:1\n1,2 1:1 2:1\n", {}, r"line 2 has several labels \('1,2'\)"),
        ("1, 2 1:1 2:1\n3, 4 1:1\n", {}, "line 1 has several labels"),
        ("1 1:1\n2 1:3\n1 2 1:1\n", {"format": "libsvm"}, "line 3 has several labels"),
        ("1 1:1\n2 1:-9.0\n", {"missing": -9}, "row 2, index 1 is -9, but LIBSVM data cannot have a missing feature"),
        ("@relation r\n@attribute a real\n@data\n1\n2,{-1}\n", {}, "row 2 has the weight '-1'"),
        ("@relation r\n@attribute a real\n@attribute b string\n@data\n1,{2}\n", {}, "line 5 does not fit"),
        ("a,b,a\n1,2,3\n", {}, "columns 1 and 3 are both named 'a'"),
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        (bytes(range(256)) * 9, {}, "binary"),
        (np.random.default_rng(0).bytes(5000), {}, "binary"),
        (b"\0" * 5000, {}, "binary"),
        (b"%PDF-1.7\nabc", {}, "binary"),
        (b"PAR1\x15abc", {}, "cannot be read as Parquet"),
        (b"\xd0\xcf\x11\xe0abc", {}, "cannot be read as a workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "damaged or cut short"),
        (b"a,b\n1,caf\xe9\n", {"encoding": "utf-8"}, "line 2. Pass --encoding"),
        ('"a","b"\n1,"x\n2,y\n', {}, "line 2: a quoted cell does not close"),
        ('a\tb\nham\t"one\nham\ttwo"\n', {}, "lines 2 to 3 could be one row.*--quote none"),
        ("d,y\n01/02/2024,a\n", {}, "row 1, column 'd': '01/02/2024' can be read two ways; pass --date-order"),
        ("x;y\n7;a\n1.234;b\n", {}, "row 2, column 'x': '1.234' can be read two ways; pass --decimal"),
        ('x,y\n"1,234",a\n', {}, "--decimal"),
        ("x,y\n1.5,a\n2.5,a\nabout 3,b\n4.5,b\n", {}, "row 3, column 'x': 'about 3' is not a finite number.*--missing"),
        ("x,y\nkg,\n1.5,a\n2.5,b\n", {"header": True}, "'kg' is not a finite number.*if this row holds units"),
        ("d,y\n45322,a\n", {"kinds": {"d": "date"}}, "'45322' is not a date.*spreadsheet's count of days"),
        ("x,y\n1.5,a\ninf,b\n", {}, "row 2, column 'x': 'inf'"),
        ("d,y\n2024-01-01,a\n2024-02-30,a\n2024-03-01,b\n", {}, "row 2, column 'd': '2024-02-30' is not a date"),
        (CLEAN, {"target": "rpie"}, "Did you mean 'ripe'"),
        (CLEAN, {"target": "9"}, "from 1 to 4"),
        (CLEAN, {"kinds": {"name": "number"}}, "row 1, column 'name'"),
        (CLEAN, {"delimeter": ";"}, "not a reading option"),
        (CLEAN, {"encoding": "klingon"}, "--encoding 'klingon' is unknown"),
        (CLEAN, {"sheet": "One"}, "not a workbook"),
        ('{"a": 1}\n{"a": \n', {}, "line 2 is not a JSON object"),
        ("@relation r\n@attribute a real\n@data\n1,2\n", {}, "line 4 does not fit the 1 declared"),
        (",".join(["1"] * (options.MAX_COLUMNS + 1)), {}, "over the limit of 100,000"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_faults_name_the_place_and_the_way_out(saved, text, given, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), **given)


def test_oversized_cells_and_lines_are_refused(saved, monkeypatch):
    monkeypatch.setattr(plan, "MAX_CELL_BYTES", 1000)
    with pytest.raises(ValueError, match=r"row 2, column 'b' holds over .* the limit for a cell"):
        read_table(saved("a,b\n1,x\n2," + "x" * 2000))
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 1000)
    with pytest.raises(ValueError, match="line 2 is longer than"):
        read_table(saved("a,b\n" + "x" * 100_000))


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("cells", "given", "expected"),
    [
        (["01/02/2024"], {"date_order": "dmy"}, ("date", [19754])),
        (["01/02/2024"], {"date_order": "mdy"}, ("date", [19724])),
        (["1970-01-01T06:00:00-06:00", "1/13/1970 6:00 PM"], {}, ("date", [0.5, 12.75])),
        (["1.234", "5"], {"decimal": ","}, ("number", [1234, 5])),
        (["1,234", "5"], {"decimal": ","}, ("number", [1.234, 5])),
        (["(2.5)", "3-", "−4", "１２", "1 234.5"], {}, ("number", [-2.5, -3, -4, 12, 1234.5])),
        (["50%", "2.5 %"], {}, ("number", [0.5, 0.025])),
        (["1 kg", "2 lb"], {}, ("category", ["1 kg", "2 lb"])),
        (["-999", "3"], {"missing": ["-999"]}, ("number", [None, 3])),
        (["-200", "-200.0", "-2e2", "-200.000", "-200.5"], {"missing": "-200"}, ("number", [None] * 4 + [-200.5])),
        (["-200", "-200,0", "-200,000", "-200.000", "2,5"], {"missing": -200.0}, ("number", [None] * 3 + [-2e5, 2.5])),
        (["-9.9", "-9.90", "1.5"], {"missing": "-9,9"}, ("number", [None, None, 1.5])),
        (["9.999", "9999", "1.5"], {"missing": "9999"}, ("number", [9.999, None, 1.5])),
        (["yes", "-1.0", "no"], {"missing": "-1"}, ("boolean", [1, None, 0])),
        (["red", "99.0", "blue"], {"missing": "99"}, ("category", ["red", None, "blue"])),
        (["1/1/1900", "13/1/1970"], {"missing": "1900-01-01"}, ("date", [None, 12])),
        (["[0, 10]", "[10, 20]"], {}, ("category", ["[0, 10]", "[10, 20]"])),
        (["NA", "DE", "?"], {"keep": ["NA"]}, ("category", ["NA", "DE", None])),
        (["none", "some"], {}, ("category", ["none", "some"])),
        (["02134", "10001"], {}, ("category", ["02134", "10001"])),
        (["90071992547409931", "1"], {}, ("category", ["90071992547409931", "1"])),
        (["1", "2", "2", "3+"], {}, ("category", ["1", "2", "2", "3+"])),
        (["F", "M"], {}, ("category", ["F", "M"])),
        (["Y", "N", "T"], {}, ("category", ["Y", "N", "T"])),
        (["1.2.3", "1.2.10"], {}, ("category", ["1.2.3", "1.2.10"])),
        (["1.50", "2"], {"kinds": {"x": "category"}}, ("category", ["1.50", "2"])),
        (["yes", "no", "unknown"], {"target": "x"}, ("category", ["yes", "no", "unknown"])),
        (["it was a fine day", 'a 5" nail fell'], {}, ("text", ["it was a fine day", 'a 5" nail fell'])),
    ],
)
def test_cells_are_read_as_meant(saved, cells, given, expected):
    text = "x;y\n" + "".join(f"{cell};a\n" for cell in cells)
    with TableFile(saved(text), header=True, **given) as file:
        assert content(file.read())["x"] == expected
        assert file.summary()[0].missing == expected[1].count(None)


@pytest.mark.usefixtures("either_parser")
def test_no_row_is_dropped_silently(saved):
    table = read_table(saved("a,b\n1,2\nNA,NA\n,\n3,4\n"))
    assert content(table)["a"] == ("number", [1, None, 3])
    assert "Skipped 1 empty row" in table.origin.notes[0]
    assert "totals" in read_table(saved(SAME["totals"])).origin.notes[0]
    assert len(read_table(saved(SAME["totals"]), keep="Total")) == 4


def test_lookalike_categories_are_pointed_out(saved):
    assert "'Oslo' and 'OSLO'" in read_table(saved("city,n\nOslo,1\nOSLO,2\n")).origin.notes[0]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1.5,a\n2.5,b\n", ("x1", "x2"), 2),
        ("ham\thello there\nspam\twin, now\nham\tbye\n", ("x1", "x2"), 3),
        ('ham\t"Hi" she said\nspam\t"win now\nham\tbye\n', ("x1", "x2"), 3),
        ("|junk\n1, a, b\n2, c, d\n", ("x1", "x2", "x3"), 2),
        ("1,,,\n2,5,6,7\n3,5,6,7\n", ("x1", "x2", "x3", "x4"), 3),
        ("x,y\n1,2\n3,4\n", ("x", "y"), 2),
        ("t,y\nyes,no\nno,no\n", ("t", "y"), 2),
        ("y,n\ny,y\nn,n\n", ("x1", "x2"), 3),
        (",sky,go\nmon,clear,out\n\ntue,rain,in\n", ("Unnamed: 0", "sky", "go"), 2),
        ("sky,go\nclear,out\nrain,in\n", ("sky", "go"), 2),
        ("0,1,2,3\n5,2,7,1\n4,4,1,0\n", ("0", "1", "2", "3"), 2),
        ("400,410,label\n.1,.2,1\n.3,.4,0\n", ("400", "410", "label"), 2),
        (",a,b\n0,5,x\n1,6,y\n", ("Unnamed: 0", "a", "b"), 2),
        ('a,b\n"say \\"hi\\", then",1\n', ("a", "b"), 1),
        ("note\nhello there\ngood bye now\n", ("note",), 2),
    ],
)
def test_the_header_is_found_or_found_absent(saved, text, names, rows):
    table = read_table(saved(text))
    assert (table.names, len(table)) == (names, rows)


def test_ignore_takes_names_lists_and_positions(saved):
    assert read_table(saved(CLEAN), ignore=["NAME,kg", "last"]).names == ("ripe",)
    assert read_table(saved("d,y\n01/02/2024,a\n"), ignore="d").names == ("y",)


def test_a_later_file_is_read_like_the_training_file(saved):
    like = Schema.of(read_table(saved("code,day,y\nA1,31/01/2024,a\n1.50,01/02/2024,b\n")), "y")
    later = read_table(saved("DAY,junk,Code\n01/02/2024,inf,1.50\n"), like=like)
    assert content(like.match(later)) == {"code": ("category", ["1.50"]), "day": ("date", [19754])}
    assert like.match(later)["day"][0] == datetime.datetime(2024, 2, 1)


@pytest.mark.usefixtures("either_parser", "tiny_blocks")
@pytest.mark.parametrize("seed", range(3))
def test_batches_of_any_quoted_file_join_to_what_was_written(saved, seed):
    rng = np.random.default_rng(seed)
    notes = ["w" + "".join(rng.choice(list('ab ,"\n;'), rng.integers(40))) + "w" for _ in range(60)]
    late_word = [*map(str, rng.integers(3, size=59)), "many"]
    numbers = rng.normal(size=60)
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("x", "note", "n"), *zip(numbers, notes, late_word, strict=True)])
    fractions = []
    with TableFile(saved(buffer.getvalue()), quote='"') as file:
        batches, table = list(file.batches(fractions.append)), file.read()
    assert len(batches) > 3
    assert {batch.column("n").kind for batch in batches} == {"category"}
    assert (table["note"].tolist(), table["n"].tolist(), fractions[-1]) == (notes, late_word, 1)
    assert_array_equal(table["x"], numbers)


@pytest.mark.parametrize(
    ("name", "shape", "named"),
    [
        ("SMSSpamCollection.tsv", (5574, 2), False),
        ("adult_original/adult.test.gz", (16281, 15), False),
        ("reuters_r8_test.tsv.gz", (2189, 2), False),
        ("house_votes_84.csv", (435, 17), True),
        ("spambase.csv.gz", (4601, 58), True),
    ],
)
def test_public_tables_as_they_lie(data, name, shape, named):
    table = read_table(data / name)
    assert (table.shape, table.origin.named) == (shape, named)


@pytest.mark.parametrize("text", ["ham\tsee you\nspam\twin cash\n", "0,1,2,3\n1,2,3,0\n2,1,3,1\n"])
def test_a_header_that_is_only_a_guess_is_noted(text):
    assert "--no-header" in read_table(io.StringIO(text), target="first").origin.notes[0]
    assert not read_table(io.StringIO("a,b\n1,2\n"), target="first").origin.notes


def test_a_missing_value_is_found_in_typed_columns(tmp_path):
    days = np.array(["1900-01-01", "1970-01-02"], "datetime64[s]")
    columns = {"i": [-200, 1], "f": np.float32([2, -999.9]), "c": pd.Categorical(["x", "a"]), "d": days}
    pd.DataFrame(columns).to_parquet(tmp_path / "data")
    with TableFile(tmp_path / "data", missing=["-200.0", -999.9, "X", "1900-01-01"]) as file:
        assert [cells for _, cells in content(file.read()).values()] == [[None, 1], [2, None], [None, "a"], [None, 1]]
        assert [column.missing for column in file.summary()] == [1] * 4


def test_a_json_array_may_be_one_line_of_any_length(saved, monkeypatch):
    for module, limit in ((source, "MAX_LINE_BYTES"), (source, "FIRST_LINES_SIZE"), (json_rows, "BLOCK_BYTES")):
        monkeypatch.setattr(module, limit, 7)
    assert content(read_table(saved(json.dumps(RECORDS)))) == CONTENT


@pytest.mark.parametrize("orient", ["columns", "index", "split", "values"])
def test_other_layouts_of_json_name_the_one_to_write(saved, orient):
    with pytest.raises(ValueError, match="orient='records'"):
        read_table(saved(pd.DataFrame(RECORDS).to_json(orient=orient), "data.json"))


def test_a_row_that_spells_the_header_is_kept_where_its_cells_are_data(saved):
    assert len(read_table(saved("a,b\na,b\na,a\nb,b\n"), header=True)) == 3


def test_a_far_stray_cell_in_a_workbook_is_named_as_the_cause(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "stray"
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(ValueError, match=r"spans over 100,000,000 cells, the limit\. Delete any stray cell"):
        read_table(tmp_path / "data.xlsx")


def test_an_orange_file_declares_kinds_and_roles(saved):
    path = saved(
        "who\tzip\tn\tgo\tjunk\ns\td\tc\td\tc\nmeta\t\tw\tc\ti\nAnn\t10\t2\tin\t1\nBo\t20\t\tout\t2\n", "a.tab"
    )
    table = read_table(path)
    assert content(table) == {"zip": ("category", ["10", "20"]), "go": ("category", ["in", "out"])}
    assert (table.origin.target, table.weights.tolist()) == ("go", [2, 1])
    assert read_table(path, kinds={"who": "text"}).names == ("who", "zip", "go")


def test_letters_that_orange_also_uses_are_data(saved):
    assert len(read_table(saved("cap,stem\nc,s\nm,w\nx,y\n"), header=True)) == 3
