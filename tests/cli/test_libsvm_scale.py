"""``separatrix libsvm scale``, by hand and beside svm-scale."""

from pathlib import Path

import numpy as np
import pytest
from libsvm_files import sample, their_program, write_data

RANGES = "y\n0 1\n2 6\nx\n-1 1\n1 0 4\n3 -2 2\n"


def test_absent_entries_count_as_zero_and_nothing_is_clipped(run, write):
    write("train", "2 1:4 2:7 3:-2", "6 2:7 3:2", "3 1:2 2:7")
    status, out, _ = run("libsvm", "scale", "-y", 0, 1, "-s", "ranges", "train")
    assert (status, out) == (0, "0 1:1 3:-1 \n1 1:-1 3:1 \n0.25 \n")
    assert Path("ranges").read_text() == RANGES
    _, out, err = run("libsvm", "scale", "-l", 0, "-r", "ranges", write("test", "10 1:8 99999999:1", "2"))
    assert out == "2 1:3 \n0 1:-1 \n"
    assert "left out: 99999999" in err


@pytest.mark.parametrize("in_pieces", [False, True])
@pytest.mark.parametrize("flags", ["", "-l 0", "-l -3 -u -0.5", "-u 7 -y -1 1"])
def test_output_and_range_files_are_svm_scales_byte_for_byte(flags, in_pieces, run, tmp_path, monkeypatch):
    if in_pieces:
        monkeypatch.setattr("separatrix.formats.libsvm.data.BLOCK_BYTES", 300)
        monkeypatch.setattr("separatrix.formats.libsvm.text.NUMBERS_AT_ONCE", 25)
    X, y = sample("epsilon_svr")
    X = np.column_stack([X * [1, 1e9, 1e-7, 0, -1], np.full(80, 3), X[:, 0] + 9, np.abs(X[:, 1]), X[:, 2] > 1])
    write_data(tmp_path / "train", X, y)
    expected = their_program("scale", *flags.split(), "-s", "theirs", "train").stdout
    assert run("libsvm", "scale", *flags.split(), "-s", "ours", "train").out == expected
    assert Path("ours").read_text() == Path("theirs").read_text()
    for width, extra in ((3, []), (12, ["-y", 2, 3])):
        words = *extra, "-r", "theirs", write_data(tmp_path / "test", np.tile(2 * X, 2)[:, :width], 3 * y)
        assert run("libsvm", "scale", *words).out == their_program("scale", *words).stdout


def test_filling_in_zeros_is_noted(run, write):
    write("d", "1 1:1", "2 2:1")
    assert "2 entries into 4" in run("libsvm", "scale", "d").err
    assert "entries" not in run("libsvm", "scale", "-l", 0, "d").err


def test_rows_without_features_and_standard_input(run, stdin):
    stdin(b"1\n-1\n")
    assert run("libsvm", "scale", "-s", "ranges", "-").out == "1 \n-1 \n"
    stdin(b"1 1:1\n")
    assert run("libsvm", "scale", "-r", "ranges", "-").out == "1 \n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (RANGES, "", "line 1: the file ends before the line 'x'"),
        (RANGES, "1 1:0.5", "line 1: expected 'x'"),
        (RANGES, "y\n0 1", "line 2: the file ends before the line 'min max'"),
        ("x\n", "", "line 4: expected 'x'"),
        ("-1 1", "1 1", "line 5: 1 is not below 1"),
        ("1 0 4", "1 0", "line 6: expected 'index min max'"),
        ("1 0 4", "1 0 inf", "line 6: 'inf' is not a finite number"),
        ("1 0 4", "1 4 0", "line 6: 4 is not below 0"),
        ("1 0 4", "2000000000 0 4", "line 6: '2000000000' is not a whole number from 0 to"),
        ("1 0 4", "\n3 0 4", "line 8: index 3 already has a range"),
    ],
)
def test_a_malformed_range_file_gets_its_line_and_cause(old, new, message, refused, write):
    write("ranges", RANGES.replace(old, new))
    assert f"ranges, {message}" in refused("libsvm", "scale", "-r", "ranges", write("d", "1 1:1"))


@pytest.mark.parametrize(
    ("flags", "lines", "message"),
    [
        ("-l 1 -s ranges", ["1 1:1"], "runs from 1 to 1"),
        ("-y 2 1", ["1 1:1"], "runs from 2 to 1"),
        ("-s ranges -r ranges", ["1 1:1"], "cannot be combined"),
        ("-s ranges", ["1 1:1", "1 1:x"], "d, line 2"),
        ("-s ranges", ["1 1:1e308", "1 1:-1e308"], "Index 1 overflows"),
        ("-r ranges", ["1 1:1"], "labels cannot be scaled from the range 2 to 2"),
    ],
)
def test_a_refusal_prints_no_row_and_keeps_the_earlier_ranges(flags, lines, message, refused, write):
    write("ranges", earlier := RANGES.replace("2 6", "2 2"))
    assert message in refused("libsvm", "scale", *flags.split(), write("d", *lines))
    assert Path("ranges").read_text() == earlier + "\n"
