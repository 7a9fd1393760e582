"""Calls one compiled function from another by its address.

Numba copies a callee into each caller and optimises it all again, so a large loop three calls deep would be compiled
four times over, at some seconds each.
"""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


class Callee(NamedTuple):
    address: int
    key: int  # Stands for its signature, which a call must match exactly.


def _key(result: Any, arguments: tuple[Any, ...]) -> int:
    return zlib.crc32(repr((result, arguments)).encode())


def types_of(*examples: Any) -> tuple[Any, ...]:
    return tuple(numba.typeof(example) for example in examples)


def callee(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callee:
    """A `compiled` function, for arguments of these types."""
    dispatcher: Any = function
    dispatcher.compile(arguments)
    found = dispatcher.overloads[arguments]
    address = found.library.get_pointer_to_function(found.fndesc.llvm_func_name)
    return Callee(address, _key(found.signature.return_type, arguments))


def _call(typing: Any, target: Any, like: Any, arguments: Any) -> Any:
    """``target(*arguments)``, whose result has the type of ``like``."""
    result, kinds = types.unliteral(like), tuple(arguments)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, key = cgutils.unpack_tuple(builder, args[0])
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", key, key.type(_key(result, kinds)))):
            context.call_conv.return_user_exc(builder, TypeError, ("The callee was compiled for other types.",))
        function = builder.inttoptr(address, context.call_conv.get_function_type(result, kinds).as_pointer())
        values = cgutils.unpack_tuple(builder, args[2])
        status, value = context.call_conv.call_function(builder, function, result, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return value

    return result(target, like, arguments), generate


call: Callable[..., Any] = intrinsic(_call)
