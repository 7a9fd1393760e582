"""The classic kernels: each is a scalar formula of a dot product or a distance."""

from separatrix.kernels.base import BuiltIn, Number, checked_number
from separatrix.kernels.forms import LINEAR, Curve, ScalarForm
from separatrix.kernels.geometry import Geometry


class Linear(BuiltIn):
    """k(x, z) = x·z.

    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    @property
    def form(self) -> ScalarForm:
        return LINEAR


class Polynomial(BuiltIn):
    """k(x, z) = (gamma·x·z + coef0)^degree.

    >>> Polynomial(degree=2)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    def __init__(self, degree: int = 3, gamma: Number = 1, coef0: Number = 1) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    @property
    def form(self) -> ScalarForm:
        degree = int(checked_number(self, "degree", at_least=0, whole=True))
        gamma, coef0 = checked_number(self, "gamma", at_least=0), checked_number(self, "coef0")
        return ScalarForm(Geometry.PRODUCT, Curve.POWER, gamma, coef0, degree)


class RBF(BuiltIn):
    """k(x, z) = exp(-gamma·|x - z|²).

    >>> import numpy as np
    >>> np.log(RBF(gamma=2)([[0, 0]], [[1, 2]]))
    array([[-10.]])
    """

    def __init__(self, gamma: Number = 1) -> None:
        self.gamma = gamma

    @property
    def form(self) -> ScalarForm:
        return ScalarForm(Geometry.SQUARED_DISTANCE, Curve.DECAY, checked_number(self, "gamma", at_least=0))


class Laplacian(BuiltIn):
    """k(x, z) = exp(-gamma·|x - z|₁), with the sum of absolute differences as the distance.

    >>> import numpy as np
    >>> np.log(Laplacian(gamma=2)([[0, 0]], [[1, 2]]))
    array([[-6.]])
    """

    def __init__(self, gamma: Number = 1) -> None:
        self.gamma = gamma

    @property
    def form(self) -> ScalarForm:
        return ScalarForm(Geometry.L1_DISTANCE, Curve.DECAY, checked_number(self, "gamma", at_least=0))


class Sigmoid(BuiltIn):
    """k(x, z) = tanh(gamma·x·z + coef0). It is not positive semi-definite in general; see ``check_kernel``.

    >>> Sigmoid(coef0=-11)([[1, 2]], [[3, 4]])
    array([[0.]])
    """

    def __init__(self, gamma: Number = 1, coef0: Number = 0) -> None:
        self.gamma = gamma
        self.coef0 = coef0

    @property
    def form(self) -> ScalarForm:
        gamma, coef0 = checked_number(self, "gamma", at_least=0), checked_number(self, "coef0")
        return ScalarForm(Geometry.PRODUCT, Curve.TANH, gamma, coef0)
