"""With NUMBA_BOUNDSCHECK=1, a raw load or store outside its array raises. .ci/run fits a cross-section that way."""

import numpy as np
import pytest
from numba import njit
from numba.core import config

from separatrix._vectors import REGISTER_BYTES, load, peek, poke, store, total, transpose, zeros
from separatrix.naive_bayes.loops.intrinsics import add_four_multiples

SIZE, LANES = 32, REGISTER_BYTES // 8

# Each access, and the last position at which it fits.
ACCESSES = {
    "index": (lambda cells, at: cells[np.uint64(at)], SIZE - 1),
    "peek": (lambda cells, at: peek(cells, at), SIZE - 1),
    "poke": (lambda cells, at: poke(cells, at, 1.0), SIZE - 1),
    "load": (lambda cells, at: total(load(cells, at, 1)), SIZE - LANES),
    "store": (lambda cells, at: store(cells, at, zeros(cells, 1)), SIZE - LANES),
    "square read": (lambda cells, at: transpose(cells, at, 3, np.empty(99), 0, 9), SIZE - LANES - 3 * (LANES - 1)),
    "square written": (lambda cells, at: transpose(np.zeros(99), 0, 9, cells, at, 3), SIZE - LANES - 3 * (LANES - 1)),
    "four sums": (lambda cells, at: add_four_multiples(cells, 1.0, np.empty((1, 99)), 0, at), SIZE - 4),
    "four terms": (lambda cells, at: add_four_multiples(np.empty(9), 1.0, cells.reshape(8, 4), at, 0), 7),
}


@pytest.fixture
def cells():
    return np.zeros(3 * SIZE)[SIZE : 2 * SIZE]  # So an overrun that is not caught does no harm.


def checking(monkeypatch, value):
    monkeypatch.setattr(config, "reload_config", lambda: None)
    monkeypatch.setattr(config, "BOUNDSCHECK", value)


@pytest.mark.parametrize("name", ACCESSES)
def test_an_overrun_by_one_place_is_caught(name, cells, monkeypatch):
    checking(monkeypatch, 1)
    access, last = njit(ACCESSES[name][0]), ACCESSES[name][1]
    access(cells, 0)
    access(cells, last)
    for at in (-1, last + 1):
        with pytest.raises(IndexError):
            access(cells, at)


def test_otherwise_no_check_is_compiled(cells, monkeypatch):
    checking(monkeypatch, None)
    cells.base[2 * SIZE] = 7
    assert njit(ACCESSES["peek"][0])(cells, SIZE) == 7
