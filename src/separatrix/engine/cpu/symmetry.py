"""Work on the kernel values among one set of rows, computing only one triangle of them."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints
from separatrix.engine import costs
from separatrix.engine.cpu.evaluator import Side, new_block
from separatrix.engine.cpu.gram import CpuGram
from separatrix.engine.cpu.loops.sweeps import mirror
from separatrix.engine.problem import Precision

Result = TypeVar("Result")
Visit = Callable[[slice, Side, slice, Side], Result]


def _triangle(gram: CpuGram, rows: Ints, precision: Precision, visit: Visit[Result]) -> list[list[Result]]:
    """``visit(sources' span, sources, targets' span, targets)`` for each block on or above the diagonal."""
    evaluator, spans = gram.evaluator, cut(rows.size, 64 * min(max(rows.size // 640, 2), 6))

    def column(last: int) -> list[Result]:
        targets, results = evaluator.targets(gram.data, rows[spans[last]], precision), []
        for span, side in zip(spans[: last + 1], sources, strict=False):
            gram.watch.check()
            results.append(visit(span, side, spans[last], targets))
        return results

    work = rows.size**2 * evaluator.cost / 2
    sources = gram.map(lambda span: evaluator.sources(gram.data, rows[span], precision), spans, work / 100)
    return gram.map(column, list(reversed(range(len(spans)))), work)


def fill_square(gram: CpuGram, rows: Ints, out: Array) -> None:
    """The whole matrix of the rows, into a `new_block`."""

    def fill(span: slice, sources: Side, other: slice, targets: Side) -> None:
        gram.evaluator.fill(sources, targets, out, np.arange(span.start, span.stop) * out.shape[1] + other.start)
        if span != other:
            mirror(out, span.start, span.stop, other.start, other.stop)

    precision, everyone = out.dtype.type, slice(0, rows.size)
    if rows.size**2 * gram.evaluator.cost > costs.SYMMETRY_WORK:
        _triangle(gram, rows, precision, fill)
    else:
        sides = gram.evaluator.sources(gram.data, rows, precision), gram.evaluator.targets(gram.data, rows, precision)
        fill(everyone, sides[0], everyone, sides[1])


def square(gram: CpuGram, rows: Ints, precision: Precision) -> Array:
    fill_square(gram, rows, out := new_block(rows.size, rows.size, precision))
    return out


def own_sums(gram: CpuGram, rows: Ints, weights: Floats) -> Floats:
    """sum_s weights[s] k(s, t) in float64, for each of the same rows."""

    def both_ways(span: slice, sources: Side, other: slice, targets: Side) -> list[tuple[slice, Floats]]:
        block = gram.evaluator.block(sources, targets)[:, : targets.size]
        return [(other, weights[span] @ block), (span, block @ weights[other])][: 1 + (span != other)]

    values = np.zeros(rows.size)
    for column in _triangle(gram, rows, np.float64, both_ways):
        for parts in column:
            for span, part in parts:
                values[span] += part
    return values
