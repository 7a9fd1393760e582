"""Learning curves: which rows each point trains on, and where two curves cross."""

import numpy as np

from separatrix._types import Array, Ints
from separatrix.selection.results import Crossing, Estimate, ModelResult

_FEWEST_ROWS = 10
_MOST_POINTS = 8


def curve_sizes(rows: int, classes: int) -> list[int]:
    """Round numbers below ``rows``, evenly spread on a log scale, at least about a doubling apart.

    >>> curve_sizes(275, 3)
    [10, 23, 52, 120]
    """
    fewest = max(_FEWEST_ROWS, 2 * classes)
    points = min(int(np.log2(max(rows / fewest, 1))), _MOST_POINTS - 1)
    return [max(fewest, int(float(f"{size:.2g}"))) for size in np.geomspace(fewest, rows, points + 1)[:-1]]


def dealt(rows: Ints, labels: Array, rng: np.random.Generator) -> Ints:
    """The rows in a random order of which every beginning has all the classes, in nearly their true shares."""
    rows = rng.permutation(rows)
    _, codes, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    rank = np.empty(rows.size)
    rank[np.argsort(codes, kind="stable")] = np.arange(rows.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rows[np.argsort(rank / sizes[codes], kind="stable")]


def crossing(generative: ModelResult, discriminative: ModelResult, final_lead: Estimate) -> Crossing:
    """``final_lead`` is the discriminative model's, on all its training rows."""
    names = generative.name, discriminative.name
    if final_lead.low <= 0:
        return Crossing(*names, "behind" if final_lead.high < 0 else "level")
    ours, theirs = discriminative.curve, generative.curve
    assert ours is not None
    assert theirs is not None
    trailing = np.flatnonzero(ours.accuracy[:-1] <= theirs.accuracy[: ours.sizes.size - 1])
    if not trailing.size:
        return Crossing(*names, "always ahead")
    return Crossing(*names, "overtakes", int(ours.sizes[trailing[-1]]), int(ours.sizes[trailing[-1] + 1]))
