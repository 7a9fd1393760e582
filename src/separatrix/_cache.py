"""Keeps compiled loops on disk. It is only a cache: whatever goes wrong with it, the loop is compiled again.

Each loop has a file for each list of argument types, and there is no index for processes to fight over. All that the
machine code depends on is in the file's path, and the file starts with its own checksum.
"""

import contextlib
import functools
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Self

from separatrix._files import atomic_write
from separatrix._processor import processor

_PACKAGE = Path(__file__).parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_IMPORT = re.compile(r"^from (separatrix\.(?:[a-z][\w.]*|_vectors)) import", re.MULTILINE)
_COMPILES = re.compile(r"^from (separatrix\._compiled|numba\S*) import", re.MULTILINE)
# Numba's settings that change the machine code.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")

write_faults: list[str] = []  # Of the loops that no folder would take. Only `separatrix compile` minds.


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@functools.cache
def _toolchain() -> str:
    versions = [version(package) for package in ("llvmlite", "numba", "numpy")]
    settings = [os.environ.get(f"NUMBA_{name}") for name in _SETTINGS]
    python = sys.implementation.cache_tag, sysconfig.get_platform(), getattr(sys, "abiflags", "")
    return _digest(python, versions, settings, processor().instruction_set)


def folders() -> list[Path]:
    """Loops are read from any of these, and written to the first that allows it."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / f"separatrix-{_toolchain()}"]
    from platformdirs import user_cache_dir

    return [_PACKAGE / "__pycache__" / _toolchain(), Path(user_cache_dir("separatrix", False)) / _toolchain()]


@functools.cache
def _source(module: str) -> str:
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    files = sorted(path.glob("*.py")) if path.is_dir() else [path.with_suffix(".py")]
    return "".join(file.read_text(encoding="utf-8") for file in files)


@functools.cache
def fingerprint(module: str) -> str:
    """Of a module's source, and of the modules from which it takes compiled callees, types and constants."""
    seen, waiting = {module, "separatrix._compiled"}, [module]
    while waiting:
        imported = set(_IMPORT.findall(_source(waiting.pop()))) - seen
        seen |= imported
        waiting += [name for name in imported if _COMPILES.search(_source(name))]
    return _digest(*map(_source, sorted(seen)))


class Key(NamedTuple):
    """One loop, for one list of argument types."""

    module: str
    function: str
    arguments: str
    sources: str
    toolchain: str

    @classmethod
    def of(cls, function: Callable[..., object], types: Iterable[object]) -> Self:
        module = function.__module__
        return cls(module, function.__name__, _digest(*map(str, types)), fingerprint(module), _toolchain())

    @property
    def file_name(self) -> str:
        return f"{self.module}-{self.function}-{self.arguments}-{self.sources}.nbc"


def read(key: Key) -> bytes | None:
    for folder in folders():
        with contextlib.suppress(OSError):
            stored = (folder / key.file_name).read_bytes()
            if hashlib.sha256(code := stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
                return code
    return None


def write(key: Key, code: bytes) -> None:
    for folder in folders():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / key.file_name) as stream:
                stream.write(hashlib.sha256(code).digest() + code)
        except OSError as error:
            fault = f"{folder}: {error.strerror}"
            continue
        if folder.is_relative_to(_PACKAGE):  # In the other folders, another installation may need its own.
            for outdated in set(folder.glob(f"{key.module}-*")) - set(current(folder, key.module)):
                outdated.unlink(missing_ok=True)
        return
    write_faults.append(fault)


def current(folder: Path, package: str = "separatrix") -> Iterator[Path]:
    """The files that today's sources would load."""
    for path in folder.glob(f"{package}*.nbc"):
        with contextlib.suppress(OSError):  # Its module is gone.
            if path.stem.endswith(fingerprint(path.name.partition("-")[0])):
                yield path


def holds(package: str) -> bool:
    """Whether loops of this package, or of one inside it, are ready to load."""
    with contextlib.suppress(OSError, ImportError):
        return any(any(current(folder, package)) for folder in folders())
    return False
