"""Finds a model that is optimal and yet useless, because its decision value f hardly depends on the row.

The solver's own values of f clear most models at once. Only the others are evaluated, on a sample first.
"""

import math
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from separatrix._rows import row_count, take_rows
from separatrix._types import Floats, Ints
from separatrix._wording import counted, quoted
from separatrix.kernels.geometry import is_sparse
from separatrix.kernels.standard import RBF, Laplacian
from separatrix.svm.pairs import pairs_of

_OF_MARGIN = 0.05  # A classifier's f is flat if it moves by less, where the margin is 2 wide.
_OF_TARGETS = 0.01  # A regressor's is flat if it moves by less than this share of the targets' interquartile range.
_ROUNDING = 1e-12
_SAMPLE = 32
_MOST_FUNCTIONS = 5000  # Those of 100 classes. With more, even the sample would cost as much as the fit.
_FEWEST_ISLANDS = 100  # A few rows can lie far apart by design.
_SCALE = "scale the columns (StandardScaler)"


class IgnoredInputWarning(UserWarning):
    """The optimum gives every row nearly the same answer."""


def why_input_is_ignored(model: Any, X: Any, y: Any, weights: Floats) -> str | None:
    """What to tell the user of a model that has just been fitted on these rows, or None if it uses its input."""
    if model.certificate_.stop != "converged":
        return None
    squared_norms = model.record.optima.squared_norm
    if _has_only_islands(model, squared_norms):
        return (
            "The model ignores its input on new rows: gamma is so large that the kernel finds no two support vectors "
            f"alike, so any other row gets the intercept. Lower gamma, or {_SCALE}."
        )
    if isinstance(model, ClassifierMixin):
        return _of_classifier(model, X, squared_norms.size)
    if isinstance(model, RegressorMixin):
        return _of_regressor(model, X, y, weights)
    return None


def _has_only_islands(model: Any, squared_norms: Floats) -> bool:
    """Where k(x, x) = 1 and all other kernel values vanish, |w|² is the sum of the squared coefficients."""
    if type(model.record.kernel) not in (RBF, Laplacian) or model.support_.size < _FEWEST_ISLANDS:
        return False
    coef = model.dual_coef_.data if is_sparse(model.dual_coef_) else model.dual_coef_.ravel("K")
    diagonal = np.einsum("i,i", coef, coef)  # BLAS would leave its threads spinning on our cores.
    return bool(abs(squared_norms.sum() - diagonal) < 1e-6 * diagonal)


def _flat(model: Any, X: Any, within: float) -> tuple[Ints, Floats, Floats]:
    """The functions that move by at most ``within`` over the rows X, and their lowest and highest values."""
    known = model.record.optima.extremes
    if known.size == 2 and not math.isnan(known.item(0)):  # The solver has seen every row.
        return np.zeros(int(known.item(1) - known.item(0) <= within), np.int64), known[0], known[1]
    lowest, highest, rows = known[0], known[1], row_count(X)
    flat = np.arange(model.intercept_.size) if lowest.size == 1 else (~(highest > lowest + within)).nonzero()[0]

    def extremes(values: Floats) -> Floats:
        return _extremes(values[:, flat])

    for step in (-(-rows // _SAMPLE), 1):
        if flat.size:
            some = X if step == 1 else take_rows(X, np.arange(0, rows, step))
            lowest, highest = _extremes(model.record.values(some, extremes, model.device, model.n_jobs))
            is_flat = highest - lowest <= within
            flat, lowest, highest = flat[is_flat], lowest[is_flat], highest[is_flat]
    return flat, lowest, highest


def _extremes(values: Floats) -> Floats:
    return np.array([values.min(axis=0), values.max(axis=0)])


def _of_classifier(model: Any, X: Any, functions: int) -> str | None:
    if functions > _MOST_FUNCTIONS:
        return None
    flat, lowest, highest = _flat(model, X, _OF_MARGIN)
    if not flat.size:
        return None
    # A small C shrinks f towards its intercept. While the sign still changes, it still tells the classes apart.
    is_useless = (lowest > 0) | (highest < 0) | (highest - lowest <= _ROUNDING)
    if not is_useless.any():
        return None
    first, count = int(is_useless.argmax()), int(is_useless.sum())
    which = ""
    if count < functions:
        one, other = (quoted(model.classes_.tolist()[side[flat[first]]]) for side in pairs_of(model.classes_.size))
        which = f" between the classes {one} and {other}" + f", and in {counted(count - 1, 'more pair')}" * (count > 1)
    # The margin of the heavier class is where f settles when giving up the lighter one costs least.
    is_outweighed = abs(lowest[first]) > 0.5 and model.class_weight != "balanced"
    balance = 'If one class is rare, use class_weight="balanced" (--class-weight balanced). ' * bool(is_outweighed)
    return (
        f"The model ignores its input{which}: the optimum gives every training row nearly the same decision value, "
        f"and so one class. {balance}{'Otherwise, try' if balance else 'Try'} another kernel or "
        f"{'a larger C' if hasattr(model, 'C') else 'nu'}, or {_SCALE}."
    )


def _of_regressor(model: Any, X: Any, y: Any, weights: Floats) -> str | None:
    targets = np.asarray(y, np.float64).ravel()[weights.nonzero()]
    half_range = targets.item(targets.argmax()) / 2 - targets.item(targets.argmin()) / 2
    if not half_range:
        return None
    flat, lowest, highest = _flat(model, X, 2 * _OF_TARGETS * half_range)
    if not flat.size:
        return None
    # Against the whole range, one far target would make a good model look flat. Where most targets are equal, the
    # interquartile range is zero, and what is left is the solver's own tolerance.
    lower, upper = np.interp([0.25, 0.75], np.arange(targets.size) / (targets.size - 1), np.sort(targets))
    if highest[0] - lowest[0] > max(_OF_TARGETS * (upper - lower), 1e-3 * min(half_range, 1.0)):
        return None
    narrower = "a larger nu" if hasattr(model, "nu") else "a smaller epsilon"
    advice = f"Try a larger C, {narrower} or another kernel, or {_SCALE}."
    return (
        f"The model ignores its input: the optimum predicts about {lowest[0]:.4g} for every training row, though the "
        f"targets run from {targets.min():.4g} to {targets.max():.4g}. "
        + (advice if model.support_.size else f"They all lie within the tube; use {narrower}.")
    )
