"""Explicit vector arithmetic for compiled code.

LLVM does not vectorise a floating-point maximum, an exponential or a register tile by itself. A `Vector` is one or
more of this processor's registers; it takes ``+ - * /``, and a scalar operand stands for a vector of copies.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from separatrix._compiled import check_bounds
from separatrix._processor import processor

REGISTER_BYTES, REGISTER_COUNT = processor().register_bytes, processor().register_count
# The widest instruction that multiplies 16-bit integers and adds them in pairs, with the bytes that it takes.
_PAIR_INSTRUCTION, _PAIR_BYTES = ("avx512.pmaddw.d.512", 64) if processor().has("avx512bw") else ("avx2.pmadd.wd", 32)
HAS_INTEGER_PRODUCTS = processor().has("avx2")

TAG_BITS = 12  # `tagged` can tell this many bits' worth of positions apart.
MOST_TAGGED = 1 << TAG_BITS


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(prefer_literal=True)(typer)  # type: ignore[no-any-return]


def _vector_of(array: Any, registers: Any) -> Vector:
    return Vector(array.dtype, registers.literal_value * REGISTER_BYTES * 8 // array.dtype.bitwidth)


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int = 1) -> Any:
    """Of ``count`` elements, given an array and a flat position as the first two arguments."""
    if signature.args[0].layout != "C":
        raise TypeError("Flat positions need a contiguous array.")
    array = context.make_array(signature.args[0])(context, builder, args[0])
    at = context.cast(builder, args[1], signature.args[1], types.intp)
    check_bounds(context, builder, at, count, array.nitems)
    return builder.gep(array.data, [at])


def _copies(builder: Any, scalar: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, count), ir.Undefined)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(ir.IntType(32), count), None))


def _operands(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    result = signature.return_type
    return [
        value if kind == result else _copies(builder, context.cast(builder, value, kind, result.dtype), result.count)
        for kind, value in zip(signature.args, args, strict=True)
    ]


def _first_vector(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _bit_width(vector: Any) -> int:
    return 32 if isinstance(vector.type.element, ir.FloatType) else 64


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    full_name = f"llvm.{name}.v{kind.count}f{_bit_width(args[0])}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * len(args)), full_name)
    return builder.call(function, args)


def _filled(like: Any, value: float) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


def _bits(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(_bit_width(vector)), vector.type.count))


def _lanes_of(builder: Any, first: Any, second: Any, positions: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(positions))(list(positions)))


def _as_integers(builder: Any, vector: Any, bits: int) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(bits), vector.type.count * _bit_width(vector) // bits))


def _pick(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _elementwise(emit: Callable[..., Any], *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature, args))

    return _first_vector(*kinds)(*kinds), generate


def _reduction(emit: Callable[..., Any], vector: Vector) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) > 0:
            value = emit(builder, *(_lanes_of(builder, value, value, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda context: lambda a, b: _first_vector(a, b))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*_operands(context, builder, signature, args))

    for pair in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(symbol, *pair)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@_primitive
def lanes(typing: Any, array: Any, registers: Any) -> Any:
    """How many of the array's elements fill that many registers."""
    count = _vector_of(array, registers).count
    return types.intp(array, registers), lambda context, *_: context.get_constant(types.intp, count)


@_primitive
def zeros(typing: Any, array: Any, registers: Any) -> Any:
    vector = _vector_of(array, registers)
    return vector(array, registers), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@_primitive
def load(typing: Any, array: Any, at: Any, registers: Any) -> Any:
    """The elements from flat position ``at`` of a contiguous array."""
    vector = _vector_of(array, registers)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, vector.count)
        return builder.load(builder.bitcast(address, context.get_value_type(vector).as_pointer()), align=1)

    return vector(array, at, registers), generate


@_primitive
def load_like(typing: Any, array: Any, at: Any, like: Any) -> Any:
    """`load`, of as many elements as the vector ``like`` has, widened to its precision."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = context.get_value_type(Vector(array.dtype, like.count))
        address = _address(context, builder, signature, args, like.count)
        value = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
        return value if array.dtype == like.dtype else builder.fpext(value, args[2].type)

    return like(array, at, like), generate


@_primitive
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start loading ``array.flat[at]`` into the cache. It changes no result."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        options = map(cgutils.int32_t, (0, 3, 1))  # For reading, into the nearest cache, as data.
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])

    return types.void(array, at), generate


@_primitive
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, vector.count)
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=1)

    return types.void(array, at, vector), generate


@_primitive
def peek(typing: Any, array: Any, at: Any) -> Any:
    """``array.flat[at]``, without the test for a negative index that would slow an inner loop."""
    return array.dtype(array, at), lambda context, builder, *rest: builder.load(_address(context, builder, *rest))


@_primitive
def poke(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """``array.flat[at] = value``, likewise."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(context.cast(builder, args[2], value, array.dtype), _address(context, builder, signature, args))

    return types.void(array, at, value), generate


@_primitive
def transpose(typing: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, target_stride: Any) -> Any:
    """Copy a square, a register wide, across its diagonal. Each array comes with a flat position and a stride."""
    count = REGISTER_BYTES * 8 // source.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = context.get_value_type(Vector(source.dtype, count)).as_pointer()

        def row(side: int, number: int) -> Any:
            array, first, length = args[side : side + 3]
            position = builder.add(first, builder.mul(length, length.type(number)))
            own = types.void(*signature.args[side : side + 2])
            return builder.bitcast(_address(context, builder, own, (array, position), count), pointer)

        rows, half = [builder.load(row(0, number), align=1) for number in range(count)], count // 2
        weaves = [[lane + side for lane in range(first, first + half) for side in (0, count)] for first in (0, half)]
        for _ in range(half.bit_length()):  # So many perfect shuffles make a transposition.
            rows = [_lanes_of(builder, rows[r], rows[r + half], weave) for r in range(half) for weave in weaves]
        for number, value in enumerate(rows):
            builder.store(value, row(3, number), align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate


@_primitive
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _elementwise(lambda builder, *args: _call(builder, "fmuladd", *args), a, b, c)


@_primitive
def integer_fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Reads the bits of a and b as 16-bit integers, and adds their products in pairs to the 32-bit integers in c."""

    def products(builder: Any, a: Any, b: Any) -> Any:
        count = a.type.count
        if 2 * count > _PAIR_BYTES:
            halves = range(count // 2), range(count // 2, count)
            parts = [products(builder, _lanes_of(builder, a, a, at), _lanes_of(builder, b, b, at)) for at in halves]
            return _lanes_of(builder, parts[0], parts[1], range(count // 2))
        kind = ir.FunctionType(ir.VectorType(ir.IntType(32), count // 2), [a.type, a.type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{_PAIR_INSTRUCTION}"), [a, b]
        )

    def emit(builder: Any, a: Any, b: Any, c: Any) -> Any:
        sums = products(builder, _as_integers(builder, a, 16), _as_integers(builder, b, 16))
        return builder.bitcast(builder.add(_as_integers(builder, c, 32), sums), c.type)

    return _elementwise(emit, a, b, c)


@_primitive
def from_integer(typing: Any, sums: Any) -> Any:
    """The value of the 32-bit integers in each lane: one in float32, and the sum of two in float64."""

    def emit(builder: Any, sums: Any) -> Any:
        integers, each = _as_integers(builder, sums, 32), _bit_width(sums) // 32
        count = integers.type.count
        parts = [_lanes_of(builder, integers, integers, range(first, count, each)) for first in range(each)]
        return functools.reduce(builder.fadd, [builder.sitofp(part, sums.type) for part in parts])

    return _elementwise(emit, sums)


@_primitive
def product_error(typing: Any, a: Any, b: Any) -> Any:
    """For scalars: what rounding takes from a * b."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fma(*args, builder.fneg(builder.fmul(*args)))

    return types.float64(types.float64, types.float64), generate


@_primitive
def minus_square(typing: Any, a: Any, b: Any) -> Any:
    """a - b * b."""
    return _elementwise(lambda builder, a, b: _call(builder, "fmuladd", builder.fneg(b), b, a), a, b)


@_primitive
def larger(typing: Any, a: Any, b: Any) -> Any:
    return _elementwise(lambda builder, a, b: _pick(builder, ">", a, b), a, b)


@_primitive
def where_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _elementwise(emit, a, b, then, otherwise)


@_primitive
def magnitude(typing: Any, a: Any) -> Any:
    return _elementwise(lambda builder, a: _call(builder, "fabs", a), a)


@_primitive
def largest(typing: Any, vector: Any) -> Any:
    return _reduction(lambda builder, a, b: _pick(builder, ">", a, b), vector)


@_primitive
def total(typing: Any, vector: Any) -> Any:
    return _reduction(lambda builder, a, b: builder.fadd(a, b), vector)


@_primitive
def tagged(typing: Any, vector: Any, at: Any) -> Any:
    """Finite values with their positions, counted from ``at``, in their lowest bits: a maximum is then an argmax."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = _bits(builder, args[0])
        start = _copies(builder, builder.trunc(args[1], bits.type.element), vector.count)
        positions = builder.or_(start, ir.Constant(bits.type, list(range(vector.count))))
        cleared = builder.and_(bits, _filled(bits, -(1 << TAG_BITS)))
        return builder.bitcast(builder.or_(cleared, positions), args[0].type)

    return vector(vector, types.intp), generate


@_primitive
def tag_of(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(value.bitwidth))
        return builder.zext(builder.trunc(bits, ir.IntType(TAG_BITS)), context.get_value_type(types.intp))

    return types.intp(value), generate


def _exp2_coefficients(degree: int) -> list[float]:
    """2^r on [-1/2, 1/2], lowest power first: a Taylor series economised to ``degree``, and exactly 1 at 0."""
    slope = np.polynomial.Polynomial([math.log(2) ** (k + 1) / math.factorial(k + 1) for k in range(degree + 6)])
    dropped = slope.convert(kind=np.polynomial.Chebyshev, domain=[-0.5, 0.5])
    dropped.coef[:degree] = 0
    return [1.0, *(slope - dropped.convert(kind=np.polynomial.Polynomial)).coef[:degree].tolist()]


EXP2_ROUNDINGS = 8  # The relative error of `exp2`, in units of roundoff.


@_primitive
def exp2(typing: Any, exponent: Any) -> Any:
    """2^x for x <= 0. Far-negative x is clamped, so that no later product meets a slow subnormal number."""
    degree, mantissa, floor = (5, 23, -60.0) if exponent.dtype.bitwidth == 32 else (11, 52, -900.0)
    coefficients = _exp2_coefficients(degree)

    def emit(builder: Any, x: Any) -> Any:
        x = _pick(builder, ">", x, _filled(x, floor))
        # Adding this constant rounds to an integer and leaves that integer in the lowest bits.
        rounder = _filled(x, 1.5 * 2.0**mantissa)
        shifted = builder.fadd(x, rounder)
        fraction = builder.fsub(x, builder.fsub(shifted, rounder))
        power = _filled(x, coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            power = _call(builder, "fmuladd", power, fraction, _filled(x, coefficient))
        integer = _bits(builder, shifted)
        value = builder.bitcast(
            builder.add(_bits(builder, power), builder.shl(integer, _filled(integer, mantissa))), x.type
        )
        # In float64 a clamped value must be exactly 0, or it would decide ties. In float32 the error bound covers it.
        return builder.fsub(value, _filled(x, 2.0**floor)) if mantissa == 52 else value

    return _elementwise(emit, exponent)
