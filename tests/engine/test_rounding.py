"""The certificate rests on the evaluators' error bounds, so they are checked against extended precision."""

import os
import subprocess
import sys

import numpy as np
import pytest
from reference import exact_matrix
from scipy import sparse

from separatrix import SVC
from separatrix._progress import Watch
from separatrix._vectors import HAS_INTEGER_PRODUCTS
from separatrix.engine.cpu.backend import BACKEND
from separatrix.engine.cpu.evaluators import evaluator_for
from separatrix.engine.cpu.grid import Grid
from separatrix.kernels import RBF, Laplacian, Polynomial, Sigmoid


@pytest.mark.parametrize("columns", [1, 7, 131, 300])
@pytest.mark.parametrize("shape", ["normal", "far", "outliers", "sparse"])
@pytest.mark.parametrize("family", [RBF, Laplacian, Polynomial, Sigmoid])
def test_the_error_bound_holds_and_is_small(family, shape, columns):
    random = np.random.default_rng(columns)
    X = random.normal(size=(149, columns))
    X = {"far": X + 1e3, "outliers": X * np.exp(2 * X[:, :1]), "sparse": X * (abs(X) > 1.8)}.get(shape, X)
    kernel, rows, weights = family(gamma=1 / columns), np.arange(149), random.normal(size=149)
    gram = BACKEND.gram(kernel, sparse.csr_array(X) if shape == "sparse" else X, None, 1, 0, Watch())
    exact = exact_matrix(kernel, X, X)
    for precision in [np.float64, np.float32][: 1 + gram.traits.has_float32]:
        values, bound = gram.sums(rows, rows, weights, precision)
        assert (abs(values - exact @ weights) <= bound).all()
        if shape in ("normal", "sparse") and family in (RBF, Laplacian):
            assert (bound <= 1e4 * np.finfo(precision).eps * (abs(exact) @ abs(weights))).all()


GRIDS = {
    "whole numbers": lambda k: k,
    "pixels": lambda k: k / 255,
    "float32": lambda k: (k / 255).astype(np.float32),
    "shifted by column": lambda k: k * 0.37 - 50 * np.arange(k.shape[1]),
    "three thousand levels": lambda k: 11 * k + k % 2,
}


@pytest.mark.skipif(not HAS_INTEGER_PRODUCTS, reason="this processor cannot multiply 16-bit integers in pairs")
@pytest.mark.parametrize("columns", [49, 1030])
@pytest.mark.parametrize("grid", GRIDS)
def test_rows_on_a_grid_keep_the_bound_whatever_they_meet(grid, columns):
    random = np.random.default_rng(columns)
    X = GRIDS[grid](random.integers(0, 256, (77, columns)).astype(float))
    kernel, rows, weights = RBF(1 / columns / X.var(axis=0).mean()), np.arange(77), random.normal(size=77)
    evaluator, data = evaluator_for(kernel, X)
    assert isinstance(evaluator, Grid)
    strays = [X[::-1] * (1 + 1e-5), X * np.where(rows == 5, 40, 1)[:, None]]
    for Z in (X[::-1], *strays):
        exact = exact_matrix(kernel, Z, X)
        for precision in (np.float32, np.float64):
            values, bound = np.zeros((2, 77))
            targets = evaluator.targets(evaluator.prepare(Z), rows, precision)
            evaluator.add(evaluator.sources(data, rows, precision), weights, targets, values, bound)
            assert (abs(values - exact @ weights) <= bound).all()
            assert np.median(bound / (exact @ abs(weights) + 1e-300)) <= 1e4 * np.finfo(precision).eps


def test_one_cell_off_the_grid_is_not_rounded_onto_it():
    X = np.random.default_rng(0).integers(0, 9, (500, 60)).astype(float)
    X[333, 17] += 0.01
    assert not isinstance(evaluator_for(RBF(0.01), X)[0], Grid)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_grids_padding_stays_small_beside_a_far_first_row(precision):
    """The pair steps would take a padding lane with huge values for a variable, and read past their arrays."""
    X, rows = np.random.default_rng(0).integers(0, 9, (101, 50)).astype(float), np.arange(101)
    X[0] = 35
    evaluator, data = evaluator_for(RBF(0.002), X)
    block = evaluator.block(evaluator.sources(data, rows, precision), evaluator.targets(data, rows, precision))
    assert block[:, :104].max() <= 1.001  # On any processor, the last strip reaches this far.


def test_a_grid_whose_step_has_no_square_is_not_used():
    X = np.random.default_rng(0).integers(0, 9, (50, 60)) * 1e155
    assert not isinstance(evaluator_for(RBF(1e-310), X)[0], Grid)


@pytest.mark.filterwarnings("error")
def test_one_row_too_long_for_float32_is_predicted_quietly():
    X, y = np.random.default_rng(0).normal(size=(1500, 400)), np.arange(1500) % 2
    model, far = SVC(kernel="poly").fit(X, y), X[:1] * 1e15
    assert model.record.expansion.predictor("cpu", 1).gains_from_float32(1)
    assert model.predict(far) == (model.decision_function(far) > 0)


@pytest.mark.parametrize("classes", [2, 3])
def test_rows_that_overflow_float32_get_the_vote_of_float64(classes):
    random = np.random.default_rng(0)
    model = SVC(kernel="poly").fit(random.normal(size=(300, 70)), np.arange(300) % classes)
    far = random.normal(size=(2000, 70)) * np.logspace(10, 15, 2000)[:, None]
    assert model.record.expansion.predictor("cpu", len(far)).gains_from_float32(len(far))
    assert (model.predict(far) == model._values(far, model._decided)).all()


def test_the_widest_vectors_give_the_same_values(tmp_path):
    """Runs AVX-512's tile shapes on any processor: LLVM splits vectors that are too wide for it."""
    script = """
import numpy as np
from separatrix import _vectors as vectors
vectors.REGISTER_BYTES, vectors.REGISTER_COUNT = (64, 32) if vectors.REGISTER_BYTES < 64 else (32, 16)
from separatrix import _ahead
_ahead._spare_cores = lambda: 0  # Other processes would compile for the true width.
from problems import blobs, mostly_zeros, pixels
from reference import violation
from separatrix import SVC
for X, y in (blobs(2400, 131, 3, spread=2), mostly_zeros(4300), pixels(1500)):
    model = SVC().fit(X, y)
    assert violation(model, X, y) <= 1e-3
    assert (model.predict(X[:77]) == model.set_params(break_ties=True).predict(X[:77])).mean() > 0.95
"""
    tests = os.path.dirname(os.path.dirname(__file__))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": tests}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
