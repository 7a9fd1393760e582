"""From counts to probabilities."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._types import Floats
from separatrix._wording import quoted
from separatrix.tables.words import meaning_of

# The share of a column's variance that is added to its variance in each class, so that none is zero.
VARIANCE_GUARD = 1e-9


@dataclass(frozen=True)
class Smoothing:
    alpha: Any = 1.0  # A pseudo-count for every value, an array over the columns, or a mapping by value.
    ddof: float = 0
    pooled: bool = False
    var_smoothing: float = VARIANCE_GUARD

    def pseudo_counts(self, values: Sequence[Any]) -> Floats:
        """One for each of ``values``. Those that a mapping leaves out get none."""
        if not isinstance(self.alpha, Mapping):
            return np.broadcast_to(np.asarray(self.alpha, dtype=np.float64), len(values))
        by_meaning = {meaning_of(value): count for value, count in self.alpha.items()}
        return np.array([self.alpha.get(v, by_meaning.get(meaning_of(v), 0)) for v in values], dtype=np.float64)


def log_shares(counts: Floats, pseudo_counts: Floats) -> Floats:
    """log((count + pseudo-count) / their sum over the last axis), for counts with the classes on the first axis.

    An unsmoothed class with no counts at all would give 0/0. It takes the shares of all classes together.

    >>> np.exp(log_shares(np.array([[3.0, 1.0], [0.0, 0.0]]), np.zeros(2)))
    array([[0.75, 0.25],
           [0.75, 0.25]])
    """
    shares = counts + pseudo_counts
    totals = shares.sum(axis=-1, keepdims=True)
    if not np.isfinite(totals).all():
        raise ValueError("The counts add up to more than a float can hold; scale them or the weights down.")
    if not totals.all():
        shares = np.where(totals > 0, shares, shares.sum(axis=0))
        totals = shares.sum(axis=-1, keepdims=True)
    shares /= np.where(totals > 0, totals, 1.0)
    return log(shares, out=shares)


def log(values: Floats, out: Floats | None = None) -> Floats:
    """The logarithm, with no warning for a zero: that is a veto, not an accident."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values, out=out))


def check_amount(name: str, value: Any) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name}={quoted(value)} is not valid; use a number from 0 up.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name}={quoted(value)} is not valid; use True or False.")


def checked_priors(priors: Any, classes: int) -> Floats:
    try:
        values = np.array(priors, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"The priors {priors!r} are not numbers; give one probability per class.") from None
    if values.shape != (classes,):
        raise ValueError(f"Number of priors must match number of classes: got {values.size} for {classes} classes.")
    if not np.isclose(values.sum(), 1):
        raise ValueError(f"The sum of the priors should be 1, not {values.sum():g}; divide them by their sum.")
    if values.min() < 0:
        raise ValueError(f"Priors must be non-negative, but one is {values.min():g}.")
    return values
