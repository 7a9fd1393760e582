"""The processor's prefetch hint, which Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

READ, KEEP_IN_ALL_CACHES, DATA = 0, 3, 1


def _prefetch(typing_context: Any, table: Any, row: Any, column: Any) -> Any:
    """Start loading ``table[row, column]`` into cache. It changes no result, and cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(table)(context, builder, arguments[0])
        indices = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
        address = builder.bitcast(cgutils.get_item_pointer(context, builder, table, array, indices), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (READ, KEEP_IN_ALL_CACHES, DATA))])
        return context.get_dummy_value()

    return types.void(table, row, column), generate


prefetch = intrinsic(_prefetch)
