"""The one way to compile a hot loop: no GIL, cached on disk, never stale.

This leans on private parts of Numba, which is why ``pyproject.toml`` bounds its version above.
"""

import contextlib
import functools
import gc
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar, cast

from numba.core import caching, cgutils, codegen, compiler, config, registry, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from separatrix import _ahead, _cache, _warmup
from separatrix._processor import processor

Function = TypeVar("Function", bound=Callable[..., Any])


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    """Emits only our instruction set. Other users of Numba in this process keep theirs."""

    def _get_host_cpu_name(self) -> str:
        return processor().model

    def _customize_tm_features(self) -> str:
        return ",".join("-+"[present] + name for name, present in sorted(processor().features.items()))

    def set_env(self, name: str, environment: Any) -> None:
        if self._engine.get_global_value_address(name):  # A helper has no machine code, and so nowhere to keep one.
            super().set_env(name, environment)


@functools.cache
def _codegen() -> _Codegen:
    return _Codegen("separatrix")


class _Loop(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Numba would also set these passes up for each declaration, and run them on the wrapper that Python calls."""
        module.data_layout = self._codegen._data_layout  # noqa: SLF001
        for function in module.functions:
            if not (function.is_declaration or function.name.startswith("_ZN7cpython")):
                passes, builder = self._codegen._function_pass_manager()  # noqa: SLF001
                passes.run(function, builder)


class _Helper(_Loop):
    """Only ever copied into its callers. Numba would also emit machine code that nothing runs."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _Borrower(_Helper):
    """Optimised only inside its callers, which suits explicit vectors. Loops that LLVM must vectorise would lose."""

    def _optimize_final_module(self) -> None:
        pass


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        _deliver_signals()
        flags = self.state.flags
        library = _Loop if not flags.no_cpython_wrapper else _Helper if flags.nrt else _Borrower
        self.state.library = library(_codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _DiskCache(caching.NullCache):  # type: ignore[misc]
    """Numba's own misses edits to a callee in another file, lets faults through, and is keyed on the CPU's model.

    Any exception here is a miss: unpickling may raise anything, and compiling mends it all.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._key = functools.partial(_cache.Key.of, function)
        self.newest: bytes | None = None
        with contextlib.suppress(Exception):
            self._key(())  # This reads the sources now, before an upgrade can replace them.

    def load_overload(self, arguments: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with contextlib.suppress(Exception):
            self.newest = _cache.read(self._key(arguments))
            if self.newest is None:
                _warmup.announce()
                self.newest = _ahead.code_from_a_child(self._key(arguments), lambda: bool(_held.signals))
            if self.newest is not None:
                return compiler.CompileResult._rebuild(context, *pickle.loads(self.newest))  # noqa: SLF001
        _warmup.announce()
        return None

    def save_overload(self, arguments: Any, result: Any) -> None:
        self.newest = None
        if not result.library.has_dynamic_globals:  # Those are addresses, which hold only in this process.
            with contextlib.suppress(Exception):
                self.newest = serialize.dumps(result._reduce())  # noqa: SLF001
                _cache.write(self._key(arguments), self.newest)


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


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes millions of objects, and each full collection would walk all that has been imported."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    def compile(self, arguments: Any) -> Any:
        with global_compiler_lock, _holding_signals(), _without_collecting():
            return super().compile(arguments)

    def portable_code(self, arguments: Any) -> bytes | None:
        """For another process, of a loop that this one has not yet used."""
        self.compile(arguments)
        return cast(_DiskCache, self._cache).newest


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
    dispatcher._cache = _DiskCache(function)  # noqa: SLF001
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a small helper into each of its compiled callers. Python cannot call it."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def borrowing(function: Function) -> Function:
    """Like `inlined`, for a helper that makes and returns no array. It counts no references, and compiles sooner."""
    return cast(
        Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True, no_rewrites=True, _nrt=False)
    )


def check_bounds(context: Any, builder: Any, first: Any, count: int, size: Any) -> None:
    """Guard a raw access to ``count`` of ``size`` places. Without ``NUMBA_BOUNDSCHECK=1`` it emits nothing."""
    if context.enable_boundscheck:
        for position in (first, builder.add(first, first.type(count - 1))):
            cgutils.do_boundscheck(context, builder, position, size)
