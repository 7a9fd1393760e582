"""The optimality conditions in plain float64 NumPy. It shares no code with the engine, so that it can judge it."""

import itertools
import math

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial, Sigmoid


def dense(X):
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def kernel_matrix(model, X, Z):
    X, Z, gamma = dense(X), dense(Z), model._gamma
    if callable(model.kernel):
        return model.kernel(X, Z)
    if model.kernel == "rbf":
        if X.shape[1] <= 32:
            return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))
        X, Z = X - Z.mean(axis=0), Z - Z.mean(axis=0)
        return np.exp(-gamma * ((X**2).sum(axis=1)[:, None] + (Z**2).sum(axis=1) - 2 * X @ Z.T))
    if model.kernel == "laplacian":
        return np.exp(-gamma * cdist(X, Z, "cityblock"))
    if model.kernel == "poly":
        return (gamma * X @ Z.T + model.coef0) ** model.degree
    return np.tanh(gamma * X @ Z.T + model.coef0) if model.kernel == "sigmoid" else X @ Z.T


def exact_matrix(kernel, X, Z, precision=np.longdouble, *, sizes=False):
    """A kernel object's values by its textbook formula, or the ``sizes`` that their rounding errors follow."""
    if hasattr(kernel, "left"):
        left, right = (exact_matrix(part, X, Z, precision, sizes=sizes) for part in (kernel.left, kernel.right))
        return left + right if type(kernel) is type(Linear() + Linear()) else left * right
    if hasattr(kernel, "factor"):
        return kernel.factor * exact_matrix(kernel.kernel, X, Z, precision, sizes=sizes)
    X, Z = (np.asarray(kernel.transform(A) if isinstance(kernel, FeatureMap) else A, precision) for A in (X, Z))
    if isinstance(kernel, RBF | Laplacian):
        if sizes:
            return np.ones((len(X), len(Z)))
        size = np.square if isinstance(kernel, RBF) else np.abs
        return np.exp(-kernel.gamma * np.array([size(Z - x).sum(axis=1) for x in X]))
    products = np.einsum("ik,jk->ij", *((abs(X), abs(Z)) if sizes else (X, Z)))
    if not isinstance(kernel, Polynomial | Sigmoid):
        return products
    argument = kernel.gamma * products + (abs(kernel.coef0) if sizes else kernel.coef0)
    if isinstance(kernel, Polynomial):
        return argument**kernel.degree
    return argument + 1 if sizes else np.tanh(argument)


def expansion(model, X, vectors, coef):
    if model.kernel == "linear":
        return dense(X) @ np.array([math.fsum(coef * column) for column in dense(vectors).T])
    step = max(1, 2**22 // max(1, len(coef)))
    return np.concatenate(
        [kernel_matrix(model, X[at : at + step], vectors) @ coef for at in range(0, X.shape[0], step)]
    )


def pair_problems(model, y):
    """For each pair of classes: its rows, their signs, and their signed multipliers."""
    table = np.zeros((len(model.classes_) - 1, len(y)))
    table[:, model.support_] = dense(model.dual_coef_) * (-1 if len(model.classes_) == 2 else 1)
    for i, j in itertools.combinations(range(len(model.classes_)), 2):
        first, second = np.flatnonzero(y == model.classes_[i]), np.flatnonzero(y == model.classes_[j])
        sign = np.r_[np.ones(len(first)), -np.ones(len(second))]
        yield np.r_[first, second], sign, np.r_[table[j - 1, first], table[i, second]]


def violation(model, X, y, weights=1.0, slack=0.0):
    """LIBSVM's measure over all rows, worst over pairs. It also asserts that the multipliers are feasible.

    A multiplier within ``slack`` of its bound, relatively, counts as on it; a float32 model needs that.
    """
    y, worst = np.asarray(y), 0.0
    bounds = model.C * np.broadcast_to(weights, y.shape)
    for rows, sign, coef in pair_problems(model, y):
        alpha, upper = sign * coef, bounds[rows]
        assert (alpha >= 0).all()
        assert (alpha <= upper * (1 + slack)).all()
        assert abs(coef.sum()) <= (1e-11 + slack) * alpha.sum()
        pull = sign - expansion(model, X[rows], X[rows[coef != 0]], coef[coef != 0])
        below, above = alpha < upper * (1 - slack), alpha > 0
        rises, falls = np.where(sign > 0, below, above), np.where(sign > 0, above, below)
        worst = max(worst, pull[rises].max(initial=-np.inf) - pull[falls].min(initial=np.inf))
    return worst


def decision_values(model, X, y, Z):
    """A column per pair, in scikit-learn's signs."""
    flip = -1 if len(model.classes_) == 2 else 1
    problems = pair_problems(model, np.asarray(y))
    columns = [flip * expansion(model, Z, X[rows[coef != 0]], coef[coef != 0]) for rows, _, coef in problems]
    return np.column_stack(columns) + model.intercept_
