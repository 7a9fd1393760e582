"""Where to cut a column of numbers into bins. A set of bins is the first histogram bucket of each."""

import math

import numpy as np
from scipy.special import xlogy

from separatrix._types import Floats, Ints
from separatrix.naive_bayes.families.base import ratio
from separatrix.naive_bayes.survey import Histogram

MAX_BINS = 64
BINS_PER_CUBE_ROOT = 2  # Of the rows in a class: the Rice rule.
COST_PER_PARAMETER = 2.0  # In log-likelihood. Twice Akaike's, because the cuts are themselves chosen to fit.
MAX_JOINED_SHARE = 1 / 8  # Keeps the column's shape for sampling, and some resolution for rows that come later.


def even_bins(histogram: Histogram, fineness: int = 1) -> Ints:
    """A value common enough to fill a bin has its own; the rest share bins equally."""

    def bins_for(rows: float) -> int:
        return fineness * min(max(round(BINS_PER_CUBE_ROOT * math.cbrt(rows / len(histogram.counts))), 2), MAX_BINS)

    weights = histogram.counts.sum(axis=0)
    is_common = weights >= weights.sum() / bins_for(weights.sum())
    rare = np.where(is_common, 0.0, weights)
    quantile = np.floor(ratio(np.cumsum(rare) - rare / 2, rare.sum()) * bins_for(rare.sum()))
    return np.flatnonzero(np.r_[True, (quantile[1:] != quantile[:-1]) | is_common[1:] | is_common[:-1]])


def telling_bins(histogram: Histogram) -> Ints:
    """Fine bins, joined wherever their shares of the classes differ only by chance. The best such set, exactly."""
    if len(histogram.counts) < 2:
        return even_bins(histogram)
    fine = even_bins(histogram, fineness=2)
    before = np.pad(np.add.reduceat(histogram.counts, fine, axis=1).cumsum(axis=1), [(0, 0), (1, 0)])
    largest, cost = MAX_JOINED_SHARE * before[:, -1].sum(), COST_PER_PARAMETER * (len(before) - 1)
    best, last_start = np.zeros(len(fine) + 1), np.zeros(len(fine) + 1, dtype=np.int64)
    for stop in range(1, len(fine) + 1):
        counts = before[:, [stop]] - before[:, :stop]
        rows = counts.sum(axis=0)
        fit = best[:stop] + xlogy(counts, ratio(counts, rows)).sum(axis=0) - cost
        fit[:-1][rows[:-1] > largest] = -np.inf
        last_start[stop], best[stop] = fit.argmax(), fit.max()
    starts = [last_start[-1]]
    while starts[-1]:
        starts.append(last_start[starts[-1]])
    return fine[starts[::-1]]


def edges_of(histogram: Histogram, starts: Ints) -> Floats:
    below, above = histogram.highest[starts[1:] - 1], histogram.lowest[starts[1:]]
    middle = below / 2 + above / 2
    return np.where(middle > below, middle, above)


def bin_edges(histogram: Histogram, *, saw_all_rows: bool) -> tuple[float, ...]:
    """A first batch may lack whole classes, so its labels have no say in the cuts."""
    if not len(histogram.lowest):
        return ()
    return tuple(edges_of(histogram, telling_bins(histogram) if saw_all_rows else even_bins(histogram)).tolist())
