"""JSON that every parser reads."""

import json
import math
from typing import Any

import numpy as np


def to_json(document: Any) -> str:
    """One line of ASCII, in which NaN is null and an infinity is spelt out."""
    return json.dumps(_strict(document), default=str)


def _strict(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _strict(value.tolist())
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
