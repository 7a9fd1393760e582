import numpy as np
import pytest
from numpy.testing import assert_allclose

from separatrix.kernels import RBF, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.kernels.forms import explicit_features, form_of

X = np.random.default_rng(0).normal(size=(12, 3))


@pytest.mark.parametrize(
    "kernel", [Linear(), RBF(), Laplacian(), Sigmoid(), Polynomial(), Polynomial(1, coef0=-9), Polynomial(2, coef0=-9)]
)
def test_a_form_is_definite_where_its_centred_matrix_is(kernel):
    centring = np.eye(len(X)) - 1 / len(X)
    assert form_of(kernel).definite == (np.linalg.eigvalsh(centring @ kernel(X) @ centring)[0] > -1e-9)


def test_a_subclass_is_python_code_even_as_a_part():
    class Doubled(Linear):
        def __call__(self, X, Z=None):
            return 2 * super().__call__(X, Z)

    assert form_of(Doubled()) is None
    assert explicit_features(Doubled()) is None
    assert_allclose((Doubled() + Linear())(X), 3 * X @ X.T)
