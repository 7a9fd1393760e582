"""The loops that take longest to compile, which other processes can work on meanwhile."""

from typing import Any

import numpy as np

from separatrix.engine.cpu.loops.batches import smo_types
from separatrix.engine.cpu.loops.kernel_rows import sweep_types
from separatrix.engine.cpu.loops.smo import smo_steps
from separatrix.engine.cpu.loops.sweeps import sweep


def largest_loops() -> list[tuple[Any, tuple[Any, ...]]]:
    """Each with its argument types. A fit needs the last one first, and with one spare core compiles it itself."""
    return [(smo_steps, smo_types(np.float32)), (sweep, sweep_types(np.float64)), (sweep, sweep_types(np.float32))]
