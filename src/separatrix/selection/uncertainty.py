"""95% intervals for what held-out rows measure."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from separatrix._types import Floats
from separatrix.selection.results import Estimate

_Z = float(ndtri(0.975))


def share(hits: Floats) -> Estimate:
    """Wilson's interval for the share of rows that were right.

    >>> found = share(np.repeat([1.0, 0.0], [8, 2]))
    >>> round(found.low, 3), round(found.high, 3)
    (0.49, 0.943)
    """
    p, pseudo = float(hits.mean()), _Z**2 / hits.size
    middle, half = (p + pseudo / 2) / (1 + pseudo), float(np.sqrt(pseudo * (p * (1 - p) + pseudo / 4))) / (1 + pseudo)
    return Estimate(p, min(max(middle - half, 0.0), p), max(min(middle + half, 1.0), p))


def lead(hits: Floats, rival_hits: Floats) -> Estimate:
    """One model's accuracy less another's. Only the rows on which they differ add doubt.

    One imaginary disagreement keeps a handful of rows from looking conclusive.
    """
    gaps = hits - rival_hits
    mean = float(gaps.mean())
    half = _Z * float(np.sqrt(((gaps - mean) ** 2).sum() + 1)) / gaps.size
    return Estimate(mean, mean - half, mean + half)


def across_folds(hits: Floats, fold_accuracies: Floats) -> Estimate:
    """`share`, widened to Student's interval over the folds: with few training rows, which ones matters most."""
    rows, folds = share(hits), fold_accuracies.size
    half = float(stdtrit(folds - 1, 0.975) * fold_accuracies.std(ddof=1) / np.sqrt(folds)) if folds > 1 else 0.0
    return Estimate(rows.value, max(min(rows.low, rows.value - half), 0.0), min(max(rows.high, rows.value + half), 1.0))


def without_each_fold(score: Callable[[Any], float], folds: Sequence[Any]) -> tuple[float, Floats]:
    """The score of all the folds' `Predictions` together, and of all but each in turn."""
    whole, fold = folds[0].joined(folds), np.repeat(np.arange(len(folds)), [len(each) for each in folds])
    others = [score(whole[fold != number]) for number in range(len(folds))] if len(folds) > 1 else []
    return score(whole), np.array(others)


def jackknife(value: float, without: Floats, most: float = np.inf) -> Estimate:
    """Student's interval for any score, from how it moves ``without`` each fold. It cannot exceed ``most``.

    For a mean over equal folds, it is the usual interval of their means:

    >>> found = jackknife(2.0, np.array([2.5, 2.0, 1.5]))  # The folds score 1, 2 and 3.
    >>> round(found.high - found.value, 3)  # 4.303 / √3
    2.484
    """
    without = without[np.isfinite(without)]
    folds = without.size
    half = float(stdtrit(folds - 1, 0.975) * np.sqrt((folds - 1) * without.var())) if folds > 1 else 0.0
    return Estimate(value, value - half, min(value + half, most))
