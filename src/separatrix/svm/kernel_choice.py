"""From an estimator's ``kernel``, ``gamma``, ``degree`` and ``coef0`` to the kernel that it trains with."""

import copy
import math
from typing import Any

from separatrix._types import Floats
from separatrix.engine.plan import backend_on
from separatrix.kernels.algebra import bound
from separatrix.kernels.base import Kernel
from separatrix.kernels.forms import PRECOMPUTED
from separatrix.kernels.standard import RBF, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.svm.inputs import cell_variance, refuse_vanishing_cells


def resolve_gamma(model: Any, X: Any, weights: Floats, variance: float | None = None) -> float:
    """Where X is only a sample, ``variance`` is that of all the cells."""
    if _squares_cells(model):
        refuse_vanishing_cells(X, backend_on(model.device))
    if not isinstance(model.kernel, str) or model.kernel in ("linear", PRECOMPUTED):
        return 0.0
    if model.gamma != "scale":
        return 1 / X.shape[1] if model.gamma == "auto" else float(model.gamma)
    if (of_rows := cell_variance(X, weights, backend_on(model.device))) == 0 or variance is None:
        variance = of_rows
    gamma = 1 / (X.shape[1] * variance) if variance else 1.0
    if not 0 < gamma < math.inf:
        raise ValueError(
            f"The cells of X have variance {variance:g}, which float64 cannot work with. Scale the columns."
        )
    return float(gamma)


def _squares_cells(model: Any) -> bool:
    if not isinstance(model.kernel, str):
        return type(model.kernel) in (Linear, Polynomial, RBF, Sigmoid)
    return model.kernel != PRECOMPUTED and (model.kernel != "laplacian" or model.gamma == "scale")


def resolve_kernel(model: Any, gamma: float) -> Any:
    """A kernel object, any other callable or `PRECOMPUTED`."""
    if isinstance(model.kernel, Kernel):
        names = getattr(model, "feature_names_in_", None)
        return bound(copy.deepcopy(model.kernel), None if names is None else list(names))
    if callable(model.kernel):
        return model.kernel
    match model.kernel:
        case "linear":
            return Linear()
        case "poly":
            return Polynomial(int(model.degree), gamma, float(model.coef0))
        case "rbf":
            return RBF(gamma)
        case "laplacian":
            return Laplacian(gamma)
        case "sigmoid":
            return Sigmoid(gamma, float(model.coef0))
    return PRECOMPUTED
