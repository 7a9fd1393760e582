import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial, Sigmoid

FORMULAS = [
    (Linear(), lambda x, z: x @ z),
    (Polynomial(3, 0.5, 2), lambda x, z: (x @ z / 2 + 2) ** 3),
    (Polynomial(degree=0), lambda x, z: 1),
    (RBF(0.3), lambda x, z: np.exp(-0.3 * (x - z) @ (x - z))),
    (RBF(0), lambda x, z: 1),
    (Laplacian(0.3), lambda x, z: np.exp(-0.3 * abs(x - z).sum())),
    (Sigmoid(0.3, -1), lambda x, z: np.tanh(0.3 * x @ z - 1)),
    (FeatureMap("x1, x2*x4"), lambda x, z: x[0] * z[0] + x[1] * x[3] * z[1] * z[3]),
    (Linear() * Fraction(1, 2) + Linear() * (np.float64(3) * Linear()), lambda x, z: x @ z / 2 + 3 * (x @ z) ** 2),
]


@pytest.mark.parametrize(("kernel", "formula"), FORMULAS, ids=lambda value: type(value).__name__)
@pytest.mark.parametrize(
    "stores", [(np.array, np.array), (sparse.csr_matrix, sparse.coo_array), (np.array, sparse.csr_array)]
)
def test_kernels_match_their_formulas(kernel, formula, stores):
    random = np.random.default_rng(0)
    X, Z = (random.normal(size=(n, 4)) * (random.random((n, 4)) < 0.6) for n in (6, 5))
    matrix = kernel(stores[0](X), stores[1](Z))
    assert type(matrix) is np.ndarray
    assert_allclose(matrix, [[formula(x, z) for z in Z] for x in X], atol=1e-12)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("kernel", "power"), [(RBF(0.5), 2), (Laplacian(0.5), 1)])
def test_distances_keep_their_digits_far_from_the_origin(kernel, power, store):
    # Two clusters, so that no single centre is near every point.
    x = np.array([1.7e9, 1.7e9 + 1, 1.7e9 + 3, -4e12, -4e12 + 2])
    assert_allclose(kernel(store(x[:, None])), np.exp(-0.5 * abs(x - x[:, None]) ** power), rtol=1e-12)


@pytest.mark.parametrize("kernel", [kernel for kernel, _ in FORMULAS], ids=repr)
def test_copies_are_equal(kernel):
    assert clone(kernel) == kernel == pickle.loads(pickle.dumps(kernel))
    assert kernel != RBF(7)


def test_nested_parameters_change_one_part_even_if_it_is_shared():
    part = RBF(1)
    kernel = (part + 2 * part).set_params(right__kernel__gamma=5, right__factor=3)
    assert repr(kernel) == "RBF(gamma=1) + 3 * RBF(gamma=5)"
    assert kernel.get_params()["right__kernel__gamma"] == 5
    with pytest.raises(ValueError, match="no parameter 'left__degree'"):
        kernel.set_params(left__degree=2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RBF(-1), "gamma=-1"),
        (lambda: RBF("scale"), "gamma='scale'"),
        (lambda: Laplacian(np.nan), "gamma=nan"),
        (lambda: Linear() + Polynomial(2.5), "degree=2.5"),
        (lambda: Sigmoid(coef0=np.inf), "coef0=inf"),
        (lambda: -1 * RBF(), "positive number"),
        (lambda: RBF() * 0, "positive number"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()([[1.0]])


def test_bad_rows_are_named():
    with pytest.raises(ValueError, match="2 columns and Z has 1"):
        RBF()([[1, 2]], [[1]])
    with pytest.raises(ValueError, match="one row per point"):
        RBF()([1, 2], [1, 2])


def test_a_damaged_state_is_refused():
    with pytest.raises(ValueError, match="needs"):
        RBF._from_state({})
    with pytest.raises(ValueError, match="Cannot read"):
        FeatureMap._from_state({"expressions": "open('x')"})
