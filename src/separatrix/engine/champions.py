"""Finds the winner among many dense linear classes by scoring few pairs: a class that wins all its own has won."""

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.engine.directions import largest_by_column

_ROUNDS = 4  # A row that has found no such class by then seldom has one.


class Champions:
    def __init__(self, directions: Floats, classes: int) -> None:
        """``directions`` has a row for each pair, in the order (0, 1), (0, 2), ..., and is positive for the first."""
        self._directions, self._largest = directions, largest_by_column(directions)
        first, second = np.triu_indices(classes, 1)
        self._pair, self._sign = np.zeros((classes, classes), np.int64), np.zeros((classes, classes))
        self._pair[first, second] = self._pair[second, first] = np.arange(first.size)
        self._sign[first, second], self._sign[second, first] = 1.0, -1.0
        self._totals = np.array([sign @ directions[pair] for pair, sign in zip(self._pair, self._sign, strict=True)])

    @np.errstate(over="ignore", invalid="ignore")
    def of(self, features: Floats, intercept: Floats) -> Ints:
        """Each row's unbeaten class, or -1 if none is found whose leads are all clear of rounding.

        The first guess has the largest sum of leads. A beaten one gives way to the rival that beat it by most.
        """
        offsets = self._sign * intercept[self._pair]
        guess = (features @ self._totals.T + offsets.sum(axis=1)).argmax(axis=1)
        # A lead this small has an intercept no larger than its terms, so it covers that rounding too.
        noise = 1e-15 * (features.shape[1] + 2) * (np.abs(features) @ self._largest)
        winners, waiting = np.full(guess.size, -1), np.flatnonzero(noise < 1e280)
        for _ in range(_ROUNDS):
            guessed = guess[waiting]
            for code in np.unique(guessed).tolist():
                rows = waiting[guessed == code]
                leads = features[rows] @ self._directions[self._pair[code]].T * self._sign[code] + offsets[code]
                leads[:, code] = np.inf
                winners[rows[leads.min(axis=1) > noise[rows]]] = code
                guess[rows] = leads.argmin(axis=1)
            waiting = waiting[winners[waiting] < 0]
        return winners
