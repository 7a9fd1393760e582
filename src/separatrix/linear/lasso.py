"""The L1 penalty: minimises |w|₁ + loss(Xw) for a squared loss, by proximal Newton steps (Yuan, Ho and Lin, 2012).

Each step minimises |w|₁ plus the loss's quadratic model, a lasso problem, over a working set of columns. The dual is
``loss.dual`` alone, at multipliers b that are scaled down until no entry of X'b exceeds 1 in size.
"""

import numpy as np

from separatrix._types import Bools, Floats, Ints, Matrix
from separatrix.kernels.geometry import dense
from separatrix.linear.hessian import LARGEST_FACTOR, NARROW, Hessian, inverse_of
from separatrix.linear.losses import RowLoss
from separatrix.linear.problem import EXACT, Limits, Solution, Stopping, origin
from separatrix.linear.rows import Rows

_FEWEST_ENTERING = 150  # Otherwise the working set is at most three times the columns in use.
# Shares of the Hessian's diagonal that are added to it. Dependent columns then give a long step, which ends where a
# weight is 0. More damping keeps rounding from choosing among equal optima, and less serves nearly dependent columns.
_FIRST_DAMPING, _LEAST_DAMPING = 1e-6, 1e-12
_MOST_PASSES = 200
_MOST_FACES = 100
_LENGTHS = 0.5 ** np.arange(60)


def proximal_newton(rows: Rows, loss: RowLoss, limits: Limits, *, compiles: bool) -> Solution:
    best, model, stopping = origin(loss, rows.width), _Model(rows, limits, compiles), Stopping(limits)
    w, scores, iterations, earlier = best.w, loss.zeros(), 0, np.inf
    while True:
        multipliers, primal = loss.multipliers(scores), np.abs(w).sum() + loss.value(scores)
        gradient = model.move_to(multipliers, loss.curvature(multipliers))
        feasible = multipliers / max(np.abs(gradient).max(), 1.0)
        best = best.improved(w, primal, feasible, loss.dual(feasible))
        if stopping.is_due(best.gap, iterations, has_gained=primal < earlier * (1 - EXACT)):
            break
        iterations, earlier = iterations + 1, primal
        step = model.step(w, gradient, iterations)
        change, promised = rows.times(step), gradient @ step + (np.abs(w + step) - np.abs(w)).sum()
        for length in _LENGTHS:
            trial, trial_scores = w + length * step, scores + length * change
            if np.abs(trial).sum() + loss.value(trial_scores) <= primal * (1 + EXACT) + 0.01 * length * promised:
                w, scores = trial, trial_scores
                break
    return best._replace(primal=float(np.abs(best.w).sum() + loss.value(rows.times(best.w))), iterations=iterations)


class _Model:
    """The loss's quadratic model. With few columns its Hessian is kept; with many, only the rows that have a loss."""

    def __init__(self, rows: Rows, limits: Limits, compiles: bool) -> None:
        self._rows, self._limits, self._compiles, self._hessian = rows, limits, compiles, Hessian(rows, limits.watch)
        self._descends, self._accuracy = compiles, np.inf  # Descent serves until it once runs out of passes.

    def move_to(self, multipliers: Floats, curvature: Floats) -> Floats:
        """Returns the gradient there."""
        self._active, self._curvature = self._rows, curvature
        if self._rows.width > NARROW and (active := np.flatnonzero(multipliers != 0)).size < self._rows.count:
            self._active, self._curvature, multipliers = self._rows.take(active), curvature[active], multipliers[active]
        return -self._active.weighted_sum(multipliers)

    def step(self, w: Floats, gradient: Floats, iteration: int) -> Floats:
        """To the minimum of the model plus the penalty, or most of the way."""
        working, damping = _working_set(w, gradient), max(_FIRST_DAMPING * 0.3**iteration, _LEAST_DAMPING)
        start, slopes, step = w[working], gradient[working], np.zeros(w.size)
        if self._rows.width <= NARROW:
            gram = self._hessian.gram(self._curvature)[np.ix_(working, working)]
            gram += np.diag(damping * self._hessian.peaks[working])
            step[working] = _by_active_set(gram, slopes, start, start, self._limits) - start
            return step
        block, aim = self._active.transposed(working, np.sqrt(self._curvature)), start
        must_descend = self._compiles and working.size > LARGEST_FACTOR
        if self._descends or must_descend:
            # Once no column is left out, each step must also be finer than the last, or a long column's noise wins.
            is_whole = np.count_nonzero(np.abs(gradient) > 1) <= working.size
            self._accuracy = min(0.003 * _squared_violation(slopes, start), self._accuracy / 10 if is_whole else np.inf)
            aim, self._descends = _by_descent(block, slopes, start, self._accuracy, iteration)
        if not (self._descends or must_descend):
            gram = dense(block @ block.T)
            aim = _by_active_set(gram + np.diag(damping * gram.diagonal()), slopes, start, aim, self._limits)
        step[working] = aim - start
        return step


def _working_set(w: Floats, gradient: Floats) -> Ints:
    """The columns in use, and those others whose slope most outweighs the penalty."""
    is_working, strength = w != 0, np.abs(gradient)
    entering = ((strength > 1) & ~is_working).nonzero()[0]
    if entering.size > (room := max(2 * int(is_working.sum()), _FEWEST_ENTERING)):
        entering = entering[np.argpartition(-strength[entering], room)[:room]]
    is_working[entering] = True
    return np.flatnonzero(is_working)


def _squared_violation(gradient: Floats, w: Floats) -> float:
    violations = np.where(w != 0, gradient + np.sign(w), np.maximum(np.abs(gradient) - 1, 0.0))
    return float(violations @ violations)


def _by_descent(block: Matrix, gradient: Floats, w: Floats, accuracy: float, seed: int) -> tuple[Floats, bool]:
    """Most of the way to the model's minimum, and whether the passes sufficed.

    The lasso is the dual of a regression with epsilon = 1 on the rows of ``block``, so the same loop solves it.
    """
    from separatrix.linear.descent import Descent

    descent = Descent(Rows(block, 0.0))
    # The ridge is the same for all, so that the loop's gap is the violations' sum of squares over twice the ridge.
    ridge = 1e-6 * (descent.squares[descent.squares > 0].min(initial=1e300) if descent.squares.any() else 1.0)
    loss = RowLoss.of_targets(ridge * w - gradient, np.full(w.size, 0.5 / ridge), 1.0, squared=True)
    aim, most, goal = w.copy(), _MOST_PASSES * w.size, accuracy / (2 * ridge)
    # The loop measures its goal in duals, so it is given one that is too large for any step to change.
    visits = descent.passes(loss, aim, np.zeros(block.shape[1] + 1), np.arange(w.size), 1e150, goal / 1e150, most, seed)
    return aim, visits < most


def _by_active_set(gram: Floats, gradient: Floats, centre: Floats, w: Floats, limits: Limits) -> Floats:
    """The minimum, from w, of the model whose gradient at ``centre`` is given.

    While no sign changes the penalty is linear, so one solve gives the best point with the present signs. Weights that
    would cross 0 on the way stop there. Once none does, the columns whose slope outweighs the penalty enter.
    """
    if not np.isfinite(gram.diagonal()).all():
        raise OverflowError
    is_settled = False
    for _ in range(_MOST_FACES):
        limits.watch.check()
        slopes, signs = gradient + gram @ (w - centre), np.sign(w)
        entering = (w == 0) & (np.abs(slopes) > 1 + 1e-12) & (is_settled or not w.any())
        if is_settled and not entering.any():
            break
        signs[entering] = -np.sign(slopes[entering])
        step = _step_on_face(gram, slopes, signs, entering)
        crossing = (w * (w + step) < 0).nonzero()[0]
        if is_settled := not crossing.size:
            w = w + step
            continue
        # The first crossing is always a gain. A longer step that stops each weight at 0 often gains more.
        lengths = -w[crossing] / step[crossing]
        trials = w + np.geomspace(lengths.min(), 1, 8)[:, None] * step
        trials[trials * signs < 0] = trials[0, crossing[lengths.argmin()]] = 0.0
        moves = trials - w
        w = trials[(moves @ (slopes + signs) + ((moves @ gram) * moves).sum(axis=1) / 2).argmin()]
    return w


def _step_on_face(gram: Floats, slopes: Floats, signs: Floats, entering: Bools) -> Floats:
    """Newton's step for the weights that have a sign. An entering one that it moves the wrong way stays at 0."""
    is_free = signs != 0
    while True:
        free, step = is_free.nonzero()[0], np.zeros(signs.size)
        if not free.size:
            return step
        step[free] = -inverse_of(gram[np.ix_(free, free)], ridge=1e-100)((slopes + signs)[free])
        if not (is_wrong := entering & (step * signs < 0)).any():
            return step
        is_free &= ~is_wrong
