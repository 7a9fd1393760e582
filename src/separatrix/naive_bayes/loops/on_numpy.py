"""Each loop in plain NumPy. Counts are added to a row for each class; scores, from a column for each class."""

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints
from separatrix.naive_bayes.loops.forms import ABOVE_THRESHOLD, AS_GIVEN, SparseRows

_quietly = np.errstate(all="ignore")  # Callers report an overflow, by column or by row.


def _zero_if_missing(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def any_outside(values: Floats, lowest: float, highest: float) -> bool:
    return bool(((values < lowest) | (values > highest)).any())


def presences(values: Floats, rule: int, threshold: float) -> Floats:
    if rule == ABOVE_THRESHOLD:
        return np.where(np.isnan(values), np.nan, values > threshold)
    return np.where((rule == AS_GIVEN) | (values == 0) | (values == 1), values, np.nan)


def find_bins(values: Floats, edges: Floats) -> Array:
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right")).astype(np.int32)


def levels_of(codes: Floats, starts: Floats) -> Ints:
    """Column j has the levels from ``starts[j]`` on. Cells with no level get one spare level at the end."""
    is_known = (codes >= 0) & (codes < np.diff(starts))
    return np.where(is_known, starts[:-1] + np.floor(codes), starts[-1]).astype(np.int64)


@_quietly
def count_moments(block: Floats, label: Ints, weight: Floats, tallies: Floats) -> None:
    """Moments about each class's first value, so that a far origin costs no digits."""
    rows = np.flatnonzero(weight)
    rows = rows[np.argsort(label[rows], kind="stable")]
    classes, starts = np.unique(label[rows], return_index=True)
    for c, own in zip(classes, np.split(rows, starts)[1:], strict=True):
        (count, origin, mean, scatter), values = tallies[c], block[own]
        is_present = ~np.isnan(values)
        first = values[is_present.argmax(axis=0), np.arange(block.shape[1])]
        origin[count == 0] = _zero_if_missing(first)[count == 0]
        weights, deviations = weight[own, np.newaxis] * is_present, _zero_if_missing(values - origin - mean)
        total = count + weights.sum(axis=0)
        step = (_zero_if_missing(weights / total) * deviations).sum(axis=0)
        scatter += (weights * (deviations - step) * (deviations - step)).sum(axis=0) + count * step * step
        mean += step
        count[:] = total


@_quietly
def count_totals(block: Floats, label: Ints, weight: Floats, totals: Floats) -> None:
    members = sparse.csc_array((weight, label, np.arange(len(label) + 1)), shape=(len(totals), len(label)))
    totals += np.asarray(members @ _zero_if_missing(block))


@_quietly
def count_sparse_totals(rows: SparseRows, label: Ints, weight: Floats, totals: Floats) -> None:
    sizes = np.diff(rows.starts)
    np.add.at(totals, (label.repeat(sizes), rows.columns), weight.repeat(sizes) * _zero_if_missing(rows.values))


def count_presences(
    block: Floats, label: Ints, weight: Floats, rule: int, threshold: float, on: Floats, off: Floats
) -> float:
    """Returns the weight of the cells that hold neither 0 nor 1."""
    presence = presences(block, rule, threshold)
    count_totals(presence, label, weight, on)
    count_totals(1 - presence, label, weight, off)
    return float(weight @ ((np.abs(block) > 0) & (block != 1)).sum(axis=1))


def highest_codes(block: Floats, weight: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(block[weight > 0], axis=0, initial=-1.0))


def count_codes(block: Floats, label: Ints, weight: Floats, starts: Floats, counts: Floats) -> None:
    np.add.at(counts, (label[:, np.newaxis], levels_of(block, starts)), weight[:, np.newaxis])


@_quietly
def count_bins(values: Floats, label: Ints, weight: Floats, edges: Floats, counts: Floats, means: Floats) -> None:
    used = ~np.isnan(values) & (weight > 0)
    at = label[used], find_bins(values[used], edges)
    is_new = counts[at] == 0  # Starting from one of its values, a bin of equal values has exactly that mean.
    means[at[0][is_new], at[1][is_new]] = values[used][is_new]
    np.add.at(counts, at, weight[used])
    np.add.at(means, at, (values[used] - means[at]) * (weight[used] / counts[at]))


def fill_buckets(values: Floats, label: Ints, weight: Floats, shift: int, counts: Floats, extents: Floats) -> int:
    """Group numbers that agree but for their last ``shift`` bits. ``extents`` gets their lowest, highest and rows.

    Returns the number of groups, or -1 if there are more than ``counts`` has room for.
    """
    for rows in (2 * len(counts), len(values)):  # Most shifts are refused on the first few rows.
        used = np.flatnonzero(~np.isnan(values[:rows]) & (weight[:rows] > 0))
        numbers = values[used] + 0.0  # Makes -0 into 0.
        keys, bucket = np.unique(numbers.view(np.int64) >> shift, return_inverse=True)
        if len(keys) > len(counts):
            return -1
    counts[:], extents[:] = 0.0, (np.inf, -np.inf, 0.0)
    np.add.at(counts, (bucket, label[used]), weight[used])
    np.minimum.at(extents[:, 0], bucket, numbers)
    np.maximum.at(extents[:, 1], bucket, numbers)
    np.add.at(extents[:, 2], bucket, 1.0)
    return len(keys)


@_quietly
def score_gaussian(block: Floats, mean: Floats, scale: Floats, log_peak: Floats, scores: Floats) -> None:
    for c in range(scores.shape[1]):
        z = (block - mean[:, c]) * scale[:, c]
        scores[:, c] += _zero_if_missing(log_peak[:, c] - z * z).sum(axis=1)


@_quietly
def score_sparse_linear(rows: SparseRows, weights: Floats, scores: Floats) -> None:
    entries = _zero_if_missing(rows.values), rows.columns, rows.starts
    amounts = sparse.csr_array(entries, shape=(len(scores), len(weights)), copy=True)
    amounts.eliminate_zeros()  # 0 log 0 = 0.
    scores += np.asarray(amounts @ weights)


def score_linear(block: Floats, weights: Floats, scores: Floats) -> None:
    rows, width = block.shape
    every_cell = SparseRows(block.reshape(-1), np.tile(np.arange(width), rows), np.arange(rows + 1) * width)
    score_sparse_linear(every_cell, weights, scores)


def score_presences(
    block: Floats, rule: int, threshold: float, log_on: Floats, log_off: Floats, scores: Floats
) -> None:
    presence = presences(block, rule, threshold)
    score_linear(presence, log_on, scores)
    score_linear(1 - presence, log_off, scores)


def score_codes(block: Floats, starts: Floats, log_prob: Floats, scores: Floats) -> None:
    levels = levels_of(block, starts)
    for c in range(scores.shape[1]):
        scores[:, c] += log_prob[levels, c].sum(axis=1)


def start_from(log_prior: Floats, scores: Floats) -> None:
    scores[:] = log_prior


def subtract_best(scores: Floats) -> bool:
    """Makes each row's best score 0. Rows with no finite best are left alone; returns whether there are any."""
    best = scores.max(axis=1, keepdims=True)
    scores -= np.where(np.isfinite(best), best, 0.0)
    return not np.isfinite(best).all()


@_quietly
def normalise(scores: Floats, logarithm: bool) -> None:
    """Turns rows whose best score is 0 into probabilities, or their logarithms."""
    odds = np.exp(scores)
    total = odds.sum(axis=1, keepdims=True)
    scores[:] = scores - np.log(total) if logarithm else odds / total
