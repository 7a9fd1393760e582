"""Kernel values between a fixed set of centres and rows that stream past them. None of the values is kept."""

from typing import Any

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.engine.problem import Precision
from separatrix.engine.rows import kernel_values


class Centres:
    """In NumPy and float64, straight from the kernel's formula. A back end may have a faster subclass."""

    has_float32 = False
    thread_safe = False

    def __init__(self, kernel: Any, rows: Matrix) -> None:
        self.kernel, self.rows, self.count = kernel, rows, int(rows.shape[0])

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what was prepared for this processor."""
        return type(self), (self.kernel, self.rows)

    @property
    def piece_rows(self) -> int:
        """How many rows `values` and `sums` should be given at once."""
        return 64 + 2**20 // (self.count + 1)

    def block(self, X: Matrix, which: Ints, precision: Precision) -> Array:
        """k(centre, x), with a row for each of the chosen centres."""
        return kernel_values(self.kernel, X, self.rows[which]).T

    def values(self, X: Matrix, weights: sparse.csr_array, precision: Precision) -> Floats:
        """Σ over centres of weights[centre, output] k(centre, x), with a row per output."""
        return np.asarray(weights.T @ kernel_values(self.kernel, X, self.rows).T)

    def sums(self, X: Matrix, weights: Floats, precision: Precision) -> Floats:
        """Σ over rows of weights[output, x] k(centre, x), with a row per output."""
        return weights @ kernel_values(self.kernel, X, self.rows)
