"""Platt's sigmoid for each pair of classes, from the values that sampled rows would get if left out of the fit."""

import numpy as np

from separatrix._types import Floats
from separatrix.budget.passes import BIN_EDGES, bins
from separatrix.budget.solver import LeftOut, Solver, Stage
from separatrix.svm.probability import fit_sigmoid

ROWS = 5000  # Of each class.


def _standing_for(rows: LeftOut, histogram: Floats) -> tuple[Floats, Floats]:
    """Held-out margins, and weights that match all the rows in each bin. A sample may miss a row of many copies."""
    places = bins(rows.margins)
    sampled = np.bincount(places, rows.weights, histogram.size)
    missed = np.flatnonzero((sampled == 0) & (histogram > 0))
    middles = BIN_EDGES[0] + (missed - 0.5) * (BIN_EDGES[1] - BIN_EDGES[0])
    weights = rows.weights * histogram[places] / sampled[places]
    return np.append(rows.held_out, middles), np.append(weights, histogram[missed])


def sigmoids_of(solver: Solver, stage: Stage, factors: Floats) -> Floats:
    """A and B, as two rows. Each class's weight is multiplied by its factor. It takes a pass."""
    found = []
    pairs = zip(solver.sides, solver.histograms(stage), solver.left_out(stage.stand_in, ROWS), strict=True)
    for (i, j), histograms, rows in pairs:
        (first, first_weights), (second, second_weights) = map(_standing_for, rows, histograms)
        sign = np.repeat([1.0, -1.0], [first.size, second.size])
        weights = np.append(factors[i] * first_weights, factors[j] * second_weights)
        found.append(fit_sigmoid(sign * np.append(first, second), sign, weights))
    return np.array(found).T
