"""Distances between sparse rows from their differences, which keep the digits that products lose far from zero."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Array, Floats, Ints

Csr = tuple[Floats, Array, Ints]  # Values, their columns (rising within a row), and where each row starts.


@compiled
def sparse_distances(sources: Csr, targets: Csr, squared: bool) -> Floats:
    """Σ |x - z| or Σ (x - z)², with a row for each source. It walks along the two rows' columns together."""
    (x, x_columns, x_starts), (z, z_columns, z_starts) = sources, targets
    distances = np.empty((x_starts.size - 1, z_starts.size - 1))
    for s in range(distances.shape[0]):
        for t in range(distances.shape[1]):
            i, i_stop, j, j_stop, distance = x_starts[s], x_starts[s + 1], z_starts[t], z_starts[t + 1], 0.0
            while i < i_stop or j < j_stop:
                in_x = j == j_stop or (i < i_stop and x_columns[i] <= z_columns[j])
                in_z = i == i_stop or (j < j_stop and z_columns[j] <= x_columns[i])
                difference = (x[i] if in_x else 0.0) - (z[j] if in_z else 0.0)
                distance += difference * difference if squared else abs(difference)
                i, j = i + in_x, j + in_z
            distances[s, t] = distance
    return distances
