"""Probabilities from decision values: a sigmoid for each pair of classes, coupled into one distribution."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from separatrix._types import Floats, Ints
from separatrix.engine.problem import Solution
from separatrix.svm.pairing import Pair
from separatrix.svm.pairs import pairs_of

FOLDS = 5
SUREST = 1e-7  # No pair is surer than this, which keeps the coupling solvable and logarithms finite.


def fold_numbers(codes: Ints, random_state: np.random.RandomState) -> Ints:
    """Each class is dealt evenly over the folds. All pairs use the same folds."""
    shuffled, folds = random_state.permutation((codes >= 0).nonzero()[0]), np.full(codes.size, -1)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(shuffled.size) % FOLDS
    return folds


def held_out_values(
    pairs: list[Pair], full: list[Solution], folds: Ints, solve: Callable[[list[Pair], list[Solution]], list[Solution]]
) -> list[Floats]:
    """Each row's decision value from a model that has not seen it. A class's only row is never held out.

    ``full`` are the solutions with all the rows. ``solve`` gets the pairs with the held rows' weights at zero. They
    stay in, unable to move, to get their values.
    """
    values, own_folds = [each.expansion + each.bias[0] for each in full], [folds[pair.row] for pair in pairs]
    for pair, fold in zip(pairs, own_folds, strict=True):
        for side in (pair.sign > 0, pair.sign < 0):
            if np.count_nonzero(side) == 1:
                fold[side] = -1
    for number in range(FOLDS):
        held = [fold == number for fold in own_folds]
        # Rows that are not support vectors leave the model as it is.
        changed = [at for at, each in enumerate(full) if each.coef[held[at]].any() and each.direction is None]
        rest = [
            pairs[at]._replace(weight=pairs[at].weight * ~held[at], earlier=np.abs(full[at].coef)) for at in changed
        ]
        for at, solution in zip(changed, solve(rest, [full[at] for at in changed]), strict=True):
            values[at][held[at]] = solution.expansion[held[at]] + solution.bias[0]
    return values


def fit_sigmoid(values: Floats, sign: Floats, weight: Floats) -> tuple[float, float]:
    """A and B of P(positive) = 1 / (1 + exp(A f + B)), by Platt's method, with A kept negative.

    Targets are moved in from 0 and 1 by one imaginary row of each class, so that separated classes give a finite fit.
    """
    weight = weight / min(weight.mean(), 1.0)
    positives, negatives = weight[sign > 0].sum(), weight[sign < 0].sum()
    target = np.where(sign > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    spread = float(np.abs(values).max()) or 1.0
    design, share = np.array([values / spread, np.ones(values.size)]), weight / weight.sum()

    def loss(theta: Floats) -> float:
        logit = theta @ design
        return float(share @ (np.logaddexp(0, logit) - target * logit))

    theta = prior = np.array([0.0, np.log((positives + 1) / (negatives + 1))])
    current = loss(theta)
    for _ in range(100):
        p = expit(theta @ design)
        slope = design @ (share * (p - target))
        step = np.linalg.solve((design * (share * p * (1 - p))) @ design.T + 1e-12 * np.eye(2), slope)
        if step @ slope < 1e-16:
            break
        while (trial := loss(theta - step)) > current and np.abs(step).max() > 1e-12:
            step /= 2
        theta, current = theta - step, trial
    # On few or hopeless rows, held-out values can point the wrong way. They then say next to nothing.
    if theta[0] <= 0:
        return -1e-3, -float(prior[1])
    return -float(theta[0]) / spread, -float(theta[1])


def _couple(first_wins: Floats, classes: int) -> Floats:
    """The p that minimises sum (r_ji p_i - r_ij p_j)² with sum p = 1 (Wu, Lin and Weng, 2004, second method)."""
    first, second = pairs_of(classes)
    r = np.zeros((len(first_wins), classes, classes))
    r[:, first, second], r[:, second, first] = first_wins, 1 - first_wins
    quadratic = 1 - r * r.transpose(0, 2, 1)  # A constant changes nothing on sum p = 1, and makes the matrix regular.
    quadratic[:, np.arange(classes), np.arange(classes)] += (r**2).sum(axis=1)
    p = np.maximum(np.linalg.solve(quadratic, np.ones((len(r), classes, 1)))[..., 0], SUREST**2)
    return np.asarray(p / p.sum(axis=1, keepdims=True))


def _agreeing(p: Floats, predicted: Ints, lead: float) -> Floats:
    """Nearby distributions in which the predicted class is the likeliest: it pools with those above it, and then leads.

    Its lead grows with its own share, and ends where that share is the larger. So with two classes the new probability
    rises strictly with the old one, and rows keep their order.
    """
    own = p[np.arange(len(p)), predicted][:, None]
    boost = 1 + 1e-9 + lead * own
    close = ((p + own) / 2 * boost >= own).sum(axis=1) > 1
    shares, own, mine = p[close], own[close], np.arange(p.shape[1]) == predicted[close, None]
    others = -np.sort(-shares[~mine].reshape(len(shares), p.shape[1] - 1), axis=1)
    pooled_share = ((own + others.cumsum(axis=1)) / np.arange(2, p.shape[1] + 1)).max(axis=1, keepdims=True)
    pooled = np.where(mine, np.maximum(own, pooled_share * boost[close]), np.minimum(shares, pooled_share))
    p[close] = pooled / pooled.sum(axis=1, keepdims=True)
    return p


def class_probabilities(
    values: Floats, A: Floats, B: Floats, classes: int, agree_with: Ints | None, lead: float
) -> Floats:
    """``values`` has a column per pair, positive for its first class. ``agree_with`` holds the predicted classes."""
    first_wins = np.clip(expit(-(A * values + B)), SUREST, 1 - SUREST)
    p = np.hstack([first_wins, 1 - first_wins]) if classes == 2 else _couple(first_wins, classes)
    return p if agree_with is None else _agreeing(p, agree_with, lead)
