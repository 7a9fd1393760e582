"""The order of classes and the folds that LIBSVM uses, so that cross-validation gives its figures."""

import collections
import itertools
from collections.abc import Iterator

import numpy as np

from separatrix._types import Floats, Ints


def class_order(labels: Floats) -> Floats:
    """By first appearance, except that +1 comes before -1 when there is no other class.

    >>> class_order(np.array([3, 1, 3, 2])).tolist(), class_order(np.array([-1, 1])).tolist()
    ([3, 1, 2], [1, -1])
    """
    classes = labels[np.sort(np.unique(labels, return_index=True)[1])]
    return classes[::-1] if classes.tolist() == [-1, 1] else classes


def _c_random() -> Iterator[int]:
    """What ``rand()`` gives on GNU/Linux when it is never seeded, as in svm-train: a lagged Fibonacci sequence.

    >>> next(_c_random())
    1804289383
    """
    seeds = [pow(16807, power, 2**31 - 1) for power in range(31)]
    recent = collections.deque(seeds + seeds[:3], maxlen=31)
    for drawn in itertools.count(-310):
        recent.append((recent[0] + recent[-3]) % 2**32)
        if drawn >= 0:
            yield recent[-1] >> 1


def _shuffled(rows: Ints, random: Iterator[int]) -> Ints:
    order = rows.tolist()
    for place in range(len(order)):
        other = place + next(random) % (len(order) - place)
        order[place], order[other] = order[other], order[place]
    return np.array(order)


def splits(labels: Floats, count: int, *, by_class: bool) -> Iterator[tuple[Ints, Ints]]:
    """Each fold's training rows and held-out rows. With more folds than rows, each row is a fold."""
    count, random = min(count, labels.size), _c_random()
    by_class = by_class and count < labels.size
    groups = (
        [np.flatnonzero(labels == label) for label in class_order(labels)] if by_class else [np.arange(labels.size)]
    )
    shares = [np.split(_shuffled(rows, random), np.arange(1, count) * rows.size // count) for rows in groups]
    folds = [np.concatenate(parts) for parts in zip(*shares, strict=True)]
    for number, held in enumerate(folds):
        if held.size == labels.size:
            raise ValueError("Cross-validation leaves no row to train on; give at least two rows of some class.")
        if held.size:
            yield np.concatenate(folds[:number] + folds[number + 1 :]), held
