import csv
import io
import math

import numpy as np
import pytest

from separatrix.views.predictions import csv_header, csv_rows
from separatrix.views.terminal import bars, grid, name


def test_wide_characters_keep_a_grid_aligned():
    table = grid(("Name", "N"), [(name("企鵝"), "1"), (name("a"), "10")], "<>")
    assert table.plain.splitlines() == ["  Name   N", "  企鵝   1", "  a     10"]


def test_bars_share_a_scale_that_infinity_does_not_spoil():
    sides = [bar.plain.split("│") for bar in bars([2, -1, 0, math.inf, math.nan])]
    assert [(left.count("█"), right.count("█")) for left, right in sides] == [(0, 12), (6, 0), (0, 0), (0, 12), (0, 0)]


@pytest.mark.parametrize("label", ["-1", "+1", "-2.5e-3", "-", "+", "<=50K", 'say "hi", twice', "two\nlines", "é", ""])
def test_harmless_labels_read_back_unchanged(label):
    assert list(csv.reader(io.StringIO(csv_rows(np.array([label]), None)))) == [[label]]


@pytest.mark.parametrize("label", ["=A1", "+A1", "-1+1", "@SUM(1)", " =A1", "\t=A1", "\r=A1", "＝A1", "a;=A1", "a,=A1"])
def test_no_cell_starts_a_formula(label):
    labels = np.array([label])
    header, row = csv.reader(io.StringIO(csv_header([label, label]) + csv_rows(labels, np.ones((1, 1)))))
    assert len(header) == len(row) == 2
    assert not any(cell.lstrip()[0] in "=+-@＝" for cell in header + row)
