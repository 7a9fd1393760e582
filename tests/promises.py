"""Holds a fit to what the manual promises, from outside: only the public API, judged in extended precision."""

import inspect
import itertools
import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.testing import assert_array_equal
from reference import dense, exact_matrix, pair_problems
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning

from separatrix import NotSeparableError, compiling, load, save
from separatrix.kernels import FeatureMap, Linear
from separatrix.svm import SVC, SVR, NuSVC, OneClassSVM

ROUNDING = 1e-9  # Of the sizes of an expansion's terms: far more than float64 loses, and far less than float32 does.
ON_BOUND = 1e-10  # Relatively. The nu formulations rescale their multipliers, which rounds them.
REFUSALS = ("overflow", "float64", "needs a positive semi-definite kernel")


class Function(NamedTuple):
    """One f of a model, with a multiplier for each entry. At the optimum, a free multiplier's row has f = target."""

    rows: Any
    coef: Any
    lower: Any
    upper: Any
    target: Any
    group: Any  # The multipliers of a group have a fixed sum.
    unit: float  # In which tol is counted.

    def violation(self, f):
        """LIBSVM's measure, or the distance of a row from its condition if the intercept makes that larger."""
        excess, worst = self.target - f, 0.0
        rises, falls = self.coef < self.upper * (1 - ON_BOUND), self.coef > self.lower * (1 - ON_BOUND)
        for group in (self.group == each for each in np.unique(self.group)):
            top, bottom = excess[group & rises].max(initial=-np.inf), excess[group & falls].min(initial=np.inf)
            worst = max(worst, top - bottom, top, -bottom)
        return float(worst / self.unit)


def _function(rows, coef, sign, bound, target, group, unit=1.0):
    return Function(rows, coef, np.where(sign < 0, -bound, 0), np.where(sign > 0, bound, 0), target, group, unit)


def functions(model, y, weights, *, has_boundary):
    if is_classifier(model):
        flip = -1 if len(model.classes_) == 2 else 1
        for rows, sign, coef in pair_problems(model, y):
            rows, sign, coef = (part[weights[rows] > 0] for part in (rows, flip * sign, flip * coef))
            if isinstance(model, SVC):
                yield _function(rows, coef, sign, np.longdouble(model.C) * weights[rows], sign, 0 * sign)
            else:
                bound = weights[rows] / weights[rows].sum() / model.nu * np.abs(coef).sum()
                yield _function(rows, coef, sign, bound, sign, sign)
        return
    rows = weights.nonzero()[0]
    coef = np.bincount(model.support_, dense(model.dual_coef_)[0], len(weights))[rows]
    if isinstance(model, OneClassSVM):
        ones, unit = np.ones(rows.size), min(1.0, abs(model.offset_[0])) if has_boundary else 1.0
        yield _function(rows, coef, ones, weights[rows], 0 * ones, ones, unit)
        return
    sign, epsilon = np.repeat([1, -1], rows.size), model.epsilon if isinstance(model, SVR) else model.epsilon_
    coef, rows = np.r_[np.maximum(coef, 0), np.minimum(coef, 0)], np.tile(rows, 2)
    target, unit = y[rows].astype(np.longdouble) - sign * epsilon, min(1.0, np.ptp(y[rows]) / 2) or 1.0
    yield _function(
        rows, coef, sign, np.longdouble(model.C) * weights[rows], target, sign * (not isinstance(model, SVR)), unit
    )


def values_of(model, X):
    return (model.predict(X) if is_regressor(model) else model.decision_function(X)).reshape(X.shape[0], -1)


def _is_given(case):
    return case.model.kernel == "precomputed" or inspect.isfunction(case.model.kernel)


def _features(case):
    """For a kernel that the model knows to be a dot product of features."""
    if _is_given(case) or not isinstance(case.kernel, Linear | FeatureMap):
        return None
    return np.longdouble(case.kernel.transform(case.cells) if isinstance(case.kernel, FeatureMap) else case.cells)


def _true_matrix(case, rows, columns):
    """A user's own kernel values are exact as they are given."""
    precision = np.float64 if _is_given(case) else np.longdouble
    return np.longdouble(exact_matrix(case.kernel, case.cells[rows], case.cells[columns], precision))


def check_witness(case, error):
    witness, in_class = np.longdouble(error.witness), [case.y == label for label in error.classes]
    assert witness.min() >= 0
    assert not witness[~(in_class[0] | in_class[1]) | (case.weights == 0)].any()
    assert all(abs(witness[side].sum() - 1) < 1e-14 for side in in_class)
    signed = sum(sign * side * witness / witness[side].sum() for sign, side in zip((1, -1), in_class, strict=True))
    used, rows = signed.nonzero()[0], np.flatnonzero((in_class[0] | in_class[1]) & (case.weights > 0))
    if (features := _features(case)) is not None:
        radius, apart = np.linalg.norm(features[rows], axis=1).max(), signed[used] @ features[used]
        assert np.linalg.norm(apart) <= (1e-13 if error.certain else 1e-7) * radius
        # Beside a sentinel, the radius says little. A proof must hold in each column, by the size of its other cells.
        typical = np.array([np.median(abs(column[column != 0])) if column.any() else 0 for column in features[rows].T])
        assert not error.certain or (abs(apart) <= 1e-9 * (abs(signed[used]) @ abs(features[used]) + typical)).all()
        return
    distance2 = signed[used] @ _true_matrix(case, used, used) @ signed[used]
    radius2 = max(_true_matrix(case, part, part).max() for part in np.array_split(rows, 1 + rows.size // 8))
    assert distance2 <= 1e-14 * radius2
    if error.certain:
        assert used.size == 2
        assert distance2 <= 0 if _is_given(case) else (case.cells[used[0]] == case.cells[used[1]]).all()


def true_values(case, probes, every_function):
    """Each function at these rows from its multipliers alone, and the sizes of the terms that make it."""
    model, count = case.model, len(case.y)
    coef = np.array([np.bincount(each.rows, each.coef, count) for each in every_function], np.longdouble).T
    used = coef.any(axis=1).nonzero()[0]
    if (features := _features(case)) is None or isinstance(model, OneClassSVM):
        sizes = exact_matrix(case.kernel, case.cells[probes], case.cells[used], sizes=True) @ abs(coef[used])
        return _true_matrix(case, probes, used) @ coef[used] + model.intercept_, sizes + abs(model.intercept_)
    # The multipliers' sum is zero only to rounding, which a far origin would magnify, so w is taken on centred rows.
    centre = np.median(features[used], axis=0) if used.size else 0 * features[0]
    w, w_sizes = (features[used] - centre).T @ coef[used], abs(features[used] - centre).T @ abs(coef[used])
    w_sizes += np.outer(np.ptp(features[:count], axis=0), abs(coef.sum(axis=0)) / ROUNDING)  # Any centre will do.
    anchor = abs(features[:count] - centre).sum(axis=1).argmin()
    offsets, at_anchor = features[probes] - features[anchor], values_of(model, case.X[[anchor]])
    return offsets @ w + at_anchor, (abs(features[probes]) + abs(features[anchor])) @ w_sizes + abs(at_anchor)


def check_predictions(model, X, values, rounding):
    """Wherever rounding cannot turn a sign."""
    if is_regressor(model):
        return
    if isinstance(model, OneClassSVM):
        expected = np.where(values[:, 0] > 0, 1, -1)
    else:
        pairs = np.array(list(itertools.combinations(range(len(model.classes_)), 2)))
        winners = np.where((values > 0) == (len(pairs) > 1), pairs[:, 0], pairs[:, 1])
        expected = model.classes_[np.array([np.bincount(each).argmax() for each in winners])]
    is_clear = (abs(values) > rounding).all(axis=1)
    assert_array_equal(model.predict(X)[is_clear], expected[is_clear])


def check_model(case, folder, warned):
    model, count, values = case.model, len(case.y), values_of(case.model, case.X)
    every_function = list(functions(model, case.y, case.weights, has_boundary="means nothing" not in warned))
    certificate = model.certificate_

    # A few support vectors, other rows and the new rows. Up to six at once take a route of their own.
    spread = [*model.support_[:: 1 + model.support_.size // 5], *range(0, count, 1 + count // 3)]
    probes = np.unique([*spread, abs(case.cells).max(axis=1).argmax(), *range(count, len(case.cells))])
    truth, sizes = true_values(case, probes, every_function)
    rounding = ROUNDING * sizes + 1e-300
    if np.isfinite(
        certificate.violation
    ):  # A hard margin that gave up on its units keeps w apart from the multipliers.
        assert (abs(values[probes] - truth) <= rounding).all(), f"f is not the kernel expansion; {certificate}"
        assert (abs(values_of(model, case.X[probes[-5:]]) - truth[-5:]) <= rounding[-5:]).all()
    check_predictions(model, case.X, values, np.median(rounding, axis=0) / 1000)
    check_predictions(model, case.X[probes[-5:]], values[probes[-5:]], rounding[-5:] / 1000)

    if not inspect.isfunction(model.kernel):
        save(model, folder / "model.spx")
        loaded = load(folder / "model.spx")
        assert loaded.certificate_.stop == certificate.stop
        assert_array_equal(values_of(loaded, case.X), values)

    if certificate.stop != "converged":
        return
    assert certificate.violation <= model.tol
    exactly = np.longdouble(values)
    exactly[probes] = truth
    for at, each in enumerate(every_function):
        assert ((each.lower * (1 + ON_BOUND) <= each.coef) & (each.coef <= each.upper * (1 + ON_BOUND))).all()
        total = model.nu * case.weights.sum() if isinstance(model, OneClassSVM) else 0
        assert abs(math.fsum(each.coef) - total) <= 1e-9 * abs(each.coef).sum(), "the multipliers' sum is off"
        found = each.violation(values[each.rows, at])
        assert found <= min(model.tol, certificate.violation + model.tol / 10), f"f contradicts {certificate}"
        assert each.violation(exactly[each.rows, at]) <= model.tol, f"the true expansion contradicts {certificate}"


def _fit_and_check(case, folder):
    model, X = case.model, case.X[: len(case.y)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("error", RuntimeWarning)
        try:
            if case.earlier is not None:
                model.set_params(**({"nu": model.nu / 2} if isinstance(model, NuSVC) else {}))
                model.fit(X, case.y, case.earlier)
                caught.clear()
            model.fit(X, case.y, case.weights)
        except NotSeparableError as error:
            check_witness(case, error)
            return "not separable"
        except ValueError as error:
            if case.strains and any(cause in str(error) for cause in REFUSALS):
                return "refused"
            raise
    stop, said = model.certificate_.stop, " ".join(str(each.message) for each in caught)
    assert (stop != "converged") == any(issubclass(each.category, ConvergenceWarning) for each in caught)
    assert stop == "converged" or case.strains or "margin is zero" in said, "an ordinary fit must converge"
    check_model(case, folder, said)
    return stop


def check(case, folder):
    """Fit the case and check the outcome, which is returned as a word."""
    with compiling("never" if case.on_numpy else "always"):
        return _fit_and_check(case, folder)
