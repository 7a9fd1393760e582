"""One batch of a user's rows, checked and sorted into classes wherever it lies."""

import copy
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from separatrix._labels import encoded_labels
from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._weights import checked_weights
from separatrix.kernels.geometry import is_sparse
from separatrix.svm.inputs import checked_rows


class Batch(NamedTuple):
    X: Matrix
    labels: Array
    members: list[Ints]  # For each label, the rows that have it and some weight.
    weights: Floats
    names: tuple[str, ...] | None = None  # Of the columns.

    @classmethod
    def of(cls, estimator: Any, X: Any, y: Any, sample_weight: Any) -> "Batch":
        X = checked_rows(estimator := copy.copy(estimator), X, reset=True)
        weights = checked_weights(sample_weight, X.shape[0], may_all_be_zero=True)
        labels, codes = encoded_labels(y, X.shape[0])
        used = weights.nonzero()[0]
        codes = codes[used].astype(np.min_scalar_type(labels.size))  # Narrow integers sort in linear time.
        ends = np.bincount(codes, minlength=labels.size).cumsum()
        members = np.split(used[codes.argsort(kind="stable")], ends[:-1])
        names = getattr(estimator, "feature_names_in_", None)
        return cls(X, labels, members, weights, None if names is None else tuple(names))

    def pieces(self, rows: int) -> Iterator[tuple[Any, Ints]]:
        """A label and up to so many of its rows, until all have been given."""
        for label, members in zip(self.labels.tolist(), self.members, strict=True):
            yield from ((label, members[some]) for some in cut(members.size, rows))

    def checksum(self) -> int:
        """Summed over batches, modulo 2⁶⁴, it nearly always changes if a cell, a label or a weight does."""
        arrays = np.ascontiguousarray(self.X.data if is_sparse(self.X) else self.X), self.weights
        labels = zip(self.labels.tolist(), self.members, strict=True)
        of_labels = sum(zlib.crc32(ascii(label).encode()) * rows.size for label, rows in labels)
        return of_labels + sum(int(each.view(f"u{each.itemsize}").sum(dtype=np.uint64)) for each in arrays)


class Source(NamedTuple):
    # Makes one pass over all the rows, as `Batches.total` does. Its measure is given each `Batch`.
    total: Callable[[Callable[[Batch], Any], Callable[[Any, Any], Any]], Any]
    is_remote: bool = False  # Whether what is measured comes over a network.
