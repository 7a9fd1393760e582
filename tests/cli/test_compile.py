"""``separatrix compile`` leaves nothing for later jobs to compile."""

import re
from pathlib import Path

import separatrix
from separatrix import _cache, _threads
from separatrix.cli import rehearsals


def test_every_loop_is_built(run):
    assert "loops are ready" in run("compile").out
    sources = (path.read_text(encoding="utf-8") for path in Path(separatrix.__file__).parent.rglob("*.py"))
    loops = {name for source in sources for name in re.findall(r"^@compiled\ndef (\w+)", source, re.MULTILINE)}
    built = {path.name.split("-")[1] for folder in _cache.folders() for path in _cache.current(folder)}
    assert len(loops) > 20
    assert not (loops | {"_scan"}) - built, "Add a job that runs these to cli/rehearsals.py."


def test_a_folder_that_cannot_be_written_is_named(refused, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr(rehearsals, "stages", lambda: [[lambda: _cache.write(_cache.Key(*"abcde"), b"")]])
    with _threads.using_threads(1):
        message = refused("compile")
    assert str(tmp_path / "file") in message
    assert "NUMBA_CACHE_DIR" in message


def test_a_disabled_compiler_is_named(refused, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "NUMBA_DISABLE_JIT" in refused("compile")
