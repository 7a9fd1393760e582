"""The figures by which LIBSVM describes the optimum of each problem that it solves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from separatrix._types import Floats, Ints
from separatrix.formats.libsvm.model import CLASSIFIERS, Model
from separatrix.svm.fitted import FittedSVM
from separatrix.svm.pairs import pairs_in_order, pairs_of

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Optimum:
    steps: int
    equivalent: tuple[str, float] | None  # The parameter with which the twin formulation has this solution.
    objective: float
    rho: float
    support: int
    bounded: int  # Support vectors whose multipliers are at their upper bound.


def optima_of(estimator: Any, model: Model, order: Ints, labels: Floats) -> tuple[Optimum, ...]:
    """``model`` lists the estimator's classes in ``order``; without classes, that is (0, 1)."""
    record: FittedSVM = estimator.record
    assert record.optima is not None
    by_pair, steps, found = abs(record.weights).tocsc(), np.atleast_1d(estimator.n_iter_), []
    classifies = model.svm_type in CLASSIFIERS
    sizes = np.unique(labels, return_counts=True)[1]
    factors = np.repeat(estimator.class_weight_, estimator.n_support_) if classifies else np.ones(by_pair.shape[0])
    for rho, pair, *places in zip(model.rho, pairs_in_order(order)[0], *pairs_of(order.size), strict=True):
        span, classes = slice(*by_pair.indptr[pair : pair + 2]), order[places]
        alpha, rows = by_pair.data[span], sizes[classes].sum() if classifies else labels.size
        squared_norm, objective = record.optima.squared_norm[pair], record.optima.objective[pair]
        equivalent, upper = None, getattr(estimator, "C", 1.0)
        if model.svm_type == "nu_svc":
            upper = alpha.sum() / (estimator.nu * rows)
            equivalent, objective = ("C", upper), squared_norm / 2
        elif model.svm_type == "nu_svr":
            equivalent = "epsilon", estimator.epsilon_
        elif model.svm_type == "epsilon_svr":
            equivalent = "nu", alpha.sum() / (upper * rows)
        elif model.svm_type == "c_svc" and not np.ptp(weights := estimator.class_weight_[classes]):
            equivalent = "nu", alpha.sum() / (upper * weights[0] * rows)
        bounded = np.count_nonzero(alpha >= upper * factors[by_pair.indices[span]] * (1 - _ROUNDING))
        found.append(Optimum(int(steps[pair]), equivalent, objective, rho, alpha.size, int(bounded)))
    return tuple(found)
