"""From the decision values of all pairs, a column for each, to a class."""

import functools

import numpy as np
from scipy import sparse

from separatrix._types import Floats, Ints, Matrix
from separatrix.svm.pairs import pairs_in_order, pairs_of

_FEW_CLASSES = 12  # Up to here, a dense product is the quicker way to count votes.


def orientation_of(classes: int) -> float:
    """With two classes, scikit-learn makes the second one positive; with more, the first of each pair."""
    return -1.0 if classes == 2 else 1.0


@functools.lru_cache(4)
def _sides(classes: int) -> Matrix:
    """A row per class and a column per pair: 1 where it is the pair's first class, and -1 where it is the second."""
    members = np.column_stack(pairs_of(classes)).astype(np.int32)
    parts = np.tile(np.array([1, -1], np.int16), len(members)), members.ravel()
    sides = sparse.csc_array((*parts, np.arange(0, members.size + 1, 2, dtype=np.int32)), shape=(classes, len(members)))
    return sides.toarray().astype(np.float32) if classes <= _FEW_CLASSES else sides.tocsr()


def _votes(first_wins: Matrix, classes: int) -> Matrix:
    """A row per class. Class j is the second of j pairs, and has their votes unless the first wins."""
    return _sides(classes) @ first_wins.T + np.arange(classes, dtype=np.int16)[:, None]


def class_scores(values: Floats, classes: int) -> Floats:
    """Each class's votes, plus its summed decision values squeezed into (-1/3, 1/3), where they can only break ties."""
    confidence = sparse.csr_array(_sides(classes)) @ values.T  # Unlike BLAS, it sums a row alike in any batch.
    return np.ascontiguousarray((_votes(values >= 0, classes) + confidence / (3 * (np.abs(confidence) + 1))).T)


def winners(values: Floats, classes: int, break_ties: bool = False, order: tuple[int, ...] = ()) -> Ints:
    """The class with the most votes. A tie goes to the earliest, or to the first in ``order`` if that is given."""
    if break_ties and classes > 2:
        return np.asarray(class_scores(values, classes).argmax(axis=1))
    if order:
        pairs, signs = pairs_in_order(listed := np.array(order))
        return np.asarray(listed[winners(values[:, pairs] * signs, classes)])
    if classes == 2:
        return (values[:, 0] >= 0).astype(np.int64)
    return np.asarray(_votes(values > 0, classes).argmax(axis=0))
