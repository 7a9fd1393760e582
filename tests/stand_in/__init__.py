"""A card that is not one: the CuPy names that the engine uses, with its real CUDA source run on the CPU.

It shows that the kernels and their steering are right. It says nothing of speed, of cuBLAS or of the driver.
"""

from types import SimpleNamespace

import numpy as np

from stand_in import arrays
from stand_in.kernels import RawModule
from stand_in.memory import OutOfMemoryError, pool


class CUDARuntimeError(RuntimeError):
    pass


class CompileException(Exception):
    pass


class _Module(SimpleNamespace):
    __hash__, __spec__ = object.__hash__, None


_ARRAY_NAMES = ("ndarray", "empty", "zeros", "asarray", "ascontiguousarray", "maximum", "from_dlpack")
_runtime = SimpleNamespace(
    CUDARuntimeError=CUDARuntimeError,
    getDeviceCount=lambda: 1,
    getDevice=lambda: 0,
    runtimeGetVersion=lambda: 13000,
    getDeviceProperties=lambda card: {"name": b"A stand-in, whose times mean nothing"},
    memGetInfo=lambda: (pool.total - pool.total_bytes(), pool.total),
)
device = SimpleNamespace(compute_capability="90", attributes={"SingleToDoublePrecisionPerfRatio": 2})
_cupy = _Module(
    **{name: getattr(arrays, name) for name in _ARRAY_NAMES},
    RawModule=RawModule,
    get_default_memory_pool=lambda: pool,
    cuda=SimpleNamespace(
        runtime=_runtime,
        Device=lambda: device,
        compiler=SimpleNamespace(CompileException=CompileException),
        memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
        get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
    ),
)
MODULES = {"cupy": _cupy, "cupyx": _Module(empty_pinned=np.empty)}  # To be put in sys.modules.
