"""Put sampled cells back into the kind of table that a model was fitted on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Array, Matrix
from separatrix.naive_bayes.cells import densified
from separatrix.naive_bayes.columns import Layout
from separatrix.tables.column import Column, Kind, objects
from separatrix.tables.table import Origin, Table

FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")
CONTAINERS = (*FRAME_LIBRARIES, "table", "array")


def container_of(X: Any) -> str:
    library = next((n for kind in type(X).__mro__ if (n := kind.__module__.split(".")[0]) in FRAME_LIBRARIES), None)
    return library or ("array" if isinstance(X, np.ndarray | list | tuple) else "table")


def assemble(layout: Layout, blocks: Sequence[Matrix], rows: int, container: str) -> Any:
    """Ignored columns come back empty, so that the model can read its own samples."""
    schema = layout.schema
    if schema.sparse_width is not None:
        return _sparse_matrix(layout, blocks, rows, schema.sparse_width)
    cells: dict[int, Array] = {}
    for block, drawn in zip(layout.blocks, blocks, strict=True):
        cells |= zip(block.positions, densified(drawn).T, strict=True)
    columns = [
        _column(name, kind, cells.get(position, np.full(rows, np.nan)))
        for position, (name, kind) in enumerate(zip(schema.names, schema.kinds, strict=True))
    ]
    if container == "table" or (container == "array" and schema.named):
        return Table(columns, Origin("the sample", named=schema.named))
    values = [column.to_numpy() for column in columns]
    if container == "array":
        is_numeric = all(column.dtype.kind in "biuf" for column in values)
        return np.stack(values, axis=1, dtype=None if is_numeric else object)
    import narwhals as nw
    import pyarrow as pa

    arrow = pa.table([pa.array(column, from_pandas=True) for column in values], names=schema.names)
    return nw.from_arrow(arrow, backend=container).to_native()  # type: ignore[arg-type]


def _column(name: str, kind: Kind, cells: Array) -> Column:
    if cells.dtype == object:
        return Column.coded(name, "text" if kind == "text" else "category", np.arange(len(cells)), cells)
    if kind == "boolean" and np.isin(cells, (0, 1)).all():
        return Column(name, kind, cells.astype(np.int32), objects([False, True]))
    return Column(name, "date" if kind == "date" else "number", cells.astype(np.float64))


def _sparse_matrix(layout: Layout, blocks: Sequence[Matrix], rows: int, width: int) -> Matrix:
    matrix: Matrix = sparse.csr_matrix((rows, width))
    for block, drawn in zip(layout.blocks, blocks, strict=True):
        part = sparse.coo_matrix(drawn.astype(np.float64))
        matrix += sparse.csr_matrix((part.data, (part.row, np.asarray(block.positions)[part.col])), (rows, width))
    return matrix
