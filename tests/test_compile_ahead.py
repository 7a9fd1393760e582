"""Other processes compile the largest loops, and this one never depends on them."""

import sys

import numpy as np
import pytest
from numba import typeof

from separatrix import _ahead, _cache, _compiled, _warmup
from separatrix.naive_bayes.loops.decoding import any_outside

ARGUMENTS = np.arange(3.0), 0.0, 1.0


def largest_loops():
    return [(any_outside, tuple(map(typeof, ARGUMENTS)))]


@pytest.fixture(autouse=True)
def one_child(tmp_path, monkeypatch):
    (tmp_path / "unwritable").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "unwritable"))
    monkeypatch.setattr(_ahead, "FAMILIES", {"tiny": _warmup.Family("separatrix.naive_bayes", 1, "largest_loops")})
    monkeypatch.setattr("pkgutil.resolve_name", globals().get)
    monkeypatch.setattr(_ahead, "_started", set())
    monkeypatch.setattr(_ahead, "_children", [])
    monkeypatch.setattr(_ahead, "thread_count", lambda _: 2)


def was_compiled_here():
    loop = _compiled.compiled(any_outside.py_func)
    assert loop(*ARGUMENTS)
    return bool(loop.stats.cache_misses)


def test_a_child_delivers_even_where_nothing_can_be_written():
    assert not was_compiled_here()
    assert not _cache.holds("separatrix")


@pytest.mark.parametrize("script", ["raise SystemExit(1)", "print('a banner')", "import time; time.sleep(3)"])
def test_a_child_that_fails_is_done_without(script, monkeypatch):
    monkeypatch.setattr(_ahead, "_CHILD", script)
    monkeypatch.setattr(_ahead, "_PATIENCE_SECONDS", 0.2)
    assert was_compiled_here()
    assert len(_ahead._children) == 1


@pytest.mark.parametrize("executable", ["/no/such/python", "/usr/bin/uwsgi", None])
def test_without_an_interpreter_no_child_starts(executable, monkeypatch):
    monkeypatch.setattr(sys, "executable", executable)
    assert was_compiled_here()
    assert not _ahead._children
