"""An object's state as JSON, with its arrays set aside.

None, booleans, finite numbers, strings and lists stand for themselves. Anything else is a JSON object whose ``type``
says what it is.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol, Self, cast

import numpy as np
import scipy.sparse

from separatrix._sparse import require_well_formed
from separatrix._types import Array
from separatrix.formats.registry import class_named, name_of

PLAIN_KINDS = "biufSUMm"  # NumPy's kinds of dtype that are bytes and nothing more.
_SCALARS = {np.dtype(code).name for code in "?bhiqBHIQefd"}
_CSR = {"csr_array": scipy.sparse.csr_array, "csr_matrix": scipy.sparse.csr_matrix}


class Saveable(Protocol):
    """Each class in the registry. Only this module calls these; the underscores keep them out of the public API."""

    def _state(self) -> dict[str, Any]: ...

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        """Raises on a state that is not consistent."""


def restored(kind: type[Saveable], state: dict[str, Any]) -> Any:
    return kind._from_state(state)  # noqa: SLF001


def to_json(value: Any, store: Callable[[Array], str]) -> Any:
    """Describe ``value``. ``store`` keeps an array and returns a name for it."""

    def describe(value: Any) -> Any:
        match value:
            case np.generic() if value.dtype.name in _SCALARS:
                return {"type": "scalar", "dtype": value.dtype.name, "value": describe(value.item())}
            case float() if not math.isfinite(value):
                return {"type": "float", "value": repr(value)}
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [describe(item) for item in value]
            case tuple() if name_of(type(value)) is None:
                return {"type": "tuple", "items": describe(list(value))}
            case dict():
                return {"type": "dict", "keys": describe(list(value)), "values": describe(list(value.values()))}
            case np.ndarray() if value.dtype.kind in PLAIN_KINDS:
                return {"type": "array", "file": store(value)}
            case np.ndarray() if value.dtype.kind in "OT":
                return {"type": "objects", "shape": list(value.shape), "items": describe(value.ravel().tolist())}
            case scipy.sparse.csr_array() | scipy.sparse.csr_matrix():
                parts = {part: describe(getattr(value, part)) for part in ("data", "indices", "indptr")}
                kind = "csr_matrix" if isinstance(value, scipy.sparse.csr_matrix) else "csr_array"
                return {"type": kind, "shape": [int(size) for size in value.shape], **parts}
        name = name_of(type(value))
        if name is None:
            raise unsaveable(value)
        state = cast(Saveable, value)._state()  # noqa: SLF001
        return {"type": "object", "class": name, "state": {key: describe(part) for key, part in state.items()}}

    return describe(value)


def unsaveable(value: object) -> ValueError:
    """The error for something that no model file can hold."""
    if callable(value):
        name = getattr(value, "__name__", type(value).__name__)
        return ValueError(
            f"Cannot save the callable {name!r}: a model file holds no code. "
            "Build the kernel from the kernel objects in separatrix.kernels, such as RBF() + 2 * Linear() or "
            'FeatureMap("x1, x1*x2").'
        )
    return ValueError(
        f"Cannot save a {type(value).__module__}.{type(value).__name__}: a model file holds only separatrix's own "
        "estimators and kernels, with numbers or text as labels and parameters. Use pickle for anything else."
    )


def from_json(node: Any, fetch: Callable[[str], Array]) -> Any:
    """Rebuild what ``to_json`` described. ``fetch`` returns the array stored under a name."""

    def build(node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [build(item) for item in node]
            case {"type": "float", "value": "inf" | "-inf" | "nan" as value}:
                return float(value)
            case {"type": "scalar", "dtype": str(dtype), "value": value} if dtype in _SCALARS:
                return np.dtype(dtype).type(build(value))
            case {"type": "tuple", "items": list(items)}:
                return tuple(build(items))
            case {"type": "dict", "keys": list(keys), "values": list(values)}:
                return dict(zip(build(keys), build(values), strict=True))
            case {"type": "array", "file": str(name)}:
                return fetch(name)
            case {"type": "objects", "shape": list(shape), "items": list(items)}:
                return np.fromiter(build(items), dtype=object, count=len(items)).reshape(shape)
            case {"type": str(kind), "shape": [int(rows), int(columns)]} if kind in _CSR:
                return _checked_csr(kind, (rows, columns), *build([node["data"], node["indices"], node["indptr"]]))
            case {"type": "object", "class": str(name), "state": dict(state)}:
                return restored(class_named(name), {key: build(part) for key, part in state.items()})
        raise ValueError(f"the manifest's entry {str(node)[:60]} has no meaning")

    return build(node)


def _checked_csr(kind: str, shape: tuple[int, int], data: Array, indices: Array, indptr: Array) -> Any:
    matrix = _CSR[kind]((data, indices, indptr), shape=shape)
    require_well_formed(matrix, "one of its arrays")
    return matrix
