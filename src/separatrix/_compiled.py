"""The one way to compile a hot loop: no GIL, cached on disk, never stale.

This leans on private parts of Numba, which is why ``pyproject.toml`` bounds its version above.
"""

import contextlib
import functools
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar, cast

from numba.core import caching, codegen, compiler, config, registry, serialize

from separatrix import _cache, _warmup
from separatrix._processor import processor

Function = TypeVar("Function", bound=Callable[..., Any])


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    """Emits only our instruction set. Other users of Numba in this process keep theirs."""

    def _get_host_cpu_name(self) -> str:
        return processor().model

    def _customize_tm_features(self) -> str:
        return ",".join("-+"[present] + name for name, present in sorted(processor().features.items()))


@functools.cache
def _codegen() -> _Codegen:
    return _Codegen("separatrix")


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        _deliver_signals()
        self.state.library = _codegen().create_library(function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _DiskCache(caching.NullCache):  # type: ignore[misc]
    """Numba's own misses edits to a callee in another file, lets faults through, and is keyed on the CPU's model."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        with contextlib.suppress(OSError, ImportError):  # Read these now, before an upgrade can replace them.
            _cache.fingerprint(function.__module__)
            _cache.folders()

    def _key(self, arguments: Any) -> tuple[str, str, str]:
        return self._function.__module__, self._function.__name__, ", ".join(map(str, arguments))

    def load_overload(self, arguments: Any, context: Any) -> Any:
        context.refresh()
        with contextlib.suppress(Exception):  # Unpickling may raise anything, and compiling mends it all.
            if (code := _cache.read(*self._key(arguments))) is not None:
                return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        _warmup.announce()
        return None

    def save_overload(self, arguments: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # Those are addresses, which hold only in this process.
            with contextlib.suppress(Exception):
                _cache.write(*self._key(arguments), serialize.dumps(result._reduce()))


class _Held(threading.local):
    signals: list[Callable[[], object]] | None = None


_held = _Held()


@contextlib.contextmanager
def _holding_signals() -> Iterator[None]:
    """LLVM calls back into Python, and an exception raised there by Ctrl-C would be lost, along with the code."""
    if _held.signals is not None or threading.current_thread() is not threading.main_thread():
        yield
        return
    held = _held.signals = []
    handlers: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    handlers = {number: handler for number, handler in handlers.items() if callable(handler)}
    try:
        for number in handlers:
            signal.signal(number, lambda number, frame: held.append(functools.partial(handlers[number], number, frame)))
        yield
    finally:
        _held.signals = None
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for deliver in held:
            deliver()


def _deliver_signals() -> None:
    """Between one function and the next is a safe place to stop."""
    while _held.signals:
        _held.signals.pop(0)()


class _Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    def compile(self, arguments: Any) -> Any:
        with _holding_signals():
            return super().compile(arguments)


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    common = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return _Dispatcher(function, targetoptions=common | options, pipeline_class=_Compiler)


class _Disabled:
    """Stands in for a loop, whose vector instructions plain Python cannot run."""

    def compile(self, *_arguments: Any) -> NoReturn:
        raise ValueError("This job needs compiled loops, which NUMBA_DISABLE_JIT turns off; unset that variable.")

    __call__ = compile


def compiled(function: Function) -> Function:
    """Compile on first call. Take callees and constants in with ``from separatrix.<module> import``, for the cache.

    Arithmetic is strict IEEE, and division by zero gives infinity as in NumPy.
    """
    if config.DISABLE_JIT:
        return cast(Function, _Disabled())
    dispatcher = _dispatcher(function, nogil=True)
    dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its compiled callers. Python cannot call it."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def borrowing(function: Function) -> Function:
    """Like `inlined`, for a helper that makes and returns no array. It counts no references, and compiles sooner."""
    return cast(
        Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True, no_rewrites=True, _nrt=False)
    )
