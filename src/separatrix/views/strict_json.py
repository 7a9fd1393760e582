"""JSON that every parser reads."""

import math
from typing import Any

import numpy as np


def strict(value: Any) -> Any:
    """``value`` in the types of strict JSON: NaN is null, and an infinity is spelt out."""
    if isinstance(value, np.ndarray | np.generic):
        return strict(value.tolist())
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
