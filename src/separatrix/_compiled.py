"""The one way to compile a hot loop: no GIL, cached on disk, never stale."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _fingerprint(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    compiled_sources = (source for source in sources if b"_compiled import" in source or b"numba" in source)
    return hashlib.sha256(b"".join(compiled_sources)).hexdigest()


class _FolderCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches only a function's own file; this one also sees edits to its callees next door."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), _fingerprint(Path(self._py_func.__code__.co_filename).parent))


def compiled(function: Function) -> Function:
    """Compile on first call. Compiled callees must live in the caller's folder.

    Arithmetic is strict IEEE, and division by zero gives infinity as in NumPy.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):  # No writable folder: compile in every process instead.
        dispatcher._cache = _FolderCache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its compiled callers. Python cannot call it."""
    options = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def borrowing(function: Function) -> Function:
    """Like `inlined`, for a helper that makes and returns no array. It counts no references, and compiles sooner."""
    options = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True, "forceinline": True, "no_rewrites": True}
    return cast(Function, numba.njit(error_model="numpy", _nrt=False, **options)(function))
