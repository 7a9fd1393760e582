import numpy as np
import pytest

from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial, Sigmoid, check_kernel


@pytest.mark.parametrize(
    "kernel",
    [
        Linear(),
        Polynomial(7),
        RBF(1e-6),
        2 * Laplacian() * RBF() + FeatureMap("x1, x5^3"),
        lambda X, Z: (X @ Z.T).astype(np.float32),
        lambda X, Z: 0 * X @ Z.T,
    ],
)
def test_rounding_is_no_counter_example(kernel):
    assert check_kernel(kernel).valid
    assert check_kernel(kernel, 1e6 + np.random.default_rng(0).normal(size=(120, 5)))


@pytest.mark.parametrize(
    "kernel",
    [
        Sigmoid(),
        Sigmoid(1, 1),
        Polynomial(2, coef0=-1),
        lambda X, Z: -1e-30 * X @ Z.T,
        lambda X, Z: ((X[:, None] - Z) ** 2).sum(axis=2),
        lambda X, Z: np.exp(-(abs(X[:, None] - Z) ** 3).sum(axis=2)),
    ],
)
def test_a_counter_example_is_small_and_verifies(kernel):
    check = check_kernel(kernel)
    assert (bool(check), check.symmetric, check.positive_semidefinite) == (False, True, False)
    value = check.coefficients @ kernel(check.points, check.points) @ check.coefficients
    assert value == pytest.approx(check.value)
    assert value < 0
    assert len(check.points) <= 8


def test_asymmetry_names_a_pair():
    def kernel(X, Z):
        return X @ Z.T + X[:, :1]

    check = check_kernel(kernel)
    gram = kernel(check.points, check.points)
    assert not check.symmetric
    assert gram[0, 1] - gram[1, 0] == pytest.approx(check.value)
    assert check.value != 0


def test_a_function_of_two_points_is_refused():
    with pytest.raises(ValueError, match="one value per pair"):
        check_kernel(lambda x, z: np.sum(x * z))


def test_a_function_of_two_vectors_is_told_to_take_matrices():
    with pytest.raises(ValueError, match="takes a row per point"):
        check_kernel(np.dot)
