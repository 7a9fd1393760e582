"""The least time that a fit or a prediction could take with plain NumPy: its kernel values and nothing else.

A solution cannot be verified without the value of each support vector with every row that it is a rival or a classmate
of. Each value is counted once, as a dense float32 product and one exponential, at this machine's best rates.
"""

import functools
import os
from typing import Any

import numpy as np
from racing import race


@functools.cache
def _seconds_each() -> tuple[float, float]:
    """For a multiply-add in a large product and for an exponential in the cache, on all cores."""
    square, exponents = np.ones((2000, 2000), np.float32), -np.ones(1 << 15, np.float32)
    out = np.empty_like(exponents)
    laps = race({"product": lambda: square @ square, "exp": lambda: [np.exp(exponents, out) for _ in range(500)]}, 4)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return laps["product"].seconds / 2000**3, laps["exp"].seconds / (500 * exponents.size * cores)


def _seconds(model: Any, values: float) -> float:
    multiply_add, exponential = _seconds_each()
    return values * (model.n_features_in_ * multiply_add + exponential * (model.kernel != "poly"))


def fit_floor(model: Any, y: np.ndarray) -> float:
    sizes, ends = np.unique(y, return_counts=True)[1], np.cumsum(model.n_support_)
    by_class = np.split(model.dual_coef_ != 0, ends[:-1], axis=1)
    rivals = sum(np.delete(sizes, own) @ is_used.sum(axis=1) for own, is_used in enumerate(by_class))
    return _seconds(model, float(rivals + sizes @ model.n_support_))


def predict_floor(model: Any, rows: int) -> float:
    return _seconds(model, float(rows * model.support_.size))
