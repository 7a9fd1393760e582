"""Arithmetic that writes ONNX nodes instead of computing, so that a graph reads like its NumPy formula."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

from separatrix._types import Array, Matrix
from separatrix.kernels.geometry import dense

# Protocol Buffers end at 2 GiB. The rest is room for the nodes.
MAX_BYTES = 2**31 - 2**26
TYPES = {
    "double": TensorProto.DOUBLE,
    "int64": TensorProto.INT64,
    "bool": TensorProto.BOOL,
    "string": TensorProto.STRING,
}


class Graph:
    def __init__(self, names: Iterator[str]) -> None:
        self.names = names
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.widest = 1  # The most numbers that any value holds for one row.
        self._bytes = 0
        self._small: dict[tuple[Any, ...], Value] = {}

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> "Value":
        """A node's output. Inputs that are not values become constants, where a Python int is an int64."""
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(self, count: int, kind: str, *inputs: Any, **attributes: Any) -> list["Value"]:
        sources = [(each if isinstance(each, Value) else self.constant(each)).name for each in inputs]
        outputs = [next(self.names) for _ in range(count)]
        self.nodes.append(helper.make_node(kind, sources, outputs, **attributes))
        return [Value(self, name) for name in outputs]

    def constant(self, numbers: Any) -> "Value":
        array = np.asarray(numbers)
        array = array.astype({"f": np.float64, "i": np.int64, "u": np.int64, "b": bool}.get(array.dtype.kind, object))
        if array.size > 2 or array.dtype == object:
            return self._stored(array)
        key = array.dtype.kind, array.shape, array.tobytes()
        return self._small.get(key) or self._small.setdefault(key, self._stored(array))

    def matrix(self, numbers: Matrix) -> "Value":
        """A float64 constant. One that is mostly zeros is stored as its other cells, and unpacked on loading."""
        self.require_room(numbers.shape[0] * numbers.shape[1] * 8)
        array = dense(numbers)
        if array.size < 1024 or not 0 < np.count_nonzero(array) < array.size // 4:
            return self.constant(array)
        cells = np.flatnonzero(array)
        flat = self.op("ScatterElements", self.op("Expand", 0.0, [array.size]), cells, array.flat[cells])
        return self.op("Reshape", flat, array.shape)

    def require_room(self, size: int) -> None:
        if self._bytes + size > MAX_BYTES:
            raise ValueError(
                f"ONNX has no sparse arithmetic, and this model's numbers take {(self._bytes + size) / 2**30:,.1f} GiB "
                "as dense arrays; the limit is 2 GiB. Use the linear kernel, or fit on fewer rows or features."
            )

    def reserve(self, numbers_per_row: int) -> None:
        """Declare a wide value, so that fewer rows are taken at a time."""
        self.widest = max(self.widest, numbers_per_row)

    def side_by_side(self, blocks: Sequence["Value"]) -> "Value":
        return blocks[0] if len(blocks) == 1 else self.op("Concat", *blocks, axis=1)

    def inlined_outputs(self, other: onnx.GraphProto, X: "Value") -> dict[str, "Value"]:
        """Take in a finished graph that has one input. Returns its outputs, by their old names."""
        renamed = compose.add_prefix_graph(other, f"{next(self.names)}/")
        self._bytes += sum(constant.ByteSize() for constant in renamed.initializer)
        self.nodes += [helper.make_node("Identity", [X.name], [renamed.input[0].name]), *renamed.node]
        self.constants += renamed.initializer
        return {old.name: Value(self, new.name) for old, new in zip(other.output, renamed.output, strict=True)}

    def inlined(self, other: onnx.GraphProto, X: "Value") -> "Value":
        """For a graph that has one output too."""
        (output,) = self.inlined_outputs(other, X).values()
        return output

    def _stored(self, array: Array) -> "Value":
        self.require_room(array.nbytes)
        self._bytes += array.nbytes
        self.constants.append(numpy_helper.from_array(array, next(self.names)))
        return Value(self, self.constants[-1].name)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor that the graph will compute. Nothing converts types: write 1.0 beside doubles, and 1 beside integers."""

    graph: Graph
    name: str

    __array_ufunc__ = None  # Leaves array + value to __radd__.

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        # ONNX Runtime drops an Add or Sub of a number that is 0 in float32, such as 1e-50, but leaves a Sum alone.
        return self.op("Sum" if _rounds_to(other, 0) else "Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other) if isinstance(other, Value) else self + np.negative(other)

    def __mul__(self, other: Any) -> "Value":
        # It likewise drops a factor that is 1 in float32.
        return self * (2 * other) * 0.5 if _rounds_to(other, 1) else self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self / (2 * other) * 2.0 if _rounds_to(other, 1) else self.op("Div", other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> "Value":
        return self.graph.op("Sub", other, self)

    def __matmul__(self, matrix: Matrix) -> "Value":
        self.graph.reserve(max(matrix.shape))
        return self.op("Gemm", self.graph.matrix(matrix))

    def __pow__(self, exponent: int) -> "Value":
        return self.op("Pow", float(exponent))

    def __gt__(self, other: Any) -> "Value":
        return self.op("Greater", other)

    def __ge__(self, other: Any) -> "Value":
        return self.op("GreaterOrEqual", other)

    def __lt__(self, other: Any) -> "Value":
        return self.op("Less", other)

    def __and__(self, other: Any) -> "Value":
        return self.op("And", other)

    def __or__(self, other: Any) -> "Value":
        return self.op("Or", other)

    def __invert__(self) -> "Value":
        return self.op("Not")

    def equals(self, other: Any) -> "Value":
        return self.op("Equal", other)

    def is_nan(self) -> "Value":
        return self.op("IsNaN")

    def is_finite(self) -> "Value":
        return self.op("Abs") < np.inf

    def where(self, if_true: Any, if_false: Any) -> "Value":
        return self.op("Where", if_true, if_false)

    def astype(self, name: str) -> "Value":
        return self.op("Cast", to=TYPES[name])

    def take(self, positions: Any, axis: int = 1) -> "Value":
        return self.op("Gather", positions, axis=axis)

    def new_axis(self, axis: int) -> "Value":
        return self.op("Unsqueeze", [axis])

    def sum(self, axis: int, *, keepdims: bool = False) -> "Value":
        return self.op("ReduceSum", [axis], keepdims=int(keepdims))

    def row_max(self) -> "Value":
        return self.op("ReduceMax", [1], keepdims=1)

    def argmax(self) -> "Value":
        """The position of each row's largest value, the first on a tie."""
        return self.op("ArgMax", axis=1, keepdims=0)

    def refusing(self, wrong: "Value", reason: str) -> "Value":
        """The same doubles, but the run fails if any of ``wrong`` is true.

        ONNX has no assertion. Reading past the end of a table is an error, though, and runtimes report the node's name.
        """
        count = wrong.astype("int64").op("ReduceSum", keepdims=0)
        return self + self.graph.op("Gather", [0.0], count, name=f"{reason} ({count.name})")


def _rounds_to(number: Any, neutral: int) -> bool:
    if isinstance(number, Value) or np.size(number) != 1:
        return False
    return bool(0 < abs(np.asarray(number).item() - neutral) < (1e-6 if neutral else 1e-37))
