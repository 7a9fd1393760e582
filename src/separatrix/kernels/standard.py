"""The classic kernels: each is a scalar formula of a dot product or a distance."""

import numpy as np

from separatrix._types import Floats, Matrix
from separatrix.kernels.base import Kernel, Number, require_number
from separatrix.kernels.geometry import dots, manhattan_distances, squared_distances


class Linear(Kernel):
    """k(x, z) = x·z.

    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return dots(X, Z)


class Polynomial(Kernel):
    """k(x, z) = (gamma·x·z + coef0)^degree.

    >>> Polynomial(degree=2)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    def __init__(self, degree: int = 3, gamma: Number = 1, coef0: Number = 1) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return (float(self.gamma) * dots(X, Z) + float(self.coef0)) ** int(self.degree)

    def _validate(self) -> None:
        require_number(self, "degree", at_least=0, whole=True)
        require_number(self, "gamma", at_least=0)
        require_number(self, "coef0")


class RBF(Kernel):
    """k(x, z) = exp(-gamma·|x - z|²).

    >>> np.log(RBF(gamma=2)([[0, 0]], [[1, 2]]))
    array([[-10.]])
    """

    def __init__(self, gamma: Number = 1) -> None:
        self.gamma = gamma

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return np.exp(-float(self.gamma) * squared_distances(X, Z))

    def _validate(self) -> None:
        require_number(self, "gamma", at_least=0)


class Laplacian(Kernel):
    """k(x, z) = exp(-gamma·|x - z|₁), with the sum of absolute differences as the distance.

    >>> np.log(Laplacian(gamma=2)([[0, 0]], [[1, 2]]))
    array([[-6.]])
    """

    def __init__(self, gamma: Number = 1) -> None:
        self.gamma = gamma

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return np.exp(-float(self.gamma) * manhattan_distances(X, Z))

    def _validate(self) -> None:
        require_number(self, "gamma", at_least=0)


class Sigmoid(Kernel):
    """k(x, z) = tanh(gamma·x·z + coef0). It is not positive semi-definite in general; see ``check_kernel``.

    >>> Sigmoid(coef0=-11)([[1, 2]], [[3, 4]])
    array([[0.]])
    """

    def __init__(self, gamma: Number = 1, coef0: Number = 0) -> None:
        self.gamma = gamma
        self.coef0 = coef0

    def _matrix(self, X: Matrix, Z: Matrix) -> Floats:
        return np.tanh(float(self.gamma) * dots(X, Z) + float(self.coef0))

    def _validate(self) -> None:
        require_number(self, "gamma", at_least=0)
        require_number(self, "coef0")
