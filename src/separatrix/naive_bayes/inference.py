"""Choose a family for a column from its summary."""

import numpy as np
from scipy.special import ndtr, pdtr

from separatrix._types import Floats
from separatrix.naive_bayes.binning import edges_of, even_bins
from separatrix.naive_bayes.families.base import ratio
from separatrix.naive_bayes.survey import NumberSummary, Summary, WordSummary
from separatrix.tables.identifiers import MIN_IDENTIFIER_ROWS, SPREAD, UNIQUE_SHARE, is_named_id, may_be_serial

MAX_CATEGORIES = 250_000  # A column with more is a key into some other table, and its counts would fill memory.
MIN_ROWS_TO_JUDGE_SHAPE = 30

# What "clearly favour" means, in log-likelihood. Chance gives the first two; the third keeps a slight skew from
# outweighing the Gaussian's finer resolution, however many the rows.
CLEAR_GAIN, CLEAR_GAIN_PER_CLASS = 8.0, 2.0
CLEAR_GAIN_PER_ROW = 0.05
CLEAR_POISSON_GAIN = 2.0  # Less, since a Poisson has fewer parameters than a Gaussian to fit noise with.


def natural_family(summary: Summary) -> str:
    if isinstance(summary, WordSummary):
        return "text" if summary.kind == "text" else "categorical"
    histogram = summary.histogram
    values = histogram.highest
    if summary.kind == "boolean" or (histogram.shift == 0 and len(values) and np.isin(values, (0, 1)).all()):
        return "bernoulli"
    rows = histogram.counts.sum()
    if len(values) < 2 or rows < MIN_ROWS_TO_JUDGE_SHAPE or not np.isfinite(summary.moments.scatters).all():
        return "gaussian"

    starts = even_bins(histogram)
    counts, edges = np.add.reduceat(histogram.counts, starts, axis=1), edges_of(histogram, starts)
    moments = summary.moments
    if len(values) == 2:
        return "binned"
    best, fit = "gaussian", _gaussian_fit(summary, counts, edges)
    if summary.kind == "number" and summary.whole_numbers is not None and histogram.lowest[0] >= 0:
        poisson_fit = _fit(counts, pdtr(np.ceil(edges) - 1, moments.means), 0.0, 1.0) - len(counts)
        if poisson_fit > fit + CLEAR_POISSON_GAIN + len(counts):
            best, fit = "poisson", poisson_fit
    # A class that sits on one value fits a Gaussian of no width perfectly, and would veto every other value.
    is_degenerate = best == "gaussian" and ((moments.scatters == 0) & (moments.counts >= 5)).any()
    chance = CLEAR_GAIN + CLEAR_GAIN_PER_CLASS * len(counts)
    is_clear = _histogram_fit(counts) > fit + max(chance, CLEAR_GAIN_PER_ROW * rows)
    return "binned" if is_degenerate or is_clear else best


def is_constant(summary: Summary) -> bool:
    if isinstance(summary, WordSummary):
        return summary.values.distinct < 2
    return len(summary.histogram.lowest) < 2


def is_identifier(name: str | None, summary: Summary, position: int, width: int) -> bool:
    """Whether a column only names its rows. In a file sorted by label, a serial number would even seem to predict."""
    sample = summary.values if isinstance(summary, WordSummary) else summary.whole_numbers
    if sample is None or summary.kind not in ("category", "number") or not sample.total_rows:
        return False
    if sample.total_rows < MIN_IDENTIFIER_ROWS and not is_named_id(name or ""):
        return False
    if isinstance(summary, WordSummary):
        return sample.share_of_unique_rows > UNIQUE_SHARE or sample.distinct > MAX_CATEGORIES
    if (sample.rows > 1).any() or sample.share_of_unique_rows <= UNIQUE_SHARE:
        return False
    if not may_be_serial(name, position, width):
        return False
    step = int(np.gcd.reduce(sample.keys - sample.keys[0]))
    is_crowded = summary.histogram.highest[-1] - summary.histogram.lowest[0] < SPREAD * step * sample.total_rows
    return bool(is_crowded or is_named_id(name or ""))


def family_of_key(name: str | None, summary: Summary) -> str | None:
    """Numbers that are named as an id and do repeat, if only by weight, have no order. A new one must say nothing."""
    if not isinstance(summary, NumberSummary) or summary.kind != "number" or not is_named_id(name or ""):
        return None
    if summary.whole_numbers is None or summary.whole_numbers.distinct <= 2:
        return None
    return "categorical" if summary.whole_numbers.distinct <= MAX_CATEGORIES else "ignore"


# Every family is judged on the same question: how likely is each row's bin, given its class? Those with parameters
# pay one unit for each (Akaike's rule), and the histogram is judged with the row itself left out.


def _fit(counts: Floats, below_edges: Floats, below_all: Floats | float, below_none: Floats | float) -> float:
    ends = [np.broadcast_to(end, (len(counts), 1)) for end in (below_all, below_none)]
    probability = np.diff(np.hstack([ends[0], below_edges, ends[1]]), axis=1)
    return float((counts * np.log(np.maximum(probability, 1e-12))).sum())


def _gaussian_fit(summary: NumberSummary, counts: Floats, edges: Floats) -> float:
    moments, lowest, highest = summary.moments, summary.histogram.lowest, summary.histogram.highest
    # Probability spent beyond the data, as below zero for an amount, is lost.
    ends = lowest[0] - (lowest[1] - highest[0]) / 2, highest[-1] + (lowest[-1] - highest[-2]) / 2
    deviation = np.sqrt(ratio(moments.scatters, moments.counts))
    offsets = np.r_[ends[0], edges, ends[1]] - moments.means
    below = ndtr(ratio(offsets, deviation, np.where(offsets > 0, np.inf, -np.inf)))
    return _fit(counts, below[:, 1:-1], below[:, :1], below[:, -1:]) - 2 * len(counts)


def _histogram_fit(counts: Floats) -> float:
    others = np.maximum(counts - 1, 0) + 1
    return float(
        (counts * np.log(others / (np.maximum(counts.sum(axis=1, keepdims=True) - 1, 0) + counts.shape[1]))).sum()
    )
