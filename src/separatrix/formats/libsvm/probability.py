"""Probabilities as LIBSVM defines them. Unlike an estimator's, they may favour another class than the votes do."""

import numpy as np
from scipy.special import expit

from separatrix._types import Floats
from separatrix.formats.libsvm.model import DENSITY_MARKS, Model
from separatrix.svm.pairs import pairs_of

_SUREST = 1e-7


def class_probabilities(model: Model, values: Floats) -> Floats:
    """``values`` has a column per pair, positive for its first class."""
    first_wins = np.clip(expit(-(model.probA * values + model.probB)), _SUREST, 1 - _SUREST)
    return np.hstack([first_wins, 1 - first_wins]) if model.nr_class == 2 else _coupled(first_wins, model.nr_class)


def _coupled(first_wins: Floats, classes: int) -> Floats:
    """Algorithm 2 of Wu, Lin and Weng (2004), which minimises p'Qp one class at a time.

    Solving exactly would be simpler, but LIBSVM stops early, and that shows in the third digit.
    """
    first, second = pairs_of(classes)
    r = np.zeros((len(first_wins), classes, classes))
    r[:, first, second], r[:, second, first] = first_wins, 1 - first_wins
    Q = -r * r.transpose(0, 2, 1)
    Q[:, np.arange(classes), np.arange(classes)] = (r**2).sum(axis=1)
    result, rows = np.full((len(r), classes), 1 / classes), np.arange(len(r))
    for _ in range(max(100, classes)):
        slopes = np.einsum("nij,nj->ni", Q, result[rows])
        level = (result[rows] * slopes).sum(axis=1)
        moving = np.abs(slopes - level[:, None]).max(axis=1) >= 0.005 / classes
        if not moving.any():
            break
        rows, Q, level = rows[moving], Q[moving], level[moving]
        p = result[rows]
        for t in range(classes):
            slope = (Q[:, t] * p).sum(axis=1)
            step = (level - slope) / Q[:, t, t]
            p[:, t] += step
            p /= (1 + step)[:, None]
            level = (level + step * (step * Q[:, t, t] + 2 * slope)) / (1 + step) ** 2
        result[rows] = p
    return result


def density_marks(values: Floats) -> Floats:
    """The middles of five equally full bands of training scores on each side of 0; none if a side has under five."""
    half = DENSITY_MARKS // 2
    outside, inside = np.sort(values[values < 0]), np.sort(values[values >= 0])
    if min(outside.size, inside.size) < half:
        return np.empty(0)
    steps = np.arange(half)
    edges = np.r_[outside[steps * outside.size // half], 0.0, inside[(steps + 1) * inside.size // half - 1]]
    return np.asarray((edges[:-1] + edges[1:]) / 2)


def normal_probabilities(marks: Floats, values: Floats) -> Floats:
    """Columns for normal and outlier. The first is the share of the marks that a score reaches."""
    normal = np.clip(np.searchsorted(marks, values, side="right") / DENSITY_MARKS, 0.001, 0.999)
    return np.column_stack([normal, 1 - normal])


def noise_scale(residuals: Floats) -> float:
    """The scale of a Laplace distribution: the mean size of the residuals within five standard deviations."""
    sizes = np.abs(residuals)
    return float(sizes[sizes <= 5 * np.sqrt(2) * sizes.mean()].mean())
