"""Vectors for kernels, which LLVM fits to the processor.

A plain vector is 32 bytes, with `^`, `&`, `|`, `~` and a bytewise `+`. A wide one is 16 lanes, each an int32 or a pair
of int16, with `+`, `-` and `abs` on the int32. Numba's own vectoriser would widen every count and product to 64 bits.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

# Callers do not pass an intrinsic's first parameter, which Numba's annotations do not know.
intrinsic: Any = extending.intrinsic

_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), lanes) for bits, lanes in ((8, 32), (16, 16), (32, 32)))
_LANES, _PAIRS = ir.VectorType(ir.IntType(32), 16), ir.VectorType(ir.IntType(16), 32)


class _Vector(types.Type):
    pass


_VECTOR, _WIDE = _Vector("Vector256"), _Vector("Vector512")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LANES if kind == _WIDE else _BYTES))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a plain integer."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def zeros(typing: Any) -> Any:
    return _VECTOR(), lambda context, builder, signature, arguments: _BYTES(None)


def _address(context: Any, builder: Any, array: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to bring an element's cache line in. It is only a hint, so it may point past the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, arguments, ir.IntType(8))
        reading, second_level, data = (ir.IntType(32)(flag) for flag in (0, 2, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, reading, second_level, data)

    return types.void(array, types.intp), build


def _loader(vector: Any) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, at: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, array, arguments, context.get_value_type(vector)), align=1)

        return (vector(array, types.intp), build) if array.layout == "C" else None

    return load


# The vector that starts `at` elements into a C-contiguous array. Nothing checks the bounds.
load, load_wide = _loader(_VECTOR), _loader(_WIDE)


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """The reverse of `load` and `load_wide`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, arguments, arguments[2].type), align=1)

    return types.void(array, types.intp, vector), build


@intrinsic
def count_bits(typing: Any, vector: Any) -> Any:
    """The number of set bits in each byte."""
    return vector(vector), lambda context, builder, _, arguments: _call(builder, "llvm.ctpop.v32i8", _BYTES, *arguments)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the bytes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = builder.zext(arguments[0], _INTS)
        return builder.zext(_call(builder, "llvm.vector.reduce.add.v32i32", ir.IntType(32), wide), ir.IntType(64))

    return types.int64(vector), build


def _shifter(instruction: str) -> Any:
    @intrinsic
    def shift(typing: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            shorts = builder.bitcast(arguments[0], _SHORTS)
            return builder.bitcast(getattr(builder, instruction)(shorts, _SHORTS([1] * 16)), _BYTES)

        return vector(vector), build

    return shift


# Each 16-bit lane moves by one bit.
shift_up, shift_down = _shifter("shl"), _shifter("lshr")


@intrinsic
def widen(typing: Any, vector: Any) -> Any:
    """32 signed bytes as 16 pairs."""
    return _WIDE(vector), lambda context, builder, _, given: builder.bitcast(builder.sext(given[0], _PAIRS), _LANES)


@intrinsic
def narrow(typing: Any, wide: Any) -> Any:
    """A sixteenth of each lane, rounded towards zero, as a plain vector of int16."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.trunc(builder.sdiv(arguments[0], _LANES([16] * 16)), _SHORTS), _BYTES)

    return _VECTOR(wide), build


@intrinsic
def repeat(typing: Any, lane: Any) -> Any:
    """A wide vector with one int32 in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_LANES(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _LANES(None))

    return _WIDE(types.int32), build


@intrinsic
def dot_pairs(typing: Any, first: Any, second: Any) -> Any:
    """Lane by lane, the dot product of two pairs. In this form it is one instruction on x86."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = builder.mul(*(builder.sext(builder.bitcast(wide, _PAIRS), _INTS) for wide in arguments))
        even, odd = (builder.shuffle_vector(products, products, _LANES(list(range(at, 32, 2)))) for at in (0, 1))
        return builder.add(even, odd)

    return first(first, second), build


@intrinsic
def larger(typing: Any, first: Any, second: Any) -> Any:
    """Lane by lane."""
    return first(first, second), lambda context, builder, _, given: _call(builder, "llvm.smax.v16i32", _LANES, *given)


@intrinsic
def largest(typing: Any, wide: Any) -> Any:
    """Of all lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.smax.v16i32", ir.IntType(32), *arguments)

    return types.int32(wide), build


def _define(symbol: Any, emit: Any, *operands: Any) -> None:
    @infer_global(symbol)
    class Typing(ConcreteTemplate):
        cases = (operands[0](*operands),)

    lower_builtin(symbol, *operands)(lambda context, builder, _, arguments: emit(builder, *arguments))


_define(operator.add, ir.IRBuilder.add, _VECTOR, _VECTOR)
_define(operator.xor, ir.IRBuilder.xor, _VECTOR, _VECTOR)
_define(operator.and_, ir.IRBuilder.and_, _VECTOR, _VECTOR)
_define(operator.or_, ir.IRBuilder.or_, _VECTOR, _VECTOR)
_define(operator.invert, ir.IRBuilder.not_, _VECTOR)
_define(operator.add, ir.IRBuilder.add, _WIDE, _WIDE)
_define(operator.sub, ir.IRBuilder.sub, _WIDE, _WIDE)
_define(abs, lambda builder, wide: _call(builder, "llvm.abs.v16i32", _LANES, wide, cgutils.false_bit), _WIDE)
