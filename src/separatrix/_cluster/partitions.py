"""A Dask frame or array as runs of rows, each with its own labels and weights."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from separatrix._batches import merged
from separatrix._cluster.connection import active_client, require_workers
from separatrix._cluster.workers import Parcel
from separatrix._sparse import require_well_formed
from separatrix._threads import using_threads

_FAN_IN = 8


def is_dask(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__")


def gathered(*values: Any) -> tuple[Any, ...]:
    """The values, with each Dask collection among them computed and brought here."""
    if not any(map(is_dask, values)):
        return values
    import dask

    computed = dask.compute(*(pieces_of(value)[0] for value in values if is_dask(value)))
    wholes = map(stacked, computed)
    return tuple(next(wholes) if is_dask(value) else value for value in values)


def pieces_of(collection: Any) -> tuple[list[Any], list[float]]:
    """A delayed value for each run of rows, and how many rows each has, which is NaN where Dask does not know."""
    from dask import delayed

    if not hasattr(type(collection), "to_delayed") or not getattr(collection, "ndim", 0):
        raise ValueError(f"A Dask {type(collection).__name__} has no rows and columns; give a Dask frame or array.")
    # Optimised apart, X and y of one frame would each be read or shuffled anew, maybe into another order.
    blocks = collection.to_delayed(optimize_graph=False)
    if isinstance(blocks, list):
        return blocks, [math.nan] * len(blocks)
    if collection.ndim > 2:
        raise ValueError(f"Expected a 2D array or a table, got a Dask array of shape {collection.shape}.")
    pieces = list(blocks) if collection.ndim == 1 else [delayed(side_by_side)(*row) for row in blocks]
    return pieces, list(collection.chunks[0])


def side_by_side(*blocks: Any) -> Any:
    for block in blocks:
        require_well_formed(block)
    # The blocks may be those of the `sparse` package, which SciPy does not know.
    return _concatenated([block.tocsr() if hasattr(block, "tocsr") else block for block in blocks], axis=1)


def stacked(pieces: Sequence[Any]) -> Any:
    parts = [piece for piece in pieces if row_count(piece)] or pieces[:1]  # An empty one may have other types.
    return _concatenated(parts, axis=0)


def _concatenated(parts: Sequence[Any], axis: int) -> Any:
    from scipy import sparse

    if len(parts) == 1:
        return parts[0]
    if hasattr(parts[0], "iloc"):
        from dask.dataframe.dispatch import concat  # Unlike pandas' own, it unites differing categories.

        return concat(parts, axis=axis, ignore_order=True)
    if any(map(sparse.issparse, parts)):
        return (sparse.hstack if axis else sparse.vstack)([sparse.csr_matrix(part) for part in parts], format="csr")
    return (np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate)(parts, axis=axis)


def row_count(piece: Any) -> int:
    return int(piece.shape[0])


def shipped(work: Callable[..., Any]) -> Any:
    """``work``, with all that it holds, as one entry in the graph however many tasks use it."""
    from dask import delayed

    return delayed(Parcel(work), traverse=False, pure=False)


def on_partition(work: Parcel, number: int, *pieces: Any) -> Any:
    try:
        with using_threads(1):  # Dask runs a partition on each of its own threads.
            return work.content(*pieces)
    except ValueError as error:
        error.add_note(f"This is in partition {number} (counting from 0), and rows are counted within it.")
        raise


class MisalignedError(Exception):
    """A partition of X and that of its labels or weights differ in length."""


class Partitions:
    """`Batches` of (X, y, weights), which stay where Dask computes them. Empty ones are passed over.

    Labels and weights go with rows by position, whether they are in memory or partitioned in any way.
    """

    def __init__(self, X: Any, y: Any = None, sample_weight: Any = None) -> None:
        if (client := active_client()) is not None:
            require_workers(client)
        self._given = given = {"X": X, "y": y, "sample_weight": sample_weight}
        self._split = split = {name: pieces_of(value) for name, value in given.items() if is_dask(value)}
        count = len(split["X"][0])
        # Learning the lengths costs a pass, and columns of one frame need none. A wrong guess shows on the first try.
        columns = [split[name][0] if name in split else [value] * count for name, value in given.items()]
        seem_aligned = all(len(split[name][0]) == count if name in split else _is_single(given[name]) for name in given)
        self._parts = list(zip(*columns, strict=True)) if seem_aligned else self._aligned()

    def total(self, measure: Callable[..., Any], merge: Callable[[Any, Any], Any]) -> Any:
        try:
            return self._in_tree(measure, merge)
        except MisalignedError:
            self._parts = self._aligned()
        try:
            return self._in_tree(measure, merge)
        except MisalignedError:
            raise ValueError("The partitions change in length each time Dask computes them; persist X and y.") from None

    def _in_tree(self, measure: Callable[..., Any], merge: Callable[[Any, Any], Any]) -> Any:
        """Neighbours merge, so the tree's shape alone decides the order of every sum."""
        from dask import delayed

        work, leaf = shipped(functools.partial(_measured, measure)), delayed(on_partition)
        join = delayed(functools.partial(merged, merge=merge), name="merge")
        level = [leaf(work, number, *pieces) for number, pieces in enumerate(self._parts)]
        while len(level) > 1:
            level = [join(level[start : start + _FAN_IN]) for start in range(0, len(level), _FAN_IN)]
        return level[0].compute()

    def _aligned(self) -> list[tuple[Any, ...]]:
        import dask

        from separatrix._labels import label_array  # It loads scikit-learn, which reading a file does not need.

        given, split, count = self._given, self._split, dask.delayed(row_count)
        lazy = {name: [count(p) if math.isnan(n) else n for p, n in zip(*split[name], strict=True)] for name in split}
        (sizes,) = dask.compute(lazy)
        spans = list(itertools.pairwise([0, *itertools.accumulate(sizes["X"])]))

        def cut(name: str) -> list[Any]:
            if name not in split and _is_single(given[name]):
                return [given[name]] * len(spans)
            pieces = split[name][0] if name in split else [label_array(given[name])]
            starts = np.cumsum([0, *(sizes[name] if name in split else [len(pieces[0])])])
            if starts[-1] != spans[-1][1]:
                raise ValueError(
                    f"X and {name} have inconsistent numbers of samples: {spans[-1][1]} and {starts[-1]}. "
                    "Give one for each row."
                )
            return [_rows_between(pieces, starts, *span) if span[0] < span[1] else None for span in spans]

        return list(zip(split["X"][0], cut("y"), cut("sample_weight"), strict=True))


def _is_single(value: Any) -> bool:
    """None, one weight for all rows, or a column's name."""
    return value is None or np.isscalar(value)


def _measured(measure: Callable[..., Any], X: Any, *others: Any) -> Any:
    if any(row_count(other) != row_count(X) for other in others if not _is_single(other)):
        raise MisalignedError
    return measure(X, *others) if row_count(X) else None


def _rows_between(pieces: list[Any], starts: Any, start: int, stop: int) -> Any:
    from dask import delayed

    first, last = int(np.searchsorted(starts, start, "right")) - 1, int(np.searchsorted(starts, stop))
    rows = slice(start - int(starts[first]), stop - int(starts[first]))
    if not is_dask(pieces[first]):
        return delayed(pieces[first][rows], traverse=False, pure=False)
    if (starts[first], starts[first + 1]) == (start, stop):
        return pieces[first]
    return delayed(take_rows)(pieces[first:last], rows)


def take_rows(pieces: list[Any], rows: slice) -> Any:
    whole = stacked(pieces)
    return getattr(whole, "iloc", whole)[rows]
