"""The nu, regression and one-class problems in plain float64 NumPy, for any model with scikit-learn's attributes."""

from typing import NamedTuple

import numpy as np
from reference import dense, expansion, pair_problems


class Verdict(NamedTuple):
    objective: float  # In LIBSVM's scaling, summed over pairs of classes.
    violation: float  # In LIBSVM's scaling, worst over pairs.
    as_stored: float  # The violation in the units of the decision function; it differs only for NuSVC.


def _violation(pull, coef, lower, upper, slack):
    """Within one equality constraint."""
    room = slack * (upper - lower)
    assert ((coef >= lower - room) & (coef <= upper + room)).all()
    rises, falls = coef < np.where(upper > 0, upper - room, 0), coef > np.where(lower < 0, lower + room, 0)
    return max(0.0, pull[rises].max(initial=-np.inf) - pull[falls].min(initial=np.inf))


def _values(model, X, coef):
    return expansion(model, X, X[coef != 0], coef[coef != 0]) if coef.any() else np.zeros(len(coef))


def _nu_classifier(model, X, y, weights, slack):
    objective = worst = worst_as_stored = 0.0
    for rows, sign, stored in pair_problems(model, y):
        upper = weights[rows]
        rho = model.nu * upper.sum() / np.abs(stored).sum()
        coef = stored * rho
        assert abs(coef.sum()) <= 100 * slack * np.abs(coef).sum()
        values = _values(model, X[rows], coef)
        bounds = np.minimum(sign * upper, 0), np.maximum(sign * upper, 0)
        violation = max(
            _violation(-values[side], coef[side], bounds[0][side], bounds[1][side], 100 * slack)
            for side in (sign > 0, sign < 0)
        )
        objective += coef @ values / 2
        worst, worst_as_stored = max(worst, violation), max(worst_as_stored, violation / rho)
    return Verdict(objective, worst, worst_as_stored)


def dual_of(model, X, y=None, weights=1.0, slack=1e-12):
    """It also asserts that the multipliers are feasible. One within ``slack`` of a bound, relatively, is on it."""
    name, weights = type(model).__name__, np.broadcast_to(weights, X.shape[:1])
    if name == "NuSVC":
        return _nu_classifier(model, X, np.asarray(y), weights, slack)
    coef = np.zeros(X.shape[0])
    coef[model.support_] = dense(model.dual_coef_)[0]
    values, zeros = _values(model, X, coef), np.zeros(coef.size)
    if name == "OneClassSVM":
        assert abs(coef.sum() / (model.nu * weights.sum()) - 1) <= 100 * slack
        violation = _violation(-values, coef, zeros, weights, slack)
        return Verdict(coef @ values / 2, violation, violation)
    upper, epsilon = model.C * weights, model.epsilon if name == "SVR" else 0.0
    assert abs(coef.sum()) <= 100 * slack * np.abs(coef).sum()
    up = (y - values - epsilon, np.maximum(coef, 0), zeros, upper)
    down = (y - values + epsilon, np.minimum(coef, 0), -upper, zeros)
    if name == "SVR":
        violation = _violation(*map(np.concatenate, zip(up, down, strict=True)), slack)
    else:
        assert np.abs(coef).sum() <= model.nu * upper.sum() * (1 + 100 * slack)
        violation = max(_violation(*up, slack), _violation(*down, slack))
    return Verdict(coef @ values / 2 - coef @ y + epsilon * np.abs(coef).sum(), violation, violation)
