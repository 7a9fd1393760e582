"""The one solver: it starts, descends, certifies and resumes a list of problems together.

Python costs a few calls for each of those phases, whether there is one large problem or thousands of tiny ones.
"""

from typing import NamedTuple

import numpy as np

from separatrix._types import Bools, Floats, Ints
from separatrix.engine import costs
from separatrix.engine.backend import Descent, Gram, Outcome
from separatrix.engine.certificate import NEGLIGIBLE, POLISHED, KernelOverflow, certify
from separatrix.engine.plan import Plan, plan_after_setback, plan_for
from separatrix.engine.problem import CONVERGED, PRECISION, Dual, Limits, Solution, Solutions, Variables
from separatrix.engine.starts.linear import head_start
from separatrix.engine.starts.wolfe import nearest_weights

# Times a polished goal: that goal and a negligible bound on either side. Such a violation needs no more descent.
_NEARLY = 3 * costs.POLISHED_SLACK


class _Course(NamedTuple):
    """What the solver keeps of each problem between its tries."""

    tol: Floats
    scale: Floats
    max_steps: Ints
    steps: Ints
    further: Floats  # A goal below tol that is worth some more steps, but is not promised; or infinity.
    patience: Ints  # The steps that are left for that goal.
    has_converged: Bools  # On an earlier try.
    least_violation: Floats
    setbacks: Ints  # Tries that did not halve the violation.


def solve_all(dual: Dual, gram: Gram, limits: Limits, near: Solutions | Solution | None = None) -> Solutions:
    """``near`` is any solution over the same variables; it saves computing the gradient at ``dual.start`` afresh."""
    count, scale = len(dual.problems), dual.scale()
    plan, zeros = plan_for(dual, gram, limits, scale, is_near=near is not None), np.zeros(count, np.int64)
    course = _Course(
        tol=np.zeros(count) + limits.tol,
        scale=scale,
        max_steps=zeros + limits.step_budget(dual.problems.longest),
        steps=zeros,
        further=POLISHED * scale if plan.polish else np.full(count, np.inf),
        patience=zeros + costs.FURTHER_STEPS,
        has_converged=np.zeros(count, bool),
        least_violation=np.zeros(count) + np.inf,
        setbacks=zeros.copy(),
    )
    return _finish(dual, _start(dual, gram, plan, course.tol, near), gram, plan, limits, course)


def solve(dual: Dual, gram: Gram, limits: Limits, near: Solution | None = None) -> Solution:
    """`solve_all`, for one problem."""
    return solve_all(dual, gram, limits, near).each()[0]


def _start(dual: Dual, gram: Gram, plan: Plan, tol: Floats, near: Solutions | Solution | None) -> Variables:
    v = dual.variables()
    if plan.start == "nearest points":
        v.coef[:] = dual.sign * nearest_weights(dual, gram)
    elif plan.start != "given":
        head_start(plan.start, dual, v, gram, tol)
    change = v.coef
    if near is not None:
        v.neg_gradient[:] -= near.expansion
        v.error[:], change = near.error, v.coef - near.coef
    if np.count_nonzero(change):
        values, error = gram.expansion(dual, change, np.arange(change.size), plan.precision)
        np.subtract(v.neg_gradient, values, out=v.neg_gradient)
        np.add(v.error, error, out=v.error)
    return v


def _finish(dual: Dual, v: Variables, gram: Gram, plan: Plan, limits: Limits, course: _Course) -> Solutions:
    """Descend and certify, and resume the problems whose certificates ask for it."""
    gram.watch.note(plan)
    descent, limits = gram.descent(dual, v, plan), limits._replace(tol=course.tol)
    earlier: list[Solutions] = []
    while True:
        outcome = _descend(descent, dual, v, plan, course)
        solutions = _certified(dual, v, gram, limits, course, outcome)
        if plan.polish and not np.count_nonzero(solutions.violation > np.minimum(course.tol, _NEARLY * course.further)):
            return solutions
        is_slow, has_failed = outcome.stop == "slow", solutions.stop == "precision"
        is_setback = _note_setbacks(course, solutions, has_failed & ~is_slow, outcome.stop == "precision")
        resume = is_slow | (has_failed & (course.setbacks < costs.MOST_SETBACKS))
        resume |= _aim_further(course, solutions, plan, gram)
        if not resume.any():
            break
        earlier.append(solutions.take(np.arange(resume.size)))
        has_trouble = (is_slow | is_setback).any()
        next_plan = plan_after_setback(plan, dual, gram, is_inexact=bool(is_setback.any())) if has_trouble else plan
        if next_plan != plan or not resume.all():  # Otherwise the descent goes on, with the kernel rows it has cached.
            del descent
            rest, variables = _Course._make(field[resume] for field in course), dual.problems.spread(resume)
            if next_plan.precision is not plan.precision:
                rest.least_violation[:], rest.setbacks[:] = np.inf, 0
            better = _finish(dual.pick(resume), v.take(variables), gram, next_plan, limits, rest)
            solutions.update(resume, better)
            break
    for tried in earlier:  # Where rounding has the upper hand, a later try can be far worse.
        is_better = (solutions.stop == "precision") & (tried.violation < solutions.violation)
        if is_better.any():
            solutions.update(is_better, tried._replace(steps=solutions.steps).take(is_better.nonzero()[0]))
    given_up = (solutions.stop != "converged") & ~resume
    if given_up.any() and not np.isfinite(gram.sample(dual.pick(given_up).row)[1]).all():
        raise KernelOverflow
    return solutions


def _descend(descent: Descent, dual: Dual, v: Variables, plan: Plan, course: _Course) -> Outcome:
    """Down to tol, and then for a limited time towards the further goal. That result is kept only if it is better."""
    goal = course.tol * costs.HEADROOM if plan.certify else course.tol
    # A batch limits its own time, and each run must fetch the kernel rows again.
    is_one_run = plan.descent == "batched"
    outcome = descent.run(np.minimum(goal, course.further) if is_one_run else goal, course.max_steps - course.steps)
    np.add(course.steps, outcome.steps, out=course.steps)
    if is_one_run:
        return outcome
    course.patience[:] += 2 * outcome.steps
    goes_on = (outcome.stop == "converged") & (outcome.violation > course.further)
    if not goes_on.any():
        return outcome
    coef, neg_gradient = v.coef.copy(), v.neg_gradient.copy()
    patience = np.minimum(course.patience, course.max_steps - course.steps)
    further = descent.run(np.where(goes_on, course.further, np.inf), patience)
    course.steps[:] += further.steps
    course.patience[:] = np.maximum(course.patience - further.steps, costs.FURTHER_STEPS // 10)
    if (is_worse := goes_on & (further.violation > outcome.violation)).any():
        undone = dual.problems.spread(is_worse)
        v.coef[undone], v.neg_gradient[undone] = coef[undone], neg_gradient[undone]
    return outcome


def _certified(dual: Dual, v: Variables, gram: Gram, limits: Limits, course: _Course, outcome: Outcome) -> Solutions:
    negligible, failure = NEGLIGIBLE * course.tol, PRECISION
    if limits.polish:
        negligible = np.minimum(negligible, costs.POLISHED_SLACK * course.further)
    if np.count_nonzero(outcome.stop != CONVERGED):
        is_cut_short = (outcome.stop == "max_iter") | (outcome.stop == "max_time")
        # A violation far above tol need not be known to a share of tol.
        negligible = np.maximum(negligible, NEGLIGIBLE * outcome.violation * is_cut_short)
        failure = np.where(is_cut_short, outcome.stop, PRECISION)
    return certify(dual, v, gram, limits, negligible, failure, course.steps.copy())


def _note_setbacks(course: _Course, solutions: Solutions, has_failed: Bools, is_stuck: Bools) -> Bools:
    """A corrected gradient usually finishes in a few steps. A try that does not halve the violation is a setback."""
    is_setback = has_failed & (is_stuck | (solutions.violation >= course.least_violation / 2))
    course.setbacks[:] += is_setback
    np.minimum(course.least_violation, solutions.violation, out=course.least_violation, where=has_failed)
    return is_setback


def _aim_further(course: _Course, solutions: Solutions, plan: Plan, gram: Gram) -> Bools:
    """The converged problems that are worth one more descent."""
    is_converged: Bools = (solutions.stop == "converged") & ~course.has_converged & plan.certify
    course.has_converged[is_converged] = True
    if plan.polish:  # Through w, the certificate finds a better gradient than the descent had.
        return is_converged & (solutions.violation > _NEARLY * course.further) & gram.is_explicit
    # With a large C and few errors, even a small violation costs much of the objective.
    fair_gap = course.tol / course.scale
    is_wide = is_converged & (solutions.gap > costs.WIDE_GAP * fair_gap) & plan.minds_gap
    course.further[is_wide] = solutions.violation[is_wide] * (fair_gap[is_wide] / solutions.gap[is_wide])
    return is_wide
