import subprocess
import sys

import pytest

from separatrix.tables.cells import read_cells


def test_cells_stay_as_typed(saved):
    cells = read_cells(saved("Points\n\nx, y ,label,\n0.10, 1/2 ,Yes,\n?,−3,No,\n"), target="last")
    assert (cells.names, cells.origin.target) == (("x", "y", "label"), "label")
    assert cells.rows == [["0.10", "1/2", "Yes"], [None, "-3", "No"]]


def test_decimal_commas_become_points(saved):
    assert read_cells(saved("x;y\n0,1;1.200\n")).rows == [["0.1", "1200"]]
    with pytest.raises(ValueError, match=r"row 1, column 'y'.*--decimal"):
        read_cells(saved("x;y\n1;1.200\n"))


def test_nothing_slow_is_imported(saved):
    script = (
        "import sys; from separatrix.tables.cells import read_cells; read_cells(sys.argv[1]);"
        "print(*{'numba', 'sklearn', 'pandas', 'pyarrow', 'scipy'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script, saved("x,y\n1,é\n")]) == b""


def test_numbers_lose_their_accounting_and_typography(saved):
    cells = read_cells(saved("x;y\n(0,5);(1)\n2,5-;(2)\n１２;(1)\n1 100,75;(2)\n"), header=True)
    assert cells.rows == [["-0.5", "(1)"], ["-2.5", "(2)"], ["12", "(1)"], ["1100.75", "(2)"]]
