"""Probabilities from decision values: a sigmoid for each pair of classes, coupled into one distribution."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from separatrix._types import Floats, Ints
from separatrix.engine.problem import Solutions
from separatrix.engine.segments import Segments
from separatrix.svm.pairing import Pairs
from separatrix.svm.pairs import pairs_of

FOLDS = 5
SUREST = 1e-7  # No pair is surer than this, which keeps the coupling solvable and logarithms finite.


def fold_numbers(codes: Ints, random_state: np.random.RandomState) -> Ints:
    """Each class is dealt evenly over the folds. All pairs use the same folds."""
    shuffled, folds = random_state.permutation((codes >= 0).nonzero()[0]), np.full(codes.size, -1)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(shuffled.size) % FOLDS
    return folds


def held_out_values(
    pairs: Pairs, full: Solutions, folds: Ints, solve: Callable[[Pairs, Solutions], Solutions], *, at_once: bool
) -> Floats:
    """Each row's decision value from a model that has not seen it. A class's only row is never held out.

    ``full`` are the solutions with all the rows. ``solve`` gets the pairs with the held rows' weights at zero. They
    stay in, unable to move, to get their values. It gets one fold at a time, with multipliers to start from; or all
    ``at_once`` with none, which suits problems that are solved sooner than a start is made.
    """
    problems, values, fold, is_first = pairs.problems, _values(full), folds[pairs.row], pairs.sign > 0
    firsts = problems.sum(is_first)
    fold[np.where(is_first, problems.spread(firsts), problems.spread(problems.sizes - firsts)) == 1] = -1
    # Rows that are not support vectors leave the model as it is.
    changes = np.array([problems.max((fold == number) & (full.coef != 0)) for number in range(FOLDS)])
    changes[:, list(full.directions)] = False
    numbers, changed = changes.nonzero()
    for some in [numbers >= 0] if at_once else (numbers == number for number in range(FOLDS)):
        if some.any():
            rest, near, at = pairs.take(changed[some]), full.take(changed[some]), problems.take(changed[some])[1]
            is_held = fold[at] == rest.problems.spread(numbers[some])
            rest = rest._replace(weight=rest.weight * ~is_held, earlier=None if at_once else np.abs(near.coef))
            values[at[is_held]] = _values(solve(rest, near))[is_held]
    return values


def _values(solutions: Solutions) -> Floats:
    return np.asarray(solutions.expansion + solutions.problems.spread(solutions.bias[:, 0]))


def fit_sigmoid(values: Floats, sign: Floats, weight: Floats) -> tuple[float, float]:
    """`fit_sigmoids`, for one problem."""
    A, B = fit_sigmoids(values, sign, weight, Segments.of(values.size))
    return A.item(), B.item()


def fit_sigmoids(values: Floats, sign: Floats, weight: Floats, problems: Segments) -> tuple[Floats, Floats]:
    """Each problem's A and B of P(positive) = 1 / (1 + exp(A f + B)), by Platt's method, with A kept negative.

    Targets are moved in from 0 and 1 by one imaginary row of each class, so that separated classes give a finite fit.
    """
    total, each = problems.sum, problems.spread
    weight = weight / each(np.minimum(total(weight) / problems.sizes, 1.0))
    positives, negatives = total(weight * (sign > 0)), total(weight * (sign < 0))
    target = np.where(sign > 0, each((positives + 1) / (positives + 2)), each(1 / (negatives + 2)))
    widest = np.where(widest := problems.max(np.abs(values)), widest, 1.0)
    f, share = values / each(widest), weight / each(positives + negatives)

    def logit_and_loss(theta: Floats) -> tuple[Floats, Floats]:
        logit = each(theta[0]) * f + each(theta[1])
        return logit, total(share * (np.logaddexp(0, logit) - target * logit))

    theta = prior = np.array([np.zeros(len(problems)), np.log((positives + 1) / (negatives + 1))])
    logit, loss = logit_and_loss(theta)
    for _ in range(100):
        p = expit(logit)
        slope, curvature = share * (p - target), share * p * (1 - p)
        g, h = total(slope * f), total(slope)
        a, b, c = total(curvature * f * f) + 1e-12, total(curvature * f), total(curvature) + 1e-12
        step = np.array([c * g - b * h, a * h - b * g]) / (a * c - b * b)
        if not (goes_on := step[0] * g + step[1] * h >= 1e-16).any():
            break
        step *= goes_on
        while ((trial := logit_and_loss(theta - step))[1] > loss * (1 + 1e-12)).any():
            step /= 1 + (trial[1] > loss * (1 + 1e-12))
        theta, (logit, loss) = theta - step, trial
    # On few or hopeless rows, held-out values can point the wrong way. They then say next to nothing.
    return np.where(theta[0] > 0, -theta[0] / widest, -1e-3), -np.where(theta[0] > 0, theta[1], prior[1])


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
