"""Tries a few classes of a fit first, to learn whether the values of its batches can be stored in float32."""

from collections.abc import Callable

import numpy as np

from separatrix._types import Floats
from separatrix.engine import costs
from separatrix.engine.backend import Band
from separatrix.engine.plan import may_store_float32
from separatrix.engine.problem import Solutions
from separatrix.svm.pairing import Pairing, Pairs
from separatrix.svm.training import Batch, Training


def has_few_vectors(
    pairing: Pairing,
    batches: list[Batch],
    upper: Floats,
    training: Training,
    solve: Callable[[Pairs, Training], Solutions],
) -> bool:
    """Whether float32 pays, though a certificate then computes the values among a pair's support vectors again."""
    banded = [batch for batch in batches if batch.bands]
    if not banded or not may_store_float32(upper, training.gram, training.limits):
        return False
    if training.gram.is_explicit:  # Through w, a certificate is always cheap.
        return True
    classes = np.unique(np.concatenate([side for batch in banded for side in batch.task]))
    rows = pairing.rows_of(classes).size
    count = min(max(2, costs.PILOT_ROWS * classes.size // rows), classes.size)
    tried = classes[np.linspace(0, classes.size - 1, count).astype(np.int64)]
    if (band := Band(pairing.rows_of(tried), count)).rows.size > costs.PILOT_SHARE * rows:
        return False
    batch = Batch((tried, tried), 0, 0, (band,))
    found = solve(pairing.pairs(batch), training.for_batch(batch, 1))
    return bool(np.mean((found.problems.sum(found.coef != 0) / found.problems.sizes) ** 2) <= costs.FEW_VECTORS)
