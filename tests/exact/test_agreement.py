"""The exact and the floating-point solvers share no code, so each checks the other."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from separatrix import SVC, NaiveBayes, NotSeparableError, exact, load, save
from separatrix.kernels import RBF, FeatureMap, Linear, Polynomial

KERNELS = [Linear(), Polynomial(2), FeatureMap("x1, x1*x2"), 0.5 * Polynomial(2, coef0=0) + FeatureMap("abs(x2)")]


def problems(kernel_index):
    """Small grids, where duplicates, ties and collinear points are the rule."""
    random = np.random.default_rng(kernel_index)
    for _ in range(40):
        n = random.integers(2, 13)
        X = random.integers(-2, 3, (n, 2))
        y = X @ random.integers(-1, 2, 2) + random.choice([0, 2]) * random.normal(size=n) > 0
        y[0] ^= y.all() or not y.any()
        yield X, y


def exact_decisions(solution):
    return [float(output + solution.b) for output in solution.optimum.outputs]


@pytest.mark.parametrize("C", [0.125, 1, 10])
@pytest.mark.parametrize("index", range(len(KERNELS)))
def test_soft_margins_agree(index, C):
    for X, y in problems(index):
        model = SVC(kernel=KERNELS[index], C=C, tol=1e-9).fit(X, y)
        assert_allclose(
            model.decision_function(X), exact_decisions(exact.svm(X, y, kernel=KERNELS[index], C=C)), atol=1e-5
        )


@pytest.mark.parametrize("index", range(len(KERNELS)))
def test_hard_margins_and_witnesses_agree(index):
    kernel = KERNELS[index]
    for X, y in problems(index):
        solution, model = exact.svm(X, y, kernel=kernel), SVC(kernel=kernel, C=math.inf, tol=1e-9)
        if solution.separable:
            assert_allclose(model.fit(X, y).decision_function(X), exact_decisions(solution), atol=1e-5)
            assert model.margin_ == pytest.approx(float(solution.margin), rel=1e-6)
            continue
        with pytest.raises(NotSeparableError) as refusal:
            model.fit(X, y)
        images = kernel.feature_map(2).transform(X)
        for weights in (refusal.value.witness, np.array(solution.witness, dtype=float)):
            assert weights.min() >= 0
            assert_allclose([weights[y].sum(), weights[~y].sum()], 1)
            assert_allclose(weights[y] @ images[y], weights[~y] @ images[~y], atol=1e-6)


def test_composed_kernels_train_save_and_load(tmp_path):
    X, y = next(problems(1))
    kernel = 2 * RBF(0.5) * Linear() + FeatureMap("x1*x2, sin(x1)")
    save(SVC(kernel=kernel, tol=1e-9).fit(X, y), tmp_path / "model.spx")
    model, plain = load(tmp_path / "model.spx"), SVC(kernel="precomputed", tol=1e-9).fit(kernel(X), y)
    assert model.kernel == kernel
    assert_allclose(model.decision_function(X), plain.decision_function(kernel(X)), atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_naive_bayes_agrees(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, [2, 3, 40, 4, 4], (24, 5)).astype(float), np.arange(24) % (2 + seed % 2)
    X[1:][random.random((23, 5)) < 0.05] = np.nan
    columns = dict(enumerate(["bernoulli", "categorical", "gaussian", "counts", "counts"]))
    options = {"alpha": 0.5, "prior_alpha": 2, "ddof": seed % 3 % 2, "variance": "pooled" if seed < 4 else "per_class"}
    solution, model = (
        exact.naive_bayes(X, y, X[0], columns=columns, **options),
        NaiveBayes(columns, **options).fit(X, y),
    )
    assert_allclose([float(p) for p in solution.posterior.values()], model.predict_proba(X[:1])[0], rtol=1e-6)
    weights = model.to_logistic().weights
    for term, weight in solution.logistic.weights.items():
        if term != "x3":  # NaiveBayes centres a Gaussian column, which changes its linear weight.
            assert_allclose(np.array(weight, dtype=float), weights[term], rtol=1e-6, atol=1e-9)
