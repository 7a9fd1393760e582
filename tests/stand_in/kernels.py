"""CuPy's RawModule, by compiling the same CUDA source for the CPU."""

import ctypes
import functools
import hashlib
import os
import re
import subprocess
import threading
from pathlib import Path

import numpy as np

from stand_in.arrays import ndarray, require_callers_thread

_SIGNATURE = re.compile(r'extern "C" __global__ void (?:__launch_bounds__\(\d+\) )?(\w+)\(([^)]*)\)')
_DTYPES = {"double": np.float64, "long long": np.int64, "int": np.int32, "unsigned char": np.uint8, "Problem": np.int64}
_FAULTS = {1: "the lanes of a warp parted ways", 2: "the warps of a block did not meet at one barrier"}
_one_launch = threading.Lock()


def signatures(code):
    """For each kernel, the type of each parameter."""
    return {
        name: [re.sub(r"const |__restrict__ |\w+$", "", each.strip()).strip() for each in parameters.split(",")]
        for name, parameters in _SIGNATURE.findall(code)
    }


def _entry(name, types):
    given = ", ".join(f"*({kind}*)given[{at}]" for at, kind in enumerate(types))
    return (
        f'extern "C" int run_{name}(const unsigned* shape, void** given) {{\n'
        f"    return stand_in::launch(shape, [](void** given) {{ {name}({given}); }}, given);\n}}\n"
    )


@functools.cache
def _library(code):
    """STAND_IN_FLAGS adds to the compiler's flags, as in ``-fsanitize=address``."""
    entries = "".join(_entry(*each) for each in signatures(code).items())
    flags = ["-O2", "-shared", "-fPIC", "-fcf-protection=none", "-DSTAND_IN_ARCH=900"]
    flags += ["-include", str(Path(__file__).with_name("threads.h")), *os.environ.get("STAND_IN_FLAGS", "").split()]
    header = Path(__file__).with_name("threads.h").read_text()
    version = hashlib.sha256(f"{header}{code}{entries}{flags}".encode()).hexdigest()[:16]
    built = Path(__file__).parent / "__pycache__" / f"kernels-{version}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        draft = built.with_suffix(f".{os.getpid()}")
        subprocess.run(["g++", *flags, "-x", "c++", "-", "-o", draft], input=code + entries, text=True, check=True)
        draft.replace(built)
    return ctypes.CDLL(str(built))


def _passed(value, kind):
    """A real launch would take a wrong type for garbage."""
    if not kind.endswith("*"):
        assert type(value) is _DTYPES[kind], f"{value!r} passed as {kind}"
        return np.array(value)
    if type(value) is np.uintp and not value:  # Not None, for which CuPy 13 passes garbage.
        return np.array(value)
    assert isinstance(value, ndarray), f"{type(value)} passed as {kind}"
    assert value.dtype == _DTYPES[kind[:-1]], f"{value.dtype} passed as {kind}"
    assert value.cells.flags.c_contiguous
    return np.array(value.cells.ctypes.data, np.uintp)


class RawModule:
    def __init__(self, *, code):
        self._library, self._signatures = _library(code), _parsed(code)

    def get_function(self, name):
        run, types = getattr(self._library, f"run_{name}"), self._signatures[name]

        def launch(grid, block, arguments):
            require_callers_thread()
            assert all(type(each) is tuple for each in (grid, block, arguments))
            grid, block = (*grid, 1)[:2], (*block, 1)[:2]
            assert min(grid) > 0
            assert grid[1] <= 65535
            assert block[0] * block[1] in range(32, 1025, 32)
            values = [_passed(*pair) for pair in zip(arguments, types, strict=True)]
            pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
            with _one_launch:
                fault = run((ctypes.c_uint * 4)(*grid, *block), pointers)
            assert not fault, f"In {name}, {_FAULTS[fault]}."

        return launch


_parsed = functools.cache(signatures)
