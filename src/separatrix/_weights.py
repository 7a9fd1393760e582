"""Sample weights: a weight of k stands for k copies of a row."""

from typing import Any

import numpy as np

from separatrix._types import Floats


def checked_weights(sample_weight: Any, count: int, *, may_all_be_zero: bool = False) -> Floats:
    """A new array with a weight for each of ``count`` rows. Only one batch among others may weigh nothing."""
    if sample_weight is None:
        return np.ones(count)
    weights = np.array(sample_weight, dtype=np.float64)
    weights = np.full(count, weights) if weights.ndim == 0 else weights
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {count} rows; give one weight for each.")
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = int(valid.argmin())
        raise ValueError(f"sample_weight[{row}] is {weights[row]}; weights must be finite and not negative.")
    if not (may_all_be_zero or weights.any()):
        raise ValueError("Every sample weight is zero; at least one must be above zero.")
    return weights
