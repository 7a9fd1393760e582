"""Keeps predictions beside the rows of the Dask frame that they were made from.

Dask's optimiser rewrites a frame's steps, but cannot see into an array. So an array that depends on a frame computes
its own copy of the rows, which may come in other partitions or, after a shuffle, in another order.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

from separatrix._cluster.partitions import on_partition
from separatrix._types import Array

# Rows leave a shuffle or a join in the order in which they happen to arrive, and a sort breaks ties by that order.
_REORDERING_STEP = re.compile("Shuffle|Join|Sort")


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "map_partitions")


def require_fixed_order(frame: Any) -> None:
    if any(_REORDERING_STEP.search(type(step).__name__) for step in frame.expr.lower_completely().walk()):
        raise ValueError(
            "X is still to be sorted, shuffled or merged, and Dask may order its rows anew each time that it computes "
            "them, so predictions could stand beside the wrong rows. Call frame = frame.persist() before you select "
            "the columns and predict. If it is too large for that, write it to Parquet and read it back."
        )


def assignable(answers: Any, X: Any, work: Any, column: int | None = None) -> Any:
    """The Dask array ``answers``, which ``work`` gives for the frame X, in a form that a frame can take as a column.

    ``frame[name] = value`` calls a callable value with the frame. This one then gives a Series that is a step of the
    frame's own, so the optimiser keeps the two together.
    """
    array = _answers_class()(answers.dask, answers.name, answers.chunks, meta=answers._meta)  # noqa: SLF001
    array.source = X, work, column
    return array


@functools.cache
def _answers_class() -> Callable[..., Any]:
    """It is made on first use, as Dask may not be installed."""
    import dask.array
    import dask.dataframe

    class Answers(dask.array.Array):  # type: ignore[misc]
        def __call__(self, frame: Any) -> Any:
            if not is_frame(frame):  # pandas calls a callable too.
                return self.compute()
            X, work, column = self.source
            if self.ndim > 1 or frame.npartitions != X.npartitions:
                raise ValueError(
                    f"Predictions of shape {self.shape} in {X.npartitions} partitions are no column for a frame of "
                    f"{frame.npartitions}. Predict from that frame, and pick one column of the result, as in [:, 1]."
                )
            dtype = "string[pyarrow]" if self.dtype.kind in "UO" else self.dtype  # As Dask keeps text.
            meta = dask.dataframe.utils.make_meta((None, dtype), index=frame.index._meta)  # noqa: SLF001
            return X.map_partitions(_series, frame.index, work, column, dtype, meta=meta, align_dataframes=False)

        def __getitem__(self, key: Any) -> Any:
            part = super().__getitem__(key)
            match key:
                case (slice(start=None, stop=None, step=None), int(column)) if self.ndim == 2:
                    X, work, _ = self.source
                    return assignable(part, X, work, column)
            return part

    return Answers


def _series(rows: Any, index: Any, work: Any, column: int | None, dtype: Any, partition_info: Any = None) -> Any:
    import pandas as pd

    values: Array = on_partition(work, partition_info["number"], rows)
    return pd.Series(values if column is None else values[:, column], index=index, dtype=dtype)
