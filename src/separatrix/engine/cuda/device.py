"""CuPy, the device's memory and our compiled kernels. Nothing else imports CuPy."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from separatrix._extras import MissingExtraError
from separatrix._warnings import warn

DeviceArray: TypeAlias = Any  # A C-ordered cupy.ndarray.
Item = TypeVar("Item")

_SOURCES = ("blocks", "geometry", "values", "problems", "choice", "smo")  # Each builds on those before it.
_WAY_OUT = "Or use device='cpu' (--device cpu)."
_INSTALL = (
    "In the project's folder: pip install '.[cuda13]', or '.[cuda12]' if nvidia-smi shows CUDA 12 or the card's "
    f"compute capability is below 7.5, as on a V100 or GTX 10xx. {_WAY_OUT}"
)
_LEAST_CAPABILITY = {12: 50, 13: 75}  # That each major version of CUDA compiles for, in tenths.
_SLOW_FLOAT64 = 16  # Times slower than float32. GPUs built for float64 have 2 to 4, and the others 32 or more.
_LARGE_FIT = 1e11  # Rows² × (columns + 20), as for 50,000 rows of 20 columns: some seconds on a CPU.
_NO_LIBRARY = "Failure finding"  # How CuPy's loader begins.
# How the runtime, the driver and cuBLAS say that there is no room for what they keep outside CuPy's pool.
_SHORTAGES = ("cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "CUBLAS_STATUS_ALLOC_FAILED")
_SHARE_OF_ALL, _SHARE_OF_FREE = 0.6, 0.8
_LARGEST_TILE = 1 << 27  # Values.
_QUEUED_TILES = 16  # Ctrl-C waits for the work that the device has been given.
_THREADS = 128


def cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        cause = "" if error.name == "cupy" else f" that can be imported ({' '.join(str(error).split())[:200]})"
        raise MissingExtraError(f"device='cuda' needs a CuPy{cause}. {_INSTALL}", name="cupy") from error
    return cupy


def require_device() -> None:
    runtime = cupy().cuda.runtime
    try:
        cause = "" if runtime.getDeviceCount() else "none is visible"
    except runtime.CUDARuntimeError as error:
        cause = str(error)
    if cause:
        raise ValueError(
            f"device='cuda' needs an NVIDIA card, and CuPy found none ({cause}). Check that nvidia-smi lists one, with "
            f"a CUDA version no older than CuPy's, and that CUDA_VISIBLE_DEVICES does not hide it. {_WAY_OUT}"
        )
    capability, cuda = int(cupy().cuda.Device().compute_capability), runtime.runtimeGetVersion() // 1000
    if capability < _LEAST_CAPABILITY.get(cuda, max(_LEAST_CAPABILITY.values())):
        cure = f"In the project's folder: pip uninstall cupy-cuda{cuda}x, then pip install '.[cuda12]'."
        raise ValueError(
            f"This card has compute capability {capability / 10}, which CUDA {cuda} cannot compile for. "
            f"{cure if capability >= _LEAST_CAPABILITY[12] else 'It needs a card of 5.0 or more.'} {_WAY_OUT}"
        )


def note_slow_float64(rows: int, columns: int) -> None:
    """Warn, before a large fit, if the device is one that may well lose to the CPU."""
    if rows * rows * (columns + 20) < _LARGE_FIT:
        return
    if (ratio := cupy().cuda.Device().attributes.get("SingleToDoublePrecisionPerfRatio", 1)) >= _SLOW_FLOAT64:
        warn(
            f"This card does float64, which the fit needs, at 1/{ratio} of its float32 speed, so a fit this large may "
            "take longer on it than on the CPU. Compare with device='cpu' (--device cpu)."
        )


def why_no_device() -> str | None:
    try:
        require_device()
    except (MissingExtraError, ValueError) as error:
        return str(error)
    return None


@contextlib.contextmanager
def explaining_failures() -> Iterator[None]:
    """Names the way out when compiling fails, memory runs short, or CuPy misses a library that it loads late."""
    try:
        yield
    except cupy().cuda.compiler.CompileException as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"CuPy could not compile for this card ({cause}). {_INSTALL}") from error
    except (cupy().cuda.memory.OutOfMemoryError, RuntimeError, ImportError) as error:
        if str(error).startswith(_NO_LIBRARY):
            raise MissingExtraError(
                f"CuPy lacks one of CUDA's libraries ({str(error).partition(':')[0]}). {_INSTALL}", name="cupy"
            ) from error
        if not isinstance(error, MemoryError) and not str(error).startswith(_SHORTAGES):
            raise
        raise ValueError(
            f"The card has too little memory ({str(error).rstrip('.')}). Free some (nvidia-smi lists its users), raise "
            f"any CUPY_GPU_MEMORY_LIMIT, or use fewer rows or columns. {_WAY_OUT}"
        ) from None


class Budget(NamedTuple):
    """How many float64 kernel values may be held at once."""

    tile: int
    stored: int  # Beside a few tiles.

    @classmethod
    def now(cls) -> "Budget":
        """While enough memory is free, it depends only on the device, so that fits repeat."""
        pool, (free, total) = cupy().get_default_memory_pool(), cupy().cuda.runtime.memGetInfo()
        total = min(total, pool.get_limit() or total)
        free = min(free + pool.free_bytes(), total - pool.used_bytes())
        values = int(min(_SHARE_OF_ALL * total, _SHARE_OF_FREE * free)) // 8
        tile = max(64 * 64, min(_LARGEST_TILE, values // 16))
        return cls(tile, max(0, values - 4 * tile))


def source_code() -> str:
    folder = resources.files("separatrix.engine.cuda") / "kernels"
    return "\n".join((folder / f"{name}.cu").read_text(encoding="ascii") for name in _SOURCES)


@functools.cache
def _kernel(library: Any, name: str) -> Any:
    # CuPy compiles the source once for each kind of device, and keeps the result on disk.
    return library.RawModule(code=source_code()).get_function(name)


def _typed(argument: Any) -> Any:
    """Our kernels take only pointers, ``long long`` and ``double``, so a Python number has one meaning."""
    if argument is None:
        return np.uintp(0)  # What CuPy itself makes of None depends on its version.
    if isinstance(argument, int):
        return np.int64(argument)
    return np.float64(argument) if isinstance(argument, float) else argument


def launch(name: str, grid: tuple[int, ...], block: tuple[int, ...], *arguments: Any) -> None:
    if all(grid):
        _kernel(cupy(), name)(grid, block, tuple(map(_typed, arguments)))


def launch_over(name: str, count: int, *arguments: Any, times: int = 1) -> None:
    """With a thread for each of ``count`` items, and that so many ``times``, which blockIdx.y counts."""
    launch(name, (-(-count // _THREADS), times), (_THREADS,), *arguments)


def paced(tiles: Iterable[Item]) -> Iterator[Item]:
    """Lets the device catch up now and then."""
    for number, tile in enumerate(tiles, 1):
        yield tile
        if not number % _QUEUED_TILES:
            cupy().cuda.get_current_stream().synchronize()
