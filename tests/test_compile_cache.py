"""The compile cache is only a cache. These tests use one tiny loop, as compiling is slow."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import float64
from numba.core import codegen, config

from separatrix import _cache, _compiled, _processor, _warmup
from separatrix._processor import described

AVX2 = {"sse2": True, "avx": True, "avx2": True, "fma": True, "avx512f": False, "sha": False}


def outside(values, lowest):
    return values[0] < lowest


outside.__module__ = "separatrix.loops.caller"


def forget():
    for function in (_cache._toolchain, _cache._source, _cache.fingerprint):
        function.cache_clear()


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    """The sources that `outside` is taken to come from."""
    folder = tmp_path / "separatrix"
    (folder / "loops").mkdir(parents=True)
    (folder / "_compiled.py").write_text("")
    (folder / "loops/caller.py").write_text("from separatrix.loops.callee import helper")
    (folder / "loops/callee.py").write_text("from separatrix._compiled import inlined\nfrom separatrix.sizes import N")
    (folder / "sizes.py").write_text("N = 1")
    monkeypatch.setattr(_cache, "_PACKAGE", folder)
    monkeypatch.setitem(sys.modules, outside.__module__, sys.modules[__name__])
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda *_: str(tmp_path / "user"))
    forget()
    yield folder
    forget()


def compiles():
    """Runs the loop as a new process would, and tells whether that had to compile it."""
    forget()
    heard = []
    with _warmup.announcing(heard.append):
        loop = _compiled.compiled(outside)
        assert (loop(np.ones(1), 2.0), loop(np.ones(1), 0.0)) == (True, False)
    return bool(heard)


def files(folder):
    return list(folder.rglob("*.nbc"))


def test_a_loop_is_compiled_once(package):
    assert not _cache.holds("separatrix.loops")
    assert [compiles(), compiles()] == [True, False]
    assert _cache.holds("separatrix.loops")
    assert not _cache.holds("separatrix.other")


@pytest.mark.parametrize(
    "damage",
    [lambda code: b"", lambda code: code[:-100], lambda code: code[:900] + bytes([code[900] ^ 1]) + code[901:]],
    ids=["emptied", "cut short", "one bit"],
)
def test_a_damaged_file_is_replaced(package, damage):
    compiles()
    [file] = files(package)
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_whole_file_that_cannot_be_loaded_is_replaced():
    _cache.write(_cache.Key.of(outside, [float64[::1], float64]), b"no pickle")
    assert [compiles(), compiles()] == [True, False]
    assert len(files(_cache.folders()[0])) == 1


@pytest.mark.parametrize("edited", ["loops/caller.py", "loops/callee.py", "sizes.py", "_compiled.py"])
def test_an_edit_to_any_source_outdates_the_loop(package, edited):
    compiles()
    (package / edited).write_text((package / edited).read_text() + "\nN = 2")
    forget()
    assert not _cache.holds("separatrix.loops")
    assert compiles()
    assert len(files(package)) == 1


def test_each_toolchain_has_its_own_folder(monkeypatch):
    def folder():
        forget()
        return _cache.folders()[0]

    seen = {folder()}
    for library in ("numba", "llvmlite", "numpy"):
        monkeypatch.setattr(_cache, "version", lambda name, library=library: "99" if name == library else "1")
        seen.add(folder())
    monkeypatch.setattr(sys.implementation, "cache_tag", "cpython-399")
    seen.add(folder())
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1" if config.BOUNDSCHECK is None else "2")
    seen.add(folder())
    monkeypatch.setattr(_cache, "processor", lambda: described("riscv64", "sifive-u74", {}))
    assert len(seen | {folder()}) == 7


def test_a_package_that_cannot_be_written_to_uses_the_users_folder(package, tmp_path):
    (package / "__pycache__").touch()
    assert [compiles(), compiles()] == [True, False]
    assert files(tmp_path / "user")


def test_a_read_only_cache_is_read(monkeypatch):
    compiles()
    monkeypatch.setattr(Path, "mkdir", lambda *_, **__: pytest.fail("Reading must not need to write."))
    assert not compiles()


def test_with_nowhere_to_write_each_process_compiles(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    assert [compiles(), compiles()] == [True, True]


def test_a_full_disk_stops_nothing_and_leaves_nothing(package, tmp_path):
    resource = pytest.importorskip("resource")
    before, limits = set(tmp_path.rglob("*.*")), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        assert compiles()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert set(tmp_path.rglob("*.*")) == before


def test_the_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "built"))
    compiles()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(shutil.move(tmp_path / "built", tmp_path / "deployed")))
    assert not compiles()


def test_ctrl_c_while_llvm_emits_code_stops_the_job(monkeypatch):
    def keep(library, code):
        if code:
            signal.raise_signal(signal.SIGINT)
        vars(library)["code"] = code

    with monkeypatch.context() as patch:
        hook = property(lambda library: vars(library).get("code"), keep)
        patch.setattr(codegen.JITCodeLibrary, "_compiled_object", hook, raising=False)  # LLVM's callback sets this.
        with pytest.raises(KeyboardInterrupt):
            compiles()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    compiles()


def test_a_loop_that_numba_may_not_compile_names_the_variable(monkeypatch):
    monkeypatch.setattr(config, "DISABLE_JIT", 1)
    with pytest.raises(ValueError, match="NUMBA_DISABLE_JIT"):
        compiles()


def test_models_of_processor_with_the_same_useful_instructions_share_loops():
    haswell, zen = described("x86_64", "haswell", AVX2), described("AMD64", "znver2", AVX2 | {"sha": True})
    assert haswell.instruction_set == zen.instruction_set
    assert not zen.has("sha")
    assert described("x86_64", "haswell", AVX2 | {"avx512f": True}).instruction_set != haswell.instruction_set
    assert described("ppc64le", "pwr9", {}).instruction_set != described("ppc64le", "pwr10", {}).instruction_set


def test_apple_silicon_has_32_registers():
    """On a stand-in: this is what LLVM reports there."""
    apple = described("arm64", "apple-m1", {})
    assert (apple.register_count, apple.register_bytes) == (32, 16)
    assert described("x86_64", "haswell", AVX2).register_count == 16


@pytest.mark.skipif(not _processor.processor().has("avx2"), reason="the older processor is an x86 one")
def test_two_kinds_of_processor_fill_one_folder_at_once(tmp_path):
    code = """
import numpy as np
from separatrix.naive_bayes.loops.decoding import any_outside
assert any_outside(np.arange(99.0), 0.0, 97.0)
print("ymm" in any_outside.inspect_asm(any_outside.signatures[0]))
"""
    shared = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "shared"), "NUMBA_BOUNDSCHECK": "0"}
    kinds = [shared, shared | {"NUMBA_CPU_NAME": "generic"}]
    running = [subprocess.Popen([sys.executable, "-c", code], env=kind, stdout=subprocess.PIPE) for kind in kinds]
    assert [process.communicate()[0].strip() for process in running] == [b"True", b"False"]
    assert len(files(tmp_path / "shared")) == 2


def test_a_change_to_the_vector_arithmetic_outdates_the_loops_that_use_it(package):
    (package / "loops/caller.py").write_text("from separatrix._vectors import peek")
    for source in ("", "# changed"):
        (package / "_vectors.py").write_text(source)
        assert [compiles(), compiles()] == [True, False]
