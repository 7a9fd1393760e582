"""What an exported file takes and gives."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Port:
    """One input or output. It has a line for each row, with ``width`` numbers in it, or else a single value."""

    name: str
    type: str  # As ONNX spells it: double, int64, bool or string.
    width: int | None
    meaning: str

    @property
    def shape(self) -> tuple[str | int, ...]:
        return ("rows",) if self.width is None else ("rows", self.width)


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    classes: tuple[Any, ...]  # In the order of the outputs' columns; empty for a model without classes.
    unused: tuple[str, ...]  # Training columns that the model does not read, and so are not inputs.
    notes: tuple[str, ...]  # Where the file reads its inputs more strictly than the model does.
