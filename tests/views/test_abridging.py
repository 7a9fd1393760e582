import math

import numpy as np
import pytest
from looking import NAMES
from rich.cells import cell_len

from separatrix.views.abridging import abridged
from separatrix.views.terminal import grid, name
from separatrix.views.text import broken, quantity


def test_different_names_stay_different_and_within_the_width():
    rng = np.random.default_rng(0)
    pieces = ["a", "ab", "_", " ", "…", "total", "Count", "12", "#1", "客户", "x" * 30]
    for _ in range(100):
        names = ["".join(rng.choice(pieces, rng.integers(1, 9))) for _ in range(12)]
        stem, width = str(rng.choice(pieces)) * rng.integers(4), int(rng.integers(8, 40))
        names = [stem + each + stem for each in names]
        short = abridged(names, width)
        assert len(set(short)) == len(set(names))
        assert max(map(cell_len, short)) <= width
        assert all(cut == whole for cut, whole in zip(short, names, strict=True) if cell_len(whole) <= width)


def test_the_words_that_differ_are_the_ones_kept():
    assert all(f"month {k}…" in each for k, each in enumerate(abridged(NAMES["prefix"], 24)))
    for whole, cut in zip(NAMES["middle"], abridged(NAMES["middle"], 20), strict=True):
        assert "_".join(whole.split("_")[2:4]) in cut


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_a_terminal_table_tells_its_rows_apart(names):
    rows = grid(["Name"], ([name(each)] for each in names), "<").plain.splitlines()[1:]
    assert len(set(rows)) == len(names)
    assert max(map(cell_len, rows)) <= 34


@pytest.mark.parametrize("text", [names[0] for names in NAMES.values()], ids=NAMES)
def test_broken_text_loses_nothing(text):
    pieces = broken(text, 10, cell_len)
    assert "".join(pieces) == text
    assert max(cell_len(piece.rstrip()) for piece in pieces) <= 10


@pytest.mark.parametrize(
    ("value", "text"),
    [(-1234567.8, "-1,234,568"), (9999.99, "10,000"), (100, "100"), (-0.0, "0"), (2e20, "2e+20"), (math.nan, "nan")],
)
def test_quantities_are_written_out(value, text):
    assert quantity(value) == text
