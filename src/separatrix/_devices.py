"""Tells the arrays that lie on a GPU from the rest, with no need of the libraries that made them."""

from typing import Any

_CUDA, _CUDA_MANAGED = 2, 13  # DLPack's numbers for kinds of memory.


def is_on_device(X: Any) -> bool:
    """Whether X is a CuPy array, a PyTorch CUDA tensor or the like."""
    if hasattr(type(X), "__dlpack__") and hasattr(type(X), "shape"):
        return X.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)
    return hasattr(type(X), "__cuda_array_interface__")


def detached(tensor: Any) -> Any:
    """PyTorch exports no tensor that tracks gradients, and neither NumPy nor CuPy has a bfloat16 of its own."""
    tensor = tensor.detach()
    return tensor.float() if "bfloat" in str(tensor.dtype) else tensor


def on_host(X: Any) -> Any:
    """CuPy's dense and sparse arrays and PyTorch's CUDA tensors, which refuse NumPy's request for a copy, as copies."""
    if (package := type(X).__module__) in ("numpy", "builtins"):
        return X
    if package.partition(".")[0] in ("cupy", "cupyx"):
        return X.get()
    return detached(X).cpu().numpy() if hasattr(type(X), "detach") and is_on_device(X) else X
