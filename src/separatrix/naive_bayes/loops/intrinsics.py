"""A sum of four at once, whatever the width of the processor's registers. Numba does not offer it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from separatrix._compiled import check_bounds

FOUR_FLOATS = ir.VectorType(ir.DoubleType(), 4)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, places: tuple[int, ...], count: int) -> Any:
    """Of ``count`` entries along an array's last axis. ``places`` finds the array and its indices in the arguments."""
    table, *indices = places
    kind = signature.args[table]
    array = context.make_array(kind)(context, builder, arguments[table])
    where = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in indices]
    for axis, size in enumerate(cgutils.unpack_tuple(builder, array.shape)):
        check_bounds(context, builder, where[axis], count if axis == kind.ndim - 1 else 1, size)
    return cgutils.get_item_pointer(context, builder, kind, array, where)


def _add_four_multiples(typing_context: Any, sums: Any, scale: Any, table: Any, row: Any, first: Any) -> Any:
    """``sums[first:first + 4] += scale * table[row, first:first + 4]``, on contiguous float64 arrays."""
    if not (sums.layout == table.layout == "C" and sums.dtype == table.dtype == scale == types.float64):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source = (
            builder.bitcast(_address(context, builder, signature, arguments, places, 4), FOUR_FLOATS.as_pointer())
            for places in ((0, 4), (2, 3, 4))
        )
        scales = ir.Constant(FOUR_FLOATS, None)
        for lane in range(4):
            scales = builder.insert_element(scales, arguments[1], cgutils.int32_t(lane))
        products = builder.fmul(scales, builder.load(source, align=8))
        builder.store(builder.fadd(builder.load(target, align=8), products), target, align=8)
        return context.get_dummy_value()

    return types.void(sums, scale, table, row, first), generate


add_four_multiples = intrinsic(_add_four_multiples)
