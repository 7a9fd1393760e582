"""Head starts for explicit features, by methods that work with w."""

import numpy as np

from separatrix._types import Floats
from separatrix.engine import costs
from separatrix.engine.backend import Gram
from separatrix.engine.plan import Start
from separatrix.engine.problem import Dual, Variables
from separatrix.engine.rows import centred
from separatrix.engine.starts.interior import interior_start


def head_start(method: Start, dual: Dual, v: Variables, gram: Gram, tol: Floats) -> None:
    """Take ``v.coef`` most of the way. ``v.neg_gradient`` must hold -G at w = 0, and stays so."""
    for span, own_tol in zip(dual.problems.slices(), tol.tolist(), strict=True):
        row, part = dual.row[span], v.take(span)
        if row.size > costs.HEAD_START_VARIABLES:
            before = part.coef.copy()
            if method == "coordinate descent":
                gram.coordinate_descent(row, part, own_tol)
            else:
                with np.errstate(all="ignore"):
                    interior_start(centred(gram.features()[row])[0], part, gram.watch)
            _restore_sums(part, before)


def _restore_sums(v: Variables, before: Floats) -> None:
    """Undo each group's drift, on free variables first so that those at their bounds can stay there."""
    for group in range(v.group[-1] + 1):
        members = v.group == group
        drift = float((v.coef - before)[members].sum())
        bound = v.lower if drift > 0 else v.upper
        order = np.concatenate([(members & v.free).nonzero()[0], (members & ~v.free).nonzero()[0]])
        room = np.minimum(np.abs(bound - v.coef)[order], abs(drift))
        share = np.clip(abs(drift) - (np.cumsum(room) - room), 0.0, room)
        moved = v.coef[order] - np.sign(drift) * share
        v.coef[order] = np.clip(moved, v.lower[order], v.upper[order])
