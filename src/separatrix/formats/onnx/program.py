"""A whole ONNX model: named inputs and outputs round a loop that takes a block of rows at a time.

Without the loop, the kernel values of 16,000 rows against 11,000 support vectors would take 1.4 GB, several times over.
"""

import itertools
import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
from onnx import helper

from separatrix._types import Array
from separatrix._wording import quoted
from separatrix.formats.onnx.graph import TYPES, Graph, Value
from separatrix.formats.onnx.signature import Port, Signature

OPSETS = {"": 21, "ai.onnx.ml": 3}
IR_VERSION = 10
NUMBERS_PER_BLOCK = 2**20  # In the widest value.
MAX_BLOCK_ROWS = 4096


class Program:
    """``graph`` is the loop's body. ``columns`` are the names that inputs may have, which nothing else may take."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns, self._taken = tuple(columns), set(columns)
        names = (name for number in itertools.count() if (name := f"_{number}") not in self._taken)
        self.graph, self._frame = Graph(names), Graph(names)
        self._rows = Value(self.graph, next(names))  # The numbers of the rows in the block.
        self._inputs: dict[str, Port] = {}
        self._outputs: list[tuple[Port, Value, Array | None]] = []
        self.classes: tuple[Any, ...] = ()
        self.notes: list[str] = []

    def input(self, column: str, type: str, meaning: str, width: int | None = None) -> Value:
        """Declare an input, and return one block of it."""
        port = self._inputs[column] = Port(column or self._free("unnamed"), type, width, meaning)
        failure = f"input {quoted(port.name)} has fewer rows than another ({next(self.graph.names)})"
        return Value(self.graph, port.name).op("Gather", self._rows, name=failure)

    def output(self, name: str, block: Value, meaning: str, width: int | None = None) -> None:
        self._outputs.append((Port(self._free(name), "double", width, meaning), block, None))

    def label(self, positions: Value, labels: Array, meaning: str = "the predicted class") -> None:
        """Declare the output that holds ``labels[positions]``."""
        labels = np.array(labels.tolist()) if labels.dtype == object else labels
        kind = "i" if labels.dtype.kind == "u" and labels.max() < 2**63 else labels.dtype.kind
        type = {"i": "int64", "f": "double", "b": "bool"}.get(kind, "string")
        labels = labels.astype(str) if type == "string" else labels
        self.classes = tuple(labels.tolist())
        self._outputs.append((Port(self._free("label"), type, None, meaning), positions, labels))

    def signature(self) -> Signature:
        return Signature(
            inputs=tuple(self._inputs[column] for column in self._columns if column in self._inputs),
            outputs=tuple(port for port, _, _ in self._outputs),
            classes=self.classes,
            unused=tuple(column for column in self._columns if column not in self._inputs),
            notes=tuple(self.notes),
        )

    def finished(self, title: str) -> onnx.ModelProto:
        frame, signature = self._frame, self.signature()
        lengths = (Value(frame, port.name).op("Shape", end=1) for port in signature.inputs)
        count = frame.op("Max", *lengths).take(0, axis=0)
        size = count.op("Clip", 1, min(max(NUMBERS_PER_BLOCK // self.graph.widest, 1), MAX_BLOCK_ROWS))
        blocks = (count + size - 1) / size  # None for no rows: an empty block crashes ONNX Runtime 1.20.
        stacks = frame.op_with_outputs(len(self._outputs), "Loop", blocks, True, body=self._body(count, size))
        for (port, _, labels), stack in zip(self._outputs, stacks, strict=True):
            result = stack.op("Reshape", [-1, *port.shape[1:]]).op("Slice", [0], count.new_axis(0))
            result = result if labels is None else frame.op("Gather", labels, result)
            frame.nodes.append(helper.make_node("Identity", [result.name], [port.name]))
        graph = helper.make_graph(
            frame.nodes, title, _declared(signature.inputs), _declared(signature.outputs), frame.constants
        )
        domains = {"", *(node.domain for node in self.graph.nodes)}
        model = helper.make_model(
            graph,
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid(domain, OPSETS[domain]) for domain in sorted(domains)],
            producer_name="separatrix",
            producer_version=version("separatrix"),
        )
        if self.classes:
            helper.set_model_props(model, {"classes": json.dumps(self.classes)})
        return model

    def _body(self, count: Value, size: Value) -> onnx.GraphProto:
        """Every block must be as long as the first, so the last one repeats its last row."""
        head = Graph(self.graph.names)
        block, going = Value(head, next(head.names)), Value(head, next(head.names))
        rows = (block * size + head.op("Range", 0, size, 1)).op("Min", head.op("Sub", count, 1))
        head.nodes.append(helper.make_node("Identity", [rows.name], [self._rows.name]))
        inputs = [_typed(block.name, "int64", ()), _typed(going.name, "bool", ())]
        outputs = [_typed(going.op("Identity").name, "bool", ())]
        for port, value, labels in self._outputs:
            type = "double" if labels is None else "int64"
            outputs.append(_typed(value.op("Identity").name, type, (None, *port.shape[1:])))
        nodes, constants = head.nodes + self.graph.nodes, head.constants + self.graph.constants
        return helper.make_graph(nodes, "one block of rows", inputs, outputs, constants)

    def _free(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _typed(name: str, type: str, shape: Sequence[str | int | None], meaning: str = "") -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TYPES[type], shape, meaning)


def _declared(ports: Iterable[Port]) -> list[onnx.ValueInfoProto]:
    return [_typed(port.name, port.type, port.shape, port.meaning) for port in ports]
