"""The functions that f is a weighted sum of: the kernel at each centre, or else each explicit feature."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.centres import Centres
from separatrix.engine.certificate import KernelOverflow
from separatrix.engine.problem import Precision
from separatrix.engine.rows import centre_for, measured_from
from separatrix.kernels.base import Kernel
from separatrix.kernels.forms import explicit_features, is_definite
from separatrix.kernels.geometry import dense

# A centre is left out if the others give its feature vector to within this share of its squared length.
INDEPENDENCE = 1e-8
BLOCK_ROWS = 1024


class Features:
    """Stands in for `Centres` with the linear kernel or a feature map, whose w can be stored as it is."""

    has_float32 = False
    thread_safe = True

    def __init__(self, kernel: Kernel, sample: Matrix) -> None:
        self.kernel, self.origin = kernel, None
        features = self._raw(sample)
        self.origin, self.count = centre_for(features), int(features.shape[1])
        self.piece_rows = 256 + 2**20 * features.shape[0] // (features.size + 1)

    def _raw(self, X: Matrix) -> Matrix:
        transform = explicit_features(self.kernel)
        assert transform is not None
        return transform(X)

    def of(self, X: Matrix) -> Matrix:
        return measured_from(self._raw(X), self.origin)

    def block(self, X: Matrix, which: Ints, precision: Precision) -> Array:
        return dense(self.of(X)).T

    def values(self, X: Matrix, weights: sparse.csr_array, precision: Precision) -> Floats:
        return dense(self.of(X) @ weights.toarray()).T

    def sums(self, X: Matrix, weights: Floats, precision: Precision) -> Floats:
        return dense(weights @ self.of(X))


Basis = Centres | Features


def orthonormalised(centres: Centres, which: Ints) -> tuple[Ints, Floats]:
    """Those of the chosen centres that are independent, and L⁻¹ for their kernel matrix K = LL'.

    With β = L⁻ᵀu, |w|² = β'Kβ is |u|². Cholesky's method with pivoting leaves out duplicates.

    An indefinite kernel's K has 1 added throughout, which makes a sigmoid's values positive and changes nothing where
    Σ β = 0, as in the exact SVM. Centres that would still make it indefinite are left out too.
    """
    K = np.empty((which.size, which.size), order="F")
    for some in cut(which.size, BLOCK_ROWS):
        K[:, some] = centres.block(centres.rows[which[some]], which, np.float64)
    if not np.isfinite(K).all():
        raise KernelOverflow
    if not is_definite(centres.kernel):
        K += 1
    if not (is_usable := K.diagonal() > 0).any():
        return which[:0], np.empty((0, 0))
    scale = is_usable / np.sqrt(np.where(is_usable, K.diagonal(), 1.0))
    K *= scale
    K *= scale[:, None]
    np.fill_diagonal(K, is_usable)  # Exactly, so that rounding does not choose the first pivot.
    root, order, rank, _ = lapack.dpstrf(K, tol=INDEPENDENCE, lower=1, overwrite_a=1)
    kept = order[:rank] - 1
    inverse = lapack.dtrtri(root[:rank, :rank], lower=1, overwrite_c=1)[0]
    inverse[~np.tri(rank, dtype=bool)] = 0
    inverse *= scale[kept]
    return which[kept], inverse
