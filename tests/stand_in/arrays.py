"""CuPy's arrays over NumPy's. They mix with nothing from the host, and new memory holds garbage."""

import operator
import threading

import numpy as np

from stand_in.memory import pool


def require_callers_thread():
    assert threading.current_thread().name != "separatrix-card", "A task's thread has its own device and stream."


def _cells(operand):
    if isinstance(operand, ndarray):
        return operand.cells
    if not isinstance(operand, int | float | slice):
        raise TypeError(f"Unsupported type {type(operand)}")
    return operand


def _new(cells):
    require_callers_thread()
    cells = cells if cells.flags.owndata else cells.copy()
    pool.claim(cells)
    return ndarray(cells)


def _arithmetic(operation):
    def method(self, other):
        with np.errstate(all="ignore"):
            cells = operation(self.cells, _cells(other))
        return self if cells is self.cells else _new(cells)

    return method


class ndarray:
    __module__ = "cupy"
    __array_ufunc__ = None
    shape, dtype, ndim, size = (property(operator.attrgetter(f"cells.{n}")) for n in ("shape", "dtype", "ndim", "size"))
    __sub__, __rmul__, __matmul__, __iadd__, __imul__ = map(
        _arithmetic, (operator.sub, operator.mul, operator.matmul, operator.iadd, operator.imul)
    )

    def __init__(self, cells):
        self.cells = cells

    def __len__(self):
        return len(self.cells)

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __dlpack__(self, **options):
        return self

    def __dlpack_device__(self):
        return 2, 0

    @property
    def T(self):
        return ndarray(self.cells.T)

    def diagonal(self):
        return ndarray(self.cells.diagonal())

    def __getitem__(self, index):
        if isinstance(index, ndarray):
            assert index.cells.min(initial=0) >= 0
            return _new(self.cells[index.cells])
        return ndarray(self.cells[_cells(index)])

    def __setitem__(self, index, values):
        self.cells[_cells(index)] = _cells(values)

    def get(self):
        require_callers_thread()
        pool.downloaded += self.cells.nbytes
        return self.cells.copy()


def empty(shape, dtype):
    return _new(np.full(shape, np.nan if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max // 3, dtype))


def zeros(shape, dtype):
    return _new(np.zeros(shape, dtype))


def asarray(given, dtype=None):
    if isinstance(given, ndarray):
        return given if dtype in (None, given.dtype) else _new(given.cells.astype(dtype))
    if hasattr(given, "__cuda_array_interface__"):
        return ndarray(given.__cuda_array_interface__["cells"])
    assert isinstance(given, np.ndarray)
    pool.uploaded += given.nbytes
    return _new(np.array(given, dtype, order="K"))


def ascontiguousarray(given, dtype):
    cells = np.ascontiguousarray(given.cells, dtype)
    return given if cells is given.cells else _new(cells)


def maximum(given, other):
    return _new(np.maximum(given.cells, _cells(other)))


def from_dlpack(given):
    return given.__dlpack__(stream=1)
