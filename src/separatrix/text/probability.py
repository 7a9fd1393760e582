"""Probabilities as softmax(slope * scores), so the likeliest class is always the predicted one.

This is temperature scaling (Guo and others, On Calibration of Modern Neural Networks, 2017).
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from separatrix._types import Bools, Floats, Ints

FOLDS = 3
USUAL_SLOPE = 3.0


def log_probabilities(scores: Floats, slope: float) -> Floats:
    return np.asarray(log_softmax(slope * scores, axis=1))


def fitted_slope(scores_of: Callable[[Bools], Floats], codes: Ints, weight: Floats) -> float:
    """``scores_of`` gives the scores of some rows, by a model that was fitted on the others."""
    sizes, order = np.bincount(codes), np.argsort(codes, kind="stable")
    fold = np.empty(len(codes), np.int64)
    fold[order] = np.arange(len(codes)) % FOLDS
    fold[sizes[codes] == 1] = -1  # Never held out, so that every model knows every class.
    scores = np.zeros((len(codes), len(sizes)))
    for held_out in (fold == number for number in np.unique(fold[fold >= 0])):
        scores[held_out] = scores_of(held_out)

    def loss(log_slope: float) -> float:
        # The prior keeps the slope finite where no held-out row is wrong.
        given = log_probabilities(scores, np.exp(log_slope))[np.arange(len(codes)), codes]
        return float((log_slope - np.log(USUAL_SLOPE)) ** 2 - weight @ given)

    return float(np.exp(minimize_scalar(loss, bounds=(-7.0, 5.0), method="bounded").x))
