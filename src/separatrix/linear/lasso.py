"""The L1 penalty: minimises |w|₁ + loss(Xw) for a squared loss, by proximal Newton steps (Yuan, Ho and Lin, 2012).

Each step minimises |w|₁ plus the loss's quadratic model, a lasso problem, over a working set of columns. The dual is
``loss.dual`` alone, at multipliers b that are scaled down until no entry of X'b exceeds 1 in size.
"""

import numpy as np

from separatrix._types import Bools, Floats, Ints, Matrix
from separatrix.linear.hessian import LARGEST_FACTOR, NARROW, Hessian, inverse_of
from separatrix.linear.losses import RowLoss
from separatrix.linear.newton import PATIENCE
from separatrix.linear.problem import EXACT, MOST_EXTRA, Limits, Solution, origin
from separatrix.linear.rows import Rows

_FEWEST_ENTERING = 150  # Otherwise the working set is at most three times the columns in use.
# Shares of the Hessian's diagonal that are added to it. Dependent columns then give a long step, which ends where a
# weight is 0. More damping keeps rounding from choosing among equal optima, and less serves nearly dependent columns.
_FIRST_DAMPING, _LEAST_DAMPING = 1e-6, 1e-12
_MOST_PASSES = 200
_MOST_FACES = 100
_LENGTHS = 0.5 ** np.arange(60)


def proximal_newton(rows: Rows, loss: RowLoss, limits: Limits, *, compiles: bool) -> Solution:
    hessian, best = Hessian(rows, limits.watch), origin(loss, rows.width)
    w, scores, iterations, idle, extra, is_well_conditioned = best.w, loss.zeros(), 0, 0, 0, compiles
    accuracy = np.inf
    while True:
        limits.report(best.gap)
        multipliers = loss.multipliers(scores)
        active = np.flatnonzero(multipliers != 0)
        if rows.width <= NARROW or active.size == rows.count:
            active, active_rows = slice(None), rows
        else:
            active_rows = rows.take(active)
        gradient, primal = -active_rows.weighted_sum(multipliers[active]), np.abs(w).sum() + loss.value(scores)
        feasible = multipliers / max(np.abs(gradient).max(), 1.0)
        before, best = best, best.improved(w, primal, feasible, loss.dual(feasible))
        is_idle = iterations and best.primal > before.primal * (1 - EXACT) and not best.gap < 0.9 * before.gap
        idle, extra = idle + 1 if is_idle else 0, extra + (best.gap <= limits.tol)
        if best.gap <= limits.goal or iterations >= limits.max_iter or idle >= PATIENCE or extra > MOST_EXTRA:
            break
        working, curvature, iterations = _working_set(w, gradient), loss.curvature(multipliers), iterations + 1
        is_whole = np.count_nonzero(np.abs(gradient) > 1) <= working.size
        start, slopes = w[working], gradient[working]
        damping = max(_FIRST_DAMPING * 0.3**iterations, _LEAST_DAMPING)
        if rows.width <= NARROW:
            gram = hessian.gram(curvature)[np.ix_(working, working)] + np.diag(damping * hessian.peaks[working])
            aim = _by_active_set(gram, slopes, start, start, limits)
        else:
            block = active_rows.transposed(working, np.sqrt(curvature[active]))
            aim, is_large = start, working.size > LARGEST_FACTOR
            if compiles and (is_well_conditioned or is_large):
                accuracy = min(0.003 * _squared_violation(slopes, start), 0.1 * accuracy if is_whole else np.inf)
                aim, is_well_conditioned = _by_descent(block, slopes, start, accuracy, iterations)
            if not (is_well_conditioned or (compiles and is_large)):
                gram = (block @ block.T).toarray() if rows.is_sparse else block @ block.T
                aim = _by_active_set(gram + np.diag(damping * gram.diagonal()), slopes, start, aim, limits)
        step = np.zeros(rows.width)
        step[working] = aim - start
        change, promised = rows.times(step), slopes @ (aim - start) + (np.abs(aim) - np.abs(start)).sum()
        for length in _LENGTHS:
            trial, trial_scores = w + length * step, scores + length * change
            if np.abs(trial).sum() + loss.value(trial_scores) <= primal * (1 + EXACT) + 0.01 * length * promised:
                w, scores = trial, trial_scores
                break
    return best._replace(primal=float(np.abs(best.w).sum() + loss.value(rows.times(best.w))), iterations=iterations)


def _working_set(w: Floats, gradient: Floats) -> Ints:
    """The columns in use, and those others whose slope most outweighs the penalty."""
    is_working, strength = w != 0, np.abs(gradient)
    entering = ((strength > 1) & ~is_working).nonzero()[0]
    if entering.size > (room := max(2 * int(is_working.sum()), _FEWEST_ENTERING)):
        entering = entering[np.argpartition(-strength[entering], room)[:room]]
    is_working[entering] = True
    return is_working.nonzero()[0]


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
